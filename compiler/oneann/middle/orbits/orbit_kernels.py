"""The hot loop of the orbit search. Rows are those of `lattice`.

Nodes are expanded in batches: find the edges that apply to them, make the new rows, and only then
look those up, so that the cache misses of a batch overlap.
"""

from typing import Any, NamedTuple

from oneann.automata.signatures import folded
from oneann.middle.orbits.buckets import NO_GAP, Buckets, gap_of, position_of
from oneann.middle.orbits.lattice import (
    COORDINATES,
    SCALE,
    TAG,
    Basis,
    estimate,
    place_of,
    same_number,
    side_of,
    tag,
)
from oneann.support.intrinsics import prefetch
from oneann.support.kernels import (
    DONE,
    FULL,
    HASH_MASK,
    OVERFLOW,
    PAUSED,
    TIE,
    Array,
    Buffer,
    helper,
    kernel,
    mix,
    natural,
)
from oneann.support.slots import NUMBER_MASK, home, occupant, occupy, probe

BEFORE, INSIDE, AFTER, _UNSURE = range(4)
"""Where a cut lies from an edge's domain. A cut at one of the domain's ends is not inside."""

_MERSENNE = (1 << 61) - 1
"""A prime within HASH_MASK, so that every bit of a long number affects its remainder."""


class EdgeTable(NamedTuple):
    """Sorted by source."""

    first: Array
    """By place, its first edge."""
    letters: Array
    targets: Array
    factors: Array
    """1, or 0 for an edge that leads to its offset."""
    offsets: Array
    """A row each."""
    ends: Array
    """Two rows each, tagged with their sides: the ends of the domain."""
    end_estimates: Array
    end_error: Any
    """A bound on the error of each of the `end_estimates`."""


class Slope(NamedTuple):
    matrix: Array
    divisor: int
    sign: int
    safe_scale: int
    safe_coordinate: int
    """A row past either bound is not multiplied."""


class Nodes(NamedTuple):
    rows: Array
    links: Array
    queue: Array
    expanded: Array
    slots: Array
    zone_counts: Array
    """By edge and zone, how many of the expanded cuts lie there."""
    letters: int
    backlinks: bool
    buckets: Buckets


class EdgeBatch(NamedTuple):
    """Edges that apply, each with its source node and the fingerprint of the row that it makes."""

    pairs: Array
    """The source above 31 bits of the edge, so that noting an edge is one store."""
    positions: Array
    """Each source's estimated position in [0,1], for `gap_of`."""
    fingerprints: Array


class Cursor(NamedTuple):
    head: int
    tail: int
    edges_done: int
    """Of the node at the head of the queue."""
    nodes: int


class Pause(NamedTuple):
    """When to stop."""

    space: int
    """The nodes that the buffers can hold."""
    nodes: int
    head: int


@helper
def _fingerprint(rows: Buffer, at: int, width: int) -> int:
    """A 64-bit row keeps its fingerprint when it becomes unbounded."""
    total = 0
    for i in range(width):
        value = rows[at + i]
        if abs(value) > HASH_MASK:  # folding would drop its high bits
            value %= _MERSENNE
        total = folded(total, value)
    return mix(mix(total)) >> 31


@helper
def _node_of(nodes: Nodes, at: int, width: int, fingerprint: int, count: int) -> int:
    """The node that equals a row. If that is `count`, the row has been entered as a new node."""
    rows, slots = nodes.rows, nodes.slots
    slot = probe(slots, fingerprint, home(slots, fingerprint))
    while occupant(slots, slot) >= 0:
        other = occupant(slots, slot) * width
        if rows[other + TAG] == rows[at + TAG] and same_number(rows, at, rows, other, width):
            return occupant(slots, slot)
        slot = probe(slots, fingerprint, slot + 1)
    occupy(slots, slot, fingerprint, count)
    for i in range(width):
        rows[count * width + i] = rows[at + i]
    return count


