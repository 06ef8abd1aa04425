"""The hot loops of the search for boxes that hold every reachable state."""

from typing import NamedTuple

from oneann.domains.boxes.grid import MOST_SPLIT, Grid, cell_of, rounded_up
from oneann.domains.boxes.letter_groups import LetterBoxes
from oneann.domains.boxes.stepping import copy
from oneann.domains.boxes.watched import Machine, edges_of, holds, may_take, stepped, take_image
from oneann.machines.claims.monitor import BROKEN
from oneann.support.kernels import (
    DONE,
    FULL,
    HASH_MASK,
    OVERFLOW,
    PAUSED,
    Array,
    Buffer,
    helper,
    kernel,
    mix,
)
from oneann.support.slots import home, occupant, occupy, probe

LINK = 4
"""The numbers of one edge."""
_IDLE, NO_BOX = -2, -1
"""In place of the next waiting box: for one that does not wait, and at the end of a queue."""
COUNT, STARTS, _LOWEST, MAY_BREAK, _LISTED, EDGES, FRAMES, NEEDS_FRAMES, WORK = range(9)
"""The counters: boxes; those that hold the start; a monitor state below which none waits; whether
the claim may break; boxes whose edges are listed; those edges and their frames; whether
it is the frames that lack room; and operations."""


class BoxTables(NamedTuple):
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
        columns: Array = self.links.reshape(-1, LINK).T
        return columns


@helper
def _enqueue(boxes: BoxTables, box: int, state: int) -> None:
    if boxes.next_waiting[box] == _IDLE:
        boxes.next_waiting[box] = NO_BOX
        if boxes.first_waiting[state] == NO_BOX:
            boxes.first_waiting[state] = box
        else:
            boxes.next_waiting[boxes.last_waiting[state]] = box
        boxes.last_waiting[state] = box
        boxes.counters[_LOWEST] = min(boxes.counters[_LOWEST], state)


@helper
def _box_at_key(boxes: BoxTables) -> int:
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
    box = int(boxes.counters[COUNT])
    if box == len(boxes.was_stepped):
        return -1
    boxes.counters[COUNT] += 1
    occupy(boxes.slots, slot, fingerprint, box)
    copy(key, 0, boxes.keys, box * len(key), len(key))
    copy(boxes.part, 0, boxes.ends, box * len(boxes.part), len(boxes.part))
    boxes.next_waiting[box] = _IDLE
    _enqueue(boxes, box, key[0])
    return box


@helper
def _absorb(grid: Grid, boxes: BoxTables, box: int) -> None:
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
def _first_part(grid: Grid, boxes: BoxTables, image: Buffer) -> None:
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
def _take_part(grid: Grid, boxes: BoxTables, image: Buffer) -> bool:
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
def _next_part(boxes: BoxTables) -> bool:
    """Count the key up, as an odometer does."""
    for variable in range(len(boxes.key) - 1):
        if boxes.key[variable + 1] < boxes.cells[2 * variable + 1]:
            boxes.key[variable + 1] += 1
            return True
        boxes.key[variable + 1] = boxes.cells[2 * variable]
    return False


@helper
def _list_frame(machine: Machine, boxes: BoxTables, edges: Edges, frame: int) -> bool:
    """False if there is no room."""
    width = 2 * len(machine.code.kinds)
    at = boxes.counters[FRAMES] * width
    if at + width > len(edges.frames):
        return False
    copy(machine.frames, frame * width, edges.frames, at, width)
    boxes.counters[FRAMES] += 1
    return True


@helper
def _list_edge(boxes: BoxTables, edges: Edges, source: int, letter: int, target: int) -> bool:
    """Its frame is the last one listed. False if there is no room."""
    at = LINK * boxes.counters[EDGES]
    if at == len(edges.links):
        return False
    edges.links[at], edges.links[at + 1], edges.links[at + 2] = source, letter, target
    edges.links[at + 3] = boxes.counters[FRAMES] - 1
    boxes.counters[EDGES] += 1
    return True


