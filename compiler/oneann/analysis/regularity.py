"""The minimal DFA of any language, or the checked proof that it has none."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import repeat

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
from oneann.machines.system import System
from oneann.middle.lowering import lower, why_not_lowered
from oneann.middle.network_lowering import is_1ann
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.searches import Search, first_answer

QUICK = Limits(max_states=10_000, max_control_states=10_000, max_steps=20_000)
"""For work that is worth only a fraction of a second."""


_HEAD_START = 3
"""Rounds that the other searches get before a long listing, which is not done in rounds."""
_ROTATION = (
    "with w = {}, y moves up and down by amounts whose ratio is irrational, as in an irrational "
    "rotation, and no method here applies to that"
)


def minimal_dfa(
    language: Language,
    limits: Limits,
    also: Callable[[RegisterAutomaton], Iterator[None]] = lambda _: iter(()),
) -> Dfa:
    """Raises NotRegularError with a proof, or LimitError.

    If the language has a register automaton, the search `also` takes turns on it with the others.
    """
    if is_plainly_regular(language):
        return evaluate(language, limits)
    if dfa := _as_a_whole(language, limits, also):
        return dfa
    if backwards := _reversal(language, limits):
        return evaluate(_reversed_dfa(backwards, limits), limits)
    return evaluate(language, limits, partial(_solve_part, language, limits))


def _as_a_whole(
    language: Language, limits: Limits, also: Callable[[RegisterAutomaton], Iterator[None]]
) -> Dfa | None:
    """From one register, or from the boxes of a model. None for an expression that has neither."""
    core = unwrapped(language)
    try:
        automaton = lower(language, limits)
    except LimitError as error:
        if not _has_a_model(language):
            raise
        obstacle = str(error)
    else:
        if automaton:
            first = [also(automaton)] if automaton.thresholds else []
            return solve(automaton, limits, *first, _backwards(language, automaton, limits)).dfa
        obstacle = ""
    if not isinstance(core, System):
        return None
    from oneann.boxes.determinizing import dfa_by_boxes  # one register needs none of the boxes

    try:
        return dfa_by_boxes(core.program, core.alphabet, limits).over(language.alphabet)
    except LimitError as error:
        obstacle = obstacle or str(why_not_lowered(core, limits))
        raise LimitError(f"no DFA was found: {obstacle}. Also, {error}") from None


def _has_a_model(language: Language) -> bool:
    """Or a network with several analog neurons, which is lowered as a model is."""
    if isinstance(language, System):
        return not is_1ann(language)
    return any(map(_has_a_model, language.operands))


def solve(automaton: RegisterAutomaton, limits: Limits, *first: Search[Solution]) -> Solution:
    """The searches that apply take turns. Raises NotRegularError with a proof, or LimitError."""
    rotates = _rotates(automaton)
    searches = _dfa_searches(automaton, limits.within(QUICK) if rotates else limits)
    searches += [_exact_values(automaton, limits), refute(automaton, limits)]
    try:
        return first_answer([*first, *searches])
    except LimitError as error:
        cause = _ROTATION.format(automaton.slope) if rotates else error
        raise LimitError(f"no DFA was found: {cause}") from None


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
    """The DFA, once the guards that are points are part of the control."""
    if not has_point_guards(automaton) or _is_regular_at_sight(automaton):
        return
    try:
        simpler = without_point_guards(automaton, limits.within(QUICK))
    except LimitError:
        yield from repeat(None, _HEAD_START)
        simpler = without_point_guards(automaton, limits)
    # Its cells are not those of the automaton, so whoever wants them waits for another search.
    with_cells = cache(lambda: first_answer(_dfa_searches(automaton, limits)))
    for found in refine(simpler, limits) if simpler.thresholds else [without_register(simpler)]:
        yield found and Solution(
            found.dfa, lambda: with_cells().cells(), lambda: with_cells().states()
        )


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
    if part is unwrapped(whole):
        return None
    try:
        return _as_a_whole(part, limits, lambda _: iter(()))
    except NotRegularError:
        raise LimitError(
            "no DFA was found: the expression has no form with one register (its parts "
            "may differ in base, digits or direction), and a part of it is not regular"
        ) from None
