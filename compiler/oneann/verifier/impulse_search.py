"""Settling a claim about a linear step from its impulse response.

At each time the range of every compared form is known almost exactly. If the monitor cannot break
on those ranges, the claim holds. If it can, that time is a lower bound on a witness's length, and
the inputs that take the form furthest are mostly a witness.
"""

from collections.abc import Iterator

import numpy as np

from oneann.domains.affine.impulse import Reach, Response, is_linear
from oneann.domains.affine.invariant import Impulse
from oneann.domains.affine.plan import Plan
from oneann.machines.claims.monitor import BROKEN
from oneann.support.errors import LimitError, quoted
from oneann.support.kernels import Array
from oneann.support.limits import Budget
from oneann.support.strategies import Turns
from oneann.verifier.affine_question import AffineQuestion, aims, in_floats, worst_run
from oneann.verifier.findings import Finding

_FIRST_STEPS, _AT_ONE_GO = 32, 1 << 13
"""Up to the second, this is quicker than loading the kernels of another strategy."""
_SETTLED = 1e-9
"""A tail that is below this part of a form's range is not worth more steps."""


@in_floats
def by_impulse_response(asked: AffineQuestion, turns: Turns) -> Iterator[Finding | None]:
    known, tried = asked.known, -1
    for response, reach in reaches(asked, turns):
        plan, steps = response.plan, len(reach.low) - 1
        if not (found := _first_break(plan, _may_hold(plan, reach), turns)):
            yield asked.proof(Impulse(steps))
            return
        time, conditions = found
        known.clear(time)
        if tried < time < steps and not known.best_is_shortest:
            tried, letters = time, [0] * (time + 1)
            for condition in conditions:
                for direction, sign in aims(plan.pieces.modes[0], condition):
                    run = worst_run(plan, sign, *response.weights(direction, time), letters)
                    if asked.offer(run, "from the impulse response", turns):
                        yield None
                        return
        if (time < steps or reach.is_tight(_SETTLED)) and not reach.has_lost_digits:
            return  # a tie, or a pattern that the ranges at single times cannot rule out
        if steps >= _AT_ONE_GO and plan.size <= 2:  # boxes may be quicker for a very slow leak
            yield None


def reaches(asked: AffineQuestion, budget: Budget) -> Iterator[tuple[Response, Reach]]:
    """Over twice as many steps each time, if the step is linear. Raises LimitError if it is seen
    to be unstable."""
    if not is_linear(plan := asked.plan(budget.limits)):
        return
    response, steps, is_balanced = Response(plan, budget), _FIRST_STEPS, False
    while True:
        yield response, (reach := response.reach(steps))
        steps *= 2
        if reach.has_lost_digits and not is_balanced and (is_balanced := asked.balance(budget)):
            response = Response(plan := asked.plan(budget.limits), budget)
        elif reach.has_lost_digits or (steps > _AT_ONE_GO and not reach.is_bounded):
            if (variable := response.growing()) is not None:
                raise LimitError(f"{quoted(plan.name(variable))} keeps growing, or never settles")
            if reach.has_lost_digits:
                return


def _may_hold(plan: Plan, reach: Reach) -> Array:
    """By time and condition."""
    low, high, cases = reach.low[:, :, None], reach.high[:, :, None], plan.cases[0]
    is_apart = ((low > cases.high) | (high < cases.low)).any(axis=1)
    may_hold: Array = ~is_apart @ plan.holding[0].T > 0
    may_hold[:, -1] = True
    return may_hold


def _first_break(plan: Plan, may_hold: Array, budget: Budget) -> tuple[int, list[int]] | None:
    """The first time at which the monitor may break, and the conditions that would do it. The last
    row stands for every later time too."""
    edges, last = plan.monitor.edges(), len(may_hold) - 1
    changes = np.flatnonzero((may_hold[1:] != may_hold[:-1]).any(axis=1)) + 1
    states, time = {0}, 0
    for end in [*changes.tolist(), None]:
        holding = may_hold[time].tolist()
        while end is None or time < end:
            taken = [edge for state in states for edge in edges[state] if holding[edge[0]]]
            budget.spend(1 + len(taken) // 8)
            if breaking := [condition for condition, target in taken if target == BROKEN]:
                return min(time, last), breaking
            following = {target for _, target in taken}
            if time >= last:
                following |= states  # so that this ends
            if following == states:
                break
            states, time = following, time + 1
        time = end or time
    return None
