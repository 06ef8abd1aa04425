"""The cycles of a graph that is a table of successors, with −1 where there is none."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from oneann.support.kernels import Array, Buffer, kernel
from oneann.support.limits import Budget


class Components(NamedTuple):
    """The strongly connected components of what node 0 reaches."""

    numbers: Array
    """By node, from 1 up, or 0 if it is not reached. No edge leads to a higher number."""
    inner_edges: Array
    """By node, its edges that stay in its component. Exactly the nodes on cycles have one."""


class _Stacks(NamedTuple):
    path: Buffer
    """The nodes of the depth-first search."""
    waiting: Buffer
    """Visited nodes that have no component yet."""
    letters: Buffer
    """By node, the next edge to follow."""
    index: Buffer
    """By node, when it was first visited, from 1 up."""
    low: Buffer
    """By node, the least index of a waiting node that it is known to reach."""


def components(successors: Array) -> Components:
    """Tarjan (1972), without recursion. O(nodes × letters)."""
    count, width = successors.shape
    numbers = np.zeros(count, np.int32)
    stacks = _Stacks(*(np.zeros(count, np.int32) for _ in _Stacks._fields))
    _number_components(successors.ravel(), width, stacks, numbers)
    inside = (successors >= 0) & (numbers[successors] == numbers[:, None])
    return Components(numbers, inside.sum(axis=1))


@kernel(cost=lambda successors, *_: len(successors))
def _number_components(successors: Buffer, width: int, stacks: _Stacks, numbers: Buffer) -> None:
    path, waiting, letters, index, low = stacks
    depth, waiting_count, visited, found = 1, 0, 0, 0
    while depth:
        node = path[depth - 1]
        if index[node] == 0:
            visited += 1
            index[node] = low[node] = visited
            waiting[waiting_count] = node
            waiting_count += 1
        if letters[node] < width:
            target = successors[node * width + letters[node]]
            if target >= 0 and index[target] == 0:
                path[depth] = target  # the edge is looked at again on the way back
                depth += 1
                continue
            if target >= 0 and numbers[target] == 0:
                low[node] = min(low[node], low[target])
            letters[node] += 1
            continue
        depth -= 1
        if low[node] == index[node]:
            found += 1
            while numbers[node] == 0:
                waiting_count -= 1
                numbers[waiting[waiting_count]] = found


def first_returns(
    edges: Mapping[int, Sequence[tuple[int, int]]], start: int, longest: float, budget: Budget
) -> Iterator[tuple[int, ...]]:
    """The words that lead back to the start for the first time: by length, then in order.

    `edges` gives a node's letters and targets. This is A* with exact distances, so every word
    that it extends is the start of the next one that it yields.
    """
    sources: dict[int, list[int]] = {node: [] for node in edges}
    for node, outgoing in edges.items():
        for _, target in outgoing:
            sources[target].append(node)
    distance, queue = {start: 0}, [start]
    for node in queue:
        for source in sources[node]:
            if source not in distance:
                distance[source] = distance[node] + 1
                queue.append(source)
    paths: list[tuple[int, tuple[int, ...], int]] = [(0, (), start)]
    while paths:
        _, word, node = heappop(paths)
        budget.spend(bits=len(word))
        if word and node == start:
            yield word
            continue
        for letter, target in edges[node]:
            if target in distance and (length := len(word) + 1 + distance[target]) <= longest:
                heappush(paths, (length, (*word, letter), target))
