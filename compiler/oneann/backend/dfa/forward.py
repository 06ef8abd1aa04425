"""The DFA of a register that takes finitely many values: list them."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from oneann.automata.mealy import Mealy, move, output_of, target_of
from oneann.backend.dfa.solution import Cell, Solution, solution
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.moves import zones
from oneann.middle.orbits.orbit import Orbit, OrbitEdge
from oneann.numbers.intervals import AT, UNIT, Cut, point
from oneann.numbers.real import ZERO
from oneann.support.limits import Limits

_FIRST_ROUND, _GROWTH = 2048, 8
"""Values before cut refinement gets its first turn, and the factor from then on. A value costs far
less than a cut that is checked, so these rounds are the longer ones."""


def without_register(automaton: RegisterAutomaton) -> Solution:
    """The DFA of an automaton that has no thresholds, from its control alone."""
    rows = [[move(piece.target, piece.output) for [piece] in row] for row in automaton.steps]
    table = Mealy(np.array(rows, np.int32))
    return _solved(automaton, table, lambda state: (state, UNIT))


def forward(automaton: RegisterAutomaton, limits: Limits) -> Iterator[Solution | None]:
    """None after each round, and the DFA once the values have run out. A place of the orbit is a
    move: the control state with the last output."""
    edges = [
        OrbitEdge(
            source=move(state, last),
            domain=part,
            letter=letter,
            target=move(piece.target, piece.output),
            offset=piece.offset if value is None else value,
            constant=value is not None,
        )
        for state, letter, piece in automaton.pieces()
        for part, value in zones(piece)
        for last in (False, True)
    ]
    edges.sort(key=lambda edge: edge.source)
    seeds, letters = [(move(0, automaton.accepts_empty), Cut(ZERO, AT))], len(automaton.alphabet)
    orbit = Orbit(
        automaton.slope, edges, seeds, letters, False, limits, "listing the analog values"
    )
    size = _FIRST_ROUND
    while not orbit.grow(size):
        size *= _GROWTH
        yield None
    targets, places = orbit.links - 1, orbit.places

    def cell_of(node: int) -> Cell:
        state = target_of(places.item(node))
        return state, UNIT if automaton.ignores_register(state) else point(orbit.cut(node).point)

    yield _solved(automaton, Mealy(move(targets, output_of(places[targets]))), cell_of)


def _solved(automaton: RegisterAutomaton, table: Mealy, cell_of: Callable[[int], Cell]) -> Solution:
    @cache
    def rows() -> dict[Cell, int]:
        """Rows with the same cell are equivalent, so any of them will do."""
        return dict(sorted((cell_of(row), row) for row in range(len(table))))

    unfolded = table.unfolded(automaton.alphabet, automaton.accepts_empty)
    leaders = table.equivalent_rows()
    return solution(unfolded, leaders, lambda: [*rows()], lambda: np.array([*rows().values()]))
