"""Whether boxes lie within a union of others, decided on whole numbers.

The ends of the union's boxes cut each axis into *cells*, which are numbered upwards. A box is then
its first cell and the one past its last on each axis. An array of boxes is indexed by axis, end and
box.
"""

from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any

import numpy as np

from oneann.checker.end_arithmetic import JUST_ABOVE, Array, float_above
from oneann.numbers.ends import End

_MOST_COMPARED = 1 << 18
"""Pairs of boxes that are compared at once. Past it, sorting them apart first is quicker."""
_NUMBERS_AN_OPERATION = 512
"""NumPy compares about so many in the time of one exact operation."""


class Axis:
    def __init__(self, intervals: Iterable[tuple[Any, Any]]) -> None:
        """The intervals have exact ends. A *cut* is the least end in a cell."""
        ends = [end for low, high in intervals for end in (low, high + JUST_ABOVE)]
        finite = sorted((float_above(e), e, i) for i, e in enumerate(ends) if isinstance(e, End))
        cuts, floats, cells = list[End](), [], {}
        for above, end, i in finite:
            if not cuts or end != cuts[-1]:
                cuts.append(end)
                floats.append(above)
            cells[i] = len(cuts)
        numbers = [cells.get(i, (len(cuts) + 1) * (i % 2)) for i in range(len(ends))]
        self.own = np.array(numbers, np.int32).reshape(-1, 2).T
        """The cells of the intervals that it was made from."""
        self._cuts, self._floats = np.array(cuts, object), np.array(floats)

    def cells(self, intervals: Array) -> Array:
        """The cells that each one meets. A float is past a cut just if it is past its float."""
        cuts = self._cuts if intervals.dtype == object else self._floats
        found = cuts.searchsorted(intervals, "right").astype(np.int32)
        found[1] += 1
        return found


def meeting(
    parts: Array, boxes: Array, count: Callable[[int], None]
) -> Iterator[tuple[Array, Array, Array]]:
    """Neighbouring parts, a group at a time: their positions, and then each pair of a part, by its
    place in the group, and a box that meets it."""
    pending = [(np.arange(parts.shape[-1]), np.arange(boxes.shape[-1]))] * bool(parts.shape[-1])
    while pending:
        group, near = pending.pop()
        own = parts[..., group]
        hull = np.stack([own[:, 0].min(axis=1), own[:, 1].max(axis=1)], axis=1)
        count(1 + len(parts) * 8 * (len(group) + len(near)) // _NUMBERS_AN_OPERATION)
        near = near[meet(hull[..., None], boxes[..., near])]
        if len(group) * len(near) > _MOST_COMPARED and len(group) > 1:
            order = own[np.ptp(own[:, 0], axis=1).argmax(), 0].argsort()
            pending += ((half, near) for half in np.array_split(group[order], 2))
        else:
            count(len(parts) * len(group) * len(near) // _NUMBERS_AN_OPERATION)
            part, box = meet(own[..., None], boxes[:, :, None, near]).nonzero()
            yield group, part, near[box]


def uncovered(
    parts: Array, boxes: Array, part: Array, box: Array, count: Callable[[int], None]
) -> Array:
    """Whether each part sticks out of the boxes that it is paired with.

    The box that holds most of a part is taken away, and so on for the pieces that are left.
    """
    sticks_out = np.zeros(parts.shape[-1], bool)
    pending = [(parts, np.arange(len(sticks_out)), part, box)]
    while pending:
        pieces, owners, piece, box = pending.pop()
        count(len(boxes) * (8 + 16 * len(box) // _NUMBERS_AN_OPERATION))
        own, other = pieces.take(piece, axis=2), boxes.take(box, axis=2)
        shared = np.minimum(own[:, 1], other[:, 1]) - np.maximum(own[:, 0], other[:, 0])
        useful = (shared > 0).all(axis=0) & ~sticks_out[owners[piece]]
        share = (shared / (own[:, 1] - own[:, 0]))[:, useful].sum(axis=0)  # it only chooses
        piece, box = piece[useful], box[useful]
        most, best = np.full(len(owners), -inf), np.full(len(owners), -1)
        np.maximum.at(most, piece, share)
        best[piece[share == most[piece]]] = box[share == most[piece]]
        sticks_out[owners[best < 0]] = True
        left, size = [], 0
        for rest, is_there in _outside(pieces, boxes[..., best], best >= 0):
            kept = is_there[piece] & (box != best[piece])
            numbers = size + is_there.cumsum() - 1
            left.append((rest[..., is_there], owners[is_there], numbers[piece[kept]], box[kept]))
            size += len(left[-1][1])
            if sum(len(each[-1]) for each in left) > _MOST_COMPARED:
                pending.append(_joined(left))
                left, size = [], 0
        pending += [_joined(left)] if left else []
    return sticks_out


def meet(first: Array, second: Array) -> Array:
    return np.asarray(((first[:, 0] < second[:, 1]) & (second[:, 0] < first[:, 1])).all(axis=0))


def within(inner: Array, outer: Array) -> Array:
    return np.asarray(((outer[:, 0] <= inner[:, 0]) & (inner[:, 1] <= outer[:, 1])).all(axis=0))


def _outside(parts: Array, boxes: Array, wanted: Array) -> Iterator[tuple[Array, Array]]:
    """Disjoint pieces that make up each part less its box, and which parts have such a piece."""
    parts = parts.copy()
    beyond = np.stack([parts[:, 0] < boxes[:, 0], parts[:, 1] > boxes[:, 1]], axis=1) & wanted
    for axis, end in np.argwhere(beyond.any(axis=2)):
        is_there, rest = beyond[axis, end], parts.copy()
        rest[axis, 1 - end] = boxes[axis, end]
        yield rest, is_there
        parts[axis, end, is_there] = boxes[axis, end, is_there]


def _joined(groups: list[tuple[Array, Array, Array, Array]]) -> tuple[Array, Array, Array, Array]:
    a, b, c, d = (np.concatenate(column, axis=-1) for column in zip(*groups, strict=True))
    return a, b, c, d
