"""The strategies on one register automaton, for its DFA and for a proof that it has none.

None is complete, so those that apply take turns. Each turn is one round of a search, and the rounds
grow geometrically. The answer does not depend on which of them gives it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, repeat
from typing import NamedTuple

from oneann.backend.analysis.point_guards import find_exact_values, has_point_guards
from oneann.backend.dfa.forward import forward, without_register
from oneann.backend.dfa.refine import refine
from oneann.backend.dfa.solution import Solution, deferred
from oneann.checker.exact_values import ExactValues, without_point_guards
from oneann.checker.finiteness import RegularityProof
from oneann.checker.proofs import NotRegularError, Proof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.finite_registers import has_finite_values, has_pisot_base, moving_offsets
from oneann.middle.simplify import pruned
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.strategies import Strategy, Turns, after_rounds, first_answer

_ACTIVITY = "the search for a DFA"
QUICK = Limits(max_states=10_000, max_control_states=10_000, max_steps=20_000)
"""For work that is worth only a fraction of a second."""
_GLANCE = Limits(max_steps=1_000)
"""For values that run out only because they saturate. Such values are usually a handful."""
_HEAD_START = 3
"""Rounds that the other searches get before a long listing of values, which rarely ends."""
_SHARES = 5
"""A search for a DFA that need not exist gets this part of `max_steps`. Such a DFA comes early or
never: none in tests/data/non-pisot.jsonl takes a tenth of the default share."""
_ROTATION = (
    "with w = {}, y moves up and down by amounts whose ratio is irrational, as in an irrational "
    "rotation, and no method here applies to that"
)


class Outcome(NamedTuple):
    """What settles whether a language is regular, in the form that a certificate needs."""

    found: Solution | Proof | RegularityProof
    automaton: RegisterAutomaton
    """The automaton that `found` speaks of."""
    exact_values: ExactValues | None = None
    """With these, the guards that are single points became control in that automaton."""


_Search = Callable[[Turns], Iterator[Outcome | None]]


def solve(automaton: RegisterAutomaton, limits: Limits) -> Solution:
    """The DFA, with the automaton's own cells. Raises NotRegularError, or LimitError."""
    found, _, exact_values = outcome(automaton, limits)
    if isinstance(found, Proof):
        raise NotRegularError(found)
    assert isinstance(found, Solution), "no other strategy was given"
    if exact_values is None:
        return found
    return deferred(found.dfa, partial(own_cells, automaton, limits, keep_sides=False))


def outcome(
    automaton: RegisterAutomaton,
    limits: Limits,
    *first: Strategy[Outcome],
    keep_sides: bool = False,
) -> Outcome:
    """The first answer of any strategy, of which the caller's go first. Raises LimitError.

    `keep_sides` makes the cells of a DFA an invariant of the automaton, as a certificate needs,
    and can take twice the cuts.
    """
    try:
        return first_answer(
            [*first, *_strategies(automaton, limits, keep_sides)], limits, _ACTIVITY
        )
    except LimitError as error:
        if _rotates(automaton):
            raise LimitError(f"no DFA was found: {_ROTATION.format(automaton.slope)}") from None
        raise LimitError(f"no DFA was found: {error.cause}", error.limits) from None


def own_cells(automaton: RegisterAutomaton, limits: Limits, keep_sides: bool) -> Solution:
    """The DFA of an automaton that is known to have one, with its point guards left in."""
    found = first_answer(_for_a_dfa(automaton, limits, keep_sides), limits, _ACTIVITY).found
    assert isinstance(found, Solution)
    return found


