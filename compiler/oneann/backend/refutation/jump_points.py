"""Jumps: points at which some word is accepted from one side only, and their pull-backs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import floor
from typing import NamedTuple

from oneann.automata.languages.letters import Word
from oneann.machines.registers.pieces import piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.expansions.escape import Numeration
from oneann.middle.expansions.escape_proof import Escape
from oneann.middle.moves import beside, moved
from oneann.numbers.intervals import ABOVE, BELOW, Cut
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget

_PAIRS_A_BOX = 8
"""The search for a separating word gives up after this many pairs for each box along one side."""
_FOLLOWED = 2000
"""Pull-backs of one jump. Most of those outside the dense values soon have none of their own."""


class Jump(NamedTuple):
    state: int
    point: Real
    word: tuple[int, ...]
    """Accepted from only one side of the point."""


def breaks(automaton: RegisterAutomaton) -> list[tuple[int, Real]]:
    """The ends of guards, and where saturation starts. Every jump is pulled back from one."""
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
    """A word that is accepted from only one of the two values, if one is found.

    Breadth-first on both at once. It goes on from one pair in each box of side 1/fineness, and
    tells pairs apart by their sides too, since those decide at a tie.
    """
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


def escaping_jump(
    automaton: RegisterAutomaton,
    roots: Iterable[Jump],
    is_dense: Callable[[int, Real], bool],
    digits: Sequence[Real],
    budget: Budget,
) -> tuple[int, Escape, Word] | None:
    """A root, or a pull-back of one, that lies where the values are dense and escapes the digits.

    Returns its control state, the escape, and the word that tells its two sides apart.
    """
    numeration = Numeration(1 / automaton.slope, digits)
    for root in roots:
        for state, value, word in _pulled_into(automaton, root, is_dense, budget):
            if escape := numeration.escape(value):
                return state, escape, tuple(automaton.alphabet[letter] for letter in word)
    return None


def _pulled_into(
    automaton: RegisterAutomaton, root: Jump, is_dense: Callable[[int, Real], bool], budget: Budget
) -> Iterator[Jump]:
    """The root and its pull-backs, where they lie among the dense values. The search is
    breadth-first outside those, and depth-first inside, since an escape needs depth."""
    queue, seen = deque([root]), {(root.state, root.point)}
    if is_dense(root.state, root.point):
        yield root
    while queue and len(seen) < _FOLLOWED:
        later = queue.popleft()
        for source, letter, piece in automaton.incoming[later.state]:
            budget.spend(2, later.point.bits)
            value, (lower, upper) = (later.point - piece.offset) / automaton.slope, piece.guard
            if lower.point < value < upper.point and (source, value) not in seen:
                seen.add((source, value))
                jump = Jump(source, value, (letter, *later.word))
                if is_dense(source, value):
                    yield jump
                    queue.appendleft(jump)
                else:
                    queue.append(jump)
