"""Checks a cover of very many intervals that its own images cover, and a jump in it that escapes.

The ends are whole numbers of units, so NumPy moves them all at once, and images are rounded
inwards. Only the part of a guard between two reachable values is used. That makes reachable values
dense in the cover, with two samples a piece. It costs a sort of the intervals' images.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import floor

import numpy as np

from oneann.checker.jump_check import check_jump
from oneann.checker.premises import check_escape
from oneann.checker.proofs import FineCoverProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.fine_intervals import (
    INTERVALS_A_STEP,
    UNITS,
    FineBranch,
    Rows,
    holds,
    joined,
    sampled_branches,
)
from oneann.numbers.real import Real
from oneann.support.limits import Budget
from oneann.support.requirements import require

_INWARDS = np.array([[2], [-2]])
"""An end's image is off by less: under 1 unit from the offset, 1/2 from rounding the product, and
1/8 from the floats, whose slope is within 2⁻⁵² of w."""


def check_cover_proof(automaton: RegisterAutomaton, proof: FineCoverProof, budget: Budget) -> None:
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


def images(slope: Real, branches: Sequence[FineBranch], rows: Rows, budget: Budget) -> Rows:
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
