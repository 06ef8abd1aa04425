"""Settling a question on boxes, with ever finer grids.

On each grid the boxes either prove the claim, or give the distances that guide a search for a
shortest witness. Random runs look for a longer one meanwhile. Floats cannot prove a claim that
holds with no margin, so the cheaper grids are tried again in exact arithmetic.

Each of these gets about as much work as the grids have had, so none can starve the others.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oneann.boxes.distances import Distances
from oneann.boxes.grid import Precision
from oneann.boxes.guided import GuidedSearch
from oneann.boxes.letters import Samples
from oneann.boxes.reaching import Goal, Reached
from oneann.boxes.refining import Refinement
from oneann.boxes.simulating import Simulator, trial_words
from oneann.boxes.system import System, system_of
from oneann.boxes.tuning import tuned_break
from oneann.claims.question import Question, Run
from oneann.numbers.real import Real
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Budget, Limits
from oneann.verification.findings import ACTIVITY, NEVER_REACHED, Finding, Known

_LEAST_EFFORT = 400
"""Steps for each part of a round, at the least: some ten calls of a kernel."""
_AFTER_A_BREAK = 3
"""Boxes that may break the claim are finished for a hunt, if that takes at most this many times a
round's effort. In many variables they can spread far, and a finer grid is then cheaper."""
_WORTH_EXACT_ENDS = 5000
"""An exact search that proves anything takes about this many steps."""
_STEPS_A_TRIAL_WORD = 20
_BATCHES, _LONGEST_TRIAL = 4, 1 << 15
"""A round's random letters come in a few batches, of words about as long as they are many."""
_WORTH_TUNING = 15_000
"""Tuning a word takes some hundreds of runs, so it waits for a round that can pay."""
_AFTER_A_WITNESS = 8
"""Once there is a witness, finer grids can only shorten it, and get this fraction of the budget."""


@dataclass
class _Hunt:
    """The search for a shortest witness on one grid."""

    reached: Reached
    precision: Precision
    distances: Distances
    is_measuring: bool = True
    """Whether the distances have yet to reach the start. Until then no finer grid replaces it."""


