"""Merging states that have equal futures.

A partition is an array that gives each state its *leader*, the same state for a whole class.
"""

import numpy as np

from oneann.automata.hopcroft import hopcroft, label_room, run_starts
from oneann.automata.languages.dfa import Dfa
from oneann.automata.reachable import trimmed
from oneann.automata.signatures import deepened
from oneann.support.kernels import HASH_BITS, Array

_WORTH_HASHING = 4096
"""With fewer states, Hopcroft's algorithm takes under a millisecond by itself."""
_ROUNDS = 6
"""Rounds of hashing between two counts of the signatures. A count is a sort, and costs several."""
_WORTHWHILE_GROWTH = 4
"""Classes that multiply more slowly than this lie on long chains, where Moore's algorithm is
quadratic."""


def minimize(dfa: Dfa) -> Dfa:
    """The canonical minimal DFA: complete, and numbered breadth-first in alphabet order."""
    dfa = trimmed(dfa)
    leaders = classes(dfa.transitions, dfa.is_final)
    return dfa if count_classes(leaders) == len(dfa) else quotient(dfa, leaders, len(dfa))[0]


def classes(table: Array, labels: Array) -> Array:
    """The coarsest stable partition that respects the labels, which are small natural numbers.

    Signatures split what they can while that pays, and Hopcroft's algorithm finishes.
    """
    size = len(table)
    keys = labels = labels.astype(np.int64)
    label_bits = int(labels.max()).bit_length()
    distinct, signatures = int(labels.max()) + 1, labels.copy()
    while size > _WORTH_HASHING and 2 * distinct <= size:
        signatures = deepened(table, signatures, _ROUNDS)
        # The labels stay whole, so that no collision joins two.
        keys = signatures >> HASH_BITS - label_room(size) + label_bits << label_bits | labels
        before, distinct = distinct, len(run_starts(np.sort(keys)))
        if distinct == size:
            return discrete(size)
        if distinct < _WORTHWHILE_GROWTH * before:
            break
    del signatures, labels
    return hopcroft(table, keys)


def discrete(size: int) -> Array:
    """The partition in which all states differ."""
    return np.arange(size, dtype=np.int32)


def count_classes(leaders: Array) -> int:
    return int(np.count_nonzero(leaders == discrete(len(leaders))))


def quotient(dfa: Dfa, keys: Array, bound: int) -> tuple[Dfa, Array]:
    """Merge the states that have equal keys, which are below the bound.

    Gives the DFA, and each key's state or −1. A class is numbered by its first state, so a DFA
    that is numbered breadth-first stays so.
    """
    states, first = discrete(len(dfa)), np.full(bound, len(dfa), np.int32)
    np.minimum.at(first, keys, states)
    kept = np.flatnonzero(first.take(keys) == states)
    numbers = np.full(bound, -1, np.int32)
    numbers[keys.take(kept)] = states[: len(kept)]
    table = numbers.take(keys).take(dfa.transitions.take(kept, axis=0))
    return Dfa.trusted(dfa.alphabet, table, dfa.is_final.take(kept)), numbers
