"""All the β-expansions of one number (Section 3)."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from oneann.automata.components import Components, components
from oneann.automata.languages.cut_language import CutLanguage, read_base
from oneann.middle.expansions.cycles import first_returns
from oneann.middle.expansions.divergence import Divergence
from oneann.middle.expansions.greedy import Expansion, GreedyMap
from oneann.middle.expansions.how_many import (
    Infinite,
    count_paths,
    digits_overlap,
    proves_continuum,
)
from oneann.middle.expansions.omega import MAX_NODES, omega_expression
from oneann.middle.expansions.quasi_periodic import FiniteGraph, explore
from oneann.middle.expansions.spelling import Digits, beside_base, read_digits, spelt, written
from oneann.numbers.conjugates import BaseKind, base_kind
from oneann.numbers.printing import NO_CONSTANTS, Constants
from oneann.numbers.real import Real, common_field
from oneann.numbers.syntax import NumberLike
from oneann.support.display import Displayable
from oneann.support.errors import InputError, LimitError, located
from oneann.support.limits import DEFAULT_LIMITS, Budget, Limits
from oneann.support.progress import Clock

if TYPE_CHECKING:
    import networkx

HowMany = Literal["none", "one", "finitely many"] | Infinite


def expand(
    value: NumberLike,
    base: NumberLike,
    digits: Iterable[NumberLike] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> "Expansions":
    """The β-expansions of a number, and whether it is quasi-periodic within the digits.

    The digits are 0 to ⌈|β|⌉ − 1 unless given. In them and in the number, `beta` is the base.
    """
    beta = read_base(base, NO_CONSTANTS)
    with located("digits"):
        ordered = read_digits(digits, beta)
    with located("number"):
        exact = beside_base(value, beta)
    common_field([exact, beta, *ordered])  # one that is too large is refused now, not later
    return Expansions(exact, beta, ordered, limits)


@dataclass(frozen=True, repr=False)
class Expansions(Displayable):
    """Each answer is found when it is first asked for. All of them share `limits.timeout`."""

    number: Real
    base: Real
    digits: Digits
    """In ascending order."""
    limits: Limits = field(repr=False)

    def __repr__(self) -> str:
        return f"<Expansions of {self.number} in base {self.base}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Expansions, (self.number, self.base, self.digits, self.limits)

    @property
    def constants(self) -> Constants:
        """The names that its texts use: β, unless the base is rational."""
        return NO_CONSTANTS if self.base.is_rational else {"β": self.base}

    @property
    def base_kind(self) -> BaseKind:
        """Whether the absolute value of the base is a Pisot number, a Salem number or neither."""
        return base_kind(self.base)

    @cached_property
    def _clock(self) -> Clock:
        return Clock(self.limits.timeout)

    @cached_property
    def greedy(self) -> Expansion | None:
        """The greatest infinite expansion; None if none is known.

        The order is lexicographic, or alternate for a negative base.
        """
        return self._extreme(lazy=False)

    @cached_property
    def lazy(self) -> Expansion | None:
        """The least infinite expansion, in the order of `greedy`; None if none is known."""
        return self._extreme(lazy=True)

    def _extreme(self, lazy: bool) -> Expansion | None:
        choice = GreedyMap(self.number, self.base, self.digits, lazy, self.limits, self._clock)
        if expansion := choice.expansion():
            return expansion
        if self.remainders:
            with suppress(LimitError), self._clock.running():
                return choice.in_graph(self._graph)
        return None

    @cached_property
    def _found(self) -> FiniteGraph | Divergence | str:
        """The remainder graph, a proof that it is infinite, or why neither was found."""
        try:
            with self._clock.running():
                return explore(self.number, self.base, self.digits, self.limits)
        except LimitError as error:
            return str(error)

    @property
    def quasi_periodic(self) -> bool | None:
        return None if isinstance(self._found, str) else isinstance(self._found, FiniteGraph)

    @property
    def divergence(self) -> Divergence | None:
        """The proof, if the number is not quasi-periodic."""
        return self._found if isinstance(self._found, Divergence) else None

    @cached_property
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
        prefix = spelt(found.prefix, self.digits, self.constants)
        when = f"after {prefix}" if prefix else "at the start"
        points = (found.escape.remainder, *(cut.point for cut in found.covered))
        remainder, low, high = (written(point, self.constants) for point in points)
        return (
            f"{when} the remainder is {remainder}. It has an infinite expansion, "
            f"as has all of [{low}, {high}], and it never recurs: {found.escape.reason}"
        )

    @property
    def how_many(self) -> HowMany | None:
        """How many infinite expansions there are; None if that is unknown."""
        if isinstance(self._size, int):
            return "none" if self._size == 0 else "one" if self._size == 1 else "finitely many"
        return self._size

    @property
    def count(self) -> int | None:
        """The number of infinite expansions, if it is known to be finite."""
        return self._size if isinstance(self._size, int) else None

    @cached_property
    def _size(self) -> int | Infinite | None:
        if self.remainders == 0:
            return 0
        if not self.remainders and not digits_overlap(self.base, self.digits):
            return 1 if self.greedy and self.greedy.eventually_periodic is False else None
        try:
            with self._clock.running():
                if self.remainders:
                    return count_paths(self._graph.successors, self._components)
                found = proves_continuum(self.number, self.base, self.digits, self.limits)
        except LimitError:
            return None
        return "a continuum" if found else None

    @property
    def _graph(self) -> FiniteGraph:
        if not isinstance(self._found, FiniteGraph):
            raise LimitError(f"there is no finite remainder graph to give: {self.reason}")
        return self._found

    @cached_property
    def _components(self) -> Components:
        return components(self._graph.successors)

    @cached_property
    def _edges(self) -> dict[int, list[tuple[int, int]]]:
        """Of each remainder that has an expansion: the index of a digit, and the target."""
        nodes = np.flatnonzero(self._graph.live)
        rows = zip(nodes.tolist(), self._graph.successors[nodes].tolist(), strict=True)
        return {node: [(i, t) for i, t in enumerate(row) if t >= 0] for node, row in rows}

    def _value(self, node: int) -> Real:
        return self._graph.orbit.cut(node).point

    @cached_property
    def _nodes(self) -> dict[Real, int]:
        return {self._value(node): node for node in self._edges}

    def graph(self) -> "networkx.MultiDiGraph[Real]":
        """The remainders that have an infinite expansion. Edges have `digit`, their key too."""
        import networkx

        values = {node: value for value, node in self._nodes.items()}
        graph: networkx.MultiDiGraph[Real] = networkx.MultiDiGraph(start=self.number)
        for node, outgoing in self._edges.items():
            for i, target in outgoing:
                digit = self.digits[i]
                graph.add_edge(values[node], values[target], key=digit, digit=digit)
        return graph

    @cached_property
    def omega_expression(self) -> str | None:
        """All the infinite expansions, if there are some and the expression is short."""
        if not 0 < (self.remainders or 0) <= MAX_NODES:
            return None
        names = [written(digit, self.constants) for digit in self.digits]
        return omega_expression(
            {node: [(names[i], t) for i, t in edges] for node, edges in self._edges.items()}, 0
        )

    def periodic_points(self) -> list[Real]:
        """The remainders that recur in some expansion, in the order of their first appearance."""
        return [self._value(node) for node in np.flatnonzero(self._components.inner_edges).tolist()]

    def iter_quasi_repetends(self, point: NumberLike, max_length: float = inf) -> Iterator[Digits]:
        """The words that first return to a periodic point, shortest first. They may never end."""
        start = beside_base(point, self.base)
        if start not in self._nodes:
            raise InputError(f"{start} is not a remainder with an infinite expansion")
        budget = Budget(self.limits, "listing the quasi-repetends")
        words = first_returns(self._edges, self._nodes[start], max_length, budget)
        return (tuple(self.digits[i] for i in word) for word in words)

    def quasi_repetends(self, point: NumberLike, max_length: int) -> list[Digits]:
        """The words of up to that length that first return to a periodic point, shortest first."""
        with self._clock.running():
            return list(self.iter_quasi_repetends(point, max_length))

    def cut_language(self) -> CutLanguage:
        """L_{<c}, each letter named after its digit. It is regular iff c is quasi-periodic."""
        return CutLanguage(self.base, self.digits, below=self.number)
