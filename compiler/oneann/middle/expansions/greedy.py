"""The greedy and the lazy expansion: the greatest and the least of a number's expansions.

The order is that of the numbers themselves. For a positive base it is lexicographic. For a
negative one it is alternate: at an odd position, the smaller digit is the greater (Hejda, Masáková
and Pelantová 2013).

Take at each step the best digit that keeps the remainder in the hull, the least interval that holds
every number with an expansion. That is a piecewise affine map, and its orbit is a single path,
which is far shorter than the graph of all remainders. Every expansion stays in the hull, so if the
path goes on for ever, it is the best one. It can end only if the digits leave gaps in the hull.
"""

from dataclasses import dataclass, field
from itertools import chain, cycle, islice
from typing import overload

import numpy as np

from oneann.middle.expansions.escape import Numeration, has_finite_orbits
from oneann.middle.expansions.quasi_periodic import FiniteGraph, has_gaps, hull
from oneann.middle.expansions.spelling import Digits, spelt
from oneann.middle.orbits.orbit import Orbit, OrbitEdge
from oneann.numbers.intervals import AT, Cut, Interval
from oneann.numbers.printing import NO_CONSTANTS, Constants
from oneann.numbers.real import Real
from oneann.support.display import Displayable
from oneann.support.errors import InputError, LimitError, too_large
from oneann.support.kernels import Array
from oneann.support.limits import Limits
from oneann.support.progress import Clock, report

MAX_EXPANSION_LENGTH = 10_000_000
"""The digits that may be asked for at once."""

FIRST_DIGITS = 24
"""Shown of an expansion that has no known period."""


@dataclass(frozen=True, repr=False)
class Expansion(Displayable):
    """An infinite sequence of digits: `expansion[:10]` is the first ten.

    With a period it is preperiod·(period)^ω, both as short as can be. Without one, both are None.
    """

    preperiod: Digits | None
    period: Digits | None
    eventually_periodic: bool | None
    reason: str = field(default="", compare=False)
    """Why `eventually_periodic` is None."""
    first_digits: Digits = ()
    """With no period, the digits that are at hand. `_map` gives more."""
    _map: "GreedyMap | None" = field(default=None, repr=False)

    __iter__ = None
    """Python would otherwise count up through `__getitem__` for ever."""

    @overload
    def __getitem__(self, index: int) -> Real: ...
    @overload
    def __getitem__(self, index: slice) -> Digits: ...
    def __getitem__(self, index: int | slice) -> Real | Digits:
        if not isinstance(index, slice):
            return self[index : index + 1][0]
        if index.stop is None or min(index.start or 0, index.stop, index.step or 0) < 0:
            raise InputError("an expansion has no end: count from its start, as in [:10]")
        if index.stop > MAX_EXPANSION_LENGTH:
            raise too_large("the number of digits", MAX_EXPANSION_LENGTH)
        if self._map and index.stop > len(self.first_digits):
            return self._map.first_digits(index.stop)[index]
        digits = chain(self.preperiod or self.first_digits, cycle(self.period or ()))
        return tuple(islice(digits, index.start, index.stop, index.step))

    def show(self, constants: Constants = NO_CONSTANTS) -> str:
        if self.preperiod is None or self.period is None:
            return spelt(self.first_digits, (), constants) + "…"
        start = spelt(self.preperiod, self.period, constants)
        return f"{start}({spelt(self.period, self.preperiod, constants)})^ω"

    def __repr__(self) -> str:
        return f"<Expansion: {spelt(self[:FIRST_DIGITS], (), NO_CONSTANTS)}…>"

    def __str__(self) -> str:
        return self.show()


