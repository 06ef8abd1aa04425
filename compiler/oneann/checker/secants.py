"""The checker's own bounds on the functions of one number, each as a strip around a line.

From the ends of x, each gives a slope, the two ends of f(x) − slope·x, and those of f(x). Any
slope is sound, so libm may choose it. An infinity or NaN says nothing.
"""

from collections.abc import Callable

import numpy as np

from oneann.checker.end_arithmetic import Array
from oneann.checker.zonotopes import EPSILON, TINY

Secant = Callable[[Array, Array], tuple[Array, Array, Array]]

TANH_ERROR = 2.0**-47
"""Of `tanh`. Its 37 roundings are each at most 2^-53 of the result, for no part of the formula
magnifies a relative error. The fraction's tail, and the clip, each cost under 2^-55."""
_HALVINGS = 5


def tanh(x: Array) -> Array:
    """Lambert's continued fraction for x/32, and then the formula for a doubled argument."""
    small = x.clip(-20, 20) / 2**_HALVINGS
    square, tail = small * small, np.full_like(small, 15)
    for odd in range(13, 0, -2):
        tail = odd + square / tail
    value: Array = small / tail
    for _ in range(_HALVINGS):
        value = 2 * value / (1 + value * value)
    return value


def of_tanh(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """The gap is convex below 0, so greatest at an end. Above 0 it is concave, so under its tangent
    at any point, and we take one near its peak. Its least value is the greatest, mirrored."""
    at_low, at_high = ends = tanh(np.array([low, high]))
    is_wide = high - low > 1e-6
    slope = np.where(is_wide, (at_high - at_low) / (high - low), 1 - at_low**2).clip(0, 1)
    left, right = np.array([-high, low]), np.array([-low, high])
    concave_from = np.minimum(right, np.maximum(left, 0))
    peak = np.arctanh(np.sqrt(1 - slope)).clip(concave_from, right)
    height = tanh(peak)
    tilt = 1 - height**2 - slope
    rise = np.maximum(tilt * (right - peak), tilt * (concave_from - peak))
    most = np.maximum(np.array([-at_high, at_low]) - slope * left, height - slope * peak + rise)
    # The tilt is off by two errors of tanh, over a distance of at most |low| + |high|.
    most += (2 * TANH_ERROR + 8 * EPSILON) * (1 + abs(low) + abs(high))
    outwards = np.array([-1, 1])[:, None, None]
    return slope, outwards * most, (ends + outwards * (TANH_ERROR + EPSILON)).clip(-1, 1)


def of_relu(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """For a slope in [0, 1] the gap is convex, and never negative."""
    slope = np.where(high <= 0, 0.0, np.where(low >= 0, 1.0, high / (high - low)))
    most = np.maximum((1 - slope) * high, slope * -low) * (1 + 4 * EPSILON) + TINY
    return slope, np.array([np.zeros_like(most), most]), np.maximum([low, high], 0)


def of_sign_test(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """1 if x ≥ 0, and else 0."""
    ends = np.array([low >= 0, high >= 0], float)
    return np.zeros_like(low), ends, ends


def of_floor(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """It is flat across one jump, and otherwise up to 1 below x."""
    ends = np.floor([low, high])
    is_steep = ends[1] - ends[0] > 1
    return 1.0 * is_steep, np.where(is_steep, [[[-1.0]], [[0.0]]], ends), ends


def of_inverse(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """For x > 0 and any s ≥ 0, 1/x + sx is convex and at least 2√s. For x < 0 it is mirrored."""
    near, far = np.where(low > 0, [low, high], np.where(high < 0, [-high, -low], np.nan))
    fall = 1 / (near * far)
    gap = [2 * np.sqrt(fall), np.maximum(1 / near + fall * near, 1 / far + fall * far)]
    outwards = np.array([-1, 1])[:, None, None]
    both = np.array([gap, [1 / far, 1 / near]]) * (1 + 4 * EPSILON * outwards) + TINY * outwards
    gaps, ends = np.where(low > 0, both, -both[:, ::-1])
    return -fall, gaps, ends
