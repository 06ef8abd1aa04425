"""Boxes that hold every reachable state of a program and its monitor.

One box is kept for each state of the monitor and each cell of a grid: the hull of all that arrives
there. Each box that grows is stepped again. Once none grows, the boxes are an inductive invariant,
and if no step from them may break the claim, it holds. Only cells that are reached exist, and with
one cell this is plain interval analysis with widening (Cousot and Cousot 1977).
"""

from typing import NamedTuple

import numpy as np

from oneann.boxes.grid import MOST_SPLIT, Grid, cell_of, rounded_up
from oneann.boxes.letters import Letters
from oneann.boxes.monitor import BROKEN
from oneann.boxes.stepping import copy
from oneann.boxes.system import Machine, System, edges_of, holds, may_take, stepped, take_image
from oneann.support.errors import LimitError
from oneann.support.kernels import (
    DONE,
    FULL,
    HASH_MASK,
    OVERFLOW,
    PAUSED,
    Array,
    Buffer,
    grown,
    helper,
    kernel,
    mix,
)
from oneann.support.limits import Budget
from oneann.support.slots import capacity, home, more_slots, occupant, occupy, probe

MAX_TABLE_NUMBERS = 1 << 24
"""In any one table of a search on boxes: 128 MB."""
_LINK = 4
_IDLE, _LAST = -2, -1
_COUNT, _STARTS, _LOWEST, _BROKEN, _LISTED, _EDGES, _FRAMES, _NEEDS_FRAMES, _WORK = range(9)
"""The counters: boxes; those that hold the start; a monitor state below which none waits; whether
the claim may break; boxes whose edges are listed; those edges and their frames; whether
it is the frames that lack room; and operations."""


class _Boxes(NamedTuple):
    ends: Buffer
    keys: Buffer
    """The monitor's state, then the cell of each variable."""
    widenings: Buffer
    """How often each end has been."""
    was_stepped: Buffer
    next_waiting: Buffer
    """Each monitor state has a linked queue of the boxes that wait to be stepped."""
    slots: Buffer
    first_waiting: Buffer
    last_waiting: Buffer
    counters: Buffer
    key: Buffer
    part: Buffer
    cells: Buffer
    """Scratch space: a key, a box, and the first and last cell of each variable."""
    decided_bit: int


class Edges(NamedTuple):
    """The steps between boxes, by source and then letter."""

    links: Buffer
    """Source, letter, target, which may be BROKEN, and the position of its frame."""
    frames: Buffer

    @property
    def columns(self) -> Array:
        return np.reshape(self.links, (-1, _LINK)).T


class Reached(NamedTuple):
    system: System
    letters: Letters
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


class Goal(NamedTuple):
    """What a search for boxes is for, and so when it may stop."""

    edges_if_safe: bool = False
    steps_after_a_break: int = 0
    """The boxes go on to their fixpoint and their edges, if that takes no more than this."""
    decided_bit: int = -1
    """A node of the code. A box and letter that leave it open count as a break."""


def reach(system: System, letters: Letters, grid: Grid, budget: Budget, goal: Goal) -> Reached:
    machine, variables = system.machine, len(system.encoding.variables)
    boxes = _new_boxes(system, goal)
    edges = Edges(np.empty(0, np.int64), np.empty(0, system.encoding.dtype))
    counters, work, allowed = boxes.counters, 0, goal.steps_after_a_break
    for quota in system.quotas():
        counters[_WORK], was_broken = 0, bool(counters[_BROKEN])
        status = _fixpoint(machine, letters, grid, system.start, boxes, not allowed, quota)
        if status == DONE and (allowed if counters[_BROKEN] else goal.edges_if_safe):
            edges = edges if len(edges.links) else _new_edges(system)
            status = _list_edges(machine, letters, grid, boxes, edges, quota)
            edges = _more_edges(edges, counters) if status == FULL else edges
        elif status == FULL:
            boxes = _more_boxes(boxes)
        work += int(counters[_WORK])
        system.charge(budget, int(counters[_WORK]))
        if status == DONE:
            break
        if status == OVERFLOW:
            raise LimitError("one step of a box has too many outcomes")
        if was_broken and (allowed := allowed - system.steps(int(counters[_WORK]))) <= 0:
            counters[[_EDGES, _FRAMES]] = 0
            break
    count, listed, frames = counters[[_COUNT, _EDGES, _FRAMES]].tolist()
    return Reached(
        system,
        letters,
        boxes.ends[: count * 2 * variables].reshape(count, variables, 2),
        boxes.keys[: count * (variables + 1) : variables + 1].copy(),
        int(counters[_STARTS]),
        bool(counters[_BROKEN]),
        Edges(edges.links[: _LINK * listed], edges.frames[: frames * 2 * len(machine.code.kinds)]),
        work,
    )


