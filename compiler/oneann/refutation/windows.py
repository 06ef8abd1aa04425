"""Intervals at the control states that their own images under the steps cover.

Start from a set that holds all reachable values. Replace it by its image, less any interval that
is too short, until it stands still. Ends that only converge are sent straight to their limits.
"""

from collections.abc import Iterator
from typing import NamedTuple

from oneann.certificates.proofs import Window
from oneann.machines.register import Piece, RegisterAutomaton, coalesced
from oneann.middle.grid import Grid
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget

_ROUNDS = 400
_PATIENCE = 4

_Key = tuple[int, int, int]
"""A control state, the position of an interval there, and 0 or 1 for its lower or upper end."""
_Cover = list[list[tuple[Real, Real]]]


class _End(NamedTuple):
    value: Real
    origin: _Key | None = None
    """The end of which this is the image; None if it comes from a guard, or from 0 or 1."""
    offset: Real = ZERO


class _Image(NamedTuple):
    low: _End
    high: _End
    source: int
    letter: int
    piece: Piece


def covering_windows(automaton: RegisterAutomaton, resolution: int, budget: Budget) -> list[Window]:
    """The images in such a cover; none if no cover has intervals of at least 1/resolution."""
    grid = Grid(automaton, resolution, budget)
    cover = [
        [(i.lower.point, i.upper.point) for i in grid.intervals(cells)]
        for cells in grid.reachable()
    ]
    steady = 0
    for _ in range(_ROUNDS):
        images = _images(automaton, cover, budget)
        ends = [_joined(each, resolution) for each in images]
        following = [[(low.value, high.value) for low, high in row] for row in ends]
        if following == cover:
            return _windows(cover, images) or []
        steady = steady + 1 if list(map(len, following)) == list(map(len, cover)) else 0
        if steady and steady % _PATIENCE == 0:
            limit = _limit(automaton.slope, ends)
            if windows := _windows(limit, _images(automaton, limit, budget)):
                return windows
        cover = following
    return []


def motions(automaton: RegisterAutomaton) -> Iterator[tuple[int, int, Piece]]:
    """Neighbouring pieces that differ only in their output move y alike, and count as one."""
    for source, row in enumerate(automaton.steps):
        for letter, step in enumerate(row):
            for piece in coalesced(piece._replace(output=False) for piece in step):
                yield source, letter, piece


def _images(automaton: RegisterAutomaton, cover: _Cover, budget: Budget) -> list[list[_Image]]:
    """By target, in ascending order. What saturates is a point, and is left out."""
    images: list[list[_Image]] = [[] for _ in cover]
    slope = automaton.slope
    for source, letter, piece in motions(automaton):
        first, last = piece.guard.lower.point, piece.guard.upper.point
        for i, (low, high) in enumerate(cover[source]):
            budget.spend(2, low.bits)
            start, end = max(low, first), min(high, last)
            if start < end:
                a = _End(
                    slope * start + piece.offset,
                    (source, i, 0) if low > first else None,
                    piece.offset,
                )
                b = _End(
                    slope * end + piece.offset,
                    (source, i, 1) if high < last else None,
                    piece.offset,
                )
                a, b = (a, b) if slope.sign() > 0 else (b, a)
                a, b = a if a.value > 0 else _End(ZERO), b if b.value < 1 else _End(ONE)
                if a.value < b.value:
                    images[piece.target].append(_Image(a, b, source, letter, piece))
    return [sorted(each, key=lambda image: image.low.value) for each in images]


def _joined(images: list[_Image], resolution: int) -> list[tuple[_End, _End]]:
    joined: list[tuple[_End, _End]] = []
    for low, high, *_ in images:
        if not joined or low.value > joined[-1][1].value:
            joined.append((low, high))
        elif high.value > joined[-1][1].value:
            joined[-1] = joined[-1][0], high
    return [(low, high) for low, high in joined if (high.value - low.value) * resolution >= 1]


def _limit(slope: Real, ends: list[list[tuple[_End, _End]]]) -> _Cover:
    """Where the ends go if each stays the image of the same one."""

    def limit(key: _Key) -> Real:
        factor, total = ONE, ZERO
        seen: dict[_Key, tuple[Real, Real]] = {}
        while key not in seen:
            seen[key] = factor, total
            value, origin, offset = ends[key[0]][key[1]][key[2]]
            if origin is None:
                return factor * value + total
            factor, total, key = factor * slope, total + factor * offset, origin
        earlier_factor, earlier_total = seen[key]
        return earlier_total + earlier_factor * (total - earlier_total) / (earlier_factor - factor)

    return [
        [(limit((q, i, 0)), limit((q, i, 1))) for i in range(len(row))]
        for q, row in enumerate(ends)
    ]


def _windows(cover: _Cover, images: list[list[_Image]]) -> list[Window] | None:
    """Images that cover each interval, each reaching as far as any; None if they do not."""
    windows = []
    for state, intervals in enumerate(cover):
        for low, high in intervals:
            reach = low
            while reach < high:
                onward = [i for i in images[state] if i.low.value <= reach < i.high.value]
                if not onward:
                    return None
                best = max(onward, key=lambda i: (i.low.value < reach, i.high.value))
                reach = min(best.high.value, high)
                start = max(best.low.value, low)
                windows.append(
                    Window(state, start, reach, best.source, best.letter, best.piece.offset)
                )
    return windows
