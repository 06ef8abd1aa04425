"""The values of a register that some test words do not tell apart."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from oneann.middle.acceptance import Acceptance
from oneann.numbers.intervals import UNIT, Cut, Interval
from oneann.numbers.real import Real


class AnswerCells(NamedTuple):
    """[0,1] at one control state, cut wherever the answer to a test changes."""

    intervals: list[Interval]
    answers: list[int]
    """For each interval, bit i says whether test i is accepted."""

    def look_alikes(self, distance: Real) -> list[Interval]:
        """For each cell, the hull of those within the distance of it that have its answers."""
        alike = defaultdict(list)
        for cell, answers in zip(self.intervals, self.answers, strict=True):
            alike[answers].append(cell)
        hulls = []
        for cell, answers in zip(self.intervals, self.answers, strict=True):
            group = alike[answers]
            if len(group) > 1:
                first = bisect_left(group, cell.lower.point - distance, key=lambda c: c.upper.point)
                end = bisect_right(group, cell.upper.point + distance, key=lambda c: c.lower.point)
                group = group[first:end]
            hulls.append(Interval(group[0].lower, group[-1].upper))
        return hulls


def cells_of(acceptance: Acceptance, state: int, tests: Sequence[Sequence[int]]) -> AnswerCells:
    changes: dict[Cut, int] = defaultdict(int, dict.fromkeys(UNIT, 0))
    for bit, test in enumerate(tests):
        for interval in acceptance.values(state, test):
            for end in interval:
                changes[end] ^= 1 << bit
    cells, answers = AnswerCells([], []), 0
    for lower, upper in pairwise(sorted(changes)):
        answers ^= changes[lower]
        cells.intervals.append(Interval(lower, upper))
        cells.answers.append(answers)
    return cells
