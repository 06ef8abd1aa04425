"""Many runs in floats: simple and random words that may break the claim, and their shrinking.

Nothing here is rigorous. It only proposes words, and guesses the range of each variable.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from oneann.domains.boxes.letter_groups import LetterBoxes
from oneann.domains.boxes.watched import Machine, Watched, edges_of, may_take, stepped, take_image
from oneann.machines.claims.monitor import BROKEN
from oneann.support.kernels import Array, Buffer, helper, kernel
from oneann.support.limits import Budget


class _Simulation(NamedTuple):
    point: Buffer
    """A box with no width."""
    states: Buffer
    """The monitor's states before a step, then those after it."""
    marks: Buffer
    """When each state was last listed."""
    seen: Buffer
    """The least and greatest value of each node."""
    watched: Buffer
    last_values: Buffer
    """By word, the watched nodes after its last letter."""
    counters: Buffer


_TIME, _WORK = range(2)
"""The counters: letters so far, and operations."""


class Simulator:
    def __init__(self, system: Watched, letters: LetterBoxes, budget: Budget) -> None:
        self._system, self._letters, self._budget = system, letters, budget
        states, nodes = system.machine.monitor.states, len(system.machine.code.kinds)
        self._run = _Simulation(
            np.empty(len(system.start)),
            np.empty(2 * states, np.int64),
            np.full(states, -1),
            np.tile([inf, -inf], nodes),
            np.zeros(0, np.int64),
            np.zeros(0),
            np.zeros(2, np.int64),
        )

    @property
    def seen(self) -> Array:
        """By node, the least and greatest value so far."""
        return np.reshape(self._run.seen, (-1, 2))

    def first_break(self, start: Array, words: Array) -> Array | None:
        """The first of these rows that breaks the claim, up to where it does."""
        self._run.counters[_WORK] = 0
        system, length = self._system, words.shape[1]
        found = _simulate(system.machine, self._letters, start, words.ravel(), length, self._run)
        system.charge(self._budget, int(self._run.counters[_WORK]))
        return None if found < 0 else words[found // length, : found % length + 1]

    def last_values(self, start: Array, words: Array, nodes: Array) -> Array:
        """By row, these nodes after its last letter. NaN from a row that breaks the claim on."""
        values = np.full((len(words), len(nodes)), np.nan)
        self._run = self._run._replace(watched=nodes, last_values=values.ravel())
        self.first_break(start, words)
        self._run = self._run._replace(watched=nodes[:0])
        return values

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
    """Rows of four kinds in turn: two letters with a bias, any letters, bursts, and periods."""
    words = np.empty((count, length), np.int64)
    # Samples list the two extremes first, and an alphabet mostly has them first and last.
    extremes = np.unique([0, min(1, letters - 1), letters - 1])
    for row, kind in zip(words, random.permutation(np.arange(max(count, 4)) % 4), strict=False):
        pool = extremes if random.random() < 0.5 else random.integers(letters, size=3)
        if kind == 0:
            first, second = random.permutation(pool)[[0, -1]]
            row[:] = np.where(random.random(length) < random.random(), first, second)
        elif kind == 1:
            row[:] = random.integers(letters, size=length)
        elif kind == 2:
            typical = length ** random.random()
            sizes = random.geometric(1 / typical, 1 + int(2 * length / typical))
            row[:] = np.resize(np.repeat(random.choice(pool, len(sizes)), sizes), length)
        else:
            row[:] = random.choice(pool, period := random.integers(1, 9))[
                np.arange(length) % period
            ]
    return words


@helper
def _move(machine: Machine, run: _Simulation, frame: int) -> None:
    for i in range(0, len(run.point), 2):
        centre = (machine.image[i] + machine.image[i + 1]) / 2
        run.point[i] = run.point[i + 1] = centre if abs(centre) < inf else 0.0
    for i in range(0, len(run.seen), 2):
        value = machine.frames[frame * len(run.seen) + i]
        run.seen[i], run.seen[i + 1] = min(run.seen[i], value), max(run.seen[i + 1], value)


@kernel(cost=lambda machine, letters, start, words, *_: len(words) * machine.cost)
def _simulate(
    machine: Machine,
    letters: LetterBoxes,
    start: Buffer,
    words: Buffer,
    length: int,
    run: _Simulation,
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
                            run.marks[state] = run.counters[_TIME]
                            run.states[after + listed] = state
                            listed += 1
            count, before, after = listed, after, before
            _move(machine, run, frame)
            for i in range(len(run.watched) if at + 1 == first + length else 0):
                value = machine.frames[frame * len(run.seen) + 2 * run.watched[i]]
                run.last_values[first // length * len(run.watched) + i] = value
    return -1
