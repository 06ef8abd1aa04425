"""An operation on arrays that NumPy lacks."""

import numpy as np

from oneann.support.kernels import Array


def spread(firsts: Array, ends: Array) -> tuple[Array, Array]:
    """For every number in each of these ranges, the range's position and the number."""
    sizes = ends - firsts
    positions = np.arange(len(sizes)).repeat(sizes)
    return positions, np.arange(len(positions)) + (ends - sizes.cumsum())[positions]
