"""The search for an escaping jump where the values are dense only in very many short intervals.

Reach values near both ends of each guard, and use only what lies between them. Find a fine cover
around a core of the cells that are reached. Then pull a jump back into it, until it escapes.
"""

from collections.abc import Iterable

import numpy as np

from oneann.backend.refutation.cores import fine_cover
from oneann.backend.refutation.jump_points import Jump, escaping_jump
from oneann.backend.refutation.spread import outermost, spread
from oneann.checker.proofs import FineCoverProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.fine_intervals import holds, sampled_branches
from oneann.support.limits import Budget
from oneann.support.requirements import InvalidProofError

_BUCKETS_A_CELL = 8
"""What lies between a guard's end and its sample is lost, and should be far less than a cell."""


def find_cover_proof(
    automaton: RegisterAutomaton, roots: Iterable[Jump], cells: int, budget: Budget
) -> FineCoverProof | None:
    """A proof by a fine cover. Each control state has `cells` cells, a power of 2."""
    reached = spread(automaton, _BUCKETS_A_CELL * cells, budget)
    samples = outermost(automaton, reached)
    try:
        branches = sampled_branches(automaton, samples, budget)
    except InvalidProofError:  # the search rounds, and may misjudge a near tie
        return None
    is_reached = np.zeros((len(automaton.steps), cells), bool)
    is_reached[reached.states, np.minimum(reached.values * cells, cells - 1).astype(np.intp)] = True
    if (rows := fine_cover(float(automaton.slope), branches, is_reached, budget)) is None:
        return None
    jump = escaping_jump(automaton, roots, lambda q, y: holds(rows[q], y), automaton.digits, budget)
    if jump is None:
        return None
    cover = tuple(tuple(row.T.ravel().tolist()) for row in rows)
    return FineCoverProof(automaton.alphabet, cover, samples, *jump)
