"""The DFA of a step program, from the graph of its boxes.

Every run of the program follows a path of boxes, so the subset of boxes that a word leads to holds
its true state. If each reachable subset has one output, the subset automaton is exact.
"""

from dataclasses import replace
from itertools import chain
from operator import and_

import numpy as np

from oneann.automata.determinize import determinize
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.automata.minimize import minimize
from oneann.automata.product import first_in_product
from oneann.domains.boxes.reaching import Goal, Reached
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.watched import watched_of
from oneann.machines.claims.monitor import no_claim
from oneann.machines.programs.alphabets import over_alphabet
from oneann.machines.programs.program import Program
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits

_LINKS_A_STEP = 16
"""What determinising costs, by the numbers in the edges."""
_SUBSETS_A_BOX = 16
"""Boxes that decide every output are nearly deterministic, so their subsets are few."""


def dfa_by_boxes(program: Program, alphabet: Alphabet, limits: Limits) -> tuple[Dfa, Reached]:
    """The minimal DFA and the boxes that gave it, or a LimitError."""
    program = over_alphabet(program, alphabet)
    assert program.output is not None, "a language has an output"
    # A class for each letter keeps the letters apart.
    monitor = no_claim(classes=len(alphabet))
    budget = Budget(limits, "the search for boxes that decide every word")
    refinement = Refinement(watched_of(program, monitor, [program.output]), budget)
    precisions = refinement.precisions()
    refinement.reached(coarsest := next(precisions), budget, Goal())  # for the ranges
    goal = Goal(edges_if_safe=True, decided_bit=refinement.system.encoding.position[program.output])
    for precision in chain([coarsest], precisions):
        if (reached := refinement.reached(precision, budget, goal)).may_break:
            continue
        budget.spend(len(reached.edges.links) // _LINKS_A_STEP)
        if dfa := _subset_automaton(reached, alphabet, limits):
            return minimize(dfa), reached
    raise LimitError("even the finest boxes do not decide every word")


def _subset_automaton(reached: Reached, alphabet: Alphabet, limits: Limits) -> Dfa | None:
    """A state of the NFA is a box and the output of the step into it."""
    encoding, boxes = reached.system.encoding, len(reached.ends)
    sources, groups, targets, positions = reached.edges.columns
    frames = reached.edges.frames.reshape(-1, len(encoding.position), 2)
    outputs = frames[positions, encoding.position[encoding.program.output or 0]]
    moves = np.column_stack([sources, reached.letters.classes[groups], targets])
    into = np.concatenate([moves[outputs[:, 0] <= 0], moves[outputs[:, 1] >= 1] + [0, 0, boxes]])
    edges = np.concatenate([into, into + np.array([boxes, 0, 0])])
    first = boxes * encoding.program.accepts_empty
    starts = tuple(range(first, first + reached.starts))
    nfa = Nfa(alphabet, 2 * boxes, starts, tuple(range(boxes, 2 * boxes)), edges)
    limits = limits.within(Limits(max_states=_SUBSETS_A_BOX * boxes))
    try:
        may_accept = determinize(nfa, limits)
        may_reject = determinize(replace(nfa, accepting=tuple(range(boxes))), limits)
    except LimitError:
        return None
    both = first_in_product(may_accept, may_reject, and_, limits)
    return may_accept if both is None else None
