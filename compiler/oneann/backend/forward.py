"""The DFA of a register that takes finitely many values: list them."""

from collections.abc import Iterator

import numpy as np

from oneann.backend.solution import Solution, minimal_dfa
from oneann.machines.register import RegisterAutomaton
from oneann.numbers.intervals import AT, UNIT, Cut, Interval, point, saturation_zones
from oneann.numbers.real import ZERO
from oneann.orbits.orbit import Edge, Orbit
from oneann.support.limits import Limits

_FIRST_ROUND = 2048


def without_register(automaton: RegisterAutomaton) -> Solution:
    """For an automaton that has no thresholds."""
    rows = [[2 * piece.target + piece.output for [piece] in row] for row in automaton.steps]
    dfa = minimal_dfa(automaton, np.array(rows, np.int32))
    return Solution(dfa, lambda: [(state, UNIT) for state in range(len(rows))])


def forward(automaton: RegisterAutomaton, limits: Limits) -> Iterator[Solution | None]:
    """A place is twice the control state plus the last output."""
    edges = [
        Edge(
            2 * state + last,
            part,
            letter,
            2 * target + output,
            offset if value is None else value,
            value is not None,
        )
        for state, letter, (guard, target, output, (_, offset)) in automaton.pieces()
        for zone, value in saturation_zones(automaton.slope, offset)
        if not (part := zone.meet(guard)).is_empty
        for last in (0, 1)
    ]
    edges.sort(key=lambda edge: edge.source)
    seeds, letters = [(int(automaton.accepts_empty), Cut(ZERO, AT))], len(automaton.alphabet)
    orbit = Orbit(
        automaton.slope, edges, seeds, letters, False, limits, "listing the analog values"
    )
    size = _FIRST_ROUND
    while not orbit.grow(size):
        size *= 8
        yield None
    targets, places = orbit.links - 1, orbit.places

    def cells() -> list[tuple[int, Interval]]:
        states = (places >> 1).tolist()
        values = (
            UNIT if automaton.ignores_register(q) else point(orbit.cut(i).point)
            for i, q in enumerate(states)
        )
        return sorted(set(zip(states, values, strict=True)))

    yield Solution(minimal_dfa(automaton, targets << 1 | places[targets] & 1), cells)
