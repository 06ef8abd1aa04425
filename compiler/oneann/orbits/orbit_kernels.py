"""The hot loops of the orbit search. Rows are those of `lattice`."""

from typing import Any, NamedTuple

from oneann.orbits.lattice import COORDINATES, SCALE, TAG, estimate, same_number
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
)
from oneann.support.slots import NUMBER_MASK, home

HEAD, TAIL, EDGE, NODES, _FETCHED = range(5)
"""The counters: the queue's two ends, the edges done at its head, the number of nodes, and a place
for what is loaded only to bring it into the cache."""

_UNSURE = 9
_MERSENNE = (1 << 61) - 1


class Frame(NamedTuple):
    """What does not change during a search."""

    first_edges: Array
    edges: Array
    """The letter, the target, and 1 or 0 to multiply the source by."""
    bounds: Array
    """Two rows an edge, tagged with their sides."""
    offsets: Array
    matrix: Array
    seeds: Array


class Nodes(NamedTuple):
    rows: Array
    links: Array
    queue: Array
    expanded: Array
    slots: Array


@helper
def tag(place: int, side: int) -> int:
    return 4 * place + side + 1


@helper
def untag(value: Any) -> tuple[Any, Any]:
    return value >> 2, (value & 3) - 1


@helper
def _compare(
    rows: Buffer, at: int, gap: float, margin: float, bounds: Buffer, bound: int, width: int
) -> int:
    """The sign of a cut minus a bound, or _UNSURE. `gap` estimates it to within `margin`."""
    if abs(gap) > margin:
        return 1 if gap > 0 else -1
    if not same_number(rows, at, bounds, bound * width, width):
        return _UNSURE
    return int(untag(rows[at + TAG])[1] - bounds[bound * width + TAG])


@helper
def _step(
    rows: Buffer,
    at: int,
    new: int,
    width: int,
    matrix: Buffer,
    divisor: int,
    factor: int,
    offsets: Buffer,
    offset: int,
) -> None:
    """Row `new` becomes factor·slope·(row `at`) + offset, at the least scale."""
    degree, scale = width - COORDINATES, rows[at + SCALE] * divisor
    for i in range(degree):
        total = 0
        for j in range(degree):
            total += matrix[i * degree + j] * rows[at + COORDINATES + j]
        rows[new + COORDINATES + i] = total * factor + offsets[offset + COORDINATES + i] * scale
    while scale > 1:
        remainders = 0
        for i in range(new + COORDINATES, new + width):
            remainders |= rows[i] % divisor
        if remainders != 0:
            break
        scale //= divisor
        for i in range(new + COORDINATES, new + width):
            rows[i] //= divisor
    rows[new + SCALE] = scale


@helper
def _fingerprint(rows: Buffer, at: int, width: int) -> int:
    total = 0
    for i in range(at, at + width):
        total = (
            total * 0x1B873593CC9E2D51 + (rows[i] >> 61) % _MERSENNE + (rows[i] & _MERSENNE)
        ) & HASH_MASK
    return mix(mix(total)) >> 31


@helper
def _node_of(rows: Buffer, at: int, width: int, fingerprint: int, slots: Buffer, count: int) -> int:
    """The node that equals a row. If that is `count`, the row has been entered as a new node."""
    slot = home(slots, fingerprint)
    while slots[slot] != 0:
        if slots[slot] >> 31 == fingerprint:
            other = (slots[slot] & NUMBER_MASK) - 1
            if rows[other * width] == rows[at] and same_number(
                rows, at, rows, other * width, width
            ):
                return int(other)
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot] = fingerprint << 31 | (count + 1)
    for i in range(width):
        rows[count * width + i] = rows[at + i]
    return count


