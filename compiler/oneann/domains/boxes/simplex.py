"""The point of a cube at which the least of some affine functions is greatest (Dantzig's simplex).

Nothing here is rigorous. It proposes a point, and weights of the functions for its caller to check.
It is called inside a kernel for each path of a search, on some tens of functions, where setting up
a library's solver would take far longer than solving.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from oneann.support.kernels import Buffer, helper

_TINY = 1e-11
"""A smaller pivot or gain is taken for a rounding error."""
_PIVOTS_A_COLUMN = 8
"""Solving takes one or two, so past this it is likely to be cycling."""


class Tableau(NamedTuple):
    """Its variables are numbered: each coordinate plus 1, the least value above its first estimate,
    and the slack of each row. The rows are the functions, the cube's upper faces, and the gain."""

    entries: Buffer
    in_rows: Buffer
    in_columns: Buffer
    point: Buffer
    weights: Buffer
    """By function, 0 or more. Their weighted sum is nowhere above the least value at the point."""


def new_tableau(functions: int, size: int) -> Tableau:
    rows = functions + size + 1
    numbers = np.empty(rows, np.int64), np.empty(size + 1, np.int64)
    return Tableau(np.empty(rows * (size + 2)), *numbers, np.empty(size), np.empty(functions))


@helper
def _fill(tableau: Tableau, functions: Buffer, count: int) -> float:
    """Start at the corner where every coordinate is −1. Returns the least value there."""
    entries, size = tableau.entries, len(tableau.point)
    width, least = size + 2, inf
    for i in range((count + size + 1) * width):
        entries[i] = 0.0
    for at in range(0, count * width, width):
        value = functions[at + size]
        for j in range(size):
            entries[at + j] = -functions[at + j]
            value -= functions[at + j]
        entries[at + size], entries[at + size + 1] = 1.0, value
        least = min(least, value)
    for row in range(count):
        entries[row * width + size + 1] -= least
    for j in range(size):
        entries[(count + j) * width + j], entries[(count + j) * width + size + 1] = 1.0, 2.0
    entries[(count + size) * width + size] = -1.0
    for row in range(count + size):
        tableau.in_rows[row] = size + 1 + row
    for j in range(size + 1):
        tableau.in_columns[j] = j
    return least


@helper
def _pivot(tableau: Tableau, rows: int, row: int, column: int) -> None:
    entries, width = tableau.entries, len(tableau.point) + 2
    own = row * width
    inverse, entries[own + column] = 1 / entries[own + column], 1.0
    for j in range(width):
        entries[own + j] *= inverse
    for at in range(0, (rows + 1) * width, width):
        factor = entries[at + column]
        if at != own and factor != 0:
            entries[at + column] = 0.0
            for j in range(width):
                entries[at + j] -= factor * entries[own + j]
    tableau.in_rows[row], tableau.in_columns[column] = (
        tableau.in_columns[column],
        tableau.in_rows[row],
    )


@helper
def maximise_least(tableau: Tableau, functions: Buffer, count: int, enough: float) -> int:
    """Fill the point and the weights, or stop once the least value is above `enough`. Returns the
    number of pivots.

    A function is its coefficients, its constant, and one more number, which is not read.
    """
    entries, size = tableau.entries, len(tableau.point)
    width, rows, pivots = size + 2, count + size, 0
    gains = rows * width
    first = _fill(tableau, functions, count)
    while pivots < _PIVOTS_A_COLUMN * width and not first + entries[gains + size + 1] > enough:
        column, row, nearest = 0, -1, inf
        for j in range(size + 1):
            column = j if entries[gains + j] < entries[gains + column] else column
        for i in range(rows):
            rate, room = entries[i * width + column], entries[i * width + size + 1]
            if rate > _TINY and room / rate < nearest:
                row, nearest = i, room / rate
        if row < 0 or not entries[gains + column] < -_TINY:
            break
        _pivot(tableau, rows, row, column)
        pivots += 1
    for j in range(size):
        tableau.point[j] = -1.0
    for i in range(rows):
        if tableau.in_rows[i] < size:
            tableau.point[tableau.in_rows[i]] += entries[i * width + size + 1]
    for i in range(count):
        tableau.weights[i] = 0.0
    for j in range(size + 1):
        if size < tableau.in_columns[j] <= size + count and entries[gains + j] > _TINY:
            tableau.weights[tableau.in_columns[j] - size - 1] = entries[gains + j]
    return pivots
