"""The searches on one register automaton, for its DFA and for a proof that it has none.

No search is complete, so those that apply take turns, in rounds that grow geometrically. Which of
them answers first depends on no clock, and no answer depends on it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, repeat

from oneann.backend.analysis.point_guards import find_exact_values, has_point_guards
from oneann.backend.dfa.forward import forward, without_register
from oneann.backend.dfa.refine import refine
from oneann.backend.dfa.solution import Solution, deferred
from oneann.checker.exact_values import without_point_guards
from oneann.checker.proofs import NotRegularError, Proof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.finite_registers import has_finite_values, has_pisot_base, moving_offsets
from oneann.middle.simplify import pruned
from oneann.support.errors import LimitError
from oneann.support.limits import COUNTED_LIMITS, Limits, option_name
from oneann.support.searches import Search, first_answer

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


def solve(automaton: RegisterAutomaton, limits: Limits, *first: Search[Solution]) -> Solution:
    """Raises NotRegularError with a proof, or LimitError. The caller's searches go first."""
    if _is_regular_at_sight(automaton):
        searches = _dfa_searches(automaton, limits)
    elif _rotates(automaton):
        searches = _dfa_searches(automaton, limits.within(QUICK))
    else:
        share = replace(limits, max_steps=1 + limits.max_steps // _SHARES)
        searches = _dfa_searches(automaton, share)
        searches.insert(1, _exact_values(automaton, share))  # the first is the cheapest
        # Its rounds cost far less than theirs, so it takes two a turn.
        searches.append(islice(refute(automaton, limits), 1, None, 2))
    try:
        return first_answer([*first, *searches])
    except LimitError as error:
        is_hopeless = _rotates(automaton)
        cause = _ROTATION.format(automaton.slope) if is_hopeless else _advised_once(error, limits)
        raise LimitError(f"no DFA was found: {cause}") from None


def _advised_once(error: LimitError, limits: Limits) -> str:
    """The causes, and then each option that one of them names, with its value for the whole job."""
    causes = dict.fromkeys(
        re.sub(r"; raise .*", "", cause) for cause in str(error).split(". Also, ")
    )
    options = [
        f"{option_name(name)} (now {getattr(limits, name):,})"
        for name in COUNTED_LIMITS
        if option_name(name) in str(error)
    ]
    return ", and ".join(causes) + f"; raise {' or '.join(options)}" * bool(options)


def _is_regular_at_sight(automaton: RegisterAutomaton) -> bool:
    return not automaton.thresholds or has_pisot_base(automaton) or has_finite_values(automaton)


def _rotates(automaton: RegisterAutomaton) -> bool:
    """Such values need not ever repeat, and they escape nowhere. Only a small DFA is looked for."""
    if abs(automaton.slope) != 1 or _is_regular_at_sight(automaton):
        return False
    return automaton.slope < 0 or {-1, 1} <= {x.sign() for x in moving_offsets(automaton)}


def _dfa_searches(automaton: RegisterAutomaton, limits: Limits) -> list[Search[Solution]]:
    if not automaton.thresholds:
        return [iter([without_register(automaton)])]
    if not automaton.slope:
        return [forward(automaton, limits)]
    if automaton.contracts:
        return [refine(automaton, limits)]
    if abs(automaton.slope) == 1 or has_finite_values(automaton):
        return [forward(automaton, limits), refine(automaton, limits)]
    later = chain(repeat(None, _HEAD_START), forward(automaton, limits))
    return [refine(automaton, limits), forward(automaton, limits.within(_GLANCE)), later]


def _exact_values(automaton: RegisterAutomaton, limits: Limits) -> Search[Solution]:
    """The DFA, once the guards that are points are part of the control."""
    if not has_point_guards(automaton):
        return
    try:
        evidence = find_exact_values(automaton, limits.within(QUICK))
    except LimitError:
        yield from repeat(None, _HEAD_START)
        evidence = find_exact_values(automaton, limits)
    simpler = pruned(without_point_guards(automaton, evidence, limits))
    if not simpler.thresholds:
        rounds: Search[Solution] = iter([without_register(simpler)])
    else:  # a few rounds show whether the points were all that kept the cuts from running out
        rounds = islice(refine(simpler, limits), _HEAD_START)
    for found in rounds:
        yield found and deferred(found.dfa, lambda: first_answer(_dfa_searches(automaton, limits)))


def refute(
    automaton: RegisterAutomaton, limits: Limits, of_reversal: bool = False
) -> Iterator[None]:
    """A search that ends with NotRegularError if it succeeds."""
    if abs(automaton.slope) == 1 or _is_regular_at_sight(automaton):
        return
    from oneann.checker.argument_check import check  # a small compile needs none of this

    for proof in _proofs(automaton, limits):
        if proof is not None:
            check(automaton, proof, limits)
            raise NotRegularError(replace(proof, of_reversal=of_reversal))
        yield None


def _proofs(automaton: RegisterAutomaton, limits: Limits) -> Search[Proof]:
    """Theorem 2 comes first, because it shows more: that the language is not context-free."""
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
