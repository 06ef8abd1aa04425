"""All the β-expansions of one number (Section 3)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oneann.expansions.escape import Numeration
from oneann.expansions.omega import MAX_NODES, omega_expression
from oneann.expansions.quasi_periodic import Divergence, FiniteGraph, covered_intervals, explore
from oneann.expansions.spelling import Digits, Expansion, spelt
from oneann.languages.cut_language import CutLanguage, infinite_range, read_base
from oneann.numbers.conjugates import BaseKind, base_kind
from oneann.numbers.intervals import closed
from oneann.numbers.printing import NO_CONSTANTS
from oneann.numbers.real import Real, common_field
from oneann.numbers.syntax import NumberLike, number, split_numbers
from oneann.support.display import Displayable
from oneann.support.errors import InputError, LimitError, located
from oneann.support.kernels import Array
from oneann.support.limits import DEFAULT_LIMITS, Budget, Limits
from oneann.support.numbering import Numbering

if TYPE_CHECKING:
    import networkx

_FOLLOWED = 2000
_SHOWN = 24


def expand(
    value: NumberLike,
    base: NumberLike,
    digits: Iterable[NumberLike],
    limits: Limits = DEFAULT_LIMITS,
) -> "Expansions":
    """The β-expansions of a number, and whether it is quasi-periodic within the digits."""
    with located("digits"):
        given = split_numbers(digits) if isinstance(digits, str) else digits
        ordered = tuple(sorted(set(map(number, given))))
        if not ordered:
            raise InputError("there must be at least one digit")
    with located("number"):
        exact = number(value)
    expansions = Expansions(exact, read_base(base, NO_CONSTANTS), ordered, limits)
    common_field([exact, expansions.base, *ordered])
    return expansions


@dataclass(frozen=True)
class Expansions(Displayable):
    """Each answer is found when it is first asked for."""

    number: Real
    base: Real
    digits: Digits
    """In ascending order."""
    limits: Limits = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Expansions, (self.number, self.base, self.digits, self.limits)

    @cached_property
    def _found(self) -> FiniteGraph | Divergence | str:
        try:
            return explore(self.number, self.base, self.digits, self.limits)
        except LimitError as error:
            return str(error)

    @property
    def base_kind(self) -> BaseKind:
        """Of the absolute value of the base."""
        return base_kind(self.base)

    @property
    def quasi_periodic(self) -> bool | None:
        return None if isinstance(self._found, str) else isinstance(self._found, FiniteGraph)

    @property
    def divergence(self) -> Divergence | None:
        """The proof, if the number is not quasi-periodic."""
        return self._found if isinstance(self._found, Divergence) else None

    @property
    def remainders(self) -> int | None:
        """How many remainders have an infinite expansion, if they are finitely many."""
        return int(self._found.live.sum()) if isinstance(self._found, FiniteGraph) else None

    @property
    def reason(self) -> str:
        if isinstance(found := self._found, str):
            return found
        if isinstance(found, FiniteGraph):
            if not self.remainders:
                return "it has no infinite expansion, so it is quasi-periodic by definition"
            return f"the remainders that have an infinite expansion are {self.remainders:,} in all"
        prefix = spelt(found.prefix) or "no digits"
        return (
            f"after {prefix} the remainder is {found.escape.remainder}. It has an infinite "
            f"expansion, as has all of {found.covered}, and it never recurs: {found.escape.reason}"
        )

    @property
    def _graph(self) -> FiniteGraph:
        if not isinstance(self._found, FiniteGraph):
            raise LimitError(f"there is no finite remainder graph to give: {self.reason}")
        return self._found

    def _edges(self) -> dict[int, list[tuple[Real, int]]]:
        _, successors, live = self._graph
        return {
            node: [
                (a, t)
                for a, t in zip(self.digits, successors[node].tolist(), strict=True)
                if t >= 0
            ]
            for node in np.flatnonzero(live).tolist()
        }

    def graph(self) -> "networkx.MultiDiGraph[Real]":
        """The remainders that have an infinite expansion. Edges have `digit`, their key too."""
        import networkx

        edges = self._edges()
        values = {node: self._graph.orbit.cut(node).point for node in edges}
        graph: networkx.MultiDiGraph[Real] = networkx.MultiDiGraph(start=self.number)
        for node, outgoing in edges.items():
            for digit, target in outgoing:
                graph.add_edge(values[node], values[target], key=digit, digit=digit)
        return graph

    @cached_property
    def omega_expression(self) -> str | None:
        """All the infinite expansions, if there are some and the expression is short."""
        if not 0 < (self.remainders or 0) <= MAX_NODES:
            return None
        return omega_expression(
            {n: [(str(a), t) for a, t in e] for n, e in self._edges().items()}, 0
        )

    def periodic_points(self) -> list[Real]:
        """The remainders that recur in some expansion, in the order of their first appearance."""
        import networkx

        edges = self._edges()
        graph = networkx.DiGraph((node, target) for node in edges for _, target in edges[node])
        components = networkx.strongly_connected_components(graph)
        nodes = (n for group in components for n in group if len(group) > 1 or graph.has_edge(n, n))
        return [self._graph.orbit.cut(node).point for node in sorted(nodes)]

    @cached_property
    def _own_graph(self) -> "networkx.MultiDiGraph[Real]":
        """Callers of `graph` may change theirs."""
        return self.graph()

    def quasi_repetends(self, point: NumberLike, max_length: int) -> list[Digits]:
        """The words that first return to a periodic point, up to that length, shortest first."""
        graph, start = self._own_graph, number(point)
        if start not in graph:
            raise InputError(f"{start} is not a remainder with an infinite expansion")
        import networkx

        distance = networkx.single_source_shortest_path_length(graph.reverse(copy=False), start)
        budget = Budget(self.limits, "listing the quasi-repetends")
        found: list[Digits] = []
        paths: list[tuple[Digits, Real]] = [((), start)]
        for word, node in paths:
            budget.spend()
            for _, target, digit in graph.out_edges(node, keys=True):
                if len(word) + distance.get(target, max_length) < max_length:
                    longer = (*word, digit)
                    found.append(longer) if target == start else paths.append((longer, target))
        return found

    def cut_language(self) -> CutLanguage:
        """L_{<c}, each letter named after its digit. It is regular iff c is quasi-periodic."""
        return CutLanguage(self.base, self.digits, below=self.number)

    @cached_property
    def greedy(self) -> Expansion | None:
        """The lexicographically greatest infinite expansion; None if none is known."""
        return self._extreme(range(len(self.digits) - 1, -1, -1))

    @cached_property
    def lazy(self) -> Expansion | None:
        """The lexicographically least one."""
        return self._extreme(range(len(self.digits)))

    def _extreme(self, preferred: range) -> Expansion | None:
        if isinstance(self._found, FiniteGraph):
            if not self.remainders:
                return None
            successors = self._found.successors
            choice: Array = np.array(preferred)[(successors[:, preferred] >= 0).argmax(axis=1)]
            chosen, targets = choice.tolist(), successors[np.arange(len(choice)), choice].tolist()
            return _followed(
                0, lambda node: (self.digits[chosen[node]], targets[node]), len(chosen)
            )
        hull = closed(*infinite_range(self.base, self.digits))
        if covered_intervals(self.base, self.digits) != [hull]:
            return None

        def step(remainder: Real) -> tuple[Real, Real]:
            moves = ((self.digits[i], self.base * remainder - self.digits[i]) for i in preferred)
            return next(move for move in moves if hull.holds(move[1]))

        numeration = Numeration(self.base, self.digits)
        return _followed(self.number, step, _FOLLOWED, lambda r: bool(numeration.escape(r)))


def _followed(
    start: Any,
    step: Callable[[Any], tuple[Real, Any]],
    most: int,
    escapes: Callable[[Any], bool] = lambda _: False,
) -> Expansion:
    remainders, digits = Numbering(start), []
    for remainder in remainders:
        digit, following = step(remainder)
        digits.append(digit)
        if (at := remainders(following)) < len(digits):
            return Expansion(tuple(digits[:at]), tuple(digits[at:]), True)
        if len(digits) % _SHOWN == 0 and escapes(following):
            return Expansion(tuple(digits[:_SHOWN]), (), False)
        if len(digits) > most:
            break
    return Expansion(tuple(digits[:_SHOWN]), (), None)
