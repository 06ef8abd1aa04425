"""Very many intervals at once. Their ends are whole numbers of units, so NumPy can move them."""

from collections.abc import Sequence
from math import floor
from typing import NamedTuple

import numpy as np

from oneann.machines.registers.pieces import Piece
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.enclosures import Sample, enclosures
from oneann.middle.moves import motions
from oneann.numbers.real import Real
from oneann.support.kernels import Array
from oneann.support.limits import Budget

COVER_BITS = 48
"""The ends of a fine cover are multiples of 2⁻⁴⁸. Part of the saved format."""
UNITS = 1 << COVER_BITS
"""The length of [0,1], in the units that the ends of a fine cover count."""
INTERVALS_A_STEP = 64
"""NumPy moves intervals far faster than exact numbers do, so this many count as one step."""


Rows = list[Array]
"""By control state, the lower ends and the upper ends of disjoint closed intervals, ascending."""


class FineBranch(NamedTuple):
    """A letter's update on the values from `first` to `last`. The numbers are in units."""

    source: int
    letter: int
    target: int
    first: int
    last: int
    offset: int


def branch(source: int, letter: int, piece: Piece, low: Real, high: Real) -> FineBranch:
    """The piece from `low` to `high`. Past ±2, an offset saturates every value anyway."""
    offset = min(max(floor(piece.offset * UNITS), -2 * UNITS), 2 * UNITS)
    return FineBranch(
        source, letter, piece.target, -floor(-low * UNITS), floor(high * UNITS), offset
    )


def sampled_branches(
    automaton: RegisterAutomaton, samples: Sequence[Sample], budget: Budget
) -> list[FineBranch]:
    """Each piece, between the least and the greatest sample in its guard."""
    reached, branches = enclosures(automaton, samples, budget), []
    for source, letter, piece in motions(automaton):
        budget.spend(len(reached))
        if inside := [y for q, y in reached if q == source and piece.guard.meet(y) == y]:
            low, high = min(y.upper.point for y in inside), max(y.lower.point for y in inside)
            branches.append(branch(source, letter, piece, low, high))
    return branches


def joined(intervals: Array) -> Array:
    """The union of the intervals that have a length, in the form of one of the `Rows`.

    The lower and the upper ends may be sorted apart: there is a gap just where as many intervals
    have ended as have begun. A stable sort merges runs that are in order already.
    """
    ends = np.sort(intervals.compress(intervals[0] < intervals[1], axis=1), kind="stable")
    if not ends.size:
        return ends
    is_gap = ends[0, 1:] > ends[1, :-1]
    return np.array([ends[0][np.append(True, is_gap)], ends[1][np.append(is_gap, True)]])


def holds(row: Array, value: Real) -> bool:
    """Whether the value lies in one of the row's intervals, short of its upper end."""
    if not 0 < value < 1:
        return False
    unit = floor(value * UNITS)
    return bool(np.searchsorted(row[0], unit, "right") > np.searchsorted(row[1], unit, "right"))
