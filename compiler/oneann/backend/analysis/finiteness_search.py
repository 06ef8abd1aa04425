"""A checked proof that a register automaton's language is regular, with no DFA."""

from contextlib import suppress

from oneann.backend.analysis.transience_search import find_transience
from oneann.checker.argument_check import check
from oneann.checker.finiteness import FiniteCuts, FiniteValues, PisotBase, RegularityProof
from oneann.checker.transience import Transience
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.finite_registers import has_finite_values, has_pisot_base
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering


def by_its_numbers(automaton: RegisterAutomaton) -> FiniteValues | PisotBase | None:
    """A proof from the slope, offsets and thresholds alone. The test is the checker's own."""
    if has_finite_values(automaton):
        return FiniteValues(automaton.slope)
    return PisotBase(1 / automaton.slope) if has_pisot_base(automaton) else None


def by_transience(automaton: RegisterAutomaton, limits: Limits) -> Transience | None:
    if proof := find_transience(automaton, limits):
        check(automaton, proof, limits)
    return proof


def regularity_proof(automaton: RegisterAutomaton, limits: Limits) -> RegularityProof:
    """A proof of any kind. Raises LimitError if none is found, though there may be a DFA."""
    with suppress(LimitError):
        if proof := by_its_numbers(automaton) or by_transience(automaton, limits):
            return proof
    return by_finite_cuts(automaton, limits)


def by_finite_cuts(automaton: RegisterAutomaton, limits: Limits) -> FiniteCuts:
    """All pull-backs of the thresholds. They run out whenever Theorem 6 applies, for its digits and
    thresholds include the automaton's. Raises LimitError."""
    budget, base = Budget(limits, "pulling back the thresholds"), 1 / automaton.slope
    points = Numbering(*(cut.point for cut in automaton.thresholds))
    for point in points:
        budget.spend(len(automaton.digits), point.bits)
        for digit in automaton.digits:
            if 0 <= (earlier := base * point - digit) <= 1:
                points(earlier)
    proof = FiniteCuts(tuple(points))
    check(automaton, proof, limits)
    return proof
