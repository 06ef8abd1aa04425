"""Cut refinement: the DFA of a register automaton, with no subset construction.

Pull the guards' cuts back through the steps. The cells between neighbouring cuts are states, and
each cut knows the letters by which it was pulled back, so one sweep fills the table.

Until the cuts run out, a cell leads into one *coarse* cell, between cuts that have been pulled
back, and that is a run of cells. Pick the first of each run and merge equivalent cells. If no
reachable run then holds two classes, the quotient is exact. Otherwise only the cuts that separate
classes are pulled back further.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from oneann.backend.cells import Cells, Cuts
from oneann.backend.solution import Solution
from oneann.expansions.quasi_periodic import has_finite_orbits
from oneann.machines.register import RegisterAutomaton
from oneann.middle.simplify import without_idle_sides, without_values
from oneann.support.limits import Limits

_FIRST_CHECK = 128
_TRUSTED_SAMPLE = 200
_LEAP = 1 << 22
_WIDE_GAP = 1 / 100
_ROUNDS_BETWEEN_SWEEPS = 8


def refine(automaton: RegisterAutomaton, limits: Limits) -> Iterator[Solution | None]:
    """Checks come at growing sizes. But where most reachable cuts matter and the cuts must run
    out, checks are a waste: then it starts again without the unreachable values, and leaps."""
    automaton = without_idle_sides(automaton)
    cuts, has_leapt = Cuts(automaton, limits), False
    size = len(cuts.seeds) + _FIRST_CHECK
    for round_ in count(1):
        cuts.orbit.grow(size)
        cells = Cells(cuts)
        if not len(cells.separating):
            yield Solution(cells.dfa(), cells.intervals)
            return
        size = len(cuts.orbit)
        if cuts.orbit.is_full:
            raise limits.reached("max_states", f"{size:,} cuts do not settle the language")
        most_matter = cells.classes > max(_TRUSTED_SAMPLE, cells.reachable // 2)
        if most_matter and has_finite_cuts(automaton):
            if not has_leapt and (gaps := cells.gaps(_WIDE_GAP)):
                cuts = Cuts(without_values(automaton, gaps), limits)
            else:
                cuts.orbit.focus(np.flatnonzero(~cuts.orbit.expanded))
            size, has_leapt = max(_LEAP, 4 * size), True
        else:  # waking a few cuts a round could take as many rounds as there are cuts
            cuts.orbit.focus(cells.separating if round_ % _ROUNDS_BETWEEN_SWEEPS else cells.dormant)
            size *= 8 if size < 1 << 10 else 4
        size = min(size, cuts.orbit.room)
        del cells
        yield None


def has_finite_cuts(automaton: RegisterAutomaton) -> bool:
    """Corollary 1, for either sign."""
    if not automaton.contracts:
        return False
    numbers = [*automaton.digits, *(cut.point for cut in automaton.thresholds)]
    return has_finite_orbits(1 / automaton.slope, numbers)
