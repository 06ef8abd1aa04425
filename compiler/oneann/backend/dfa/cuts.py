"""The cuts that the guards pull back to, and the table of the cells between them.

A cut is *pending* until it has been pulled back through every piece that leads to its control
state. Cell i lies just above the i-th cut, in the order of control states and then of values.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from oneann.automata.mealy import Mealy, move
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.orbits.orbit import Orbit, OrbitEdge
from oneann.middle.orbits.orbit_kernels import BEFORE, INSIDE
from oneann.numbers.intervals import BOTTOM, TOP, Cut, Interval
from oneann.support.kernels import SLICE, Array, Buffer, kernel, natural
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering
from oneann.support.progress import report

_TOP = -1
"""In place of a seed: no cell lies above 1, so that cut is no node."""


class _PieceColumns(NamedTuple):
    """In the order of the orbit's edges. The ends of a guard are seeds."""

    lower: Array
    upper: Array
    state: Array
    letter: Array
    target: Array
    output: Array


class Cuts:
    """The orbit of the guards' cuts, which are its seeds. Node q is 0⁻ in control state q."""

    def __init__(self, automaton: RegisterAutomaton, limits: Limits) -> None:
        self.automaton, slope, base = automaton, automaton.slope, 1 / automaton.slope
        states, direction = range(len(automaton.steps)), slope.sign()
        seeds = Numbering(*((state, BOTTOM) for state in states))
        scaled = cache(lambda point: slope * point)
        edges, pieces = [], []
        for target, incoming in enumerate(automaton.incoming):
            for state, letter, piece in incoming:
                offset, guard = piece.offset, piece.guard
                # Saturation changes only what happens to the cut below 0, which is skipped.
                ends = [Cut(scaled(c.point) + offset, c.side * direction) for c in guard]
                domain = Interval(*ends[::direction])
                edges.append(OrbitEdge(target, domain, letter, state, -offset * base))
                lower = seeds((state, guard.lower))
                upper = _TOP if guard.upper == TOP else seeds((state, guard.upper))
                pieces.append((lower, upper, state, letter, target, piece.output))
        self.pieces, self.seeds = _PieceColumns(*np.array(pieces, np.int64).T.copy()), len(seeds)
        letters = len(automaton.alphabet)
        self.orbit = Orbit(base, edges, seeds.keys, letters, True, limits, "pulling back the cuts")
        self.orbit.skip(len(states))


class Sorted(NamedTuple):
    """The cuts so far, in ascending order."""

    nodes: Array
    """By cell, the cut below it."""
    seed_cells: Array
    """By seed, the cell above it."""
    is_pending: Array | None
    """By cell; None if no cut is."""


def sorted_cuts(cuts: Cuts) -> Sorted:
    orbit, seeds = cuts.orbit, cuts.seeds
    report("sorting the cuts", len(orbit))
    nodes = orbit.ascending()
    cells, seed_cells = np.flatnonzero(nodes < seeds), np.empty(seeds, np.int64)
    seed_cells[nodes[cells]] = cells
    return Sorted(nodes, seed_cells, None if orbit.expanded.all() else ~orbit.expanded[nodes])


class _Sweeps(NamedTuple):
    """By piece: its cells, and the interval that holds the image of the first."""

    start: Array
    end: Array
    letter: Array
    output: Array
    interval: Array


class _Made(NamedTuple):
    """By node and letter, how many cuts the letter made."""

    at: Array
    dropped: Array
    """In the gap above the node. Only the first nodes have gaps."""


def tabulate(cuts: Cuts, order: Sorted) -> Mealy:
    """Where each letter takes each cell, with no arithmetic.

    The cuts that are not pending part the values into intervals. Their preimages are cuts too, so
    a cell's image lies in one interval, and the table gives that interval's first cell.
    """
    pieces, size, letters = cuts.pieces, len(order.nodes), len(cuts.automaton.alphabet)
    state_cells = np.append(order.seed_cells[: len(cuts.automaton.steps)], size)
    if order.is_pending is None:  # each cell is an interval
        first_cells, state_intervals = np.zeros(0, np.intp), state_cells
    else:
        first_cells = np.flatnonzero(~order.is_pending)
        state_intervals = np.searchsorted(first_cells, state_cells)
    direction, counts = cuts.automaton.slope.sign(), cuts.orbit.zone_counts
    cuts_below = counts[:, BEFORE] + (counts[:, INSIDE] if direction < 0 else 0)
    sweeps = _Sweeps(
        start=order.seed_cells[pieces.lower],
        end=np.where(
            pieces.upper == _TOP, state_cells[pieces.state + 1], order.seed_cells[pieces.upper]
        ),
        letter=pieces.letter,
        output=pieces.output,
        interval=state_intervals[pieces.target] + cuts_below,
    )
    moves = np.empty((size, letters), np.int32)
    made, done = _Made(cuts.orbit.links.ravel(), cuts.orbit.dropped.ravel()), 0
    while done < len(sweeps.start):
        report("filling the table", size)
        done = _sweep(moves.ravel(), sweeps, done, order.nodes, made, direction, first_cells)
    return Mealy(moves)


@kernel(cost=lambda moves, *_: len(moves) // 3)
def _sweep(
    moves: Buffer,
    sweeps: _Sweeps,
    piece: int,
    nodes: Buffer,
    made: _Made,
    direction: int,
    first_cells: Buffer,
) -> int:
    """Fill in a slice of the pieces from this one on, and return the next.

    Within a piece, the image moves on by one interval at each cut that its letter made. The cuts
    dropped in a gap all count at its lower end, so its cells get wrong moves. None is reached.
    """
    letters, work = len(moves) // len(nodes), 0
    while piece < len(sweeps.start) and work < SLICE:
        letter, output, image = sweeps.letter[piece], sweeps.output[piece], sweeps.interval[piece]
        for cell in range(sweeps.start[piece], sweeps.end[piece]):
            entry = natural(nodes[cell] * letters + letter)
            image += direction * made.at[entry]
            if entry < len(made.dropped):
                image += direction * made.dropped[entry]
            target = first_cells[image] if len(first_cells) else image
            moves[cell * letters + letter] = move(target, output)
        work += sweeps.end[piece] - sweeps.start[piece]
        piece += 1
    return piece
