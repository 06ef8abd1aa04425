"""Which values of a step program are discrete, as far as its text shows."""

from collections.abc import Iterable
from math import gcd, lcm

from oneann.machines.programs.program import (
    Before,
    Lookup,
    Node,
    Product,
    Program,
    Sum,
    Test,
    remembered,
)
from oneann.numbers.real import Real

_FINEST = 1 << 30
"""A float holds multiples of 1/_FINEST with room for rounding errors. Finer ones count as real."""
_CHANGES = 3
"""A denominator that grows this often is taken to grow for ever, as that of a leaky value does."""

_Terms = list[tuple[int, int, int]]
"""Each operand whose values a node takes, times some p/q."""


def denominators(program: Program) -> list[int]:
    """For each node, a d such that its value is always a multiple of 1/d, or 0 if none is known.

    Bits and counters have one. A variable that has one and is bounded takes finitely many values.
    """
    found = _of_base(program.base).copy() if program.base else []
    afters: dict[int, int] = {}
    rules: list[tuple[int, _Terms, bool]] = []
    for i in range(len(found), len(program.nodes)):
        if isinstance(node := program.nodes[i], Before):
            _, start, afters[i] = program.variables[node.variable]
            own = start.ratio[1] if isinstance(start, Real) else 0
        else:
            own, terms = _rule(node)
            if terms:
                rules.append((i, terms, isinstance(node, Product)))
        found.append(own if own <= _FINEST else 0)
    changes, has_changed = dict.fromkeys(afters, 0), True
    while has_changed:  # 0 stays 0, and passes through `lcm` and products
        rules = [rule for rule in rules if found[rule[0]]]
        for i, terms, is_product in rules:
            denominator = 1 if is_product else found[i]
            for operand, p, q in terms:
                part = q * found[operand] // gcd(p, found[operand])
                denominator = denominator * part if is_product else lcm(denominator, part)
            found[i] = denominator if denominator <= _FINEST else 0
        has_changed = False
        for i, joined in [(i, lcm(found[i], found[after])) for i, after in afters.items()]:
            if joined != found[i]:
                changes[i], has_changed = changes[i] + 1, True
                found[i] = joined if changes[i] < _CHANGES and joined <= _FINEST else 0
    return found


_of_base = remembered(denominators)


def common_denominator(numbers: Iterable[Real], most: int) -> int:
    """The least. It is 0 if that is above `most`, or if a number is irrational."""
    common = 1
    for number in numbers:
        if not 0 < (common := lcm(common, number.ratio[1])) <= most:
            return 0
    return common


def decimal_base(denominators: Iterable[int], most: int) -> int:
    """A multiple of 10, and of each denominator in ascending order that keeps it within `most`."""
    base = 10
    for denominator in sorted(denominators):
        base = both if 0 < (both := lcm(base, denominator)) <= most else base
    return base


def _rule(node: Node) -> tuple[int, _Terms]:
    """The node's own denominator, and what its operands add to that."""
    if isinstance(node, Sum):
        terms = [(i, *w.ratio) for i, w in zip(node.operands, node.weights, strict=True)]
        return node.constant.ratio[1], terms
    if isinstance(node, Test):
        return 1, []
    if isinstance(node, Lookup):
        return lcm(*{value.ratio[1] for value in node.table.values()}), []
    if len(node.operands) < 2:  # a real input or an inverse
        return 0, []
    return 1, [(operand, 1, 1) for operand in node.operands[-2:]]
