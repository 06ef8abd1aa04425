"""The search for a proof that a register that expands has no DFA.

Choose test words whose answers change in every bucket of a grid, so that they cut [0,1] into short
cells. A letter is *safe* in a cell if it moves the cell and its look-alikes by one update. The
windows are the greatest set of cells in which some safe letter stays: a safety game, solved by
removing cells until none loses. Last, find a reachable value in them that escapes. Each round
doubles the grid, and costs about the square of its size.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from oneann.backend.refutation.jump_points import separating_word
from oneann.backend.refutation.sample_words import probing_words, reaching_words
from oneann.checker.proofs import ForwardWindow, SeparationProof
from oneann.machines.registers.pieces import Piece
from oneann.machines.registers.register import Configuration, RegisterAutomaton
from oneann.middle.acceptance import Acceptance
from oneann.middle.expansions.escape import Numeration
from oneann.middle.expansions.escape_proof import Escape
from oneann.middle.look_alikes import AnswerCells, cells_of
from oneann.middle.moves import beside, motions
from oneann.numbers.intervals import AT, BOTTOM, UNIT, Cut, Interval, overlapping, point
from oneann.numbers.real import Real, rational
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_RESOLUTIONS = (8, 16, 32, 64, 128, 256, 512)
"""Coarse grids come first, because they give proofs that are short enough to read."""
_SPANS = (16, 8, 4)
"""Buckets that a cell and its look-alikes may span, if not all of [0,1]. A short span separates
values that are equivalent but far apart; a long one forgives buckets that no test cuts."""
_FINER = 16
"""Reachable values are sampled more finely than the grid, since most cells are shorter."""
_FOLLOWED = 256
"""Steps from a value in the windows to one that escapes. Each multiplies a conjugate by |w′|, so
many are needed if that is near 1, as it is for the root of x⁵ − x − 1."""
_ENTRIES = 16
"""Values in the windows from which steps are followed. More help only if these are periodic."""

_Cell = tuple[int, int]
"""A control state, and a position among its cells."""


class _CellMove(NamedTuple):
    letter: int
    piece: Piece
    """With its guard cut down to the values that it moves without saturating."""
    image: range
    """The cells of the target that it may lead to."""


def find_separation_proof(
    automaton: RegisterAutomaton, limits: Limits
) -> Iterator[SeparationProof | None]:
    budget = Budget(limits, "the search for a proof that there is no DFA")
    acceptance, growth = Acceptance(automaton, budget), abs(automaton.slope)
    for resolution in _RESOLUTIONS:
        seeds = _at_guards(automaton, resolution, budget)
        tests = probing_words(automaton, acceptance, seeds, resolution, budget)
        cells = [cells_of(acceptance, state, tests) for state in range(len(automaton.steps))]
        moves = _moves(automaton, cells, budget)
        spans = (rational(min(buckets, resolution), resolution) for buckets in _SPANS)
        for distance in dict.fromkeys([growth, *(growth * span for span in spans)]):
            strategy = _staying(_safe(moves, cells, distance, growth, budget))
            if strategy and (start := _start(automaton, cells, strategy, resolution, budget)):
                word, cell, escape = start
                prefix, *named = (tuple(automaton.alphabet[x] for x in w) for w in (word, *tests))
                windows = _windows(cells, strategy, cell)
                yield SeparationProof(
                    automaton.alphabet, prefix, escape, windows, tuple(named), distance
                )
        yield None
    raise LimitError(f"no test words separate values that are 1/{_RESOLUTIONS[-1]} apart")


def _at_guards(
    automaton: RegisterAutomaton, resolution: int, budget: Budget
) -> Iterator[tuple[int, ...]]:
    """Words that tell apart the two sides of the cuts at which an update or a target changes."""
    for state, cut in dict.fromkeys((q, piece.guard.lower) for q, _, piece in motions(automaton)):
        pair = Cut(cut.point, AT), beside(*cut)
        if cut != BOTTOM and (word := separating_word(automaton, state, pair, resolution, budget)):
            yield word


def _moves(
    automaton: RegisterAutomaton, cells: Sequence[AnswerCells], budget: Budget
) -> dict[_Cell, list[_CellMove]]:
    """For each cell, the letters that move all of it by one update, without saturating."""
    moves = defaultdict(list)
    for state, letter, piece in motions(automaton):
        linear = piece._replace(guard=piece.guard.meet(UNIT.pulled_back(*piece.update)))
        for i in () if linear.guard.is_empty else overlapping(cells[state].intervals, linear.guard):
            cell = cells[state].intervals[i]
            budget.spend(4, cell.lower.point.bits)
            if linear.guard.meet(cell) == cell:
                image = overlapping(cells[piece.target].intervals, piece.image(cell))
                moves[state, i].append(_CellMove(letter, linear, image))
    return moves


def _safe(
    moves: Mapping[_Cell, list[_CellMove]],
    cells: Sequence[AnswerCells],
    distance: Real,
    growth: Real,
    budget: Budget,
) -> dict[_Cell, list[_CellMove]]:
    """The moves that are safe, for the cells whose look-alikes span at most distance/growth."""
    look_alikes, safe = [each.look_alikes(distance) for each in cells], {}
    for (state, i), options in moves.items():
        budget.spend(2)
        near = look_alikes[state][i]
        if growth * (near.upper.point - near.lower.point) <= distance:
            safe[state, i] = [move for move in options if move.piece.guard.meet(near) == near]
    return safe


def _staying(safe: Mapping[_Cell, list[_CellMove]]) -> dict[_Cell, _CellMove]:
    """The greatest set of cells that each have a move into that set, with the first such move."""
    users = defaultdict(list)
    for cell, options in safe.items():
        for move in options:
            for i in move.image:
                users[move.piece.target, i].append((cell, move))
    left = {cell: list(options) for cell, options in safe.items()}
    lost = [cell for cell in users if not left.get(cell)]
    for gone in lost:
        for cell, move in users.pop(gone, ()):
            if move in left[cell]:
                left[cell].remove(move)
                if not left[cell]:
                    lost.append(cell)
    return {cell: options[0] for cell, options in left.items() if options}


def _start(
    automaton: RegisterAutomaton,
    cells: Sequence[AnswerCells],
    strategy: Mapping[_Cell, _CellMove],
    resolution: int,
    budget: Budget,
) -> tuple[tuple[int, ...], _Cell, Escape] | None:
    """A word that leads to an escaping value in the windows, with its cell."""
    offsets = {move.piece.offset for move in strategy.values()}
    numeration = Numeration(automaton.slope, [-offset for offset in offsets])

    def cell_of(at: Configuration) -> _Cell:
        budget.spend(4, at.value.bits)
        return at.control, overlapping(cells[at.control].intervals, point(at.value)).start

    entries = 0
    for prefix, origin in reaching_words(automaton, _FINER * resolution, budget):
        at, word, path = origin, prefix, set[Configuration]()
        entries += cell_of(at) in strategy
        while (cell := cell_of(at)) in strategy and at not in path:
            if escape := numeration.escape(at.value):
                return word, cell, escape
            if entries > _ENTRIES or len(path) == _FOLLOWED:
                break
            path.add(at)
            letter = strategy[cell].letter
            at, word = automaton.next_state(at, automaton.alphabet[letter]), (*word, letter)
    return None


def _windows(
    cells: Sequence[AnswerCells], strategy: Mapping[_Cell, _CellMove], start: _Cell
) -> tuple[ForwardWindow, ...]:
    """The cells that the strategy reaches, with neighbours that it moves alike joined."""
    reached = Numbering(start)
    for cell in reached:
        for i in strategy[cell].image:
            reached((strategy[cell].piece.target, i))

    def run(entry: tuple[int, _Cell]) -> tuple[int, int, int, Piece]:
        rank, (state, i) = entry
        return state, i - rank, strategy[state, i].letter, strategy[state, i].piece

    windows = []
    for (state, _, letter, _), entries in groupby(enumerate(sorted(reached)), run):
        joined = [cells[state].intervals[i] for _, (_, i) in entries]
        windows.append(ForwardWindow(state, Interval(joined[0].lower, joined[-1].upper), letter))
    return tuple(windows)
