"""What a successful compile of a register automaton gives."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oneann.automata.minimize import classes, representatives
from oneann.automata.reachable import tagged_dfa
from oneann.languages.dfa import Dfa
from oneann.machines.register import RegisterAutomaton
from oneann.numbers.intervals import Interval
from oneann.support.kernels import Array


class Solution(NamedTuple):
    dfa: Dfa
    cells: Callable[[], list[tuple[int, Interval]]]
    """Control states with disjoint intervals. Together they hold every reachable value."""


def output_labels(moves: Array) -> Array:
    """Equal numbers for rows with equal outputs. A move is 2·target + output."""
    packed = np.packbits(moves & 1, axis=1)
    if packed.shape[1] <= 1:
        return np.asarray(packed.sum(axis=1, dtype=np.int64))
    rows = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1]


def quotient(automaton: RegisterAutomaton, moves: Array, merged: Array | None) -> Dfa:
    """The DFA of the machine that starts in row 0, with its classes merged."""
    if merged is None:
        return tagged_dfa(automaton.alphabet, moves, 0, automaton.accepts_empty)[0]
    kept = moves.take(representatives(merged), axis=0)
    kept = merged.take(kept >> 1) << 1 | kept & 1
    return tagged_dfa(automaton.alphabet, kept, int(merged[0]), automaton.accepts_empty)[0]


def minimal_dfa(automaton: RegisterAutomaton, moves: Array) -> Dfa:
    return quotient(automaton, moves, classes(moves >> 1, output_labels(moves)))