@dataclass(frozen=True)
class GreedyMap:
    """The choice of the best digit, from one number on. The digits are distinct and in order."""

    number: Real
    base: Real
    digits: Digits
    lazy: bool
    limits: Limits
    clock: Clock = field(compare=False)

    def expansion(self) -> Expansion | None:
        """The expansion along the one path. None if that stops, or if gaps leave it in doubt."""
        orbit = self._orbit()
        periodic: bool | None
        try:
            with self.clock.running():
                if self._comes_to_an_end(orbit):
                    return self._closed(orbit)
            periodic, reason = False, ""
        except LimitError as error:
            periodic, reason = None, str(error)
        if has_gaps(self.base, self.digits):
            return None
        return Expansion(None, None, periodic, reason, self._read(orbit, FIRST_DIGITS), self)

    def first_digits(self, count: int) -> Digits:
        """The start of the expansion, for digits that leave no gaps in the hull."""
        orbit = self._orbit()
        with self.clock.running():
            if orbit.grow(count + 1) and (periodic := self._closed(orbit)):
                return periodic[:count]
        return self._read(orbit, count)

    def in_graph(self, graph: FiniteGraph) -> Expansion:
        """Take the best edge at each remainder. The number has an expansion."""
        preferences = self._preferences()
        positions: dict[tuple[int, int], int] = {}
        chosen: list[Real] = []
        node = 0
        while (state := (node, phase := len(chosen) % len(preferences))) not in positions:
            report(self._activity, len(chosen))
            positions[state] = len(chosen)
            targets = graph.successors[node].tolist()
            best = next(i for i in preferences[phase] if targets[i] >= 0)
            chosen.append(self.digits[best])
            node = targets[best]
        return _periodic(tuple(chosen), positions[state])

    @property
    def _activity(self) -> str:
        return f"following the {'lazy' if self.lazy else 'greedy'} remainders"

    def _preferences(self) -> list[range]:
        """The digits' indices from the best down, for each position in turn."""
        ascending = range(len(self.digits))
        best_first = ascending if self.lazy else ascending[::-1]
        return [best_first] if self.base > 0 else [best_first[::-1], best_first]

    def _orbit(self) -> Orbit:
        """A place is an index into `_preferences`. Node n is the remainder after n digits."""
        bounds, preferences = hull(self.base, self.digits), self._preferences()
        allowed = [bounds.pulled_back(self.base, -digit) for digit in self.digits]
        edges = []
        for place, order in enumerate(preferences):
            following = (place + 1) % len(preferences)
            for better, i in zip([None, *order], order, strict=False):
                domain = allowed[i] if better is None else _without(allowed[i], allowed[better])
                edges.append(OrbitEdge(place, domain, i, following, -self.digits[i]))
        seeds = [(0, Cut(self.number, AT))]
        return Orbit(self.base, edges, seeds, len(self.digits), False, self.limits, self._activity)

    def _comes_to_an_end(self, orbit: Orbit) -> bool:
        """Whether the path closes or stops. False once a remainder is proved never to recur."""
        numeration = Numeration(self.base, self.digits)
        may_escape = not has_finite_orbits(self.base, [self.number, *self.digits])
        size = FIRST_DIGITS + 1
        while not orbit.grow(size):
            # All remainders after one that escapes do so too, so the last is the one to try.
            if may_escape and numeration.escape(orbit.cut(len(orbit) - 1).point):
                return False
            size *= 2
        return True

    def _closed(self, orbit: Orbit) -> Expansion | None:
        start = int(orbit.links[-1].max()) - 1
        return None if start < 0 else _periodic(self._read(orbit, len(orbit)), start)

    def _read(self, orbit: Orbit, count: int) -> Digits:
        _, letters = np.nonzero(orbit.links[:count])
        digits: Array = np.array(self.digits, object)
        return tuple(digits[letters].tolist())


def _without(interval: Interval, other: Interval) -> Interval:
    """The interval less the other. They have the same length and differ, so one piece is left."""
    if interval.lower > other.lower:
        return Interval(max(interval.lower, other.upper), interval.upper)
    return Interval(interval.lower, min(interval.upper, other.lower))


def _periodic(digits: Digits, start: int) -> Expansion:
    """The expansion that repeats these digits from `start` on. In the alternate order, an odd
    period has been run twice before the parity repeats too, and is halved."""
    period = digits[start:]
    half = period[: len(period) // 2]
    return Expansion(digits[:start], half if half * 2 == period else period, True)
