"""Five strategies that share the boxes of one question.

`grids` covers the reachable states with boxes, on ever finer grids, until no step from a box can
break the claim. The other four use a grid that failed to prove it: to guide a search for a
shortest witness, to solve for real inputs, to draw letters for random runs, or to try it again in
exact numbers. Until there is such a grid they pass, and they end when no more will come.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count

from oneann.domains.boxes.grid import Precision
from oneann.domains.boxes.reaching import Goal, Reached
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.watched import watched_of
from oneann.machines.claims.question import Question
from oneann.support.limits import Budget
from oneann.support.strategies import Turns
from oneann.verifier.findings import ACTIVITY, NEVER_REACHED, Finding, Known
from oneann.verifier.guided_search import GuidedSearch
from oneann.verifier.input_search import InputSearch, has_real_inputs
from oneann.verifier.random_search import RandomSearch

_AFTER_A_WITNESS = 8
"""Once there is a witness, finer grids can only shorten it, and get this fraction of the budget."""
_TO_FINISH, _AFTER_A_FAILURE, _LEAST_TO_FINISH = 3 / 5, 1 / 5, 300
"""The part of a turn's effort that may go to finishing boxes that break the claim, the part once
that has been too little, and the steps that it always gets."""
_PASSES = 2
"""While long distances are being measured, a finer grid could only prove the claim. So the grids
pass so many turns, each of which halves their part of the work, or all if there is a witness."""
_WORTH_STARTING = 4000
"""Steps that a search in exact numbers, or for real inputs, typically needs to show anything."""


class BoxSearch:
    def __init__(self, question: Question, known: Known) -> None:
        self._question, self._known = question, known
        self._refinement: Refinement | None = None
        self._precision = Precision(1, 2)
        """Of the latest grid."""
        self._is_refining = self._is_guiding = False
        """Whether `grids` and `guided_search` are still in the running."""
        self._guided: GuidedSearch | None = None
        self._inputs: InputSearch | None = None
        self._not_tried_exactly = deque[Precision]()

    def grids(self, turns: Turns) -> Iterator[Finding | None]:
        """Boxes that may break the claim are finished only if that is cheap, for in many variables
        they can spread far, and a finer grid then costs less. The first are always finished,
        because the later grids are laid on their ranges."""
        known, refinement, part = self._known, self._refined(turns), _TO_FINISH
        self._is_refining = True
        try:
            for precision in refinement.precisions():
                while True:
                    yield from self._making_way(turns)
                    allowed = (
                        0 if self._is_measuring else int(part * turns.effort) + _LEAST_TO_FINISH
                    )
                    goal = Goal(steps_after_a_break=allowed if self._guided else turns.left)
                    reached = refinement.reached(precision, turns, goal)
                    if not reached.may_break:
                        yield Finding(None, NEVER_REACHED, reached)
                    if reached.has_edges or not known.best:
                        break
                    yield None  # only a finished grid can shorten a witness, so try it again
                if allowed:
                    part = _TO_FINISH if reached.has_edges else _AFTER_A_FAILURE
                self._failed(reached, precision)
                if reached.has_edges or turns.is_over:
                    yield None
        finally:
            self._is_refining = False
        raise turns.limits.reached("max_steps", f"{ACTIVITY} did not end")

    def guided_search(self, turns: Turns) -> Iterator[Finding | None]:
        self._is_guiding = True
        try:
            for _ in self._turns_while(turns, lambda: self._is_refining or self._guided):
                guided = self._guided
                yield guided.search(self._known, turns, turns.effort) if guided else None
        finally:
            self._is_guiding = False

    def solving_for_inputs(self, turns: Turns) -> Iterator[None]:
        """A witness is mostly short enough for this to show whether it is a shortest."""
        for _ in self._turns_while(turns, lambda: self._inputs or not self._guided):
            if self._inputs and not self._is_measuring:
                effort = turns.effort + _WORTH_STARTING * bool(self._known.best)
                self._inputs.search(self._known, turns, effort)
            yield None

    def random_runs(self, turns: Turns) -> Iterator[None]:
        runs = RandomSearch(self._question, self._refined(turns))
        for _ in self._turns_while(turns, lambda: not self._known.best):
            runs.search(self._known, turns, turns.effort, self._precision)
            yield None

    def exact_ends(self, turns: Turns) -> Iterator[Finding | None]:
        """Floats cannot prove a claim that holds with no margin. The sign of one is a tie: a word
        that breaks the claim in floats and not in its replay. Without a tie this starts late."""
        untried, system, too_few = self._not_tried_exactly, None, 0
        while not self._known.best and (untried or self._is_refining):
            has_tie = any(each and each.has_met_a_tie for each in (self._guided, self._inputs))
            if untried and (has_tie or turns.effort >= _WORTH_STARTING or not self._is_refining):
                system = system or watched_of(*self._question[:2], exact=True)
                with turns.share(max(turns.effort + _WORTH_STARTING, 2 * too_few)) as share:
                    while untried:
                        too_few = share.left  # if the grid runs out, it must start afresh
                        reached = self._refined(turns).reached(untried[0], share, Goal(), system)
                        if not reached.may_break:
                            yield Finding(None, NEVER_REACHED, reached)
                        untried.popleft()
                        too_few = 0
                if not share.spent:  # it failed before its first step, and would again
                    return
            yield None

    def _making_way(self, turns: Turns) -> Iterator[None]:
        """The turns that `grids` passes before its next grid."""
        self._known.hurry(turns, turns.limits.max_steps // _AFTER_A_WITNESS)
        for passed in count():
            if not self._is_measuring or (passed == _PASSES and not self._known.best):
                return
            yield None

    def _failed(self, reached: Reached, precision: Precision) -> None:
        """Hand a grid that may break the claim to the other strategies."""
        assert self._refinement
        self._precision = precision
        self._not_tried_exactly.append(precision)
        if reached.has_edges and not self._is_measuring:
            self._guided = GuidedSearch(self._question, self._refinement, precision, reached)
            if precision.fineness == 1 and has_real_inputs(reached.system):
                self._inputs = InputSearch(self._question, reached, self._guided.distances)

    @property
    def _is_measuring(self) -> bool:
        """Until its distances reach the start, no finer grid replaces a guided search."""
        return self._is_guiding and self._guided is not None and self._guided.is_measuring

    def _turns_while(self, turns: Turns, applies: Callable[[], object]) -> Iterator[None]:
        """A search for a witness has one last turn when no better guide will come: if there is a
        witness already, or if its turns have grown to its whole budget."""
        while applies():
            has_enough = self._known.best and not self._is_measuring
            is_last = not self._is_refining and (has_enough or turns.is_last)
            yield None
            if is_last:
                return

    def _refined(self, turns: Turns) -> Refinement:
        if self._refinement is None:
            system = watched_of(self._question.program, self._question.monitor)
            self._refinement = Refinement(system, Budget(turns.limits, ACTIVITY))
        return self._refinement
