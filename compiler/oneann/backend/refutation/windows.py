"""Intervals at the control states that their own images under the steps cover.

Start from an *outline*: intervals that hold every reachable value. Replace it by its image, less
any interval that is too short, until it stands still: a greatest fixed point. Ends that only
converge are sent straight to their limits.
"""

from bisect import bisect_left, bisect_right
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from oneann.machines.registers.pieces import Piece
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.dense_windows import Window
from oneann.middle.moves import motions
from oneann.middle.register_grid import RegisterGrid
from oneann.numbers.intervals import Interval
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget

_ROUNDS = 400
"""A gap must spread through the whole outline and shrink away, by a factor of |w| a round."""
_PATIENCE = 4
"""Rounds with no new gap before the ends are sent to their limits, which costs about a round."""

Outline = list[list[tuple[Real, Real]]]
"""By control state, the ends of disjoint intervals in ascending order."""


class _Key(NamedTuple):
    """An end of an interval of the outline."""

    state: int
    position: int
    is_upper: bool


class _End(NamedTuple):
    value: Real
    origin: _Key | None = None
    """The end of which this is the image; None if it comes from a guard or a bound."""
    offset: Real = ZERO


class _Image(NamedTuple):
    low: _End
    high: _End
    source: int
    letter: int
    piece: Piece


def reachable_outline(automaton: RegisterAutomaton, resolution: int, budget: Budget) -> Outline:
    """Intervals that hold every reachable value, with ends on a grid of so many cells."""
    grid = RegisterGrid(automaton, resolution, budget)
    rows = map(grid.intervals, grid.reachable())
    return [[(each.lower.point, each.upper.point) for each in row] for row in rows]


def covering_windows(
    automaton: RegisterAutomaton, outline: Outline, shortest: Real, bounds: Interval, budget: Budget
) -> list[Window]:
    """The images that make up the fixed point within the bounds; none if they get too short."""
    steady = 0
    for _ in range(_ROUNDS):
        images = _images(automaton, outline, bounds, budget)
        ends = [_joined(each, shortest) for each in images]
        following = [[(low.value, high.value) for low, high in row] for row in ends]
        if following == outline:
            return _windows(outline, images) or []
        steady = steady + 1 if list(map(len, following)) == list(map(len, outline)) else 0
        if steady and steady % _PATIENCE == 0:
            limit = _limit(automaton.slope, ends)
            if windows := _windows(limit, _images(automaton, limit, bounds, budget)):
                return windows
        outline = following
    return []


def _images(
    automaton: RegisterAutomaton, outline: Outline, bounds: Interval, budget: Budget
) -> list[list[_Image]]:
    """The outline's images by target, ascending. What saturates is a point, and left out."""
    images: list[list[_Image]] = [[] for _ in outline]
    slope, (least, most) = automaton.slope, (end.point for end in bounds)
    for source, letter, piece in motions(automaton):
        first, last = piece.guard.lower.point, piece.guard.upper.point
        for i, (low, high) in enumerate(outline[source]):
            budget.spend(4, low.bits)
            start, end = max(low, first), min(high, last)
            if start < end:
                a = _End(
                    slope * start + piece.offset,
                    _Key(source, i, False) if low > first else None,
                    piece.offset,
                )
                b = _End(
                    slope * end + piece.offset,
                    _Key(source, i, True) if high < last else None,
                    piece.offset,
                )
                a, b = (a, b) if slope.sign() > 0 else (b, a)
                a, b = a if a.value > least else _End(least), b if b.value < most else _End(most)
                if a.value < b.value:
                    images[piece.target].append(_Image(a, b, source, letter, piece))
    return [sorted(each, key=lambda image: image.low.value) for each in images]


def _joined(images: list[_Image], shortest: Real) -> list[tuple[_End, _End]]:
    joined: list[tuple[_End, _End]] = []
    for low, high, *_ in images:
        if not joined or low.value > joined[-1][1].value:
            joined.append((low, high))
        elif high.value > joined[-1][1].value:
            joined[-1] = joined[-1][0], high
    return [(low, high) for low, high in joined if high.value - low.value >= shortest]


def _limit(slope: Real, ends: list[list[tuple[_End, _End]]]) -> Outline:
    """Where the ends go if each stays the image of the same one."""

    def limit(key: _Key) -> Real:
        factor, total = ONE, ZERO
        seen: dict[_Key, tuple[Real, Real]] = {}
        while key not in seen:
            seen[key] = factor, total
            value, origin, offset = ends[key.state][key.position][key.is_upper]
            if origin is None:
                return factor * value + total
            factor, total, key = factor * slope, total + factor * offset, origin
        earlier_factor, earlier_total = seen[key]
        return earlier_total + earlier_factor * (total - earlier_total) / (earlier_factor - factor)

    return [
        [(limit(_Key(q, i, False)), limit(_Key(q, i, True))) for i in range(len(row))]
        for q, row in enumerate(ends)
    ]


def _windows(outline: Outline, images: list[list[_Image]]) -> list[Window] | None:
    """Images that cover each interval, each reaching as far as any; None if they do not."""
    windows = []
    for state, intervals in enumerate(outline):
        lows = [image.low.value for image in images[state]]
        farthest = list(accumulate(images[state], partial(max, key=lambda i: i.high.value)))
        for low, high in intervals:
            reach = low
            while reach < high:
                # One that overlaps what is covered is better than one that only touches it.
                counts = bisect_left(lows, reach), bisect_right(lows, reach)
                onward = (farthest[count - 1] for count in counts if count)
                if not (best := next((i for i in onward if i.high.value > reach), None)):
                    return None
                reach = min(best.high.value, high)
                start = max(best.low.value, low)
                windows.append(
                    Window(state, start, reach, best.source, best.letter, best.piece.offset)
                )
    return windows
