"""The exact forms, strips and letters of a step's `Branches`, as arrays of floats."""

from collections.abc import Sequence
from itertools import groupby, product
from math import prod

import numpy as np

from oneann.checker.branches import Branches, Strips
from oneann.checker.end_arithmetic import Array, estimate, float_above
from oneann.checker.zonotopes import (
    TINY,
    Weights,
    Zonotopes,
    weighted,
)
from oneann.machines.claims.monitor import Monitor
from oneann.machines.programs.linear import Linear
from oneann.machines.programs.program import Range
from oneann.numbers.ends import End
from oneann.numbers.real import ONE
from oneann.support.errors import LimitError
from oneann.support.requirements import require

_MOST_LETTERS = 1 << 12

FloatStrips = dict[int, tuple[float, float]]
"""By direction, the least and the greatest float in a strip."""


class Sums:
    """Linear forms in floats. Their constants are weights on a last atom, which is 1."""

    def __init__(self, forms: Sequence[Linear]) -> None:
        self.atoms = np.array([*sorted({a for form in forms for a in form.weights}), -1])
        column = {atom: i for i, atom in enumerate(self.atoms.tolist())}
        estimates, sizes = np.zeros((2, len(forms), len(self.atoms)))
        copies = []
        for row, form in enumerate(forms):
            terms = {**form.weights, -1: form.constant} if form.constant else form.weights
            at = [column[atom] for atom in terms]
            estimates[row, at] = [*map(estimate, terms.values())]
            sizes[row, at] = np.maximum(abs(estimates[row, at]), TINY)
            if len(terms) == 1 and ONE in terms.values():
                copies.append((row, *at))
        self.weights = Weights(estimates, sizes)
        self._copies, self._originals = np.array(copies, int).reshape(-1, 2).T

    def of(self, atoms: Zonotopes) -> Zonotopes:
        """A copy keeps its interval, so that a value that is held stays in its box."""
        sums = weighted(self.weights, read := atoms.values(self.atoms))
        sums.low[self._copies] = read.low[self._originals]
        sums.high[self._copies] = read.high[self._originals]
        return sums


def direction_forms(step: Branches) -> list[Linear]:
    return [Linear(dict(each)) for each in step.directions]


def in_floats(strips: Strips) -> FloatStrips:
    return {d: (float_above(low), -float_above(-high)) for d, (low, high) in sorted(strips.items())}


def range_ends(ranges: Sequence[Range]) -> Array:
    """The lower ends and the upper ends, rounded outwards."""
    ends = [(-float_above(End(-low)), float_above(End(high))) for low, high in ranges]
    return np.array(ends).reshape(-1, 2).T


def may_meet(low: Array, high: Array, cases: Sequence[FloatStrips]) -> Array:
    """For each row of the directions' intervals, whether it meets all the strips of some case."""
    found = np.zeros(low.shape[1], bool)
    for strips in cases:
        meets = ~found
        for direction, (least, greatest) in strips.items():
            meets &= ~((high[direction] < least) | (low[direction] > greatest))
        found |= meets
    return found


def letters_of(step: Branches, monitor: Monitor) -> tuple[Array, Array]:
    """The bit of each level in each letter, and the monitor's class of each letter."""
    inputs = [list(levels) for _, levels in groupby(step.levels, lambda level: level[0])]
    if prod(map(len, inputs)) > _MOST_LETTERS:
        raise LimitError("the letters are too many for affine forms")
    letters = list(map(dict, product(*inputs)))
    bits = [[letter[x] == level for letter in letters] for x, level in step.levels]
    require(monitor.classes == 1 or 0 in letters[0], "an alphabet's letters must be kept apart")
    classes = [monitor.letter_classes[x[0]] if monitor.classes > 1 else 0 for x in letters]
    return np.array(bits, float).reshape(-1, len(letters)), np.array(classes)
