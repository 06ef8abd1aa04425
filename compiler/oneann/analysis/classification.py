"""The strongest place in the Chomsky hierarchy that can be proved for a language."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from oneann.analysis.conditions import conditions
from oneann.analysis.finiteness import by_its_numbers, regularity_proof
from oneann.analysis.regularity import QUICK, dfa_of_lowered, minimal_dfa
from oneann.automata.evaluate import is_plainly_regular
from oneann.certificates.proofs import CutProof, NotRegularError, Proof
from oneann.languages.cut_language import CutLanguage, ReversedCut
from oneann.languages.language import Language, unwrapped
from oneann.machines.network import Network
from oneann.middle.lowering import lower
from oneann.support.display import Displayable
from oneann.support.errors import LimitError, UndecidedError, counted
from oneann.support.limits import Limits
from oneann.support.progress import time_limit

_FOR_A_DRIFT = Limits(max_steps=60_000)
"""A proof with no DFA has a few cells for each threshold, so a longer search rarely finds one."""


@dataclass(frozen=True)
class Classification(Displayable):
    """Each answer is True or False when proved, and None otherwise."""

    regular: bool | None
    context_free: bool | None
    context_sensitive: bool
    """Always true: see docs/no-dfa.md."""
    reason: str
    states: int | None = None
    """Of the minimal DFA, if that was needed or was quick to build."""
    proof: Proof | None = field(default=None, repr=False)

    @property
    def verdict(self) -> str:
        if self.regular:
            return "regular"
        if self.regular is False:
            return "not regular" if self.context_free is None else "not context-free"
        return "context-sensitive; whether it is regular is unknown"

    def __str__(self) -> str:
        return f"{self.verdict}\n{self.reason}"

    def __bool__(self) -> bool:
        raise UndecidedError(
            "a classification is not a truth value: read .regular or .context_free"
        )

    def as_json(self) -> dict[str, Any]:
        keys = "verdict", "regular", "context_free", "context_sensitive", "reason", "states"
        return {key: getattr(self, key) for key in keys} | {
            "proof": self.proof and self.proof.as_json()
        }


def classify(language: Language, limits: Limits) -> Classification:
    """At a limit, the time limit too, the answer is as much as has been proved by then."""
    found = None
    try:
        with time_limit(limits.timeout):
            for found in _findings(language, limits):  # noqa: B007
                pass
    except NotRegularError as error:
        context_free = False if isinstance(error.proof, CutProof) else None
        reason = f"{error.reason} {_why_context_sensitive(language)}"
        return Classification(False, context_free, True, reason, proof=error.proof)
    except LimitError as error:
        if found is None:
            tried = f"No proof of non-regularity was found, and {error}."
            return Classification(None, None, True, f"{tried} {_why_context_sensitive(language)}")
    assert found is not None
    return found


def _findings(language: Language, limits: Limits) -> Iterator[Classification]:
    """That the language is regular, with more detail each time. The cheapest arguments go first."""
    quick, automaton = limits.within(QUICK), None

    def states(effort: Limits) -> int:
        if automaton is None:
            return len(minimal_dfa(language, effort))
        return len(dfa_of_lowered(language, automaton, effort))

    reason = _regular_by_theorem(unwrapped(language), limits)
    if not reason and (automaton := lower(language, limits)):
        if proof := by_its_numbers(automaton):
            reason = proof.reason
        else:
            with suppress(LimitError):
                yield _with_a_dfa(language, states(quick))
                return
            with suppress(LimitError):
                yield _regular(regularity_proof(automaton, limits.within(_FOR_A_DRIFT)).reason)
                return
    if reason:
        yield _regular(reason)
        count = states(quick)
        yield _regular(f"{reason} Its minimal DFA has {counted(count, 'state')}.", count)
    else:
        yield _with_a_dfa(language, states(limits))


def _regular(reason: str, states: int | None = None) -> Classification:
    return Classification(True, True, True, reason, states)


def _with_a_dfa(language: Language, states: int) -> Classification:
    reason = f"A DFA was found, with {counted(states, 'state')} when minimal"
    if _is_a_1ann(unwrapped(language)):
        reason += ", although neither Corollary 1 nor Theorem 6 was shown to apply"
    return _regular(reason + ".", states)


def _is_a_1ann(language: Language) -> TypeGuard[Network]:
    return isinstance(language, Network) and len(language.analogs) <= 1


def _regular_by_theorem(language: Language, limits: Limits) -> str | None:
    """These need no control states, of which a network may have too many to list."""
    if is_plainly_regular(language):
        return "It is built from letters and finite automata by operations that keep regularity."
    if not _is_a_1ann(language):
        return None
    if language.analog is None:
        return "It has only binary neurons, so it is a finite automaton."
    if not language.contracts:
        return None
    met, base = conditions(language, limits), 1 / language.slope
    if met.corollary_1:
        return f"By Corollary 1: β = {base} is a Pisot number, and every weight is in Q(β)."
    if met.theorem_6:
        return (
            f"By Theorem 6: in base β = {base}, every threshold of (118) is quasi-periodic "
            "within the digits (117)."
        )
    return None


def _why_context_sensitive(language: Language) -> str:
    """Every language here is. The paper shows it for some, and docs/no-dfa.md for the rest."""
    core = unwrapped(language)
    if not _has_rational_weights(core):
        return "It is context-sensitive, because n letters lead to numbers of O(n) bits."
    theorem = "Theorem 8" if isinstance(core, Network) else "Theorem 3 and closure"
    return f"All its numbers are rational, so it is context-sensitive by {theorem}."


def _has_rational_weights(language: Language) -> bool:
    """Whether it is built from the cut languages of Theorem 3 and the networks of Theorem 8."""
    part = language.forwards if isinstance(language, ReversedCut) else language
    if isinstance(part, CutLanguage):
        return all(x.is_rational for x in (part.base, part.threshold, *part.digits.values()))
    if _is_a_1ann(part):
        return part.contracts and all(weight.is_rational for weight in part.all_weights())
    if part.operands:
        return all(map(_has_rational_weights, part.operands))
    return is_plainly_regular(part)
