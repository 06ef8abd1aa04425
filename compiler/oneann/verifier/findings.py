"""What the strategies for a claim report, and the conclusion that is drawn from it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from oneann.automata.antichains import Antichain
from oneann.backend.analysis.regularity import Settled
from oneann.domains.affine.invariant import AffineInvariant, Impulse, LeafNames
from oneann.domains.boxes.reaching import Reached
from oneann.machines.claims.fewer_variables import VariableSum
from oneann.machines.claims.question import Run
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.claim_forms import Form
from oneann.numbers.intervals import Interval
from oneann.numbers.real import Real
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.progress import Clock
from oneann.support.strategies import Strategy, Turns, first_answer

ACTIVITY = "the search for a proof or a counterexample"
NEVER_REACHED = "the analog values that lead to a counterexample are never reached"


class Safe(NamedTuple):
    """Values from which an automaton accepts nothing. No letter leads out of them."""

    automaton: RegisterAutomaton
    intervals: list[list[Interval]]
    """By control state, in ascending order."""


Found: TypeAlias = (
    Reached | AffineInvariant | Impulse | Safe | tuple[Antichain, ...] | list[tuple[int, int]]
)


class Finding(NamedTuple):
    """The end of a search."""

    run: Run | None
    """A counterexample that has been replayed, or None if there is proved to be none."""
    method: str
    evidence: Found | None = None
    """For a proof, the invariant in that search's own form. The rest says what it speaks of."""
    forms: Sequence[Form] = ()
    ranges: Sequence[list[Reached]] = ()
    ratio: Real | None = None
    variables: list[VariableSum] | None = None
    """Those that the evidence speaks of, if they are not the program's own."""
    lemmas: Sequence[Settled] = ()
    """The evidence for the DFAs among the forms, if a certificate was asked for."""
    layout: LeafNames | None = None
    """For evidence by affine forms."""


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

    def hurry(self, turns: Turns, steps: int) -> None:
        """If there is a witness, a strategy can only shorten it, and gets so many more steps."""
        if self.best:
            turns.steps = min(turns.steps, turns.spent + steps)

    @property
    def best_length(self) -> float:
        return len(self.best.run.letters) if self.best and self.best.run else float("inf")

    @property
    def best_is_shortest(self) -> bool:
        return self.best_length <= self.cleared + 1


def with_grace(
    strategy: Strategy[Finding], known: Known, grace: Callable[[], int]
) -> Strategy[Finding]:
    """The same strategy, with only so many more steps once there is a witness."""

    def search(turns: Turns) -> Iterator[Finding | None]:
        running = strategy.search(turns)
        while not known.best or grace():
            known.hurry(turns, grace())
            try:
                yield next(running)
            except StopIteration:
                return

    return replace(strategy, search=search)


class Conclusion(NamedTuple):
    finding: Finding | None
    is_final: bool
    """False for a counterexample that may not be shortest, or for no finding."""
    obstacle: LimitError | None = None
    """What was in the way, unless a strategy gave the answer."""


def conclusion(
    strategies: Iterable[Strategy[Finding]],
    known: Known,
    limits: Limits,
    is_ordered: bool = False,
    clock: Clock | None = None,
) -> Conclusion:
    """A strategy yields a proof or a shortest counterexample, and tells `known` of anything less.

    One may find a counterexample and another that none is shorter, which also ends the search.
    But where the words have an order, it goes on for the first of the shortest.
    """

    def watched(strategy: Strategy[Finding]) -> Strategy[Finding]:
        def search(turns: Turns) -> Iterator[Finding | None]:
            for finding in strategy.search(turns):
                yield finding or (known.best if known.best_is_shortest else None)

        return strategy if is_ordered else replace(strategy, search=search)

    try:
        with (clock or Clock(limits.timeout)).running():
            return Conclusion(first_answer(map(watched, strategies), limits, ACTIVITY), True)
    except LimitError as error:
        return Conclusion(known.best, known.best_is_shortest, error)
