"""Sorting rows by place, and then by their cuts, which lie in [0,1].

A row's key is its place, its estimated position and its side in one integer. Only neighbours whose
keys are within the estimates' error can be out of order, and they are sorted again more closely.
"""

from typing import NamedTuple

import numpy as np

from oneann.middle.orbits.lattice import (
    COORDINATES,
    SCALE,
    TAG,
    Basis,
    estimate,
    place_of,
    same_number,
    side_of,
)
from oneann.support.kernels import Array, Buffer, kernel

_KEY_BITS = 61
"""For the place and the position. The side and the sign take the rest."""
_FLOAT_ERROR = 2.0**-50
"""It bounds the rounding of a position, which is a quotient of two estimates."""
COARSEST = 2.0**-30
"""With larger errors, too many of a million rows would be left to exact comparisons."""


class Order(NamedTuple):
    nodes: Array
    doubtful: Array
    """The positions in `nodes` that only exact comparisons can fill. The rest are right."""


def estimated_order(rows: Array, count: int, places: int, basis: Basis) -> Order | None:
    """The first `count` rows in order, as far as estimates tell. None if they are too coarse."""
    bits, node_bits = _KEY_BITS - places.bit_length(), count.bit_length()
    width, nodes = COORDINATES + len(basis.powers), np.arange(count, dtype=np.int32)

    # Sorting keys is several times quicker than argsort, so at first they carry their nodes.
    keys = np.empty(count, np.int64)
    error = _make_keys(rows, basis, nodes, bits - node_bits, node_bits, keys)
    if error > COARSEST:
        return None
    keys.sort()
    np.bitwise_and(keys, (1 << node_bits) - 1, out=nodes, casting="unsafe")
    close = _doubtful(rows, width, nodes, keys, _tolerance(error, bits - node_bits) << node_bits)
    if not len(close):
        return Order(nodes, close)

    some, keys = nodes[close], keys[: len(close)]
    _make_keys(rows, basis, some, bits, 0, keys)
    ranking = np.argsort(keys)
    nodes[close] = some = some[ranking]
    return Order(nodes, close[_doubtful(rows, width, some, keys[ranking], _tolerance(error, bits))])


def estimated_keys(rows: Array, basis: Basis, nodes: Array, bits: int) -> Array:
    """Each node's place above that many bits of its position, in which 1 is the top bit."""
    keys = np.empty(len(nodes), np.int64)
    _make_keys(rows, basis, nodes, bits, 0, keys)
    return keys >> 1


def _tolerance(error: float, bits: int) -> int:
    """Keys further apart are in the right order: both errors twice over, and the truncations."""
    return 4 * int((error + _FLOAT_ERROR) * 2**bits) + 8


def _doubtful(rows: Array, width: int, nodes: Array, keys: Array, tolerance: int) -> Array:
    positions = np.empty(len(keys), np.int32)
    return positions[: _close_runs(rows, width, nodes, keys, tolerance, positions)]


@kernel(cost=lambda rows, basis, nodes, *_: len(nodes))
def _make_keys(
    rows: Buffer, basis: Basis, nodes: Buffer, bits: int, node_bits: int, keys: Buffer
) -> float:
    """Positions get `bits`, and the node the lowest `node_bits`. Returns the worst error."""
    width, worst = COORDINATES + len(basis.powers), 0.0
    resolution, node_mask = float(1 << (bits - 1)), (1 << node_bits) - 1
    for i in range(len(nodes)):
        at = nodes[i] * width
        value, error = estimate(rows, at, basis)
        unit = basis.one * rows[at + SCALE]
        worst = max(worst, min(error, unit) / unit)
        position = int(min(max(value, unit * 0), unit) / unit * resolution)
        key = (
            (place_of(rows[at + TAG]) << (bits + 1)) + 2 * position + (side_of(rows[at + TAG]) > 0)
        )
        keys[i] = key << node_bits | (nodes[i] & node_mask)
    return worst


@kernel(cost=lambda rows, width, nodes, *_: len(nodes) // 4)
def _close_runs(
    rows: Buffer, width: int, nodes: Buffer, keys: Buffer, tolerance: int, positions: Buffer
) -> int:
    """List the runs of close keys, less those that are just the two sides of one point."""
    found = start = 0
    for end in range(1, len(keys) + 1):
        if end == len(keys) or keys[end] - keys[end - 1] > tolerance:
            if end - start > 1:
                left, right = nodes[start] * width, nodes[start + 1] * width
                is_point = end - start == 2 and rows[left + TAG] < rows[right + TAG]
                if not (is_point and same_number(rows, left, rows, right, width)):
                    for position in range(start, end):
                        positions[found] = position
                        found += 1
            start = end
    return found
