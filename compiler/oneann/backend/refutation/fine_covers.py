"""The search for an escaping jump where the values are dense only in very many short intervals.

Reach values near both ends of each guard, and use only what lies between them. Find a cover around
a core of the cells that are reached. Then pull a jump back into the cover, until it escapes.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from oneann.backend.refutation.cores import self_cover
from oneann.backend.refutation.jump_points import Jump, earlier_jumps
from oneann.backend.refutation.spread import outermost, spread
from oneann.checker.proofs import CoverProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.expansions.escape import Numeration
from oneann.middle.fine_intervals import Rows, holds, sampled_branches
from oneann.support.limits import Budget
from oneann.support.requirements import InvalidProofError

_BUCKETS_A_CELL = 8
"""What lies between a guard's end and its sample is lost, and should be far less than a cell."""
_FOLLOWED = 2000
"""Pull-backs of one jump. Most of those outside the cover soon have none of their own."""


def find_cover_proof(
    automaton: RegisterAutomaton, roots: Iterable[Jump], cells: int, budget: Budget
) -> CoverProof | None:
    """The core is made of so many cells at each control state, a power of 2."""
    reached = spread(automaton, _BUCKETS_A_CELL * cells, budget)
    samples = outermost(automaton, reached)
    try:
        branches = sampled_branches(automaton, samples, budget)
    except InvalidProofError:  # the search rounds, and may misjudge a near tie
        return None
    is_reached = np.zeros((len(automaton.steps), cells), bool)
    is_reached[reached.states, np.minimum(reached.values * cells, cells - 1).astype(np.intp)] = True
    if (rows := self_cover(float(automaton.slope), branches, is_reached, budget)) is None:
        return None
    numeration = Numeration(1 / automaton.slope, automaton.digits)
    for root in roots:
        for state, value, word in _pulled_into(automaton, rows, root, budget):
            if escape := numeration.escape(value):
                cover = tuple(tuple(row.T.ravel().tolist()) for row in rows)
                letters = tuple(automaton.alphabet[letter] for letter in word)
                return CoverProof(automaton.alphabet, samples, cover, state, escape, letters)
    return None


def _pulled_into(
    automaton: RegisterAutomaton, rows: Rows, root: Jump, budget: Budget
) -> Iterator[Jump]:
    """Pull-backs of a jump that lie in the rows: breadth-first outside, and depth-first inside."""
    queue, seen = deque([root]), {(root.state, root.point)}
    while queue and len(seen) < _FOLLOWED:
        for jump in earlier_jumps(automaton, queue.popleft(), budget):
            if (jump.state, jump.point) not in seen:
                seen.add((jump.state, jump.point))
                if holds(rows[jump.state], jump.point):
                    yield jump
                    queue.appendleft(jump)
                else:
                    queue.append(jump)
