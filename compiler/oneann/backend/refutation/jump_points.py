"""Jumps: points at which some word is accepted from one side only, and their pull-backs."""

from collections.abc import Iterator
from math import floor
from typing import NamedTuple

from oneann.machines.registers.pieces import piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.moves import beside, moved
from oneann.numbers.intervals import ABOVE, BELOW, Cut
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget

_PAIRS_A_BOX = 8
"""The search for a separating word gives up after this many pairs for each box along one side."""


class Jump(NamedTuple):
    state: int
    point: Real
    word: tuple[int, ...]
    """It tells the two sides of the point apart."""

    def pulled_back(self, source: int, letter: int, slope: Real, offset: Real) -> "Jump":
        """It is a jump if the letter has this update on both sides of its point."""
        return Jump(source, (self.point - offset) / slope, (letter, *self.word))


def breaks(automaton: RegisterAutomaton) -> list[tuple[int, Real]]:
    """Every jump is pulled back from the end of a guard, or from where saturation starts."""
    points: dict[tuple[int, Real], None] = {}
    for state, _, piece in automaton.pieces():
        saturating = [(end - piece.offset) / automaton.slope for end in (ZERO, ONE)]
        for value in [piece.guard.lower.point, *filter(piece.guard.holds, saturating)]:
            if 0 < value < 1:
                points[state, value] = None
    return list(points)


def jump_at(
    automaton: RegisterAutomaton, budget: Budget, state: int, value: Real, fineness: int
) -> Jump | None:
    sides = beside(value, BELOW), beside(value, ABOVE)
    word = separating_word(automaton, state, sides, fineness, budget)
    return Jump(state, value, word) if word else None


def separating_word(
    automaton: RegisterAutomaton, state: int, pair: tuple[Cut, Cut], fineness: int, budget: Budget
) -> tuple[int, ...] | None:
    """It is accepted from one of the two values only. Breadth-first on both at once,
    going on from one pair in each small box and with each pair of sides: those decide at a tie."""
    start = [(state, y) for y in pair]
    queue: list[tuple[list[tuple[int, Cut]], tuple[int, ...]]] = [(start, ())]
    seen = set()
    for sides, word in queue:
        if len(queue) > _PAIRS_A_BOX * fineness:
            break
        for letter in range(len(automaton.alphabet)):
            budget.spend(4, max(y.point.bits for _, y in sides))
            pieces = [piece_at(automaton.step(q, letter), y) for q, y in sides]
            if pieces[0].output != pieces[1].output:
                return (*word, letter)
            after = [(p.target, moved(p, y)) for p, (_, y) in zip(pieces, sides, strict=True)]
            box = tuple((q, floor(y.point * fineness), y.side) for q, y in after)
            if after[0] != after[1] and box not in seen:
                seen.add(box)
                queue.append((after, (*word, letter)))
    return None


def earlier_jumps(automaton: RegisterAutomaton, jump: Jump, budget: Budget) -> Iterator[Jump]:
    """Its pull-backs through one letter that lie strictly inside a guard."""
    for source, letter, piece in automaton.incoming[jump.state]:
        budget.spend(2, jump.point.bits)
        earlier = jump.pulled_back(source, letter, automaton.slope, piece.offset)
        if piece.guard.lower.point < earlier.point < piece.guard.upper.point:
            yield earlier
