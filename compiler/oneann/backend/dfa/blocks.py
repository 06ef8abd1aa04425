"""Minimising a table of cells, mostly without comparing them.

A *block* is the cells between two neighbouring thresholds of one control state. Between any two
cells of a block lies a cut, and the letters that made that cut carry the two, side by side, until
they fall in different blocks. Call it a *clash* if a letter takes two equivalent cells of one block
into different blocks. With no clash, then, no two cells of one block are equivalent.

Signatures some letters deep usually show that, however deep the cuts are. A letter maps a block
monotonically, so signatures are constant on long *runs* of cells, and a round of Moore's algorithm
costs a few binary searches a run. Cells that other blocks may share are then compared.
"""

from itertools import count
from typing import NamedTuple

import numpy as np

from oneann.automata.hopcroft import hopcroft
from oneann.automata.mealy import Mealy, target_of
from oneann.automata.minimize import discrete
from oneann.automata.signatures import finished, folded
from oneann.support.intrinsics import prefetch
from oneann.support.kernels import Array, Buffer, helper, kernel, natural
from oneann.support.progress import report
from oneann.support.slots import home, new_slots, occupant, occupy, probe

_FEW_CELLS = 256
"""On a table this small, Hopcroft's algorithm takes less time than a few groupings of runs."""
_CELLS_A_RUN = 64
"""Once each block's cells are known to differ, deeper signatures only save comparisons.
They stop when there is a run, in all rounds together, for this many cells."""
_CELLS_A_NEEDED_RUN = 2
"""While a clash is possible, signatures go on until there is a run for this many cells: they may
save Hopcroft's algorithm, which costs several runs a cell."""
_LOOKAHEAD = 16
"""Rows ahead whose slots are prefetched."""


class _CellRuns(NamedTuple):
    starts: Array
    """The first cell of each run, and then the number of cells."""
    signatures: Array


class _Groups(NamedTuple):
    """By run. Equal outputs and signatures make a group, so equivalent cells share one."""

    numbers: Array
    blocks: Array
    is_shared: Array
    """Whether its group has a run in another block."""
    has_clash: bool
    """Whether the signatures leave room for one."""


class _Parted(NamedTuple):
    """The shared cells' edges, by cell and letter."""

    groups: Array
    rows: Array
    """The target, or −1 where it may be one of several equivalent cells."""
    inner: Array
    """In those places, its position among the shared cells. Elsewhere it is 0."""


def equivalent_cells(table: Mealy, block_starts: Array) -> Array:
    """The partition of the cells by their futures. The blocks ascend, and none is empty."""
    labels = Mealy(table.moves[block_starts]).output_labels()
    if len(set(labels.tolist())) == len(labels):
        return discrete(len(table))
    if len(table) <= _FEW_CELLS:
        return table.equivalent_rows()
    runs, work = _CellRuns(np.append(block_starts, len(table)), labels), 0
    for depth in count(1):
        report("minimising", len(runs.signatures))
        runs = _deepened(table, runs)
        work += len(runs.signatures)
        is_last = work * _CELLS_A_NEEDED_RUN > len(table)
        if depth & (depth - 1) == 0 or is_last:  # grouping costs as much as several rounds
            groups = _grouped(table, runs, block_starts, labels)
            has_paid = not groups.is_shared.any() or work * _CELLS_A_RUN > len(table)
            if is_last or (has_paid and not groups.has_clash):
                break
    if groups.has_clash:
        return hopcroft(table.targets, np.repeat(groups.numbers, np.diff(runs.starts)))
    return _across_blocks(table, runs, groups)


def _deepened(table: Mealy, runs: _CellRuns) -> _CellRuns:
    size, room = 0, 2 * len(runs.starts)
    while not size:
        new = _CellRuns(*np.empty((2, room), np.int64))
        size = _split_runs(table.moves.ravel(), table.moves.shape[1], runs, new)
        room *= 4
    return _CellRuns(new.starts[: size + 1], new.signatures[:size])


def _grouped(table: Mealy, runs: _CellRuns, block_starts: Array, labels: Array) -> _Groups:
    block = np.searchsorted(block_starts, runs.starts[:-1], side="right") - 1
    order = np.lexsort((runs.signatures, labels[block]))  # stable, so a group's blocks ascend
    signatures, ranked = runs.signatures[order], block[order]
    joins = (signatures[1:] == signatures[:-1]) & (labels[ranked[1:]] == labels[ranked[:-1]])
    crosses = joins & (ranked[1:] != ranked[:-1])
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(np.append(False, ~joins))
    is_shared = np.zeros(len(order), np.bool_)
    is_shared[numbers[order[1:][crosses]]] = True
    is_apart = crosses | ~joins
    firsts, lasts = order[np.append(True, is_apart)], order[np.append(is_apart, True)]
    reach = _reach(table, runs, firsts, lasts)
    has_clash = (reach[order[:-1][crosses]] >= order[1:][crosses]).any()
    return _Groups(numbers, block, is_shared[numbers], bool(has_clash))


def _reach(table: Mealy, runs: _CellRuns, firsts: Array, lasts: Array) -> Array:
    """By run, the last run that one letter's image of one of these stretches spans with it.

    A stretch goes from a first to a last run of one block.
    """
    one = _target_runs(table, runs, runs.starts[:-1]).take(firsts, axis=0).ravel()
    other = _target_runs(table, runs, runs.starts[1:] - 1).take(lasts, axis=0).ravel()
    reach = np.zeros(len(runs.signatures), np.intp)
    np.maximum.at(reach, np.minimum(one, other), np.maximum(one, other))
    return np.maximum.accumulate(reach)


