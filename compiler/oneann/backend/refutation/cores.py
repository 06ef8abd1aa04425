"""The search for a fine cover: very many short intervals, which their own images cover.

Listing all such intervals takes millions, and few of them are needed. So keep only a *core* of
whole cells, and ask that some word pulls each of its points back into the core. Drop each cell
where that fails, and sweep again those that were pulled back into it: a greatest fixed point. Then
the core and the intervals on the ways back to it are the fine cover.
"""

from collections.abc import Sequence
from math import log

import numpy as np

from oneann.backend.refutation.core_kernels import Core, Paths, Steps, sweep_cells
from oneann.middle.fine_intervals import UNITS, FineBranch, Rows, joined
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_LOOKS_A_STEP = 64
"""A sweep looks at so many paths in about the time of a step on exact numbers."""
_CELLS_A_STEP = 256
"""Cells and logged intervals that NumPy goes through in about the time of a step."""
_EFFORT = 100_000
"""Looks at paths before a cell is given up. That is many, since dropping a cell is dear too: all
that were pulled back into it must be swept again."""
_FINEST = 256
"""A path must leave [0,1] this many margins long. Past that, the margins take most of a span."""
_STACK, _LOG = 1 << 14, 1 << 22
"""The room for a sweep's paths, and for its log. Paths that do not fit are left out, which can lose
a proof but not spoil one."""


def fine_cover(
    slope: float, branches: Sequence[FineBranch], is_kept: Array, budget: Budget
) -> Rows | None:
    """A fine cover around some of the cells that `is_kept` marks, by control state and cell."""
    if _FINEST * _margin(slope) >= UNITS * abs(slope):  # the units cannot show even one letter
        return None
    sweeper = _Sweeper(slope, branches, len(is_kept), budget)
    is_kept, cells = is_kept.copy(), is_kept.shape[1]
    is_kept[:, [0, -1]] = False  # the cover leaves out 0 and 1
    due, needs = np.flatnonzero(is_kept), np.empty((3, 0), np.int64)
    while len(due):
        owners, states, *ends = sweeper.sweep(due, is_kept, ways=False)
        firsts, lasts = (states * cells + end // (UNITS // cells) for end in ends)
        needs = np.hstack([needs, [owners, firsts, lasts]])
        budget.spend((is_kept.size + needs.shape[1]) // _CELLS_A_STEP)
        dropped = np.append(0, np.cumsum(~is_kept))
        is_due = np.zeros(is_kept.size, bool)
        is_due[needs[0, dropped[needs[1]] < dropped[needs[2] + 1]]] = True
        due, needs = np.flatnonzero(is_due), needs.compress(~is_due[needs[0]], axis=1)
    if not len(core := np.flatnonzero(is_kept)):
        return None
    found = sweeper.sweep(core, is_kept, ways=True)
    if not is_kept.flat[core].all():
        return None
    whole = np.array([core // cells, *(np.add.outer([0, 1], core % cells) * (UNITS // cells))])
    found = np.hstack([found[1:], whole])
    return [joined(found[1:].compress(found[0] == q, axis=1)) for q in range(len(is_kept))]


class _Sweeper:
    """`sweep_cells` with its buffers."""

    def __init__(
        self, slope: float, branches: Sequence[FineBranch], states: int, budget: Budget
    ) -> None:
        table = sorted({(b.target, b.source, b.first, b.last, b.offset) for b in branches})
        targets, *columns = np.array(table, np.int64).reshape(-1, 5).T.copy()
        margin = _margin(slope)
        self._steps = Steps(slope, margin, targets.searchsorted(np.arange(states + 1)), *columns)
        lengths = 1 + min(int(log(_FINEST * margin / UNITS, abs(slope))), _STACK)
        self._paths = Paths(
            states=np.zeros(_STACK, np.int64),
            parents=np.zeros(_STACK, np.int64),
            branches=np.zeros(_STACK, np.int64),
            shifts=np.zeros(_STACK),
            lows=np.zeros(_STACK),
            highs=np.zeros(_STACK),
            tops=np.zeros(lengths, np.int64),
            hole_ends=np.zeros(lengths),
            factors=slope ** np.arange(lengths),
        )
        self._log, self._budget = np.empty(_LOG, np.int64), budget

    def sweep(self, cells: Array, is_kept: Array, ways: bool) -> Array:
        """Unmarks the cells that fail. Returns the log, with an entry in each column.

        The ways are for cells that have passed before. Their paths may differ now, since the core
        is smaller, so they get more effort.
        """
        core, logs, effort = _core(is_kept), [], _EFFORT * (16 if ways else 1)
        while len(cells):
            done, used, work = sweep_cells(
                cells, self._steps, core, self._paths, self._log, effort, ways
            )
            self._budget.spend(1 + work // _LOOKS_A_STEP)
            logs.append(self._log[:used].reshape(-1, 4).T.copy())
            cells = cells[done:]
        is_kept &= ~core.has_failed.reshape(is_kept.shape)
        return np.hstack(logs)


def _margin(slope: float) -> float:
    """More than a path's image loses to rounding at each end: a letter loses under 5 units, and
    each later one shrinks that loss by |w|."""
    return 8 / (1 - abs(slope)) if abs(slope) < 1 else UNITS


def _core(is_kept: Array) -> Core:
    cells = is_kept.shape[1]
    starts = np.flatnonzero(np.diff(is_kept, prepend=~is_kept[:, :1]))
    lengths = np.diff(starts, append=is_kept.size)
    lows = starts % cells * float(UNITS // cells)
    highs = lows + lengths * float(UNITS // cells)
    has_failed = np.zeros(is_kept.size, bool)
    return Core(cells, is_kept.ravel(), has_failed, lows.repeat(lengths), highs.repeat(lengths))
