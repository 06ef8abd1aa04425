"""What the searches for a counterexample report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from oneann.automata.antichains import Antichain
from oneann.domains.boxes.reaching import Reached
from oneann.machines.claims.question import Run
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.claim_forms import Form
from oneann.numbers.intervals import Interval
from oneann.numbers.real import Real

ACTIVITY = "the search for a proof or a counterexample"
NEVER_REACHED = "the analog values that lead to a counterexample are never reached"


class Safe(NamedTuple):
    """Values from which an automaton accepts nothing. No letter leads out of them."""

    automaton: RegisterAutomaton
    intervals: list[list[Interval]]
    """By control state, in ascending order."""


class Finding(NamedTuple):
    """The end of a search."""

    run: Run | None
    """A counterexample that has been replayed, or None if there is proved to be none."""
    method: str
    evidence: Reached | Safe | tuple[Antichain, ...] | list[tuple[int, int]] | None = None
    """For a proof, the invariant in that search's own form. The rest says what it speaks of."""
    forms: Sequence[Form] = ()
    ranges: Sequence[list[Reached]] = ()
    ratio: Real | None = None
    has_differences: bool = False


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
