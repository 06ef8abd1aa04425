"""The search for a proof that y matters only for a bounded time.

Cut [0,1] at the thresholds and at some of their pull-backs. Moore's refinement labels the
reachable cells in which all values behave alike. The others must be transient: in each strongly
connected set of them, every cycle moves y in one direction, which Bellman and Ford's algorithm
shows by finding potentials. The cost is quadratic in the cells, at worst.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise

from oneann.checker.transience import SettledCell, Transience, TransientCell
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.moves import Passage, passages
from oneann.numbers.intervals import ABOVE_ZERO, BELOW_ONE, UNIT, Cut, Interval
from oneann.numbers.real import ZERO, Real
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_DEPTHS = (0, 4, 16)
"""How often the thresholds are pulled back, in each try. That must outlast a cycle of control
states, in which y may zigzag."""

_Cell = tuple[int, int]
"""A control state, and a position among its cells."""
_Graph = dict[_Cell, list[Passage]]


def find_transience(automaton: RegisterAutomaton, limits: Limits) -> Transience | None:
    """The proof, not yet checked, for an automaton whose slope is not 0."""
    budget = Budget(limits, "looking for a drift")
    for depth in _DEPTHS:
        cells = _cells(automaton, depth, budget)
        graph: _Graph = {}
        for state, i in (reached := Numbering((0, 0))):
            graph[state, i] = list(passages(automaton, cells, state, cells[state][i], budget))
            for way in graph[state, i]:
                reached(_target(way))
        labels = _labels(graph, {(q, i) for q, i in graph if cells[q][i].is_point}, budget)
        rest = {
            cell: [way for way in ways if _target(way) not in labels]
            for cell, ways in graph.items()
            if cell not in labels
        }
        if (ranks := _ranks(rest, budget)) is not None:
            return Transience(
                tuple(SettledCell(q, cells[q][i], labels[q, i]) for q, i in sorted(labels)),
                tuple(TransientCell(q, cells[q][i], *ranks[q, i]) for q, i in sorted(ranks)),
            )
    return None


def _target(way: Passage) -> _Cell:
    return way.piece.target, way.position


def _cells(automaton: RegisterAutomaton, depth: int, budget: Budget) -> dict[int, list[Interval]]:
    """By control state, [0,1] cut at the thresholds and some pull-backs. One is kept if it is the
    nearest or the farthest so far, on its side of its threshold and at its state."""
    states = range(len(automaton.steps))
    cuts = {state: {*UNIT, ABOVE_ZERO, BELOW_ONE} for state in states}
    fresh = [(q, p.guard.lower, p.guard.lower) for q, _, p in automaton.pieces()]
    hulls: dict[tuple[int, Cut, bool, bool], tuple[Cut, Cut]] = {}
    for _ in range(depth + 1):
        pulled = []
        for state, origin, cut in fresh:
            key = state, origin, cut < origin, cut > origin
            low, high = hulls.get(key, (UNIT.upper, UNIT.lower))
            if cut not in UNIT and not low <= cut <= high:
                hulls[key] = min(low, cut), max(high, cut)
                cuts[state].add(cut)
                for source, _, piece in automaton.incoming[state]:
                    budget.spend(1, cut.point.bits)
                    if piece.guard.holds(earlier := cut.pulled_back(*piece.update)):
                        pulled.append((source, origin, earlier))
        fresh = pulled
    return {state: list(map(Interval._make, pairwise(sorted(cuts[state])))) for state in states}


def _labels(graph: _Graph, points: set[_Cell], budget: Budget) -> dict[_Cell, int]:
    """The settled cells, with their labels. A cell loses its label once a letter can lead from it
    to two outputs or labels, or to none. A point gets a label of its own instead."""
    labels = dict.fromkeys(graph, 0)
    while True:
        classes: Numbering[Hashable] = Numbering()
        refined = {}
        for cell, label in labels.items():
            budget.spend(1 + len(graph[cell]) // 4)
            moves = {(w.letter, w.piece.output, labels.get(_target(w))) for w in graph[cell]}
            if len(moves) == len({x for x, _, target in moves if target is not None}):
                refined[cell] = classes((label, frozenset(moves)))
            elif cell in points:
                refined[cell] = classes(cell)
        if refined == labels:
            return labels
        labels = refined


def _ranks(graph: _Graph, budget: Budget) -> dict[_Cell, tuple[int, Real]] | None:
    """A direction and a potential for each cell. Later components lie wholly below earlier ones."""
    ranks: dict[_Cell, tuple[int, Real]] = {}
    floor = ZERO
    for component in _components(graph):
        for direction in -1, 1:
            if potentials := _potentials(graph, component, direction, budget):
                break
        else:
            return None
        ranks |= {cell: (direction, floor + potentials[cell]) for cell in component}
        floor += max(potentials.values()) + 3  # direction·y lies in [−1, 1]
    return ranks


def _potentials(
    graph: _Graph, component: set[_Cell], direction: int, budget: Budget
) -> dict[_Cell, Real] | None:
    """Potentials from 0 up, under which each step inside the component lowers the rank.

    A step from c to d asks that potential[c] > potential[d] + direction·(y′ − y). Each asks for a
    small margin besides, so a cycle that drifts by less than that counts as none.
    """
    rises = [
        (cell, _target(way), max(direction * (way.piece.apply(y) - y) for y, _ in way.values))
        for cell in component
        for way in graph[cell]
        if _target(way) in component
    ]
    potentials = dict.fromkeys(component, ZERO)
    margin = max((abs(rise) for _, _, rise in rises), default=ZERO) / 2**32 or ZERO + 1
    for _ in range(len(component) + 1):
        budget.spend(1 + len(rises))
        is_stable = True
        for cell, target, rise in rises:
            if (needed := potentials[target] + rise + margin) > potentials[cell]:
                potentials[cell], is_stable = needed, False
        if is_stable:
            return potentials
    return None


def _components(graph: Mapping[_Cell, Sequence[Passage]]) -> list[set[_Cell]]:
    """The strongly connected components, each after all that it leads to."""
    import networkx as nx  # heavy, and a quick verdict does not get here

    edges: nx.DiGraph[_Cell] = nx.DiGraph()
    edges.add_nodes_from(graph)
    edges.add_edges_from((cell, _target(way)) for cell, ways in graph.items() for way in ways)
    condensed = nx.condensation(edges)
    return [condensed.nodes[i]["members"] for i in nx.topological_sort(condensed)][::-1]
