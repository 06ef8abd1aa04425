"""The words of a DFA by length: how many there are, and which is the i-th.

The words of length r from a state are those of length r − 1 from its successors, so one pass over
the table gives the next length: O(k n) additions for n states and k letters. The same numbers find
the word of any rank, which makes a uniform sample of a uniform rank (Hickey and Cohen 1983).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.reachable import layer_starts
from oneann.support.kernels import Array
from oneann.support.limits import Budget
from oneann.support.progress import report

_SHORT_SUMS_A_STEP, _LONG_SUMS_A_STEP = 1024, 64
"""NumPy adds machine integers in nanoseconds, and Python's in tens of them."""
_BYTES_A_STEP = 512
"""Numbers that are kept count as steps too: 512 MB at the default limit."""


def continuations(dfa: Dfa, longest: int, budget: Budget, *, kept: bool) -> Iterator[Array]:
    """For r = 0 to `longest`, how many words of length r each state accepts.

    The DFA is numbered breadth-first. So the states that `longest − r` letters reach come first,
    and the others are left out. `kept` says that the caller holds on to every array.
    """
    table, width = dfa.transitions, len(dfa.alphabet)
    reached = layer_starts(table)[1 : longest + 2]
    reached += reached[-1:] * (longest + 1 - len(reached))
    counts = dfa.is_final[: reached.pop()].astype(np.int64)
    yield counts
    for states in reversed(reached):
        bits = (int(counts.max()) * width).bit_length()
        if bits < 64 and counts.dtype != object:
            steps, size = states * width // _SHORT_SUMS_A_STEP, 8
        else:
            counts = counts.astype(object, copy=False)
            steps, size = states * width * (1 + bits // 1024) // _LONG_SUMS_A_STEP, 40 + bits // 7
        budget.spend(1 + max(steps, kept * states * size // _BYTES_A_STEP))
        counts = counts[table[:states]].sum(axis=1)
        yield counts


def words_at(dfa: Dfa, counts: Sequence[Array], length: int, ranks: Sequence[int]) -> Array:
    """The accepted words of one length that have these ranks in alphabet order, one a row.

    All the words take each letter together: it is the first whose words pass what is left of the
    rank, once those of the letters before it are taken off.
    """
    words = np.empty((len(ranks), length), np.int32)
    left = np.array(ranks, counts[length].dtype)
    states = np.zeros(len(ranks), np.int32)
    for at in range(length if ranks else 0):
        report("finding words", at)
        distinct, row = np.unique(states, return_inverse=True)
        after = counts[length - at - 1][dfa.transitions[distinct]].astype(left.dtype)
        before = after.cumsum(axis=1) - after
        letters = np.zeros(len(ranks), np.int32)
        for bit in reversed(range((len(dfa.alphabet) - 1).bit_length())):  # a binary search
            later = np.minimum(letters + (1 << bit), len(dfa.alphabet) - 1)
            letters = np.where(before[row, later] <= left, later, letters)
        left -= before[row, letters]
        words[:, at], states = letters, dfa.transitions[states, letters]
    return words
