"""Checks that boxes are an inductive invariant of a step program and its monitor.

They hold the start, and no step from one breaks the claim or leaves their union. Each box is
stepped once for each group of letters, in exact interval arithmetic. A box may have a *hole*. A
step may then break the claim, or end in a hole, if carrying that back leads into its own box's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from oneann.checker.certificate import Invariant
from oneann.domains.boxes.code import Code
from oneann.domains.boxes.letter_groups import MOST_PARTS, Letters, grouped
from oneann.domains.boxes.stepping import to_multiples
from oneann.domains.boxes.watched import (
    Watched,
    edges_of,
    holds,
    may_take,
    meets,
    stepped,
    take_image,
    take_preimage,
    watched_of,
)
from oneann.machines.claims.monitor import BROKEN, Monitor
from oneann.machines.programs.program import Program, Range
from oneann.numbers.ends import End
from oneann.numbers.real import ZERO
from oneann.numbers.syntax import number, split_interval
from oneann.support.errors import InputError, LimitError
from oneann.support.limits import Budget
from oneann.support.requirements import require

Box = list[Any]
"""The lower and upper end of each variable in turn: an `End`, or an infinite float."""

_OPERATIONS_A_STEP = 32
"""So the default budget allows an eighth of the operations that a search does in floats."""
_FLOATS_AN_OPERATION = 256
"""NumPy compares about so many ends in the time of one exact operation."""
_JUST_ABOVE = End(ZERO, 1)
_HUGE, _SLACK = 1e300, 1e-12
"""Estimates are clipped, and widened by far more than their rounding, so no box is overlooked."""


class _Member(NamedTuple):
    state: int
    box: Box
    hole: Box | None


def check_boxes(
    program: Program,
    monitor: Monitor,
    invariant: Invariant,
    budget: Budget,
    also: Iterable[int] = (),
) -> list[tuple[int, Box]]:
    """The invariant as boxes with no holes. It speaks of the variables that the monitor and the
    nodes in `also` depend on."""
    system = watched_of(program, monitor, also, exact=True)
    names = [variable.name for variable in system.encoding.variables]
    require(sorted(invariant.variables) == sorted(names), "the boxes are over other variables")
    boxes, meter = _read_boxes(invariant, names, budget), _Meter(budget)
    require(all(each.state < monitor.states for each in boxes), "the claim has no such state")
    machine, letters = _as_lists(system.machine), _as_lists(_groups(system, invariant, meter))
    backwards = machine._replace(frames=machine.frames.copy(), image=machine.image.copy())
    union, start = _Union(machine.code, boxes, meter), system.start.tolist()

    def only_from(hole: Box | None, frame: int, part: Box) -> bool:
        """Whether only states in the hole get into the part by that frame."""
        meter.count(2 * machine.cost)
        # Every node is carried back, for rounding may have marked any of them in the search.
        backwards.cut[:] = [True] * len(backwards.cut)
        is_entered = take_preimage(backwards, machine.frames, frame, part, 0)
        return not is_entered or (hole is not None and holds(hole, 0, backwards.image))

    is_held = union.covers(0, start, lambda hole: not meets(hole, 0, start))
    require(is_held, "the boxes do not hold the start")
    for state, box, hole in boxes:
        bits = max((end.point.bits for end in box if isinstance(end, End)), default=0)
        for letter in range(len(letters.classes)):
            if (frames := stepped(machine, box, 0, letters, letter)) < 0:
                raise LimitError("one step of a box has too many outcomes")
            edges = edges_of(machine, state, letters, letter)
            meter.count(frames * (machine.cost * (1 + bits // 512) + len(edges)) + 1)
            for frame in filter(partial(take_image, machine), range(frames)):
                avoids = partial(only_from, hole, frame)
                targets = {machine.monitor.targets[e] for e in edges if may_take(machine, frame, e)}
                is_safe = BROKEN not in targets or avoids(machine.image)
                require(is_safe, "a step from a box may break the claim")
                is_kept = all(union.covers(q, machine.image, avoids) for q in targets - {BROKEN})
                require(is_kept, "a step leads out of the boxes")
    return [(each.state, part) for each in boxes for part in union.around_the_hole(each)]


def _read_boxes(invariant: Invariant, names: list[str], budget: Budget) -> list[_Member]:
    """With the variables in the order of `names`, for a tool may have reordered a source's keys."""

    @cache
    def ends(text: str) -> Box:
        budget.spend(1 + len(text) // _OPERATIONS_A_STEP)
        parts = split_interval(text)
        low = -inf if parts[0] == "-inf" else End(number(parts[0]), text[0] == "(")
        high = inf if parts[1] == "inf" else End(number(parts[1]), -(text[-1] == ")"))
        require(low <= high, "an interval is empty")
        return [low, high]

    def read(intervals: list[str]) -> Box:
        if len(intervals) != len(names):
            raise InputError("a box needs one interval for each variable")
        return [end for column in columns for end in ends(intervals[column])]

    columns: Iterable[int] = range(len(names))
    if invariant.variables != names:
        columns = list(
            map({name: i for i, name in enumerate(invariant.variables)}.__getitem__, names)
        )
    holes = {position: read(intervals) for position, intervals in invariant.holes}
    is_fitting = len(holes) == len(invariant.holes) and max(holes, default=-1) < len(
        invariant.boxes
    )
    require(is_fitting, "each hole needs a box of its own")
    return [_Member(q, read(box), holes.get(i)) for i, (q, box) in enumerate(invariant.boxes)]


class _Meter:
    """Counts operations on intervals against a budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._unpaid = budget, 0

    def count(self, operations: int) -> None:
        steps, self._unpaid = divmod(self._unpaid + operations, _OPERATIONS_A_STEP)
        self._budget.spend(steps)


def _groups(system: Watched, invariant: Invariant, meter: _Meter) -> Letters:
    """They are paid for first, by the bounds that `grouped` keeps to."""
    domains = [axis.domain for axis in system.axes if axis.readers]
    sizes = (MOST_PARTS if isinstance(domain, Range) else len(domain) for domain in domains)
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

    def __init__(self, code: Code, members: list[_Member], meter: _Meter) -> None:
        self._code, self._meter = code, meter
        self._members: dict[int, list[_Member]] = defaultdict(list)
        for member in members:
            self._members[member.state].append(member)
        self._estimates = cache(lambda q: _estimated([each.box for each in self._members[q]]))

    def covers(self, state: int, image: Box, avoids: Callable[[Box], bool]) -> bool:
        """Take away one box after another, until nothing is left. One with a hole serves only if
        the image avoids that."""
        left = [image]
        while left:
            part = left.pop()
            for _, box, hole in self._likely(state, part):
                if meets(box, 0, part) and (hole is None or avoids(hole)):
                    left += () if holds(box, 0, part) else self._outside(part, box)
                    break
            else:
                return False
        return True

    def around_the_hole(self, member: _Member) -> Iterable[Box]:
        _, box, hole = member
        return [box] if hole is None or not meets(hole, 0, box) else self._outside(box, hole)

    def _likely(self, state: int, part: Box) -> Iterator[_Member]:
        """The boxes that seem to meet the part, first those that it sticks out of least."""
        members = self._members[state]
        if len(members) > 1:
            self._meter.count(len(members) * len(part) // _FLOATS_AN_OPERATION)
            (lows, highs), (low, high) = self._estimates(state), _estimated([part])
            near = np.flatnonzero(((lows <= high) & (highs >= low)).all(axis=0))
            excess = np.maximum(lows[:, near] - low, 0) + np.maximum(high - highs[:, near], 0)
            members = [members[i] for i in near[excess.sum(axis=0).argsort()]]
        for member in members:
            self._meter.count(1 + 2 * len(part))
            yield member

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
