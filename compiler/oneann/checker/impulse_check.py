"""Checks a claim about a linear step from its response to an impulse over n steps.

Let x′ = A·x + B·w, where w has the parameters, the inputs and 1. Take any rows H₀, H₁, … with the
errors e_k = H_k·A − H_{k+1}. With m = min(t, n),

    H₀·x_t = H_m·x_{t−m} + Σ_{k<m} (H_k·B·w_{t−1−k} + e_k·x_{t−1−k}).

For H₀ = I that gives a rough bound on |x| at all times. With it, the same identity bounds each
compared form at each time before n, and at all later times together. The monitor must not be able
to break within those bounds.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from oneann.checker.branches import Branches
from oneann.checker.certificate import ImpulseResponse
from oneann.checker.end_arithmetic import Array
from oneann.checker.float_forms import (
    Sums,
    direction_forms,
    in_floats,
    letters_of,
    may_meet,
    range_ends,
)
from oneann.checker.zonotopes import EPSILON, TINY, Weights, above, as_ball, dot_error
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.programs.linear import Linear, value_of
from oneann.machines.programs.program import Program
from oneann.support.errors import LimitError
from oneann.support.limits import Budget
from oneann.support.requirements import require

_MOST_NUMBERS = 1 << 26
"""In the ranges of all forms at all times."""
_NUMBERS_AT_ONCE, _NUMBERS_A_STEP, _TIMES_A_STEP = 1 << 18, 400, 16
_ROUNDS, _HEADROOM = 4096, 1 + 2.0**-12


def check_impulse(
    program: Program, monitor: Monitor, evidence: ImpulseResponse, budget: Budget
) -> None:
    step = Branches(program, monitor, evidence.layout, budget)
    _, classes = letters_of(step, monitor)
    is_linear = len(step.branches) == len(classes) == 1 and not step.nonlinear
    require(is_linear, "the step is not linear")
    low, high, _ = response_ranges(step, evidence.steps, budget)
    conditions = step.branches[0].conditions
    columns = [may_meet(low, high, list(map(in_floats, cases))) for cases in conditions.values()]
    may_hold = np.array([*columns, np.ones(evidence.steps + 1, bool)]).T
    position = {bit: i for i, bit in enumerate([*conditions, ALWAYS])}
    edges = monitor.edges()[classes[0] :: monitor.classes]

    @cache
    def following(states: frozenset[int], holding: bytes) -> frozenset[int]:
        moves = [move for state in states for move in edges[state]]
        budget.spend(1 + len(moves) // 16)
        targets = frozenset(target for bit, target in moves if holding[position[bit]])
        require(BROKEN not in targets, "the response's bounds may break the claim")
        return targets

    states = frozenset([0])
    for row in may_hold[:-1]:
        states = following(states, row.tobytes())
    seen = states
    while states := following(states, may_hold[-1].tobytes()) - seen:
        seen |= states


def response_ranges(step: Branches, steps: int, budget: Budget) -> tuple[Array, Array, Array]:
    """The lower and upper ends of each direction at each time. The last time, `steps`, stands for
    all later ones too. NaN is no bound. Also a bound on each variable at all times."""
    size, directions = step.size, direction_forms(step)
    forms = [*map(value_of, range(size)), *directions]
    if (numbers := steps * len(forms)) > _MOST_NUMBERS:
        raise LimitError("the response to an impulse is too long")
    atoms = len(step.grains) + 1
    budget.spend(steps // _TIMES_A_STEP + numbers * atoms // (2 * _NUMBERS_A_STEP))
    with np.errstate(all="ignore"):
        next_, first = _dense(step.branches[0].afters, atoms), _dense(forms, atoms)
        ones = np.ones((2, len(step.levels) + 1))
        centre, radius = as_ball(*np.concatenate([range_ends(step.ranges), ones], axis=1))
        middle, spread, weight, last = _sums(next_, first, centre, radius, step, steps)

        # `rounding` covers the products with w and their running sums, and `drift` is Σ|e_k|.
        rate, greatest = dot_error(atoms + 2), abs(centre) + radius + TINY
        weight = weight * (1 + steps * EPSILON) + TINY
        sizes = weight @ next_.sizes + first.sizes + TINY
        rounding = above((rate + steps * EPSILON) * sizes[:, size:] @ greatest[size:])[:, None]
        drift = above(rate * sizes[:, :size])
        early = above(abs(middle[:size]) + spread[:size] + rounding[:size]).max(axis=1)
        always = _invariant_bound(above(drift[:size] + last[:size]), early)
        so_far = always if np.isfinite(always).all() else _invariant_bound(drift[:size], early)
        spread += rounding + above(drift @ so_far)[:, None]
        spread[:, -1] += above(last @ always)
        spread += 4 * EPSILON * (spread + abs(middle))
        return (middle - spread)[size:], (middle + spread)[size:], always


def _dense(forms: list[Linear], atoms: int) -> Weights:
    sums, both = Sums(forms), np.zeros((2, len(forms), atoms))
    both[..., sums.atoms] = sums.weights
    return Weights(*both)


def _sums(
    next_: Weights, first: Weights, centre: Array, radius: Array, step: Branches, steps: int
) -> tuple[Array, Array, Array, Array]:
    """By form and time, the middle and the spread of what the start and w contribute. The last
    time leaves out the start. Also Σ|H_k| for k < n, and |H_n|."""
    size, fixed = step.size, len(step.variables) - step.size
    middle, spread = np.empty((2, steps + 1, len(first.estimates)))
    weight = np.zeros((len(first.estimates), size))
    gain = first.estimates[None, :, size:]
    gains, swings = np.zeros((2, *gain.shape))
    start = radius[:size] + dot_error(size + 2) * (abs(centre[:size]) + radius[:size]) + TINY
    for time, rows in _responses(first.estimates[:, :size], next_.estimates[:, :size], steps):
        # At time t, the w of k + 1 steps ago has the gain H_k·B, and the present one a direct gain.
        gain = np.concatenate([gain[-1:], rows @ next_.estimates[:, size:]])
        gains = gains[-1] + gain[:-1].cumsum(axis=0)
        swings = swings[-1] + abs(gain[:-1]).cumsum(axis=0)
        swings[..., :fixed] = abs(gains[..., :fixed])  # a parameter is the same at every step
        last = abs(rows[-1])
        if time + len(rows) > steps:
            rows[-1] = 0
        times = slice(time, time + len(rows))
        middle[times] = gains @ centre[size:] + rows @ centre[:size]
        spread[times] = swings @ radius[size:] + abs(rows) @ start
        weight += abs(rows).sum(axis=0)
    return middle.T, spread.T, weight, last


def _responses(row: Array, matrix: Array, steps: int) -> Iterator[tuple[int, Array]]:
    """H₀ to H_n, some at a time, with the time of the first. Each is one product from the last."""
    most = 1 + _NUMBERS_AT_ONCE // (1 + row.size)
    for time in range(0, steps + 1, most):
        rows = np.empty((min(most, steps + 1 - time), *row.shape))
        for i in range(len(rows)):
            rows[i], row = row, row.dot(matrix)
        yield time, rows


def _invariant_bound(gain: Array, own: Array) -> Array:
    """An m with gain·m + own ≤ m, or infinities."""
    bound = own
    for _ in range(_ROUNDS):
        if ((more := above(gain @ bound + own)) <= bound).all():
            return bound
        bound = more * _HEADROOM
    return np.full_like(own, np.inf)
