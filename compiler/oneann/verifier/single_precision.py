"""Whether a witness is one for the network as it is deployed, in float32.

This is one float32 run, with its own order of sums, so a library's may differ in the last bits. It
only qualifies a verdict, which is about exact numbers.
"""

from typing import Literal

import numpy as np

from oneann.domains.affine.plan import Plan, plan_of
from oneann.domains.affine.point_steps import moved
from oneann.machines.claims.question import Run
from oneann.machines.programs.program import Range
from oneann.numbers.floats import approximation
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.verifier.affine_question import AffineQuestion

InFloat32 = Literal["agrees", "differs", "overflows"]


def in_float32(asked: AffineQuestion, run: Run, limits: Limits) -> InFloat32 | None:
    """None unless the model is a network: it has arrays of weights, letters and an output."""
    program, monitor, _ = asked.original
    has_letters = not any(isinstance(each.domain, Range) for each in program.inputs)
    model = program.base or program
    if not (model.arrays and has_letters and model.output is not None and run.letters):
        return None
    budget = Budget(limits.unhurried, "the run in float32")
    try:
        plan = asked.plan(limits)
        if asked.reduced:  # other variables would round otherwise
            plan = plan_of(program, monitor, budget)
        with np.errstate(all="ignore"):
            return _judged(plan, run, budget)
    except LimitError:
        return None


def _judged(plan: Plan, run: Run, budget: Budget) -> InFloat32:
    leaves, start = plan.pieces.leaves, run.start(plan.program)
    own = [[approximation(start[v])] for v in (*leaves.variables, *leaves.parameters)]
    point, states = np.array(own, np.float32).reshape(-1, 1), np.zeros(1, np.int64)
    inputs = {}
    for letter in set(run.letters):
        levels = [letter[x] == level for x, level in leaves.levels]
        ranged = [approximation(reader.at(letter)) for reader in leaves.ranged]
        inputs[letter] = np.array(ranged)[:, None], plan.letters.T.tolist().index(levels)
    for letter in run.letters:
        (values, column), rows = inputs[letter], np.zeros(len(states), np.int64)
        after = moved(plan, point[:, rows], states, values[:, rows], rows + column, budget)
        if not np.isfinite(after.points).all():
            return "overflows"
        point, states = after.points, np.unique(after.states)
    return "agrees" if len(after.broken) else "differs"