@kernel(cost=lambda nodes, width, seeds: 2 * seeds * width)
def enter_seeds(nodes: Nodes, width: int, seeds: int) -> None:
    """The first rows become nodes, and wait in the queue."""
    for seed in range(seeds):
        at = seed * width
        nodes.queue[seed] = _node_of(nodes, at, width, _fingerprint(nodes.rows, at, width), seed)


@helper(inline=False)
def _exact_zone(
    rows: Buffer, at: int, width: int, ends: Buffer, edge: int, gaps: Any, margin: float
) -> int:
    """`gaps` estimate the cut minus each end, to within `margin`. Closer ones must be equal."""
    for zone in range(BEFORE, AFTER):
        gap, end = gaps[zone], (2 * edge + zone) * width
        if abs(gap) <= margin:
            if not same_number(rows, at, ends, end, width):
                return _UNSURE
            gap = side_of(rows[at + TAG]) - ends[end + TAG]
        if gap < 0 or (gap == 0 and zone == BEFORE):
            return zone
    return AFTER


@helper
def _would_overflow(rows: Buffer, at: int, width: int, slope: Slope) -> bool:
    largest = 0
    for i in range(COORDINATES, width):
        largest = max(largest, abs(rows[at + i]))
    return bool((largest > slope.safe_coordinate) | (rows[at + SCALE] > slope.safe_scale))


@helper
def _collect(
    edges: EdgeTable, basis: Basis, nodes: Nodes, batch: EdgeBatch, node: int, span: Any, size: int
) -> tuple[int, int]:
    """Add to a batch of that size the edges in the span whose domains hold the node's cut.

    Returns the new size, and the edge where it stopped: early, if the estimates cannot tell.
    """
    width = COORDINATES + len(basis.powers)
    rows, at, ends = nodes.rows, node * width, edges.end_estimates
    value, error = estimate(rows, at, basis)
    scale = rows[at + SCALE] + 0 * value  # as a float, if the estimates are floats
    margin = error + edges.end_error * scale
    position = position_of(nodes.buckets, value, error, basis.one * scale)
    first, end = natural(span[0]), natural(span[1])
    counts, pairs, source = nodes.zone_counts, batch.pairs, node << 31
    for edge in range(first, end):
        past_lower, past_upper = value - ends[2 * edge] * scale, value - ends[2 * edge + 1] * scale
        zone = (past_lower > 0) + (past_upper > 0)
        if abs(past_lower) <= margin or abs(past_upper) <= margin:
            zone = _exact_zone(rows, at, width, edges.ends, edge, (past_lower, past_upper), margin)
            if zone == _UNSURE:
                return size, edge
        counts[3 * edge + zone] += 1
        pairs[size], batch.positions[size] = source | edge, position
        size += zone == INSIDE  # a branch here would be mispredicted half the time
    return size, end


@helper
def _step(
    rows: Buffer, at: int, new: int, width: int, slope: Slope, edges: EdgeTable, edge: int
) -> None:
    """The row at `new` becomes the edge's image of the row at `at`, at the least scale."""
    degree, factor = width - COORDINATES, edges.factors[edge]
    scale = rows[at + SCALE] * slope.divisor if factor else 1
    for i in range(degree):
        total = 0
        for j in range(degree):
            total += slope.matrix[i * degree + j] * rows[at + COORDINATES + j]
        offset = edges.offsets[edge * width + COORDINATES + i]
        rows[new + COORDINATES + i] = total * factor + offset * scale
    while scale > 1:
        remainders = 0
        for i in range(COORDINATES, width):
            remainders |= rows[new + i] % slope.divisor
        if remainders != 0:
            break
        scale //= slope.divisor
        for i in range(COORDINATES, width):
            rows[new + i] //= slope.divisor
    rows[new + SCALE] = scale
    rows[new + TAG] = tag(edges.targets[edge], side_of(rows[at + TAG]) * slope.sign)


