"""What the searches for a counterexample report."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from oneann.claims.question import Run

ACTIVITY = "the search for a proof or a counterexample"
NEVER_REACHED = "the analog values that lead to a counterexample are never reached"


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
