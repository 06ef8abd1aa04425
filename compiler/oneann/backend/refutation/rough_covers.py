"""Guesses at a set that its own images cover, from which the exact search starts."""

from fractions import Fraction

import numpy as np

from oneann.backend.refutation.windows import ROUNDS, Cover
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.fine_intervals import INTERVALS_A_STEP, joined
from oneann.middle.moves import motions
from oneann.middle.register_grid import Grid
from oneann.numbers.real import Real, rational
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_SLACK = 2.0**-40
"""Far more than the rounding errors, so that ends which touch exactly stay joined."""


def reachable_cover(automaton: RegisterAutomaton, resolution: int, budget: Budget) -> Cover:
    """It holds every reachable value."""
    grid = Grid(automaton, resolution, budget)
    rows = map(grid.intervals, grid.reachable())
    return [[(each.lower.point, each.upper.point) for each in row] for row in rows]


def eroded(automaton: RegisterAutomaton, cover: Cover, shortest: float, budget: Budget) -> Cover:
    """The iteration of `covering_windows` in floats, which prove nothing.

    Where the values form a Cantor set, it splits into thousands of intervals before all are too
    short. This finds that out at a small part of the cost.
    """
    slope = float(automaton.slope)
    pieces = [
        (source, piece.target, [float(end.point) for end in piece.guard], float(piece.offset))
        for source, _, piece in motions(automaton)
    ]
    rows = [np.array([list(map(float, ends)) for ends in row]).reshape(-1, 2) for row in cover]
    for _ in range(ROUNDS):
        images = [[np.empty((0, 2))] for _ in rows]
        for source, target, (first, last), offset in pieces:
            budget.spend(2 + len(rows[source]) // INTERVALS_A_STEP)
            image = np.clip(slope * np.clip(rows[source], first, last) + offset, 0, 1)
            images[target].append(image if slope > 0 else image[:, ::-1])
        before, rows = rows, [_joined(np.concatenate(each), shortest) for each in images]
        pairs = zip(before, rows, strict=True)
        if all(a.shape == b.shape and np.allclose(a, b, 0, _SLACK) for a, b in pairs):
            break
    widened = (np.clip(row + np.array([-_SLACK, _SLACK]) / 4, 0, 1).tolist() for row in rows)
    return [[(_exact(low), _exact(high)) for low, high in row] for row in widened]


def _joined(intervals: Array, shortest: float) -> Array:
    """Their union, less its parts that are too short. Each row is a lower and an upper end."""
    union = joined(intervals.T, _SLACK).T
    return np.asarray(union[union[:, 1] - union[:, 0] >= shortest])


def _exact(value: float) -> Real:
    return rational(Fraction(value))
