"""Reachable values by the hundred thousand, for a register that contracts.

Search breadth-first, a whole level at once, and go on from one value in each bucket. The arithmetic
is in floats and proves nothing: the checker encloses each sample afresh.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oneann.backend.refutation.sample_words import reaching_words
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.enclosures import Sample
from oneann.middle.moves import motions
from oneann.numbers.intervals import BOTTOM, TOP
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_ORIGINS = 64
"""Buckets that are reached in exact arithmetic, for short words often meet a threshold exactly."""
_DOUBT = 2.0**-40
"""Far more than the rounding errors. A value that is this near a threshold is not followed."""
_STEPS_A_MOVE, _VALUES_A_STEP = 12, 256
"""NumPy's calls take about 25 µs however few the values, and a slow leak needs many levels."""


class Spread(NamedTuple):
    """Value i is reached by `origins[i]`, or else by one letter from an earlier value."""

    origins: list[tuple[int, ...]]
    states: Array
    values: Array
    parents: Array
    letters: Array

    def word(self, node: int) -> tuple[int, ...]:
        letters = []
        while node >= len(self.origins):
            letters.append(int(self.letters[node]))
            node = self.parents[node]
        return (*self.origins[node], *reversed(letters))


class _FloatPiece(NamedTuple):
    source: int
    letter: int
    target: int
    low: float
    high: float
    offset: float

    def taken_from(self, states: Array, values: Array) -> Array:
        return np.flatnonzero((states == self.source) & (self.low < values) & (values < self.high))


def spread(automaton: RegisterAutomaton, buckets: int, budget: Budget) -> Spread:
    """Reachable values: the origins, and at most one in each bucket of each control state."""
    words, reached = zip(*reaching_words(automaton, _ORIGINS, budget), strict=True)
    states = np.array([at.control for at in reached])
    values = np.array([float(at.value) for at in reached])
    levels = [(states, values, np.zeros_like(states), np.zeros_like(states))]
    budget.spend(len(automaton.steps) * buckets // _VALUES_A_STEP)
    is_seen = np.zeros((len(automaton.steps), buckets + 1), bool)
    slope, moves, start = float(automaton.slope), list(_float_pieces(automaton)), 0
    while len(states):
        found = []
        for move in moves:
            budget.spend(_STEPS_A_MOVE + len(states) // _VALUES_A_STEP)
            taken = move.taken_from(states, values)
            moved = np.clip(slope * values[taken] + move.offset, 0, 1)
            hit, first = np.unique((moved * buckets).astype(np.intp), return_index=True)
            new = first[~is_seen[move.target, hit]]
            is_seen[move.target, hit] = True
            targets, letters = (np.full(len(new), each) for each in (move.target, move.letter))
            found.append((targets, moved[new], start + taken[new], letters))
        start += len(states)
        states, values, parents, letters = map(np.concatenate, zip(*found, strict=True))
        levels.append((states, values, parents, letters))
    return Spread(list(words), *map(np.concatenate, zip(*levels, strict=True)))


def outermost(automaton: RegisterAutomaton, reached: Spread) -> tuple[Sample, ...]:
    """Samples for the least and the greatest of the reached values in each guard."""
    nodes: set[int] = set()
    for move in {move._replace(letter=0, target=0, offset=0) for move in _float_pieces(automaton)}:
        if len(inside := move.taken_from(reached.states, reached.values)):
            values = reached.values[inside]
            nodes.update(inside[[values.argmin(), values.argmax()]].tolist())
    return tuple(Sample(0, word) for word in map(reached.word, sorted(nodes)) if word)


def _float_pieces(automaton: RegisterAutomaton) -> Iterator[_FloatPiece]:
    """The pieces, with their guards narrowed at each threshold by the doubt. 0 and 1 are no
    thresholds, unless a guard leaves them out. Past ±2, an offset saturates every value anyway."""
    for source, letter, piece in motions(automaton):
        guard = piece.guard
        low = -1 if guard.lower == BOTTOM else float(guard.lower.point) + _DOUBT
        high = 2 if guard.upper == TOP else float(guard.upper.point) - _DOUBT
        offset = 2 * piece.offset.sign() if abs(piece.offset) > 2 else float(piece.offset)
        yield _FloatPiece(source, letter, piece.target, low, high, offset)
