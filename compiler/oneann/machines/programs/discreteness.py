"""Which values of a step program are discrete, as far as its text shows."""

from collections.abc import Iterable, Sequence
from math import gcd, lcm

from oneann.machines.programs.operations.rules import Grain, Operation
from oneann.machines.programs.program import Before, Lookup, Program, Reader, remembered
from oneann.numbers.real import Real

_FINEST = 1 << 30
"""A float holds multiples of 1/_FINEST with room for rounding errors. Finer ones count as real."""
_CHANGES = 3
"""A denominator that grows this often is taken to grow for ever, as that of a leaky value does."""


def denominators(program: Program) -> list[int]:
    """For each node, a d such that its value is always a multiple of 1/d, or 0 if none is known.

    Bits and counters have one. A variable that has one and is bounded takes finitely many values.
    """
    found = _of_base(program.base).copy() if program.base else []
    afters: dict[int, int] = {}
    rules: list[tuple[int, Sequence[tuple[int, int, int]], bool]] = []
    for i in range(len(found), len(program.nodes)):
        if isinstance(node := program.nodes[i], Before):
            _, start, afters[i] = program.variables[node.variable]
            own = start.ratio[1] if isinstance(start, Real) else 0
        else:
            own, terms, is_product = _grain(node)
            if terms:
                rules.append((i, terms, is_product))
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


def decimal_base(denominators: Iterable[int], most: int) -> int:
    """A multiple of 10, and of each denominator in ascending order that keeps it within `most`."""
    base = 10
    for denominator in sorted(denominators):
        base = both if 0 < (both := lcm(base, denominator)) <= most else base
    return base


def _grain(node: Reader | Operation) -> Grain:
    if isinstance(node, Lookup):
        return Grain(lcm(*{value.ratio[1] for value in node.table.values()}))
    return node.grain() if isinstance(node, Operation) else Grain(0)
