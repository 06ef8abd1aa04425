"""A DFA for an NFA: the subset construction, and two remedies for when it runs away.

A small DFA can have too many subsets, when most members of each are redundant (`.*1.{0,30}`), or
subsets that repeat each other's work (`.*0{20000}`, or keywords). Pruning by a simulation cures the
first, and sharing tails the second. Each is tried only once its symptom shows, for steps
in proportion to the NFA or to the work so far, so a DFA that really is large pays little for them.
"""

from contextlib import suppress
from dataclasses import replace
from math import inf

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.nfa import Nfa
from oneann.automata.shared_tails import by_shared_tails
from oneann.automata.simulation import largest_simulation
from oneann.automata.subsets import SubsetConstruction, order_of
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits

_USUAL_WORK = 32
"""A simulation is tried once the work passes this, for each state of the NFA and each letter. That
builds a DFA as large as the NFA, from subsets of ten."""
_SMALL_NFA = 256
"""With no more states than this, subsets are too small for sharing their tails to pay."""
_WORK_BEFORE_SHARING = 8
"""For each state and edge of the NFA. One that is all but deterministic takes about six."""
_WORK_TO_SHARE, _STEPS_TO_SIMULATE = 32, 32
"""What each remedy may spend outright, for each state and edge of the NFA. Sharing takes about five
where it works at all. A simulation takes more where alternatives part."""
_WORK_A_STEP = 256
"""A simulation gets one more step in Python for this much work of the kernel."""
_PATIENCE = 8
"""A simulation that ran out of steps is tried again once the work has grown at least this much."""


def determinize(nfa: Nfa, limits: Limits) -> Dfa:
    """A DFA of the same language, numbered breadth-first. It need not be minimal."""
    subsets = SubsetConstruction(nfa, limits)
    size = nfa.states + len(nfa.edges)
    share_at = _WORK_BEFORE_SHARING * size if nfa.states > _SMALL_NFA else inf
    simulate_at = float(_USUAL_WORK * nfa.states * len(nfa.alphabet))
    while (dfa := subsets.advance()) is None:
        work = subsets.found.work
        if work > share_at:
            share_at = inf
            with suppress(LimitError):
                if dfa := by_shared_tails(nfa, limits, _WORK_TO_SHARE * size):
                    return dfa
        if work > simulate_at:
            steps = _STEPS_TO_SIMULATE * size + work // _WORK_A_STEP
            budget = Budget(replace(limits, max_steps=steps), "the subset construction")
            try:
                simulation = largest_simulation(nfa, budget)
            except LimitError:
                simulate_at = max(_PATIENCE * work, _WORK_A_STEP * budget.spent)
                continue
            simulate_at = inf
            if simulation and (order := order_of(nfa, simulation)):
                subsets = SubsetConstruction(nfa, limits, order)
    return dfa
