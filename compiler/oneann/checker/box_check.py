"""Checks that boxes are an inductive invariant of a step program and its monitor.

They hold the start, and no step from one breaks the claim or leaves their union. A box may have a
*hole*. A step may then break the claim, or end in a hole, if carrying that back leads into its own
box's hole. Each box is stepped once for each group of letters, in floats that are rounded outwards.
The steps that fail there, as at a tie, are taken again on exact ends.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from oneann.checker.box_union import Box, BoxUnion
from oneann.checker.certificate import Invariant
from oneann.checker.covering import meet, meeting, uncovered, within
from oneann.checker.end_arithmetic import Array, Exact, Floats
from oneann.checker.grains import grains
from oneann.checker.input_groups import Group, input_groups
from oneann.checker.interval_step import IntervalStep
from oneann.checker.nodes import needed_for
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.programs.operations.piecewise import Test
from oneann.machines.programs.program import Before, Leaf, Node, Program, Range, Reader
from oneann.numbers.ends import End
from oneann.numbers.real import Real
from oneann.support.limits import Budget
from oneann.support.requirements import require

__all__ = ["Box", "check_boxes"]

_OPERATIONS_A_STEP = 32
_MOST_MOVES = 1 << 18
"""Pairs of a frame and an edge of the monitor that are followed at once."""
_BREAKS, _LEAVES = "a step from a box may break the claim", "a step leads out of the boxes"


class _Subject(NamedTuple):
    """What is checked. Its nodes are the variables, the readers of each input, and operations."""

    nodes: list[Node]
    grains: list[int]
    afters: list[int]
    monitor: Monitor
    groups: list[list[Group]]
    union: BoxUnion


def check_boxes(
    program: Program,
    monitor: Monitor,
    invariant: Invariant,
    budget: Budget,
    also: Iterable[int] = (),
) -> list[tuple[int, Box]]:
    """The invariant as boxes with no holes. It speaks of the variables that the monitor and the
    nodes in `also` depend on, in the order of their nodes."""
    order = _in_order(program, needed_for(program, [*monitor.bits, *also]))
    position, grain = {node: i for i, node in enumerate(order)}, grains(program)
    nodes = [_renumbered(program.nodes[i], position) for i in order]
    variables = [program.variables[node.variable] for node in nodes if isinstance(node, Before)]
    grain = [grain[i] for i in order]
    union = BoxUnion(invariant, [v.name for v in variables], grain[: len(variables)], budget)
    require((union.states < monitor.states).all(), "the claim has no such state")
    count = _meter(budget)
    _check_start(union, [v.start for v in variables], count)

    readers: list[list[Reader]] = [[] for _ in program.inputs]
    for node in nodes:
        if isinstance(node, Reader):
            readers[node.input].append(node)
    classes = monitor.letter_classes.tolist()
    groups = input_groups(program.inputs, readers, classes, invariant.fineness, count)
    afters = [position[variable.after] for variable in variables]
    subject = _Subject(nodes, grain, afters, monitor.renumbered(position), groups, union)
    quick = _BoxSteps(subject, Floats(), count)
    exact = _BoxSteps(subject, Exact(), lambda work: count(work * (1 + union.bits // 512)))
    total = union.size * prod(map(len, groups))
    count(total // Floats.rows_an_operation)
    for first in range(0, total, quick.at_once):
        steps = np.arange(first, min(first + quick.at_once, total))
        with suppress(FloatingPointError):
            steps = np.unique(np.concatenate([steps[:0], *(x for x, _ in quick.failures(steps))]))
        for at in range(0, len(steps), exact.at_once):
            for failed, reason in exact.failures(steps[at : at + exact.at_once]):
                require(not len(failed), reason)
    return list(union.without_holes())


def _in_order(program: Program, needed: list[int]) -> list[int]:
    """The variables, the readers of each input, and the operations. Each test comes as early as it
    can, so that all else is computed from what it has cut. Saved certificates rely on this."""
    tests = [i for i in needed if isinstance(program.nodes[i], Test)]
    early = {*tests, *(program.nodes[i].operands[0] for i in tests)}
    turn: dict[int, int] = {}
    for i in needed:
        if isinstance(node := program.nodes[i], Leaf):
            turn[i] = (node.input if isinstance(node, Reader) else -1) - len(program.inputs) - 1
        else:
            turn[i] = max([-1, *(turn[j] for j in node.operands)]) if i in early else i
    return sorted(needed, key=turn.__getitem__)


def _renumbered(node: Node, position: dict[int, int]) -> Node:
    if isinstance(node, Leaf):
        return node
    return replace(node, operands=tuple(position[i] for i in node.operands))


def _meter(budget: Budget) -> Callable[[int], None]:
    """It counts operations on intervals against the budget."""
    unpaid = 0

    def count(operations: int) -> None:
        nonlocal unpaid
        steps, unpaid = divmod(unpaid + operations, _OPERATIONS_A_STEP)
        budget.spend(steps)

    return count


def _check_start(union: BoxUnion, starts: list[Real | Range], count: Callable[[int], None]) -> None:
    ends = [End(end) for s in starts for end in (s if isinstance(s, Range) else (s, s))]
    start = union.cells_of(np.zeros(1, np.int64), np.array(ends, object).reshape(-1, 2, 1))
    is_clear = (union.holes < 0) | ~meet(start, union.cells[..., union.holes])
    boxes = np.flatnonzero(is_clear)
    is_held = len(boxes) and not uncovered(start, union.cells, 0 * boxes, boxes, count).any()
    require(is_held, "the boxes do not hold the start")


class _BoxSteps:
    """The steps from the boxes, in one arithmetic. A step is a number, whose digits are a box and
    a group of each input."""

    def __init__(self, subject: _Subject, arithmetic: Exact, count: Callable[[int], None]) -> None:
        self._subject, self._count = subject, count
        self._step = IntervalStep(subject.nodes, subject.grains, arithmetic, count)
        self._boxes = subject.union.intervals(arithmetic)
        self._inputs = [_intervals(groups, arithmetic) for groups in subject.groups]
        most_edges = int(np.diff(subject.monitor.first_edges).max(initial=1))
        self.at_once = min(self._step.most_frames, 1 + _MOST_MOVES // most_edges)

    def failures(self, steps: Array) -> Iterator[tuple[Array, str]]:
        """Some of the steps at a time that are not shown to be harmless, and why. Maybe none."""
        _, _, afters, monitor, groups, union = self._subject
        sources, classes, read = steps, np.zeros_like(steps), []
        for own, intervals in zip(groups, self._inputs, strict=True):
            sources, chosen = np.divmod(sources, len(own))
            classes += np.array([group.letter_class for group in own])[chosen]
            read.append(intervals[..., chosen])
        rows = union.states[sources] * monitor.classes + classes
        leaves = np.concatenate([self._boxes[..., sources], *read])
        with self._step.arithmetic.guarded():
            for frames, origins in self._step.frames(leaves):
                frame, targets = self._moves(frames, rows[origins])
                broken, frame = frame[targets == BROKEN], frame[targets != BROKEN]
                is_excused = self._only_from_hole(frames, sources[origins], broken)
                yield steps[origins[broken[~is_excused]]], _BREAKS
                images = union.cells_of(targets[targets != BROKEN], frames[afters][..., frame])
                for group, image, box in meeting(
                    images, union.cells[..., : union.size], self._count
                ):
                    own, holes = frame[group], union.holes[box]
                    serves = (holes < 0) | ~meet(images[..., group[image]], union.cells[..., holes])
                    serves[~serves] = self._only_from_hole(
                        frames, sources[origins], own[image[~serves]], holes[~serves]
                    )
                    pairs = image[serves], box[serves]
                    is_out = uncovered(images[..., group], union.cells, *pairs, self._count)
                    yield steps[origins[own[is_out]]], _LEAVES

    def _moves(self, frames: Array, rows: Array) -> tuple[Array, Array]:
        """Each frame, with each state that an edge from its row of the monitor may lead to."""
        monitor = self._subject.monitor
        firsts, sizes = monitor.first_edges[rows], np.diff(monitor.first_edges)[rows]
        frame = np.repeat(np.arange(len(rows)), sizes)
        self._count(1 + len(frame) // self._step.arithmetic.rows_an_operation)
        edges = np.arange(len(frame)) + (firsts + sizes - sizes.cumsum())[frame]
        conditions = monitor.conditions[edges]
        may_take = conditions == ALWAYS
        may_take[~may_take] = frames[conditions[~may_take], 1, frame[~may_take]] >= 1
        return frame[may_take], monitor.targets[edges[may_take]]

    def _only_from_hole(
        self, frames: Array, sources: Array, chosen: Array, holes: Array | None = None
    ) -> Array:
        """For some frames, whether only states in the hole of its source take it, or take it into
        the hole beside it."""
        _, _, afters, _, _, union = self._subject
        found = np.zeros(len(chosen), bool)
        for first in range(0, len(chosen), self._step.most_frames):
            some = slice(first, first + self._step.most_frames)
            own, source = frames[..., chosen[some]], sources[chosen[some]]
            bounds = (
                [] if holes is None else zip(afters, self._boxes[..., holes[some]], strict=True)
            )
            is_taken = self._step.cut(own, bounds, set(range(len(own))))
            before, hole = (
                union.cells_of(union.states[source], own[: len(afters)]),
                union.holes[source],
            )
            found[some] = ~is_taken | (hole >= 0) & within(before, union.cells[..., hole])
        return found


def _intervals(groups: list[Group], arithmetic: Exact) -> Array:
    """By reader, end and group."""
    ends = [arithmetic.around(End(low), End(high)) for each in groups for low, high in each.hulls]
    return np.array(ends, arithmetic.dtype).reshape(len(groups), -1, 2).transpose(1, 2, 0)
