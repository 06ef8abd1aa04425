"""What one letter does to a register: a guard, an output and an affine update for each piece."""

from bisect import bisect
from collections.abc import Iterable
from typing import NamedTuple

from oneann.numbers.intervals import Cut, Interval, saturate
from oneann.numbers.real import Real


class Affine(NamedTuple):
    """y ↦ slope·y + offset"""

    slope: Real
    offset: Real


class Piece(NamedTuple):
    """What a letter does to the values of y in one guard."""

    guard: Interval
    target: int
    output: bool
    update: Affine

    @property
    def offset(self) -> Real:
        return self.update.offset

    def apply(self, value: Real) -> Real:
        return saturate(self.update.slope * value + self.update.offset)

    def image(self, values: Interval) -> Interval:
        """Where the piece sends these values, which are some of its guard."""
        return values.image(*self.update)

    def pull_back(self, values: Interval) -> Interval:
        """The values in the guard that the piece sends into these."""
        return self.guard.meet(values.preimage(*self.update))


Step = tuple[Piece, ...]
"""What one letter does in one control state. The guards partition [0,1] in ascending order."""


def piece_at(step: Step, value: Cut) -> Piece:
    return step[bisect(step, value, hi=len(step) - 1, key=lambda piece: piece.guard.upper)]


def coalesced(pieces: Iterable[Piece]) -> Step:
    """Join neighbours that do the same."""
    joined: list[Piece] = []
    for piece in pieces:
        if joined and joined[-1]._replace(guard=piece.guard) == piece:
            piece = piece._replace(guard=Interval(joined.pop().guard.lower, piece.guard.upper))
        joined.append(piece)
    return tuple(joined)
