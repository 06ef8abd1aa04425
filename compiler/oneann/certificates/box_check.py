"""Checks that boxes are an inductive invariant of a step program and its monitor.

They hold the start, and no step from one breaks the claim or leaves their union. Each box is
stepped once for each group of letters, in exact interval arithmetic.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from math import inf, prod
from typing import Any

import numpy as np

from oneann.boxes.code import Code
from oneann.boxes.ends import End
from oneann.boxes.letters import Letters, grouped
from oneann.boxes.monitor import BROKEN, Monitor
from oneann.boxes.stepping import to_multiples
from oneann.boxes.system import (
    System,
    edges_of,
    holds,
    may_take,
    meets,
    stepped,
    system_of,
    take_image,
)
from oneann.certificates.certificate import Invariant
from oneann.certificates.premises import require
from oneann.machines.program import Program, Range
from oneann.numbers.real import ZERO
from oneann.numbers.syntax import number, split_interval
from oneann.support.errors import InputError, LimitError
from oneann.support.limits import Budget

Box = list[Any]
"""The lower and upper end of each variable in turn: an `End`, or an infinite float."""

_OPERATIONS_A_STEP = 32
"""So the default budget allows an eighth of the operations that a search does in floats."""
_FLOATS_AN_OPERATION = 256
"""NumPy compares about so many ends in the time of one exact operation."""
_JUST_ABOVE = End(ZERO, 1)
_HUGE, _SLACK = 1e300, 1e-12
"""Estimates are clipped, and widened by far more than their rounding, so no box is overlooked."""


def check_boxes(
    program: Program,
    monitor: Monitor,
    invariant: Invariant,
    budget: Budget,
    also: Iterable[int] = (),
) -> list[tuple[int, Box]]:
    """It speaks of the variables that the monitor and the nodes in `also` depend on."""
    system = system_of(program, monitor, also, exact=True)
    names = [variable.name for variable in system.encoding.variables]
    require(sorted(invariant.variables) == sorted(names), "the boxes are over other variables")
    boxes, meter = read_boxes(invariant, budget), _Meter(budget)
    if invariant.variables != names:  # a tool has reordered the keys of the source
        column = {name: 2 * i for i, name in enumerate(invariant.variables)}
        boxes = [(q, [box[column[n] + end] for n in names for end in (0, 1)]) for q, box in boxes]
    require(all(state < monitor.states for state, _ in boxes), "the claim has no such state")
    machine, letters = _as_lists(system.machine), _as_lists(_groups(system, invariant, meter))
    union = _Union(machine.code, boxes, meter)
    require(union.covers(0, system.start.tolist()), "the boxes do not hold the start")
    for state, box in boxes:
        bits = max((end.point.bits for end in box if isinstance(end, End)), default=0)
        for letter in range(len(letters.classes)):
            if (frames := stepped(machine, box, 0, letters, letter)) < 0:
                raise LimitError("one step of a box has too many outcomes")
            edges = edges_of(machine, state, letters, letter)
            meter.count(frames * (machine.cost * (1 + bits // 512) + len(edges)) + 1)
            for frame in range(frames):
                if take_image(machine, frame):
                    targets = {
                        machine.monitor.targets[e] for e in edges if may_take(machine, frame, e)
                    }
                    require(BROKEN not in targets, "a step from a box may break the claim")
                    is_kept = all(union.covers(target, machine.image) for target in targets)
                    require(is_kept, "a step leads out of the boxes")
    return boxes


def read_boxes(invariant: Invariant, budget: Budget) -> list[tuple[int, Box]]:
    @cache
    def ends(text: str) -> Box:
        budget.spend(1 + len(text) // _OPERATIONS_A_STEP)
        parts = split_interval(text)
        low = -inf if parts[0] == "-inf" else End(number(parts[0]), text[0] == "(")
        high = inf if parts[1] == "inf" else End(number(parts[1]), -(text[-1] == ")"))
        require(low <= high, "an interval is empty")
        return [low, high]

    if any(len(intervals) != len(invariant.variables) for _, intervals in invariant.boxes):
        raise InputError("a box needs one interval for each variable")
    return [(state, [e for text in box for e in ends(text)]) for state, box in invariant.boxes]


class _Meter:
    """Counts operations on intervals against a budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._unpaid = budget, 0

    def count(self, operations: int) -> None:
        steps, self._unpaid = divmod(self._unpaid + operations, _OPERATIONS_A_STEP)
        self._budget.spend(steps)


