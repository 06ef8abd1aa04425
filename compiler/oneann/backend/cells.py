"""The cells between the cuts that have been found so far, and the machine on them."""

from itertools import groupby

import numpy as np

from oneann.automata.minimize import classes
from oneann.automata.reachable import breadth_first, tagged_dfa
from oneann.backend.sharpness import sharpened_labels
from oneann.backend.solution import output_labels, quotient
from oneann.languages.dfa import Dfa
from oneann.machines.register import RegisterAutomaton
from oneann.numbers.intervals import BOTTOM, TOP, Interval
from oneann.orbits.orbit import Edge, Orbit
from oneann.support.kernels import Array, Buffer, kernel
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering
from oneann.support.progress import report


class Cuts:
    """The orbit of the guards' cuts. Node q is the cut below 0 in control state q."""

    def __init__(self, automaton: RegisterAutomaton, limits: Limits) -> None:
        self.automaton, slope = automaton, automaton.slope
        base = 1 / slope
        self.seeds = seeds = Numbering(*((state, BOTTOM) for state in range(len(automaton.steps))))
        edges, pieces = [], []
        for target, incoming in enumerate(automaton.incoming):
            for state, letter, (guard, _, output, (_, offset)) in incoming:
                edges.append(
                    Edge(target, guard.image(slope, offset), letter, state, -offset * base)
                )
                upper = -1 if guard.upper == TOP else seeds((state, guard.upper))
                pieces.append((seeds((state, guard.lower)), upper, state, letter, target, output))
        self.pieces = np.array(pieces, np.int64)
        letters = len(automaton.alphabet)
        self.orbit = Orbit(base, edges, seeds.keys, letters, True, limits, "pulling back the cuts")


class Cells:
    """Cell i lies just above the i-th cut. The machine has the reachable cells, in order."""

    def __init__(self, cuts: Cuts) -> None:
        self._automaton, self._orbit = automaton, orbit = cuts.automaton, cuts.orbit
        report("sorting the cuts", len(orbit))
        self._order = order = orbit.ascending()
        guards = np.flatnonzero(order < len(cuts.seeds))
        is_coarse = None if orbit.expanded.all() else orbit.expanded[order]
        moves = _table(cuts, order, guards, is_coarse)
        self._reached, self._unmerged = _reachable(automaton, moves, is_coarse)
        self._moves = moves = _restricted(moves, self._reached)
        self.reachable = len(moves)
        report("minimising", len(moves))
        inner = guards[:0] if is_coarse is None else np.flatnonzero(~is_coarse[self._reached])
        labels: Array | None
        if len(inner):
            labels = output_labels(moves)
        else:
            sizes = np.add.reduceat(self._reached, guards, dtype=np.int32)
            labels = sharpened_labels(moves, sizes, np.cumsum(order[guards] < len(automaton.steps)))
        self._merged = merged = (
            None if labels is None else classes(moves >> 1, labels, hashed=not len(inner))
        )
        self.classes = len(moves) if merged is None else int(merged.max()) + 1
        self.dormant = order[self._reached][inner] if len(inner) else inner
        """The reachable cuts that have not been pulled back."""
        self.separating = self.dormant[
            slice(None) if merged is None else merged[inner] != merged[inner - 1]
        ]
        """Those of them that lie between different classes. With none, the machine is exact."""

    def dfa(self) -> Dfa:
        if self._merged is None and self._unmerged is not None:
            return self._unmerged
        return quotient(self._automaton, self._moves, self._merged)

    def intervals(self) -> list[tuple[int, Interval]]:
        """Each reachable cell, after its control state."""
        places = self._orbit.places[self._order].tolist()
        return [
            self._span(places, cell, cell + 1) for cell in np.flatnonzero(self._reached).tolist()
        ]

    def gaps(self, share: float) -> list[tuple[int, Interval]]:
        """The unreachable intervals that each hold at least that share of the cuts."""
        places, found, cell = self._orbit.places[self._order].tolist(), [], 0
        for (_, reached), run in groupby(zip(places, self._reached.tolist(), strict=True)):
            start, cell = cell, cell + len(list(run))
            if not reached and cell - start >= share * len(places):
                found.append(self._span(places, start, cell))
        return found

    def _span(self, places: list[int], start: int, end: int) -> tuple[int, Interval]:
        is_last = places[end : end + 1] != [places[start]]
        upper = TOP if is_last else self._orbit.cut(self._order[end])
        return places[start], Interval(self._orbit.cut(self._order[start]), upper)


