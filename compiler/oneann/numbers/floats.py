"""Floats near exact numbers, for the arithmetic that bounds its own rounding."""

from math import inf, nextafter

from oneann.numbers.real import Real
from oneann.support.errors import LimitError

SMALLEST = 2.0**-400
"""No weight, or end of a box, is smaller unless it is 0, so no product or its error underflows."""


def approximation(number: Real) -> float:
    """Within a relative 2^-53 and a little. For a rational it is the nearest float."""
    numerator, denominator = number.ratio
    try:
        value = numerator / denominator if denominator else float(number)
        if not numerator or SMALLEST <= abs(value) <= 1 / SMALLEST:
            return value
    except OverflowError:
        pass
    raise LimitError("a number is too large or too small for interval arithmetic")


def enclosure(number: Real) -> tuple[float, float]:
    """A float on either side, or twice the number itself if it is one."""
    value = approximation(number)
    if value.as_integer_ratio() == number.ratio:
        return value, value
    return nextafter(value, -inf), nextafter(value, inf)