def _groups(system: System, invariant: Invariant, meter: _Meter) -> Letters:
    """They are paid for first, by the bounds that `grouped` keeps to."""
    sizes = (8 if isinstance(a.domain, Range) else len(a.domain) for a in system.axes if a.readers)
    meter.count(
        min(64 * invariant.fineness, prod(sizes)) * (len(system.axes) + system.machine.cost)
    )
    classes = system.machine.monitor.letter_classes
    return grouped(system.encoding, system.axes, classes, invariant.fineness).letters


def _as_lists(value: Any) -> Any:
    """The box step runs here in plain Python, on Python's own integers."""
    if isinstance(value, tuple):
        return type(value)(*map(_as_lists, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


class _Union:
    """The boxes of each state. Floats only suggest which box to try, and decide nothing."""

    def __init__(self, code: Code, boxes: list[tuple[int, Box]], meter: _Meter) -> None:
        self._code, self._meter = code, meter
        self._boxes: dict[int, list[Box]] = defaultdict(list)
        for state, box in boxes:
            self._boxes[state].append(box)
        self._estimates = cache(lambda state: _estimated(self._boxes[state]))

    def covers(self, state: int, image: Box) -> bool:
        """Take away one box after another, until nothing is left."""
        left = [image]
        while left:
            part = left.pop()
            box = next((box for box in self._likely(state, part) if meets(box, 0, part)), None)
            if box is None:
                return False
            if not holds(box, 0, part):
                left += self._outside(part, box)
        return True

    def _likely(self, state: int, part: Box) -> Iterator[Box]:
        """The boxes that seem to meet the part, first those that it sticks out of least."""
        boxes = self._boxes[state]
        if len(boxes) > 1:
            self._meter.count(len(boxes) * len(part) // _FLOATS_AN_OPERATION)
            (lows, highs), (low, high) = self._estimates(state), _estimated([part])
            near = np.flatnonzero(((lows <= high) & (highs >= low)).all(axis=0))
            excess = np.maximum(lows[:, near] - low, 0) + np.maximum(high - highs[:, near], 0)
            boxes = [boxes[i] for i in near[excess.sum(axis=0).argsort()]]
        for box in boxes:
            self._meter.count(1 + 2 * len(part))
            yield box

    def _outside(self, part: Box, box: Box) -> Iterator[Box]:
        """Disjoint boxes that make up the rest of the part. The two meet."""
        part = part.copy()
        for at in range(0, len(part), 2):
            low, high = part[at : at + 2]
            below = [(low, box[at] - _JUST_ABOVE)] if low < box[at] else []
            above = [(box[at + 1] + _JUST_ABOVE, high)] if high > box[at + 1] else []
            for ends in below + above:
                least, most = to_multiples(self._code, at // 2, *ends)
                if least <= most:
                    yield [*part[:at], least, most, *part[at + 2 :]]
            part[at : at + 2] = max(low, box[at]), min(high, box[at + 1])


def _estimated(boxes: list[Box]) -> Any:
    """The lower ends and the upper ends, by variable and box, a little widened."""
    ends = np.array([list(map(_estimate, box)) for box in boxes]).T
    lows, highs = ends[::2], ends[1::2]
    return np.array([lows - _SLACK * abs(lows), highs + _SLACK * abs(highs)])


def _estimate(end: Any) -> float:
    try:
        return max(-_HUGE, min(float(end.point if isinstance(end, End) else end), _HUGE))
    except OverflowError:
        return _HUGE if end > 0 else -_HUGE
