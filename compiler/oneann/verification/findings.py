"""What the searches for a counterexample report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from frozendict import frozendict

from oneann.machines.program import Letter, Program, Range
from oneann.numbers.real import Real

ACTIVITY = "the search for a proof or a counterexample"
NEVER_REACHED = "the analog values that lead to a counterexample are never reached"


class Run(NamedTuple):
    """A counterexample, or a candidate for one."""

    letters: Sequence[Letter]
    constants: Mapping[str, Real] = frozendict()
    """The values of those that have a range."""

    @classmethod
    def of_word(cls, word: Sequence[int]) -> "Run":
        """From positions in an alphabet, which is a program's only input."""
        return cls([(letter,) for letter in word])

    def start(self, program: Program) -> list[Real]:
        """The variables at the start. A constant that cannot matter is at its lowest."""
        return [
            self.constants.get(name, start.low) if isinstance(start, Range) else start
            for name, start, _ in program.variables
        ]

    @property
    def word(self) -> list[int]:
        return [letter for (letter,) in self.letters if isinstance(letter, int)]


class Finding(NamedTuple):
    """The end of a search."""

    run: Run | None
    """A counterexample that has been replayed, or None if there is proved to be none."""
    method: str
    evidence: Any = None
    """For a proof, the invariant that the search found, in that search's own form."""


@dataclass
class Known:
    """What the searches have shown so far. Each adds to it, and starts from it."""

    cleared: int = 0
    """No counterexample has this many letters or fewer."""
    best: Finding | None = None
    """The shortest counterexample so far."""

    def clear(self, length: int) -> None:
        self.cleared = max(self.cleared, length)

    def offer(self, finding: Finding) -> None:
        if finding.run is not None and len(finding.run.letters) <= self.best_length:
            self.best = finding

    @property
    def best_length(self) -> float:
        return len(self.best.run.letters) if self.best and self.best.run else float("inf")

    @property
    def best_is_shortest(self) -> bool:
        return self.best_length <= self.cleared + 1
