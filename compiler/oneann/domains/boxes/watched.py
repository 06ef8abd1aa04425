"""A program and its monitor, made ready for the kernels, and what those kernels share."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from oneann.domains.boxes.code import Code, Encoding, encode
from oneann.domains.boxes.letter_groups import InputAxis, LetterBoxes, axes_of
from oneann.domains.boxes.stepping import carry_back, confine, copy, step, to_multiples
from oneann.machines.claims.monitor import ALWAYS, Monitor
from oneann.machines.programs.program import Program, Range
from oneann.support.kernels import Array, Buffer, helper
from oneann.support.limits import Budget

_OPERATIONS_A_STEP = 400
"""A step of `Limits.max_steps` is a few microseconds of exact arithmetic. A compiled kernel does
about this many operations on intervals in that time."""


_STEPS_AN_EXACT_OPERATION = 3
"""On exact ends, interpreted."""
_STEPS_A_CALL = 20
"""The Python around one call of a kernel."""
_EXACT_QUOTA, _FIRST_QUOTA, _LAST_QUOTA = 1 << 9, 1 << 14, 1 << 22
"""Operations between two looks at the budget. A small job ends within the first, so it is never
compiled, and the last takes some ten milliseconds."""


class Machine(NamedTuple):
    """The fixed part of a kernel's arguments, and the scratch space of one step."""

    code: Code
    monitor: Monitor
    """Its conditions are nodes of the code."""
    frames: Buffer
    resume: Buffer
    cut: Buffer
    image: Buffer
    """The box after a step."""
    cost: int


class Watched(NamedTuple):
    encoding: Encoding
    machine: Machine
    axes: list[InputAxis]
    start: Array
    """A box: the lower and upper end of each variable in turn."""

    def quotas(self) -> Iterator[int]:
        """For the calls of a resumable kernel, without end."""
        quota = _EXACT_QUOTA if self.encoding.exact else _FIRST_QUOTA
        while True:
            yield quota
            quota = quota if self.encoding.exact else min(2 * quota, _LAST_QUOTA)

    def steps(self, operations: int) -> int:
        """What that many operations on intervals cost of a budget."""
        return (
            _STEPS_AN_EXACT_OPERATION * operations
            if self.encoding.exact
            else operations // _OPERATIONS_A_STEP
        )

    def operations(self, steps: int) -> int:
        """The operations on intervals of floats that so many steps of a budget pay for."""
        return steps * _OPERATIONS_A_STEP

    def replay_steps(self, length: int) -> int:
        """An operation is about a quarter of a step, and getting ready is about two letters."""
        return (length + 2) * self.machine.cost // 4

    def charge(self, budget: Budget, operations: int) -> None:
        """For one call of a kernel."""
        budget.spend(_STEPS_A_CALL + self.steps(operations))


def watched_of(
    program: Program, monitor: Monitor, also: Iterable[int] = (), exact: bool = False
) -> Watched:
    """It has only the nodes that the monitor's conditions need, and those in `also`."""
    read = monitor.bits
    encoding = encode(program, [*read, *also], exact)
    frames, nodes = encoding.new_frames(), len(encoding.position)
    machine = Machine(
        encoding.code,
        monitor.renumbered(encoding.position),
        frames,
        resume=np.empty(len(frames) // max(1, 2 * nodes) + 1, np.int64),
        cut=np.zeros(nodes, np.bool_),
        image=np.empty(2 * len(encoding.variables), encoding.dtype),
        cost=encoding.cost,
    )
    starts = (each.start for each in encoding.variables)
    ends = [encoding.enclosure(*(s if isinstance(s, Range) else (s, s))) for s in starts]
    return Watched(encoding, machine, axes_of(encoding), np.array(ends, encoding.dtype).ravel())


@helper
def stepped(machine: Machine, boxes: Buffer, box: int, letters: LetterBoxes, letter: int) -> int:
    """Step a box by a letter. Returns the number of frames, or −1 if they are too many."""
    code, frames, size = machine.code, machine.frames, len(machine.image)
    read = 2 * code.given - size
    copy(boxes, box * size, frames, 0, size)
    copy(letters.ends, letter * read, frames, size, read)
    for node in range(code.given):
        ends = to_multiples(code, node, frames[2 * node], frames[2 * node + 1])
        frames[2 * node], frames[2 * node + 1] = ends
    return step(code, frames, machine.resume, machine.cut)


@helper
def take_image(machine: Machine, frame: int) -> bool:
    """Put the variables after a frame in `machine.image`. False if the frame is empty."""
    code = machine.code
    for variable in range(len(code.after)):
        at = 2 * (frame * len(code.kinds) + code.after[variable])
        copy(machine.frames, at, machine.image, 2 * variable, 2)
    return bool(machine.resume[frame] >= 0)


@helper
def take_preimage(machine: Machine, frames: Buffer, frame: int, boxes: Buffer, box: int) -> bool:
    """Put the states that a frame takes into a box in `machine.image`. False if there are none."""
    code, own, size = machine.code, machine.frames, len(machine.image)
    width, is_possible = 2 * len(code.kinds), True
    copy(frames, frame * width, own, 0, width)
    for variable in range(len(code.after)):
        low, high = boxes[box * size + 2 * variable], boxes[box * size + 2 * variable + 1]
        is_possible &= confine(code, own, 0, machine.cut, code.after[variable], low, high)
    is_possible &= carry_back(code, own, 0, machine.cut, len(code.kinds) - 1)
    copy(own, 0, machine.image, 0, size)
    return is_possible


@helper
def edges_of(machine: Machine, state: int, letters: LetterBoxes, letter: int) -> Any:
    at = state * machine.monitor.classes + letters.classes[letter]
    return range(machine.monitor.first_edges[at], machine.monitor.first_edges[at + 1])


@helper
def may_take(machine: Machine, frame: int, edge: int) -> bool:
    condition = machine.monitor.conditions[edge]
    upper = 2 * (frame * len(machine.code.kinds) + condition) + 1
    return bool(condition == ALWAYS or machine.frames[upper] >= 1)


@helper
def meets(boxes: Buffer, box: int, other: Buffer) -> bool:
    at = box * len(other)
    for i in range(0, len(other), 2):
        if other[i] > boxes[at + i + 1] or other[i + 1] < boxes[at + i]:
            return False
    return True


@helper
def holds(boxes: Buffer, box: int, other: Buffer) -> bool:
    at = box * len(other)
    for i in range(0, len(other), 2):
        if other[i] < boxes[at + i] or other[i + 1] > boxes[at + i + 1]:
            return False
    return True
