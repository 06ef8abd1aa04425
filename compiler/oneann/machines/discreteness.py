"""Which values of a step program are discrete, as far as its text shows."""

from math import gcd, lcm

from oneann.machines.program import (
    Before,
    Choice,
    Greatest,
    Least,
    Lookup,
    Node,
    Product,
    Program,
    Sum,
    Test,
)
from oneann.numbers.real import Real

_FINEST = 1 << 30
"""A float holds multiples of 1/_FINEST with room for rounding errors. Finer ones count as real."""
_CHANGES = 3
"""A denominator that grows this often is taken to grow for ever, as that of a leaky value does."""


def denominators(program: Program) -> list[int]:
    """For each node, a d such that its value is always a multiple of 1/d, or 0 if none is known.

    Bits and counters have one. A variable that has one and is bounded takes finitely many values.
    """
    variables = [
        _denominator(each.start) if isinstance(each.start, Real) else 0
        for each in program.variables
    ]
    changes, rules = [0] * len(variables), list(map(_rule, program.nodes))
    found = [1] * len(rules)
    while True:
        for i, node in enumerate(program.nodes):
            if isinstance(node, Before):
                found[i] = variables[node.variable] if variables[node.variable] <= _FINEST else 0
            elif found[i]:  # 0 stands for "none", stays so, and passes through `lcm` and products
                denominator, terms = rules[i]
                if isinstance(node, Product):
                    denominator = found[node.operands[0]] * found[node.operands[1]]
                for operand, p, q in terms:
                    denominator = lcm(denominator, q * found[operand] // gcd(p, found[operand]))
                found[i] = denominator if denominator <= _FINEST else 0
        before = variables.copy()
        for i, each in enumerate(program.variables):
            if (joined := lcm(variables[i], found[each.after])) != variables[i]:
                changes[i] += 1
                variables[i] = joined if changes[i] < _CHANGES else 0
        if variables == before:
            return found


def _denominator(number: Real) -> int:
    return _ratio(number)[1]


def _ratio(number: Real) -> tuple[int, int]:
    return number.approximation(0) if number.is_rational else (1, 0)


def _rule(node: Node) -> tuple[int, list[tuple[int, int, int]]]:
    """The node's own denominator, and each operand whose values it takes times some p/q."""
    match node:
        case Sum():
            terms = zip(node.operands, map(_ratio, node.weights), strict=True)
            return _denominator(node.constant), [(operand, p, q) for operand, (p, q) in terms]
        case Choice() | Least() | Greatest():
            return 1, [(operand, 1, 1) for operand in node.operands[-2:]]
        case Lookup():
            return lcm(*map(_denominator, node.table.values())), []
    return int(isinstance(node, Test | Product)), []
