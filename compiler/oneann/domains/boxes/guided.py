"""The words of one length that may break the claim, depth first in the order of the letters.

A run is followed as a box a few rounding errors wide, and is dropped as soon as the distances show
that it cannot break the claim in the steps that are left. With tight distances the search walks
straight to a witness. It misses none, but at a tie that floats cannot see it may offer a word that
is none. The letters may also be whole groups, such as the range of a real input. A word of those
need not hold a witness, but if there is no such word, no witness has that length.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from oneann.domains.boxes.distances import NONE, Hulls, hull_within
from oneann.domains.boxes.letter_groups import LetterBoxes
from oneann.domains.boxes.reaching import Reached, enlarged
from oneann.domains.boxes.stepping import copy
from oneann.domains.boxes.watched import (
    Machine,
    edges_of,
    holds,
    may_take,
    meets,
    stepped,
    take_image,
)
from oneann.machines.claims.monitor import BROKEN
from oneann.support.errors import LimitError
from oneann.support.kernels import DONE, FULL, OVERFLOW, PAUSED, Array, Buffer, helper, kernel
from oneann.support.limits import Budget

_FOUND, GOES_ON = -1, -2
"""Statuses beside those of `support.kernels`."""
TOP, WORK = range(2)
"""The counters: runs on the stack, and operations."""


class Graph(NamedTuple):
    ends: Buffer
    states: Buffer
    first_edges: Buffer
    """At `box·groups + group`."""
    targets: Buffer
    groups: int
    group_of_letter: Buffer


class Stack(NamedTuple):
    """The runs that may go on."""

    ends: Buffer
    boxes: Buffer
    """One that holds the run's state."""
    lengths: Buffer
    frames: Buffer
    """The outcome of the step that led to it."""
    next_letters: Buffer
    word: Buffer
    """Its first letters are those of the run on top."""
    cursors: Buffer
    counters: Buffer


class Walks:
    def __init__(self, reached: Reached, letters: LetterBoxes, group_of_letter: Array) -> None:
        self.system, self._starts, self._letters = reached.system, reached.starts, letters
        groups = len(reached.letters.classes)
        sources, read, targets, _ = reached.edges.columns
        first = (sources * groups + read).searchsorted(np.arange(len(reached.ends) * groups + 1))
        self._graph = Graph(
            reached.ends.ravel(), reached.states, first, targets.copy(), groups, group_of_letter
        )

    def words(
        self,
        hulls: Hulls,
        start: Array,
        length: int,
        budget: Budget,
        search: Callable[..., int] | None = None,
    ) -> Iterator[list[int]]:
        """`start` is a box within the system's, and the hulls reach `length`. At a tie a word may
        come twice. `search` is a kernel that takes turns as `_search` does."""
        system, starts, search = self.system, self._starts, search or _search
        room = 2 * (length + starts)
        boxes, lengths, frames, next_letters = np.zeros((4, room), np.int64)
        boxes[:starts] = np.arange(starts)
        counters, word = np.array([starts, 0]), np.zeros(length, np.int64)
        ends = start[None].repeat(room, axis=0).ravel()
        cursors = hulls.latest.copy()
        stack = Stack(ends, boxes, lengths, frames, next_letters, word, cursors, counters)
        for quota in system.quotas():
            counters[WORK] = 0
            status = search(system.machine, self._letters, self._graph, hulls, stack, quota)
            system.charge(budget, int(counters[WORK]))
            if status == _FOUND:
                yield word.tolist()
            elif status == FULL:
                stack = Stack._make([*(enlarged(table, "runs") for table in stack[:5]), *stack[5:]])
            elif status == OVERFLOW:
                raise LimitError("one step of a box has too many outcomes")
            elif status == DONE:
                return


@helper
def _push(machine: Machine, stack: Stack, run: int, frame: int, box: int) -> bool:
    """Go on from `machine.image`. False if there is no room."""
    top = stack.counters[TOP]
    if top == len(stack.boxes):
        return False
    copy(machine.image, 0, stack.ends, top * len(machine.image), len(machine.image))
    stack.boxes[top], stack.lengths[top] = box, stack.lengths[run] + 1
    stack.frames[top], stack.next_letters[top] = frame, 0
    stack.counters[TOP] += 1
    return True


@helper
def _enter(
    machine: Machine, graph: Graph, hulls: Hulls, stack: Stack, run: int, frame: int, state: int
) -> bool:
    """Push the image in the boxes of a monitor state, if it has hope. False if there is no room."""
    left = len(stack.word) - stack.lengths[run] - 1
    if state == BROKEN or left == 0:
        return state != BROKEN or left > 0 or _push(machine, stack, run, frame, state)
    at = stack.boxes[run] * graph.groups + graph.group_of_letter[stack.next_letters[run]]
    for edge in range(graph.first_edges[at], graph.first_edges[at + 1]):
        box = graph.targets[edge]
        stack.counters[WORK] += 1
        if box != BROKEN and graph.states[box] == state:
            hull = hull_within(hulls, stack.cursors, box, left)
            has_hope = hull != NONE and meets(hulls.ends, hull, machine.image)
            if has_hope and not _push(machine, stack, run, frame, box):
                return False
            if holds(graph.ends, box, machine.image):  # then this box alone speaks for the run
                break
    return True


@helper
def _starts_in(graph: Graph, stack: Stack, run: int) -> bool:
    size = len(stack.ends) // len(stack.boxes)
    return meets(graph.ends, stack.boxes[run], stack.ends[run * size : (run + 1) * size])


@helper
def turn(machine: Machine, letters: LetterBoxes, graph: Graph, hulls: Hulls, stack: Stack) -> int:
    """Try the next letter on the run on top. A run of the full length has broken the claim."""
    run = stack.counters[TOP] - 1
    letter, length = stack.next_letters[run], stack.lengths[run]
    is_whole = length == len(stack.word)
    is_elsewhere = length == 0 and not _starts_in(graph, stack, run)
    if is_whole or is_elsewhere or letter == len(letters.classes):
        stack.counters[TOP] = run
        return _FOUND if is_whole else GOES_ON
    frames = stepped(machine, stack.ends, run, letters, letter)
    if frames < 0:
        return OVERFLOW
    stack.counters[WORK] += frames * machine.cost
    stack.word[length] = letter
    for frame in range(frames):
        if take_image(machine, frame):
            for edge in edges_of(machine, graph.states[stack.boxes[run]], letters, letter):
                state = machine.monitor.targets[edge]
                is_taken = may_take(machine, frame, edge)
                if is_taken and not _enter(machine, graph, hulls, stack, run, frame, state):
                    stack.counters[TOP] = run + 1
                    return FULL
    stack.next_letters[run] += 1
    return GOES_ON


@kernel(cost=lambda *arguments: arguments[-1])
def _search(
    machine: Machine, letters: LetterBoxes, graph: Graph, hulls: Hulls, stack: Stack, quota: int
) -> int:
    while stack.counters[TOP] > 0:
        if stack.counters[WORK] > quota:
            return PAUSED
        status = turn(machine, letters, graph, hulls, stack)
        if status != GOES_ON:
            return status
    return DONE
