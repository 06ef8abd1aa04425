"""Turns guards that are single points into finite control: "the value is exactly c".

Cut refinement pulls such a point back for ever, although y may equal only finitely many of the
results. A remainder that escapes is never followed by 0 or 1, and so:

- if the register contracts, y never equals a pull-back that escapes, for every value of y comes
  from 0 or 1;
- if it expands, no value after one that escapes is a guard's point, until y saturates.

Either way the values on the way to a point are those that do not escape. They are finitely many
unless a conjugate of w lies on the unit circle, and the control can remember them.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from oneann.expansions.escape import Numeration
from oneann.machines.register import Piece, RegisterAutomaton, Step, piece_at
from oneann.middle.combine import Branch, crawl
from oneann.middle.simplify import pruned
from oneann.numbers.intervals import AT, BOTTOM, TOP, UNIT, Cut, Interval, saturation_zones
from oneann.numbers.real import ZERO, Real
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_ESCAPE_COST = 8
"""A test for an escape takes minimal polynomials, and counts as this many steps."""


class _Place(NamedTuple):
    state: int
    value: Real


class _Control(NamedTuple):
    state: int
    value: Real | None
    """None if y cannot come to a guard's point without saturating first."""


def has_point_guards(automaton: RegisterAutomaton) -> bool:
    return abs(automaton.slope) not in (0, 1) and bool(_points(automaton))


def without_point_guards(automaton: RegisterAutomaton, limits: Limits) -> RegisterAutomaton:
    """The same language, with no guard that is a point strictly between 0 and 1."""
    budget = Budget(limits, "listing the values that lead to an exact threshold")
    tracked = (_pull_backs if automaton.contracts else _forerunners)(automaton, budget)

    def place(state: int, value: Real | None) -> _Control:
        return _Control(state, value if (state, value) in tracked else None)

    def moves(at: _Control, letter: int) -> Iterator[Branch[_Control]]:
        step = automaton.step(at.state, letter)
        if at.value is not None:
            piece = piece_at(step, Cut(at.value, AT))
            following = place(piece.target, piece.apply(at.value))
            yield UNIT, following, piece.output, piece.update
            return
        for piece in _widened(step):
            for zone, value in saturation_zones(*piece.update):
                following = place(piece.target, value)
                yield zone.meet(piece.guard), following, piece.output, piece.update

    return pruned(crawl(automaton.alphabet, place(0, ZERO), automaton.accepts_empty, moves, limits))


def _is_inner_point(piece: Piece) -> bool:
    return piece.guard.is_point and piece.guard.lower != BOTTOM and piece.guard.upper != TOP


def _points(automaton: RegisterAutomaton) -> list[_Place]:
    pieces = automaton.pieces()
    return [_Place(q, piece.guard.lower.point) for q, _, piece in pieces if _is_inner_point(piece)]


def _widened(step: Step) -> list[Piece]:
    """The piece below each point takes it over."""
    pieces: list[Piece] = []
    for piece in step:
        if _is_inner_point(piece):
            below = pieces.pop()
            pieces.append(below._replace(guard=Interval(below.guard.lower, piece.guard.upper)))
        else:
            pieces.append(piece)
    return pieces


def _pull_backs(automaton: RegisterAutomaton, budget: Budget) -> set[_Place]:
    """The points, and their pull-backs up to those that escape."""
    # The last digit sends 1 to 0, so neither of them follows an escape.
    numeration = Numeration(1 / automaton.slope, [*automaton.digits, 1 / automaton.slope])
    places, kept = Numbering(*_points(automaton)), set()
    for state, value in places:
        budget.spend(_ESCAPE_COST + len(automaton.incoming[state]), value.bits)
        if not numeration.escape(value):
            kept.add(_Place(state, value))
            for source, _, piece in automaton.incoming[state]:
                if piece.guard.holds(earlier := (value - piece.offset) / automaton.slope):
                    places(_Place(source, earlier))
    return kept


def _forerunners(automaton: RegisterAutomaton, budget: Budget) -> set[_Place]:
    """The values that lead to a point without saturating, from the start or from a saturation."""
    points, slope = _points(automaton), automaton.slope
    resets = [
        _Place(piece.target, value)
        for _, _, piece in automaton.pieces()
        for zone, value in saturation_zones(*piece.update)
        if value is not None and not zone.meet(piece.guard).is_empty
    ]
    # With these digits, r ↦ w·r − digit is a step, or it sends a guard's point to 0.
    digits = {-piece.offset for _, _, piece in automaton.pieces()}
    numeration = Numeration(slope, [*digits, *{slope * y for _, y in points}])
    places, sources = Numbering(_Place(0, ZERO), *resets), defaultdict(list)
    for at in places:
        budget.spend(_ESCAPE_COST + len(automaton.alphabet), at.value.bits)
        for step in () if numeration.escape(at.value) else automaton.steps[at.state]:
            piece = piece_at(step, Cut(at.value, AT))
            if 0 <= (following := slope * at.value + piece.offset) <= 1:
                places(_Place(piece.target, following))
                sources[piece.target, following].append(at)
    leading = Numbering(*(at for at in points if at in places))
    for at in leading:
        for source in sources[at]:
            leading(source)
    return set(leading)
