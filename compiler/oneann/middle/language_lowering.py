"""Which languages have a form with one register, and that form.

The rules follow the expression. A network, a model, a cut language or a representation brings the
register, and plainly regular parts join the control. Two registers are one only if they are equal
up to a shift that the control can hold.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import and_, not_, or_

from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.cut_language import CutLanguage, ReversedCut
from oneann.automata.languages.language import (
    Complement,
    Concatenation,
    Image,
    Intersection,
    Language,
    PrefixClosed,
    Repetition,
    Union,
    unwrapped,
)
from oneann.automata.languages.letters import Alphabet
from oneann.automata.languages.representation import Representation
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.combine import attached, concatenated, mapped, with_dfa
from oneann.middle.cut_registers import backwards, cut_automaton, formula_80, forwards
from oneann.middle.model_lowering import lower_model
from oneann.middle.network_lowering import is_1ann, lower_network
from oneann.middle.pairing import paired
from oneann.middle.simplify import merged, pruned
from oneann.middle.variable_roles import NotLowerableError, RangeFinder
from oneann.numbers.real import ONE
from oneann.support.limits import Limits


def lower_with(language: Language, limits: Limits, ranges: RangeFinder) -> RegisterAutomaton | None:
    """None if the language is plainly regular, or has no evident form with one register."""
    return _lower(language, language.alphabet, limits, ranges)


def _lower(
    language: Language, alphabet: Alphabet, limits: Limits, ranges: RangeFinder
) -> RegisterAutomaton | None:
    language = unwrapped(language)
    automaton = None if is_plainly_regular(language) else _lower_node(language, limits, ranges)
    return None if automaton is None else pruned(automaton).over(alphabet)


def _lower_node(
    language: Language, limits: Limits, ranges: RangeFinder
) -> RegisterAutomaton | None:
    match language:
        case RegisterAutomaton():
            return language
        case System():
            if is_1ann(language):
                return lower_network(language, limits)
            with suppress(NotLowerableError):
                return lower_model(language, limits, ranges).automaton
        case CutLanguage():
            return cut_automaton(language, forwards(language))
        case ReversedCut():
            return cut_automaton(language.forwards, backwards(language.forwards))
        case Representation():
            return _lower_representation(language, limits)
        case Union():
            return _lower_boolean(language, or_, limits, ranges)
        case Intersection():
            return _lower_boolean(language, and_, limits, ranges)
        case Concatenation():
            first, *rest = language.parts
            if all(map(is_plainly_regular, rest)) and (
                head := _lower(first, language.alphabet, limits, ranges)
            ):
                tail = evaluate(Concatenation(language.alphabet, tuple(rest)), limits)
                return concatenated(head, tail, limits)
        case Complement() | PrefixClosed() | Image() | Repetition(least=0 | 1, most=1):
            if inner := lower_with(language.inner, limits, ranges):
                return _lower_unary(language, inner, limits)
    return None


def _lower_unary(
    language: Language, inner: RegisterAutomaton, limits: Limits
) -> RegisterAutomaton | None:
    match language:
        case Image():
            return mapped(inner, language.preimages, limits)
        case Complement():
            return _with_outputs(inner, not_, not inner.accepts_empty, limits)
        case PrefixClosed():
            return attached(inner, "new", True, _prefix_closed_step, limits)
    return _with_outputs(inner, bool, language.accepts_numbers(()), limits)  # L? or L{1}


def _with_outputs(
    automaton: RegisterAutomaton, change: Callable[[bool], bool], empty: bool, limits: Limits
) -> RegisterAutomaton:
    return attached(automaton, None, empty, lambda _, __, output: (None, change(output)), limits)


def _prefix_closed_step(phase: str, _: int, output: bool) -> tuple[str, bool]:
    """The first letter is always accepted, but only an accepted prefix may go on."""
    alive = phase == "new" or (phase == "alive" and output)
    return "alive" if alive else "dead", alive


def _lower_boolean(
    language: Union | Intersection,
    connective: Callable[[bool, bool], bool],
    limits: Limits,
    ranges: RangeFinder,
) -> RegisterAutomaton | None:
    plain = tuple(filter(is_plainly_regular, language.parts))
    lowered = [
        _lower(p, language.alphabet, limits, ranges)
        for p in language.parts
        if not is_plainly_regular(p)
    ]

    def both(a: RegisterAutomaton | None, b: RegisterAutomaton | None) -> RegisterAutomaton | None:
        if a is None or b is None:
            return None
        product, exact = paired(a, b, connective, ONE, limits)
        return merged(product) if exact and len(product.slopes) <= 1 else None

    combined = reduce(both, lowered)
    if combined is None or not plain:
        return combined
    dfa = evaluate(type(language)(language.alphabet, plain), limits)
    return with_dfa(combined, dfa, connective, limits)


def _lower_representation(language: Representation, limits: Limits) -> RegisterAutomaton | None:
    if not is_plainly_regular(language.regular):
        return None
    encodings = formula_80(language, evaluate(language.regular, limits), limits)
    if isinstance(language.formula, Image):
        return mapped(encodings, language.formula.preimages, limits)
    return encodings
