"""The search for a proof by boxes whose runs land in boxes, seeded with reachable points."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from oneann.domains.affine.cloud import Cloud
from oneann.domains.affine.landing import landed
from oneann.domains.affine.samples import samples_of
from oneann.support.strategies import Turns
from oneann.verifier.affine_question import AffineQuestion, in_floats
from oneann.verifier.findings import Finding

_CELL, _POINTS, _CYCLES, _LETTERS = 0.05, 300, 64, 50
"""Of the cloud. It only seeds the boxes, and a larger one made no proof quicker."""


@in_floats
def by_landing(asked: AffineQuestion, turns: Turns) -> Iterator[Finding | None]:
    plan = asked.plan(turns.limits)
    cloud = Cloud(plan, samples_of(plan, 1), np.full(len(plan.start[0]), _CELL), turns)
    for word in chain(cloud.spread(_POINTS), cloud.drift(_CYCLES, _LETTERS), cloud.spread(_POINTS)):
        if word or asked.known.best:
            return
        if turns.is_over:
            yield None
    for invariant in landed(plan, cloud.points, turns):
        if invariant:
            yield asked.proof(invariant)
        if asked.known.best:
            return
        if turns.is_over:
            yield None
