"""The orbit of some cuts under guarded affine maps that share a slope.

One search serves three jobs: the remainders of a number, the values that a register takes, and
the cuts that its guards pull back to. A node is a place and a cut. Nodes are numbered as they are
found, and expanded in the order of a queue, so the search can stop and go on.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from oneann.numbers.intervals import Cut, Interval
from oneann.numbers.real import Real
from oneann.orbits.lattice import Lattice
from oneann.orbits.orbit_kernels import (
    EDGE,
    HEAD,
    NODES,
    TAIL,
    Frame,
    Nodes,
    doubtful_neighbours,
    expand,
    sort_keys,
    tag,
    untag,
)
from oneann.support.kernels import FULL, OVERFLOW, SLICE, TIE, Array, grown
from oneann.support.limits import Budget, Limits
from oneann.support.progress import report
from oneann.support.slots import capacity, more_slots, new_slots

_BATCH = 64
_WIDE_SLICE = 256
_WIDE_COST = 2
_COARSEST = 2.0**-30


class Edge(NamedTuple):
    """A cut of the source that lies inside `domain` leads to slope·cut + offset in the target."""

    source: int
    domain: Interval
    letter: int
    target: int
    offset: Real
    constant: bool = False
    """It leads to the offset itself."""


class Orbit:
    """`edges` are sorted by source. The distinct `seeds` are the first nodes.

    `links[node, letter]` is a node plus one, or 0: the node's successor or, with `backlinks`, the
    node that it came from.
    """

    def __init__(
        self,
        slope: Real,
        edges: Sequence[Edge],
        seeds: Sequence[tuple[int, Cut]],
        letters: int,
        backlinks: bool,
        limits: Limits,
        activity: str,
    ) -> None:
        numbers = [cut.point for _, cut in seeds]
        numbers += [
            n for e in edges for n in (e.offset, e.domain.lower.point, e.domain.upper.point)
        ]
        self._lattice = lattice = Lattice(slope, numbers)
        self._letters, self._limits, self._budget = letters, limits, Budget(limits, activity)
        self.room = limits.room(max(letters, 2 * lattice.width)) + len(seeds)
        self._places = 1 + max([place for place, _ in seeds] + [edge.target for edge in edges])
        self._wide = not lattice.fits_64_bits
        self._bits = 2 * lattice.height.bit_length() + 64
        kind = object if self._wide else np.int64

        counts = np.bincount([edge.source for edge in edges], minlength=self._places).tolist()
        flags = [(e.letter, e.target, 0 if e.constant else 1) for e in edges]
        bounds = [lattice.row(cut.side, cut.point) for e in edges for cut in e.domain]
        self._frame = Frame(
            first_edges=np.array(list(accumulate(counts, initial=0)), np.int64),
            edges=np.array(flags, np.int64).ravel(),
            bounds=np.array(bounds, kind).ravel(),
            offsets=np.array([lattice.row(0, edge.offset) for edge in edges], kind).ravel(),
            matrix=np.array(lattice.matrix, kind),
            seeds=np.array([lattice.row(tag(p, c.side), c.point) for p, c in seeds], kind).ravel(),
        )
        self._options = slope.sign(), letters, backlinks
        size = len(seeds) + 256
        self._nodes = Nodes(
            rows=np.zeros(size * lattice.width, kind),
            links=np.zeros(size * letters, np.int32),
            queue=np.zeros(size, np.int32),
            expanded=np.zeros(size, np.bool_),
            slots=new_slots(size),
        )
        self._counters = np.array([-1, 0, 0, 0, 0], np.int64)
        self.tallies = np.zeros((len(edges), 2), np.int64)
        """For each edge, the expanded cuts of its source that are not above its domain's lower
        end, and those inside its domain."""
        self._calibrate()

    def __len__(self) -> int:
        return int(self._counters[NODES])

    @property
    def links(self) -> Array:
        return self._nodes.links[: len(self) * self._letters].reshape(len(self), self._letters)

    @property
    def expanded(self) -> Array:
        return self._nodes.expanded[: len(self)]

    @property
    def _rows(self) -> Array:
        return self._nodes.rows[: len(self) * self._lattice.width].reshape(len(self), -1)

    @property
    def places(self) -> Array:
        return untag(self._rows[:, 0])[0].astype(np.int32)  # type: ignore[no-any-return]

    def cut(self, node: int) -> Cut:
        row = self._rows[node].tolist()
        return Cut(self._lattice.number(row), untag(row[0])[1])

    def grow(self, size: int) -> bool:
        """Expand until the queue is empty, which returns True, or there are that many nodes."""
        counters = self._counters
        while counters[HEAD] < counters[TAIL] and (len(self) < size or counters[EDGE]):
            status = self._expand(size)
            if status == FULL:
                self._make_room()
            elif status in (OVERFLOW, TIE):
                self._widen()
            report(self._budget.activity, len(self))
        if self.expanded.all():  # nothing will be looked up again
            self._nodes = self._nodes._replace(slots=new_slots(0), queue=np.zeros(0, np.int32))
        return bool(counters[HEAD] == counters[TAIL])

    def focus(self, nodes: Array) -> None:
        """Queue these unexpanded nodes, and leave the other unexpanded ones dormant."""
        self._nodes.queue[: len(nodes)] = nodes
        self._counters[[HEAD, TAIL]] = 0, len(nodes)

    @property
    def is_full(self) -> bool:
        return len(self) >= self.room

    def ascending(self) -> Array:
        """The nodes by place, then in the exact order of their cuts, which lie in [0,1]."""
        count, width = len(self), self._lattice.width
        keys, precision = np.empty(count, np.int64), 61 - self._places.bit_length()
        rows = self._nodes.rows
        while (error := sort_keys(rows, width, *self._gauge, precision, keys)) > _COARSEST:
            self._widen()
            rows = self._nodes.rows
        order = np.argsort(keys).astype(np.int32)
        keys.sort()
        tolerance = 4 * int((error + 2.0**-50) * 2**precision) + 8
        doubtful = np.flatnonzero(keys[1:] - keys[:-1] <= tolerance)
        del keys
        if len(doubtful):
            runs = np.empty((len(doubtful), 2), np.int64)
            found = doubtful_neighbours(rows, width, order, doubtful, runs.ravel())
            for start, end in runs[:found].tolist():
                order[start:end] = self._sorted_exactly(order[start:end].tolist())
        return order

    def _sorted_exactly(self, nodes: list[int]) -> list[int]:
        keys = {node: (untag(int(self._rows[node, 0]))[0], self.cut(node)) for node in nodes}
        return sorted(nodes, key=keys.__getitem__)

    def _expand(self, size: int) -> int:
        lattice, counters, nodes = self._lattice, self._counters, self._nodes
        space = min(len(nodes.queue), capacity(nodes.slots), self.room + len(self.tallies))
        degree = max(1, len(self.tallies) // self._places)
        steps = 1 + min((_WIDE_SLICE if self._wide else SLICE) // degree, len(self) // 2 + 256)
        safe = (lattice.safe_scale, lattice.safe_coordinate)
        before = int(counters[HEAD])
        status: int = expand(
            *self._frame,
            *self._options,
            lattice.divisor,
            *((1 << self._bits, 1 << self._bits) if self._wide else safe),
            self._gauge.basis,
            self._gauge.slack,
            self._bound_estimates,
            self._bound_error,
            *nodes,
            self.tallies.ravel(),
            np.empty(3 * _BATCH, np.int64),
            counters,
            space,
            size,
            steps,
        )
        if self._wide:
            work = (int(counters[HEAD]) - before) * (_WIDE_COST + degree * lattice.width // 16)
            self._budget.spend(work, self._bits * self._lattice.field.degree // 2)
        return status

    def _make_room(self) -> None:
        nodes = self._nodes
        if self.is_full:
            cause = f"{self._budget.activity} did not end after {len(self):,} of them"
            raise self._limits.reached("max_states", cause)
        if len(self) == capacity(nodes.slots):
            self._nodes = nodes = nodes._replace(slots=more_slots(nodes.slots))
        if len(self) == len(nodes.queue):
            size = min(len(self) * (2 if self._wide else 16), self.room + len(self.tallies))
            del nodes
            lengths = {"links": size * self._letters, "queue": size, "expanded": size}
            for name, length in {**lengths, "rows": size * self._lattice.width}.items():
                self._nodes = self._nodes._replace(
                    **{name: grown(getattr(self._nodes, name), length)}
                )

    def _widen(self) -> None:
        """Go on in Python's integers, or with twice the precision if that is so already."""
        if self._wide:
            self._bits *= 2
        else:
            self._wide, self._bits = True, max(self._bits, 192)
            self._budget.spend(len(self) // 16)
            size = len(self) + 256
            rows, links, queue, expanded, slots = self._nodes
            rows = grown(rows[: len(self) * self._lattice.width], size * self._lattice.width)
            links = grown(self.links.ravel(), size * self._letters)
            queue, expanded = grown(queue[: len(self)], size), grown(self.expanded, size)
            self._nodes = Nodes(rows.astype(object), links, queue, expanded, slots)
            first_edges, edges, *numbers = self._frame
            self._frame = Frame(first_edges, edges, *(array.astype(object) for array in numbers))
        self._calibrate()

    def _calibrate(self) -> None:
        lattice = self._lattice
        self._gauge = (
            lattice.integer_gauge(self._bits + 64) if self._wide else lattice.float_gauge()
        )
        bounds: Any = self._frame.bounds.reshape(-1, lattice.width)[:, 2:]
        self._bound_estimates = (bounds * self._gauge.basis).sum(axis=1)
        self._bound_error = max((abs(bounds) * self._gauge.slack).sum(axis=1).tolist())
