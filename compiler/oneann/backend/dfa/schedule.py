"""Which cuts refinement pulls back next, and when it checks them. No answer depends on this.

Checks come at geometrically growing sizes, so together they cost little more than the last. After
each, only the cuts that separate classes go on. But where most cuts separate classes and they must
run out, checks are a waste. Then the search leaves out unreachable values, and runs to its end.
"""

from typing import NamedTuple

import numpy as np

from oneann.backend.dfa.cells import CutCells
from oneann.backend.dfa.cuts import Cuts
from oneann.backend.dfa.gaps import leave_out_gaps
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.finite_registers import has_pisot_base
from oneann.support.kernels import Array
from oneann.support.limits import Limits

_FIRST_CHECK = 128
"""Cuts past the seeds before the first check. The paper's networks need fewer in all."""
_SMALL, _SMALL_GROWTH, _GROWTH = 1024, 8, 4
"""The factors between checks. Small checks all cost about the same, so fewer are made."""
_TRUSTED_SAMPLE = 200
"""Cuts between classes that show a DFA to be large. With fewer, the next check may be the last."""
_LONG_RUN = 1 << 22
"""Cuts before a run to the end is checked after all, in case few of them matter: under a second."""
_ROUNDS_BETWEEN_FULL_QUEUES = 8
"""Going on with only the separating cuts could take a round for each cut, so now and then every
reachable pending cut goes on."""


class Check(NamedTuple):
    """A check that did not settle the language."""

    cells: CutCells
    pending: Array
    """The reachable cuts that have not been pulled back, as nodes."""
    separating: Array
    """The pending cuts that lie between different classes."""


class Schedule:
    def __init__(self, automaton: RegisterAutomaton, limits: Limits) -> None:
        self.cuts, self._limits = Cuts(automaton, limits), limits
        self._size, self._rounds = len(self.cuts.orbit) + _FIRST_CHECK, 0
        self._has_sampled = False

    def grown_cuts(self) -> Cuts:
        self.cuts.orbit.grow(min(self._size, self.cuts.orbit.room))
        return self.cuts

    def plan(self, check: Check) -> None:
        orbit, size = self.cuts.orbit, len(self.cuts.orbit)
        if orbit.is_full:
            raise self._limits.reached("max_states", f"{size:,} cuts do not settle the language")
        self._rounds += 1
        leaders = check.cells.leaders[check.cells.is_reached]
        needed = np.count_nonzero(leaders[1:] != leaders[:-1])
        is_large = needed > _TRUSTED_SAMPLE and 2 * needed > len(leaders)
        if is_large and has_pisot_base(self.cuts.automaton):
            orbit.requeue(np.flatnonzero(~orbit.expanded))
            if not self._has_sampled:
                leave_out_gaps(self.cuts)
            self._size, self._has_sampled = max(_LONG_RUN, _GROWTH * size), True
        else:
            is_selective = self._rounds % _ROUNDS_BETWEEN_FULL_QUEUES
            orbit.requeue(check.separating if is_selective else check.pending)
            self._size = size * (_SMALL_GROWTH if size < _SMALL else _GROWTH)
