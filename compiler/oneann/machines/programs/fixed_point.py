"""One step of a program in fixed point, on intervals of Python's integers that round outwards.

The unit has a power of the program's own denominators in it. So bits, counters and short decimals
stay exact, as intervals with equal ends, and only a value that has grown long is rounded. A
comparison that its interval cannot settle is a bit from 0 to 1.
"""

from collections.abc import Sequence
from functools import cache

from oneann.machines.programs.discreteness import decimal_base
from oneann.machines.programs.operations.rules import Ends, FixedRule, scaled
from oneann.machines.programs.program import (
    Before,
    Letter,
    Lookup,
    Node,
    Program,
    Reading,
    remembered,
)
from oneann.numbers.real import ONE, ZERO, Real, rational

_PRECISION = 128
"""Bits of the unit that serve any number. About as many again serve the program's denominators."""


class FixedPoint:
    def __init__(self, program: Program) -> None:
        base = fixed_point_of(program.base) if program.base else None
        self.unit: int = base.unit if base else _unit(program)
        """What stands for 1."""
        known = base._rules if base else []
        self._rules: list[FixedRule] = known + list(map(self._rule, program.nodes[len(known) :]))

    def ends(self, number: Real) -> Ends:
        return scaled(number, self.unit)

    def middle(self, ends: Ends) -> Real:
        low, high = ends
        if low == high and (low == 0 or low == self.unit):
            return ONE if low else ZERO
        return rational(low + high, 2 * self.unit)

    def step(self, before: Sequence[Ends], letter: Letter) -> list[Ends] | None:
        """The ends of every node. None if a divisor may be 0 or not."""
        found: list[Ends] = []
        try:
            for rule in self._rules:
                found.append(rule(found, before, letter))
        except ZeroDivisionError:
            return None
        return found

    def _rule(self, node: Node) -> FixedRule:
        unit = self.unit
        match node:
            case Before(variable):
                return lambda _, before, __: before[variable]
            case Reading():
                return lambda _, __, letter: self.ends(node.at(letter))
            case Lookup(input_, table):
                at_level = cache(lambda level: self.ends(table.get(level, ZERO)))
                return lambda _, __, letter: at_level(letter[input_])
        return node.in_fixed_point(unit)


fixed_point_of = remembered(FixedPoint)


def _unit(program: Program) -> int:
    denominators = {number.ratio[1] for number in program.numbers()}
    base = decimal_base(denominators, (1 << _PRECISION) - 1)  # real inputs are mostly decimals
    unit: int = base ** (_PRECISION // base.bit_length()) << _PRECISION
    return unit
