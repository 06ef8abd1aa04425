"""A checked proof that a register automaton's language is regular, with no DFA."""

from oneann.analysis.transience import find_transience
from oneann.certificates.checker import check
from oneann.certificates.finiteness import (
    FiniteCuts,
    FiniteValues,
    PisotBase,
    RegularityProof,
    has_finite_values,
    has_pisot_base,
)
from oneann.machines.register import RegisterAutomaton
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering
from oneann.support.searches import Search, first_answer


def by_its_numbers(automaton: RegisterAutomaton) -> FiniteValues | PisotBase | None:
    """These need no search: the test is the checker's own."""
    if has_finite_values(automaton):
        return FiniteValues(automaton.slope)
    return PisotBase(1 / automaton.slope) if has_pisot_base(automaton) else None


def regularity_proof(automaton: RegisterAutomaton, limits: Limits) -> RegularityProof:
    """Raises LimitError if none is found. The language may be regular even so."""
    searches = _transience(automaton, limits), _finite_cuts(automaton, limits)
    proof = by_its_numbers(automaton) or first_answer(searches)
    check(automaton, proof, limits)
    return proof


def _transience(automaton: RegisterAutomaton, limits: Limits) -> Search[RegularityProof]:
    yield find_transience(automaton, limits)


def _finite_cuts(automaton: RegisterAutomaton, limits: Limits) -> Search[RegularityProof]:
    """They run out whenever Theorem 6 applies, for its digits and thresholds include these."""
    budget, base = Budget(limits, "pulling back the thresholds"), 1 / automaton.slope
    points = Numbering(*(cut.point for cut in automaton.thresholds))
    for point in points:
        budget.spend(len(automaton.digits), point.bits)
        for digit in automaton.digits:
            if 0 <= (earlier := base * point - digit) <= 1:
                points(earlier)
    yield FiniteCuts(tuple(points))
