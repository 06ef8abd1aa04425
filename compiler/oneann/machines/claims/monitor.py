"""A monitor: a finite automaton that watches the steps of a program for a broken claim."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import numpy as np

from oneann.support.kernels import Buffer

BROKEN = -1
"""The target of an edge that breaks the claim."""
ALWAYS = -1
"""The condition of an edge that any step may take."""

Edges = list[list[tuple[int, int]]]
"""By state and class, each condition and target."""


class Monitor(NamedTuple):
    """It starts in state 0, and may be nondeterministic. A step may take an edge if that edge's
    condition, a bit of the program, is 1.

    The searches settle lower states first, so edges should mostly lead upwards.
    """

    first_edges: Buffer
    """At `state·classes + class`."""
    conditions: Buffer
    targets: Buffer
    letter_classes: Buffer
    """For a program with one input, the class of each level. Empty if all are in class 0."""
    classes: int
    states: int

    @property
    def bits(self) -> list[int]:
        """The nodes of the program that its conditions read, in ascending order."""
        return sorted(set(self.conditions.tolist()) - {ALWAYS})

    def edges(self) -> Edges:
        pairs = list(zip(self.conditions.tolist(), self.targets.tolist(), strict=True))
        return [pairs[first:end] for first, end in pairwise(self.first_edges.tolist())]

    def renumbered(self, numbers: Mapping[int, int]) -> "Monitor":
        """With each condition at its new node."""
        conditions = map(numbers.get, self.conditions.tolist(), repeat(ALWAYS))
        return Monitor(self.first_edges, np.fromiter(conditions, np.int64), *self[2:])


def monitor(states: int, edges: Sequence[tuple[int, int, int]]) -> Monitor:
    """From each edge's source, in ascending order, condition and target. It ignores the letters."""
    table = np.fromiter(chain.from_iterable(edges), np.int64)
    sources, conditions, targets = table.reshape(-1, 3).T.copy()
    first_edges = sources.searchsorted(np.arange(states + 1))
    return Monitor(first_edges, conditions, targets, np.zeros(0, np.int64), 1, states)


def no_claim(classes: int = 0) -> Monitor:
    """It takes every step. With classes, each letter is in one of its own."""
    edges = max(classes, 1)
    conditions, targets = np.full(edges, ALWAYS), np.zeros(edges, np.int64)
    return Monitor(np.arange(edges + 1), conditions, targets, np.arange(classes), edges, 1)
