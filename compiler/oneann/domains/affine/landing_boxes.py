"""The boxes that runs land in, and how wide each may get.

Every choice here is guesswork on a `Scale`. A proof needs only that a box never shrinks, and that
`holding` and `land` tell the truth, for which they use the true ends.
"""

import numpy as np

from oneann.domains.affine.cloud import CloudPoints
from oneann.domains.affine.invariant import bisected
from oneann.domains.affine.landing_scale import Scale, hull, width
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_SHRINK, _SLOPE = 0.33, 0.15
"""Where a box failed, the limit on the width is this part of its own, and rises with the distance
at this slope. With none the whole state is refined; with a steep one, box after box fails."""
_SEED, _NEW = 0.8, 0.7
"""Of the limit, the most for a cluster of points, and for a row that gets a box of its own."""
_CREEP = 1.015
"""Whatever its limit, a box may take a row that widens it this little, as a slow gate's does."""
_PITCH, _COARSEST = 0.02, 0.3
"""A side's grid, beside its own length and beside the limit, which counts up to this much."""
_HASTE = 1.5
"""The grid of a side gets so much coarser each time that it moves again."""
_MOST_PIECES, _FILLED, _DOMINANT = 8, 0.6, 0.25
"""A box is bisected only if one row had this much of its width, and one variable has this much of
the piece's. To bisect every box that failed took half as long again."""
_CANDIDATES = 8
"""Of the boxes, for a row to be compared with."""
_NUMBERS_A_STEP = 600
_DELETED = -1


