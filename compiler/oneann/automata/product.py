"""Two DFAs side by side: their product, and the first word that tells them apart."""

from collections.abc import Callable

import numpy as np

from oneann.automata.reachable import first_word
from oneann.languages.dfa import Dfa
from oneann.support.kernels import DONE, FULL, Array, Buffer, grown, kernel, mix
from oneann.support.limits import Limits
from oneann.support.progress import report
from oneann.support.slots import NUMBER_MASK, capacity, home, more_slots, new_slots

Connective = Callable[[bool, bool], bool]


def product(left: Dfa, right: Dfa, connective: Connective, limits: Limits) -> Dfa:
    return Dfa.trusted(left.alphabet, *_explore(left, right, connective, False, limits))


def first_in_product(
    left: Dfa, right: Dfa, connective: Connective, limits: Limits
) -> list[int] | None:
    """The first shortest word of the product, building no more of it than that needs."""
    table, final = _explore(left, right, connective, True, limits)
    if not final.any():
        return None
    return first_word(table.reshape(len(final), len(left.alphabet)), int(final.argmax()))


def _explore(
    left: Dfa, right: Dfa, connective: Connective, stop: bool, limits: Limits
) -> tuple[Array, Array]:
    width = len(left.alphabet)
    room = limits.room(width)
    truth = np.array([connective(a, b) for a in (False, True) for b in (False, True)])
    rows = min(room, max(len(left), len(right)) + 1)
    pairs, table = np.zeros(rows, np.int64), np.zeros(rows * width, np.int32)
    final, slots = np.zeros(rows, np.bool_), new_slots(rows)
    counters = np.array([-1, 0, left.start << 31 | right.start], np.int64)
    given = [a.flatten() for d in (left, right) for a in (d.transitions, d.is_final)]
    while True:
        space = min(rows, capacity(slots))
        status = _pairs(
            width,
            given[0],
            given[1],
            given[2],
            given[3],
            truth,
            stop,
            counters,
            space,
            pairs,
            table,
            final,
            slots,
        )
        count = int(counters[1])
        if status == DONE:
            return table[: count * width], final[:count]
        report("building the product", count)
        if count >= room:
            raise limits.reached("max_states", f"the product passed {count:,} states")
        if count == rows:
            rows = min(room, 4 * rows)
            pairs, table, final = grown(pairs, rows), grown(table, rows * width), grown(final, rows)
        if count == capacity(slots):
            slots = more_slots(slots)


@kernel(cost=lambda width, *rest: int(rest[7] - rest[6][1]) * width)
def _pairs(
    width: int,
    left: Buffer,
    left_final: Buffer,
    right: Buffer,
    right_final: Buffer,
    truth: Buffer,
    stop: bool,
    counters: Buffer,
    space: int,
    pairs: Buffer,
    table: Buffer,
    final: Buffer,
    slots: Buffer,
) -> int:
    """Fill the table entry by entry. Entry −1 stands for the pair of start states."""
    entry, count, pair = counters[0], counters[1], counters[2]
    while entry < count * width and not (stop and count > 0 and final[count - 1]):
        if count == space:
            counters[0], counters[1] = entry, count
            return FULL
        if entry >= 0:
            source, letter = pairs[entry // width], entry % width
            pair = int(left[(source >> 31) * width + letter]) << 31
            pair |= right[(source & NUMBER_MASK) * width + letter]
        fingerprint = mix(mix(pair)) >> 31
        slot = home(slots, fingerprint)
        while slots[slot] != 0 and (
            slots[slot] >> 31 != fingerprint or pairs[(slots[slot] & NUMBER_MASK) - 1] != pair
        ):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == 0:
            pairs[count] = pair
            final[count] = truth[2 * left_final[pair >> 31] + right_final[pair & NUMBER_MASK]]
            count += 1
            slots[slot] = fingerprint << 31 | count
        if entry >= 0:
            table[entry] = (slots[slot] & NUMBER_MASK) - 1
        entry += 1
    counters[0], counters[1] = entry, count
    return DONE


def first_difference(left: Dfa, right: Dfa) -> list[int] | None:
    """The first shortest word that only one accepts, in O(k n log n) (Hopcroft and Karp 1971).

    A pair that the union-find already links is skipped. That is safe for the order too: a suffix
    that separates it also separates one of the pairs that link it, which earlier words reach.
    """
    width, size = len(left.alphabet), len(left) + len(right)
    table = np.concatenate([left.transitions, right.transitions + len(left)]).ravel()
    final = np.concatenate([left.is_final, right.is_final])
    queue = np.zeros((size + 1, 3), np.int32)
    queue[0] = left.start, len(left) + right.start, -1
    at = _unite(width, table, final, np.full(size, -1, np.int32), queue.ravel())
    if at < 0:
        return None
    word = []
    while at:
        at, letter = divmod(queue.item(at, 2), width)
        word.append(letter)
    return word[::-1]


@kernel(cost=lambda _, table, *__: len(table) // 2)
def _unite(width: int, table: Buffer, final: Buffer, parents: Buffer, queue: Buffer) -> int:
    """`queue` holds two states and the move that led to them. A root holds minus its size."""
    if final[queue[0]] != final[queue[1]]:
        return 0
    parents[queue[0]], parents[queue[1]] = -2, queue[0]
    head, count = 0, 1
    while head < count:
        for letter in range(width):
            left = queue[3 * count] = table[queue[3 * head] * width + letter]
            right = queue[3 * count + 1] = table[queue[3 * head + 1] * width + letter]
            while parents[left] >= 0:
                left = parents[left]
            while parents[right] >= 0:
                right = parents[right]
            if left != right:
                queue[3 * count + 2] = head * width + letter
                if final[left] != final[right]:
                    return count
                if parents[left] > parents[right]:
                    left, right = right, left
                parents[left] += parents[right]
                parents[right] = left
                count += 1
        head += 1
    return -1
