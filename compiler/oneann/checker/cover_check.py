"""Checks a cover of very many intervals that its own images cover, and a jump in it that escapes.

The ends are whole numbers of units, so NumPy moves them all at once, and images are rounded
inwards. Only the part of a guard between two reachable values is used. That makes reachable values
dense in the cover, with two samples a piece. It costs a sort of the intervals' images.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import floor
from typing import NamedTuple

import numpy as np

from oneann.checker.enclosures import enclosures
from oneann.checker.jump_check import check_jump
from oneann.checker.premises import check_escape, require
from oneann.checker.proofs import COVER_BITS, CoverProof, Sample
from oneann.machines.registers.pieces import Piece, coalesced
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.real import Real
from oneann.support.kernels import Array
from oneann.support.limits import Budget

UNITS = 1 << COVER_BITS
"""In [0,1]."""
INTERVALS_A_STEP = 64
"""NumPy moves intervals far faster than exact numbers do, so this many count as one step."""
_INWARDS = np.array([[2], [-2]])
"""An end's image is off by less: under 1 unit from the offset, 1/2 from rounding the product, and
1/8 from the floats, whose slope is within 2⁻⁵² of w."""

Rows = list[Array]
"""By control state, the lower ends and the upper ends of disjoint closed intervals, ascending."""


class Branch(NamedTuple):
    """A letter's update on the values from `first` to `last`. The numbers are in units."""

    source: int
    letter: int
    target: int
    first: int
    last: int
    offset: int


def check_cover_proof(automaton: RegisterAutomaton, proof: CoverProof, budget: Budget) -> None:
    require(automaton.contracts, "the register does not contract")
    require(len(proof.cover) == len(automaton.steps), "the cover has other control states")
    for ends in proof.cover:
        budget.spend(1 + len(ends) // INTERVALS_A_STEP)
        in_order = all(a < b for a, b in pairwise([0, *ends, UNITS]))
        require(in_order and len(ends) % 2 == 0, "the cover's ends are not pairs, in order")
    rows = [np.array(ends, np.int64).reshape(-1, 2).T for ends in proof.cover]
    branches = sampled_branches(automaton, proof.samples, budget)
    covering = images(automaton.slope, branches, rows, budget)
    for (lows, highs), (starts, reaches) in zip(rows, covering, strict=True):
        reach = np.append(0, reaches)[np.searchsorted(starts, lows, "right")]
        require((highs <= reach).all(), "the images leave a part of the cover bare")
    value = proof.escape.remainder
    is_inside = 0 <= proof.state < len(rows) and holds(rows[proof.state], value)
    require(is_inside, "the point is not in the cover")
    check_jump(automaton, proof.state, value, proof.word, budget)
    check_escape(1 / automaton.slope, automaton.digits, proof.escape)


def motions(automaton: RegisterAutomaton) -> Iterator[tuple[int, int, Piece]]:
    """Neighbouring pieces that differ only in their output move y alike, and count as one."""
    for source, row in enumerate(automaton.steps):
        for letter, step in enumerate(row):
            for piece in coalesced(piece._replace(output=False) for piece in step):
                yield source, letter, piece


def branch(source: int, letter: int, piece: Piece, low: Real, high: Real) -> Branch:
    """The piece from `low` to `high`. Past ±2, an offset saturates every value anyway."""
    offset = min(max(floor(piece.offset * UNITS), -2 * UNITS), 2 * UNITS)
    return Branch(source, letter, piece.target, -floor(-low * UNITS), floor(high * UNITS), offset)


def sampled_branches(
    automaton: RegisterAutomaton, samples: Sequence[Sample], budget: Budget
) -> list[Branch]:
    """Each piece, between the least and the greatest sample in its guard."""
    reached, branches = enclosures(automaton, samples, budget), []
    for source, letter, piece in motions(automaton):
        budget.spend(len(reached))
        if inside := [y for q, y in reached if q == source and piece.guard.meet(y) == y]:
            low, high = min(y.upper.point for y in inside), max(y.lower.point for y in inside)
            branches.append(branch(source, letter, piece, low, high))
    return branches


def images(slope: Real, branches: Sequence[Branch], rows: Rows, budget: Budget) -> Rows:
    """Each of their points lies in (0,1), and is the image of a point of `rows` that lies strictly
    between the ends of a branch."""
    factor = floor(slope * 2**52) / 2**52
    found = [[np.empty((2, 0), np.int64)] for _ in rows]
    for source, _, target, first, last, offset in {each._replace(letter=0) for each in branches}:
        lows, highs = row = rows[source]
        met = row[:, np.searchsorted(highs, first) : np.searchsorted(lows, last)]
        budget.spend(2 + met.shape[1] // INTERVALS_A_STEP)
        moved = np.rint(factor * np.clip(met, first, last)).astype(np.int64) + offset
        image = moved if factor > 0 else moved[::-1, ::-1]
        found[target].append(np.clip(image + _INWARDS, 1, UNITS - 1))
    return [joined(np.concatenate(each, axis=1)) for each in found]


def joined(intervals: Array, slack: float = 0) -> Array:
    """The union of those that have a length, with gaps up to the slack closed.

    The lower and the upper ends may be sorted apart: there is a gap just where as many intervals
    have ended as have begun. A stable sort merges runs that are in order already.
    """
    ends = np.sort(intervals.compress(intervals[0] < intervals[1], axis=1), kind="stable")
    if not ends.size:
        return ends
    is_gap = ends[0, 1:] > ends[1, :-1] + slack
    return np.array([ends[0][np.append(True, is_gap)], ends[1][np.append(is_gap, True)]])


def holds(row: Array, value: Real) -> bool:
    """Whether it lies in one of the intervals, short of its upper end."""
    if not 0 < value < 1:
        return False
    unit = floor(value * UNITS)
    return bool(np.searchsorted(row[0], unit, "right") > np.searchsorted(row[1], unit, "right"))
