"""Guards that are single points, and the steps between the values that can lead to one."""

from collections.abc import Iterator
from typing import NamedTuple

from oneann.machines.registers.pieces import Piece, piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.moves import zones
from oneann.numbers.intervals import AT, BOTTOM, TOP, Cut
from oneann.numbers.real import ZERO, Real

ESCAPE_COST = 8
"""A test for an escape takes minimal polynomials, and counts as this many steps."""


class Place(NamedTuple):
    state: int
    value: Real


def guard_points(automaton: RegisterAutomaton) -> list[Place]:
    """The guards that are single points strictly between 0 and 1."""
    pieces = automaton.pieces()
    return [Place(q, piece.guard.lower.point) for q, _, piece in pieces if is_inner_point(piece)]


def is_inner_point(piece: Piece) -> bool:
    return piece.guard.is_point and piece.guard.lower != BOTTOM and piece.guard.upper != TOP


def origins(automaton: RegisterAutomaton) -> list[Place]:
    """The guards' points if the register contracts, and else the start and the saturations."""
    if automaton.contracts:
        return guard_points(automaton)
    return [Place(0, ZERO)] + [
        Place(piece.target, value)
        for _, _, piece in automaton.pieces()
        for _, value in zones(piece)
        if value is not None
    ]


def neighbours(automaton: RegisterAutomaton, place: Place) -> Iterator[Place]:
    """One step away without saturating: backwards if the register contracts, and else forwards."""
    (state, value), slope = place, automaton.slope
    if automaton.contracts:
        for source, _, piece in automaton.incoming[state]:
            if piece.guard.holds(earlier := (value - piece.offset) / slope):
                yield Place(source, earlier)
    else:
        for piece in (piece_at(step, Cut(value, AT)) for step in automaton.steps[state]):
            if 0 <= (later := slope * value + piece.offset) <= 1:
                yield Place(piece.target, later)


def base_and_digits(automaton: RegisterAutomaton) -> tuple[Real, list[Real]]:
    """r ↦ base·r − digit goes to a neighbour. More digits send to 0 what must follow no escape:
    1 if the register contracts, and else the guards' points."""
    slope = automaton.slope
    if automaton.contracts:
        return 1 / slope, [*automaton.digits, 1 / slope]
    digits = {-piece.offset for _, _, piece in automaton.pieces()}
    return slope, [*digits, *{slope * y for _, y in guard_points(automaton)}]
