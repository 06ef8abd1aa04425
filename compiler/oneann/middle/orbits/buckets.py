"""Telling from floats alone that an edge takes a cut into a gap, where it is not wanted.

Each place's [0,1] is parted into equal buckets, which are numbered as `ordering` numbers positions.
A table marks those that lie so far inside a gap that the errors of the estimates do not matter.
"""

from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from oneann.middle.orbits.lattice import Basis
from oneann.middle.orbits.ordering import COARSEST, estimated_keys
from oneann.numbers.real import Real
from oneann.support.kernels import Array, helper, natural

_KEY_BITS = 16
"""For the place and the position. Half the table is used, and stays in cache."""
_FINER = 10
"""More bits for the ends of gaps. Their last place is 2⁻²⁵ or more, and the errors of an end, of a
source times the slope, and of all rounding are each at most COARSEST."""
_STEEPEST = 1 << 16
"""With a larger slope, the rounding errors could pass COARSEST."""

NO_GAP = 0
"""No gap starts at the first node."""
_UNSURE = -1.0


class Buckets(NamedTuple):
    """An edge takes the position x to the bucket `slope·x + offsets[edge]`."""

    slope: float
    offsets: Array
    precision: int
    """A source's error may be one part in this many. It is 0 if nothing is to be dropped."""
    gaps: Array
    """By bucket, the node at the lower end of the gap that holds it."""
    dropped: Array
    """By that node and letter, how many cuts were dropped in its gap."""


NO_BUCKETS = Buckets(0.0, np.zeros(0), 0, np.zeros(0, np.int32), np.zeros(0, np.int32))


def buckets_for(slope: Real, places: int, targets: Array, offsets: Sequence[Real]) -> Buckets:
    """The buckets of edges with these targets and offsets, with no table of gaps yet."""
    if abs(slope) > _STEEPEST:
        return NO_BUCKETS
    # An edge with a larger offset takes nothing into [0,1].
    rounded = cache(lambda offset: float(offset) if abs(offset) <= 2 * _STEEPEST else 0.0)
    count = 1 << _bits(places) - 1
    return NO_BUCKETS._replace(
        slope=count * float(slope),
        offsets=count * (2 * targets + np.array(list(map(rounded, offsets)))),
        precision=ceil((1 + abs(float(slope))) / COARSEST),
    )


def gap_table(rows: Array, basis: Basis, places: int, bounds: Array, is_gap: Array) -> Array:
    """`bounds` are nodes in ascending order. A gap runs from one to the next, or to the end."""
    bits = _bits(places)
    keys = np.append(estimated_keys(rows, basis, bounds, bits + _FINER), places << bits + _FINER)
    firsts, ends = (keys[:-1] + 2 >> _FINER) + 1, keys[1:] - 2 >> _FINER
    is_marked = is_gap & (firsts < ends)
    changes = np.zeros((places << bits) + 1, np.int32)
    changes[firsts[is_marked]] += bounds[is_marked]
    changes[ends[is_marked]] -= bounds[is_marked]
    return changes.cumsum(dtype=np.int32)


def _bits(places: int) -> int:
    return max(1, _KEY_BITS - (places - 1).bit_length())


@helper
def position_of(buckets: Buckets, value: Any, error: Any, unit: Any) -> float:
    """For `gap_of`, from an estimate of a source, its error, and the estimate of 1 at its scale."""
    is_close = buckets.precision > 0 and error * buckets.precision <= unit
    return value / unit if is_close else _UNSURE


@helper
def gap_of(buckets: Buckets, position: float, edge: int) -> Any:
    """The node at the lower end of a gap that surely holds the edge's image, or NO_GAP."""
    if position == _UNSURE:
        return NO_GAP
    return buckets.gaps[natural(int(buckets.slope * position + buckets.offsets[edge]))]
