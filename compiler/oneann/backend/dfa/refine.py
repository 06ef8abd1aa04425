"""Cut refinement: the DFA of a register automaton, with no subset construction.

Pull the guards' cuts back through the steps. The cells between neighbouring cuts are states. If the
cuts run out, each letter takes each cell into one cell, and minimising that table gives the DFA.

While some cuts are pending, a cell leads into an interval of several cells. Pick the first of each
interval and merge equivalent cells. If no reachable pending cut then lies between two classes, the
pick made no difference and the quotient is exact. Otherwise more cuts are pulled back, as
`schedule` chooses. docs/theory/cut-refinement.md has an example and the proof.
"""

from collections.abc import Iterator

import numpy as np

from oneann.backend.dfa.cells import minimized, reached_cells
from oneann.backend.dfa.cuts import Cuts, sorted_cuts, tabulate
from oneann.backend.dfa.schedule import Check, Schedule
from oneann.backend.dfa.solution import Solution
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.simplify import without_idle_sides
from oneann.support.limits import Limits


def refine(
    automaton: RegisterAutomaton, limits: Limits, keep_sides: bool = False
) -> Iterator[Solution | None]:
    """None after each check that fails, and then the solution. Raises LimitError.

    Its cells are those of `without_idle_sides(automaton)`. With `keep_sides` they are the
    automaton's own, which can take twice the cuts.
    """
    schedule = Schedule(automaton if keep_sides else without_idle_sides(automaton), limits)
    while isinstance(outcome := _check(schedule.grown_cuts()), Check):
        schedule.plan(outcome)
        del outcome  # its arrays are large, and other searches take their turns now
        yield None
    yield outcome


def _check(cuts: Cuts) -> Solution | Check:
    """The solution, if the cuts so far settle the language."""
    alphabet, accepts_empty = cuts.automaton.alphabet, cuts.automaton.accepts_empty
    order = sorted_cuts(cuts)
    table = tabulate(cuts, order)
    if order.is_pending is None:  # one search finds the reached cells and numbers the DFA
        unfolded = table.unfolded(alphabet, accepts_empty)
        return minimized(cuts, order, table, unfolded.is_reached).solution(unfolded)
    cells = minimized(cuts, order, table, reached_cells(table, order.is_pending))
    pending = np.flatnonzero(order.is_pending & cells.is_reached)
    separating = pending[cells.leaders[pending] != cells.leaders[pending - 1]]
    if len(separating):
        return Check(cells, order.nodes[pending], order.nodes[separating])
    return cells.solution(table.unfolded(alphabet, accepts_empty))
