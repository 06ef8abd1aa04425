"""The proof that a language is regular because y matters only for a bounded time.

A slow leak that drifts past its thresholds once has a DFA with astronomically many states. This
proof has a few cells, however slow the drift is.
"""

from dataclasses import dataclass
from typing import NamedTuple

from oneann.checker.schema import ArgumentRecord
from oneann.numbers.intervals import Interval
from oneann.numbers.real import Real
from oneann.support.errors import counted


class SettledCell(NamedTuple):
    """All values in the cells of one label have the same residual language."""

    state: int
    interval: Interval
    label: int


class TransientCell(NamedTuple):
    """The rank of a value, direction·y + potential, falls at each step between such cells."""

    state: int
    interval: Interval
    direction: int
    potential: Real

    def rank(self, value: Real) -> Real:
        return self.direction * value + self.potential


@dataclass(frozen=True, repr=False)
class Transience(ArgumentRecord):
    """The cells hold every reachable value, and finitely many of those are in transient ones."""

    kind = "transient values"

    settled: tuple[SettledCell, ...]
    transient: tuple[TransientCell, ...]

    @property
    def reason(self) -> str:
        settled = f"it matters only in which of {counted(len(self.settled), 'interval')} it lies."
        if not self.transient:
            return f"Of the analog value, {settled}"
        return (
            f"The analog value drifts through {counted(len(self.transient), 'interval')} in a "
            "bounded number of steps, so it takes finitely many values there. Everywhere else, "
            + settled
        )
