"""An ω-regular expression for the infinite paths of a graph, in the paper's notation.

A path returns to its start for ever, or leaves it for a last time and goes on in the graph without
it. State elimination gives the returns, and the rest is the same question about a smaller graph.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from oneann.automata.elimination import Notation, TooLongError, eliminate
from oneann.support.numbering import Numbering

MAX_LENGTH = 400
"""Five lines of a terminal. Nobody reads a longer expression."""
MAX_NODES = 200
"""A larger graph has no expression that short, unless it is little more than one cycle."""

_SUM, _PRODUCT, _ATOM = range(3)


class _Text(NamedTuple):
    text: str
    level: int
    """How tightly it binds."""

    def at(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


_Graph = dict[int, list[tuple[_Text, int]]]


def omega_expression(edges: Mapping[int, list[tuple[str, int]]], start: int) -> str | None:
    """For a graph of up to MAX_NODES nodes, each with an edge out. None if too long to read."""
    spaced = any(len(label) > 1 for outgoing in edges.values() for label, _ in outgoing)
    graph = {
        node: [(_Text(f"[{label}]" if spaced else label, _ATOM), to) for label, to in outgoing]
        for node, outgoing in edges.items()
    }
    try:
        paths = _infinite(graph, start)
    except TooLongError:
        return None
    return paths.text if paths else None


def _made(text: str, level: int) -> _Text:
    if len(text) > MAX_LENGTH:
        raise TooLongError
    return _Text(text, level)


def _either(first: _Text, second: _Text) -> _Text:
    return _made(f"{first.text} + {second.text}", _SUM)


def _through(first: _Text | None, loop: _Text | None, last: _Text) -> _Text:
    factors = [factor for factor in (first, loop and _power(loop, "*"), last) if factor]
    return last if len(factors) == 1 else _made("".join(f.at(_PRODUCT) for f in factors), _PRODUCT)


def _power(label: _Text, exponent: str) -> _Text:
    return _made(label.at(_ATOM) + exponent, _PRODUCT)


def _infinite(graph: _Graph, start: int) -> _Text | None:
    reached = Numbering(start)
    sources = defaultdict(list)
    for node in reached:
        for _, target in graph[node]:
            reached(target)
            sources[target].append(node)
    returning = Numbering(start)
    for node in returning:
        for source in sources[node]:
            returning(source)
    cycles = ((n, label, t) for n in returning for label, t in graph[n] if t in returning)
    loop = eliminate(cycles, [start], Notation(_either, _through))[start].get(start)

    rest = {n: [(label, t) for label, t in graph[n] if t != start] for n in reached if n != start}
    labels = defaultdict(list)
    for label, target in graph[start]:
        labels[target].append(label)
    exits = [
        _through(reduce(_either, labels[target]), None, onwards)
        for target in labels
        if target != start and _has_cycle(rest, target) and (onwards := _infinite(rest, target))
    ]
    paths = [_power(loop, "^ω")] if loop else []
    if exits:
        paths.append(_through(None, loop, reduce(_either, exits)))
    return reduce(_either, paths) if paths else None


def _has_cycle(graph: _Graph, start: int) -> bool:
    """Whether a path from the start has as many edges as the graph has nodes."""
    frontier = {start}
    for _ in graph:
        frontier = {target for node in frontier for _, target in graph[node]}
    return bool(frontier)