def _new_boxes(system: System, goal: Goal) -> _Boxes:
    variables, dtype = len(system.encoding.variables), system.encoding.dtype
    states = system.machine.monitor.states
    room = 1 << (min(2 * states, 2048) + 62).bit_length()
    return _Boxes(
        ends=np.empty(room * 2 * variables, dtype),
        keys=np.empty(room * (variables + 1), np.int64),
        widenings=np.zeros(room * 2 * variables, np.int32),
        was_stepped=np.zeros(room, np.bool_),
        next_waiting=np.empty(room, np.int64),
        slots=np.zeros(2 * room, np.int64),
        first_waiting=np.full(states, _LAST),
        last_waiting=np.empty(states, np.int64),
        counters=np.zeros(_WORK + 1, np.int64),
        key=np.empty(variables + 1, np.int64),
        part=np.empty(2 * variables, dtype),
        cells=np.empty(2 * variables, np.int64),
        decided_bit=goal.decided_bit,
    )


def enlarged(table: Array, what: str) -> Array:
    if 4 * len(table) > MAX_TABLE_NUMBERS:
        raise LimitError(f"the {what} are too many to keep")
    return grown(table, 4 * len(table))


def _more_boxes(boxes: _Boxes) -> _Boxes:
    by_box = "ends", "keys", "widenings", "was_stepped", "next_waiting"
    boxes = boxes._replace(**{name: enlarged(getattr(boxes, name), "boxes") for name in by_box})
    while capacity(boxes.slots) < len(boxes.was_stepped):
        boxes = boxes._replace(slots=more_slots(boxes.slots))
    return boxes


