"""A proof that a loop which settles keeps a claim, as tight as one likes.

The forms are stepped from the start. Once they have all but forgotten it, their columns for the
latest inputs are the same at every step. So they are stored with those columns, and a small box for
all that is left. When the runs from that set lie in it again, it holds them for ever (compare
Raković, Kerrigan, Kouramas and Mayne 2005). A greater depth leaves a smaller box.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oneann.domains.affine.fixpoint import Runs, explored
from oneann.domains.affine.forms import ROUNDING, UP, Forms, bounded, halved
from oneann.domains.affine.invariant import Stored, StoredSets
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import (
    Sets,
    Stepped,
    no_signals,
    start_of,
    step,
    widened,
    with_fewer_symbols,
)
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_FIRST_DEPTH, LAST_DEPTH = 8, 1024
"""The cost grows as the square of the depth."""
_MOST_ROWS = 256
"""More paths than this are stored at once, for they would only multiply."""
_SYMBOLS_A_VARIABLE = 40
"""Unnamed ones. With fewer, boxing them makes a slow oscillation grow."""
_GROWTHS = 5
"""A set that must grow more often than this is tried at twice the depth."""
_MARGIN, _LEAST_MARGIN = 0.05, 1e-7
"""Of a growing box, beside its width and beside the values."""
_SMALL = 2.0**-200
"""Values that stay at 0 need a margin too, for what underflows in the checker."""

_Key = tuple[float, ...]


class Attempt(NamedTuple):
    part: StoredSets | None
    """None if a run may break the claim, or does not settle."""
    signals: Array
    """The lower and upper ends of the signals in the runs from the sets."""
    growing: int | None = None
    """The variable that kept a set from holding its runs."""


def advanced(plan: Plan, sets: Sets, parameters: Forms, budget: Budget) -> Stepped:
    return step(plan, with_fewer_symbols(sets, _SYMBOLS_A_VARIABLE * plan.size), parameters, budget)


def is_crowded(sets: Sets) -> bool:
    return len(sets.states) > _MOST_ROWS


def is_due(sets: Sets, time: int) -> bool:
    """Whether to try a cover of the runs from the start. Each is at twice the depth of the last."""
    is_doubled = time >= _FIRST_DEPTH and time & (time - 1) == 0
    return is_doubled or is_crowded(sets) or not len(sets.states)


def covered(
    plan: Plan, sets: Sets, parameters: Forms, depth: int, budget: Budget
) -> Iterator[Attempt | None]:
    """`sets` are the runs from the start after `depth` steps. It yields None after each step."""
    store = _Zonotopes(plan, len(parameters.rest), depth, budget)
    store.land(sets)
    signals = yield from explored(plan, store, parameters, budget)
    if store.has_failed:
        yield Attempt(None, signals)
    else:
        part = None if store.pending else StoredSets(list(store.sets.values()), depth)
        yield Attempt(part, signals, store.growing)


def bounding_covers(plan: Plan, budget: Budget) -> Iterator[Stepped | Attempt]:
    """Each step from the start, and ever deeper covers, whose signals are those of every run."""
    sets, parameters = start_of(plan, plan.start)
    ends = no_signals(plan)
    for time in range(1, LAST_DEPTH + 1):
        if (stepped := advanced(plan, sets, parameters, budget)).breaks:
            return
        yield stepped
        sets, ends = stepped.sets, widened(ends, stepped.signals)
        if is_due(sets, time):
            *_, attempt = covered(plan, sets, parameters, time, budget)
            assert attempt
            both = np.array([ends, attempt.signals])
            yield attempt._replace(signals=np.array([both[:, 0].min(0), both[:, 1].max(0)]))
        if is_crowded(sets):
            return


class _Zonotopes:
    """A `Domain` with one set for each state of the monitor and each value of the discrete
    variables. All that wait are launched as one origin, for a failure ends the attempt."""

    symbols = _SYMBOLS_A_VARIABLE

    def __init__(self, plan: Plan, parameters: int, depth: int, budget: Budget) -> None:
        self.sets: dict[_Key, Stored] = {}
        self.pending: list[_Key] = []
        self.depth, self.has_failed = depth, False
        self.growing: int | None = None
        self._parameters, self._budget = parameters, budget
        self._discrete = np.flatnonzero(plan.pieces.grains[: plan.size])
        self._growths = Counter[_Key]()

    def _groups(self, sets: Sets) -> Iterator[tuple[_Key, Array]]:
        forms, groups = sets.forms.part(self._discrete), dict[_Key, list[int]]()
        values = np.where(forms.radius < 1e-6, forms.centre.round(6), np.inf)
        for row, key in enumerate(zip(sets.states.tolist(), *values.tolist(), strict=True)):
            groups.setdefault(key, []).append(row)
        self._budget.spend(8 * len(groups))
        return ((key, np.array(rows)) for key, rows in groups.items())

    def covering(self, sets: Sets) -> tuple[Array, Array]:
        is_covered = np.zeros(len(sets.states), np.bool_)
        for key, rows in self._groups(sets):
            if own := self.sets.get(key):
                low, high = self._left_over(sets.rows(rows), own.columns)
                is_covered[rows] = ((own.low <= low.T) & (own.high >= high.T)).all(axis=1)
        return np.full(len(is_covered), -1), is_covered

    def merge(self, sets: Sets, homes: Array, origins: Array, depth: int) -> Array:
        if is_time := depth == self.depth or is_crowded(sets):
            self.land(sets)
        return np.full(len(origins), is_time)

    def settle(self, runs: list[Runs]) -> None:
        self.has_failed = runs[0].has_failed

    def land(self, sets: Sets) -> None:
        for key, rows in self._groups(sets):
            if not (own := self.sets.get(key)):
                named = sets.forms.terms[:, rows, 1 : sets.named]
                columns = named[:, abs(named).sum(axis=(0, 2)).argmax()]
                empty = np.full(len(columns), np.inf)
                own = Stored(int(key[0]), empty, -empty, columns)
            else:
                self._growths[key] += 1
            lows, highs = self._left_over(sets.rows(rows), own.columns)
            low = np.minimum(own.low, lows.min(axis=1))
            high = np.maximum(own.high, highs.max(axis=1))
            size = sets.forms.size[:, rows].max(axis=1)
            margin = _MARGIN * (high - low) + _LEAST_MARGIN * (
                size + size.max(initial=_SMALL) / 100
            )
            if len(low):
                self.growing = int(((high - low) / (own.high - own.low)).argmax())
            low, high = low - margin * (low < own.low), high + margin * (high > own.high)
            self.sets[key] = own._replace(low=low, high=high)
            self.pending += [key] * (key not in self.pending)

    def launched(self) -> tuple[Sets, Array] | None:
        if self.has_failed or not self.pending or max([0, *self._growths.values()]) > _GROWTHS:
            return None
        stored, self.pending = [self.sets[key] for key in self.pending], []
        named = 1 + max(each.columns.shape[1] for each in stored)
        terms = np.zeros((len(stored[0].low), len(stored), named))
        low, high = np.array([(each.low, each.high) for each in stored]).transpose(1, 2, 0)
        terms[:, :, 0], rest = halved(low, high)
        for row, each in enumerate(stored):
            terms[:, row, 1 : 1 + each.columns.shape[1]] = each.columns
        is_boxed = ~terms[:, :, 1:].any(axis=2)
        forms = bounded(
            terms, rest, np.where(is_boxed, low, -np.inf), np.where(is_boxed, high, np.inf)
        )
        states = np.array([each.state for each in stored])
        return Sets(forms, named, states), 0 * states

    def _left_over(self, sets: Sets, columns: Array) -> tuple[Array, Array]:
        """The ends of each row less the columns. Each input's column may be scaled down to fit."""
        forms, width = sets.forms, min(columns.shape[1], sets.named - 1)
        own, columns = forms.terms[:, :, 1 : 1 + width], columns[:, None, :width]
        shares = (own * columns).sum(axis=0) / (columns * columns).sum(axis=0)
        shares = np.where(np.isnan(shares), 0, shares).clip(-1, 1)
        shares[:, : self._parameters] = 1
        terms = forms.terms.copy()
        terms[:, :, 1 : 1 + width] -= shares * columns
        rest = (forms.rest + ROUNDING * (forms.size + 2 * abs(columns).sum(axis=2))) * UP
        is_boxed = ~columns.any(axis=2)
        low, high = np.where(is_boxed, forms.low, -np.inf), np.where(is_boxed, forms.high, np.inf)
        left = bounded(terms, rest, low, high)
        return left.low, left.high