class BoxSearch:
    def __init__(self, question: Question, known: Known, limits: Limits) -> None:
        self._question, self._known = question, known
        self._budget = Budget(limits, ACTIVITY)
        self._random = np.random.default_rng(0)
        self._is_ordered = len(question.monitor.letter_classes) > 0
        """Then the witness should be the first of the shortest."""
        self._has_met_a_tie = False
        self._pending = self._rounds()

    def search(self, steps: int) -> Finding | None:
        """A proof or a shortest witness, or None once so many steps are spent in all. It can be
        called again with more. Other witnesses go to `known`."""
        for finding in self._pending:
            if finding or steps < min(self._budget.spent, self._budget.limits.max_steps):
                return finding
        return None

    @cached_property
    def _system(self) -> System:
        return system_of(self._question.program, self._question.monitor)

    @cached_property
    def _refinement(self) -> Refinement:
        return Refinement(self._system, self._budget)

    def _rounds(self) -> Iterator[Finding | None]:
        budget, known = self._budget, self._known
        precisions = self._refinement.precisions()
        precision = next(precisions)
        upcoming: Precision | None = precision
        inexact = deque[Precision]()
        hunt: _Hunt | None = None
        effort, deadline = _LEAST_EFFORT, budget.limits.max_steps
        while True:
            reached, before = None, budget.spent
            is_measuring = hunt is not None and hunt.is_measuring
            if upcoming and not (known.best and is_measuring):
                # Every grid is laid on the ranges of the first, so that one is always finished.
                goal = Goal(steps_after_a_break=_AFTER_A_BREAK * effort if hunt else deadline)
                with budget.share(min(budget.left * 2 // 3, deadline - before)) as share:
                    reached = self._refinement.reached(precision := upcoming, share, goal)
                if reached is None:
                    upcoming = None
                elif not reached.may_break:
                    yield Finding(None, NEVER_REACHED, reached)
                    return
                elif len(reached.edges.links) or not known.best:  # else it is tried again
                    inexact.append(precision)
                    upcoming = next(precisions, None)
            # With no grid to keep pace with, or a long hunt to finish, the effort doubles.
            effort += (budget.spent - before) // 3 if reached and not is_measuring else effort

            if reached and len(reached.edges.links) and not is_measuring:
                hunt = _Hunt(reached, precision, Distances(reached))
            if hunt:
                yield self._hunted(hunt, effort)
            if not known.best and (self._has_met_a_tie or effort >= _WORTH_EXACT_ENDS):
                yield self._proved_exactly(
                    inexact, _WORTH_EXACT_ENDS + effort // (1 if self._has_met_a_tie else 4)
                )
            if not known.best:
                self._simulate(precision, effort)
            if known.best:
                deadline = min(deadline, budget.spent + budget.limits.max_steps // _AFTER_A_WITNESS)
            yield known.best if known.best_is_shortest and not self._is_ordered else None
            is_out_of_grids = upcoming is None or budget.spent > deadline
            if known.best and is_out_of_grids and not (hunt and hunt.is_measuring):
                return

    def _hunted(self, hunt: _Hunt, effort: int) -> Finding | None:
        bound = None
        with self._budget.share(4 * effort) as share:
            try:
                bound = hunt.distances.from_start(share)
            except LimitError:
                hunt.is_measuring = share.left < 0  # or else memory stopped it, for good
                raise
            hunt.is_measuring = False
        if bound is None:
            return None
        self._known.clear(bound - 1)
        samples = self._refinement.samples(hunt.precision)
        straight_walk = self._system.steps(
            2 * bound * len(samples.groups) * self._system.machine.cost
        )
        with self._budget.share(effort + straight_walk + self._replay_cost(bound)) as share:
            return self._first_witness(hunt, samples, share)
        return None

    def _first_witness(self, hunt: _Hunt, samples: Samples, budget: Budget) -> Finding | None:
        """Try each length in turn. If all letters are tried, that clears the lengths that fail."""
        known, starts = self._known, self._refinement.starts(hunt.precision)
        search, length = GuidedSearch(hunt.reached, samples), known.cleared + 1
        is_exhaustive = samples.is_complete and not starts[0][0]
        while length < known.best_length + self._is_ordered:
            hunt.distances.extend(length, budget)
            for constants, start in starts:
                for word in search.words(hunt.distances.hulls, start, length, budget):
                    run = Run(samples.spelt(word), constants)
                    if self._question.is_broken_by(run):
                        known.offer(finding := Finding(run, "by a search that boxes guide"))
                        return finding if known.best_is_shortest else None
                    self._has_met_a_tie = True
                    budget.spend(self._replay_cost(length))
            if is_exhaustive:
                known.clear(length)
            length += 1
        return None

    def _replay_cost(self, length: int) -> int:
        """An exact operation is about half a step, and getting ready is about two letters."""
        return (length + 2) * self._system.machine.cost // 2

    def _simulate(self, precision: Precision, effort: int) -> None:
        samples, starts = self._refinement.samples(precision), self._refinement.starts(precision)
        letters = self._system.operations(effort) // (_BATCHES * self._system.machine.cost)
        length = min(max(int(4 * letters**0.5), 2 * self._known.cleared, 8), _LONGEST_TRIAL)
        count = min(letters, 4 * _LONGEST_TRIAL) // length + 1
        with self._budget.share(effort) as share:
            simulator = Simulator(self._system, samples.letters, share)
            while not self._known.best:
                constants, start = starts[self._random.integers(len(starts))]
                words = trial_words(self._random, len(samples.groups), length, count)
                share.spend(count * _STEPS_A_TRIAL_WORD)
                word = simulator.first_break(start, words)
                if word is None and effort > _WORTH_TUNING:
                    word = tuned_break(
                        self._system, simulator, start, len(samples.groups), self._random
                    )
                if word is not None:
                    self._offer_shrunk(samples, constants, start, word, effort)
                    share.spend(self._replay_cost(len(word)))

    def _offer_shrunk(
        self, samples: Samples, constants: dict[str, Real], start: Array, word: Array, effort: int
    ) -> None:
        shorter = [word]
        with self._budget.share(effort + 4 * len(word)) as share:
            for shrunk in Simulator(self._system, samples.letters, share).shrinking(start, word):
                shorter.append(shrunk)
        for candidate in shorter[-1], shorter[0]:  # floats may have misread a tie in either
            run = Run(samples.spelt(candidate.tolist()), constants)
            if not self._known.best and self._question.is_broken_by(run):
                self._known.offer(Finding(run, "by simulation"))

    def _proved_exactly(self, untried: deque[Precision], effort: int) -> Finding | None:
        with self._budget.share(effort) as share:
            while untried:
                reached = self._refinement.reached(untried[0], share, Goal(), self._exact_system)
                if not reached.may_break:
                    return Finding(None, NEVER_REACHED, reached)
                untried.popleft()
        return None

    @cached_property
    def _exact_system(self) -> System:
        return system_of(self._question.program, self._question.monitor, exact=True)
