"""The affine forms of a linear step at every time, from its impulse response.

With x′ = A·x + b, where b has the inputs, take rows H₀ and H_{k+1} ≈ H_k·A with the error e_k. Then

    H₀·x_t = H_n·x_{t−n} + Σ_{k<n} (H_k·b_{t−1−k} + e_k·x_{t−1−k}).

The inputs' part is greatest where each has the sign of its weight, so its bound is a running sum
and is attained. The other two parts need only a rough bound on |x|, which the same identity gives
for H₀ = I. Following n steps so costs n, where stepping the forms would cost n².
"""

from typing import NamedTuple

import numpy as np

from oneann.domains.affine.forms import ROUNDING, TINY, UP, halved
from oneann.domains.affine.plan import Matrix, Plan
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Budget

MAX_RESPONSE_NUMBERS = 1 << 25
_NUMBERS_A_STEP = 200
_WORST_ROUNDING = 1e-5
"""Beside a form's size. It leaves a bound right to about five digits."""


class Reach(NamedTuple):
    """Of the directions and then the signals, within the first so many steps and after them."""

    low: Array
    high: Array
    """By step and form. The last row is for all later steps, and infinite unless `is_bounded`."""
    is_bounded: bool
    tail: Array
    """By form, the part of the last row that more steps could remove."""
    rounding: Array
    """By form, how far any other row may be from what some run attains."""

    def attained(self) -> tuple[Array, Array]:
        """By form, values that some run gets at least as low and as high as."""
        low, high = self.low[:-1].min(axis=0), self.high[:-1].max(axis=0)
        return low + 3 * self.rounding, high - 3 * self.rounding

    def is_tight(self, share: float) -> bool:
        """Whether more steps could narrow no form by more than this share."""
        return self.is_bounded and bool((self.tail <= share * self._size + self.rounding).all())

    @property
    def has_lost_digits(self) -> bool:
        return not (self.rounding <= _WORST_ROUNDING * self._size + 2**-800).all()

    @property
    def _size(self) -> Array:
        size: Array = np.maximum(abs(self.low[:-1]), abs(self.high[:-1])).max(axis=0)
        return np.where(np.isfinite(size), size, 0)


def is_linear(plan: Plan) -> bool:
    return len(plan.results) == 1 and not plan.layers and plan.letters.shape[1] == 1


class Response:
    def __init__(self, plan: Plan, budget: Budget) -> None:
        self.plan, self._budget, size = plan, budget, plan.size
        results = _dense(plan, plan.results[0])
        own = np.eye(plan.atoms)[1 : 1 + size]
        forms = np.concatenate([_dense(plan, plan.directions), results[size:], own])
        self._state = state = np.arange(1, 1 + size)
        others = np.delete(np.arange(plan.atoms), state)
        self._step, self._drive = results[:size, state], results[:size, others]
        self._direct = forms[:, others]
        self._rows = forms[None, :, state]
        """H_k, by k. Its last forms are the variables themselves."""
        centre, radius = halved(*plan.start)
        self._start = centre[:size], radius[:size]
        # The other atoms are 1, the parameters, the inputs, and levels that are always 1.
        ones, inputs = np.ones(len(plan.letters)), plan.inputs
        self._centre = np.concatenate([[1], centre[size:], inputs.centre[:, 0], ones])
        self._radius = np.concatenate([[0], radius[size:], inputs.rest[:, 0], 0 * ones])
        self._fixed = 1 + len(centre) - size

    def reach(self, steps: int) -> Reach:
        size, fixed, radius = self.plan.size, self._fixed, self._radius
        rows = self._extended(steps)
        gains = np.concatenate([self._direct[None], rows[:-1] @ self._drive])
        middle = (gains @ self._centre).cumsum(axis=0)
        spread = (abs(gains[:, :, fixed:]) @ radius[fixed:]).cumsum(axis=0)
        spread += abs(gains[:, :, :fixed].cumsum(axis=0)) @ radius[:fixed]
        # One factor covers the roundings of the weights, the products and the running sums.
        # TINY covers the weights and products that underflow.
        sizes, start = abs(rows), abs(self._start[0]) + self._start[1]
        weight, greatest = sizes.sum(axis=0), abs(self._centre) + radius
        step, drive, direct = (abs(x) + TINY for x in (self._step, self._drive, self._direct))
        driven = weight @ (drive @ greatest) + direct @ greatest
        rounding = (self.plan.atoms + 4) * ROUNDING
        error = (rounding + steps * ROUNDING) * driven + rounding * (sizes @ start).max(axis=0)
        drift = rounding * (weight @ step + sizes[0]) + TINY
        free, loose = rows @ self._start[0], sizes @ self._start[1]
        early = (abs(middle) + spread + abs(free) + loose).max(axis=0) + error + TINY
        own = slice(len(early) - size, None)
        bound = _dominating(drift[own] + sizes[-1, own], early[own])
        is_bounded = bool(np.isfinite(bound).all())
        bound = bound if is_bounded else _dominating(drift[own], early[own])
        error, tail = 2 * (error + drift @ bound) + TINY, sizes[-1] @ bound * UP
        free[-1], loose[-1] = 0, tail if is_bounded else np.inf
        middle, spread = middle + free, spread + loose + error
        shown = slice(len(early) - size)
        low, high = (middle - spread)[:, shown], (middle + spread)[:, shown]
        low[np.isnan(low)], high[np.isnan(high)] = -np.inf, np.inf
        return Reach(low, high, is_bounded, loose[-1, shown], error[shown])

    def _extended(self, steps: int) -> Array:
        """One product after another: squaring would lose the digits of an ill-conditioned step."""
        known, shape = len(self._rows), self._rows.shape[1:]
        if steps * np.prod(shape) > MAX_RESPONSE_NUMBERS:
            raise LimitError(f"the response to an impulse lasts over {known - 1:,} steps")
        self._budget.spend(40 + steps * self._rows[0].size // _NUMBERS_A_STEP + steps // 8)
        self._rows = rows = np.concatenate([self._rows, np.empty((steps + 1 - known, *shape))])
        for earlier, later in zip(rows[known - 1 :], rows[known:], strict=False):
            earlier.dot(self._step, later)
        return rows

    def weights(self, form: int, step: int) -> tuple[Array, Array]:
        """What a form at a step takes from each variable and parameter at the start, and from
        each ranged input at each step from the first."""
        rows = self._rows[: step + 1, form]
        gains = np.concatenate([self._direct[None, form], rows[:-1] @ self._drive])
        inputs = gains[::-1, self._fixed : self._fixed + len(self.plan.inputs.rest)]
        return np.concatenate([rows[-1], gains[:, 1 : self._fixed].sum(axis=0)]), inputs

    def growing(self) -> int | None:
        """A variable that the step does not forget, if it seems that it never will."""
        values, vectors = np.linalg.eig(self._step)
        if not len(values) or abs(values).max() < 1 - 1e-9:
            return None
        return int(abs(vectors[:, abs(values).argmax()]).argmax())


def _dense(plan: Plan, matrix: Matrix) -> Array:
    weights = np.zeros((len(matrix.weights), plan.atoms))
    weights[:, matrix.atoms] = matrix.weights
    return weights


def _dominating(gain: Array, own: Array) -> Array:
    """A bound m with gain·m + own ≤ m, or infinities. It then holds by induction on the time."""
    bound = 2 * own
    for _ in range(len(own) + 8):
        if ((more := (gain @ bound + own) * UP) <= bound).all():
            return bound
        bound = more + own
    return np.full(len(own), np.inf)
