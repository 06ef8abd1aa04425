"""Settling a question by listing the reachable pairs of a monitor's state and an exact state.

The search is breadth first, with the letters in order, so its witness is a shortest one. If it
ends, the pairs are an invariant, and each is a box of one point.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oneann.domains.boxes.letter_groups import LetterBoxes
from oneann.domains.boxes.reaching import NO_EDGES, Reached
from oneann.domains.boxes.watched import watched_of
from oneann.domains.finite.exact_batches import ExactSteps, LongStateError, steps_of
from oneann.domains.finite.state_graph import (
    CELLS_AT_ONCE,
    STEPS_A_BATCH,
    StateGraph,
    allowed_steps,
)
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.program import Program
from oneann.numbers.ends import End
from oneann.support.kernels import Array
from oneann.support.limits import Budget
from oneann.support.spreading import spread
from oneann.support.strategies import Turns
from oneann.verifier.findings import Finding, Known

_MOVES_A_STEP = 200
"""100,000 states of 256 letters then take half the default budget, and 1.5 seconds."""


class _Pairs(NamedTuple):
    watching: Array
    states: Array
    parents: Array
    """Positions in the layer before."""
    letters: Array

    def some(self, chosen: Array | slice) -> "_Pairs":
        return _Pairs(*(column[chosen] for column in self))


def by_listing(question: Question, known: Known, turns: Turns) -> Iterator[Finding | None]:
    program, monitor, _ = question
    bits = monitor.bits
    if not (steps := steps_of(program, bits, question.has_alphabet)):
        return
    try:
        yield from _listed(question, steps, known, turns)
    except LongStateError:
        yield from _listed(question, ExactSteps(program, bits, steps.letters), known, turns)


def _listed(
    question: Question, steps: ExactSteps, known: Known, turns: Turns
) -> Iterator[Finding | None]:
    graph, allowed = StateGraph(steps, turns), allowed_steps(steps, turns.limits)
    search, layers = (
        _PairSearch(graph, question.monitor, turns),
        [_Pairs(*np.zeros((4, 1), np.int64))],
    )
    at_once = 1 + CELLS_AT_ONCE // len(steps.letters)
    while len(layers[-1].states):
        parts = []
        for first in range(0, len(layers[-1].states), at_once):
            moves = search.moves(layers[-1].some(slice(first, first + at_once)), first)
            if (is_broken := moves.watching == BROKEN).any():
                word = _word([*layers, _in_order(moves.some(is_broken))])
                if not question.is_broken_by(run := Run([steps.letters[x] for x in word])):
                    raise AssertionError("a false counterexample was found by listing states")
                yield Finding(run, "by listing the reachable states")
                return
            parts.append(search.unseen(moves))
            if turns.spent > allowed:
                return
            if turns.is_over:
                yield None
        known.clear(len(layers))
        layers.append(_Pairs(*map(np.concatenate, zip(*parts, strict=True))))
    watching, states, *_ = map(np.concatenate, zip(*layers, strict=True))
    boxes = as_boxes(question.program, question.monitor, graph, states, watching)
    yield Finding(None, "every reachable state was listed", boxes)


class _PairSearch:
    def __init__(self, graph: StateGraph, monitor: Monitor, budget: Budget) -> None:
        self._graph, self._monitor, self._budget = graph, monitor, budget
        bits, rows = list(graph.steps.bits), np.arange(monitor.states * monitor.classes)
        is_always = monitor.conditions == ALWAYS
        self._bits = np.where(is_always, len(bits), np.searchsorted(bits, monitor.conditions))
        """By edge. `ALWAYS` comes after the graph's bits."""
        self._classes = np.repeat(rows % monitor.classes, np.diff(monitor.first_edges))
        """By edge."""
        own = monitor.letter_classes
        self._letter_classes = own if len(own) else np.zeros(len(graph.steps.letters), np.int64)
        self._seen = {0}
        self._seen_with = np.zeros(1, np.int64)
        """By state, one state of the monitor that it is in `_seen` with, to spare look-ups."""

    def moves(self, pairs: _Pairs, first: int) -> _Pairs:
        """Where the pairs lead. They stand from `first` on in their layer."""
        graph, monitor = self._graph, self._monitor
        graph.fill(pairs.states)
        rows = monitor.first_edges[:: monitor.classes]
        pair, edges = spread(rows[pairs.watching], rows[pairs.watching + 1])
        # An edge tries only the letters on which its bit has been 1: [x == 0] has one of 256.
        bits, letters = np.nonzero([*graph.ever, np.ones(len(self._letter_classes), np.bool_)])
        keys = bits * monitor.classes + self._letter_classes[letters]
        order = np.argsort(keys, kind="stable")
        wanted = self._bits[edges] * monitor.classes + self._classes[edges]
        move, tried = spread(keys[order].searchsorted(wanted), keys[order].searchsorted(wanted + 1))
        self._budget.spend(STEPS_A_BATCH + (len(keys) + len(edges) + len(move)) // _MOVES_A_STEP)
        pair, edges, letters = pair[move], edges[move], letters[order][tried]
        states, bits = pairs.states[pair], self._bits[edges]
        found = _Pairs(
            monitor.targets[edges], graph.targets[states, letters], pair + first, letters
        )
        if not (is_guarded := bits < len(graph.ever)).any():
            return found
        return found.some(~is_guarded | graph.bits[states, letters, bits * is_guarded])

    def unseen(self, moves: _Pairs) -> _Pairs:
        """The first move to each new pair."""
        if (more := len(self._graph.states) - len(self._seen_with)) > 0:
            self._seen_with = np.pad(self._seen_with, (0, more), constant_values=-1)
        moves = _in_order(
            moves.some(np.flatnonzero(self._seen_with[moves.states] != moves.watching))
        )
        codes = moves.states.astype(np.int64) * self._monitor.states + moves.watching
        firsts = np.sort(np.unique(codes, return_index=True)[1])
        self._budget.spend(len(codes) // 64 + len(firsts) // 4)
        listed = codes[firsts].tolist()
        new = moves.some(firsts[np.array([code not in self._seen for code in listed], np.bool_)])
        self._seen.update(listed)
        fresh = new.some(self._seen_with[new.states] < 0).some(slice(None, None, -1))
        self._seen_with[fresh.states] = fresh.watching
        return new


def _in_order(moves: _Pairs) -> _Pairs:
    return moves.some(np.lexsort([moves.letters, moves.parents]))


def _word(layers: list[_Pairs]) -> list[int]:
    """The word that leads to the last layer's first pair."""
    word, at = [], 0
    for layer in layers[:0:-1]:
        word.append(int(layer.letters[at]))
        at = layer.parents[at]
    return word[::-1]


def as_boxes(
    program: Program, monitor: Monitor, graph: StateGraph, states: Array, watching: Array
) -> Reached:
    """A box of one point for each of these states, at that state of the monitor."""
    system, steps = watched_of(program, monitor, graph.steps.bits, exact=True), graph.steps
    ends = np.empty((len(states), len(steps.variables), 2), object)
    for column, variable in enumerate(map(steps.variables.index, system.encoding.variables)):
        numbers, inverse = np.unique(graph.states[states, variable], return_inverse=True)
        values = np.fromiter((End(steps.value(variable, x)) for x in numbers.tolist()), object)
        ends[:, column] = values[inverse, None]
    fineness = len(steps.letters)  # no two letters then share a group
    no_letters = LetterBoxes(*np.empty((2, 0), np.int64))
    return Reached(system, no_letters, ends, watching, 1, False, NO_EDGES, 0, fineness)
