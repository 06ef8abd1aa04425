"""The minimal DFA of any language, or the checked proof that it has none."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, Reversal, unwrapped
from oneann.backend.analysis.solving import Outcome, outcome, refute
from oneann.backend.dfa.solution import Solution
from oneann.checker.finiteness import RegularityProof
from oneann.checker.proofs import NotRegularError, Proof
from oneann.machines.programs.operations.nonlinear import Floor
from oneann.machines.programs.shapes import is_like_a_trained_network
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.lowering import RangeSearch, lower, why_not_lowered
from oneann.middle.network_lowering import is_1ann
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.strategies import Strategy, afresh, first_answer, once

_FIRST_BOXES = 30_000
"""Steps for a first try at a model's boxes: enough for most that they settle."""

Also = Callable[[RegisterAutomaton], Strategy[Outcome]]
"""Makes one more strategy for an automaton that has thresholds."""


class Settled(NamedTuple):
    """The evidence about a language, or a part of one, that a certificate is made from."""

    language: Language
    outcome: Outcome | Dfa
    """A bare DFA is that of a model with no register automaton."""
    ranges: RangeSearch
    """What its lowering rests on."""
    is_reversed: bool = False
    """Whether the outcome speaks of the reversal."""
    proof: Any = None
    """For a bare DFA: the boxes or the states that it was read off, or, if it was guessed, the
    verifier's finding that it is right."""


Guess = Callable[[Language, Limits], Settled]
"""A search for the DFA of a model by proving guesses, which may raise LimitError. That takes the
verifier, which comes after the back end, so the caller supplies it."""


class RegularError(Exception):
    """A strategy of the caller's has proved that there is a DFA, without building it."""

    def __init__(self, proof: RegularityProof) -> None:
        self.proof = proof


def minimal_dfa(
    language: Language,
    limits: Limits,
    kept: list[Settled] | None = None,
    also: Also | None = None,
    guess: Guess | None = None,
) -> Dfa:
    """Raises NotRegularError with a proof, or LimitError.

    The evidence goes to `kept`, if that is given: for the whole language, or else for each part
    that has a register. If the whole has one, the strategy `also` takes turns with the others.
    """
    if is_plainly_regular(language):
        return evaluate(language, limits)
    if dfa := _as_a_whole(language, limits, kept, guess, also):
        return dfa
    if backwards := _reversal(language, limits, ranges := RangeSearch()):
        found = outcome(backwards, limits, keep_sides=kept is not None)
        if isinstance(found.found, Proof):
            found = found._replace(found=replace(found.found, of_reversal=True))
        return evaluate(_dfa_of(found, language, ranges, kept, is_reversed=True).reverse(), limits)
    return evaluate(language, limits, partial(_solve_part, language, limits, kept, guess))


def register_dfa(
    language: Language,
    automaton: RegisterAutomaton,
    ranges: RangeSearch,
    limits: Limits,
    kept: list[Settled] | None,
    also: Also | None = None,
) -> Dfa:
    """As `minimal_dfa`, for a language that has been lowered to this automaton."""
    reversed_ranges = RangeSearch()

    def backwards() -> Iterator[Outcome | None]:
        """A cut language read forwards expands, and Theorem 2 refutes it through its reversal."""
        if (found := _reversal(language, limits, reversed_ranges)) and found.contracts:
            yield from refute(found, limits, of_reversal=True)

    first = [also(automaton)] if also and automaton.thresholds else []
    first += [Strategy("refuting the reversal", lambda _: backwards())] * (abs(automaton.slope) > 1)
    found = outcome(automaton, limits, *first, keep_sides=kept is not None)
    is_reversed = isinstance(found.found, Proof) and found.found.of_reversal
    return _dfa_of(found, language, reversed_ranges if is_reversed else ranges, kept, is_reversed)


def _dfa_of(
    found: Outcome,
    language: Language,
    ranges: RangeSearch,
    kept: list[Settled] | None,
    is_reversed: bool,
) -> Dfa:
    """Keep the outcome, and return its DFA. One that is a proof is raised."""
    if kept is not None:
        kept.append(Settled(language, found, ranges, is_reversed))
    if isinstance(found.found, Solution):
        return found.found.dfa
    if isinstance(found.found, Proof):
        raise NotRegularError(found.found)
    raise RegularError(found.found)


