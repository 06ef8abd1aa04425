"""Settling a question on boxes, with ever finer grids.

On each grid the boxes either prove the claim, or give the distances that guide a search for a
shortest witness. Random runs look for a longer one meanwhile, and real inputs are solved for.
Floats cannot prove a claim that holds with no margin, so the cheaper grids are tried again exactly.

Each of these gets about as much work as the grids have had, so none can starve the others.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property

from oneann.domains.boxes.grid import Precision
from oneann.domains.boxes.reaching import Goal, Reached
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.watched import Watched, watched_of
from oneann.machines.claims.question import Question
from oneann.support.limits import Budget, Limits
from oneann.verifier.affine_search import AffineSearch, can_be_affine
from oneann.verifier.findings import ACTIVITY, NEVER_REACHED, Finding, Known
from oneann.verifier.guided_search import GuidedSearch
from oneann.verifier.random_search import RandomSearch

_LEAST_EFFORT = 120
"""Steps for each part of the first round: about what a small grid costs, with its Python."""
_GRID_SHARES = 5
"""A grid's steps are shared among so many parts of a round. Most of them start afresh in the next,
so their effort is that of all the rounds so far."""
_AFTER_A_BREAK = 3
"""Boxes that may break the claim are finished, to guide a search, if that takes at most this many
times the effort. In many variables they can spread far, and a finer grid is then cheaper. So once
that has failed, they get only the effort itself."""
_WORTH_STARTING = 250
"""Random runs take about so many steps to get ready."""
_WORTH_SOLVING = 4000
"""With so many, solving for inputs mostly shows whether a short witness is a shortest."""
_WORTH_EXACT_ENDS, _WORTH_IT_AT_A_TIE = 5000, 1000
"""An exact search that proves anything takes about the first, and the smallest take the second."""
_AHEAD_AT_A_TIE = 32
"""The fraction of the budget up to which an exact search may get ahead of the grids."""
_AFTER_A_WITNESS = 8
"""Once there is a witness, finer grids can only shorten it, and get this fraction of the budget."""


class BoxSearch:
    def __init__(self, question: Question, known: Known, limits: Limits) -> None:
        self._question, self._known = question, known
        self._budget = Budget(limits, ACTIVITY)
        self._effort, self._after_a_break = _LEAST_EFFORT, _AFTER_A_BREAK
        self._last_step = limits.max_steps
        """The step of the budget after which no new grid is begun."""
        self._guided: GuidedSearch | None = None
        self._affine: AffineSearch | None = None
        self._not_tried_exactly = deque[Precision]()
        self._too_few_exact_steps = 0
        """For the first of those."""
        self._pending = self._rounds()

    def search(self, steps: int) -> Finding | None:
        """A proof or a shortest witness, or None once so many steps are spent in all. It can be
        called again with more. Other witnesses go to `known`."""
        for finding in self._pending:
            if finding or steps < min(self._budget.spent, self._budget.steps):
                return finding
        return None

    def _rounds(self) -> Iterator[Finding | None]:
        known, precisions = self._known, self._refinement.precisions()
        precision = next(precisions)
        upcoming: Precision | None = precision
        grid_steps = 0
        while True:
            reached, before = None, self._budget.spent
            is_waiting = self._is_measuring and (known.best or grid_steps > self._effort)
            if upcoming and not is_waiting:
                reached = self._reached(precision := upcoming)
                grid_steps = self._budget.spent - before
                if reached is None:
                    upcoming = None
                elif not reached.may_break:
                    yield Finding(None, NEVER_REACHED, reached)
                    return
                elif reached.has_edges or not known.best:  # else it is tried with more effort
                    self._not_tried_exactly.append(precision)
                    upcoming = next(precisions, None)
            if reached and not self._is_measuring:
                self._effort += grid_steps // _GRID_SHARES
                self._after_a_break = _AFTER_A_BREAK if reached.has_edges or known.best else 1
                if reached.has_edges:
                    self._guide_by(reached, precision)
            else:  # there is no grid to keep pace with, or there are long distances to finish
                self._effort *= 2
            yield from self._other_searches(precision)
            has_more_grids = upcoming and self._budget.spent <= self._last_step
            if known.best and not has_more_grids and not self._is_measuring:
                return

    def _reached(self, precision: Precision) -> Reached | None:
        """None if the grid is too costly. The later ones need the first, so that is finished."""
        budget = self._budget
        allowed = 0 if self._is_measuring else self._after_a_break * self._effort
        goal = Goal(steps_after_a_break=allowed if self._guided else budget.left)
        with budget.share(min(budget.left * 2 // 3, self._last_step - budget.spent)) as share:
            return self._refinement.reached(precision, share, goal)
        return None

    def _guide_by(self, reached: Reached, precision: Precision) -> None:
        self._guided = GuidedSearch(self._question, self._refinement, precision, reached)
        if precision.fineness == 1 and can_be_affine(reached.system):
            self._affine = AffineSearch(self._question, reached, self._guided.distances)

    def _other_searches(self, precision: Precision) -> Iterator[Finding | None]:
        known, budget, effort = self._known, self._budget, self._effort
        if self._guided:
            yield self._guided.search(known, budget, effort)
        if not known.best and effort >= _WORTH_STARTING:
            self._random_search.search(known, budget, effort, precision)
        if self._affine and not self._is_measuring:
            solving = _WORTH_SOLVING + 2 * effort if known.best else effort
            self._affine.search(known, budget, solving)
        has_met_a_tie = any(each and each.has_met_a_tie for each in (self._guided, self._affine))
        if not known.best and (has_met_a_tie or effort >= _WORTH_EXACT_ENDS):
            yield self._proved_exactly(self._exact_effort(has_met_a_tie))
        if known.best:
            grace = budget.steps // _AFTER_A_WITNESS
            self._last_step = min(self._last_step, budget.spent + grace)
        # In an alphabet the guided search goes on, for the first of the shortest.
        yield known.best if known.best_is_shortest and not self._question.has_alphabet else None

    def _exact_effort(self, has_met_a_tie: bool) -> int:
        """A tie is a sign that only exact ends can prove the claim, so they may then run ahead."""
        if not has_met_a_tie:
            return _WORTH_EXACT_ENDS + self._effort // 2
        ahead = min(2 * self._too_few_exact_steps, self._budget.steps // _AHEAD_AT_A_TIE)
        return max(_WORTH_IT_AT_A_TIE + self._effort, ahead)

    def _proved_exactly(self, effort: int) -> Finding | None:
        """A grid that ran out of steps starts afresh, so it waits for twice as many."""
        untried = self._not_tried_exactly
        if effort < 2 * self._too_few_exact_steps:
            return None
        with self._budget.share(effort) as share:
            while untried:
                self._too_few_exact_steps = share.left
                reached = self._refinement.reached(untried[0], share, Goal(), self._exact_system)
                if not reached.may_break:
                    return Finding(None, NEVER_REACHED, reached)
                untried.popleft()
                self._too_few_exact_steps = 0
        return None

    @property
    def _is_measuring(self) -> bool:
        """Until its distances reach the start, no finer grid replaces a guided search."""
        return self._guided is not None and self._guided.is_measuring

    @cached_property
    def _refinement(self) -> Refinement:
        return Refinement(watched_of(self._question.program, self._question.monitor), self._budget)

    @cached_property
    def _random_search(self) -> RandomSearch:
        return RandomSearch(self._question, self._refinement)

    @cached_property
    def _exact_system(self) -> Watched:
        return watched_of(self._question.program, self._question.monitor, exact=True)