@helper
def _unpacked(pair: int) -> tuple[int, int]:
    return pair >> 31 & NUMBER_MASK, pair & NUMBER_MASK


@helper
def _make_rows(
    edges: EdgeTable,
    slope: Slope,
    nodes: Nodes,
    batch: EdgeBatch,
    size: int,
    width: int,
    count: int,
) -> int:
    """Make the batch's rows that lie in no gap, just past the `count` nodes. Returns how many."""
    rows, kept = nodes.rows, 0
    for i in range(size):
        source, edge = _unpacked(batch.pairs[i])
        gap = gap_of(nodes.buckets, batch.positions[i], edge)
        if gap == NO_GAP:
            new = natural(count + kept) * width
            _step(rows, source * width, new, width, slope, edges, edge)
            batch.pairs[kept] = batch.pairs[i]
            batch.fingerprints[kept] = fingerprint = _fingerprint(rows, new, width)
            prefetch(nodes.slots, home(nodes.slots, fingerprint))
            kept += 1
        else:
            nodes.buckets.dropped[gap * nodes.letters + edges.letters[edge]] += 1
    return kept


@helper
def _link(
    edges: EdgeTable, nodes: Nodes, batch: EdgeBatch, size: int, width: int, count: int
) -> int:
    """Look up the batch's rows, and link them. Returns the new count of nodes."""
    first = natural(count)
    for i in range(size):
        child = _node_of(nodes, (first + i) * width, width, batch.fingerprints[i], count)
        count += child == count
        source, edge = _unpacked(batch.pairs[i])
        letter = edges.letters[edge]
        if nodes.backlinks:
            nodes.links[child * nodes.letters + letter] = 1
        else:
            nodes.links[source * nodes.letters + letter] = child + 1
    return count


def _expansion_cost(
    edges: EdgeTable,
    _: Slope,
    basis: Basis,
    __: Nodes,
    ___: EdgeBatch,
    cursor: Cursor,
    pause: Pause,
) -> int:
    out_degree = max(1, len(edges.letters) // (len(edges.first) - 1))
    nodes = min(pause.head - cursor.head, min(pause.nodes, pause.space) - cursor.nodes)
    return nodes * (out_degree + 2) * (COORDINATES + len(basis.powers)) // 2


@kernel(cost=_expansion_cost)
def expand(
    edges: EdgeTable,
    slope: Slope,
    basis: Basis,
    nodes: Nodes,
    batch: EdgeBatch,
    cursor: Cursor,
    pause: Pause,
) -> tuple[int, int, int, int, int]:
    """Expand queued nodes, and return a status and the fields of the new cursor.

    It can stop before any edge, and leaves no trace of that edge.
    """
    width = COORDINATES + len(basis.powers)
    head, tail, edges_done, count = cursor
    status = DONE
    while head < tail and status == DONE:
        size, most = 0, min(len(batch.pairs), pause.space - count)
        if most == 0:
            status = FULL
        while head < tail and status == DONE and size < most:
            node = natural(nodes.queue[head])
            if edges_done == 0 and (count + size >= pause.nodes or head == pause.head):
                status = PAUSED
            elif _would_overflow(nodes.rows, node * width, width, slope):
                status = OVERFLOW
            else:
                place = place_of(nodes.rows[node * width + TAG])
                first, end = edges.first[place], edges.first[place + 1]
                span = first + edges_done, min(end, first + edges_done + most - size)
                size, stop = _collect(edges, basis, nodes, batch, node, span, size)
                edges_done = stop - first
                if stop == end:
                    nodes.expanded[node] = True
                    head, edges_done = head + 1, 0
                elif stop < span[1]:
                    status = TIE
        size = _make_rows(edges, slope, nodes, batch, size, width, count)
        known, count = count, _link(edges, nodes, batch, size, width, count)
        for node in range(known, count):
            nodes.queue[tail] = node
            tail += 1
    return status, head, tail, edges_done, count