@helper
def _arrive(
    image: Buffer, grid: Grid, boxes: BoxTables, edges: Edges, source: int, letter: int, state: int
) -> bool:
    """Add the image of a step to the boxes of a monitor state. False if there is no room."""
    is_listing = len(edges.links) > 0
    if state == BROKEN:
        boxes.counters[MAY_BREAK] = 1
        return not is_listing or _list_edge(boxes, edges, source, letter, BROKEN)
    boxes.key[0] = state
    _first_part(grid, boxes, image)
    while True:
        boxes.counters[WORK] += 4 + len(boxes.part)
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


@helper
def _step_box(
    machine: Machine, letters: LetterBoxes, grid: Grid, boxes: BoxTables, edges: Edges, box: int
) -> int:
    state = boxes.keys[box * len(boxes.key)]
    for letter in range(len(letters.classes)):
        frames = stepped(machine, boxes.ends, box, letters, letter)
        if frames < 0:
            return OVERFLOW
        boxes.counters[WORK] += frames * machine.cost
        outputs = 0
        for frame in range(frames):
            if not take_image(machine, frame):
                continue
            if boxes.decided_bit >= 0:
                at = 2 * (frame * len(machine.code.kinds) + boxes.decided_bit)
                outputs |= int(machine.frames[at] <= 0) + 2 * int(machine.frames[at + 1] >= 1)
                boxes.counters[MAY_BREAK] |= outputs == 3
            if len(edges.links) > 0 and not _list_frame(machine, boxes, edges, frame):
                return FULL
            for edge in edges_of(machine, state, letters, letter):
                boxes.counters[WORK] += 1
                if may_take(machine, frame, edge):
                    target = machine.monitor.targets[edge]
                    if not _arrive(machine.image, grid, boxes, edges, box, letter, target):
                        return FULL
    return DONE


@kernel(cost=lambda *arguments: arguments[-1])
def fixpoint(
    machine: Machine,
    letters: LetterBoxes,
    grid: Grid,
    start: Buffer,
    boxes: BoxTables,
    stops_early: bool,
    quota: int,
) -> int:
    """Step waiting boxes, those of the lowest monitor state first. A claim's states mostly form a
    chain, so each is then stepped once, after those before it have settled."""
    counters, no_edges = boxes.counters, Edges(boxes.key[:0], boxes.part[:0])
    if counters[STARTS] == 0:
        zero = counters[STARTS]  # Numba would compile `_arrive` again for a literal
        if not _arrive(start, grid, boxes, no_edges, zero, zero, zero):
            return FULL
        counters[STARTS] = counters[COUNT]
    while counters[_LOWEST] < machine.monitor.states and not (stops_early and counters[MAY_BREAK]):
        state = counters[_LOWEST]
        box = boxes.first_waiting[state]
        if box == NO_BOX:
            counters[_LOWEST] += 1
            counters[WORK] += 1
            continue
        if counters[WORK] > quota:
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
        boxes.counters[COUNT] * machine.cost * len(letters.classes)
    )
)
def list_edges(
    machine: Machine, letters: LetterBoxes, grid: Grid, boxes: BoxTables, edges: Edges, quota: int
) -> int:
    """Step each box of the fixpoint once more. Nothing grows."""
    counters = boxes.counters
    while counters[_LISTED] < counters[COUNT]:
        if counters[WORK] > quota:
            return PAUSED
        edges_before, frames_before = counters[EDGES], counters[FRAMES]
        if _step_box(machine, letters, grid, boxes, edges, counters[_LISTED]) == FULL:
            counters[NEEDS_FRAMES] = counters[EDGES] * LINK < len(edges.links)
            counters[EDGES], counters[FRAMES] = edges_before, frames_before
            return FULL
        counters[_LISTED] += 1
    return DONE
