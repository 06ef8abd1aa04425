"""Checks that an expanding register has infinitely many values that no DFA can merge."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from oneann.checker.acceptance import Acceptance
from oneann.checker.premises import (
    after,
    check_escape,
    is_within,
    linear_image,
    only_move,
    require,
    require_interval,
    require_letters,
    require_states,
    spelt,
)
from oneann.checker.proofs import SeparationProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import UNIT, Cut, Interval, overlapping, point, union
from oneann.numbers.real import Real
from oneann.support.limits import Budget


class Cells(NamedTuple):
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


def cells_of(acceptance: Acceptance, state: int, tests: Sequence[Sequence[int]]) -> Cells:
    changes: dict[Cut, int] = defaultdict(int, dict.fromkeys(UNIT, 0))
    for bit, test in enumerate(tests):
        for interval in acceptance.values(state, test):
            for end in interval:
                changes[end] ^= 1 << bit
    cells, answers = Cells([], []), 0
    for lower, upper in pairwise(sorted(changes)):
        answers ^= changes[lower]
        cells.intervals.append(Interval(lower, upper))
        cells.answers.append(answers)
    return cells


def check_separation_proof(
    automaton: RegisterAutomaton, proof: SeparationProof, budget: Budget
) -> None:
    """Let y lie in a window, and y′ ≠ y be within the distance and have the same residual language.

    Then y′ is a look-alike of y, so the window's letter multiplies y′ − y by w, and leaves two
    such values again. That cannot go on for ever, so there are no such values.
    """
    growth = abs(automaton.slope)
    require(growth > 1, "the register does not expand")
    require(proof.distance > 0, "the distance is not positive")
    require(all(proof.tests), "a test is empty")
    covers: dict[int, list[Interval]] = defaultdict(list)
    for state, interval, letter in proof.windows:
        require_states(automaton, [state])
        require_letters(automaton, [letter])
        require_interval(interval)
        require(interval.meet(UNIT) == interval, "a window leaves [0,1]")
        covers[state].append(interval)
    covers = defaultdict(list, {state: union(group) for state, group in covers.items()})

    acceptance, tests = Acceptance(automaton, budget), [spelt(automaton, t) for t in proof.tests]
    cells = {state: cells_of(acceptance, state, tests) for state in covers}
    look_alikes = {state: cells[state].look_alikes(proof.distance) for state in covers}
    offsets = set()
    for state, interval, letter in proof.windows:
        hulls = [look_alikes[state][i] for i in overlapping(cells[state].intervals, interval)]
        budget.spend(len(hulls))
        widest = max(hull.upper.point - hull.lower.point for hull in hulls)
        require(growth * widest <= proof.distance, "the tests leave distant values together")
        near = Interval(min(hull.lower for hull in hulls), max(hull.upper for hull in hulls))
        piece = only_move(automaton, state, letter, near)
        linear_image(piece, near)
        require(is_within(covers[piece.target], piece.image(interval)), "y leaves the windows")
        offsets.add(piece.offset)

    start = after(automaton, proof.prefix, budget)
    require(start.value == proof.escape.remainder, "the prefix leads to another value")
    require(is_within(covers[start.control], point(start.value)), "the prefix leads to no window")
    check_escape(automaton.slope, [-offset for offset in offsets], proof.escape)
