"""What letters do to values and intervals of a register automaton, exactly.

A function whose premise fails raises InvalidProofError, since its arguments may come from a proof.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, NamedTuple

from oneann.automata.languages.letters import Word
from oneann.machines.registers.pieces import Piece, coalesced
from oneann.machines.registers.register import Configuration, RegisterAutomaton
from oneann.numbers.intervals import AT, UNIT, Cut, Interval, overlapping, saturation_zones
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget
from oneann.support.requirements import require

LetterNumber = Annotated[int, "letter"]
"""A position in the alphabet. A saved proof has the letter itself in its place."""


def require_letters(automaton: RegisterAutomaton, letters: Iterable[int]) -> None:
    require(all(0 <= x < len(automaton.alphabet) for x in letters), "there is no such letter")


def is_within(intervals: Sequence[Interval], values: Interval) -> bool:
    """Whether one of these disjoint intervals, in ascending order, holds all the values."""
    return any(intervals[i].meet(values) == values for i in overlapping(intervals, values))


def spelt(automaton: RegisterAutomaton, word: Word) -> tuple[int, ...]:
    """The positions of the word's letters in the alphabet."""
    letters = tuple(automaton.letter_index.get(letter, -1) for letter in word)
    require_letters(automaton, letters)
    return letters


def after(automaton: RegisterAutomaton, word: Word, budget: Budget) -> Configuration:
    configuration = automaton.initial_state()
    for letter in spelt(automaton, word):
        budget.spend(1, configuration.value.bits)
        configuration = automaton.next_state(configuration, automaton.alphabet[letter])
    return configuration


def only_move(automaton: RegisterAutomaton, state: int, letter: int, values: Interval) -> Piece:
    """A piece with the target and the update that the letter has on all these values."""
    met = [p for p in automaton.step(state, letter) if not p.guard.meet(values).is_empty]
    require(len({(p.target, p.update) for p in met}) == 1, "a letter moves values differently")
    return met[0]


def linear_image(piece: Piece, values: Interval) -> Interval:
    """Where the piece's update sends the values, none of which may saturate."""
    image = Interval(*sorted(end.mapped(*piece.update) for end in values))
    require(image.meet(UNIT) == image, "a value saturates")
    return image


def zones(piece: Piece) -> Iterator[tuple[Interval, Real | None]]:
    """The parts of the guard that the piece sends to a given constant, or else moves linearly."""
    for zone, constant in saturation_zones(*piece.update):
        if not (part := zone.meet(piece.guard)).is_empty:
            yield part, constant


def motions(automaton: RegisterAutomaton) -> Iterator[tuple[int, int, Piece]]:
    """As `automaton.pieces()`, but neighbours that differ only in their output count as one."""
    for source, row in enumerate(automaton.steps):
        for letter, step in enumerate(row):
            for piece in coalesced(piece._replace(output=False) for piece in step):
                yield source, letter, piece


def beside(value: Real, side: int) -> Cut:
    """A number infinitely close to the value, which sorts beyond the cut on that side."""
    return Cut(value, 2 * side)


def moved(piece: Piece, near: Cut) -> Cut:
    """Where the piece sends a number, or one that is `beside` a number."""
    return min(max(near.mapped(*piece.update), Cut(ZERO, AT)), Cut(ONE, AT))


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
    """All the ways out of one cell. Each state's cells are disjoint and in ascending order."""
    for letter, step in enumerate(automaton.steps[state]):
        for piece in step:
            if not (part := piece.guard.meet(cell)).is_empty:
                for position in overlapping(cells[piece.target], piece.image(part)):
                    budget.spend(4, part.lower.point.bits)
                    values = part.meet(piece.pull_back(cells[piece.target][position]))
                    yield Passage(letter, piece, values, position)
