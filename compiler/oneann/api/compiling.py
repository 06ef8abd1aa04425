"""From a source to its register automaton and its DFA."""

from collections.abc import Callable
from typing import Literal

from oneann.api.certifying import as_certified, certify, check_certificate_name, warn_of_an_old_one
from oneann.api.sources import Source, load
from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.backend.analysis.regularity import Settled, minimal_dfa
from oneann.checker.proofs import NotRegularError
from oneann.frontend.storage import PathLike
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle import lowering
from oneann.middle.model_lowering import no_register
from oneann.support.errors import InputError, LimitError, unknown
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit

ROUTES = ("refine", "proof")


def compile(
    source: Source,
    limits: Limits = DEFAULT_LIMITS,
    *,
    method: Literal["refine", "proof"] = "refine",
    certificate: PathLike | None = None,
) -> Dfa:
    """The canonical minimal DFA. Raises NotRegularError with a proof, or LimitError."""
    language = load(source)
    if method not in ROUTES:
        raise unknown("method", method, ROUTES)
    check_certificate_name(certificate)
    answer, write_certificate = settled(language, limits, method, certificate)
    write_certificate()
    if isinstance(answer, NotRegularError):
        raise answer
    return answer


def settled(
    language: Language, limits: Limits, method: str, certificate: PathLike | None
) -> tuple[Dfa | NotRegularError, Callable[[], None]]:
    """The answer, and what writes its certificate from the same search, if one is asked for."""
    language = as_certified(certificate, language).over(language.alphabet)
    kept: list[Settled] | None = None if certificate is None else []
    answer: Dfa | NotRegularError
    try:
        answer = _compiled(language, limits, method, kept)
    except NotRegularError as error:
        answer = error
    except LimitError:
        warn_of_an_old_one(certificate)
        raise
    return answer, lambda: certify(certificate, answer, [language], limits, kept=kept)


def _compiled(language: Language, limits: Limits, method: str, kept: list[Settled] | None) -> Dfa:
    with time_limit(limits.timeout):
        if method == "refine":
            dfa = minimal_dfa(language, limits, kept, guess=guessed)
        else:
            from oneann.backend.dfa.closure import by_closure  # it loads automata-lib

            dfa = by_closure(language, limits)
    limits.check_states(len(dfa))
    return dfa


def guessed(model: Language, limits: Limits) -> Settled:
    """The back end's `Guess`. Most compiles need no verifier, so it is loaded only now."""
    from oneann.verifier.guessing import by_guessing

    return by_guessing(model, limits)


def lower(source: Source, limits: Limits = DEFAULT_LIMITS) -> RegisterAutomaton:
    """The register automaton that the compiler works on, and that proofs refer to."""
    language = load(source)
    with time_limit(limits.timeout):
        if automaton := lowering.lower(language, limits):
            return automaton
        if is_plainly_regular(language):
            raise InputError(f"{language.description} is regular and needs no register: compile it")
        reason = lowering.why_not_lowered(language, limits)
    raise no_register(language, reason or "none of the rules for combining its parts applies")
