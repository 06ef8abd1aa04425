"""A DFA that is right about every word up to a given length, for any language.

Câmpeanu, Sântean and Yu (2001) study such DFAs. The language's own DFA is one, if it is found.
Otherwise its membership test is unrolled, and runs that cannot be told apart in the letters that
are left are merged.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.reachable import trimmed
from oneann.backend.analysis.regularity import Guess, minimal_dfa
from oneann.checker.proofs import NotRegularError
from oneann.machines.registers.pieces import piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import has_tanh
from oneann.middle.lowering import lower
from oneann.numbers.intervals import AT, UNIT, Cut, Interval
from oneann.numbers.real import ZERO, Real
from oneann.support.errors import InputError, LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_FIRST_TURNS = (
    Limits(max_states=20_000, max_control_states=2_000, max_steps=10_000),
    Limits(max_states=500_000, max_control_states=50_000, max_steps=50_000),
)
"""Compiling or unrolling may be far the quicker, so both are first tried with little effort."""
_STEPS_A_MOVE = 4
"""A move is exact arithmetic and a search among the known runs."""


def dfa_up_to(language: Language, longest: int, limits: Limits, guess: Guess | None = None) -> Dfa:
    """Right up to `longest` letters, and numbered breadth-first. Raises LimitError."""
    if isinstance(given := unwrapped(language), Dfa):
        return trimmed(given.over(language.alphabet))
    if has_tanh(language):  # its runs have no exact states to merge
        return minimal_dfa(language, limits, guess=guess)
    may_be_regular = True
    for some in dict.fromkeys([*map(limits.within, _FIRST_TURNS), limits]):
        try:
            if may_be_regular:
                return minimal_dfa(language, some, guess=guess)
        except NotRegularError:
            may_be_regular = False
        except (LimitError, InputError):  # what cannot be compiled can still be run
            pass
        try:
            return unrolled(language, longest, some)
        except LimitError as error:
            obstacle = error
    raise LimitError(f"{obstacle}, or ask for shorter words")


def unrolled(language: Language, longest: int, limits: Limits) -> Dfa:
    budget = Budget(limits, f"following the words of up to {longest:,} letters")
    try:
        automaton = lower(language, limits)
    except (LimitError, InputError):
        automaton = None
    if automaton:
        return _by_intervals(automaton, longest, budget)
    return _by_states(language, longest, budget)


def _by_states(language: Language, longest: int, budget: Budget) -> Dfa:
    """The states of the membership test, so only runs that meet are merged. One that `longest`
    letters first reach leads only to itself."""
    states = Numbering(language.initial_state())
    table: list[list[int]] = []
    for _ in range(longest):
        for state in states.keys[len(table) :]:
            budget.spend(_STEPS_A_MOVE * len(language.alphabet))
            moved = (
                None if state is None else language.next_state(state, x) for x in language.alphabet
            )
            table.append(list(map(states, moved)))
    table += [[i] * len(language.alphabet) for i in range(len(table), len(states))]
    final = [state is not None and language.is_accepting(state) for state in states]
    return Dfa.trusted(language.alphabet, np.array(table), np.array(final))


class _Visit(NamedTuple):
    control: int
    value: Real
    letters_left: int


class _SameFuture(NamedTuple):
    """Values of the register from which every word of the letters left takes the same pieces."""

    values: Interval
    row: int


def _by_intervals(automaton: RegisterAutomaton, longest: int, budget: Budget) -> Dfa:
    """Depth-first. A run's cell is the meet of the pull-backs of its successors' cells.

    A run that falls in a known cell is not followed. Near the start there are few runs, and near
    the end few cells, so the work is at most about the square root of the number of words. Where
    the pull-backs of a threshold do not branch, it is quadratic in the length.
    """
    cells: dict[tuple[int, int], list[_SameFuture]] = defaultdict(list)
    # State 2·r + b of the DFA has the moves of row r, and accepts if b is 1.
    rows: Numbering[tuple[int, ...]] = Numbering((0,) * len(automaton.alphabet))

    def cell_of(run: _Visit) -> Generator[_Visit, _SameFuture, _SameFuture]:
        """A recursion that is not on Python's stack: it yields a run, and is sent its cell."""
        if not run.letters_left:
            return _SameFuture(UNIT, 0)
        known, value = cells[run.control, run.letters_left], Cut(run.value, AT)
        at = bisect(known, value, key=lambda cell: cell.values.lower)
        if at and value < known[at - 1].values.upper:
            return known[at - 1]
        values, row = UNIT, []
        for step in automaton.steps[run.control]:
            budget.spend(_STEPS_A_MOVE, run.value.bits)
            piece = piece_at(step, value)
            after = yield _Visit(piece.target, piece.apply(run.value), run.letters_left - 1)
            values = values.meet(piece.pull_back(after.values))
            row.append(2 * after.row + piece.output)
        known.insert(at, cell := _SameFuture(values, rows(tuple(row))))
        return cell

    calls = [cell_of(_Visit(0, ZERO, longest))]
    answer: Any = None
    while calls:
        try:
            calls.append(cell_of(calls[-1].send(answer)))
            answer = None
        except StopIteration as returned:
            calls.pop()
            answer = returned.value
    table, final = np.array(rows.keys).repeat(2, axis=0), np.tile([False, True], len(rows))
    start = 2 * answer.row + automaton.accepts_empty
    return trimmed(Dfa.trusted(automaton.alphabet, table, final, start))
