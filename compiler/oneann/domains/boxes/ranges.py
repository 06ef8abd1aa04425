"""Proved bounds on the variables of a program."""

from fractions import Fraction
from itertools import islice
from math import isfinite

import numpy as np

from oneann.domains.boxes.reaching import Goal, Reached
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.short_fractions import meaning
from oneann.domains.boxes.watched import watched_of
from oneann.machines.claims.monitor import no_claim
from oneann.machines.programs.program import Before, Program, Ranges
from oneann.support.limits import Budget, Limits

_GRIDS_TRIED = 3
"""A variable that only a comparison keeps in bounds, such as a counter, may need cells."""
_FINER_EFFORT = 4
"""A finer grid may cost only this many times the last, for most such variables are unbounded."""


def variable_ranges(program: Program, limits: Limits) -> Ranges:
    return ranges_within(program, bounding_boxes(program, limits))


def bounding_boxes(program: Program, limits: Limits) -> list[Reached]:
    """Invariants of all the variables, on finer grids until one bounds them."""
    variables = [i for i, node in enumerate(program.nodes) if isinstance(node, Before)]
    budget, invariants = Budget(limits, "bounding the variables"), []
    refinement = Refinement(watched_of(program, no_claim(), variables), budget)
    effort = budget.left // 2
    for precision in islice(refinement.precisions(), _GRIDS_TRIED):
        with budget.share(effort) as share:
            invariants.append(refinement.reached(precision, share, Goal()))
            effort = _FINER_EFFORT * share.spent
        if invariants and np.isfinite(invariants[-1].ends).all():
            break
    return invariants


def ranges_within(program: Program, invariants: list[Reached]) -> Ranges:
    """The meet of their hulls."""
    lows, highs = np.full((2, len(program.variables)), [[-np.inf], [np.inf]])
    for invariant in invariants:
        lows = np.maximum(lows, invariant.ends[:, :, 0].min(axis=0))
        highs = np.minimum(highs, invariant.ends[:, :, 1].max(axis=0))

    def bound(end: float) -> Fraction | None:
        return meaning(invariants[0].system.encoding.code.scale, end) if isfinite(end) else None

    return list(zip(map(bound, lows.tolist()), map(bound, highs.tolist()), strict=True))
