"""The reachable part of a table, numbered breadth-first in the order of its columns.

That numbering sorts the states by the first shortest word that leads to each, so it is canonical.
"""

from typing import NamedTuple

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.support.intrinsics import prefetch
from oneann.support.kernels import SLICE, Array, Buffer, kernel
from oneann.support.progress import report

_LOOKAHEAD = 12
"""How far down the queue the search prefetches: about the cache misses that a core overlaps."""


class Reachable(NamedTuple):
    states: Array
    """The old number of each new state."""
    table: Array
    numbers: Array
    """The new number of each old state, plus one; 0 if it is not reached."""


def breadth_first(table: Array, start: int, tag_bits: int = 0) -> Reachable:
    """A state is a row of the table followed by `tag_bits` bits that no successor depends on."""
    rows, width = table.shape
    size = rows << tag_bits
    found = Reachable(
        np.empty(size + 1, np.int32), np.empty(size * width, np.int32), np.zeros(size, np.int32)
    )
    found.states[0], found.numbers[start] = start, 1
    head, count = 0, 1
    while head < count:
        if head:
            report("numbering the states", count)
        head, count = _search(table.ravel(), width, tag_bits, found, head, count)
    renumbered = found.table[: count * width].reshape(count, width)
    return Reachable(found.states[:count], renumbered, found.numbers)


def trimmed(dfa: Dfa) -> Dfa:
    found = breadth_first(dfa.transitions, dfa.start)
    return Dfa.trusted(dfa.alphabet, found.table, dfa.is_final[found.states])


def first_word(table: Array, state: int) -> list[int]:
    """The first shortest word that leads to a state of a table that is numbered breadth-first."""
    highest = np.maximum.accumulate(table.ravel())  # it rises just where a state is found
    word = []
    while state:
        state, letter = divmod(int(highest.searchsorted(np.int32(state))), table.shape[1])
        word.append(letter)
    return word[::-1]


def layer_starts(table: Array) -> list[int]:
    """The first state at each distance from the start, and then the number of states.

    A layer runs up to the last state that the layers before it lead to, and is never empty. In a
    table that is not numbered breadth-first, the layers are no more than that.
    """
    count, width = table.shape
    highest = np.maximum.accumulate(table.ravel()).data
    starts = [0, 1]
    while (start := starts[-1]) < count:
        starts.append(max(start, highest[start * width - 1] if width else 0) + 1)
    return starts


@kernel(cost=lambda table, *_: len(table) // 2)
def _search(
    table: Buffer, width: int, tag_bits: int, found: Reachable, head: int, count: int
) -> tuple[int, int]:
    """Go on for a slice, and return the queue's new ends.

    The loop has no branch on what it loads, so that cache misses overlap.
    """
    queue, renumbered, numbers = found
    last = head + 1 + SLICE // (width + 1)
    while head < min(count, last):
        if head + 2 * _LOOKAHEAD < count:
            prefetch(table, (queue[head + 2 * _LOOKAHEAD] >> tag_bits) * width)
            row = (queue[head + _LOOKAHEAD] >> tag_bits) * width
            for letter in range(width):
                prefetch(numbers, table[row + letter])
        row = (queue[head] >> tag_bits) * width
        for letter in range(width):
            target = table[row + letter]
            number = numbers[target]
            is_new = int(number == 0)
            queue[count] = target
            count += is_new
            number += is_new * count
            numbers[target] = number
            renumbered[head * width + letter] = number - 1
        head += 1
    return head, count
