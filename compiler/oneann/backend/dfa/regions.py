"""What the analog neuron remembers: the intervals of y that belong to each DFA state.

A breadth-first search over the DFA's states and the cells together, from the start. The cost is
that of the cells times the letters, in exact arithmetic.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from oneann.backend.dfa.solution import Solution
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.simplify import without_idle_sides
from oneann.numbers.intervals import Interval, overlapping, union
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_LETTERS_A_STEP = 4
"""A cell costs one step with a few letters, and more with many."""


class Region(NamedTuple):
    active: tuple[str, ...]
    """The binary neurons that are on, among those that carry state from letter to letter.
    For a model, the values of its other variables, such as `count = 2`."""
    interval: Interval

    def __repr__(self) -> str:
        return f"<Region: {', '.join([str(self.interval), *self.active])}>"


def regions(
    automaton: RegisterAutomaton,
    solution: Solution,
    limits: Limits,
    in_units: Callable[[int, Interval], Interval] = lambda _, values: values,
) -> list[list[Region]]:
    """The regions of each DFA state. A cell that is reached with either output is in two.

    `in_units` converts the values of y at a control state.
    """
    automaton = without_idle_sides(automaton)  # as the cells are
    dfa, budget = solution.dfa, Budget(limits, "listing the intervals of the states")
    budget.spend(len(dfa))
    cells: dict[int, list[Interval]] = defaultdict(list)
    for control, interval in solution.cells():
        cells[control].append(interval)
    reached = Numbering((dfa.start, 0, 0))
    found: dict[tuple[int, int], list[Interval]] = defaultdict(list)
    for state, control, index in reached:
        budget.spend(1 + len(automaton.alphabet) // _LETTERS_A_STEP)
        cell = cells[control][index]
        found[state, control].append(in_units(control, cell))
        for letter, step in enumerate(automaton.steps[control]):
            for piece in step:
                if not (part := piece.guard.meet(cell)).is_empty:
                    for i in overlapping(cells[piece.target], piece.image(part)):
                        reached((dfa.transitions.item(state, letter), piece.target, i))
    listed: list[list[Region]] = [[] for _ in range(len(dfa))]
    for (state, control), intervals in sorted(found.items()):
        listed[state] += [Region(automaton.active[control], part) for part in union(intervals)]
    return listed
