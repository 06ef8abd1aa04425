"""The checker's two kinds of interval end: exact ones, and floats that are rounded outwards.

An array of intervals has the lower ends at index 0 and the upper ends at index 1. No lower end is
+∞ and no upper end is −∞, so sums of them are defined.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from math import floor, inf, nextafter
from sys import float_info
from typing import Any, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from oneann.numbers.balls import FIRST_BITS, precision
from oneann.numbers.ends import End
from oneann.numbers.real import ONE, ZERO, Real, binary_value, rational

Array: TypeAlias = NDArray[Any]

JUST_ABOVE = End(ZERO, 1)
_ROUNDING = 2.0**-52
"""Times a float, it is at least that float's last place, and so twice one rounding error."""
_SMALLEST_WEIGHT = 2.0**-1000
"""Far smaller numbers have no float within one relative rounding error."""


class Exact:
    """An end is an `End`, which may be open, or an infinite float."""

    zero: Any = End(ZERO)
    one: Any = End(ONE)
    least_positive: Any = JUST_ABOVE
    """No positive number is below it."""
    dtype: type = object
    rows_an_operation = 1
    """NumPy does so many in the time of one exact operation."""

    def guarded(self) -> AbstractContextManager[Any]:
        """All arithmetic is done inside this."""
        return np.errstate(all="ignore")

    def around(self, low: Any, high: Any) -> Array:
        """One interval that holds the one between these exact ends."""
        return np.array([low, high], object)

    def outwards(self, x: Array) -> Array:
        """Allow for the one operation that gave each end."""
        return x

    def scaled(self, x: Array, factor: Real) -> Array:
        """The factor is positive."""
        product: Array = x * End(factor)
        return product

    def times(self, x: Array, y: Array) -> Array:
        """End by end, and not yet rounded. An infinite end is no number, so 0 times it is 0."""
        product: Array = x * y
        return product

    def floor(self, x: Array) -> Array:
        return _each(lambda end: End(rational(floor(end))) if isinstance(end, End) else end, x)

    def tanh(self, x: Array) -> Array:
        return np.array([_each(_tanh_below, x[0]), -_each(_tanh_below, -x[1])])


class Floats(Exact):
    """Every end is closed. An overflow or underflow raises FloatingPointError, so each error is
    relative, and a result of 0 is exact."""

    zero, one, least_positive = 0.0, 1.0, 0.0
    dtype = float
    rows_an_operation = 64

    def guarded(self) -> AbstractContextManager[Any]:
        return np.errstate(all="raise")

    def around(self, low: Any, high: Any) -> Array:
        return np.array([-float_above(-low), float_above(high)])

    def outwards(self, x: Array, errors: int = 1) -> Array:
        slack = abs(x) * (errors * _ROUNDING)
        return np.array([x[0] - slack[0], x[1] + slack[1]])

    def scaled(self, x: Array, factor: Real) -> Array:
        if not _SMALLEST_WEIGHT < (weight := estimate(factor)) < float_info.max:
            raise FloatingPointError
        return self.outwards(x * weight, errors=2)  # the weight's own, and the product's

    def times(self, x: Array, y: Array) -> Array:
        product: Array = np.multiply(x, y, out=np.zeros_like(x), where=(x != 0) & (y != 0))
        return product

    def floor(self, x: Array) -> Array:
        whole: Array = np.floor(x)
        return whole

    def tanh(self, x: Array) -> Array:
        """Only its sign and its limits. Exact ends are tried where that is not enough."""
        return np.array([np.where(x[0] < 0, -1.0, 0.0), np.where(x[1] > 0, 1.0, 0.0)])


def float_above(end: End | float) -> float:
    """The least float that is at or above the end."""
    if not isinstance(end, End):
        return end
    value = min(max(estimate(end.point), -float_info.max), float_info.max)
    return nextafter(value, inf) if End(binary_value(value)) < end else value


def ball_around(number: Real, bits: int) -> arb:
    numerator, denominator = number.approximation(bits)
    ball = arb(numerator) / denominator
    return ball if number.is_rational else ball * (1 + arb(0, 2) * arb(2) ** -bits)


def estimate(number: Real) -> float:
    """The nearest float, or for an irrational number one of the two around it. Past all floats it
    is infinite."""
    try:
        numerator, denominator = number.approximation(FIRST_BITS)
        return numerator / denominator
    except OverflowError:
        return number.sign() * inf


def _tanh_below(end: End | float) -> End:
    if not isinstance(end, End):
        return End(-ONE)
    with precision(FIRST_BITS):
        scaled = ball_around(end.point, FIRST_BITS).tanh() * 2**FIRST_BITS
        whole = scaled.lower().floor().unique_fmpz()
    assert whole is not None, "the precision holds it"
    return End(max(rational(int(whole), 2**FIRST_BITS), -ONE if end < 0 else ZERO))


def _each(function: Callable[[Any], Any], ends: Array) -> Array:
    return np.array(list(map(function, ends.flat)), object).reshape(ends.shape)