def _new_edges(system: System) -> Edges:
    width, room = 2 * len(system.machine.code.kinds), 1024
    frames = max(1, min(room, MAX_TABLE_NUMBERS // (width + 1)))
    return Edges(np.empty(_LINK * room, np.int64), np.empty(frames * width, system.encoding.dtype))


def _more_edges(edges: Edges, counters: Array) -> Edges:
    if counters[_NEEDS_FRAMES]:
        return edges._replace(frames=enlarged(edges.frames, "steps between boxes"))
    return edges._replace(links=enlarged(edges.links, "steps between boxes"))


@helper
def _enqueue(boxes: _Boxes, box: int, state: int) -> None:
    if boxes.next_waiting[box] == _IDLE:
        boxes.next_waiting[box] = _LAST
        if boxes.first_waiting[state] == _LAST:
            boxes.first_waiting[state] = box
        else:
            boxes.next_waiting[boxes.last_waiting[state]] = box
        boxes.last_waiting[state] = box
        boxes.counters[_LOWEST] = min(boxes.counters[_LOWEST], state)


@helper
def _box_at_key(boxes: _Boxes) -> int:
    """It is made from `boxes.part` if it is new. −1 if there is no room."""
    key, total = boxes.key, 0
    for number in key:
        total = mix((total + number + 1) & HASH_MASK)
    fingerprint = mix(total) >> 31
    slot = probe(boxes.slots, fingerprint, home(boxes.slots, fingerprint))
    while occupant(boxes.slots, slot) >= 0:
        other, differing = occupant(boxes.slots, slot), 0
        for i in range(len(key)):
            differing |= key[i] ^ boxes.keys[other * len(key) + i]
        if differing == 0:
            return other
        slot = probe(boxes.slots, fingerprint, slot + 1)
    box = int(boxes.counters[_COUNT])
    if box == len(boxes.was_stepped):
        return -1
    boxes.counters[_COUNT] += 1
    occupy(boxes.slots, slot, fingerprint, box)
    copy(key, 0, boxes.keys, box * len(key), len(key))
    copy(boxes.part, 0, boxes.ends, box * len(boxes.part), len(boxes.part))
    boxes.next_waiting[box] = _IDLE
    _enqueue(boxes, box, key[0])
    return box


@helper
def _absorb(grid: Grid, boxes: _Boxes, box: int) -> None:
    """Grow a box to hold `boxes.part`. Only a box that was stepped before can be on a cycle, so
    only then is it widened."""
    part, widenings = boxes.part, boxes.widenings
    for variable in range(len(part) // 2):
        at = box * len(part) + 2 * variable
        low = min(boxes.ends[at], part[2 * variable])
        high = max(boxes.ends[at + 1], part[2 * variable + 1])
        if boxes.was_stepped[box] and low < boxes.ends[at]:
            widenings[at] += 1
            low = -rounded_up(grid, variable, -low, high, widenings[at])
        if boxes.was_stepped[box] and high > boxes.ends[at + 1]:
            widenings[at + 1] += 1
            high = rounded_up(grid, variable, high, low, widenings[at + 1])
        boxes.ends[at], boxes.ends[at + 1] = low, high
    _enqueue(boxes, box, boxes.key[0])


@helper
def _is_wide(grid: Grid, image: Buffer, variable: int) -> bool:
    width = image[2 * variable + 1] - image[2 * variable]
    return bool(grid.last_cells[variable] > 0 and width >= grid.widths[variable])


@helper
def _first_part(grid: Grid, boxes: _Boxes, image: Buffer) -> None:
    """Find the cells among which the image is shared out. If it is whole, that is its centre's."""
    wide = 0
    for variable in range(len(image) // 2):
        wide += _is_wide(grid, image, variable)
    for variable in range(len(image) // 2):
        low, high, first, last = image[2 * variable], image[2 * variable + 1], 0, 0
        if wide <= MOST_SPLIT and _is_wide(grid, image, variable):
            first, last = cell_of(grid, variable, low), cell_of(grid, variable, high)
        elif grid.last_cells[variable] > 0:
            first = last = cell_of(grid, variable, (low + high) / 2)
        boxes.key[variable + 1] = boxes.cells[2 * variable] = first
        boxes.cells[2 * variable + 1] = last


@helper
def _take_part(grid: Grid, boxes: _Boxes, image: Buffer) -> bool:
    """Put the share of the key's cells in `boxes.part`. Neighbours compute their common line alike,
    so the parts cover the image however that is rounded. False if this one is empty."""
    is_empty = False
    for variable in range(len(image) // 2):
        low, high, cell = image[2 * variable], image[2 * variable + 1], boxes.key[variable + 1]
        if cell > boxes.cells[2 * variable]:
            low = max(low, grid.origins[variable] + grid.widths[variable] * cell)
        if cell < boxes.cells[2 * variable + 1]:
            high = min(high, grid.origins[variable] + grid.widths[variable] * (cell + 1))
        boxes.part[2 * variable], boxes.part[2 * variable + 1] = low, high
        is_empty |= low > high
    return not is_empty


@helper
def _next_part(boxes: _Boxes) -> bool:
    """Count the key up, as an odometer does."""
    for variable in range(len(boxes.key) - 1):
        if boxes.key[variable + 1] < boxes.cells[2 * variable + 1]:
            boxes.key[variable + 1] += 1
            return True
        boxes.key[variable + 1] = boxes.cells[2 * variable]
    return False


@helper
def _list_frame(machine: Machine, boxes: _Boxes, edges: Edges, frame: int) -> bool:
    """False if there is no room."""
    width = 2 * len(machine.code.kinds)
    at = boxes.counters[_FRAMES] * width
    if at + width > len(edges.frames):
        return False
    copy(machine.frames, frame * width, edges.frames, at, width)
    boxes.counters[_FRAMES] += 1
    return True


@helper
def _list_edge(boxes: _Boxes, edges: Edges, source: int, letter: int, target: int) -> bool:
    """Its frame is the last one listed. False if there is no room."""
    at = _LINK * boxes.counters[_EDGES]
    if at == len(edges.links):
        return False
    edges.links[at], edges.links[at + 1], edges.links[at + 2] = source, letter, target
    edges.links[at + 3] = boxes.counters[_FRAMES] - 1
    boxes.counters[_EDGES] += 1
    return True


@helper(inline=False)
def _arrive(
    image: Buffer, grid: Grid, boxes: _Boxes, edges: Edges, source: int, letter: int, state: int
) -> bool:
    """Add the image of a step to the boxes of a monitor state. False if there is no room."""
    is_listing = len(edges.links) > 0
    if state == BROKEN:
        boxes.counters[_BROKEN] = 1
        return not is_listing or _list_edge(boxes, edges, source, letter, BROKEN)
    boxes.key[0] = state
    _first_part(grid, boxes, image)
    while True:
        boxes.counters[_WORK] += 4 + len(boxes.part)
        if _take_part(grid, boxes, image):
            box = _box_at_key(boxes)
            if box < 0:
                return False
            if not holds(boxes.ends, box, boxes.part):
                _absorb(grid, boxes, box)
            if is_listing and not _list_edge(boxes, edges, source, letter, box):
                return False
        if not _next_part(boxes):
            return True


@helper(inline=False)
def _step_box(
    machine: Machine, letters: Letters, grid: Grid, boxes: _Boxes, edges: Edges, box: int
) -> int:
    state = boxes.keys[box * len(boxes.key)]
    for letter in range(len(letters.classes)):
        frames = stepped(machine, boxes.ends, box, letters, letter)
        if frames < 0:
            return OVERFLOW
        boxes.counters[_WORK] += frames * machine.cost
        outputs = 0
        for frame in range(frames):
            if not take_image(machine, frame):
                continue
            if boxes.decided_bit >= 0:
                at = 2 * (frame * len(machine.code.kinds) + boxes.decided_bit)
                outputs |= int(machine.frames[at] <= 0) + 2 * int(machine.frames[at + 1] >= 1)
                boxes.counters[_BROKEN] |= outputs == 3
            if len(edges.links) > 0 and not _list_frame(machine, boxes, edges, frame):
                return FULL
            for edge in edges_of(machine, state, letters, letter):
                boxes.counters[_WORK] += 1
                if may_take(machine, frame, edge):
                    target = machine.monitor.targets[edge]
                    if not _arrive(machine.image, grid, boxes, edges, box, letter, target):
                        return FULL
    return DONE


@kernel(cost=lambda *arguments: arguments[-1])
def _fixpoint(
    machine: Machine,
    letters: Letters,
    grid: Grid,
    start: Buffer,
    boxes: _Boxes,
    stops_early: bool,
    quota: int,
) -> int:
    """Step waiting boxes, those of the lowest monitor state first. A claim's states mostly form a
    chain, so each is then stepped once, after those before it have settled."""
    counters, no_edges = boxes.counters, Edges(boxes.key[:0], boxes.part[:0])
    if counters[_STARTS] == 0:
        zero = counters[_STARTS]  # Numba would compile `_arrive` again for a literal
        if not _arrive(start, grid, boxes, no_edges, zero, zero, zero):
            return FULL
        counters[_STARTS] = counters[_COUNT]
    while counters[_LOWEST] < machine.monitor.states and not (stops_early and counters[_BROKEN]):
        state = counters[_LOWEST]
        box = boxes.first_waiting[state]
        if box == _LAST:
            counters[_LOWEST] += 1
            counters[_WORK] += 1
            continue
        if counters[_WORK] > quota:
            return PAUSED
        boxes.first_waiting[state], boxes.next_waiting[box] = boxes.next_waiting[box], _IDLE
        boxes.was_stepped[box] = True
        status = _step_box(machine, letters, grid, boxes, no_edges, box)
        if status != DONE:
            _enqueue(boxes, box, state)
            return status
    return DONE


@kernel(
    cost=lambda machine, letters, _, boxes, *__: (
        boxes.counters[_COUNT] * machine.cost * len(letters.classes)
    )
)
def _list_edges(
    machine: Machine, letters: Letters, grid: Grid, boxes: _Boxes, edges: Edges, quota: int
) -> int:
    """Step each box of the fixpoint once more. Nothing grows."""
    counters = boxes.counters
    while counters[_LISTED] < counters[_COUNT]:
        if counters[_WORK] > quota:
            return PAUSED
        edges_before, frames_before = counters[_EDGES], counters[_FRAMES]
        if _step_box(machine, letters, grid, boxes, edges, counters[_LISTED]) == FULL:
            counters[_NEEDS_FRAMES] = counters[_EDGES] * _LINK < len(edges.links)
            counters[_EDGES], counters[_FRAMES] = edges_before, frames_before
            return FULL
        counters[_LISTED] += 1
    return DONE
