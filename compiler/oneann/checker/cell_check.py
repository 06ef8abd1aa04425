"""Checks that a register automaton and a DFA agree on every word but the empty one.

The invariant: after any word, y lies in a labelled cell, and the DFA is in a state with the same
row as that label. It holds at the start; and from a cell, each piece gives the DFA's answer and
sends all its values to cells with the right label. The cost is O(n log n) for n such moves.

The *marks* are the ends of the cells and of the guards. They part [0,1] into *atoms*: atom 2i is
mark i, and atom 2i + 1 lies between it and the next. All but the images is then done on integers.
"""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.checker.certificate import NO_STATE, Partition
from oneann.machines.registers.pieces import Affine
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import ABOVE, BOTTOM, TOP
from oneann.numbers.points import Points, combined, points_of, ranks
from oneann.numbers.real import common_field
from oneann.numbers.syntax import number
from oneann.support.errors import InputError
from oneann.support.kernels import Array
from oneann.support.limits import MAX_FIELD_DEGREE, Budget
from oneann.support.numbering import Numbering
from oneann.support.requirements import require

_MOVES_A_STEP = 32
"""Moves are checked in arrays, and the default budget must cover millions of them."""
_LEAST_BATCH = 1 << 16
"""A batch of moves is sorted with all marks, so it is as large as they are, and at least this."""


class _Line(NamedTuple):
    """The cells of all control states in one row. A *place* is control·atoms + atom."""

    marks: Points
    atoms: int
    starts: Array
    """The first place of each cell, and then the end of the last."""

    def cell_at(self, places: Array) -> Array:
        return self.starts.searchsorted(places, "right") - 1


class _PieceTable(NamedTuple):
    """Columns, with the first and last place of each guard."""

    letter: Array
    target: Array
    output: Array
    update: Array
    first: Array
    last: Array


def check_cells(automaton: RegisterAutomaton, dfa: Dfa, cells: Partition, budget: Budget) -> None:
    updates = Numbering(*(piece.update for _, _, piece in automaton.pieces()))
    line, pieces = _laid_out(automaton, updates, cells, budget)
    labels = np.array(cells.labels)
    require(labels.max() < len(dfa), "a cell's label is no state of the DFA")
    rows = np.unique(dfa.transitions, axis=0, return_inverse=True)[1].ravel()
    cell_rows = np.where(labels == NO_STATE, NO_STATE, rows[labels])
    runs = np.append(0, np.cumsum(np.diff(cell_rows) != 0))
    require(cell_rows[0] == rows[dfa.start], "the first cell is not labelled as the DFA's start")

    # A move is a piece with a cell that its guard meets.
    first_cells = line.cell_at(pieces.first)
    counts = line.cell_at(pieces.last) + 1 - first_cells
    ends, batch = np.cumsum(counts), max(line.atoms // 2, _LEAST_BATCH)
    budget.spend(int(ends[-1]) // _MOVES_A_STEP)
    for done in range(0, ends[-1], batch):
        moves = np.arange(done, min(done + batch, ends[-1]))
        piece = ends.searchsorted(moves, "right")
        cell = first_cells[piece] + moves - (ends - counts)[piece]
        piece, cell = (each[labels[cell] != NO_STATE] for each in (piece, cell))
        if not len(cell):
            continue
        following = dfa.transitions[labels[cell], pieces.letter[piece]]
        is_right = dfa.is_final[following] == pieces.output[piece]
        require(is_right.all(), "from one of the cells, a letter gives the wrong answer")
        first = np.maximum(pieces.first[piece], line.starts[cell]) % line.atoms
        last = np.minimum(pieces.last[piece], line.starts[cell + 1] - 1) % line.atoms
        image = _images(line, first, last, updates.keys, pieces.update[piece], budget)
        low, high = line.cell_at(pieces.target[piece] * line.atoms + image)
        is_kept = (runs[low] == runs[high]) & (cell_rows[low] == rows[following])
        require(is_kept.all(), "a letter sends a cell outside those of the right label")


def _laid_out(
    automaton: RegisterAutomaton, updates: Numbering[Affine], cells: Partition, budget: Budget
) -> tuple[_Line, _PieceTable]:
    count = len(cells.controls)
    columns: list[Sized] = [*cells.numerators, cells.denominators, cells.is_open, cells.labels]
    if not count or any(len(column) != count for column in columns):
        raise InputError("cells: the columns must have one length, of 1 or more")
    if not 0 < len(cells.basis) == len(cells.numerators) <= MAX_FIELD_DEGREE:
        raise InputError(f"cells: give 1 to {MAX_FIELD_DEGREE} basis numbers, each with numerators")
    if count > budget.limits.room(2):
        raise budget.limits.reached("max_states", f"there are {count:,} cells")
    cuts, basis = Numbering(BOTTOM, TOP, *automaton.thresholds), list(map(number, cells.basis))
    field = common_field([*basis, *(cut.point for cut in cuts), *(x for u in updates for x in u)])
    factors, denominators = np.array(cells.numerators, object), np.array(cells.denominators, object)
    points = combined(field, [basis], np.zeros(count, np.intp), factors, denominators, budget)
    points = points.joined(points_of([cut.point for cut in cuts], field))
    order = ranks(points, budget)
    above = 2 * order + np.append(cells.is_open, [cut.side == ABOVE for cut in cuts])
    """The first atom above each cut."""
    atoms, controls = int(above[count + cuts(TOP)]), np.array(cells.controls)
    is_inside = above[count + cuts(BOTTOM)] == 0 and above[:count].max() < atoms
    require(is_inside, "a cell starts outside [0,1]")
    starts = np.append(controls * atoms + above[:count], len(automaton.steps) * atoms)
    require((np.diff(starts) > 0).all(), "the cells are not in ascending order")
    require((above[:count] == 0).sum() == len(automaton.steps), "a control state has no cell at 0")

    table = [
        (state, letter, p.target, p.output, updates(p.update), *map(cuts, p.guard))
        for state, letter, p in automaton.pieces()
    ]
    state, letter, target, output, update, lower, upper = np.array(table, np.int64).T
    first, last = state * atoms + above[count + lower], state * atoms + above[count + upper] - 1
    marks = points.taken(np.unique(order, return_index=True)[1])
    return _Line(marks, atoms, starts), _PieceTable(letter, target, output, update, first, last)


def _images(
    line: _Line, first: Array, last: Array, updates: list[Affine], which: Array, budget: Budget
) -> Array:
    """The first and last atom that σ(update) sends each run of atoms into."""
    marks, signs = len(line.marks.denominators), np.array([u.slope.sign() for u in updates])[which]
    ends, is_open = np.array([first // 2, (last + 1) // 2]), np.array([first, last]) % 2 * signs**2
    ends, is_open = (np.where(signs < 0, each[::-1], each) for each in (ends, is_open))
    distinct, positions = np.unique((which * marks + ends).ravel(), return_inverse=True)
    images = line.marks.taken(distinct % marks).mapped(updates, distinct // marks, budget)
    of_marks, of_images = np.split(ranks(line.marks.joined(images), budget), [marks])
    atoms = of_marks.searchsorted(of_images) + of_marks.searchsorted(of_images, "right") - 1
    atoms = atoms[positions].reshape(2, -1)
    inwards = is_open * (atoms % 2 == 0) * np.array([[1], [-1]])  # an open end that is on a mark
    found: Array = np.clip(atoms + inwards, 0, line.atoms - 1)
    return found
