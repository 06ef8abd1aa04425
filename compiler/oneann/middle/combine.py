"""Operations on register automata that leave one register."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from oneann.automata.product import Connective
from oneann.languages.dfa import Dfa
from oneann.languages.words import Alphabet
from oneann.machines.register import Affine, Piece, RegisterAutomaton, Step, coalesced, piece_at
from oneann.numbers.intervals import UNIT, Interval
from oneann.numbers.real import ZERO
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering
from oneann.support.progress import report

Key = TypeVar("Key", bound=Hashable)
Move = tuple[Interval, Key, bool, Affine]
"""A piece whose target has no number yet."""


def crawl(
    alphabet: Alphabet,
    start: Key,
    accepts_empty: bool,
    moves: Callable[[Key, int], Iterable[Move[Key]]],
    limits: Limits,
) -> RegisterAutomaton:
    """The automaton of all that `moves` reaches. Its guards may come in any order, or be empty."""
    states = Numbering(start)
    rows = []
    for key in states:
        limits.check_control_states(len(states), len(alphabet))
        row = []
        for letter in range(len(alphabet)):
            found = sorted((m for m in moves(key, letter) if not m[0].is_empty), key=lambda m: m[0])
            row.append(coalesced(Piece(g, states(t), out, update) for g, t, out, update in found))
        rows.append(tuple(row))
        if len(rows) % 1024 == 0:
            report("finding control states", len(states))
    return RegisterAutomaton(alphabet, tuple(rows), accepts_empty)


def attached(
    automaton: RegisterAutomaton,
    start: Key,
    accepts_empty: bool,
    follow: Callable[[Key, int, bool], tuple[Key, bool]],
    limits: Limits,
) -> RegisterAutomaton:
    """Add a finite control that reads each letter and output, and gives the new output."""

    def moves(key: tuple[int, Key], letter: int) -> Iterator[Move[tuple[int, Key]]]:
        for piece in automaton.step(key[0], letter):
            control, output = follow(key[1], letter, piece.output)
            yield piece.guard, (piece.target, control), output, piece.update

    return crawl(automaton.alphabet, (0, start), accepts_empty, moves, limits)


def with_dfa(
    automaton: RegisterAutomaton, dfa: Dfa, connective: Connective, limits: Limits
) -> RegisterAutomaton:
    def follow(state: int, letter: int, output: bool) -> tuple[int, bool]:
        target = dfa.transitions.item(state, letter)
        return target, connective(output, dfa.is_accepting(target))

    empty = connective(automaton.accepts_empty, dfa.is_accepting(dfa.start))
    return attached(automaton, dfa.start, empty, follow, limits)


def concatenated(automaton: RegisterAutomaton, dfa: Dfa, limits: Limits) -> RegisterAutomaton:
    """The DFA is started afresh after each accepted prefix."""
    finished = set(np.flatnonzero(dfa.dead_ends()[dfa.transitions].all(axis=1)).tolist())

    def follow(states: frozenset[int], letter: int, output: bool) -> tuple[frozenset[int], bool]:
        moved = [dfa.transitions.item(state, letter) for state in states] + [dfa.start] * output
        accepted = any(map(dfa.is_accepting, moved))
        return frozenset(moved) - finished, accepted

    start = frozenset([dfa.start] * automaton.accepts_empty)
    empty = automaton.accepts_empty and dfa.is_accepting(dfa.start)
    return attached(automaton, start, empty, follow, limits)


class _TwoRegistersError(Exception):
    pass


def mapped(
    automaton: RegisterAutomaton, preimages: Mapping[str, Sequence[str]], limits: Limits
) -> RegisterAutomaton | None:
    """The image under a morphism, if all the preimages that can still be accepted agree on y."""
    live = automaton.leading_to(lambda piece: piece.output)
    choices = [[automaton.letter_index[z] for z in group] for group in preimages.values()]

    def moves(states: frozenset[int], letter: int) -> Iterator[Move[frozenset[int]]]:
        steps = [automaton.step(state, choice) for state in states for choice in choices[letter]]
        for guard, pieces in _overlay(steps):
            going_on = [piece for piece in pieces if piece.target in live]
            offsets = {piece.offset for piece in going_on} or {ZERO}
            images = {guard.image(automaton.slope, offset) for offset in offsets}
            if len(offsets) > 1 and not (len(images) == 1 and images.pop().is_point):
                raise _TwoRegistersError
            targets = frozenset(piece.target for piece in going_on)
            yield (
                guard,
                targets,
                any(piece.output for piece in pieces),
                Affine(automaton.slope, min(offsets)),
            )

    start, empty = frozenset([0]), automaton.accepts_empty
    try:
        return crawl(tuple(preimages), start, empty, moves, limits)
    except _TwoRegistersError:
        return None


def _overlay(steps: Sequence[Step]) -> Iterator[tuple[Interval, list[Piece]]]:
    """The coarsest guards on which each step has one piece."""
    cuts = sorted({*UNIT, *(piece.guard.lower for step in steps for piece in step[1:])})
    for lower, upper in pairwise(cuts):
        yield Interval(lower, upper), [piece_at(step, lower) for step in steps]
