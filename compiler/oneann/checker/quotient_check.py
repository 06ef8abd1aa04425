"""Checks that a quotient of the language is a reversed cut language that is not context-free."""

from oneann.automata.languages.cut_language import CutLanguage, within
from oneann.checker.premises import check_escape, require_interval
from oneann.checker.proofs import CutProof, Remainders
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.acceptance import Acceptance
from oneann.middle.expansions.divergence import Divergence
from oneann.middle.moves import after, is_within, spelt
from oneann.numbers.intervals import closed, union
from oneann.numbers.real import ONE, Real
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering
from oneann.support.requirements import require


def check_cut_proof(automaton: RegisterAutomaton, proof: CutProof, budget: Budget) -> None:
    language = proof.language
    require(language.comparison != "equal", "Theorem 2 does not cover this comparison")
    _check_quotient(automaton, proof, budget)
    digits = list(set(language.digits.values()))
    _check_divergence(language, digits, proof.divergence, budget)
    if proof.remainders is None:
        is_strict = language.comparison in ("below", "above")
        require(is_strict, "at_most and at_least need the remainders of the threshold")
    else:
        _check_remainders(language, digits, proof.remainders, budget)


def _check_quotient(automaton: RegisterAutomaton, proof: CutProof, budget: Budget) -> None:
    """After prefix·x, y is its value after the prefix plus that of x reversed, and decides."""
    language, slope = proof.language, automaton.slope
    require(set(language.alphabet) == set(automaton.alphabet), "the cut language has other letters")
    require(language.base * slope == 1, "the base is not the inverse of the slope")
    require(proof.suffix, "the suffix is empty")
    suffix = spelt(automaton, proof.suffix)
    first, start, _ = after(automaton, proof.prefix, budget)
    low, high = (start + end for end in language.value_range)
    require(low >= 0 and high <= 1, "y may saturate")
    offsets = [slope * language.digits[x] + (1 - slope) * start for x in automaton.alphabet]
    values = closed(low, high)
    expected = union([within(values, (half.mapped(ONE, start) for half in language.half_lines))])
    states, acceptance = Numbering(first), Acceptance(automaton, budget)
    for state in states:
        for offset, step in zip(offsets, automaton.steps[state], strict=True):
            for piece in step:
                require(piece.offset == offset, "an offset is not the digit's")
                states(piece.target)
        accepted = union(part.meet(values) for part in acceptance.values(state, suffix))
        require(accepted == expected, "the cut does not decide")


def _check_divergence(
    language: CutLanguage, digits: list[Real], divergence: Divergence, budget: Budget
) -> None:
    """The threshold has an infinite expansion whose remainders never repeat."""
    remainder, covered = language.threshold, divergence.covered
    require(set(divergence.prefix) <= set(digits), "the expansion has a foreign digit")
    for digit in divergence.prefix:
        budget.spend(1, remainder.bits)
        remainder = language.base * remainder - digit
    require(remainder == divergence.escape.remainder, "the expansion leads to another remainder")
    check_escape(language.base, digits, divergence.escape)
    require_interval(covered)
    images = union(covered.pulled_back(language.base, -digit) for digit in digits)
    require(is_within(images, covered), "the interval is not covered")
    require(covered.holds(remainder), "the remainder may have no infinite expansion")


def _check_remainders(
    language: CutLanguage, digits: list[Real], remainders: Remainders, budget: Budget
) -> None:
    """The words whose value is the threshold are those that lead to the remainder 0, and they
    pass only kept remainders. So they are regular, and ≤ is context-free just if < is."""
    low, high = language.value_range
    listed = {*remainders.kept, *(escape.remainder for escape in remainders.escaping)}
    require(language.threshold in listed, "the threshold is not among the remainders")
    for remainder in remainders.kept:
        budget.spend(len(digits), remainder.bits)
        following = (language.base * remainder - digit for digit in digits)
        is_closed = all(r in listed or not low <= r <= high for r in following)
        require(is_closed, "a remainder is missing")
    for escape in remainders.escaping:
        budget.spend(len(digits), escape.remainder.bits)
        check_escape(language.base, digits, escape)
