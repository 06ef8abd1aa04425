"""Which states of an NFA can stand in for which: the largest simulation (Milner 1971).

State q simulates p if q accepts whenever p does, and answers each move of p with a move on the
same letter to a state that simulates p's target. Then q accepts every word that p accepts, so a
set of states that holds q does not need p (van Glabbeek and Ploeger 2008).

Begin with all pairs and delete those that break the rule. A set of states is the bits of an
integer, and an operation on one counts as a step. A pattern's NFA takes a few steps an edge.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.support.limits import Budget

MAX_SIMULATED_STATES = 32_768
"""The relation has a bit for each pair of states: 128 MB for this many."""

_Edge = tuple[int, int]


class Simulation(NamedTuple):
    states: list[int]
    """The NFA's states that a letter leads to. Bit i of a set stands for `states[i]`."""
    above: list[int]
    """For each of them, the set of those that simulate it."""


def largest_simulation(nfa: Nfa, budget: Budget) -> Simulation | None:
    """None if more than MAX_SIMULATED_STATES states are entered by letters."""
    states = np.unique(nfa.edges[nfa.edges[:, 1] != EMPTY_MOVE, 2]).tolist()
    if len(states) > MAX_SIMULATED_STATES:
        return None
    accepting, letters = _without_empty_moves(nfa, states, budget)
    budget.spend(sum(len(letter.sources) * letter.cost for letter in letters))  # the first visits
    entering: list[list[_LetterEdges]] = [[] for _ in states]
    for letter in letters:
        for target in letter.sources:
            entering[target].append(letter)

    everything = (1 << len(states)) - 1
    acceptors = _bits(accepting)
    above = [acceptors if p in accepting else everything for p in range(len(states))]
    # The states whose sets have shrunk since their sources were last checked against them.
    # The last goes first, because most of a pattern's edges lead to later states.
    waiting, heap, visited = set(range(len(states))), list(range(1 - len(states), 1)), set()
    while heap:
        waiting.remove(target := -heappop(heap))
        steps = 0
        for letter in entering[target]:
            steps += len(letter.sources[target]) + letter.cost * (target in visited)
            can_answer = letter.before(above[target])
            for source in letter.sources[target]:
                if (fewer := above[source] & can_answer) != above[source]:
                    above[source] = fewer
                    if source not in waiting:
                        waiting.add(source)
                        heappush(heap, -source)
        visited.add(target)
        budget.spend(steps)
    return Simulation(states, above)


def _without_empty_moves(
    nfa: Nfa, states: list[int], budget: Budget
) -> tuple[set[int], list["_LetterEdges"]]:
    """The states that accept, and the moves. Letters that move alike count as one."""
    position = {state: i for i, state in enumerate(states)}
    accepting: set[int] = set()
    edges: dict[int, set[_Edge]] = defaultdict(set)
    outgoing, final = nfa.outgoing, set(nfa.accepting)
    for source, state in enumerate(states):
        steps = 0
        for member in nfa.closure([state]) if EMPTY_MOVE in outgoing[state] else [state]:
            if member in final:
                accepting.add(source)
            for letter, targets in outgoing[member].items():
                for target in targets if letter != EMPTY_MOVE else ():
                    edges[letter].add((source, position[target]))
                steps += len(targets)
        budget.spend(1 + steps)
    return accepting, [_LetterEdges(each) for each in set(map(frozenset, edges.values()))]


class _LetterEdges:
    """The edges of one letter, grouped so that a whole set is moved in a few operations.

    Edges that span the same distance are one shift, as along `.{30}`. The others are grouped
    by their targets' sources, as where alternatives part or meet.
    """

    def __init__(self, edges: frozenset[_Edge]) -> None:
        self.sources: dict[int, list[int]] = defaultdict(list)
        for source, target in edges:
            self.sources[target].append(source)
        spans = Counter([target - source for source, target in edges])
        fan_out = Counter([source for source, _ in edges])
        shifted: dict[int, list[int]] = defaultdict(list)
        fanned: dict[frozenset[int], list[int]] = defaultdict(list)
        for target, sources in self.sources.items():
            rest: list[int] = []
            for source in sources:
                span = target - source
                is_shift = span >= 0 and spans[span] >= max(len(sources), fan_out[source])
                (shifted[span] if is_shift else rest).append(source)
            if rest:
                fanned[frozenset(rest)].append(target)
        self.cost = len(shifted) + len(fanned)
        self._shifted, self._fanned = shifted, fanned

    @cached_property
    def _shifts(self) -> list[tuple[int, int]]:
        return [(span, _bits(sources)) for span, sources in self._shifted.items()]

    @cached_property
    def _fans(self) -> list[tuple[int, int]]:
        return [(_bits(sources), _bits(targets)) for sources, targets in self._fanned.items()]

    def before(self, states: int) -> int:
        """The states with an edge into this set."""
        found = 0
        for span, sources in self._shifts:
            found |= states >> span & sources
        for sources, targets in self._fans:
            if states & targets:
                found |= sources
        return found


def _bits(members: Iterable[int]) -> int:
    return sum(1 << member for member in members)
