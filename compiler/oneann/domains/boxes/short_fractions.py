"""Floats that stand for short fractions, so that 0.9·1 + 0.1 is exactly 1 and a tie is a tie.

A program has a *scale* S. The float nearest to k/S, for a whole k that is not too large, stands for
k/S itself. Every other float stands for its own value. That moves no float by more than half its
last place, and keeps their order, so comparisons need no care and error bounds allow for it.

If the terms of a sum are such fractions times weights with the common denominator Q, the exact sum
is a multiple of 1/(SQ), its *spacing*. An error far below the spacing then leaves only one value
that the sum can have, and if that is again a short fraction, it needs no rounding outwards.
"""

from collections.abc import Iterable
from fractions import Fraction
from math import nan

from oneann.machines.programs.discreteness import decimal_base
from oneann.support.kernels import HASH_MASK, helper

MOST_MULTIPLE = float(1 << 48)
"""Of |k|. Neighbouring fractions are then 16 floats apart, and value·S is within 1/16 of k."""
_ROUNDER = 1.5 * 2**52
"""The floats near it are the whole numbers, so adding it rounds to one."""
LARGEST_BASE = 1 << 16
"""Of the denominators that the scale and the spacings allow for."""
_LARGEST_SCALE = 1 << 32
"""It leaves 16 bits for the size of a value times the denominator of a weight."""


def scale_for(denominators: Iterable[int]) -> int:
    """A power of what the small denominators divide, and 10 too, since growing ends are decimal."""
    scale = base = decimal_base(denominators, LARGEST_BASE)
    while scale * base <= _LARGEST_SCALE:
        scale *= base
    return scale


@helper
def nearest_short(scale: float, value: float) -> float:
    """The float of the nearest short fraction, or 0 if the value is past them all."""
    multiple = value * scale
    return (multiple + _ROUNDER - _ROUNDER) / scale if abs(multiple) < MOST_MULTIPLE else 0.0


@helper
def short_product(scale: float, left: float, right: float) -> float:
    """The float of the product of two short fractions if that is short too, or else NaN.

    With j/S and k/S for the two, and m/S for the nearest to their product, jk − mS is below 2S. So
    it is 0 if its last 62 bits are, which both engines compute alike.
    """
    product = nearest_short(scale, left * right)
    are_short = nearest_short(scale, left) == left and nearest_short(scale, right) == right
    if not (are_short and abs(left * right * scale) < MOST_MULTIPLE / 2):
        return nan
    gap = round(left * scale) * round(right * scale) - round(product * scale) * int(scale)
    return product if gap & HASH_MASK == 0 else nan


def meaning(scale: float, value: float) -> Fraction:
    """The exact number that a finite float stands for."""
    if nearest_short(scale, value) == value:
        return Fraction(round(value * scale), int(scale))
    return Fraction(value)
