"""The minimal DFA of any language, or the checked proof that it has none."""

from collections.abc import Iterator
from functools import partial

from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.backend.forward import forward, without_register
from oneann.backend.refine import has_finite_cuts, refine
from oneann.backend.solution import Solution
from oneann.certificates.proofs import NotRegularError, Proof
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language, Reversal, unwrapped
from oneann.machines.register import RegisterAutomaton
from oneann.middle.lowering import lower
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.searches import Search, first_answer


def minimal_dfa(language: Language, limits: Limits) -> Dfa:
    """Raises NotRegularError with a proof, or LimitError."""
    if is_plainly_regular(language):
        return evaluate(language, limits)
    if automaton := lower(language, limits):
        return solve(automaton, limits, _backwards(language, automaton, limits)).dfa
    if backwards := _reversal(language, limits):
        return evaluate(_reversed_dfa(backwards, limits), limits)
    return evaluate(language, limits, partial(_solve_part, language, limits))


def solve(
    automaton: RegisterAutomaton, limits: Limits, extra: Search[Solution] | None = None
) -> Solution:
    if not automaton.thresholds:
        return without_register(automaton)
    searches = [] if automaton.contracts else [forward(automaton, limits)]
    if automaton.slope:
        searches.append(refine(automaton, limits))
    if automaton.contracts:
        searches.append(refute(automaton, limits))
    try:
        return first_answer([*searches, extra or iter(())])
    except LimitError as error:
        raise LimitError(f"no DFA was found: {error}") from None


def refute(automaton: RegisterAutomaton, limits: Limits, reversed_: bool = False) -> Iterator[None]:
    """A search that ends with NotRegularError if it succeeds. The register contracts."""
    if has_finite_cuts(automaton):
        return
    from oneann.certificates.checker import check
    from oneann.refutation.cut_quotients import find_cut_proof
    from oneann.refutation.jumps import find_jump_proof

    def proofs() -> Search[Proof]:
        if by_theorem_2 := find_cut_proof(automaton, limits):
            yield by_theorem_2
        yield from find_jump_proof(automaton, limits)

    for proof in proofs():
        if proof is not None:
            check(automaton, proof)
            raise NotRegularError(proof, reversed_)
        yield None


def _reversal(language: Language, limits: Limits) -> RegisterAutomaton | None:
    """The reversed language with one register, if it has such a form."""
    backwards = language.reverse()
    return None if isinstance(backwards, Reversal) else lower(backwards, limits)


def _backwards(language: Language, automaton: RegisterAutomaton, limits: Limits) -> Iterator[None]:
    """A cut language read forwards expands, and is refuted through its reversal."""
    backwards = _reversal(language, limits) if abs(automaton.slope) > 1 else None
    if backwards and backwards.contracts and backwards.thresholds:
        yield from refute(backwards, limits, reversed_=True)


def _reversed_dfa(backwards: RegisterAutomaton, limits: Limits) -> Language:
    try:
        return solve(backwards, limits).dfa.reverse()
    except NotRegularError as error:
        raise NotRegularError(error.proof, reversed_=True) from None


def _solve_part(whole: Language, limits: Limits, part: Language) -> Dfa | None:
    """A part that is not regular proves nothing about the whole."""
    if part is unwrapped(whole) or not (automaton := lower(part, limits)):
        return None
    try:
        return solve(automaton, limits, _backwards(part, automaton, limits)).dfa
    except NotRegularError:
        raise LimitError(
            "no DFA was found: the expression has no form with one register (its cut languages "
            "may differ in base, digits or direction), and a part of it is not regular"
        ) from None
