"""The orbit of some cuts under guarded affine maps that share a slope.

One search serves three jobs: the remainders of a number, the values that a register takes, and
the cuts that its guards pull back to. A node is a place and a cut. Nodes are numbered as they are
found, and expanded in the order of a queue, so the search can stop and go on.

Rows are 64-bit integers until one would overflow, or floats cannot place a cut. From then on they
are *unbounded*: Python's integers, whose steps count against the budget.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from oneann.middle.orbits.buckets import NO_BUCKETS, buckets_for, gap_table
from oneann.middle.orbits.lattice import COORDINATES, TAG, Lattice, place_of, side_of, tag
from oneann.middle.orbits.orbit_kernels import (
    Cursor,
    EdgeBatch,
    EdgeTable,
    Nodes,
    Pause,
    Slope,
    enter_seeds,
    expand,
)
from oneann.middle.orbits.ordering import estimated_order
from oneann.numbers.intervals import Cut, Interval
from oneann.numbers.real import Real
from oneann.support.kernels import FULL, OVERFLOW, SLICE, TIE, Array, grown
from oneann.support.limits import Budget, Limits
from oneann.support.progress import report
from oneann.support.slots import capacity, more_slots, new_slots

_BATCH = 64
"""Rows that are made before any is looked up: enough to hide a cache miss."""
_SPARE_NODES = 256
"""Room past the seeds, so that a small orbit never copies its buffers."""
_GROWTH, _UNBOUNDED_GROWTH = 16, 2
"""The factors by which buffers grow. Integers cost no memory until written, but objects do."""
_UNBOUNDED_SLICE = 2048
"""Edges on unbounded rows between two charges to the budget."""
_STEPS_A_NODE, _PRODUCTS_A_STEP = 8, 8
"""What an unbounded node costs. A step then takes a microsecond or two."""
_NODES_A_STEP = 16
"""What it costs to convert 64-bit rows to unbounded ones."""
_WORD = 64
"""Spare bits, so that unbounded rows take many steps before the precision must rise."""


class OrbitEdge(NamedTuple):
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

    `links[node, letter]` is the node's successor plus one, or 0. With `backlinks` it is instead
    whether an edge with that letter led to the node.
    """

    def __init__(
        self,
        slope: Real,
        edges: Sequence[OrbitEdge],
        seeds: Sequence[tuple[int, Cut]],
        letters: int,
        backlinks: bool,
        limits: Limits,
        activity: str,
    ) -> None:
        if len(seeds) > 2 * limits.room(letters):
            cause = f"{len(seeds):,} thresholds with {letters:,} letters need too large a table"
            raise limits.reached("max_states", cause)
        numbers = [cut.point for _, cut in seeds]
        numbers += [
            n for e in edges for n in (e.offset, e.domain.lower.point, e.domain.upper.point)
        ]
        self._lattice = lattice = Lattice(slope, numbers)
        self._exact_slope, self._offsets = slope, [edge.offset for edge in edges]
        self._limits, self._budget = limits, Budget(limits, activity)
        self.room = limits.room(max(letters, 2 * lattice.width)) + len(seeds)
        self._places = 1 + max([place for place, _ in seeds] + [edge.target for edge in edges])
        self._out_degree = max(1, len(edges) // self._places)
        self._is_unbounded = not lattice.fits_64_bits
        self._bits = 2 * lattice.height.bit_length() + _WORD
        """An unbounded row with longer numbers makes the precision double."""

        kind = object if self._is_unbounded else np.int64
        self._edges = _edge_arrays(lattice, edges, self._places, kind)
        safe = lattice.safe_scale, lattice.safe_coordinate
        self._slope = Slope(np.array(lattice.matrix, kind), lattice.divisor, slope.sign(), *safe)
        self._calibrate()

        size = len(seeds) + _SPARE_NODES
        rows = np.array(
            [lattice.row(tag(place, cut.side), cut.point) for place, cut in seeds], kind
        )
        self._nodes = Nodes(
            rows=grown(rows.ravel(), size * lattice.width),
            links=np.zeros(size * letters, np.uint8 if backlinks else np.int32),
            queue=np.zeros(size, np.int32),
            expanded=np.zeros(size, np.bool_),
            slots=new_slots(size),
            zone_counts=np.zeros(3 * len(edges), np.int64),
            letters=letters,
            backlinks=backlinks,
            buckets=NO_BUCKETS,
        )
        enter_seeds(self._nodes, lattice.width, len(seeds))
        self._cursor = Cursor(head=0, tail=len(seeds), edges_done=0, nodes=len(seeds))

    def __len__(self) -> int:
        return self._cursor.nodes

    @property
    def links(self) -> Array:
        letters = self._nodes.letters
        return self._nodes.links[: len(self) * letters].reshape(len(self), letters)

    @property
    def dropped(self) -> Array:
        """By letter, the cuts that were dropped in the gap above each of the first nodes."""
        return self._nodes.buckets.dropped.reshape(-1, self._nodes.letters)

    @property
    def expanded(self) -> Array:
        return self._nodes.expanded[: len(self)]

    @property
    def zone_counts(self) -> Array:
        """By edge, the expanded cuts of its source that lie before, inside and after its domain."""
        return self._nodes.zone_counts.reshape(-1, 3)

    @property
    def places(self) -> Array:
        width = self._lattice.width
        return np.asarray(place_of(self._nodes.rows[TAG : len(self) * width : width]), np.int32)

    @property
    def is_full(self) -> bool:
        return len(self) >= self.room

    def cut(self, node: int) -> Cut:
        node, width = int(node), self._lattice.width
        row = self._nodes.rows[node * width : (node + 1) * width].tolist()
        return Cut(self._lattice.number(row), side_of(row[TAG]))

    def grow(self, size: int) -> bool:
        """Expand until the queue is empty, which returns True, or there are that many nodes."""
        while self._is_waiting and (len(self) < size or self._cursor.edges_done):
            status = self._expand(size)
            if status == FULL:
                self._make_room()
            elif status in (OVERFLOW, TIE):
                self._raise_precision()
            report(self._budget.activity, len(self))
        if self.expanded.all():  # nothing will be looked up again
            self._nodes = self._nodes._replace(slots=new_slots(0), queue=np.zeros(0, np.int32))
        return not self._is_waiting

    def skip(self, count: int) -> None:
        """Count the first seeds as expanded, with no successors. Nothing has been expanded yet."""
        self._nodes.expanded[:count] = True
        self._cursor = self._cursor._replace(head=count)

    def requeue(self, nodes: Array) -> None:
        """Make these unexpanded nodes the whole queue."""
        self._nodes.queue[: len(nodes)] = nodes
        self._cursor = self._cursor._replace(head=0, tail=len(nodes))

    def drop_in_gaps(self, bounds: Array, is_gap: Array) -> None:
        """From now on, a cut that is seen to lie in a gap is counted, and becomes no node.

        `bounds` are some of the `ascending` nodes, and a gap runs from one of them to the next.
        No edge may be constant.
        """
        nodes, buckets = self._nodes, self._nodes.buckets
        if buckets is NO_BUCKETS:
            buckets = buckets_for(
                self._exact_slope, self._places, self._edges.targets, self._offsets
            )
        buckets = buckets._replace(
            gaps=gap_table(nodes.rows, self._basis, self._places, bounds, is_gap),
            dropped=grown(buckets.dropped, len(self) * nodes.letters),
        )
        self._nodes = nodes._replace(buckets=buckets)

    def ascending(self) -> Array:
        """The nodes by place, then in the exact order of their cuts, which lie in [0,1]."""
        while not (
            order := estimated_order(self._nodes.rows, len(self), self._places, self._basis)
        ):
            self._raise_precision()
        if len(order.doubtful):
            nodes = order.nodes[order.doubtful].tolist()
            order.nodes[order.doubtful] = sorted(nodes, key=self._exact_key)
        return order.nodes

    def _exact_key(self, node: int) -> tuple[int, Cut]:
        report("sorting the cuts", len(self))
        return place_of(self._nodes.rows.item(node * self._lattice.width + TAG)), self.cut(node)

    @property
    def _is_waiting(self) -> bool:
        return self._cursor.head < self._cursor.tail

    @property
    def _most_nodes(self) -> int:
        """A little more than `room`, so that the node in hand can be finished."""
        return self.room + min(self.room, len(self._edges.letters))

    def _expand(self, size: int) -> int:
        nodes, head = self._nodes, self._cursor.head
        steps = (_UNBOUNDED_SLICE if self._is_unbounded else SLICE) // self._out_degree
        # The orbit may end at any node. A call in proportion to the work so far is compiled only
        # if the orbit has shown itself to be large.
        steps = 1 + min(steps, len(self) // 2 + _SPARE_NODES)
        space = min(len(nodes.queue), capacity(nodes.slots), self._most_nodes)
        batch = EdgeBatch(np.empty(_BATCH, np.int64), np.empty(_BATCH), np.empty(_BATCH, np.int64))
        pause = Pause(space, size, head + steps)
        status, *cursor = expand(
            self._edges, self._slope, self._basis, nodes, batch, self._cursor, pause
        )
        self._cursor = Cursor(*cursor)
        if self._is_unbounded:
            cost = _STEPS_A_NODE + self._out_degree * self._lattice.width // _PRODUCTS_A_STEP
            bits = self._bits * self._lattice.field.degree // 2
            self._budget.spend((self._cursor.head - head) * cost, bits)
        return status

    def _make_room(self) -> None:
        if self.is_full:
            cause = f"{self._budget.activity} did not end after {len(self):,} of them"
            raise self._limits.reached("max_states", cause)
        if len(self) == capacity(self._nodes.slots):
            self._nodes = self._nodes._replace(slots=more_slots(self._nodes.slots))
        if len(self) == len(self._nodes.queue):
            growth = _UNBOUNDED_GROWTH if self._is_unbounded else _GROWTH
            self._resize(min(len(self) * growth, self._most_nodes))

    def _resize(self, size: int) -> None:
        """One buffer at a time, so that each old one is freed before the next is copied."""
        count, width, letters = len(self), self._lattice.width, self._nodes.letters
        self._nodes = self._nodes._replace(
            links=grown(self.links.ravel(), size * letters), expanded=grown(self.expanded, size)
        )
        for name, each in ("queue", 1), ("rows", width):  # these need no zeros
            old = getattr(self._nodes, name)[: count * each]
            new: Any = np.empty(size * each, old.dtype)
            new[: len(old)] = old
            self._nodes = self._nodes._replace(**{name: new})

    def _raise_precision(self) -> None:
        """Go on with unbounded rows, or with twice the bits if that is so already."""
        if self._is_unbounded:
            self._bits *= 2
        else:
            self._is_unbounded, self._bits = True, max(self._bits, 3 * _WORD)
            self._budget.spend(len(self) // _NODES_A_STEP)
            self._resize(len(self) + _SPARE_NODES)
            edges, slope = self._edges, self._slope
            self._nodes = self._nodes._replace(rows=self._nodes.rows.astype(object))
            self._slope = slope._replace(matrix=slope.matrix.astype(object))
            self._edges = edges._replace(
                offsets=edges.offsets.astype(object), ends=edges.ends.astype(object)
            )
        self._calibrate()

    def _calibrate(self) -> None:
        """Set all that depends on the precision."""
        lattice = self._lattice
        if self._is_unbounded:
            self._basis = lattice.integer_basis(self._bits + _WORD)
            safe = 1 << self._bits
            self._slope = self._slope._replace(safe_scale=safe, safe_coordinate=safe)
        else:
            self._basis = lattice.float_basis()
        ends = self._edges.ends.reshape(-1, lattice.width)[:, COORDINATES:]
        kind = object if self._is_unbounded else float
        powers, errors = np.array([self._basis.powers, self._basis.errors], kind)
        self._edges = self._edges._replace(
            end_estimates=ends @ powers, end_error=max((abs(ends) @ errors).tolist())
        )


def _edge_arrays(
    lattice: Lattice, edges: Sequence[OrbitEdge], places: int, kind: type
) -> EdgeTable:
    """The edges as the kernels read them, with no estimates yet."""
    counts = np.bincount([edge.source for edge in edges], minlength=places).tolist()
    ends = [lattice.row(cut.side, cut.point) for edge in edges for cut in edge.domain]
    return EdgeTable(
        first=np.array(list(accumulate(counts, initial=0)), np.int64),
        letters=np.array([edge.letter for edge in edges], np.int64),
        targets=np.array([edge.target for edge in edges], np.int64),
        factors=np.array([not edge.constant for edge in edges], np.int64),
        offsets=np.array([lattice.row(0, edge.offset) for edge in edges], kind).ravel(),
        ends=np.array(ends, kind).ravel(),
        end_estimates=np.zeros(0),
        end_error=0,
    )
