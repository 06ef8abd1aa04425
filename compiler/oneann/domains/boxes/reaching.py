"""Boxes that hold every reachable state of a program and its monitor.

One box is kept for each state of the monitor and each cell of a grid: the hull of all that arrives
there. Each box that grows is stepped again. Once none grows, the boxes are an inductive invariant,
and if no step from them may break the claim, it holds. Only cells that are reached exist, and with
one cell this is plain interval analysis with widening (Cousot and Cousot 1977).
"""

from typing import Any, NamedTuple

import numpy as np

from oneann.domains.boxes.grid import Grid
from oneann.domains.boxes.letter_groups import LetterBoxes
from oneann.domains.boxes.reaching_kernels import (
    COUNT,
    EDGES,
    FRAMES,
    LINK,
    MAY_BREAK,
    NEEDS_FRAMES,
    NO_BOX,
    STARTS,
    WORK,
    BoxTables,
    Edges,
    fixpoint,
    list_edges,
)
from oneann.domains.boxes.watched import Watched
from oneann.support.errors import LimitError
from oneann.support.kernels import (
    DONE,
    FULL,
    OVERFLOW,
    Array,
    grown,
)
from oneann.support.limits import Budget
from oneann.support.slots import capacity, more_slots

MAX_TABLE_NUMBERS = 1 << 24
"""In any one table of a search on boxes: 128 MB."""
NO_EDGES = Edges(*np.empty((2, 0), np.int64))


class Holes(NamedTuple):
    """Parts of some boxes that no run reaches."""

    boxes: Array
    ends: Array


class Reached(NamedTuple):
    system: Watched
    letters: LetterBoxes
    ends: Array
    """By box, variable and end."""
    states: Array
    starts: int
    """The first so many boxes hold the start."""
    may_break: bool
    """If so, and there are no edges, the search stopped early and the boxes are no invariant."""
    edges: Edges
    work: int
    """In operations on intervals."""
    fineness: int = 1
    """What a certificate says of how the letters were grouped."""
    holes: Holes | None = None

    @property
    def has_edges(self) -> bool:
        return len(self.edges.links) > 0

    @property
    def without_edges(self) -> "Reached":
        """To keep as evidence: the edges are far larger than the boxes."""
        return self._replace(edges=NO_EDGES)


class Goal(NamedTuple):
    """What a search for boxes is for, and so when it may stop."""

    edges_if_safe: bool = False
    steps_after_a_break: int = 0
    """The boxes go on to their fixpoint and their edges, if that takes no more than this."""
    decided_bit: int = -1
    """A node of the code. A box and letter that leave it open count as a break."""


def reach(system: Watched, letters: LetterBoxes, grid: Grid, budget: Budget, goal: Goal) -> Reached:
    machine, variables = system.machine, len(system.encoding.variables)
    boxes = _new_boxes(system, goal)
    edges = Edges(np.empty(0, np.int64), np.empty(0, system.encoding.dtype))
    counters, work, allowed = boxes.counters, 0, goal.steps_after_a_break
    for quota in system.quotas():
        counters[WORK], was_broken = 0, bool(counters[MAY_BREAK])
        status = fixpoint(machine, letters, grid, system.start, boxes, not allowed, quota)
        if status == DONE and (allowed if counters[MAY_BREAK] else goal.edges_if_safe):
            edges = edges if len(edges.links) else _new_edges(system)
            status = list_edges(machine, letters, grid, boxes, edges, quota)
            edges = _more_edges(edges, counters) if status == FULL else edges
        elif status == FULL:
            boxes = _more_boxes(boxes)
        work += int(counters[WORK])
        system.charge(budget, int(counters[WORK]))
        if status == DONE:
            break
        if status == OVERFLOW:
            raise LimitError("one step of a box has too many outcomes")
        if was_broken and (allowed := allowed - system.steps(int(counters[WORK]))) <= 0:
            counters[[EDGES, FRAMES]] = 0
            break
    totals = counters.tolist()
    count, listed, frames = totals[COUNT], totals[EDGES], totals[FRAMES]
    return Reached(
        system,
        letters,
        boxes.ends[: count * 2 * variables].reshape(count, variables, 2),
        boxes.keys[: count * (variables + 1) : variables + 1].copy(),
        totals[STARTS],
        bool(totals[MAY_BREAK]),
        Edges(edges.links[: LINK * listed], edges.frames[: frames * 2 * len(machine.code.kinds)]),
        work,
    )


def _new_boxes(system: Watched, goal: Goal) -> BoxTables:
    variables, dtype = len(system.encoding.variables), system.encoding.dtype
    states = system.machine.monitor.states
    room = 1 << (min(2 * states, 2048) + 62).bit_length()
    return BoxTables(
        ends=np.empty(room * 2 * variables, dtype),
        keys=np.empty(room * (variables + 1), np.int64),
        widenings=np.zeros(room * 2 * variables, np.int32),
        was_stepped=np.zeros(room, np.bool_),
        next_waiting=np.empty(room, np.int64),
        slots=np.zeros(2 * room, np.int64),
        first_waiting=np.full(states, NO_BOX),
        last_waiting=np.empty(states, np.int64),
        counters=np.zeros(WORK + 1, np.int64),
        key=np.empty(variables + 1, np.int64),
        part=np.empty(2 * variables, dtype),
        cells=np.empty(2 * variables, np.int64),
        decided_bit=goal.decided_bit,
    )


def enlarged(table: Array, what: str) -> Array:
    if 4 * len(table) > MAX_TABLE_NUMBERS:
        raise LimitError(f"the {what} are too many to keep")
    return grown(table, 4 * len(table))


def _more_boxes(boxes: BoxTables) -> BoxTables:
    by_box = "ends", "keys", "widenings", "was_stepped", "next_waiting"
    longer: dict[str, Any] = {name: enlarged(getattr(boxes, name), "boxes") for name in by_box}
    boxes = boxes._replace(**longer)
    while capacity(boxes.slots) < len(boxes.was_stepped):
        boxes = boxes._replace(slots=more_slots(boxes.slots))
    return boxes


def _new_edges(system: Watched) -> Edges:
    width, room = 2 * len(system.machine.code.kinds), 1024
    frames = max(1, min(room, MAX_TABLE_NUMBERS // (width + 1)))
    return Edges(np.empty(LINK * room, np.int64), np.empty(frames * width, system.encoding.dtype))


def _more_edges(edges: Edges, counters: Array) -> Edges:
    if counters[NEEDS_FRAMES]:
        return edges._replace(frames=enlarged(edges.frames, "steps between boxes"))
    return edges._replace(links=enlarged(edges.links, "steps between boxes"))
