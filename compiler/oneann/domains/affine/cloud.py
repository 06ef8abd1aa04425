"""Reachable points, one for each cell of a grid, and the words that lead to them.

The search is breadth first, so its words are short. It stalls where a step moves less than a cell,
so it then repeats short cycles for a long time: a trained network mostly fails by slow drift.
Everything is in plain floats, and only proposes words and sets.
"""

from collections.abc import Iterator
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from oneann.domains.affine.plan import Plan
from oneann.domains.affine.point_steps import Moved, moved
from oneann.domains.affine.samples import Samples, samples_of
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_OFFSET = 0.381966
"""Of the grid, in cells. Values gather at 0 and ±1, which should not lie between two cells."""
_LONGEST_CYCLE = 6
_FIRST_POINTS, _FEW_VARIABLES, _ROUNDS_A_GRID = 256, 5, 3

Word = tuple[int, list[int]]
"""A start and some samples, by position."""


class CloudPoints(NamedTuple):
    values: Array
    """By variable or parameter, and row."""
    states: Array
    numbers: Array
    """Each row's position in the cloud."""

    def rows(self, rows: Array) -> "CloudPoints":
        return CloudPoints(self.values[:, rows], self.states[rows], self.numbers[rows])


class Cloud:
    def __init__(self, plan: Plan, samples: Samples, widths: Array, budget: Budget) -> None:
        """`widths` has that of a cell, for each variable and parameter."""
        self._plan, self.samples, self._widths, self._budget = plan, samples, widths, budget
        self._random = np.random.default_rng(len(samples.spelt))
        # Whole numbers, so that the order of a hash's sum does not matter.
        self._mixers = self._random.integers(1 << 32, size=len(widths) + 1).astype(float)
        self._cells: dict[float, int] = {}
        self._origins: list[tuple[int, Array, int]] = []
        """For each point, an earlier one, and a cycle that is repeated for so many letters."""
        self._extremes: dict[int, tuple[float, tuple[int, Array, int]]] = {}
        self._batches: list[CloudPoints] = []
        count = samples.starts.shape[1]
        self._origins += [(-1, np.zeros(0, np.int64), 0)] * count
        self._batches.append(
            CloudPoints(samples.starts, np.zeros(count, np.int64), np.arange(count))
        )
        self._pending = self._batches.copy()

    @property
    def points(self) -> CloudPoints:
        self._batches = [_joined(self._batches)]
        return self._batches[0]

    def spread(self, most: int) -> Iterator[Word | None]:
        """Step each new point by every sample, until no new cell is met or there are `most`. It
        yields the words that seem to break the claim, and None after each step."""
        cycles, room = np.arange(len(self.samples.spelt))[:, None], most + len(self._origins)
        while self._pending and len(self._origins) < room:
            frontier, self._pending = _joined(self._pending), []
            if len(frontier.states) * len(cycles) > most // 4:  # go deep, and not only wide
                order = self._random.permutation(len(frontier.states))
                frontier = frontier.rows(order[: 1 + most // 4 // len(cycles)])
            rows, picks = np.divmod(np.arange(len(frontier.states) * len(cycles)), len(cycles))
            yield from self._repeat(frontier.rows(rows), cycles[picks], 1)

    def drift(self, count: int, length: int, odds: Array | None = None) -> Iterator[Word | None]:
        """From random points, with these odds or even ones, repeat random short cycles for so many
        letters."""
        random, points = self._random, self.points
        periods = 1 + (_LONGEST_CYCLE * random.random((count, 1)) ** 2).astype(np.int64)
        letters = random.integers(len(self.samples.spelt), size=(count, _LONGEST_CYCLE))
        cycles = np.take_along_axis(letters, np.arange(60) % periods, 1)  # each period divides 60
        chances = None if odds is None else odds / odds.sum()
        picked = random.choice(len(points.states), count, p=chances)
        yield from self._repeat(points.rows(picked), cycles, length)

    def _repeat(self, first: CloudPoints, cycles: Array, length: int) -> Iterator[Word | None]:
        values, states, rows = first.values, first.states, np.arange(len(cycles))
        for time in range(length):
            word = cycles[rows, time % cycles.shape[1]]
            after = stepped(self._plan, self.samples, values, states, word, self._budget)
            for row in rows[after.broken[:1]].tolist():
                yield self._word((int(first.numbers[row]), cycles[row], time + 1))
            if len(after.signals) and len(after.sources):
                self._note_extremes(after, first.numbers[rows], cycles[rows], time + 1)
            yield None
            values, states, rows = going_on(self._plan, after, rows)
            if not len(rows):
                return
            if new := self._new_cells(values, states):
                numbers, own = len(self._origins) + np.arange(len(new)), rows[new]
                earlier = first.numbers[own].tolist()
                self._origins += zip(earlier, cycles[own], [time + 1] * len(new), strict=True)
                self._batches.append(CloudPoints(values[:, new], states[new], numbers))
                self._pending.append(self._batches[-1])

    def extremes(self) -> Iterator[tuple[float, Word]]:
        """The greatest value of each signal so far, then of each one's negative, with its word."""
        return ((value, self._word(origin)) for value, origin in self._extremes.values())

    def _note_extremes(self, after: Moved, numbers: Array, cycles: Array, length: int) -> None:
        values = np.concatenate([after.signals, -after.signals])
        for key, row in enumerate(after.sources[values[:, after.sources].argmax(axis=1)]):
            if key not in self._extremes or values[key, row] > self._extremes[key][0]:
                self._extremes[key] = values[key, row], (int(numbers[row]), cycles[row], length)

    def keys(self, values: Array, states: Array) -> list[float]:
        """A hash of each point's cell and state."""
        cells = np.floor(values / self._widths[:, None] + _OFFSET)
        return (self._mixers[1:] @ cells + self._mixers[0] * states).tolist()  # type: ignore[no-any-return]

    def _new_cells(self, values: Array, states: Array) -> list[int]:
        new, cells = list[int](), self._cells
        for row, key in enumerate(self.keys(values, states)):
            if key not in cells and key == key:
                cells[key] = len(self._origins) + len(new)
                new.append(row)
        return new

    def _word(self, origin: tuple[int, Array, int]) -> Word:
        parts, start = [], 0
        while origin[0] >= 0:
            start, cycle, length = origin
            parts.append(np.resize(cycle, length))
            origin = self._origins[start]
        return start, np.concatenate(parts[::-1]).tolist()


def clouds(plan: Plan, budget: Budget) -> Iterator[tuple[Cloud, Iterator[Word | None]]]:
    """Clouds of twice the effort each, with the search that fills each. The cells get finer when a
    cloud runs out of them, and are measured by the spread of the one before."""
    samples, fineness = samples_of(plan, 1), 2.0
    cloud = Cloud(plan, samples, np.full(len(samples.starts), 1e-9), budget)
    yield cloud, cloud.drift(32, 12)
    for rounds in count():
        effort, values = _FIRST_POINTS << rounds, cloud.points.values
        spread = np.nan_to_num(values.max(axis=1) - values.min(axis=1), posinf=0)
        if len(spread) > _FEW_VARIABLES:  # they have one unit, and some hardly move
            spread[:] = np.median(spread)
        if rounds in (2, 5):  # the ends of each range are mostly the worst, but not always
            samples = samples_of(plan, rounds)
        cloud = Cloud(plan, samples, np.where(spread > 0, spread, 1) / fineness, budget)
        drifting = cloud.drift(max(32, effort // 16), int(2 * effort**0.5))
        if len(spread) <= _FEW_VARIABLES and rounds % 2:  # a step is cheap, and a leak may be slow
            drifting = chain(drifting, cloud.drift(32, effort // 2))
        yield cloud, chain(cloud.spread(effort), drifting, cloud.spread(effort))
        fineness *= 2 if len(cloud.points.states) < effort else 1


def network_clouds(plan: Plan, budget: Budget) -> Iterator[tuple[Cloud, Iterator[Word | None]]]:
    """As `clouds`, for a trained network, whose units share one scale. It fails after several
    drifts in a row, so a cloud is kept for some rounds, and they start mostly from late points.

    On 56 wrong networks of up to 32 units, that takes two thirds of the time.
    """
    samples, fineness = samples_of(plan, 1), 4
    cloud = Cloud(plan, samples, np.full(len(samples.starts), 1e-9), budget)
    yield cloud, cloud.spread(_FIRST_POINTS // 4)
    for rounds in count():
        effort = _FIRST_POINTS << rounds
        if rounds % _ROUNDS_A_GRID == 0:
            spreads = np.ptp(cloud.points.values, axis=1)
            widths = np.full(len(spreads), np.nan_to_num(np.median(spreads), posinf=0) or 1)
            cloud = Cloud(plan, samples, widths / fineness, budget)
            yield cloud, cloud.spread(effort)
            fineness *= 2 if len(cloud.points.states) < effort else 1
        _, states, numbers = cloud.points
        odds = (1 + numbers) / np.bincount(states)[states]  # a dead state may have most points
        root = int(effort**0.5)
        yield cloud, chain(cloud.drift(4 * root, 2 * root, odds), cloud.spread(effort))


def stepped(
    plan: Plan, samples: Samples, values: Array, states: Array, word: Array, budget: Budget
) -> Moved:
    """Each row by its own sample."""
    return moved(plan, values, states, samples.ranged.take(word, 1), samples.letters[word], budget)


def going_on(plan: Plan, after: Moved, before: Array) -> tuple[Array, Array, Array]:
    """The values, states and runs after a step, from each row's run before it. No run is in one
    state of the monitor twice."""
    runs = before[after.sources]
    if len(runs) <= len(before):
        return after.points, after.states, runs
    kept = np.unique(runs * plan.monitor.states + after.states, return_index=True)[1]
    return after.points[:, kept], after.states[kept], runs[kept]


def _joined(batches: list[CloudPoints]) -> CloudPoints:
    return CloudPoints(*(np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True)))