def _as_a_whole(
    language: Language,
    limits: Limits,
    kept: list[Settled] | None,
    guess: Guess | None,
    also: Also | None = None,
) -> Dfa | None:
    """The DFA from one register, or from a model's step. None for an expression with neither."""
    core, ranges, obstacles = unwrapped(language), RangeSearch(), []
    if isinstance(core, System) and _is_fixed_point(core):
        with suppress(LimitError):
            if listed := _by_listing(language, core, limits):
                return _kept_dfa(listed, kept)
    try:
        automaton = lower(language, limits, ranges)
    except LimitError as error:
        if not _has_a_model(language):
            raise
        obstacles.append(error)
    else:
        if automaton:
            return register_dfa(language, automaton, ranges, limits, kept, also)
    if not isinstance(core, System):
        return None
    if core.program.has_tanh and not guess:
        raise LimitError("only compile finds the DFA of a model with tanh: save that, and use it")
    try:
        ways = _model_strategies(language, core, limits, guess)
        settled = first_answer(ways, limits, "the search for a DFA")
    except LimitError as error:
        both = limits.in_the_way([*obstacles, error])
        is_plain = obstacles or is_like_a_trained_network(core.program)
        why = "" if is_plain else f"{why_not_lowered(core, limits)}, so it takes boxes, and "
        raise LimitError(f"no DFA was found: {why}{both.cause}", both.limits) from None
    return _kept_dfa(settled, kept)


def _kept_dfa(settled: Settled, kept: list[Settled] | None) -> Dfa:
    if kept is not None:
        kept.append(settled)
    assert isinstance(settled.outcome, Dfa)
    return settled.outcome


def _model_strategies(
    language: Language, model: System, limits: Limits, guess: Guess | None
) -> Iterator[Strategy[Settled]]:
    """Boxes settle ties and give large DFAs. Guesses take many variables, and sets that touch."""

    def by_boxes(some: Limits) -> Settled:
        from oneann.domains.boxes.determinizing import dfa_by_boxes  # one register needs no boxes

        return _read_off(language, *dfa_by_boxes(model.program, model.alphabet, some))

    is_trained = is_like_a_trained_network(model.program)
    if guess and is_trained:
        yield Strategy("guessing", once(partial(guess, language, limits)))
    if not model.program.has_tanh:
        yield Strategy("subsets of boxes", afresh(by_boxes, 1), wait=_FIRST_BOXES)
    if not _is_fixed_point(model):
        listing = afresh(partial(_by_listing, language, model), 1)
        yield Strategy("listing states", listing, wait=_FIRST_BOXES)
    if guess and not is_trained:  # a proof's strategies together take some four times its steps
        yield Strategy("guessing", afresh(partial(guess, language), 1 / 4), 1 / 4, 2 * _FIRST_BOXES)


def _is_fixed_point(model: System) -> bool:
    """Whether it rounds. Such a model's states are listed first: lowering finds them slowly."""
    return Floor in map(type, model.program.nodes)


def _by_listing(language: Language, model: System, limits: Limits) -> Settled | None:
    from oneann.domains.finite.state_graph import dfa_by_listing

    found = dfa_by_listing(model.program, model.alphabet, limits)
    return found and _read_off(language, *found)


def _read_off(language: Language, dfa: Dfa, graph: object) -> Settled:
    return Settled(language, dfa.over(language.alphabet), RangeSearch(), proof=graph)


def _has_a_model(language: Language) -> bool:
    """Whether a part is a model, or a network with several analog neurons, lowered as one."""
    if isinstance(language, System):
        return not is_1ann(language)
    return any(map(_has_a_model, language.operands))


def _reversal(language: Language, limits: Limits, ranges: RangeSearch) -> RegisterAutomaton | None:
    """The reversed language with one register, if it has such a form."""
    backwards = language.reverse()
    return None if isinstance(backwards, Reversal) else lower(backwards, limits, ranges)


def _solve_part(
    whole: Language, limits: Limits, kept: list[Settled] | None, guess: Guess | None, part: Language
) -> Dfa | None:
    """The DFA of a proper part. One that is not regular proves nothing about the whole."""
    if part is unwrapped(whole):
        return None
    try:
        return _as_a_whole(part, limits, kept, guess)
    except NotRegularError:
        raise LimitError(
            "no DFA was found: the expression has no form with one register (its parts "
            "may differ in base, digits or direction), and a part of it is not regular"
        ) from None
