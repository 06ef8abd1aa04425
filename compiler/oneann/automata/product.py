"""Two DFAs side by side: their product, and the first word that tells them apart."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from oneann.automata.exploration import COUNT, LAST_QUOTA, NEXT_ENTRY, Exploration, FoundRows
from oneann.automata.languages.dfa import Dfa
from oneann.automata.reachable import first_word
from oneann.support.intrinsics import prefetch
from oneann.support.kernels import DONE, FULL, PAUSED, SLICE, Array, Buffer, kernel
from oneann.support.limits import Limits
from oneann.support.progress import report
from oneann.support.slots import occupant, occupy, slot_of_key

Connective = Callable[[bool, bool], bool]

_AHEAD = 8
"""Following this many pairs takes about as long as a load from memory."""


class _FlatDfa(NamedTuple):
    table: Buffer
    final: Buffer
    start: int


def product(left: Dfa, right: Dfa, connective: Connective, limits: Limits) -> Dfa:
    """The reachable pairs of states, in O(k) for each with k letters (Rabin and Scott 1959)."""
    return Dfa.trusted(left.alphabet, *_explore(left, right, connective, limits, stop=False))


def first_in_product(
    left: Dfa, right: Dfa, connective: Connective, limits: Limits
) -> list[int] | None:
    """The first shortest word of the product, building no more of it than that needs."""
    table, final = _explore(left, right, connective, limits, stop=True)
    return first_word(table, int(final.argmax())) if final.any() else None


def _explore(
    left: Dfa, right: Dfa, connective: Connective, limits: Limits, *, stop: bool
) -> tuple[Array, Array]:
    truth = np.array([connective(a, b) for a in (False, True) for b in (False, True)])
    fill = partial(_pairs, _flat(left), _flat(right), truth, stop)
    pairs = Exploration(len(left.alphabet), max(len(left), len(right)) + 1, limits, "the product")
    while not pairs.advance(fill):
        pass
    return pairs.result()


def _flat(dfa: Dfa) -> _FlatDfa:
    """Writable copies, so that one compiled kernel serves every DFA."""
    return _FlatDfa(dfa.transitions.flatten(), dfa.is_final.flatten(), dfa.start)


def _cost_of_pairs(
    left: _FlatDfa, right: _FlatDfa, truth: Buffer, stop: bool, rows: FoundRows, quota: int
) -> int:
    """About a microsecond for each entry that there is room for."""
    return int(rows.space * rows.width - rows.counters[NEXT_ENTRY])


@kernel(cost=_cost_of_pairs)
def _pairs(
    left: _FlatDfa, right: _FlatDfa, truth: Buffer, stop: bool, rows: FoundRows, quota: int
) -> int:
    """A state's key is its left state · 2³² + its right one. `stop` ends at one that accepts."""
    width, space, counters, keys, table, final, slots = rows
    left_table, left_final, p = left
    right_table, right_final, q = right
    entry, count = counters[NEXT_ENTRY], counters[COUNT]
    last, status = entry + min(quota, SLICE), DONE
    while entry < count * width and not (stop and count > 0 and final[count - 1]):
        if count == space or entry == last:
            status = FULL if count == space else PAUSED
            break
        if entry >= 0:
            source, letter = keys[entry // width], entry % width
            p = left_table[(source >> 32) * width + letter]
            q = right_table[(source & 0xFFFFFFFF) * width + letter]
        key = p << 32 | q
        slot, fingerprint = slot_of_key(slots, keys, key)
        if occupant(slots, slot) < 0:
            keys[count], final[count] = key, truth[2 * left_final[p] + right_final[q]]
            occupy(slots, slot, fingerprint, count)
            count += 1
        if entry >= 0:
            table[entry] = occupant(slots, slot)
        entry += 1
    counters[NEXT_ENTRY], counters[COUNT] = entry, count
    return status


class _Queue(NamedTuple):
    """Pairs of states that one word reaches, in breadth-first order."""

    lefts: Buffer
    rights: Buffer
    arrivals: Buffer
    """The pair that each came from · the number of letters + the letter."""
    counters: Buffer
    """How many pairs have been followed, and how many there are."""


def first_difference(left: Dfa, right: Dfa) -> list[int] | None:
    """The first shortest word that only one accepts, in O(k n log n) (Hopcroft and Karp 1971).

    A pair that the union-find already links is skipped. That is safe for the order too: a suffix
    that separates it also separates one of the pairs that link it, which earlier words reach.
    """
    if left.is_final[left.start] != right.is_final[right.start]:
        return []
    width, size = len(left.alphabet), len(left) + len(right)
    table = np.concatenate([left.transitions, right.transitions + len(left)]).ravel()
    final = np.concatenate([left.is_final, right.is_final])
    lefts, rights, arrivals = np.zeros((3, size + 1), np.int32)
    lefts[0], rights[0] = left.start, len(left) + right.start
    queue = _Queue(lefts, rights, arrivals, np.array([0, 1], np.int64))
    parents = np.full(size, -1, np.int32)
    parents[lefts[0]], parents[rights[0]] = -2, lefts[0]
    while _unite(width, table, final, parents, queue) == PAUSED:
        report("comparing two DFAs", int(queue.counters[0]))
    at = int(queue.counters[1]) - 1
    if final[lefts[at]] == final[rights[at]]:
        return None
    word = []
    while at:
        at, letter = divmod(arrivals.item(at), width)
        word.append(letter)
    return word[::-1]


def _cost_of_uniting(width: int, table: Buffer, *_: Buffer) -> int:
    return len(table) // 2


@kernel(cost=_cost_of_uniting)
def _unite(width: int, table: Buffer, final: Buffer, parents: Buffer, queue: _Queue) -> int:
    """Queue each pair that joins two classes, and end after one whose states disagree.

    The states of a class all accept or all reject. In `parents`, a root holds minus its size.
    """
    lefts, rights, arrivals, counters = queue
    head, count, work = counters[0], counters[1], 0
    while head < count and work < LAST_QUOTA:
        if head + 2 * _AHEAD < count:  # first a pair's rows, and later its targets' parents
            prefetch(table, lefts[head + 2 * _AHEAD] * width)
            prefetch(table, rights[head + 2 * _AHEAD] * width)
            for letter in range(width):
                prefetch(parents, table[lefts[head + _AHEAD] * width + letter])
                prefetch(parents, table[rights[head + _AHEAD] * width + letter])
        for letter in range(width):
            left = lefts[count] = table[lefts[head] * width + letter]
            right = rights[count] = table[rights[head] * width + letter]
            while parents[left] >= 0:
                left = parents[left]
            while parents[right] >= 0:
                right = parents[right]
            if left != right:
                arrivals[count] = head * width + letter
                count += 1
                if final[left] != final[right]:
                    counters[1] = count
                    return DONE
                if parents[left] > parents[right]:
                    left, right = right, left
                parents[left] += parents[right]
                parents[right] = left
        head += 1
        work += 16 * width  # two finds, each a few cache misses
    counters[0], counters[1] = head, count
    return PAUSED if head < count else DONE
