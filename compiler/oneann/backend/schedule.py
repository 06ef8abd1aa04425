"""Which cuts refinement pulls back next, and when it checks them. No answer depends on this.

Checks come at geometrically growing sizes, so together they cost little more than the last. After
each, only the cuts that separate classes go on. But where most cells are classes of their own and
the cuts must run out, checks are a waste. Then the search leaves out the unreachable values, and
runs to its end.
"""

from typing import NamedTuple

import numpy as np

from oneann.automata.minimize import count_classes
from oneann.backend.cells import Cells
from oneann.backend.cuts import Cuts
from oneann.backend.gaps import without_gaps
from oneann.expansions.quasi_periodic import has_finite_orbits
from oneann.machines.register import RegisterAutomaton
from oneann.support.kernels import Array
from oneann.support.limits import Limits

_FIRST_CHECK = 128
"""Cuts past the seeds before the first check. The paper's networks need fewer in all."""
_SMALL, _SMALL_GROWTH, _GROWTH = 1024, 8, 4
"""The factors between checks. Small checks all cost about the same, so fewer are made."""
_TRUSTED_SAMPLE = 200
"""Classes that show the DFA to be large. With fewer, the next check may well be the last."""
_LONG_RUN = 1 << 22
"""Cuts before a run to the end is checked after all, in case few of them matter: under a second."""
_ROUNDS_BETWEEN_FULL_QUEUES = 8
"""Going on with only the separating cuts could take a round for each cut, so now and then every
reachable pending cut goes on."""


class Check(NamedTuple):
    """A check that did not settle the language."""

    cells: Cells
    pending: Array
    """The reachable cuts that have not been pulled back, as nodes."""
    separating: Array
    """Those of them that lie between different classes."""


class Schedule:
    def __init__(self, cuts: Cuts, limits: Limits) -> None:
        self._cuts, self._limits = cuts, limits
        self._size, self._rounds = len(cuts.orbit) + _FIRST_CHECK, 0
        self._has_sampled = False

    def grown_cuts(self) -> Cuts:
        self._cuts.orbit.grow(min(self._size, self._cuts.orbit.room))
        return self._cuts

    def plan(self, check: Check) -> None:
        orbit, size = self._cuts.orbit, len(self._cuts.orbit)
        if orbit.is_full:
            raise self._limits.reached("max_states", f"{size:,} cuts do not settle the language")
        self._rounds += 1
        if _most_cells_matter(check.cells) and has_finite_cuts(self._cuts.automaton):
            if self._has_sampled:
                orbit.requeue(np.flatnonzero(~orbit.expanded))
            else:
                self._cuts = without_gaps(self._cuts, self._limits)
            self._size, self._has_sampled = max(_LONG_RUN, _GROWTH * size), True
        else:
            is_selective = self._rounds % _ROUNDS_BETWEEN_FULL_QUEUES
            orbit.requeue(check.separating if is_selective else check.pending)
            self._size = size * (_SMALL_GROWTH if size < _SMALL else _GROWTH)


def has_finite_cuts(automaton: RegisterAutomaton) -> bool:
    """Corollary 1, for either sign."""
    if not automaton.contracts:
        return False
    numbers = [*automaton.digits, *(cut.point for cut in automaton.thresholds)]
    return has_finite_orbits(1 / automaton.slope, numbers)


def _most_cells_matter(cells: Cells) -> bool:
    reached = int(np.count_nonzero(cells.is_reached))
    classes = count_classes(cells.leaders) - (len(cells.leaders) - reached)
    return classes > max(_TRUSTED_SAMPLE, reached // 2)
