"""Facts about a source's own step program, for a solver that trusts nothing else of ours."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oneann.checker.box_check import Box
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.claims.question import Question, Run, conditions_holding
from oneann.machines.programs.program import Program
from oneann.numbers.real import Real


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
    program, watching, _ = question
    steps = conditions_holding(program, watching, run)
    sources = np.repeat(np.arange(watching.states), np.diff(watching.first_edges))
    ahead, edges = np.array([BROKEN]), []
    for holding in reversed(steps):  # the edges at each step from which the break can be reached
        leads_on = np.isin(watching.targets, ahead) & np.isin(watching.conditions, holding)
        edges.append(np.flatnonzero(leads_on))
        ahead = sources[leads_on]
    state, facts = 0, []
    for step, possible in enumerate(reversed(edges)):
        edge = possible[sources[possible] == state][0]
        state, condition = watching.targets[edge], int(watching.conditions[edge])
        facts += [(step, condition, True)] * (condition != ALWAYS)
    return facts
