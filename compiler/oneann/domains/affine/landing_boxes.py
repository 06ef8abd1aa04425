"""The boxes that runs land in, and how wide each may get.

Widths and distances are means over the variables, after asinh: the cell of an LSTM drifts to 100
and beyond, where only its order of magnitude matters. All of that is guesswork in plain floats.
Only `holding` decides anything, and it compares the true ends.
"""

import numpy as np

from oneann.support.kernels import Array
from oneann.support.limits import Budget

_SHRINK = 0.6
"""The limit on the width where a box failed, beside the width of that box."""
_SLOPE = 0.3
"""The limit rises so much with the distance from there."""
_SEED, _NEW = 0.6, 0.7
"""Of the limit, the most for a cluster of points and for a row that gets a box of its own."""
_MARGIN, _LEAST_MARGIN, _WIDEST_LIMIT = 0.01, 0.01, 0.3
"""Beside a side's own width, and beside the limit. Slow gates multiply a margin many times."""
_HASTE = 1.5
"""A side moves so many times as far as it must, and so many times more each time."""
_NUMBERS_A_STEP = 1000


def width(ends: Array) -> Array:
    """`ends` has the lower and upper ends after asinh, with the variables last."""
    mean: Array = (ends[1] - ends[0]).mean(axis=-1)
    return mean


def hull(one: Array, other: Array) -> Array:
    return np.array([np.minimum(one[0], other[0]), np.maximum(one[1], other[1])])


class Boxes:
    """They are numbered for good. One that is deleted gets the state −1."""

    def __init__(self, points: Array, states: Array, budget: Budget) -> None:
        """One box for each state of the monitor, round its reachable points (by row)."""
        self._points, self._budget = np.arcsinh(points), budget
        self._owners = np.zeros(len(states), np.int64)
        self.ends = np.zeros((2, 0, points.shape[1]))
        """Lower and upper, by box and variable, after asinh."""
        self.true_ends = self.ends.copy()
        self.states, self.limits = np.zeros(0, np.int64), np.zeros(0)
        self._growths = self.ends[0].copy()
        self._failures: dict[int, tuple[Array, Array]] = {}
        """By state, the centres of the boxes that failed, and the limit at each."""
        for state in np.unique(states).tolist():
            self._cluster(np.flatnonzero(states == state), state, np.inf)

    def nearest(self, ends: Array, states: Array) -> Array:
        """For each row, the box of its state that would grow least, or −1 if there is none."""
        nearest = np.full(len(states), -1)
        for state in set(states.tolist()):
            rows, own = np.flatnonzero(states == state), np.flatnonzero(self.states == state)
            self._budget.spend(8 + len(rows) * len(own) * ends.shape[2] // _NUMBERS_A_STEP)
            if len(own):
                (low, high), (lows, highs) = ends[:, rows, None], self.ends[:, own]
                growth = np.maximum(lows - low, 0) + np.maximum(high - highs, 0)
                nearest[rows] = own[growth.sum(axis=2).argmin(axis=1)]
        return nearest

    def holding(self, boxes: Array, true_ends: Array) -> Array:
        """Whether each of these boxes holds its row."""
        low, high = self.true_ends[:, boxes]
        is_held: Array = ((low <= true_ends[0]) & (true_ends[1] <= high)).all(axis=1) & (boxes >= 0)
        return is_held

    def have_room(self, boxes: Array, ends: Array) -> Array:
        """Whether each row may join its box, or have one of its own beside it."""
        limits = np.where(boxes < 0, np.inf, self.limits[boxes])
        may_join = width(hull(ends, self.ends[:, boxes])) <= limits
        has_room: Array = (may_join | (width(ends) <= _NEW * limits)) & np.isfinite(width(ends))
        return has_room

    def land(self, true_ends: Array, state: int) -> tuple[int, bool]:
        """The box that holds a row from now on, and whether that had to change."""
        ends = np.arcsinh(true_ends)
        [box] = boxes = self.nearest(ends[:, None], np.array([state]))
        if self.holding(boxes, true_ends[:, None]):
            return int(box), False
        if box < 0 or width(joined := hull(ends, self.ends[:, box])) > self.limits[box]:
            box = self._add(ends, state, np.inf)
        else:
            self._budget.spend(8)
            old, haste = self.ends[:, box], _HASTE ** (1 + self._growths[box])
            moves = hull(true_ends, self.true_ends[:, box]) != self.true_ends[:, box]
            hasty = old + haste * (joined - old) + _margins(joined, self.limits[box])
            self.ends[:, box] = np.where(moves, hasty, old)
            self.true_ends[:, box] = np.where(moves, np.sinh(hasty), self.true_ends[:, box])
            self._growths[box] += moves.any(axis=0)
        self.true_ends[:, box] = hull(true_ends, self.true_ends[:, box])
        return int(box), True

    def refine(self, box: int) -> float:
        """Delete a box whose runs failed, and cluster its points more finely. The new limit."""
        state, centre = int(self.states[box]), self.ends[:, box].mean(axis=0)
        limit = _SHRINK * min(float(self.limits[box]), float(width(self.ends[:, box])))
        centres, limits = self._failures.get(state, (self.ends[0, :0], self.limits[:0]))
        self._failures[state] = np.vstack([centres, centre]), np.append(limits, limit)
        self.states[box], own = -1, np.flatnonzero(self.states == state)
        distances = abs(self.ends[:, own].mean(axis=0) - centre).mean(axis=1)
        self.limits[own] = np.minimum(self.limits[own], limit + _SLOPE * distances)
        if len(points := np.flatnonzero(self._owners == box)):
            self._cluster(points, state, limit)
        else:
            self._add(np.array([centre, centre]), state, limit)
        return limit

    def _cluster(self, members: Array, state: int, limit: float) -> None:
        """Halve the points between two that are far apart, until each part is narrow."""
        pending = [members]
        while pending:
            points = self._points[members := pending.pop()]
            self._budget.spend(10 + points.size // _NUMBERS_A_STEP)
            ends = np.array([points.min(axis=0), points.max(axis=0)])
            if width(ends) <= _SEED * limit:
                self._owners[members] = self._add(ends, state, limit)
                continue
            from_one = _squares(points - points[_squares(points - ends.mean(axis=0)).argmax()])
            is_near = from_one < _squares(points - points[from_one.argmax()])
            pending += [members[is_near], members[~is_near]]

    def _add(self, ends: Array, state: int, limit: float) -> int:
        self._budget.spend(10 + self.ends.size // _NUMBERS_A_STEP)
        if state in self._failures:
            centres, limits = self._failures[state]
            distances = abs(centres - ends.mean(axis=0)).mean(axis=1)
            limit = (limits + _SLOPE * distances).min(initial=limit)
        ends = (ends + _margins(ends, limit))[:, None]
        self.ends = np.concatenate([self.ends, ends], axis=1)
        self.true_ends = np.concatenate([self.true_ends, np.sinh(ends)], axis=1)
        self.states, self.limits = np.append(self.states, state), np.append(self.limits, limit)
        self._growths = np.concatenate([self._growths, np.zeros_like(ends[0])])
        return len(self.states) - 1


def _margins(ends: Array, limit: float) -> Array:
    margin = _MARGIN * (ends[1] - ends[0]) + _LEAST_MARGIN * min(limit, _WIDEST_LIMIT)
    return np.array([-margin, margin])


def _squares(vectors: Array) -> Array:
    squares: Array = (vectors * vectors).sum(axis=1)
    return squares
