"""The subset construction for few subsets that are large, as those of `.*0{20000}` are.

A subset is a list of layers, each with its states of one depth, the deepest first. Equal lists
are stored once, and every tail of a list is a subset too. The row of a subset is the row of its
tail, with the moves of its first layer merged in. On keywords, the tail is the failure link of Aho
and Corasick (1975), and a row takes O(k) for k letters however large its subset is.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from oneann.languages.dfa import Dfa
from oneann.languages.nfa import EMPTY_MOVE, Nfa
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering

_LEAST_DEPTH = 32
"""With fewer layers than this, the lists are too short for sharing to make up for Python."""
_ENTRIES_A_STEP = 64
"""A row is copied in C."""


class _List(NamedTuple):
    depth: int
    layer: frozenset[int]
    tail: int


_EMPTY = 0
"""The number of the empty subset."""


def by_shared_tails(nfa: Nfa, budget: Budget) -> Dfa | None:
    """None if the NFA is too shallow to gain. The budget's limits bound the table too."""
    depths = _depths(nfa)
    if max(depths.values(), default=0) < _LEAST_DEPTH:
        return None
    subsets = _Subsets(nfa, depths, budget)
    reached = Numbering(subsets.joined(nfa.starts, _EMPTY))
    table = [list(map(reached, subsets.row(subset))) for subset in reached]
    final = [subsets.accepts[subset] for subset in reached]
    return Dfa.trusted(nfa.alphabet, np.array(table), np.array(final))


def _depths(nfa: Nfa) -> dict[int, int]:
    """The length of the shortest word that reaches each state."""
    depths = dict.fromkeys(nfa.starts, 0)
    queue = deque(depths)
    while queue:
        state = queue.popleft()
        for letter, targets in nfa.outgoing[state].items():
            depth = depths[state] + (letter != EMPTY_MOVE)
            for target in targets:
                if depth < depths.get(target, nfa.states):
                    depths[target] = depth
                    (queue.appendleft if letter == EMPTY_MOVE else queue.append)(target)
    return depths


class _Subsets:
    """A subset holds the states that its last letter led to. Empty moves are followed later."""

    def __init__(self, nfa: Nfa, depths: dict[int, int], budget: Budget) -> None:
        self.nfa, self.depths, self.budget = nfa, depths, budget
        self.room = budget.limits.room(len(nfa.alphabet))
        self.lists = Numbering(_List(-1, frozenset(), _EMPTY))
        self.rows = {_EMPTY: [_EMPTY] * len(nfa.alphabet)}
        self.accepts = {_EMPTY: False}

    def row(self, subset: int) -> list[int]:
        """The subset after each letter."""
        unknown, tail = [], subset
        while tail not in self.rows:
            unknown.append(tail)
            tail = self.lists.keys[tail].tail
        if len(self.rows) > self.room:
            raise self.budget.limits.reached("max_states", "there are too many subsets")
        for number in reversed(unknown):
            _, layer, tail = self.lists.keys[number]
            closure = self.nfa.closure(layer)
            row = self.rows[number] = self.rows[tail].copy()
            self.budget.spend(len(closure) + len(row) // _ENTRIES_A_STEP)
            for letter, targets in self.nfa.moves(closure).items():
                row[letter] = self.joined(targets, row[letter])
            self.accepts[number] = self.accepts[tail] or self.nfa.is_accepting(closure)
        return self.rows[subset]

    def joined(self, states: Iterable[int], subset: int) -> int:
        """The subset with these states too. Its layers below all of them are shared."""
        layers: dict[int, set[int]] = defaultdict(set)
        for state in states:
            layers[self.depths[state]].add(state)
        least = min(layers)
        while (first := self.lists.keys[subset]).depth >= least:
            layers[first.depth] |= first.layer
            subset = first.tail
        for depth in sorted(layers):
            self.budget.spend(len(layers[depth]))
            subset = self.lists(_List(depth, frozenset(layers[depth]), subset))
        return subset
