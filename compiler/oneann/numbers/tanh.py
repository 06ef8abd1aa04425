"""tanh with a proved error, in floats and in fixed point. Neither rests on libm."""

from functools import cache
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from oneann.numbers.balls import precision

TANH_ERROR = 2.0**-49
"""Above the absolute error of `float_tanh`: a rounding of the table, six more on values of at most
1, and 17/315·2^-49 for the rest of the series."""
_POINTS_A_UNIT, _LAST_POINT = 64, 20
"""Past the last point, tanh is within 10^-17 of 1."""


@cache
def _table() -> NDArray[Any]:
    with precision(80):
        points = range(_POINTS_A_UNIT * _LAST_POINT + 1)
        half = np.array([float((arb(i) / _POINTS_A_UNIT).tanh()) for i in points])
    return np.concatenate([-half[:0:-1], half])


def float_tanh(x: NDArray[Any]) -> NDArray[Any]:
    """By the addition formula, from the nearest point of FLINT's table and a series for the rest.
    NaN gives NaN."""
    x = x.clip(-_LAST_POINT, _LAST_POINT)
    nearest = np.rint(x * _POINTS_A_UNIT)
    rest = x - nearest / _POINTS_A_UNIT  # exact
    known = _table().take(nearest.astype(np.intp) + _POINTS_A_UNIT * _LAST_POINT, mode="clip")
    square = rest * rest
    small = rest * (1 - square * (1 / 3 - square * (2 / 15)))
    result: NDArray[Any] = (known + small) / (1 + known * small)
    return result


def scaled_tanh(low: int, high: int, unit: int) -> tuple[int, int]:
    """Whole ends around unit·tanh(x/unit), for every x from low to high. tanh 0 is exactly 0."""
    with precision(unit.bit_length() + 16):
        least, most = ((arb(end) / unit).tanh() * unit for end in (low, high))
        ends = least.lower().floor().unique_fmpz(), most.upper().ceil().unique_fmpz()
    assert ends[0] is not None and ends[1] is not None, "the precision holds them"
    return max(int(ends[0]), -unit), min(int(ends[1]), unit)
