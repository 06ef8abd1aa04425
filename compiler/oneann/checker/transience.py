"""The proof that a language is regular because y matters only for a bounded time, and its check.

A slow leak that drifts past its thresholds once has a DFA with astronomically many states. This
proof has a few cells, however slow the drift is.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from oneann.checker.premises import (
    is_within,
    linear_image,
    require,
    require_interval,
    require_states,
)
from oneann.machines.registers.pieces import Piece
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import UNIT, Interval, overlapping, point, union
from oneann.numbers.real import ZERO, Real
from oneann.support.errors import counted
from oneann.support.limits import Budget


class SettledCell(NamedTuple):
    """All values in the cells of one label have the same residual language."""

    state: int
    interval: Interval
    label: int


class TransientCell(NamedTuple):
    """The rank of a value, direction·y + potential, falls at each step between such cells."""

    state: int
    interval: Interval
    direction: int
    potential: Real

    def rank(self, value: Real) -> Real:
        return self.direction * value + self.potential


@dataclass(frozen=True, repr=False)
class Transience:
    """The cells hold every reachable value, and finitely many of those are in transient ones."""

    settled: tuple[SettledCell, ...]
    transient: tuple[TransientCell, ...]

    @property
    def reason(self) -> str:
        settled = f"it matters only in which of {counted(len(self.settled), 'interval')} it lies."
        if not self.transient:
            return f"Of the analog value, {settled}"
        return (
            f"The analog value drifts through {counted(len(self.transient), 'interval')} in a "
            "bounded number of steps, so it takes finitely many values there. Everywhere else, "
            + settled
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": "transient values",
            "settled": [c._asdict() | {"interval": str(c.interval)} for c in self.settled],
            "transient": [
                c._asdict() | {"interval": str(c.interval), "potential": str(c.potential)}
                for c in self.transient
            ],
        }


class Passage(NamedTuple):
    """A letter sends these values of a cell into one cell of the piece's target."""

    letter: int
    piece: Piece
    values: Interval
    position: int


def passages(
    automaton: RegisterAutomaton,
    cells: Mapping[int, Sequence[Interval]],
    state: int,
    cell: Interval,
    budget: Budget,
) -> Iterator[Passage]:
    """Each state's cells are disjoint and in ascending order."""
    for letter, step in enumerate(automaton.steps[state]):
        for piece in step:
            if not (part := piece.guard.meet(cell)).is_empty:
                for position in overlapping(cells[piece.target], piece.image(part)):
                    budget.spend(4, part.lower.point.bits)
                    values = part.meet(piece.pull_back(cells[piece.target][position]))
                    yield Passage(letter, piece, values, position)


def check_transience(automaton: RegisterAutomaton, proof: Transience, budget: Budget) -> None:
    """Settled cells are the states of a finite automaton, except that a label that has only one
    point may lead anywhere. So runs enter the transient cells at finitely many values. The rank is
    bounded, and falls by at least a fixed amount, so they leave after a bounded time."""
    cells: dict[int, list[SettledCell | TransientCell]] = defaultdict(list)
    listed: list[SettledCell | TransientCell] = [*proof.settled, *proof.transient]
    for cell in sorted(listed, key=lambda cell: cell.interval):
        require_states(automaton, [cell.state])
        require_interval(cell.interval)
        cells[cell.state].append(cell)
    intervals = defaultdict(list, {q: [cell.interval for cell in row] for q, row in cells.items()})
    _check_invariant(automaton, intervals)
    sizes = Counter(cell.label for cell in proof.settled)
    moves: dict[tuple[int, int], tuple[bool, int]] = {}
    for cell in listed:
        for way in passages(automaton, intervals, cell.state, cell.interval, budget):
            target = cells[way.piece.target][way.position]
            if isinstance(cell, TransientCell):
                if isinstance(target, TransientCell):
                    linear_image(way.piece, way.values)
                    ends = (end.point for end in way.values)
                    falls = all(target.rank(way.piece.apply(y)) < cell.rank(y) for y in ends)
                    require(falls, "the rank does not fall")
            elif sizes[cell.label] > 1 or not cell.interval.is_point:
                move = (way.piece.output, target.label) if isinstance(target, SettledCell) else None
                agrees = move and move == moves.setdefault((cell.label, way.letter), move)
                require(agrees, "the values of one label behave differently")


def _check_invariant(automaton: RegisterAutomaton, cells: Mapping[int, Sequence[Interval]]) -> None:
    covers = defaultdict(list, {state: union(row) for state, row in cells.items()})
    require(is_within(covers[0], point(ZERO)), "the start is in no cell")
    for row in cells.values():
        in_order = all(a.upper <= b.lower for a, b in pairwise(row))
        require(in_order and all(c.meet(UNIT) == c for c in row), "cells overlap or leave [0,1]")
    for state, _, piece in automaton.pieces():
        for part in (piece.guard.meet(values) for values in covers[state]):
            is_kept = part.is_empty or is_within(covers[piece.target], piece.image(part))
            require(is_kept, "y leaves the cells")
