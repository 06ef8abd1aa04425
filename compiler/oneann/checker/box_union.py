"""A certificate's boxes, read: as exact intervals, and as the cells of `covering`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from math import ceil, floor, inf
from typing import Any, TypeAlias

import numpy as np

from oneann.checker.certificate import Invariant
from oneann.checker.covering import Axis
from oneann.checker.end_arithmetic import JUST_ABOVE, Array, Exact
from oneann.numbers.ends import End
from oneann.numbers.real import rational
from oneann.numbers.syntax import number, split_interval
from oneann.support.errors import InputError
from oneann.support.limits import Budget
from oneann.support.requirements import require

Box: TypeAlias = list[Any]
"""The lower and upper end of each variable in turn: an `End`, or an infinite float."""
_Interval: TypeAlias = tuple[Any, Any]

_CHARACTERS_A_STEP = 32


class BoxUnion:
    """Its rows are the boxes and then the holes. Axis 0 of its cells is the monitor's state."""

    def __init__(
        self, invariant: Invariant, names: list[str], grains: list[int], budget: Budget
    ) -> None:
        """The variables get the order of `names`, for a tool may have reordered a source's keys."""
        require(sorted(invariant.variables) == sorted(names), "the boxes are over other variables")
        rows, holed = [*invariant.boxes, *invariant.holes], [i for i, _ in invariant.holes]
        if any(len(intervals) != len(names) for _, intervals in rows):
            raise InputError("a box needs one interval for each variable")
        self.size, self._grains = len(invariant.boxes), grains
        is_fitting = len(set(holed)) == len(holed) and max(holed, default=-1) < self.size
        require(is_fitting, "each hole needs a box of its own")
        self.holes = np.full(self.size, -1)
        """The row of each box's hole, or −1."""
        self.holes[holed] = range(self.size, len(rows))
        self.states = np.array([state for state, _ in invariant.boxes], np.int64)

        @cache
        def interval(text: str) -> _Interval:
            budget.spend(1 + len(text) // _CHARACTERS_A_STEP)
            first, last = split_interval(text)
            low = -inf if first == "-inf" else End(number(first), text[0] == "(")
            high = inf if last == "inf" else End(number(last), -(text[-1] == ")"))
            require(low <= high, "an interval is empty")
            return low, high

        columns = defaultdict(list)  # variables that share a name keep their order
        for column, name in enumerate(invariant.variables):
            columns[name].append(column)
        self._columns: list[tuple[list[_Interval], Array]] = []
        """For each variable, its distinct intervals, and which of them each row has."""
        for column in (columns[name].pop(0) for name in names):
            distinct: dict[str, int] = {}
            which = [distinct.setdefault(row[column], len(distinct)) for _, row in rows]
            self._columns.append((list(map(interval, distinct)), np.array(which, np.int64)))
        self.bits = max(
            (
                e.point.bits
                for own, _ in self._columns
                for x in own
                for e in x
                if isinstance(e, End)
            ),
            default=0,
        )
        both = list(zip(self._columns, grains, strict=True))
        self._axes = [Axis(_abutting(x, grain) for x in own) for (own, _), grain in both]
        states = np.concatenate([self.states, self.states[holed]])
        cells = (axis.own[:, c[1]] for axis, c in zip(self._axes, self._columns, strict=True))
        self.cells = np.array([[states, states + 1], *cells]).astype(np.int32)

    def intervals(self, arithmetic: Exact) -> Array:
        """By variable, end and row."""
        found: Array = np.empty((len(self._columns), *self.cells.shape[1:]), arithmetic.dtype)
        for variable, (own, which) in enumerate(self._columns):
            found[variable] = np.array([arithmetic.around(*x) for x in own])[which].T
        return found

    def cells_of(self, states: Array, intervals: Array) -> Array:
        cells = (axis.cells(x) for axis, x in zip(self._axes, intervals, strict=True))
        return np.array([[states, states + 1], *cells], np.int32)

    def without_holes(self) -> Iterator[tuple[int, Box]]:
        rows = self.intervals(Exact()).transpose(2, 0, 1).reshape(self.cells.shape[-1], -1).tolist()
        for state, box, hole in zip(self.states.tolist(), rows, self.holes, strict=False):
            yield from ((state, x) for x in ([box] if hole < 0 else self._less(box, rows[hole])))

    def _less(self, box: Box, hole: Box) -> Iterator[Box]:
        """Disjoint boxes that make up the rest."""
        for at, grain in zip(range(0, len(box), 2), self._grains, strict=True):
            (low, high), (first, last) = box[at : at + 2], hole[at : at + 2]
            below = [(low, min(high, first - JUST_ABOVE))] if low < first else []
            above = [(max(low, last + JUST_ABOVE), high)] if high > last else []
            for least, most in (_on_grain(x, grain) for x in below + above):
                if least <= most:
                    yield [*box[:at], least, most, *box[at + 2 :]]
            box[at : at + 2] = max(low, first), min(high, last)
            if box[at] > box[at + 1]:
                return


def _on_grain(interval: _Interval, grain: int) -> _Interval:
    """From the first multiple of 1/grain in it to the last."""
    low, high = interval
    if grain and isinstance(low, End):
        low = End(rational(ceil(low * End(rational(grain))), grain))
    if grain and isinstance(high, End):
        high = End(rational(floor(high * End(rational(grain))), grain))
    return low, high


def _abutting(interval: _Interval, grain: int) -> _Interval:
    """With the same multiples, and halfway on to the next, so that neighbours leave no gap."""
    if not grain:
        return interval
    (low, high), half = _on_grain(interval, grain), End(rational(1, 2 * grain))
    return low - half, high + half - JUST_ABOVE
