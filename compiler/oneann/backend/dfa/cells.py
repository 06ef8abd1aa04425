"""The cells between the cuts so far: which are reached, and which are equivalent."""

from dataclasses import dataclass

import numpy as np

from oneann.automata.mealy import Mealy, Unfolded
from oneann.automata.minimize import discrete
from oneann.automata.reachable import breadth_first
from oneann.backend.dfa.blocks import equivalent_cells
from oneann.backend.dfa.cuts import Cuts, Sorted
from oneann.backend.dfa.solution import Cell, Solution, solution
from oneann.numbers.intervals import TOP, Interval
from oneann.support.kernels import Array


@dataclass(frozen=True, eq=False)
class CutCells:
    cuts: Cuts
    order: Sorted
    is_reached: Array
    leaders: Array
    """The partition of the cells by their futures. An unreached cell is a class of its own."""

    def intervals(self) -> list[Cell]:
        """The reached cells. Each cut is computed once."""
        orbit, nodes = self.cuts.orbit, self.order.nodes
        is_end = self.is_reached | np.append(False, self.is_reached[:-1])
        cuts = {cell: orbit.cut(nodes[cell]) for cell in np.flatnonzero(is_end).tolist()}
        states = [*orbit.places[nodes].tolist(), -1]
        return [
            (states[i], Interval(cuts[i], cuts[i + 1] if states[i + 1] == states[i] else TOP))
            for i in np.flatnonzero(self.is_reached).tolist()
        ]

    def solution(self, unfolded: Unfolded) -> Solution:
        return solution(
            unfolded, self.leaders, self.intervals, lambda: np.flatnonzero(self.is_reached)
        )


def minimized(cuts: Cuts, order: Sorted, table: Mealy, is_reached: Array) -> CutCells:
    """The cells, with the classes of those that are reached."""
    starts = np.sort(order.seed_cells)
    sizes = np.add.reduceat(is_reached, starts, dtype=np.int32)
    block_starts = (np.cumsum(sizes) - sizes)[sizes > 0]
    leaders = equivalent_cells(table.restricted(is_reached), block_starts)
    return CutCells(cuts, order, is_reached, _among_all(leaders, is_reached))


def reached_cells(table: Mealy, is_pending: Array) -> Array:
    """By cell, whether it is reached. A move to an interval's first cell reaches all of them."""
    next_in_interval = discrete(len(table))
    next_in_interval[:-1] += is_pending[1:]
    return breadth_first(np.column_stack([table.targets, next_in_interval]), 0).numbers > 0


def _among_all(leaders: Array, is_reached: Array) -> Array:
    """A partition of the reached cells as one of all cells."""
    if len(leaders) == len(is_reached):
        return leaders
    extended, led = discrete(len(is_reached)), np.flatnonzero(leaders != discrete(len(leaders)))
    if len(led):
        cells = np.flatnonzero(is_reached)
        extended[cells[led]] = cells[leaders[led]]
    return extended
