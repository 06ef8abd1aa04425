"""A question made ready for affine forms and points, once for all the strategies that use them."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import ParamSpec

import numpy as np

from oneann.domains.affine.invariant import AffineInvariant, Impulse
from oneann.domains.affine.modes import Case, Mode
from oneann.domains.affine.plan import Plan, plan_of
from oneann.domains.affine.samples import run_at_corners
from oneann.machines.claims.balancing import balanced
from oneann.machines.claims.fewer_variables import (
    Changed,
    Linearised,
    VariableSum,
    composed,
    linearised,
    with_fewer_variables,
)
from oneann.machines.claims.monitor import ALWAYS
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.shapes import is_like_a_trained_network
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Budget, Limits
from oneann.verifier.findings import ACTIVITY, NEVER_REACHED, Finding, Found, Known

_REASONS: dict[type, str] = {
    Impulse: "the impulse response bounds every run",
    AffineInvariant: "every run keeps returning to sets that are safe",
}

_Arguments = ParamSpec("_Arguments")
_Search = Callable[_Arguments, Iterator[Finding | None]]


class AffineQuestion:
    """`signals` are further nodes to follow, for bounds."""

    def __init__(self, question: Question, known: Known, signals: Sequence[int] = ()) -> None:
        self.original, self.known, self._signals = question, known, signals
        self._plan: Plan | LimitError | None = None
        self._variables: list[VariableSum] | None = None
        self.reduced: Question | None = None
        """The question that the plan speaks of, if that has other variables."""

    def plan(self, limits: Limits) -> Plan:
        """The step as matrices, in as few variables as can be. Raises LimitError."""
        if self._plan is None:
            try:
                self._plan = self._planned(Budget(limits, ACTIVITY))
            except LimitError as error:
                self._plan = error
        if isinstance(self._plan, LimitError):
            raise self._plan
        return self._plan

    def _planned(self, budget: Budget) -> Plan:
        is_trained = is_like_a_trained_network(self.original.program)  # it needs every variable
        linear = None if is_trained else self._linearised(budget)
        if changed := linear and with_fewer_variables(linear, budget):
            self._change(changed)
        program, monitor, _ = self.reduced or self.original
        return plan_of(program, monitor, budget, self._signals)

    def balance(self, budget: Budget) -> bool:
        """Go over to variables in which a linear step loses no digits, if there are such."""
        if not (changed := (linear := self._linearised(budget)) and balanced(linear)):
            return False
        self._change(changed)
        assert self.reduced
        self._plan = plan_of(self.reduced.program, self.reduced.monitor, budget, self._signals)
        return True

    def _linearised(self, budget: Budget) -> Linearised | None:
        program, monitor, _ = self.reduced or self.original
        conditions = monitor.bits
        return linearised(program, [*conditions, *self._signals], budget)

    def _change(self, changed: Changed) -> None:
        variables, program, numbers = changed
        _, monitor, is_broken_by = self.reduced or self.original
        self.reduced = Question(program, monitor.renumbered(numbers), is_broken_by)
        self._signals = [numbers[node] for node in self._signals]
        self._variables = composed(self._variables, variables) if self._variables else variables

    def proof(self, evidence: Found) -> Finding:
        """The evidence speaks of the latest plan."""
        layout = self._plan.layout if isinstance(self._plan, Plan) else None
        reason = _REASONS.get(type(evidence), NEVER_REACHED)
        return Finding(None, reason, evidence, variables=self._variables, layout=layout)

    def offer(self, run: Run, method: str, budget: Budget) -> bool:
        """Whether it breaks the claim in an exact replay. If so it goes to `known`."""
        budget.spend(len(run.letters) * (1 + len(self.original.program.nodes) // 8))
        try:
            is_witness = self.original.is_broken_by(run)
        except LimitError:  # a test stayed in doubt
            return False
        if is_witness:
            self.known.offer(Finding(run, method))
        return is_witness


def aims(mode: Mode, condition: int) -> Iterator[tuple[int, int]]:
    """For each case in which a condition holds, its last comparison: the direction, and 1 if that
    must be high or −1 if low."""
    cases = mode.cases[condition] if condition != ALWAYS else [Case({}, True)]
    for strips in (case.strips or mode.strips for case in cases if case.holds):
        for direction, (low, _) in list(strips.items())[-1:]:
            yield direction, -1 if low is None else 1


def worst_run(plan: Plan, sign: int, start: Array, inputs: Array, letters: Sequence[int]) -> Run:
    """The run that takes a linear form furthest, from its weights on the start and the inputs."""
    return run_at_corners(plan, sign * start > 0, sign * inputs > 0, letters)


def in_floats(search: _Search[_Arguments]) -> _Search[_Arguments]:
    """An overflow needs no warning, since NaN proves nothing. NumPy's setting holds only during
    each turn, so that it does not leak to the other strategies."""

    @wraps(search)
    def quietly(
        *arguments: _Arguments.args, **keywords: _Arguments.kwargs
    ) -> Iterator[Finding | None]:
        running = search(*arguments, **keywords)
        while True:
            with np.errstate(all="ignore"):
                try:
                    found = next(running)
                except StopIteration:
                    return
            yield found

    return quietly
