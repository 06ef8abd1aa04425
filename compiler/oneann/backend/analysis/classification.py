"""The strongest place in the Chomsky hierarchy that can be proved for a language."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages.cut_language import CutLanguage, ReversedCut
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, unwrapped
from oneann.backend.analysis.conditions import conditions
from oneann.backend.analysis.finiteness_search import (
    by_its_numbers,
    by_transience,
    regularity_proof,
)
from oneann.backend.analysis.regularity import Guess, RegularError, Settled, minimal_dfa
from oneann.backend.analysis.solving import QUICK, Outcome
from oneann.checker.finiteness import RegularityProof
from oneann.checker.proofs import CutProof, NotRegularError, Proof
from oneann.machines.networks.network import Network
from oneann.machines.programs.shapes import has_short_numbers
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.expansions.escape import has_finite_orbits
from oneann.middle.network_lowering import is_1ann
from oneann.support.display import Displayable
from oneann.support.errors import LimitError, UndecidedError, counted
from oneann.support.limits import Limits
from oneann.support.progress import time_limit
from oneann.support.strategies import Strategy, Turns

_FOR_A_COUNT = replace(QUICK, max_states=250_000)
"""The effort for counting the states after a proof of regularity. The kernels list so many values
in about the time that they take to load."""
_HEAD_START = 2
"""Rounds of the other searches before that for a drift. They settle most languages."""
_FOR_A_DRIFT = Limits(max_steps=60_000)
"""A proof with no DFA has a few cells for each threshold, so a longer search rarely finds one."""


@dataclass(frozen=True, repr=False)
class Classification(Displayable):
    """Each answer is True or False when proved, and None otherwise."""

    regular: bool | None
    context_free: bool | None
    context_sensitive: bool | None
    """True unless a model has tanh or multiplies its variables: see docs/theory/no-dfa.md."""
    reason: str
    states: int | None = None
    """Of the minimal DFA, if that was needed or was quick to build."""
    proof: Proof | None = field(default=None, repr=False)
    evidence: Dfa | LimitError | None = field(default=None, repr=False, compare=False)
    """Only for a certificate: the DFA whose states were counted, or the limit that left a theorem's
    verdict without evidence."""

    @property
    def verdict(self) -> str:
        if self.regular:
            return "regular"
        if self.regular is False:
            return "not regular" if self.context_free is None else "not context-free"
        known = "context-sensitive; " * bool(self.context_sensitive)
        return f"{known}whether it is regular is unknown"

    def __repr__(self) -> str:
        return f"<Classification: {self.verdict}>"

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


def classify(
    language: Language,
    limits: Limits,
    kept: list[Settled] | None = None,
    guess: Guess | None = None,
) -> Classification:
    """At a limit, the time limit too, the answer is as much as has been proved by then.

    The evidence for a certificate goes to `kept`, if that is given. A language that is regular by
    its form or by Corollary 1 needs none, since the checker tests those itself.
    """

    def placed(answer: Classification) -> Classification:
        if not _has_short_numbers(language):
            return answer
        reason = f"{answer.reason} {_why_context_sensitive(language)}"
        return replace(answer, context_sensitive=True, reason=reason)

    found = None
    try:
        with time_limit(limits.timeout):
            found, effort = _regular(language, limits, kept, guess)
            if found.states is None:
                found = _with_a_count(found, language, limits.within(effort), kept)
            if kept == [] and _rests_on_theorem_6(unwrapped(language)):
                with suppress(RegularError):
                    minimal_dfa(language, limits, kept, _as_in_theorem_6)
    except NotRegularError as error:
        assert found is None, "a language was proved both regular and not"
        context_free = False if isinstance(error.proof, CutProof) else None
        return placed(Classification(False, context_free, None, error.reason, proof=error.proof))
    except LimitError as error:
        if found is None:
            tried = f"No proof of non-regularity was found, and {error}."
            return placed(Classification(None, None, None, tried))
        found = replace(found, evidence=found.evidence or error)
    return replace(found, evidence=None) if kept is None else found


def _regular(
    language: Language, limits: Limits, kept: list[Settled] | None, guess: Guess | None
) -> tuple[Classification, Limits]:
    """Why it is regular, and the effort that a count of its states is worth. Raises otherwise."""
    core = unwrapped(language)
    if reason := _regular_by_theorem(core, limits):
        return Classification(True, True, True, reason), QUICK
    try:
        dfa = minimal_dfa(language, limits, kept, _without_a_dfa, guess)
    except RegularError as proved:
        return Classification(True, True, True, proved.proof.reason), _FOR_A_COUNT
    reason = f"A DFA was found, with {counted(len(dfa), 'state')} when minimal"
    if is_1ann(core):
        reason += ", although neither Corollary 1 nor Theorem 6 was shown to apply"
    return Classification(True, True, True, reason + ".", len(dfa), evidence=dfa), limits


def _with_a_count(
    regular: Classification, language: Language, effort: Limits, kept: list[Settled] | None
) -> Classification:
    """The verdict with the states of the minimal DFA, if that takes no more than the effort."""
    try:
        dfa = minimal_dfa(language, effort, kept)
    except LimitError:
        return regular
    reason = f"{regular.reason} Its minimal DFA has {counted(len(dfa), 'state')}."
    return replace(regular, reason=reason, states=len(dfa), evidence=dfa)


def _rests_on_theorem_6(language: Language) -> bool:
    """Whether a theorem's verdict on it would come from a search among remainders, and not from a
    test on its weights that the checker can repeat."""
    if not is_1ann(language) or language.analog is None or not language.contracts:
        return False
    return not has_finite_orbits(1 / language.slope, list(language.all_weights()))


def _as_in_theorem_6(automaton: RegisterAutomaton) -> Strategy[Outcome]:
    """The theorem is tested on a network's weights, and a certificate speaks of its automaton."""

    def search(turns: Turns) -> Iterator[Outcome]:
        yield Outcome(regularity_proof(automaton, turns.limits), automaton)

    return Strategy("evidence for Theorem 6", search)


def _without_a_dfa(automaton: RegisterAutomaton) -> Strategy[Outcome]:
    """The strategy for a DFA that is too large to build: finitely many values, or a drift."""

    def search(turns: Turns) -> Iterator[Outcome | None]:
        proof: RegularityProof | None = by_its_numbers(automaton)
        if proof is None:
            yield from repeat(None, _HEAD_START)
            with suppress(LimitError):
                proof = by_transience(automaton, turns.limits.within(_FOR_A_DRIFT))
        if proof is not None:
            yield Outcome(proof, automaton)

    return Strategy("regularity without a DFA", search)


def _regular_by_theorem(language: Language, limits: Limits) -> str | None:
    """Why the language is regular, if its form or its weights show that. These tests need no
    control states, of which a network may have too many to list."""
    if is_plainly_regular(language):
        return "It is built from letters and finite automata by operations that keep regularity."
    if not is_1ann(language):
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


def _has_short_numbers(language: Language) -> bool:
    if isinstance(language, System):
        return has_short_numbers(language.program)
    return all(map(_has_short_numbers, language.operands))


def _why_context_sensitive(language: Language) -> str:
    """For a language with short numbers. The paper has some cases, and no-dfa.md the rest."""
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
    if is_1ann(part):
        return part.contracts and all(weight.is_rational for weight in part.all_weights())
    if part.operands:
        return all(map(_has_rational_weights, part.operands))
    return is_plainly_regular(part)
