"""Which values of a step program are discrete, as far as its text shows."""

from math import gcd, lcm

from oneann.machines.program import (
    Before,
    Choice,
    Inverse,
    Lookup,
    Node,
    Product,
    Program,
    Reading,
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
    changes = [0] * len(variables)
    while True:
        found: list[int] = []
        for node in program.nodes:
            denominator = _node_denominator(node, found, variables)
            found.append(denominator if denominator <= _FINEST else 0)
        before = variables.copy()
        for i, each in enumerate(program.variables):
            if (joined := lcm(variables[i], found[each.after])) != variables[i]:
                changes[i] += 1
                variables[i] = joined if changes[i] < _CHANGES else 0
        if variables == before:
            return found


def _denominator(number: Real) -> int:
    return number.approximation(0)[1] if number.is_rational else 0


def _node_denominator(node: Node, found: list[int], variables: list[int]) -> int:
    """0 stands for "none", and `lcm` and products pass it on."""
    match node:
        case Before():
            return variables[node.variable]
        case Reading() | Inverse():
            return 0
        case Lookup():
            return lcm(*map(_denominator, node.table.values()))
        case Test():
            return 1
        case Product():
            return found[node.operands[0]] * found[node.operands[1]]
        case Sum():
            if not all(found[operand] for operand in node.operands):
                return 0
            terms = map(_term_denominator, node.weights, (found[i] for i in node.operands))
            return lcm(_denominator(node.constant), *terms)
    return lcm(*(found[operand] for operand in node.operands[isinstance(node, Choice) :]))


def _term_denominator(weight: Real, denominator: int) -> int:
    if not weight.is_rational:
        return 0
    p, q = weight.approximation(0)
    return q * denominator // gcd(p, denominator)
