"""Reachable values in each of some small intervals, with the words that reach them."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from math import floor

from oneann.certificates.proofs import Window
from oneann.machines.register import RegisterAutomaton, piece_at
from oneann.numbers.intervals import AT, Cut, saturate
from oneann.numbers.real import ZERO, Real
from oneann.support.limits import Budget

_LONGEST_PATH = 20_000


class Samples:
    """Sample 0 is the start. Each later one is an earlier sample and a letter."""

    def __init__(self, automaton: RegisterAutomaton, buckets: int, budget: Budget) -> None:
        """Breadth-first, going on from one value in each bucket."""
        self._slope, self._budget = automaton.slope, budget
        self.moves: list[tuple[int, int]] = []
        values, seen = [(0, ZERO)], {(0, 0)}
        for parent, (state, value) in enumerate(values):
            budget.spend(len(automaton.alphabet), value.bits // 8)
            scaled, here = automaton.slope * value, Cut(value, AT)
            for letter, step in enumerate(automaton.steps[state]):
                piece = piece_at(step, here)
                following = saturate(scaled + piece.offset)
                if (bucket := (piece.target, floor(following * buckets))) not in seen:
                    seen.add(bucket)
                    values.append((piece.target, following))
                    self.moves.append((parent, letter))
        self._ordered = sorted((state, value, i) for i, (state, value) in enumerate(values))

    def hit_each(
        self, cells: Iterable[tuple[int, Real, Real]], windows: Mapping[int, Sequence[Window]]
    ) -> bool:
        return all(self._hit(*cell, windows) for cell in cells)

    def _hit(
        self, state: int, low: Real, high: Real, windows: Mapping[int, Sequence[Window]]
    ) -> bool:
        """Pull the interval back, which widens it, until it holds a sample. Then go forwards."""
        letters: list[int] = []
        seen = set()
        while (sample := self._within(state, low, high)) is None:
            if len(letters) == _LONGEST_PATH or (state, low, high) in seen:
                return False
            seen.add((state, low, high))
            self._budget.spend(2 + len(windows[state]) // 2, low.bits // 8)
            window = max(windows[state], key=lambda w: min(w.high, high) - max(w.low, low))
            ends = max(window.low, low), min(window.high, high)
            low, high = sorted((end - window.offset) / self._slope for end in ends)
            state = window.source
            letters.append(window.letter)
        for letter in reversed(letters):
            self.moves.append((sample, letter))
            sample = len(self.moves)
        return True

    def _within(self, state: int, low: Real, high: Real) -> int | None:
        at = bisect_right(self._ordered, (state, low), key=lambda sample: sample[:2])
        following = self._ordered[at : at + 1]
        return following[0][2] if following and following[0][:2] < (state, high) else None
