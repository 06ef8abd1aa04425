"""The minimal DFA of any language, or the checked proof that it has none."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from oneann.analysis.point_guards import has_point_guards, without_point_guards
from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.backend.forward import forward, without_register
from oneann.backend.refine import refine
from oneann.backend.solution import Solution
from oneann.certificates.finiteness import has_finite_values, has_pisot_base, moving_offsets
from oneann.certificates.proofs import NotRegularError, Proof
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language, Reversal, unwrapped
from oneann.machines.register import RegisterAutomaton
from oneann.middle.lowering import lower
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.searches import Search, first_answer

QUICK = Limits(max_states=10_000, max_control_states=10_000, max_steps=20_000)
"""For work that is worth only a fraction of a second."""


def minimal_dfa(language: Language, limits: Limits) -> Dfa:
    """Raises NotRegularError with a proof, or LimitError."""
    if is_plainly_regular(language):
        return evaluate(language, limits)
    if automaton := lower(language, limits):
        return dfa_of_lowered(language, automaton, limits)
    if backwards := _reversal(language, limits):
        return evaluate(_reversed_dfa(backwards, limits), limits)
    return evaluate(language, limits, partial(_solve_part, language, limits))


def dfa_of_lowered(language: Language, automaton: RegisterAutomaton, limits: Limits) -> Dfa:
    """The same, for a caller who has the language's automaton already."""
    return solve(automaton, limits, _backwards(language, automaton, limits)).dfa


def solve(
    automaton: RegisterAutomaton, limits: Limits, extra: Search[Solution] | None = None
) -> Solution:
    """The searches that apply take turns. Raises NotRegularError with a proof, or LimitError."""
    rotates = _rotates(automaton)
    searches = _dfa_searches(automaton, limits.within(QUICK) if rotates else limits)
    searches += [_exact_values(automaton, limits), extra or iter(()), refute(automaton, limits)]
    try:
        return first_answer(searches)
    except LimitError as error:
        cause = _ROTATION.format(automaton.slope) if rotates else error
        raise LimitError(f"no DFA was found: {cause}") from None


_ROTATION = (
    "with w = {}, y moves up and down by amounts whose ratio is irrational, as in an irrational "
    "rotation, and no method here applies to that"
)


def _rotates(automaton: RegisterAutomaton) -> bool:
    """Such values need not ever repeat, and they escape nowhere. Only a small DFA is looked for."""
    if abs(automaton.slope) != 1 or has_finite_values(automaton):
        return False
    return automaton.slope < 0 or {-1, 1} <= {x.sign() for x in moving_offsets(automaton)}


def _dfa_searches(automaton: RegisterAutomaton, limits: Limits) -> list[Search[Solution]]:
    if not automaton.thresholds:
        return [iter([without_register(automaton)])]
    searches = [] if automaton.contracts else [forward(automaton, limits)]
    return [*searches, refine(automaton, limits)] if automaton.slope else searches


def _exact_values(automaton: RegisterAutomaton, limits: Limits) -> Search[Solution]:
    """A DFA that is found so has no cells in the automaton, so those need another search."""
    if has_point_guards(automaton) and not _is_regular_at_sight(automaton):
        for tried in limits.within(QUICK), limits:
            try:
                simpler = without_point_guards(automaton, tried)
                break
            except LimitError:
                if tried is limits:
                    raise
                yield from [None] * _HEAD_START
        for search in _dfa_searches(simpler, limits)[-1:]:
            for found in search:
                yield found and Solution(
                    found.dfa, lambda: first_answer(_dfa_searches(automaton, limits)).cells()
                )


_HEAD_START = 3
"""Rounds that the other searches get before a long listing, which cannot be interrupted."""


def _is_regular_at_sight(automaton: RegisterAutomaton) -> bool:
    return not automaton.thresholds or has_pisot_base(automaton) or has_finite_values(automaton)


def refute(
    automaton: RegisterAutomaton, limits: Limits, of_reversal: bool = False
) -> Iterator[None]:
    """A search that ends with NotRegularError if it succeeds."""
    if abs(automaton.slope) == 1 or _is_regular_at_sight(automaton):
        return
    from oneann.certificates.checker import check  # a small compile needs none of these

    for proof in _proofs(automaton, limits):
        if proof is not None:
            check(automaton, proof, limits)
            raise NotRegularError(replace(proof, of_reversal=of_reversal))
        yield None


def _proofs(automaton: RegisterAutomaton, limits: Limits) -> Search[Proof]:
    """Theorem 2 comes first, because it shows more: that the language is not context-free."""
    from oneann.refutation.cut_quotients import find_cut_proof
    from oneann.refutation.jumps import find_jump_proof
    from oneann.refutation.separation import find_separation_proof

    if not automaton.contracts:
        yield from find_separation_proof(automaton, limits)
        return
    with suppress(LimitError):
        if by_theorem_2 := find_cut_proof(automaton, limits):
            yield by_theorem_2
    yield from find_jump_proof(automaton, limits)


def _reversal(language: Language, limits: Limits) -> RegisterAutomaton | None:
    """The reversed language with one register, if it has such a form."""
    backwards = language.reverse()
    return None if isinstance(backwards, Reversal) else lower(backwards, limits)


def _backwards(language: Language, automaton: RegisterAutomaton, limits: Limits) -> Iterator[None]:
    """A cut language read forwards expands, and Theorem 2 refutes it through its reversal."""
    backwards = _reversal(language, limits) if abs(automaton.slope) > 1 else None
    if backwards and backwards.contracts:
        yield from refute(backwards, limits, of_reversal=True)


def _reversed_dfa(backwards: RegisterAutomaton, limits: Limits) -> Language:
    try:
        return solve(backwards, limits).dfa.reverse()
    except NotRegularError as error:
        raise NotRegularError(replace(error.proof, of_reversal=True)) from None


def _solve_part(whole: Language, limits: Limits, part: Language) -> Dfa | None:
    """A part that is not regular proves nothing about the whole."""
    if part is unwrapped(whole) or not (automaton := lower(part, limits)):
        return None
    try:
        return dfa_of_lowered(part, automaton, limits)
    except NotRegularError:
        raise LimitError(
            "no DFA was found: the expression has no form with one register (its cut languages "
            "may differ in base, digits or direction), and a part of it is not regular"
        ) from None