def _table(cuts: Cuts, order: Array, guards: Array, is_coarse: Array | None) -> Array:
    orbit, letters = cuts.orbit, len(cuts.automaton.alphabet)
    rank = np.empty(len(guards), np.int64)
    rank[order[guards]] = guards
    state_starts = np.append(rank[: len(cuts.automaton.steps)], len(order))
    lower, upper, state, letter, target, output = cuts.pieces.T
    coarse = np.zeros(0, np.intp) if is_coarse is None else np.flatnonzero(is_coarse)
    base = state_starts if is_coarse is None else np.searchsorted(coarse, state_starts)
    direction = cuts.automaton.slope.sign()
    first_image = (
        base[target] + orbit.tallies[:, 0] - 1 + (orbit.tallies[:, 1] if direction < 0 else 0)
    )
    ends = np.where(upper < 0, state_starts[state + 1], rank[upper])
    runs = np.column_stack([rank[lower], ends, letter, first_image, output]).ravel()
    moves = np.empty((len(order), letters), np.int32)
    _sweep(runs, order, orbit.links.ravel(), letters, direction, coarse, moves.ravel())
    return moves


def _reachable(
    automaton: RegisterAutomaton, moves: Array, is_coarse: Array | None
) -> tuple[Array, Dfa | None]:
    """Whether each cell is reached. With no cut left to pull back, the search gives a DFA too."""
    reached, dfa = np.zeros(len(moves), np.bool_), None
    if is_coarse is None:
        dfa, visited = tagged_dfa(automaton.alphabet, moves, 0, automaton.accepts_empty)
    else:
        next_in_run = np.arange(len(moves), dtype=np.int32)
        next_in_run[:-1] += ~is_coarse[1:]
        visited, _ = breadth_first(np.column_stack([moves >> 1, next_in_run]), 0)
    reached[visited] = True
    return reached, dfa


def _restricted(moves: Array, reached: Array) -> Array:
    if reached.all():
        return moves
    ranks = np.cumsum(reached, dtype=np.int32)
    kept = np.empty((int(ranks[-1]), moves.shape[1]), np.int32)
    _compact(moves.ravel(), moves.shape[1], reached, ranks, kept.ravel())
    return kept


@kernel(cost=lambda moves, *_: len(moves) // 4)
def _compact(moves: Buffer, letters: int, reached: Buffer, ranks: Buffer, kept: Buffer) -> None:
    for cell in range(len(reached)):
        if reached[cell]:
            for letter in range(letters):
                move = moves[cell * letters + letter]
                kept[(ranks[cell] - 1) * letters + letter] = 2 * ranks[move >> 1] - 2 + (move & 1)


@kernel(cost=lambda *arguments: len(arguments[-1]) // 3)
def _sweep(
    runs: Buffer,
    order: Buffer,
    links: Buffer,
    letters: int,
    direction: int,
    coarse: Buffer,
    moves: Buffer,
) -> None:
    """Within a piece, the image moves on by one coarse cell at each cut that its letter made."""
    for at in range(0, len(runs), 5):
        letter, image, output = runs[at + 2], runs[at + 3], runs[at + 4]
        for cell in range(runs[at], runs[at + 1]):
            image += direction * (links[order[cell] * letters + letter] != 0)
            moves[cell * letters + letter] = 2 * (coarse[image] if len(coarse) else image) + output