def _expansion_cost(first_edges: Buffer, edges: Buffer, *rest: Any) -> int:
    basis, (counters, space, goal, steps) = rest[10], rest[-4:]
    degree = max(1, len(edges) // 3 // (len(first_edges) - 1))
    nodes = min(steps, min(goal, space) - counters[NODES])
    return int(nodes * (degree + 2) * (COORDINATES + len(basis)) // 2)


@kernel(cost=_expansion_cost)
def expand(
    first_edges: Buffer,
    edges: Buffer,
    bounds: Buffer,
    offsets: Buffer,
    matrix: Buffer,
    seeds: Buffer,
    sign: int,
    letters: int,
    backlinks: bool,
    divisor: int,
    safe_scale: int,
    safe_coordinate: int,
    basis: Buffer,
    slack: Buffer,
    estimates: Buffer,
    bound_error: float,
    rows: Buffer,
    links: Buffer,
    queue: Buffer,
    expanded: Buffer,
    slots: Buffer,
    tallies: Buffer,
    batch: Buffer,
    counters: Buffer,
    space: int,
    goal: int,
    steps: int,
) -> int:
    """Expand queued nodes. It can stop before any edge, and leaves no trace of that edge.

    New rows are made in batches, just past the nodes, and only then looked up, so that the cache
    misses of a batch overlap. `batch` holds each one's source, letter and fingerprint.
    """
    width = COORDINATES + len(basis)
    head, tail, done, count = counters[HEAD], counters[TAIL], counters[EDGE], counters[NODES]
    if head < 0:
        head, tail = 0, len(seeds) // width
        for count in range(tail):
            for i in range(count * width, (count + 1) * width):
                rows[i] = seeds[i]
            queue[count] = _node_of(
                rows, count * width, width, _fingerprint(rows, count * width, width), slots, count
            )
        count = tail
    status, last = DONE, head + steps
    while head < tail and status == DONE:
        made, most = 0, min(len(batch) // 3, space - count)
        while head < tail and status == DONE and made < most:
            node = queue[head]
            at, largest = node * width, 0
            for i in range(at + COORDINATES, at + width):
                largest = max(largest, abs(rows[i]))
            if done == 0 and (count + made >= goal or head == last):
                status = PAUSED
                break
            if largest > safe_coordinate or rows[at + SCALE] > safe_scale:
                status = OVERFLOW
                break
            place, side = untag(rows[at + TAG])
            value, error = estimate(rows, at, basis, slack)
            scale = rows[at + SCALE] + 0 * value  # as a float, if the estimates are floats
            margin = error + bound_error * scale
            edge, end = first_edges[place] + done, first_edges[place + 1]
            while edge < end and made < most:
                past_lower = value - estimates[2 * edge] * scale
                past_upper = value - estimates[2 * edge + 1] * scale
                lower, upper = 2 * (past_lower > 0) - 1, 2 * (past_upper > 0) - 1
                if min(abs(past_lower), abs(past_upper)) <= margin:
                    lower = _compare(rows, at, past_lower, margin, bounds, 2 * edge, width)
                    upper = _compare(rows, at, past_upper, margin, bounds, 2 * edge + 1, width)
                    if lower == _UNSURE or upper == _UNSURE:
                        status = TIE
                        break
                tallies[2 * edge] += lower <= 0
                if (lower > 0) & (upper < 0):
                    tallies[2 * edge + 1] += 1
                    new = (count + made) * width
                    _step(
                        rows,
                        at,
                        new,
                        width,
                        matrix,
                        divisor,
                        edges[3 * edge + 2],
                        offsets,
                        edge * width,
                    )
                    rows[new + TAG] = tag(edges[3 * edge + 1], side * sign)
                    batch[3 * made], batch[3 * made + 1] = node, edges[3 * edge]
                    batch[3 * made + 2] = _fingerprint(rows, new, width)
                    made += 1
                edge += 1
            done = edge - first_edges[place]
            if edge == end:
                expanded[node] = True
                head, done = head + 1, 0
        for i in range(made):
            counters[_FETCHED] ^= slots[home(slots, batch[3 * i + 2])]
        first = count
        for i in range(made):
            child = _node_of(rows, (first + i) * width, width, batch[3 * i + 2], slots, count)
            if child == count:
                queue[tail] = child
                tail += 1
                count += 1
            if backlinks:
                links[child * letters + batch[3 * i + 1]] = batch[3 * i] + 1
            else:
                links[batch[3 * i] * letters + batch[3 * i + 1]] = child + 1
        if most == 0:
            status = FULL
    counters[HEAD], counters[TAIL], counters[EDGE], counters[NODES] = head, tail, done, count
    return status


@kernel(cost=lambda *arguments: len(arguments[-1]))
def sort_keys(
    rows: Buffer, width: int, basis: Buffer, slack: Buffer, one: float, precision: int, keys: Buffer
) -> float:
    """Pack place, estimated position and side into an integer. Return the worst error."""
    worst = 0.0
    for node in range(len(keys)):
        value, error = estimate(rows, node * width, basis, slack)
        unit = one * rows[node * width + SCALE]
        worst = max(worst, min(error, unit) / unit)
        position = int(min(max(value, unit * 0), unit) / unit * 2.0 ** (precision - 1))
        place, side = untag(rows[node * width + TAG])
        keys[node] = (place << (precision + 1)) + 2 * position + (side > 0)
    return worst


@kernel(cost=lambda *arguments: len(arguments[-1]) // 2)
def doubtful_neighbours(
    rows: Buffer, width: int, order: Buffer, close: Buffer, runs: Buffer
) -> int:
    """The runs of close nodes, less those that are just the two sides of one point."""
    found = i = 0
    while i < len(close):
        start = end = close[i]
        while i < len(close) and close[i] == end:
            end, i = end + 1, i + 1
        left, right = order[start] * width, order[end] * width
        if end > start + 1 or not same_number(rows, left, rows, right, width):
            runs[2 * found], runs[2 * found + 1] = start, end + 1
            found += 1
    return found
