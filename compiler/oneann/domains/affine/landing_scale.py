"""The coordinates in which landing measures, clusters and widens boxes. They prove nothing.

A value is taken through asinh twice, for the cell of an LSTM drifts to 100 and beyond, where even
its order of magnitude hardly matters. It is then weighted by its influence on the other variables.
"""

from typing import NamedTuple

import numpy as np

from oneann.domains.affine.cloud import CloudPoints
from oneann.domains.affine.forms import bounded
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import Sets, start_of, step
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_UNIT = float(np.arcsinh(np.arcsinh(1.001)))
"""So that every grid has a line just past ±1, where gates saturate."""
_FAR = 6
"""It stands for some 10^87. A box must stay finite."""
_PROBES, _PROBE_STEPS, _PROBE_RADIUS = 8, 2, 1e-6
_LEAST_WEIGHT = 0.05
"""Beside the mean. A variable that moves no other may still be in the claim."""


class Scale(NamedTuple):
    """Its arrays have the variables last. A pair of ends has the lower and the upper first."""

    weights: Array

    def scaled(self, values: Array) -> Array:
        scaled: Array = np.arcsinh(np.arcsinh(values)) * (self.weights / _UNIT)
        return scaled

    def unscaled(self, scaled: Array) -> Array:
        values: Array = np.sinh(np.sinh((scaled * (_UNIT / self.weights)).clip(-_FAR, _FAR)))
        return values

    def rounded(self, ends: Array, pitch: Array) -> Array:
        """Scaled ends, moved out to the next lines of a grid of about that pitch.

        The grids are nested, so boxes that hand a slow variable round a cycle come to share its
        ends. A margin would be added anew in each box, faster than the variable forgets it.
        """
        pitch = self.weights * np.exp2(np.log2(pitch / self.weights).round().clip(max=0))
        low, high = ends / pitch
        lines: Array = np.array([np.floor(low - 1e-6), np.ceil(high + 1e-6)]) * pitch
        return lines


def width(ends: Array) -> Array:
    mean: Array = (ends[1] - ends[0]).sum(axis=-1) / max(ends.shape[-1], 1)
    return mean


def hull(one: Array, other: Array) -> Array:
    return np.array([np.minimum(one[0], other[0]), np.maximum(one[1], other[1])])


def scale_of(plan: Plan, points: CloudPoints, budget: Budget) -> Scale:
    """The forms of tiny boxes round some points give the derivatives of the next steps."""
    (first, parameters), size = start_of(plan, plan.start), plan.size
    rarity = 1 / np.bincount(points.states)[points.states]
    probes = np.random.default_rng(0).choice(len(rarity), _PROBES, p=rarity / rarity.sum())
    derivatives = np.zeros((size, size))
    for some in np.array_split(probes, min(_PROBES, 1 + size // 64)):  # wide rows are large
        x, terms = points.values[:size, some], np.zeros((size, len(some), first.named + size))
        terms[:, :, 0] = x
        terms[np.arange(size), :, first.named + np.arange(size)] = _PROBE_RADIUS * np.hypot(1, x)
        forms = bounded(terms, np.zeros_like(x), x - np.inf, x + np.inf)
        sets = Sets(forms, first.named, points.states[some])
        for _ in range(_PROBE_STEPS):
            sets = step(plan, sets.rows(slice(2 * len(some))), parameters, budget).sets
            if not len(sets.states):
                break
            terms = sets.forms.terms[:, :, sets.named : sets.named + size]
            derivatives += (abs(terms) / np.hypot(1, sets.forms.centre)[:, :, None]).mean(axis=1)
    influence = derivatives.sum(axis=0) - derivatives.diagonal()
    weights = np.nan_to_num(size * influence / influence.sum(), nan=1) + _LEAST_WEIGHT
    return Scale(weights / (1 + _LEAST_WEIGHT))
