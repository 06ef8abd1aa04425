"""Operations on register automata that leave one register. The pieces may have any slopes.

Each is a product or subset construction on the control states alone, in time linear in the result.
It says where one state leads, and `crawl` or `attached` does the rest.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.automata.product import Connective
from oneann.automata.reachable import trimmed
from oneann.machines.registers.pieces import Affine, Piece, Step, coalesced, piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import UNIT, Interval
from oneann.numbers.real import ZERO
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering
from oneann.support.progress import report

Key = TypeVar("Key", bound=Hashable)
Branch = tuple[Interval, Key, bool, Affine]
"""A piece whose target has no number yet: the guard, the target, the output and the update."""

_STEPS_A_REPORT = 256
"""A step takes microseconds, so reports cost little and still come many times a second."""


def crawl(
    alphabet: Alphabet,
    start: Key,
    accepts_empty: bool,
    branches: Callable[[Key, int], Iterable[Branch[Key]]],
    limits: Limits,
) -> RegisterAutomaton:
    """The automaton of all that `branches` reaches. Guards may come in any order, or be empty."""
    return crawl_with_keys(alphabet, start, accepts_empty, branches, limits)[0]


def crawl_with_keys(
    alphabet: Alphabet,
    start: Key,
    accepts_empty: bool,
    branches: Callable[[Key, int], Iterable[Branch[Key]]],
    limits: Limits,
) -> tuple[RegisterAutomaton, list[Key]]:
    """The automaton that `branches` reaches, numbered breadth-first, and each state's key."""
    states = Numbering(start)

    def step(state: int, key: Key, letter: int) -> Step:
        if (state * len(alphabet) + letter + 1) % _STEPS_A_REPORT == 0:
            report("finding control states", len(states))
        found = list(branches(key, letter))
        if len(found) > 1:
            found = sorted((each for each in found if not _guard(each).is_empty), key=_guard)
        return coalesced(Piece(g, states(target), out, update) for g, target, out, update in found)

    rows = []
    for state, key in enumerate(states):
        limits.check_control_states(len(states), len(alphabet))
        rows.append(tuple(step(state, key, letter) for letter in range(len(alphabet))))
    return RegisterAutomaton(alphabet, tuple(rows), accepts_empty), states.keys


def _guard(branch: Branch[Key]) -> Interval:
    guard, _, _, _ = branch
    return guard


def attached(
    automaton: RegisterAutomaton,
    start: Key,
    accepts_empty: bool,
    follow: Callable[[Key, int, bool], tuple[Key, bool]],
    limits: Limits,
) -> RegisterAutomaton:
    """Add a finite control that reads each letter and output, and gives the new output.

    The guards and updates stay, so the states are found first, as plain numbers. A product that is
    past the limit is thus refused before any piece is made.
    """
    states, letters = Numbering((0, start)), len(automaton.alphabet)
    targets, outputs = [], []
    for done, (state, added) in enumerate(states):
        if done * letters % _STEPS_A_REPORT < letters:
            limits.check_control_states(len(states), letters)
            report("finding control states", len(states))
        for letter, step in enumerate(automaton.steps[state]):
            for piece in step:
                following, output = follow(added, letter, piece.output)
                targets.append(states((piece.target, following)))
                outputs.append(output)
    limits.check_control_states(len(states), letters)
    found = zip(targets, outputs, strict=True)

    def row(state: int) -> tuple[Step, ...]:
        report("finding control states", len(states))
        return tuple(
            coalesced([Piece(piece.guard, *next(found), piece.update) for piece in step])
            for step in automaton.steps[state]
        )

    rows = tuple(row(state) for state, _ in states)
    return RegisterAutomaton(automaton.alphabet, rows, accepts_empty)


def with_dfa(
    automaton: RegisterAutomaton, dfa: Dfa, connective: Connective, limits: Limits
) -> RegisterAutomaton:
    """The product, which accepts where `connective(automaton's answer, DFA's answer)` holds."""
    if len(dfa) > limits.max_control_states:  # each reachable state is in some state of the product
        limits.check_control_states(len(trimmed(dfa)), len(dfa.alphabet))

    def follow(state: int, letter: int, output: bool) -> tuple[int, bool]:
        target = dfa.transitions.item(state, letter)
        return target, connective(output, dfa.is_accepting(target))

    empty = connective(automaton.accepts_empty, dfa.is_accepting(dfa.start))
    return attached(automaton, dfa.start, empty, follow, limits)


def concatenated(automaton: RegisterAutomaton, dfa: Dfa, limits: Limits) -> RegisterAutomaton:
    """The DFA is started afresh after each accepted prefix, so the control holds a set of states.

    The set leaves out those from which every letter leads to a dead end.
    """
    finished = set(np.flatnonzero(dfa.dead_ends()[dfa.transitions].all(axis=1)).tolist())
    accepting = set(np.flatnonzero(dfa.is_final).tolist())
    columns = [column.data for column in dfa.transitions.T]

    def follow(states: tuple[int, ...], letter: int, output: bool) -> tuple[tuple[int, ...], bool]:
        moved = set(map(columns[letter].__getitem__, states))
        if output:
            moved.add(dfa.start)
        return tuple(sorted(moved - finished)), not accepting.isdisjoint(moved)

    start = (dfa.start,) * automaton.accepts_empty
    empty = automaton.accepts_empty and dfa.is_accepting(dfa.start)
    return attached(automaton, start, empty, follow, limits)


class _TwoRegistersError(Exception):
    """Two runs that may both be accepted have different values of y."""


def mapped(
    automaton: RegisterAutomaton, preimages: Mapping[str, Sequence[str]], limits: Limits
) -> RegisterAutomaton | None:
    """The image under a morphism, if all the preimages that can still be accepted agree on y.

    This is the subset construction: one value of y serves every control state of a subset.
    """
    live = automaton.leading_to(lambda piece: piece.output)
    choices = [[automaton.letter_index[z] for z in group] for group in preimages.values()]
    idle = Affine(min(automaton.slopes, default=ZERO), ZERO)

    def branches(states: frozenset[int], letter: int) -> Iterator[Branch[frozenset[int]]]:
        steps = [automaton.step(state, choice) for state in states for choice in choices[letter]]
        for guard, pieces in _overlay(steps):
            going_on = [piece for piece in pieces if piece.target in live]
            if not _agree(going_on, guard):
                raise _TwoRegistersError
            targets = frozenset(piece.target for piece in going_on)
            update = min((piece.update for piece in going_on), default=idle)
            yield guard, targets, any(piece.output for piece in pieces), update

    try:
        return crawl(tuple(preimages), frozenset([0]), automaton.accepts_empty, branches, limits)
    except _TwoRegistersError:
        return None


def _overlay(steps: Sequence[Step]) -> Iterator[tuple[Interval, list[Piece]]]:
    """The coarsest guards on which each step has one piece."""
    cuts = sorted({*UNIT, *(piece.guard.lower for step in steps for piece in step[1:])})
    for lower, upper in pairwise(cuts):
        yield Interval(lower, upper), [piece_at(step, lower) for step in steps]


def _agree(pieces: Sequence[Piece], values: Interval) -> bool:
    """Whether they have one update, or all send these values to one point."""
    if len({piece.update for piece in pieces}) <= 1:
        return True
    first, *others = {piece.image(values) for piece in pieces}
    return first.is_point and not others
