"""Mealy machines: each edge has an output bit, and a word is accepted if its last output is 1.

A *move* packs an edge's target and output into one integer, so that following an edge is one load.
A move is also a state of the machine's DFA. The functions on moves take numbers or arrays.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.automata.minimize import classes, count_classes, quotient
from oneann.automata.reachable import breadth_first
from oneann.support.kernels import Array, helper


@helper
def move(target: Any, output: Any) -> Any:
    return 2 * target + output


@helper
def target_of(packed: Any) -> Any:
    return packed >> 1


@helper
def output_of(packed: Any) -> Any:
    return packed & 1


def _redirected(moves: Array, rows: Array) -> Array:
    """The moves with their outputs, and each target t replaced by `rows[t]`."""
    by_move = np.column_stack([move(rows, 0), move(rows, 1)]).ravel()
    return np.asarray(by_move[moves])  # `take` would first copy the moves into 64 bits


@dataclass(frozen=True, eq=False)
class Mealy:
    """A table of moves, which starts in row 0."""

    moves: Array
    """By row and letter."""

    def __len__(self) -> int:
        return len(self.moves)

    @property
    def targets(self) -> Array:
        return np.asarray(target_of(self.moves))

    @property
    def outputs(self) -> Array:
        return np.asarray(output_of(self.moves))

    def output_labels(self) -> Array:
        """Small numbers, equal just for rows with equal outputs."""
        packed = np.packbits(self.outputs, axis=1)
        if packed.shape[1] <= 1:
            return np.asarray(packed.sum(axis=1, dtype=np.int64))
        rows = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        return np.unique(rows, return_inverse=True)[1]

    def equivalent_rows(self) -> Array:
        """The partition of the rows by their futures."""
        return classes(self.targets, self.output_labels())

    def restricted(self, is_kept: Array) -> "Mealy":
        """Some of the rows, in order. No edge may leave them."""
        if is_kept.all():
            return self
        numbers = is_kept.cumsum(dtype=np.int32) - 1
        return Mealy(_redirected(self.moves.compress(is_kept, axis=0), numbers))

    def unfolded(self, alphabet: Alphabet, accepts_empty: bool) -> "Unfolded":
        found = breadth_first(self.moves, move(0, accepts_empty), tag_bits=1)
        dfa = Dfa.trusted(alphabet, found.table, output_of(found.states).astype(np.bool_))
        found.numbers[:] -= 1
        return Unfolded(dfa, found.states, found.numbers.reshape(-1, 2))


class Unfolded(NamedTuple):
    """The DFA of a Mealy machine, numbered breadth-first. It is minimal if the machine is."""

    dfa: Dfa
    moves: Array
    """The row and the last output of each state."""
    states: Array
    """By row and last output, the state; −1 if it is never reached."""

    @property
    def is_reached(self) -> Array:
        """By row."""
        return np.asarray(self.states.view(np.int64).ravel() != -1)  # both halves are −1, or not

    def merged(self, leaders: Array) -> tuple[Dfa, Array]:
        """The DFA with equivalent rows merged, and its `states` for the leaders' rows."""
        if count_classes(leaders) == len(leaders):
            return self.dfa, self.states
        keys = _redirected(self.moves, leaders)
        dfa, states = quotient(self.dfa, keys, self.states.size)
        return dfa, states.reshape(-1, 2)
