"""A proof for steps that branch for ever, as a trained network does: boxes that land in boxes.

A box is stepped as affine forms, by every word, until each row lies in one box. A row that does not
is *landed* once it has shrunk or has had some steps: the nearest box grows, or it gets its own.
The search starts with one box for each state of the monitor. Where the runs from a box may break
the claim, or stay too wide to land, that box is bisected, or gives way to narrower ones. Only what
changed, or landed in a deleted box, is run again, and only if the start leads to it.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from oneann.domains.affine.cloud import CloudPoints
from oneann.domains.affine.fixpoint import Runs, explored
from oneann.domains.affine.forms import of_box
from oneann.domains.affine.invariant import AffineInvariant, Stored, StoredSets
from oneann.domains.affine.landing_boxes import LandingBoxes
from oneann.domains.affine.landing_scale import scale_of, width
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import Sets, start_of
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_SHRUNK, _PATIENCE = 0.5, 4
"""A row lands when it is this narrow beside the nearest box, or has had so many steps."""
_BATCH = 16
"""The pieces that are run together."""
_FINEST = 1e-6
"""A limit on the width below this means that the claim is false, or all but."""

_Piece: TypeAlias = tuple[int, int]
"""A box, and one of its pieces."""
_START = (-1, 0)


def landed(plan: Plan, points: CloudPoints, budget: Budget) -> Iterator[AffineInvariant | None]:
    """`points` are reachable, or nearly. It yields None after each step, and may give up."""
    points = points.rows(np.flatnonzero(np.isfinite(points.values).all(axis=0)))
    start, parameters = start_of(plan, plan.start)
    landing = _Landing(LandingBoxes(points, scale_of(plan, points, budget), budget), start, budget)
    yield from explored(plan, landing, parameters, budget)
    if not landing.has_failed:
        yield landing.invariant()


class _Landing:
    """A `Domain` of boxes. Each piece of a box is an origin."""

    symbols = 2
    """Twice as many proved no more networks."""
    depth = 100
    """Depth is cheap where only one word is slow."""

    def __init__(self, boxes: LandingBoxes, start: Sets, budget: Budget) -> None:
        self._boxes, self._start, self._budget = boxes, start, budget
        self.has_failed = False
        self._done: dict[_Piece, Runs] = {}
        """All the rows of each are in its targets, as these are now."""
        self._batch: list[_Piece] = []
        self._unheld: list[tuple[int, Array, int]] = []
        """The origin, the ends and the state of each row that is still to be landed."""

    def launched(self) -> tuple[Sets, Array] | None:
        if self.has_failed:
            return None
        self._batch = batch = [x for x in self._needed() if x not in self._done][:_BATCH]
        if not batch:
            return None
        boxes, sets = self._boxes, self._start
        if batch != [_START]:  # nothing else is needed until the start is done
            forms = of_box(*np.stack([boxes.pieces(box)[piece] for box, piece in batch], axis=2))
            terms = np.pad(forms.terms, ((0, 0), (0, 0), (0, sets.named - 1)))
            sets = Sets(
                forms._replace(terms=terms), sets.named, boxes.states[[b for b, _ in batch]]
            )
        return sets, np.arange(len(batch))

    def covering(self, sets: Sets) -> tuple[Array, Array]:
        true_ends = _ends(sets)
        nearest = self._boxes.nearest(self._boxes.scale.scaled(true_ends), sets.states)
        self._budget.spend(20 + true_ends.size // 200)
        return nearest, self._boxes.holding(nearest, true_ends)

    def merge(self, sets: Sets, homes: Array, origins: Array, depth: int) -> Array:
        boxes, true_ends = self._boxes, _ends(sets)
        ends = boxes.scale.scaled(true_ends)
        is_due = (width(ends) <= _SHRUNK * width(boxes.ends[:, homes])) | (depth >= _PATIENCE)
        lands: Array = is_due & boxes.have_room(homes, ends)
        for row in np.flatnonzero(lands).tolist():
            self._unheld.append((int(origins[row]), true_ends[:, row], sets.states[row]))
        return lands

    def settle(self, runs: list[Runs]) -> None:
        launch = list(zip(self._batch, runs, strict=True))
        self._done |= {piece: own for piece, own in launch if not own.has_failed}
        self.has_failed = not all(self._refine(*piece) for piece, own in launch if own.has_failed)
        rows = [row for row in self._unheld if self._batch[row[0]] in self._done]
        self._unheld = []
        if rows and not self.has_failed:
            origins, ends, states = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
            self._land([runs[i] for i in origins], np.stack(ends, axis=1), np.array(states))

    def invariant(self) -> AffineInvariant:
        """The boxes that the start leads to. They are an invariant once no piece waits."""
        boxes, needed = self._boxes, self._needed()
        low, high = boxes.true_ends
        columns = np.zeros((low.shape[1], 0))
        sets = [
            Stored(int(boxes.states[box]), low[box], high[box], columns, tuple(boxes.splits[box]))
            for box, piece in needed[1:]
            if piece == 0
        ]
        return AffineInvariant([StoredSets(sets, max(self._done[piece].depth for piece in needed))])

    def _needed(self) -> list[_Piece]:
        """The start, and the pieces of each box that it is known to lead to, nearest first."""
        pieces, seen = [_START], set[int]()
        for piece in pieces:
            for box in sorted(self._done[piece].targets - seen) if piece in self._done else ():
                seen.add(box)
                pieces += [(box, number) for number in range(1 + len(self._boxes.splits[box]))]
        self._budget.spend(len(pieces) // 2)
        return pieces

    def _refine(self, box: int, piece: int) -> bool:
        """Bisect a piece that has failed, or replace its box. False if that cannot help."""
        boxes = self._boxes
        if (box, piece) == _START:
            return False
        if boxes.is_deleted(box) or boxes.bisect(box, piece):
            return True
        done = self._done.items()
        self._done = {at: runs for at, runs in done if box != at[0] and box not in runs.targets}
        return boxes.replace(box) > _FINEST

    def _land(self, owners: list[Runs], ends: Array, states: Array) -> None:
        """A piece that grows by it is no longer done."""
        homes, former = self._boxes.land(ends, states)
        for own, home in zip(owners, homes, strict=True):
            own.targets.add(home)
        for box, pieces in former.items():
            for number, (old, new) in enumerate(zip(pieces, self._boxes.pieces(box), strict=True)):
                if (old != new).any():
                    self._done.pop((box, number), None)


def _ends(sets: Sets) -> Array:
    """Lower and upper, by row and variable."""
    return np.array([sets.forms.low.T, sets.forms.high.T])
