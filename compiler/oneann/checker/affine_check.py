"""Checks that stored sets hold every run of a step program, from time to time, and keep the claim.

From the start and from each set, every run must lie in a set again after one step or more, with no
break on the way. By induction no run ever breaks the claim. The sets are not trusted to say which
holds what: each row is stepped until it is seen to lie in one.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from oneann.checker.affine_step import AffineStep, Rows
from oneann.checker.branches import Branches
from oneann.checker.certificate import AffineSets, Split, StoredSet
from oneann.checker.end_arithmetic import Array
from oneann.checker.zonotopes import EPSILON, above, as_ball, boxes, enclosed
from oneann.machines.claims.monitor import Monitor
from oneann.machines.programs.program import Program
from oneann.support.limits import Budget
from oneann.support.requirements import require

_SPARE_STEPS = 8
"""What a run may take beyond twice its part's depth. A row that misses its set by a rounding error
soon lies in another."""
_NUMBERS_AT_ONCE = 1 << 21
_PAIRS_AT_ONCE, _PAIRS_A_STEP, _VARIABLES_AT_ONCE = 1 << 20, 1000, 4


def check_affine(
    program: Program,
    monitor: Monitor,
    evidence: AffineSets,
    budget: Budget,
    has_shares: bool = True,
) -> set[int]:
    """Returns the numbers of steps after which some run was seen to be in a set. Without shares, a
    set's symbols must be the row's own, which a solver can be told."""
    times = {0}
    with np.errstate(all="ignore"):
        step = AffineStep(Branches(program, monitor, evidence.layout, budget), monitor, budget)
        starts = pieces(step.start, evidence.splits, budget)
        require(len(starts) == len(evidence.parts), "each piece of the starts needs one part")
        for start, part in zip(starts, evidence.parts, strict=True):
            require(all(x.state < monitor.states for x in part.sets), "the claim has no such state")
            variables, parameters = np.split(start, [step.size], axis=1)
            count = parameters.shape[1]
            store = _StoredSets(part.sets, step.size, count, has_shares, budget)
            first = Rows(boxes(*variables[..., None], symbols=count), count, np.zeros(1, np.int64))
            steps = 2 * part.depth + _SPARE_STEPS
            times.update(_follow(store.outside(first), steps, step, parameters, store))
            for rows in store.as_rows():
                times.update(_follow(rows, steps, step, parameters, store))
    return times


def pieces(box: Array, splits: Sequence[Split], budget: Budget) -> list[Array]:
    """They tile the box, which has its lower ends and then its upper ends."""
    budget.spend(len(splits) * (1 + box.size // 64))
    found = [box]
    for piece, variable, value in splits:
        require(piece < len(found) and variable < box.shape[1], "a split cuts nothing")
        lower, upper = found[piece].copy(), found[piece].copy()
        require(lower[0, variable] <= value <= lower[1, variable], "a split is outside its piece")
        lower[1, variable] = upper[0, variable] = value
        found[piece] = lower
        found.append(upper)
    return found


def _follow(
    rows: Rows, steps: int, step: AffineStep, parameters: Array, store: "_StoredSets"
) -> Iterator[int]:
    """Yields each time at which a run ends. It goes depth first, which bounds the memory and soon
    meets a run that never comes back."""
    pending = [(rows, steps)]
    while pending:
        rows, left = pending.pop()
        most = max(1, _NUMBERS_AT_ONCE // step.numbers_a_row(rows.variables.symbols))
        if len(rows.states) > most:
            pending += [(rows.some(slice(most, None)), left), (rows.some(slice(most)), left)]
        elif len(rows.states):
            require(left, "a run does not come back to the sets")
            outside = store.outside(after := step.after(rows, parameters))
            pending.append((outside, left - 1))
            if outside is not after or not len(after.states):
                yield steps - left + 1


class _StoredSets:
    def __init__(
        self, sets: list[StoredSet], size: int, parameters: int, has_shares: bool, budget: Budget
    ) -> None:
        self._sets, self._budget = sets, budget
        self._whole = slice(parameters if has_shares else None)
        """The symbols whose share is 1."""
        vectors = (vector for x in sets for vector in (x.low, x.high, *x.columns))
        require(all(len(each) == size for each in vectors), "a set needs a number for each name")
        self._states = np.array([x.state for x in sets], np.int64)
        self._boxes = np.array([(x.low, x.high) for x in sets], float).reshape(len(sets), 2, size)
        self._columns = []
        """For each set, by variable and symbol. The parameters' are never left out."""
        for each in sets:
            columns = each.columns + [[0.0] * size] * (parameters - len(each.columns))
            self._columns.append(np.array(columns, float).reshape(len(columns), size).T)
        numbers = self._boxes, *self._columns
        require(all(np.isfinite(x).all() for x in numbers), "a set's numbers must be finite")
        require((self._boxes[:, 0] <= self._boxes[:, 1]).all(), "a set is empty")
        is_moved = np.array([x.any(axis=1) for x in self._columns], bool)
        self._is_plain = ~is_moved.reshape(len(sets), size)
        """By set and variable, whether no column moves it."""
        self._is_box = np.asarray(self._is_plain.all(axis=1))
        self._low = np.where(self._is_plain, self._boxes[:, 0], -np.inf).T
        self._high = np.where(self._is_plain, self._boxes[:, 1], np.inf).T

    def as_rows(self) -> Iterator[Rows]:
        """Every piece of every set. Those with equally many columns go together."""
        alike: dict[int, list[tuple[int, Array]]] = {}
        for i, (each, box) in enumerate(zip(self._sets, self._boxes, strict=True)):
            own = pieces(box, each.splits, self._budget)
            alike.setdefault(self._columns[i].shape[1], []).extend((i, piece) for piece in own)
        for named, members in alike.items():
            most = 1 + _NUMBERS_AT_ONCE // (1 + len(self._low) * (1 + named))
            for first in range(0, len(members), most):
                sets, cut = zip(*members[first : first + most], strict=True)
                low, high = np.array(cut).transpose(1, 2, 0)
                terms = np.stack([self._columns[i] for i in sets], axis=1)
                centre, rest = as_ball(low, high)
                ends = np.where(self._is_plain[list(sets)].T, [low, high], np.nan)
                yield Rows(enclosed(centre, terms, rest, *ends), named, self._states[list(sets)])

    def outside(self, rows: Rows) -> Rows:
        """The rows that are not seen to lie in a set."""
        is_out = np.ones(len(rows.states), bool)
        most = 1 + _PAIRS_AT_ONCE // (1 + len(self._sets))
        for first in range(0, len(is_out), most):
            some = rows.some(slice(first, first + most))
            row, held_by = self._candidates(some)
            is_box = self._is_box[held_by]
            is_out[first + row[is_box]] = False
            for each in set(held_by[~is_box].tolist()):
                own = row[held_by == each]
                is_out[first + own[self._fits(some.some(own), each)]] = False
        return rows if is_out.all() else rows.some(is_out)

    def _candidates(self, rows: Rows) -> tuple[Array, Array]:
        """The pairs of a row and a set that agree in the state, and fit in the plain variables."""
        row, held_by = np.nonzero(rows.states[:, None] == self._states)
        self._budget.spend(1 + len(rows.states) * len(self._sets) // _PAIRS_A_STEP)
        for first in range(0, len(self._low), _VARIABLES_AT_ONCE):
            at = slice(first, first + _VARIABLES_AT_ONCE)
            fits = self._low[at, held_by] <= rows.variables.low[at, row]
            fits &= rows.variables.high[at, row] <= self._high[at, held_by]
            self._budget.spend(len(row) // _PAIRS_A_STEP)
            row, held_by = row[keep := fits.all(axis=0)], held_by[keep]
        return row, held_by

    def _fits(self, rows: Rows, which: int) -> Array:
        """Whether each row, less the set's columns times its own symbols, lies in the set's box.

        An input's symbol is free in the set, so any share in [−1, 1] of it will do. We take the
        least squares. A parameter's symbol stands for its value, and has the share 1.
        """
        x, columns = rows.variables, self._columns[which][:, None, : rows.named]
        self._budget.spend(4 + x.terms.size // _PAIRS_A_STEP)
        common = slice(columns.shape[2])
        shares = (x.terms[..., common] * columns).sum(axis=0) / (columns**2).sum(axis=0)
        shares = np.nan_to_num(shares).clip(-1, 1)
        shares[:, self._whole] = 1
        terms = x.terms.copy()
        terms[..., common] -= shares * columns
        rest = above(x.rest + EPSILON * (x.size + 2 * abs(columns).sum(axis=2)))
        left, (low, high) = enclosed(x.centre, terms, rest), self._boxes[which, :, :, None]
        fits = (low <= left.low) & (left.high <= high) | self._is_plain[which, :, None]
        return np.asarray(fits.all(axis=0))
