"""The cycles through one node of a graph, as words."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush

from oneann.support.limits import Budget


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
