"""The minimal DFA of any language, or the checked proof that it has none."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, Reversal, unwrapped
from oneann.backend.analysis.solving import refute, solve
from oneann.checker.proofs import NotRegularError
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.lowering import lower, why_not_lowered
from oneann.middle.network_lowering import is_1ann
from oneann.support.errors import LimitError
from oneann.support.limits import Limits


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
    from oneann.domains.boxes.determinizing import (
        dfa_by_boxes,  # one register needs none of the boxes
    )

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
