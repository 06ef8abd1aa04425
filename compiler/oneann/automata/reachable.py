"""The reachable part of a table, numbered breadth-first in the order of its columns."""

import numpy as np

from oneann.languages.dfa import Dfa
from oneann.languages.words import Alphabet
from oneann.support.kernels import Array, Buffer, kernel


def breadth_first(table: Array, start: int, tag_bits: int = 0) -> tuple[Array, Array]:
    """The old number of each new state, and the new table.

    A state is a row of the table followed by `tag_bits` bits that do not affect its successors.
    """
    rows, width = table.shape
    size = rows << tag_bits
    order, renumbered = np.empty(size + 1, np.int32), np.empty(size * width, np.int32)
    numbers = np.zeros(size, np.int32)
    count = _search(table.ravel(), width, tag_bits, start, numbers, order, renumbered)
    return order[:count], renumbered[: count * width].reshape(count, width)


def trimmed(dfa: Dfa) -> Dfa:
    order, table = breadth_first(dfa.transitions, dfa.start)
    return Dfa.trusted(dfa.alphabet, table, dfa.is_final[order])


def tagged_dfa(
    alphabet: Alphabet, moves: Array, start: int, accepts_empty: bool
) -> tuple[Dfa, Array]:
    """The DFA of a Mealy machine, whose moves are 2·target + output, and the row of each state.

    It is minimal if the machine is.
    """
    order, table = breadth_first(moves, 2 * start + accepts_empty, tag_bits=1)
    return Dfa.trusted(alphabet, table, (order & 1).astype(np.bool_)), order >> 1


def first_word(table: Array, state: int) -> list[int]:
    """The first shortest word that leads to a state of a table that is numbered breadth-first."""
    highest = np.maximum.accumulate(table.ravel())
    word = []
    while state:
        state, letter = divmod(int(highest.searchsorted(np.int32(state))), table.shape[1])
        word.append(letter)
    return word[::-1]


@kernel(cost=lambda table, *_: len(table) // 3)
def _search(
    table: Buffer,
    width: int,
    tag_bits: int,
    start: int,
    numbers: Buffer,
    order: Buffer,
    renumbered: Buffer,
) -> int:
    """The loop has no branch on what it loads, so that cache misses overlap."""
    numbers[start], order[0] = 1, start
    head, count = 0, 1
    while head < count:
        row = (order[head] >> tag_bits) * width
        for letter in range(width):
            target = table[row + letter]
            number = numbers[target]
            is_new = int(number == 0)
            order[count] = target
            count += is_new
            number += is_new * count
            numbers[target] = number
            renumbered[head * width + letter] = number - 1
        head += 1
    return count
