"""One step of a batch of points, in plain floats. It proves nothing, and only proposes words."""

from typing import NamedTuple

import numpy as np

from oneann.domains.affine.plan import Matrix, Plan, Regions
from oneann.machines.claims.monitor import BROKEN
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_STEPS_A_CALL, _NUMBERS_A_STEP = 3, 500
"""What a layer or a mode costs of a budget, in Python and in NumPy."""


class Moved(NamedTuple):
    points: Array
    """By variable or parameter, and row. There is a row for each move that the monitor takes."""
    states: Array
    sources: Array
    broken: Array
    """The rows before the step that it takes to a break."""
    signals: Array


def values(plan: Plan, points: Array, inputs: Array, budget: Budget) -> tuple[Array, Array]:
    """The results of a step, and whether each condition holds, by row. `inputs` has the ranged
    inputs, then the levels. The arithmetic has the precision of the points."""
    count, given = points.shape[1], 1 + len(points) + len(inputs)
    calls = 3 + len(plan.layers) + len(plan.results)
    budget.spend(_STEPS_A_CALL * calls + count * (plan.atoms + 8 * calls) // _NUMBERS_A_STEP)
    atoms = np.empty((plan.atoms, count), points.dtype)
    atoms[0], atoms[1 : 1 + len(points)], atoms[1 + len(points) : given] = 1, points, inputs

    def value(matrix: Matrix) -> Array:
        weights: Array = matrix.weights.astype(atoms.dtype, copy=False)
        return weights.dot(atoms.take(matrix.atoms, 0))  # type: ignore[no-any-return]

    for curve, operands, own, _ in plan.layers:
        x = value(operands[0])
        atoms[own] = curve.estimate(x) if curve else x * value(operands[1])
    directions = value(plan.directions)
    if len(plan.results) == 1:
        return value(plan.results[0]), _holding(plan, 0, directions)
    results = np.empty((len(plan.results[0].weights), count), points.dtype)
    holds = np.empty((len(plan.holding[0]), count), np.bool_)
    modes = _excess(directions, plan.modes).argmin(axis=0)
    for mode in np.flatnonzero(np.bincount(modes)).tolist():
        rows = modes == mode
        results[:, rows] = value(plan.results[mode])[:, rows]
        holds[:, rows] = _holding(plan, mode, directions[:, rows])
    return results, holds


def _excess(directions: Array, regions: Regions) -> Array:
    """By region and row, how far the point is outside. A discrete value has rounding errors too,
    so a point belongs to the region for which that is least."""
    values = directions[:, None]
    outside = np.maximum(regions.low[:, :, None] - values, values - regions.high[:, :, None])
    excess: Array = outside.max(axis=0, initial=-np.inf)
    return excess


def _holding(plan: Plan, mode: int, directions: Array) -> Array:
    excess, at = _excess(directions, plan.cases[mode]), 0
    holds = np.ones((len(plan.holding[mode]), directions.shape[1]), np.bool_)
    for condition, cases in enumerate(plan.pieces.modes[mode].cases):
        nearest = at + excess[at : at + len(cases)].argmin(axis=0)
        holds[condition], at = plan.holding[mode][condition][nearest], at + len(cases)
    return holds


def moved(
    plan: Plan, points: Array, states: Array, ranged: Array, letters: Array, budget: Budget
) -> Moved:
    """Each row has its own letter, and its own values of the ranged inputs."""
    inputs = np.concatenate([ranged, plan.letters.take(letters, 1)])
    results, holds = values(plan, points, inputs, budget)
    rows, edges = plan.moves(states, letters)
    targets, is_taken = plan.monitor.targets[edges], holds[plan.monitor.conditions[edges], rows]
    goes_on = is_taken & (targets != BROKEN)
    size, sources = plan.size, rows[goes_on]
    after = np.concatenate([results[:size], points[size:]]).take(sources, 1)
    broken = rows[is_taken & ~goes_on]
    return Moved(after, targets[goes_on], sources, broken, results[size:])
