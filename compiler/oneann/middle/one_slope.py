"""One slope for all pieces, as cut refinement, Theorem 4 and a network's self-loop need.

A *reset*, a piece that sends its whole guard to one value c, can take any slope w. If c is 0 or 1,
saturation makes it. Otherwise the piece saturates y at 0 and the control state remembers c. The
next letter's result is then a known number, which an offset writes into y. So there is at most one
more control state for each reset.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from oneann.machines.registers.pieces import Affine, Piece, Step, piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.combine import Branch, crawl_with_keys
from oneann.middle.program_lowering import Lowered
from oneann.middle.variable_roles import NotLowerableError
from oneann.numbers.intervals import AT, UNIT, Cut, point
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.errors import listed
from oneann.support.limits import Limits


class _Holding(NamedTuple):
    """A control state of the result."""

    state: int
    held: Real | None = None
    """The value that y would have, if the control state remembers it. Then y is 0."""


def with_one_slope(lowered: Lowered, limits: Limits) -> Lowered:
    """The same language with one slope. Raises NotLowerableError if two pieces that matter, and are
    no resets, differ in slope."""
    automaton, register = lowered.automaton, lowered.register
    if register is None:
        return lowered
    slope = _common_slope(automaton)

    def branches(control: _Holding, letter: int) -> Iterator[Branch[_Holding]]:
        step = automaton.step(control.state, letter)
        if control.held is not None:
            piece = piece_at(step, Cut(control.held, AT))
            update = Affine(slope, piece.apply(control.held))
            yield UNIT, _Holding(piece.target), piece.output, update
            return
        for piece in step:
            if piece.update.slope == slope or automaton.ignores_register(piece.target):
                offset, held = piece.offset, None
            else:
                offset, held = _reset(piece, step, slope)
            yield piece.guard, _Holding(piece.target, held), piece.output, Affine(slope, offset)

    def known(control: _Holding) -> Mapping[int, Real]:
        values = lowered.controls[control.state]
        if control.held is None or register in values:
            return values
        return {**values, register: lowered.scale.slope * control.held + lowered.scale.offset}

    start = _Holding(0, ZERO if register in lowered.controls[0] else None)
    alphabet, empty = automaton.alphabet, automaton.accepts_empty
    result, keys = crawl_with_keys(alphabet, start, empty, branches, limits)
    return lowered._replace(automaton=result, controls=tuple(map(known, keys)))


def _common_slope(automaton: RegisterAutomaton) -> Real:
    """The slope of the pieces whose result matters; failing those, of any that is no reset."""
    moving = [
        piece
        for _, _, piece in automaton.pieces()
        if piece.update.slope and not piece.image(piece.guard).is_point
    ]
    slopes = {p.update.slope for p in moving if not automaton.ignores_register(p.target)}
    if len(slopes) > 1:
        raise NotLowerableError(
            f"its step has {len(slopes)} slopes besides resets ({listed(sorted(slopes))})"
        )
    return slopes.pop() if slopes else moving[0].update.slope if moving else ZERO


def _reset(piece: Piece, step: Step, slope: Real) -> tuple[Real, Real | None]:
    """The offset that does a reset's work with this slope, and the value to remember, if any."""
    value = piece.image(piece.guard).lower.point
    for other in step:  # a clip is its neighbour's saturation, and the two pieces then join
        if other.update.slope == slope and other.image(piece.guard) == point(value):
            return other.offset, None
    if piece.guard.is_point or not slope:
        return value - slope * piece.guard.lower.point, None
    if value == ONE:
        return ONE - min(slope, ZERO), None
    return -max(slope, ZERO), value or None