def _target_runs(table: Mealy, runs: _CellRuns, cells: Array) -> Array:
    """By cell and letter, the run of the target. Several times as quick on cells that ascend."""
    return np.asarray(runs.starts.searchsorted(target_of(table.moves[cells]), side="right") - 1)


def _across_blocks(table: Mealy, runs: _CellRuns, groups: _Groups) -> Array:
    """The partition, when no two cells of one block are equivalent.

    Only the cells of shared groups can merge. Two of them are equivalent only if each letter takes
    them to the very same cell, or to shared cells of different blocks. The first kind of edge
    becomes part of a label. Few of the second kind are left for Hopcroft's algorithm.
    """
    leaders, shared = discrete(len(table)), np.flatnonzero(groups.is_shared)
    if not len(shared):
        return leaders
    starts, sizes = runs.starts[shared], np.diff(runs.starts)[shared]
    offsets = np.cumsum(sizes) - sizes
    cells = np.repeat((starts - offsets).astype(np.int32), sizes) + discrete(sizes.sum())

    # By run and letter: whether the letter takes the run's group to several blocks.
    next_blocks, letters = groups.blocks[_target_runs(table, runs, starts)], table.moves.shape[1]
    _, firsts, group = np.unique(groups.numbers[shared], return_index=True, return_inverse=True)
    diverges = np.zeros((len(firsts), letters), np.bool_)
    np.logical_or.at(diverges, group, next_blocks != next_blocks[firsts[group]])

    positions = np.full(len(table), -1, np.int32)
    positions[cells] = discrete(len(cells))
    rows, inner = np.empty((2, len(cells), letters), np.int32)
    cell_groups, found = np.repeat(group.astype(np.int32), sizes), np.empty(len(cells), np.int32)
    parted = _Parted(cell_groups, rows.ravel(), inner.ravel())
    _part_edges(table.moves.ravel(), cells, positions, diverges.ravel(), parted, found)
    _equal_rows(parted.rows, cell_groups, new_slots(len(cells)), found)
    if diverges.any():
        found = hopcroft(inner.compress(diverges.any(axis=0), axis=1), found)
    leaders[cells] = cells.take(found)
    return leaders


@helper
def _run_of(starts: Buffer, cell: int) -> int:
    low, high = 0, len(starts) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if starts[middle] <= cell else (low, middle)
    return low


@kernel(cost=lambda moves, letters, old, new: 2 * letters * len(old.starts))
def _split_runs(moves: Buffer, letters: int, old: _CellRuns, new: _CellRuns) -> int:
    """End a run wherever a letter's image enters another. Returns how many there are, or 0 if they
    do not fit."""
    size = 0
    for run in range(len(old.signatures)):
        start = old.starts[run]
        while start < old.starts[run + 1]:
            if size + 1 == len(new.starts):
                return 0
            total, end = old.signatures[run], old.starts[run + 1]
            for letter in range(letters):
                image = _run_of(old.starts, target_of(moves[start * letters + letter]))
                total = folded(total, old.signatures[image])
                # The last cell whose image is in that run is usually the last of all.
                inside, tried = start, end - 1
                while end - inside > 1:
                    target = target_of(moves[tried * letters + letter])
                    if old.starts[image] <= target < old.starts[image + 1]:
                        inside = tried
                    else:
                        end = tried
                    tried = (inside + end) >> 1
            new.starts[size], new.signatures[size] = start, finished(total)
            start, size = end, size + 1
    new.starts[size] = old.starts[len(old.signatures)]
    return size


@kernel(cost=lambda moves, cells, positions, diverges, parted, _: len(parted.rows) // 2)
def _part_edges(
    moves: Buffer,
    cells: Buffer,
    positions: Buffer,
    diverges: Buffer,
    parted: _Parted,
    fingerprints: Buffer,
) -> None:
    """Fill in the two kinds of edge, and the hash of each cell's group and row."""
    width = len(moves) // len(positions)
    for i in range(len(cells)):
        total = group = parted.groups[i]
        for letter in range(width):
            target, position = target_of(moves[natural(cells[i] * width + letter)]), 0
            if diverges[natural(group * width + letter)] and positions[natural(target)] >= 0:
                target, position = -1, positions[natural(target)]
            parted.rows[i * width + letter], parted.inner[i * width + letter] = target, position
            total = folded(total, target)
        fingerprints[i] = finished(total) >> 31


@kernel(cost=lambda rows, *_: len(rows))
def _equal_rows(rows: Buffer, labels: Buffer, slots: Buffer, firsts: Buffer) -> None:
    """Replace each row's fingerprint with the first row that equals it and has its label."""
    width = len(rows) // len(labels)
    for row in range(len(labels)):
        if row + _LOOKAHEAD < len(labels):
            prefetch(slots, home(slots, firsts[row + _LOOKAHEAD]))
        fingerprint = firsts[row]
        slot = home(slots, fingerprint) - 1
        while True:
            slot = probe(slots, fingerprint, slot + 1)
            other = occupant(slots, slot)
            if other < 0:
                occupy(slots, slot, fingerprint, other := row)
                break
            same = 0
            while same < width and rows[row * width + same] == rows[other * width + same]:
                same += 1
            if same == width and labels[row] == labels[other]:
                break
        firsts[row] = other
