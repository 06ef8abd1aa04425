"""Many numbers of one field at once, as arrays of Python's integers, and their exact order.

A DFA may have millions of cells. A `Real` costs microseconds an operation, and these some tens of
nanoseconds.
"""

from collections.abc import Sequence
from math import lcm
from typing import NamedTuple

import numpy as np

from oneann.numbers.balls import FIRST_BITS
from oneann.numbers.field import Field, scaled_powers
from oneann.numbers.real import Real, from_vector
from oneann.support.errors import too_large
from oneann.support.kernels import Array
from oneann.support.limits import Budget

MAX_POINT_BITS = 2**33
"""The numbers in one array times the bits of the longest: 1 GB."""
_PRODUCTS_A_STEP = 512
"""Products in arrays are cheap, and the default budget must cover millions of cells."""


class Points(NamedTuple):
    """Point i is Σ numerators[j, i]·θʲ / denominators[i], where θ generates the field."""

    field: Field
    numerators: Array
    denominators: Array
    """Positive."""

    def taken(self, positions: Array) -> "Points":
        return Points(self.field, self.numerators[:, positions], self.denominators[positions])

    def joined(self, other: "Points") -> "Points":
        numerators = np.hstack([self.numerators, other.numerators])
        return Points(self.field, numerators, np.append(self.denominators, other.denominators))

    def mapped(self, maps: Sequence[tuple[Real, Real]], which: Array, budget: Budget) -> "Points":
        """Each under its own one of these maps, which are a slope and an offset."""
        powers = basis_of(self.field)
        bases = [[*(slope * power for power in powers), offset] for slope, offset in maps]
        factors = np.vstack([self.numerators, self.denominators])
        return combined(self.field, bases, which, factors, self.denominators, budget)


def basis_of(field: Field) -> list[Real]:
    return [from_vector([0] * power + [1], 1, field) for power in range(field.degree)]


def points_of(numbers: Sequence[Real], field: Field) -> Points:
    numerators, denominators = zip(*(number.vector(field) for number in numbers), strict=True)
    return Points(field, np.array(numerators, object).T, np.array(denominators, object))


def combined(
    field: Field,
    bases: Sequence[Sequence[Real]],
    which: Array,
    factors: Array,
    denominators: Array,
    budget: Budget,
) -> Points:
    """Point i is Σ factors[j, i]·bases[which[i]][j] / denominators[i]."""
    budget.spend(len(bases) * len(factors))
    vectors = [points_of(basis, field) for basis in bases]
    scales = np.array([lcm(*each.denominators) for each in vectors], object)
    tables = np.array(
        [v.numerators * (scale // v.denominators) for v, scale in zip(vectors, scales, strict=True)]
    )
    bits = max(_bits(tables) + _bits(factors), _bits(scales) + _bits(denominators))
    _charge(budget, len(which) * field.degree, len(factors), bits)
    numerators = [(tables[which, power].T * factors).sum(axis=0) for power in range(field.degree)]
    return Points(field, np.array(numerators), scales[which] * denominators)


def ranks(points: Points, budget: Budget) -> Array:
    """For each point, how many distinct ones are less.

    A point's key is within `error` of its value times 2^bits, and equal points have equal keys. So
    the keys give the order once all neighbours whose keys are close are exactly equal.
    """
    field, numerators, denominators = points
    error = (abs(numerators).sum(axis=0) // denominators).max() + 2
    bits, length = FIRST_BITS, max(_bits(numerators), _bits(denominators))
    while True:
        _charge(budget, numerators.size, 4, bits + length)
        keys = np.array(scaled_powers(field, bits), object) @ numerators // denominators
        order = keys.argsort(kind="stable")
        is_close = np.diff(keys[order]) <= 2 * error
        left, right = points.taken(order[:-1][is_close]), points.taken(order[1:][is_close])
        if (left.numerators * right.denominators == right.numerators * left.denominators).all():
            found: Array = np.empty(len(order), np.int64)
            found[order] = np.append(0, np.cumsum(~is_close))
            return found
        bits *= 2


def _bits(numbers: Array) -> int:
    return int(max(numbers.max(), -numbers.min()).bit_length())


def _charge(budget: Budget, numbers: int, products_each: int, bits: int) -> None:
    if numbers * bits > MAX_POINT_BITS:
        raise too_large("the size of the cells' numbers in bits", MAX_POINT_BITS)
    budget.spend(1 + numbers * products_each // _PRODUCTS_A_STEP, bits)
