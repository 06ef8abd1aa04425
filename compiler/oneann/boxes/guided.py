"""The words of one length that may break the claim, depth first in the order of the letters.

A run is followed as a box a few rounding errors wide, and is dropped as soon as the distances show
that it cannot break the claim in the steps that are left. With tight distances the search walks
straight to a witness. It misses none, but at a tie that floats cannot see it may offer a word that
is none. The letters may also be whole groups, such as the range of a real input. A word of those
need not hold a witness, but if there is no such word, no witness has that length.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oneann.boxes.distances import Hulls, may_break_within
from oneann.boxes.letters import Letters
from oneann.boxes.monitor import BROKEN
from oneann.boxes.reaching import Reached, enlarged
from oneann.boxes.stepping import copy
from oneann.boxes.system import Machine, edges_of, holds, may_take, meets, stepped, take_image
from oneann.support.errors import LimitError
from oneann.support.kernels import DONE, FULL, OVERFLOW, PAUSED, Array, Buffer, helper, kernel
from oneann.support.limits import Budget

_FOUND = -1
"""A status beside those of `support.kernels`."""
_TOP, _WORK = range(2)
"""The counters: runs on the stack, and operations."""


class _Graph(NamedTuple):
    ends: Buffer
    states: Buffer
    first_edges: Buffer
    """At `box·groups + group`."""
    targets: Buffer
    groups: int
    group_of_letter: Buffer


class _Stack(NamedTuple):
    """The runs that may go on."""

    ends: Buffer
    boxes: Buffer
    """One that holds the run's state."""
    lengths: Buffer
    next_letters: Buffer
    word: Buffer
    """Its first letters are those of the run on top."""
    cursors: Buffer
    counters: Buffer


class Walks:
    def __init__(self, reached: Reached, letters: Letters, group_of_letter: Array) -> None:
        self._reached, self._letters = reached, letters
        groups = len(reached.letters.classes)
        sources, read, targets, _ = reached.edges.columns
        first = (sources * groups + read).searchsorted(np.arange(len(reached.ends) * groups + 1))
        self._graph = _Graph(
            reached.ends.ravel(), reached.states, first, targets.copy(), groups, group_of_letter
        )

    def words(self, hulls: Hulls, start: Array, length: int, budget: Budget) -> Iterator[list[int]]:
        """`start` is a box within the system's, and the hulls reach `length`."""
        system, starts = self._reached.system, self._reached.starts
        room = 2 * (length + starts)
        boxes, lengths, next_letters = np.zeros((3, room), np.int64)
        boxes[:starts] = np.arange(starts)
        counters, word = np.array([starts, 0]), np.zeros(length, np.int64)
        ends = start[None].repeat(room, axis=0).ravel()
        stack = _Stack(ends, boxes, lengths, next_letters, word, hulls.latest.copy(), counters)
        for quota in system.quotas():
            counters[_WORK] = 0
            status = _search(system.machine, self._letters, self._graph, hulls, stack, quota)
            system.charge(budget, int(counters[_WORK]))
            if status == _FOUND:
                yield word.tolist()
            elif status == FULL:
                ends, boxes, lengths, next_letters = (enlarged(t, "runs") for t in stack[:4])
                stack = _Stack(ends, boxes, lengths, next_letters, *stack[4:])
            elif status == OVERFLOW:
                raise LimitError("one step of a box has too many outcomes")
            elif status == DONE:
                return


@helper
def _push(
    machine: Machine, graph: _Graph, hulls: Hulls, stack: _Stack, run: int, state: int
) -> bool:
    """Go on from `machine.image` in a state of the monitor. False if there is no room."""
    at = stack.boxes[run] * graph.groups + graph.group_of_letter[stack.next_letters[run]]
    length = stack.lengths[run] + 1
    for edge in range(graph.first_edges[at], graph.first_edges[at + 1]):
        box = graph.targets[edge]
        stack.counters[_WORK] += 1
        if box != BROKEN and graph.states[box] == state:
            if may_break_within(hulls, stack.cursors, box, len(stack.word) - length, machine.image):
                top = stack.counters[_TOP]
                if top == len(stack.boxes):
                    return False
                copy(machine.image, 0, stack.ends, top * len(machine.image), len(machine.image))
                stack.boxes[top], stack.lengths[top], stack.next_letters[top] = box, length, 0
                stack.counters[_TOP] += 1
            if holds(graph.ends, box, machine.image):  # then this box alone speaks for the run
                break
    return True


@helper
def _starts_in(graph: _Graph, stack: _Stack, run: int) -> bool:
    size = len(stack.ends) // len(stack.boxes)
    return meets(graph.ends, stack.boxes[run], stack.ends[run * size : (run + 1) * size])


@kernel(cost=lambda *arguments: arguments[-1])
def _search(
    machine: Machine, letters: Letters, graph: _Graph, hulls: Hulls, stack: _Stack, quota: int
) -> int:
    """Each turn tries the next letter on the run on top."""
    counters = stack.counters
    while counters[_TOP] > 0:
        run = counters[_TOP] - 1
        letter, length = stack.next_letters[run], stack.lengths[run]
        is_elsewhere = length == 0 and not _starts_in(graph, stack, run)
        if letter == len(letters.classes) or is_elsewhere:
            counters[_TOP] -= 1
            continue
        if counters[_WORK] > quota:
            return PAUSED
        frames = stepped(machine, stack.ends, run, letters, letter)
        if frames < 0:
            return OVERFLOW
        counters[_WORK] += frames * machine.cost
        stack.word[length], is_last, breaks = letter, length + 1 == len(stack.word), False
        for frame in range(frames):
            if take_image(machine, frame):
                for edge in edges_of(machine, graph.states[stack.boxes[run]], letters, letter):
                    state = machine.monitor.targets[edge]
                    if may_take(machine, frame, edge):
                        breaks |= state == BROKEN
                        goes_on = state != BROKEN and not is_last
                        if goes_on and not _push(machine, graph, hulls, stack, run, state):
                            counters[_TOP] = run + 1
                            return FULL
        stack.next_letters[run] += 1
        if breaks and is_last:
            return _FOUND
    return DONE
