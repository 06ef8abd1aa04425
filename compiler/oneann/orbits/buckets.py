"""Telling at a glance that a new cut lies in a gap between two nodes, where it is not wanted.

Each place's [0,1] is parted into equal buckets. A table marks those that lie so far inside a gap
that the error of an estimate does not matter.
"""

from typing import NamedTuple

import numpy as np

from oneann.orbits.lattice import Basis
from oneann.orbits.ordering import COARSEST, estimated_keys, key_of
from oneann.support.kernels import Array, Buffer, helper, natural

_KEY_BITS = 16
"""For the place and the position. Half the table is used, and stays in cache."""
_FINER = 10
"""More bits for the ends of gaps. Their last place is still larger than two errors together."""
NO_GAP = 0
"""No gap starts at the first node."""


class Buckets(NamedTuple):
    bits: int
    """Of the position in a key."""
    gaps: Array
    """By key, the node at the lower end of the gap that holds the bucket. It may be empty."""
    dropped: Array
    """By that node and letter, how many cuts were dropped in its gap."""


NO_BUCKETS = Buckets(0, np.zeros(0, np.int32), np.zeros(0, np.int32))


def marked(
    rows: Array, basis: Basis, places: int, bounds: Array, is_gap: Array, dropped: Array
) -> Buckets:
    """`bounds` are nodes in ascending order. A gap runs from one to the next, or to the end."""
    bits = max(1, _KEY_BITS - (places - 1).bit_length())
    keys = np.append(estimated_keys(rows, basis, bounds, bits + _FINER), places << bits + _FINER)
    firsts, ends = (keys[:-1] + 2 >> _FINER) + 1, keys[1:] - 2 >> _FINER
    is_marked = is_gap & (firsts < ends)
    changes = np.zeros((places << bits) + 1, np.int32)
    changes[firsts[is_marked]] += bounds[is_marked]
    changes[ends[is_marked]] -= bounds[is_marked]
    return Buckets(bits, changes.cumsum(dtype=np.int32), dropped)


@helper
def gap_of(buckets: Buckets, rows: Buffer, at: int, basis: Basis) -> int:
    """The node at the lower end of a gap that surely holds the row's cut, or NO_GAP."""
    if not len(buckets.gaps):
        return NO_GAP
    key, error = key_of(rows, at, basis, buckets.bits)
    return NO_GAP if error > COARSEST else int(buckets.gaps[natural(key)])
