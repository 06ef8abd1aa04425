"""Facts about a source's own step program, for a solver that trusts nothing else of ours."""

from collections.abc import Mapping, Sequence
from sys import maxsize
from typing import NamedTuple

from oneann.checker.box_check import Box
from oneann.checker.claim_check import breaking_path
from oneann.machines.claims.monitor import ALWAYS, Monitor
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.program import Program
from oneann.numbers.real import Real
from oneann.support.limits import DEFAULT_LIMITS, Budget


class Inductive(NamedTuple):
    """The boxes hold the start, and no step from them leaves them or breaks the monitor."""

    title: str
    program: Program
    monitor: Monitor
    columns: Sequence[Mapping[int, Real]]
    """What each interval of a box bounds: a weighted sum of variables, and mostly just one."""
    boxes: list[tuple[int, Box]]


class Replay(NamedTuple):
    title: str
    program: Program
    run: Run
    facts: list[tuple[int, int, bool]]
    """A step of the run, a bit of the program, and its value there."""


Obligation = Inductive | Replay


def breaking_steps(question: Question, run: Run) -> list[tuple[int, int, bool]]:
    """The conditions on one path of the monitor that the run takes to a break."""
    budget = Budget(DEFAULT_LIMITS, "replaying the witness", maxsize)
    path = breaking_path(question.program, question.monitor, run, budget)
    return [(step, condition, True) for step, condition in enumerate(path) if condition != ALWAYS]
