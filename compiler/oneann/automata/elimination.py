"""State elimination: the paths of a graph as expressions (Brzozowski and McCluskey 1963).

A node is removed by joining each edge into it, through its loop, to each edge out of it. The paths
between the nodes that are left keep their words. The order decides the length, which can be
exponential, so the node that adds least text goes next (Delgado and Morais 2004).
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from heapq import heapify, heappop, heappush
from math import inf
from typing import Generic, NamedTuple, Protocol, TypeVar

from frozendict import frozendict

from oneann.support.progress import report


class Written(Protocol):
    @property
    def text(self) -> str: ...


Label = TypeVar("Label", bound=Written)


class Notation(NamedTuple, Generic[Label]):
    """How labels are joined."""

    either: Callable[[Label, Label], Label]
    through: Callable[[Label, Label | None, Label], Label]
    """The first, then the loop any number of times if there is one, then the last."""


class TooLongError(Exception):
    """An expression is not worth finishing."""


def eliminate(
    edges: Iterable[tuple[int, Label, int]],
    kept: Collection[int],
    notation: Notation[Label],
    *,
    longest: float = inf,
    bias: Mapping[int, float] = frozendict(),
) -> dict[int, dict[int, Label]]:
    """The labels between the kept nodes, by source and target.

    It gives up if the labels together pass the `longest` length. `bias` scales a node's cost.
    """
    graph = _Graph(notation)
    for edge in edges:
        graph.add(*edge)

    def rank(node: int) -> tuple[float, int, int]:
        """Of equal costs the shortest labels go first, so that a chain is joined in halves."""
        return (
            graph.cost(node) * bias.get(node, 1),
            graph.entering[node] + graph.leaving[node],
            -node,
        )

    ranks = {node: rank(node) for node in {*graph.targets, *graph.sources}.difference(kept)}
    heap = list(ranks.values())
    heapify(heap)
    while heap:
        node = -(best := heappop(heap))[-1]
        if ranks.get(node) != best:  # its cost has changed, and it is in the heap again
            continue
        del ranks[node]
        for neighbour in graph.remove(node, longest):
            if neighbour in ranks:
                ranks[neighbour] = rank(neighbour)
                heappush(heap, ranks[neighbour])
        report("eliminating states", len(ranks))
    return {node: graph.row(node) for node in kept}


class _Graph(Generic[Label]):
    """Loops are kept apart from the other edges. `entering` and `leaving` add up label lengths."""

    def __init__(self, notation: Notation[Label]) -> None:
        self.notation = notation
        self.loops: dict[int, Label] = {}
        self.targets: dict[int, dict[int, Label]] = defaultdict(dict)
        self.sources: dict[int, dict[int, Label]] = defaultdict(dict)
        self.entering: dict[int, int] = defaultdict(int)
        self.leaving: dict[int, int] = defaultdict(int)
        self.length = 0

    def row(self, node: int) -> dict[int, Label]:
        return self.targets[node] | ({node: self.loops[node]} if node in self.loops else {})

    def cost(self, node: int) -> int:
        """The text that removing the node adds, if nothing simplifies."""
        ins, outs = len(self.sources[node]), len(self.targets[node])
        loop = len(self.loops[node].text) if node in self.loops else 0
        copied = self.entering[node] * (outs - 1) + self.leaving[node] * (ins - 1)
        return copied + loop * (ins * outs - 1)

    def add(self, source: int, label: Label, target: int) -> None:
        if (old := self.take(source, target)) is not None:
            label = self.notation.either(old, label)
        if source == target:
            self.loops[source] = label
        else:
            self.targets[source][target] = self.sources[target][source] = label
        self._count(source, len(label.text), target)

    def take(self, source: int, target: int) -> Label | None:
        self.targets[source].pop(target, None)
        label = (self.loops if source == target else self.sources[target]).pop(source, None)
        if label is not None:
            self._count(source, -len(label.text), target)
        return label

    def remove(self, node: int, longest: float) -> list[int]:
        """Join the paths through a node, and return its neighbours. May raise TooLongError."""
        loop = self.take(node, node)
        ins, outs = dict(self.sources[node]), dict(self.targets[node])
        for source, target in *((s, node) for s in ins), *((node, t) for t in outs):
            self.take(source, target)
        for source, first in ins.items():
            for target, last in outs.items():
                self.add(source, self.notation.through(first, loop, last), target)
                if self.length > longest:
                    raise TooLongError
        return [*ins, *outs]

    def _count(self, source: int, length: int, target: int) -> None:
        self.length += length
        if source != target:
            self.leaving[source] += length
            self.entering[target] += length
