"""What the analog neuron remembers: the intervals of y that belong to each DFA state."""

from collections import defaultdict
from typing import NamedTuple

from oneann.backend.solution import Solution
from oneann.machines.register import RegisterAutomaton
from oneann.middle.simplify import without_idle_sides
from oneann.numbers.intervals import Interval, overlapping, union
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering


class Region(NamedTuple):
    active: tuple[str, ...]
    """The binary neurons that are on, among those that carry state from letter to letter."""
    interval: Interval


def regions(automaton: RegisterAutomaton, solution: Solution, limits: Limits) -> list[list[Region]]:
    """By DFA state. A cell belongs to two states if it is reached with either output."""
    automaton = without_idle_sides(automaton)  # as the cells are
    dfa, budget = solution.dfa, Budget(limits, "listing the intervals of the states")
    budget.spend(len(dfa))
    cells: dict[int, list[Interval]] = defaultdict(list)
    for control, interval in solution.cells():
        cells[control].append(interval)
    reached = Numbering((dfa.start, 0, 0))
    found: dict[tuple[int, int], list[Interval]] = defaultdict(list)
    for state, control, index in reached:
        budget.spend()
        found[state, control].append(cell := cells[control][index])
        for letter, step in enumerate(automaton.steps[control]):
            for guard, target, _, update in step:
                if not (part := guard.meet(cell)).is_empty:
                    for i in overlapping(cells[target], part.image(*update)):
                        reached((dfa.transitions.item(state, letter), target, i))
    listed: list[list[Region]] = [[] for _ in range(len(dfa))]
    for (state, control), intervals in sorted(found.items()):
        listed[state] += [Region(automaton.active[control], part) for part in union(intervals)]
    return listed
