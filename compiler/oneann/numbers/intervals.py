"""Cuts and intervals of the real line.

A cut is a point and a side, so open and closed ends need no special cases. A number itself
is a cut with the side AT, and all three sort together.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oneann.numbers.printing import NO_CONSTANTS, Constants, show
from oneann.numbers.real import ONE, ZERO, Real

BELOW, AT, ABOVE = -1, 0, 1


class Cut(NamedTuple):
    point: Real
    side: int

    def mapped(self, slope: Real, offset: Real) -> "Cut":
        return Cut(slope * self.point + offset, self.side * slope.sign())

    def pulled_back(self, slope: Real, offset: Real) -> "Cut":
        return Cut((self.point - offset) / slope, self.side * slope.sign())


BOTTOM = Cut(ZERO, BELOW)
ABOVE_ZERO = Cut(ZERO, ABOVE)
BELOW_ONE = Cut(ONE, BELOW)
TOP = Cut(ONE, ABOVE)


class Interval(NamedTuple):
    """The numbers between two cuts."""

    lower: Cut
    upper: Cut

    @property
    def is_empty(self) -> bool:
        return self.lower >= self.upper

    @property
    def is_point(self) -> bool:
        return self.lower.point == self.upper.point

    def holds(self, value: Real | Cut) -> bool:
        return self.lower < (value if isinstance(value, Cut) else Cut(value, AT)) < self.upper

    def meet(self, other: "Interval") -> "Interval":
        return Interval(max(self.lower, other.lower), min(self.upper, other.upper))

    def pulled_back(self, slope: Real, offset: Real) -> "Interval":
        """Under y ↦ slope·y + offset, where neither the slope is 0 nor the interval empty."""
        return Interval(*sorted(cut.pulled_back(slope, offset) for cut in self))

    def image(self, slope: Real, offset: Real) -> "Interval":
        """Under y ↦ σ(slope·y + offset)."""
        if not slope:
            return point(saturate(offset))
        lower, upper = sorted(cut.mapped(slope, offset) for cut in self)
        return Interval(min(max(lower, BOTTOM), BELOW_ONE), max(min(upper, TOP), ABOVE_ZERO))

    def preimage(self, slope: Real, offset: Real) -> "Interval":
        """The y in [0,1] that σ(slope·y + offset) sends into this part of [0,1]."""
        if not slope:
            return UNIT if self.holds(saturate(offset)) else NOTHING
        first, last = (BOTTOM, TOP) if slope.sign() > 0 else (TOP, BOTTOM)
        start = first if self.lower == BOTTOM else self.lower.pulled_back(slope, offset)
        end = last if self.upper == TOP else self.upper.pulled_back(slope, offset)
        return UNIT.meet(Interval(start, end) if first is BOTTOM else Interval(end, start))

    def show(self, constants: Constants = NO_CONSTANTS) -> str:
        ends = ", ".join(show(cut.point, constants) for cut in self)
        return ends.join(self.brackets)

    @property
    def brackets(self) -> tuple[str, str]:
        return "[" if self.lower.side == BELOW else "(", "]" if self.upper.side == ABOVE else ")"

    def __repr__(self) -> str:
        return f"<Interval: {self}>"

    def __str__(self) -> str:
        return self.show()


UNIT = Interval(BOTTOM, TOP)
NOTHING = Interval(TOP, BOTTOM)


def closed(low: Real, high: Real) -> Interval:
    return Interval(Cut(low, BELOW), Cut(high, ABOVE))


def point(value: Real) -> Interval:
    return closed(value, value)


def saturate(excitation: Real) -> Real:
    """σ, formula (4)."""
    return ZERO if excitation.sign() < 0 else min(excitation, ONE)


def saturation_zones(slope: Real, offset: Real) -> list[tuple[Interval, Real | None]]:
    """The parts of [0,1] where σ(slope·y + offset) is a given constant, or else is linear."""
    if not slope:
        return [(UNIT, saturate(offset))]
    linear = UNIT.pulled_back(slope, offset)
    first, last = (ZERO, ONE) if slope.sign() > 0 else (ONE, ZERO)
    zones = (
        (Interval(BOTTOM, linear.lower), first),
        (linear, None),
        (Interval(linear.upper, TOP), last),
    )
    return [(part, value) for zone, value in zones if not (part := zone.meet(UNIT)).is_empty]


def union(intervals: Iterable[Interval]) -> list[Interval]:
    """The same numbers as disjoint intervals that do not touch, in ascending order."""
    joined: list[Interval] = []
    for interval in sorted(interval for interval in intervals if not interval.is_empty):
        if joined and interval.lower <= joined[-1].upper:
            joined[-1] = Interval(joined[-1].lower, max(joined[-1].upper, interval.upper))
        else:
            joined.append(interval)
    return joined


def overlapping(disjoint: Sequence[Interval], interval: Interval) -> range:
    """The positions of those that meet the interval, among disjoint ones in ascending order."""
    first = bisect_right(disjoint, interval.lower, key=lambda each: each.upper)
    return range(first, bisect_left(disjoint, interval.upper, first, key=lambda each: each.lower))
