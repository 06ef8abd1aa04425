"""Leaving out the values that the register never has.

Most cuts of a long run can lie in a few such gaps, and so do all the cuts that those pull back to.
The first cuts are a sample of the rest. A cell between them that is not reached is proved empty.
"""

from itertools import pairwise

import numpy as np

from oneann.automata.hopcroft import run_starts
from oneann.backend.cells import reached_cells
from oneann.backend.cuts import Cuts, sorted_cuts, tabulate
from oneann.backend.solution import Cell
from oneann.numbers.intervals import TOP, Interval
from oneann.support.limits import Limits

_SAMPLE = 4096
"""Cuts in a sample. It takes about a millisecond, and a wide gap holds dozens of them."""
_WIDE_GAP = 1 / 64
"""The share of the sample that a gap must hold. Each gap adds an edge a letter to the orbit."""
_WORTH_A_RESTART = 1 / 6
"""The share that the wide gaps must hold together. Starting again costs as much as 20,000 cuts."""
_RESTARTS = 3
"""Each sample shows gaps that wider ones hid from the last, but fewer cuts lie in them."""


def without_gaps(cuts: Cuts, limits: Limits) -> Cuts:
    """The same cuts, or a fresh start that will make fewer."""
    gaps: list[Cell] = []
    for _ in range(_RESTARTS):
        if cuts.orbit.grow(min(_SAMPLE, cuts.orbit.room)) or not (found := _wide_gaps(cuts)):
            break
        gaps += found
        cuts = Cuts(cuts.automaton, limits, gaps)
    return cuts


def _wide_gaps(cuts: Cuts) -> list[Cell]:
    """None, unless they are worth it."""
    orbit, order = cuts.orbit, sorted_cuts(cuts)
    is_reached = reached_cells(tabulate(cuts, order), ~orbit.expanded[order.nodes])
    states, size = orbit.places[order.nodes], len(orbit)
    spans = [
        (start, end)
        for start, end in pairwise([*run_starts(np.where(is_reached, -1, states)).tolist(), size])
        if end - start >= _WIDE_GAP * size and not is_reached[start]
    ]
    if sum(end - start for start, end in spans) < _WORTH_A_RESTART * size:
        return []

    def gap(start: int, end: int) -> Cell:
        is_last = end == size or states[end] != states[start]
        upper = TOP if is_last else orbit.cut(order.nodes[end])
        return int(states[start]), Interval(orbit.cut(order.nodes[start]), upper)

    return [gap(start, end) for start, end in spans]
