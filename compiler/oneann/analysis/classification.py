"""The strongest place in the Chomsky hierarchy that can be proved for a language."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from oneann.analysis.conditions import conditions
from oneann.analysis.regularity import minimal_dfa
from oneann.automata.evaluate import is_plainly_regular
from oneann.certificates.proofs import CutProof, NotRegularError, Proof
from oneann.languages.cut_language import CutLanguage, ReversedCut
from oneann.languages.language import Language, unwrapped
from oneann.machines.network import Network
from oneann.support.display import Displayable
from oneann.support.errors import LimitError, UndecidedError, counted
from oneann.support.limits import Limits

_FOR_A_COUNT = Limits(max_states=10_000, max_control_states=10_000, max_steps=20_000)


@dataclass(frozen=True)
class Classification(Displayable):
    """Each answer is True or False when proved, and None otherwise."""

    regular: bool | None
    context_free: bool | None
    context_sensitive: bool | None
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
        if self.context_sensitive:
            return "context-sensitive; whether it is regular is unknown"
        return "unknown"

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
    core = unwrapped(language)
    if reason := _regular_by_theorem(core, limits):
        states = None
        with suppress(LimitError):
            states = len(minimal_dfa(language, limits.within(_FOR_A_COUNT)))
            reason += f" Its minimal DFA has {counted(states, 'state')}."
        return Classification(True, True, True, reason, states)
    sensitive = _is_rational(core) or None
    theorem = "Theorem 8" if isinstance(core, Network) else "Theorem 3 and closure"
    bound = f" All its numbers are rational, so it is context-sensitive by {theorem}." * bool(
        sensitive
    )
    try:
        states = len(minimal_dfa(language, limits))
    except NotRegularError as error:
        context_free = False if isinstance(error.proof, CutProof) else None
        return Classification(
            False, context_free, sensitive, error.reason + bound, proof=error.proof
        )
    except LimitError as error:
        tried = f"No proof of non-regularity was found, and {error}."
        return Classification(None, None, sensitive, tried + bound)
    reason = f"A DFA was found, with {counted(states, 'state')} when minimal"
    if isinstance(core, Network):
        reason += ", although neither Corollary 1 nor Theorem 6 was shown to apply"
    return Classification(True, True, True, reason + ".", states)


def _regular_by_theorem(language: Language, limits: Limits) -> str | None:
    if is_plainly_regular(language):
        return "It is built from letters and finite automata by operations that keep regularity."
    if not isinstance(language, Network):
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


def _is_rational(language: Language) -> bool:
    match language.forwards if isinstance(language, ReversedCut) else language:
        case CutLanguage(base=base, digits=digits, threshold=threshold):
            return all(number.is_rational for number in (base, threshold, *digits.values()))
        case Network() as network:
            return network.contracts and all(w.is_rational for w in network.all_weights())
    return (
        all(map(_is_rational, language.operands))
        if language.operands
        else is_plainly_regular(language)
    )
