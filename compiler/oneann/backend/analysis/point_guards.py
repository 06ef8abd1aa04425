"""The search for the values that can lead to a guard that is a single point."""

from oneann.checker.exact_values import ExactValues
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.exact_points import (
    ESCAPE_COST,
    base_and_digits,
    guard_points,
    neighbours,
    origins,
)
from oneann.middle.expansions.escape import Numeration
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering


def has_point_guards(automaton: RegisterAutomaton) -> bool:
    return abs(automaton.slope) not in (0, 1) and bool(guard_points(automaton))


def find_exact_values(automaton: RegisterAutomaton, limits: Limits) -> ExactValues:
    """The values on the way to a guard's point, breadth-first, up to those that escape. That ends
    unless a conjugate of w lies on the unit circle. Raises LimitError."""
    budget = Budget(limits, "listing the values that lead to an exact threshold")
    numeration, places = Numeration(*base_and_digits(automaton)), Numbering(*origins(automaton))
    kept, escaping = [], []
    for place in places:
        budget.spend(ESCAPE_COST + len(automaton.alphabet), place.value.bits)
        if escape := numeration.escape(place.value):
            escaping.append((place.state, escape))
        else:
            kept.append(place)
            for neighbour in neighbours(automaton, place):
                places(neighbour)
    return ExactValues(tuple(kept), tuple(escaping))