def _strategies(
    automaton: RegisterAutomaton, limits: Limits, keep_sides: bool
) -> list[Strategy[Outcome]]:
    if _is_regular_at_sight(automaton):
        return _for_a_dfa(automaton, limits, keep_sides)
    if _rotates(automaton):
        return _for_a_dfa(automaton, limits.within(QUICK), keep_sides)
    share = replace(limits, max_steps=1 + limits.max_steps // _SHARES)
    cheapest, *others = _for_a_dfa(automaton, share, keep_sides)
    return [
        cheapest,
        Strategy("exact values", lambda _: _exact_values(automaton, share, keep_sides)),
        *others,
        # Its rounds cost far less than theirs, so it takes two a turn.
        Strategy("refutation", lambda _: _in_pairs(refute(automaton, limits))),
    ]


def _for_a_dfa(
    automaton: RegisterAutomaton, limits: Limits, keep_sides: bool
) -> list[Strategy[Outcome]]:
    def rounds(search: Callable[[], Iterator[Solution | None]]) -> _Search:
        return lambda _: (found and Outcome(found, automaton) for found in search())

    cuts = Strategy("cut refinement", rounds(partial(refine, automaton, limits, keep_sides)))
    values = Strategy("listing values", rounds(partial(forward, automaton, limits)))
    if not automaton.thresholds:
        return [Strategy("control alone", rounds(lambda: iter([without_register(automaton)])))]
    if not automaton.slope:
        return [values]
    if automaton.contracts:
        return [cuts]
    if abs(automaton.slope) == 1 or has_finite_values(automaton):
        return [values, cuts]
    few = replace(values, search=rounds(partial(forward, automaton, limits.within(_GLANCE))))
    return [cuts, few, replace(values, wait=after_rounds(_HEAD_START))]


def _in_pairs(rounds: Iterator[Outcome | None]) -> Iterator[Outcome | None]:
    return (found or next(rounds, None) for found in rounds)


def _is_regular_at_sight(automaton: RegisterAutomaton) -> bool:
    return not automaton.thresholds or has_pisot_base(automaton) or has_finite_values(automaton)


def _rotates(automaton: RegisterAutomaton) -> bool:
    """Whether |w| = 1 and y moves both ways by amounts whose ratio is irrational. Its values need
    never repeat, and they escape nowhere, so only a small DFA is looked for."""
    if abs(automaton.slope) != 1 or _is_regular_at_sight(automaton):
        return False
    return automaton.slope < 0 or {-1, 1} <= {x.sign() for x in moving_offsets(automaton)}


def _exact_values(
    automaton: RegisterAutomaton, limits: Limits, keep_sides: bool
) -> Iterator[Outcome | None]:
    """The DFA, once the guards that are points are part of the control."""
    if not has_point_guards(automaton):
        return
    try:
        values = find_exact_values(automaton, limits.within(QUICK))
    except LimitError:
        yield from repeat(None, _HEAD_START)
        values = find_exact_values(automaton, limits)
    simpler = pruned(without_point_guards(automaton, values, limits))
    if not simpler.thresholds:
        yield Outcome(without_register(simpler), simpler, values)
    # A few rounds show whether the points were all that kept the cuts from running out.
    for found in islice(refine(simpler, limits, keep_sides), _HEAD_START):
        yield found and Outcome(found, simpler, values)


def refute(
    automaton: RegisterAutomaton, limits: Limits, of_reversal: bool = False
) -> Iterator[Outcome | None]:
    """The search for a proof that there is no DFA. It checks what it finds."""
    if abs(automaton.slope) == 1 or _is_regular_at_sight(automaton):
        return
    from oneann.checker.argument_check import check  # a small compile needs none of this

    for proof in _proofs(automaton, limits):
        if proof is not None:
            check(automaton, proof, limits)
            yield Outcome(replace(proof, of_reversal=of_reversal), automaton)
        yield None


def _proofs(automaton: RegisterAutomaton, limits: Limits) -> Iterator[Proof | None]:
    """The rounds of the searches that suit the slope. Theorem 2 comes first, because it shows more:
    that the language is not context-free."""
    # Each search is large, and most jobs load only one.
    if not automaton.contracts:
        from oneann.backend.refutation.separation import find_separation_proof

        yield from find_separation_proof(automaton, limits)
        return
    from oneann.backend.refutation.cut_quotients import find_cut_proof

    with suppress(LimitError):
        if by_theorem_2 := find_cut_proof(automaton, limits):
            yield by_theorem_2
    from oneann.backend.refutation.jumps import find_jump_proof

    yield from find_jump_proof(automaton, limits)
