"""The strongly connected components of a table of successors, with −1 where there is none."""

from typing import NamedTuple

import numpy as np

from oneann.support.kernels import Array, Buffer, kernel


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
