"""Turns guards that are single points into finite control: "the value is exactly c".

Cut refinement pulls such a point back for ever, although y may equal only finitely many of the
results. A remainder that escapes is never followed by 0, and so:

- if the register contracts, y never equals a pull-back that escapes, for every value of y comes
  from 0 or 1;
- if it expands, no value after one that escapes is a guard's point, until y saturates.

Either way the values on the way to a point are among those that do not escape. The evidence lists
them, and the control can then remember them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from oneann.checker.premises import check_escape, require_states
from oneann.checker.schema import ArgumentRecord
from oneann.machines.registers.pieces import Piece, Step, piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.combine import Branch, crawl
from oneann.middle.exact_points import (
    ESCAPE_COST,
    Place,
    base_and_digits,
    guard_points,
    is_inner_point,
    neighbours,
    origins,
)
from oneann.middle.expansions.escape_proof import Escape
from oneann.numbers.intervals import AT, UNIT, Cut, Interval, saturation_zones
from oneann.numbers.real import ZERO, Real
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering
from oneann.support.requirements import require


@dataclass(frozen=True, repr=False)
class ExactValues(ArgumentRecord):
    """The `origins` are listed here, and so is each of the `neighbours` of a kept place."""

    kind = "exact values"

    kept: tuple[Place, ...]
    escaping: tuple[tuple[int, Escape], ...]
    """Each after its control state."""


def without_point_guards(
    automaton: RegisterAutomaton, evidence: ExactValues, limits: Limits
) -> RegisterAutomaton:
    """The same language with no `guard_points`. Raises InvalidProofError or LimitError."""
    _check(automaton, evidence, Budget(limits, "checking the exact values"))
    tracked = set(evidence.kept) if automaton.contracts else _before_points(automaton, evidence)

    def control(state: int, value: Real | None) -> tuple[int, Real | None]:
        """It forgets a value that cannot come to a guard's point without saturating first."""
        return state, value if (state, value) in tracked else None

    def branches(at: tuple[int, Real | None], letter: int) -> Iterator[Branch[Any]]:
        state, value = at
        step = automaton.step(state, letter)
        if value is not None:
            piece = piece_at(step, Cut(value, AT))
            yield UNIT, control(piece.target, piece.apply(value)), piece.output, piece.update
            return
        for guard, target, output, update in _widened(step):
            for zone, saturated in saturation_zones(*update):
                yield zone.meet(guard), control(target, saturated), output, update

    return crawl(automaton.alphabet, control(0, ZERO), automaton.accepts_empty, branches, limits)


def _check(automaton: RegisterAutomaton, evidence: ExactValues, budget: Budget) -> None:
    require(abs(automaton.slope) not in (0, 1), "nothing escapes with this slope")
    listed = {*evidence.kept, *(Place(q, escape.remainder) for q, escape in evidence.escaping)}
    require_states(automaton, (state for state, _ in listed))
    require(listed.issuperset(origins(automaton)), "an origin is missing")
    for place in evidence.kept:
        budget.spend(len(automaton.alphabet), place.value.bits)
        require(listed.issuperset(neighbours(automaton, place)), "a neighbour is missing")
    base, digits = base_and_digits(automaton)
    for _, escape in evidence.escaping:
        budget.spend(ESCAPE_COST, escape.remainder.bits)
        check_escape(base, digits, escape)


def _before_points(automaton: RegisterAutomaton, evidence: ExactValues) -> set[Place]:
    """The kept places that lead to a guard's point. Tracking the rest would only add states, and
    guards where y saturates."""
    sources = defaultdict(list)
    for place in evidence.kept:
        for following in neighbours(automaton, place):
            sources[following].append(place)
    leading = Numbering(*set(evidence.kept).intersection(guard_points(automaton)))
    for place in leading:
        for source in sources[place]:
            leading(source)
    return set(leading)


def _widened(step: Step) -> list[Piece]:
    """The piece below each point takes it over."""
    pieces: list[Piece] = []
    for piece in step:
        if is_inner_point(piece):
            below = pieces.pop()
            pieces.append(below._replace(guard=Interval(below.guard.lower, piece.guard.upper)))
        else:
            pieces.append(piece)
    return pieces