class LandingBoxes:
    """They keep their numbers for good."""

    def __init__(self, points: CloudPoints, scale: Scale, budget: Budget) -> None:
        """One box for each state of the monitor, round its reachable points."""
        self.scale, self._budget = scale, budget
        self._points = scale.scaled(points.values[: len(scale.weights)].T)
        self.true_ends = np.zeros((2, 0, len(scale.weights)))
        """Lower and upper, by box and variable."""
        self.ends, self._haste = self.true_ends.copy(), self.true_ends.copy()
        self.states, self._limits = np.zeros(0, np.int64), np.zeros(0)
        self.splits: list[list[tuple[int, int, float]]] = []
        self._widest: list[float] = []
        """By box, the width of the widest row that was landed in it."""
        self._members: dict[int, Array] = {}
        """The points of each box that was made from some."""
        self._failures: dict[int, tuple[Array, Array]] = {}
        """By state, the centres of the boxes that failed, and the limit at each."""
        for state in np.unique(points.states).tolist():
            self._cluster(np.flatnonzero(points.states == state), state, np.inf)

    def pieces(self, box: int) -> list[Array]:
        return bisected(self.true_ends[:, box], self.splits[box])

    def is_deleted(self, box: int) -> bool:
        return bool(self.states[box] == _DELETED)

    def nearest(self, ends: Array, states: Array) -> Array:
        """For each row, a box of its state that would grow little, or −1 if there is none."""
        nearest = np.full(len(states), -1)
        for state in set(states.tolist()):
            rows, own = np.flatnonzero(states == state), np.flatnonzero(self.states == state)
            if not len(own):
                continue
            near = own[None]
            if len(own) > _CANDIDATES and len(rows) > 2:
                near = own[_closest(ends[:, rows], self.ends[:, own])]
            (low, high), (lows, highs) = ends[:, rows, None], self.ends[:, near]
            growth = np.maximum(lows - low, 0) + np.maximum(high - highs, 0)
            best = growth.sum(axis=2).argmin(axis=1)
            nearest[rows] = near[np.arange(len(rows)) % len(near), best]
            self._budget.spend(10 + (growth.size + len(rows) * len(own)) // _NUMBERS_A_STEP)
        return nearest

    def holding(self, boxes: Array, true_ends: Array) -> Array:
        """Whether each of these boxes holds its row."""
        low, high = self.true_ends[:, boxes]
        is_held: Array = ((low <= true_ends[0]) & (true_ends[1] <= high)).all(axis=1) & (boxes >= 0)
        return is_held

    def have_room(self, boxes: Array, ends: Array) -> Array:
        """Whether each row may join its box, or have one of its own beside it."""
        is_narrow = (width(ends) <= _NEW * self._limits[boxes]) | (boxes < 0)
        has_room: Array = (is_narrow | self._may_join(boxes, ends)) & np.isfinite(width(ends))
        return has_room

    def _may_join(self, boxes: Array | int, ends: Array) -> Array:
        own = self.ends[:, boxes]
        return width(hull(ends, own)) <= np.maximum(self._limits[boxes], _CREEP * width(own))

    def land(self, true_ends: Array, states: Array) -> tuple[list[int], dict[int, list[Array]]]:
        """The box that holds each row from now on, and the former pieces of each such box."""
        ends, homes = self.scale.scaled(true_ends), [0] * len(states)
        former: dict[int, tuple[Array, list[Array]]] = {}
        for row in np.argsort(-width(ends)).tolist():
            [box] = self.nearest(ends[:, [row]], states[[row]]).tolist()
            if box < 0 or not self._may_join(box, ends[:, row]):
                box = self._add(ends[:, row], int(states[row]), np.inf)
            if box not in former:
                former[box] = self.true_ends[:, box].copy(), self.pieces(box)
            self._include(box, true_ends[:, row])
            homes[row] = box
            self._widest[box] = max(self._widest[box], float(width(ends[:, row])))
        for box, (before, _) in former.items():
            self._widen(box, before)
        return homes, {box: pieces for box, (_, pieces) in former.items()}

    def _include(self, box: int, true_ends: Array) -> None:
        self._budget.spend(8)
        self.true_ends[:, box] = hull(true_ends, self.true_ends[:, box])
        self.ends[:, box] = self.scale.scaled(self.true_ends[:, box])

    def _widen(self, box: int, before: Array) -> None:
        """The sides that have moved go further, so that they need not move again."""
        if (has_moved := self.true_ends[:, box] != before).any():
            self._budget.spend(10)
            ends, haste = self.ends[:, box], self._haste[:, box]
            moves = np.where(np.isfinite(before), abs(ends - self.scale.scaled(before)), 0)
            further = self.scale.rounded(ends, haste * (_pitch(ends, self._limits[box]) + moves))
            self._include(box, np.where(has_moved, self.scale.unscaled(further), before))
            self._haste[:, box] = np.where(has_moved, haste * _HASTE, 1)

    def bisect(self, box: int, piece: int) -> bool:
        """Whether that is worth it. Where the step expands, a box must take wide rows and give
        narrower ones, which narrower boxes would not."""
        is_filled = 0 < _FILLED * width(self.ends[:, box]) < self._widest[box]
        if not is_filled or len(self.splits[box]) + 1 >= _MOST_PIECES:
            return False
        low, high = true_ends = self.pieces(box)[piece]
        ends = self.scale.scaled(true_ends)
        sides, middle = ends[1] - ends[0], self.scale.unscaled(ends.mean(axis=0))
        at = int(sides.argmax())
        if is_worth := sides[at] >= _DOMINANT * sides.sum() and low[at] < middle[at] < high[at]:
            self.splits[box].append((piece, at, float(middle[at])))
        return bool(is_worth)

    def replace(self, box: int) -> float:
        """Delete a box, and cluster its points more finely. The new limit on the width there."""
        state, centre = int(self.states[box]), self.ends[:, box].mean(axis=0)
        members = self._members.pop(box, None)
        points = centre[None] if members is None else self._points[members]
        seed = width(np.array([points.min(axis=0), points.max(axis=0)]))
        limit = _SHRINK * float(min(max(self._limits[box], seed), width(self.ends[:, box])))
        centres, limits = self._failures.get(state, (self.ends[0, :0], self._limits[:0]))
        self._failures[state] = np.vstack([centres, centre]), np.append(limits, limit)
        self.states[box] = _DELETED
        own = np.flatnonzero(self.states == state)
        around = _limits_around(self.ends[:, own].mean(axis=0), centre, limit)
        self._limits[own] = np.minimum(self._limits[own], around)
        if members is not None:
            self._cluster(members, state, limit)
        else:  # an empty box tells the next row of the limit, and its centre may be unreachable
            empty = self._add(np.array([centre, centre]), state, limit)
            self.true_ends[:, empty] = [[np.inf], [-np.inf]]
        return limit

    def _cluster(self, members: Array, state: int, limit: float) -> None:
        """Part the points between two that are far apart, until each part is narrow."""
        pending = [members]
        while pending:
            points = self._points[members := pending.pop()]
            self._budget.spend(10 + points.size // _NUMBERS_A_STEP)
            ends = np.array([points.min(axis=0), points.max(axis=0)])
            if width(ends) > _SEED * limit:
                from_one = _squares(points - points[_squares(points - ends.mean(axis=0)).argmax()])
                is_near = from_one < _squares(points - points[from_one.argmax()])
                pending += [members[is_near], members[~is_near]]
            else:
                self._members[self._add(ends, state, limit)] = members

    def _add(self, ends: Array, state: int, limit: float) -> int:
        self._budget.spend(20 + self.ends.size // (4 * _NUMBERS_A_STEP))
        if state in self._failures:
            centres, limits = self._failures[state]
            limit = _limits_around(centres, ends.mean(axis=0), limits).min(initial=limit)
        ends = self.scale.rounded(ends, _pitch(ends, limit))[:, None]
        self.ends = np.concatenate([self.ends, ends], axis=1)
        self.true_ends = np.concatenate([self.true_ends, self.scale.unscaled(ends)], axis=1)
        self._haste = np.concatenate([self._haste, np.ones_like(ends)], axis=1)
        self.states, self._limits = np.append(self.states, state), np.append(self._limits, limit)
        self.splits.append([])
        self._widest.append(0)
        return len(self.states) - 1


def _closest(rows: Array, boxes: Array) -> Array:
    """For each row, the few boxes whose outer balls are closest to its centre, by one product."""
    points, centres = rows.sum(axis=0), boxes.sum(axis=0)
    squares = _squares(points)[:, None] + _squares(centres) - 2 * points @ centres.T
    gaps = np.sqrt(abs(squares)) - np.sqrt(_squares(boxes[1] - boxes[0]))
    return gaps.argpartition(_CANDIDATES, axis=1)[:, :_CANDIDATES]  # type: ignore[no-any-return]


def _limits_around(centres: Array, centre: Array, limits: Array | float) -> Array:
    around: Array = limits + _SLOPE * abs(centres - centre).sum(axis=1) / max(len(centre), 1)
    return around


def _pitch(ends: Array, limit: float) -> Array:
    pitch: Array = _PITCH * (ends[1] - ends[0] + min(limit, _COARSEST))
    return pitch


def _squares(vectors: Array) -> Array:
    squares: Array = (vectors * vectors).sum(axis=1)
    return squares
