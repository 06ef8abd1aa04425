"""Affine evidence as obligations, where it is small enough for a solver."""

from contextlib import suppress

import numpy as np

from oneann.checker.affine_check import check_affine
from oneann.checker.branches import Branches
from oneann.checker.certificate import AffineSets, ImpulseResponse
from oneann.checker.float_forms import range_ends
from oneann.checker.obligations import Layered, Restated, Returning, Zonotope
from oneann.checker.polytope import layered
from oneann.checker.zonotopes import as_ball
from oneann.numbers.ends import as_end
from oneann.numbers.real import binary_value
from oneann.support.limits import Budget
from oneann.support.requirements import InvalidProofError

_MOST_TERMS = 1 << 15
"""In all the tests for membership."""
_MOST_UNROLLED = 256
"""Steps times variables squared. On loops Z3 takes 5 s for this, and over 12 s for 512."""


def affine_obligation(
    title: str, view: Restated, evidence: AffineSets | ImpulseResponse, budget: Budget
) -> Layered | Returning | None:
    """None if it is too large, or would not be linear arithmetic."""
    step = Branches(view.program, view.monitor, evidence.layout, budget)
    if isinstance(evidence, ImpulseResponse):
        return layered(title, view, step, evidence.steps, budget)
    is_piecewise = step.is_piecewise_linear and not evidence.layout.parameters
    if not is_piecewise or evidence.splits:
        return None
    [part], times = evidence.parts, None
    with suppress(InvalidProofError):
        times = check_affine(view.program, view.monitor, evidence, budget, has_shares=False)
    numbers = step.size * sum(2 + len(each.columns) for each in part.sets)
    if times is None or max(times) * step.size**2 > _MOST_UNROLLED:
        return None
    if numbers * len(times) * (1 + len(part.sets)) > _MOST_TERMS:
        return None
    with np.errstate(all="ignore"):
        balls = np.array(as_ball(*range_ends(step.ranges[step.size :]))).T.tolist()
    inputs = [
        (view.source[0].nodes.index(view.program.nodes[reader]), binary_value(x), binary_value(r))
        for reader, (x, r) in zip(step.readers, balls, strict=True)
    ]
    sets = []
    for each in part.sets:
        box = [as_end(end) for pair in zip(each.low, each.high, strict=True) for end in pair]
        moves = [list(map(binary_value, column)) for column in each.columns]
        sets.append(Zonotope(each.state, view.completed(box), moves))
    return Returning(title, *view.source, view.columns(step.variables), sets, inputs, sorted(times))
