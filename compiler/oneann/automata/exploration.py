"""A DFA's table, filled breadth-first by a kernel that stops whenever it needs more room.

A kernel cannot allocate, report progress or see Ctrl-C. So it fills entries until it has done its
quota of work (PAUSED) or has no row for a new state (FULL), and is then called again.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oneann.support.kernels import DONE, PAUSED, SLICE, Array, Buffer, grown
from oneann.support.limits import Limits
from oneann.support.progress import report
from oneann.support.slots import capacity, more_slots, new_slots

NEXT_ENTRY, COUNT, WORK = range(3)
"""The places in `FoundRows.counters`. Entry −1 of the table stands for the start state."""

FIRST_QUOTA = 1024
"""Small, and doubled at each pause, so that a small job ends before its kernel is compiled."""
LAST_QUOTA = 32 * SLICE
"""A unit of work is a few memory accesses, so a compiled kernel pauses within a second or so."""

_GROWTH = 4
"""Unwritten rows cost no memory, so growing by more than twice only saves copying."""


class FoundRows(NamedTuple):
    """The states found so far, numbered in the order of their first shortest words."""

    width: int
    space: int
    """How many states the buffers can hold."""
    counters: Buffer
    keys: Buffer
    """One number a state, and one to spare, in which the kernel keeps what the state stands for."""
    table: Buffer
    final: Buffer
    slots: Buffer


class Exploration:
    def __init__(self, width: int, expected: int, limits: Limits, activity: str) -> None:
        self._limits, self._activity = limits, activity
        self._room, self._quota = limits.room(width), FIRST_QUOTA
        size = min(self._room, expected)
        self.rows = FoundRows(
            width=width,
            space=size,
            counters=np.array([-1, 0, 0], np.int64),
            keys=np.zeros(size + 1, np.int64),
            table=np.zeros(size * width, np.int32),
            final=np.zeros(size, np.bool_),
            slots=new_slots(size),
        )

    @property
    def count(self) -> int:
        return int(self.rows.counters[COUNT])

    @property
    def work(self) -> int:
        return int(self.rows.counters[WORK])

    def advance(self, fill: Callable[[FoundRows, int], int]) -> bool:
        """Call `fill(rows, quota)` once, and make room for the next call. True when it is done."""
        if self.count == self.rows.space:
            self._grow()
        status = fill(self.rows, self._quota)
        if status == PAUSED:
            self._quota = min(2 * self._quota, LAST_QUOTA)
        report(self._activity, self.count)
        return status == DONE

    def result(self) -> tuple[Array, Array]:
        """The table, and whether each state accepts."""
        count, rows = self.count, self.rows
        return rows.table[: count * rows.width].reshape(count, rows.width), rows.final[:count]

    def _grow(self) -> None:
        count, rows = self.count, self.rows
        if count >= self._room:
            raise self._limits.reached("max_states", f"{self._activity} passed {count:,} states")
        if count == len(rows.final):
            size = min(self._room, _GROWTH * count)
            rows = rows._replace(
                keys=grown(rows.keys, size + 1),
                table=grown(rows.table, size * rows.width),
                final=grown(rows.final, size),
            )
        if count == capacity(rows.slots):
            rows = rows._replace(slots=more_slots(rows.slots))
        self.rows = rows._replace(space=min(len(rows.final), capacity(rows.slots)))
