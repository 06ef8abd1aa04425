"""Facts about a source's own step program, for a solver that trusts nothing else of ours."""

from collections.abc import Mapping, Sequence
from sys import maxsize
from typing import NamedTuple

from oneann.checker.box_check import Box
from oneann.checker.certificate import NewVariable
from oneann.checker.change_check import changed, sum_at_start, weights_of
from oneann.checker.claim_check import breaking_path
from oneann.checker.grains import grains
from oneann.machines.claims.monitor import ALWAYS, Monitor
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.program import Program
from oneann.numbers.ends import End
from oneann.numbers.real import ONE, Real
from oneann.support.limits import DEFAULT_LIMITS, Budget


class Column(NamedTuple):
    """What an interval of a box bounds: a weighted sum of variables, and mostly just one."""

    weights: Mapping[int, Real]
    grain: int = 0
    """If this is not 0, the box holds only the multiples of its inverse."""


class Inductive(NamedTuple):
    """The boxes hold the start, and no step from them leaves them or breaks the monitor."""

    title: str
    program: Program
    monitor: Monitor
    columns: Sequence[Column]
    boxes: list[tuple[int, Box]]


class Layered(NamedTuple):
    """All the layers always hold, and the monitor stays in these states. The first layer implies
    the last. Any other holds after a step if the first and the next one held before it."""

    title: str
    program: Program
    monitor: Monitor
    layers: list[tuple[list[Column], Box]]
    states: list[int]


class Zonotope(NamedTuple):
    state: int
    box: Box
    moves: list[list[Real]]
    """Each is added to the first columns, times a symbol in [−1, 1]."""


class Returning(NamedTuple):
    """Each run from the start or from a set is in a set at one of these times, with no break."""

    title: str
    program: Program
    monitor: Monitor
    columns: Sequence[Column]
    sets: list[Zonotope]
    inputs: list[tuple[int, Real, Real]]
    """Each node that gives a symbol at every step, with its centre and radius."""
    times: list[int]


class Replay(NamedTuple):
    title: str
    program: Program
    run: Run
    facts: list[tuple[int, int, bool]]
    """A step of the run, a bit of the program, and its value there."""


Obligation = Inductive | Layered | Returning | Replay


class Restated(NamedTuple):
    """A program that evidence speaks of, whose variables are weighted sums of a source's."""

    source: tuple[Program, Monitor]
    program: Program
    monitor: Monitor
    sums: Sequence[Mapping[int, Real]]
    fixed: Sequence[Mapping[int, Real]] = ()
    """Further sums, which keep their start values."""

    def columns(self, variables: Sequence[int]) -> list[Column]:
        """For a box of these variables that has been `completed`."""
        grain, befores = grains(self.program), self.program.befores
        own = [Column(self.sums[v], grain[befores[v]]) for v in variables]
        return own + [Column(weights) for weights in self.fixed]

    def completed(self, box: Box) -> Box:
        starts = (sum_at_start(self.source[0], weights) for weights in self.fixed)
        return [*box, *(End(end) for start in starts for end in start)]


def restated(program: Program, monitor: Monitor, new: Sequence[NewVariable] | None) -> Restated:
    if new is None:
        own = [{i: ONE} for i in range(len(program.variables))]
        return Restated((program, monitor), program, monitor, own)
    moving, fixed = ([weights_of(x) for x in new if x.is_fixed == each] for each in (False, True))
    return Restated((program, monitor), *changed(program, monitor, new), moving, fixed)


def breaking_steps(question: Question, run: Run) -> list[tuple[int, int, bool]]:
    """The conditions on one path of the monitor that the run takes to a break."""
    budget = Budget(DEFAULT_LIMITS, "replaying the witness", maxsize)
    path = breaking_path(question.program, question.monitor, run, budget)
    return [(step, condition, True) for step, condition in enumerate(path) if condition != ALWAYS]
