"""Many runs in floats: simple and random words that may break the claim, and their shrinking.

Nothing here is rigorous. It only proposes words, and guesses the range of each variable.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from oneann.boxes.letters import Letters
from oneann.boxes.monitor import BROKEN
from oneann.boxes.system import Machine, System, edges_of, may_take, stepped, take_image
from oneann.support.kernels import Array, Buffer, helper, kernel
from oneann.support.limits import Budget


class _Run(NamedTuple):
    point: Buffer
    """A box with no width."""
    states: Buffer
    """The monitor's states before a step, then those after it."""
    marks: Buffer
    """When each state was last listed."""
    seen: Buffer
    """The hull of all points."""
    counters: Buffer


_TIME, _WORK = range(2)


class Simulator:
    def __init__(self, system: System, letters: Letters, budget: Budget) -> None:
        self._system, self._letters, self._budget = system, letters, budget
        states = system.machine.monitor.states
        self._run = _Run(
            np.empty(len(system.start)),
            np.empty(2 * states, np.int64),
            np.full(states, -1),
            system.start.copy(),
            np.zeros(2, np.int64),
        )

    @property
    def seen(self) -> Array:
        return self._run.seen  # type: ignore[no-any-return]

    def first_break(self, start: Array, words: Array) -> Array | None:
        """The first of these rows that breaks the claim, up to where it does."""
        self._run.counters[_WORK] = 0
        system, length = self._system, words.shape[1]
        found = _simulate(system.machine, self._letters, start, words.ravel(), length, self._run)
        system.charge(self._budget, int(self._run.counters[_WORK]))
        return None if found < 0 else words[found // length, : found % length + 1]

    def shrinking(self, start: Array, word: Array) -> Iterator[Array]:
        """Ever shorter words that break the claim, by leaving out ever smaller stretches (Zeller
        and Hildebrandt's delta debugging, 2002)."""
        size = len(word) // 2
        while size:
            at = 0
            while at + size < len(word):
                shorter = self.first_break(start, np.delete(word, slice(at, at + size))[None])
                if shorter is None:
                    at += size
                else:
                    yield (word := shorter)
            size //= 2


def trial_words(random: np.random.Generator, letters: int, length: int, count: int) -> Array:
    """Each row is bursts of a typical length, which vary from one letter to the whole row. The
    letters of a row are any, or two with a bias. Some rows repeat their beginning."""
    bursts = length ** (random.random((count, 1)) * 2 - 1).clip(0)
    changes = (random.random((count, length)) * bursts < 1).cumsum(axis=1).clip(max=length - 1)
    extremes = np.array([0, min(1, letters - 1), letters - 1])
    pairs = np.where(
        random.random((2, count, 1)) < 0.5,
        random.choice(extremes, (2, count, 1)),
        random.integers(letters, size=(2, count, 1)),
    )
    biased = np.where(random.random((count, length)) < random.random((count, 1)), *pairs)
    uniform = random.integers(letters, size=(count, length))
    words = np.take_along_axis(
        np.where(random.random((count, 1)) < 0.3, uniform, biased), changes, 1
    )
    periods = np.where(random.random((count, 1)) < 0.2, random.integers(1, 9, (count, 1)), length)
    return np.take_along_axis(words, np.arange(length) % periods, 1)


@helper
def _move(machine: Machine, run: _Run) -> None:
    for i in range(0, len(run.point), 2):
        centre = (machine.image[i] + machine.image[i + 1]) / 2
        run.point[i] = run.point[i + 1] = centre = centre if abs(centre) < inf else 0.0
        run.seen[i], run.seen[i + 1] = min(run.seen[i], centre), max(run.seen[i + 1], centre)


@kernel(cost=lambda machine, letters, start, words, *_: len(words) * machine.cost)
def _simulate(
    machine: Machine, letters: Letters, start: Buffer, words: Buffer, length: int, run: _Run
) -> int:
    """The position in `words` at which one first breaks the claim, or −1."""
    half = len(run.marks)
    for first in range(0, len(words), length):
        for i in range(len(start)):
            run.point[i] = start[i]
        run.states[0], count, before, after = 0, 1, 0, half
        for at in range(first, first + length):
            # At a tie the last frame is the one in which the test holds, as it would for ≥.
            frame = stepped(machine, run.point, 0, letters, words[at]) - 1
            if count == 0 or frame < 0 or not take_image(machine, frame):
                break
            run.counters[_TIME] += 1
            run.counters[_WORK] += machine.cost + 2 * count
            listed = 0
            for i in range(before, before + count):
                for edge in edges_of(machine, run.states[i], letters, words[at]):
                    state = machine.monitor.targets[edge]
                    if may_take(machine, frame, edge):
                        if state == BROKEN:
                            return at
                        if run.marks[state] != run.counters[_TIME]:
                            run.marks[state], run.states[after + listed] = (
                                run.counters[_TIME],
                                state,
                            )
                            listed += 1
            count, before, after = listed, after, before
            _move(machine, run)
    return -1
