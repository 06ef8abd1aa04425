"""Reachable points of a model, by the state of its DFA, for a picture."""

from collections import deque
from itertools import chain
from operator import ne

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.domains.affine.cloud import Cloud
from oneann.domains.affine.plan import plan_of
from oneann.domains.affine.samples import samples_of
from oneann.machines.claims.constructions import against_dfa
from oneann.machines.programs.program import Program
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_DRAWN_POINTS, _DRAWN_CELLS = 2000, 200
"""A cell is about the size of a dot, and more dots would hide each other."""


def reached_points(program: Program, dfa: Dfa, budget: Budget) -> tuple[Array, Array, list[str]]:
    """For a picture: reachable values by variable and point, the DFA's state at each point, and the
    names of the variables. The start is first."""
    plan = plan_of(*against_dfa(program, dfa, ne), budget)
    samples, widths = samples_of(plan, 1), np.full(len(plan.variables), 1e-9)
    with np.errstate(all="ignore"):
        for _ in range(2):  # the first cloud gives the scale of the second one's cells
            cloud = Cloud(plan, samples, widths, budget)
            deque(chain(cloud.spread(_DRAWN_POINTS), cloud.drift(32, 60)), 0)
            values, states, _numbers = cloud.points
            is_finite = np.isfinite(values).all(axis=0)
            widths = np.ptp(values[:, is_finite], axis=1) / _DRAWN_CELLS + 1e-9
    return values[:, is_finite], states[is_finite], [each.name for each in plan.variables]
