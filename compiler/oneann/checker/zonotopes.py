"""The checker's own affine arithmetic, in floats with a bound on every rounding error.

A value is centre + Σ term·symbol ± rest, and also lies between `low` and `high`. Each symbol is a
number in [−1, 1] that all values of one *row* share. Arrays are indexed by value, row and symbol.

An overflow leaves an infinity or NaN in whatever it touches, and `enclosed` takes either to say
nothing. So `low` is a true lower bound or −∞, `high` a true upper bound or +∞, and only those two
ever decide anything.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from oneann.checker.end_arithmetic import Array

EPSILON = 2.0**-52
"""Twice the relative error of one operation."""
TINY = 2.0**-900
"""Far above all that underflows in one value."""
NOISE = 2.0**-34
"""A width below this part of a value is only rounding errors, and not worth any care."""


class Zonotopes(NamedTuple):
    centre: Array
    terms: Array
    rest: Array
    low: Array
    high: Array
    radius: Array
    """At least the terms and the rest together."""

    @property
    def size(self) -> Array:
        size: Array = abs(self.centre) + self.radius
        return size

    @property
    def symbols(self) -> int:
        return int(self.terms.shape[2])

    def values(self, which: Array | slice) -> "Zonotopes":
        return Zonotopes(*[field[which] for field in self])

    def rows(self, which: Array | slice) -> "Zonotopes":
        return Zonotopes(*[field[:, which] for field in self])


class Weights(NamedTuple):
    """A matrix. Each exact weight is within EPSILON·size of its estimate."""

    estimates: Array
    sizes: Array


def above(total: Array) -> Array:
    """At least the exact value of a sum of up to 2^22 products, none of them negative."""
    return total * (1 + 2.0**-30) + TINY


def dot_error(length: int) -> float:
    """Of a dot product with `Weights`, beside that of the sizes, in any order of summation (Higham
    2002, section 3.1). It leaves room for the rounding of a few more operations."""
    return (length + 4) * EPSILON


def enclosed(
    centre: Array,
    terms: Array,
    rest: Array,
    low: Array | float = np.nan,
    high: Array | float = np.nan,
) -> Zonotopes:
    """With the interval cut down to what the terms allow."""
    radius = above(abs(terms).sum(axis=2) + rest) + EPSILON * abs(centre)
    low = np.fmax(np.where(low < np.inf, low, -np.inf), centre - radius)
    high = np.fmin(np.where(high > -np.inf, high, np.inf), centre + radius)
    return Zonotopes(centre, terms, rest, low, high, radius)


def as_ball(low: Array, high: Array) -> tuple[Array, Array]:
    """A centre and a radius that hold an interval."""
    centre = 0.5 * low + 0.5 * high
    return centre, np.maximum(centre - low, high - centre) * (1 + 2 * EPSILON)


def boxes(low: Array, high: Array, *, symbols: int = 0) -> Zonotopes:
    centre, radius = as_ball(low, high)
    return enclosed(centre, np.zeros((*low.shape, symbols)), radius, low, high)


def side_by_side(batches: Sequence[Zonotopes]) -> Zonotopes:
    """All their rows."""
    if len(batches) == 1:
        return batches[0]
    most = max(each.symbols for each in batches)
    padded = (with_symbols(each, each.symbols, most - each.symbols) for each in batches)
    return Zonotopes(*[np.concatenate(field, axis=1) for field in zip(*padded, strict=True)])


def with_symbols(x: Zonotopes, at: int, count: int) -> Zonotopes:
    """New ones at this position, which no value uses yet."""
    if not count:
        return x
    parts = x.terms[..., :at], np.zeros((*x.rest.shape, count)), x.terms[..., at:]
    return x._replace(terms=np.concatenate(parts, axis=2))


def without_symbols(x: Zonotopes, first: int, end: int) -> Zonotopes:
    """The terms of these join the rest."""
    if first >= end:
        return x
    rest = above(x.rest + abs(x.terms[..., first:end]).sum(axis=2))
    return x._replace(terms=np.delete(x.terms, slice(first, end), axis=2), rest=rest)


def weighted(weights: Weights, x: Zonotopes) -> Zonotopes:
    matrix, sizes = weights
    count, rows, symbols = x.terms.shape
    terms = (matrix @ x.terms.reshape(count, rows * symbols)).reshape(len(matrix), rows, symbols)
    rest = above(sizes @ (x.rest + dot_error(count) * x.size + TINY))
    middle, radius = as_ball(x.low, x.high)
    reach = sizes @ (radius + dot_error(count + 2) * (abs(middle) + radius) + TINY) + TINY
    middle = matrix @ middle
    return enclosed(matrix @ x.centre, terms, rest, middle - reach, middle + reach)


def on_line(x: Zonotopes, slope: Array, gap: Array, image: Array) -> Zonotopes:
    """f(x), from the two ends of f(x) − slope·x and those of f(x)."""
    offset, error = as_ball(*gap)
    rounding = 2 * EPSILON * (abs(slope) * x.size + abs(offset))
    rest = above(abs(slope) * x.rest + error + rounding)
    return _or_interval(slope * x.centre + offset, slope[..., None] * x.terms, rest, *image)


def multiplied(x: Zonotopes, y: Zonotopes) -> Zonotopes:
    """For any a and b, xy = bx + ay − ab + (x − a)(y − b). They are the intervals' centres."""
    (a, from_a), (b, from_b) = as_ball(x.low, x.high), as_ball(y.low, y.high)
    terms = b[..., None] * x.terms + a[..., None] * y.terms
    rounding = 3 * EPSILON * (abs(b) * x.size + abs(a) * y.size + abs(a * b))
    rest = above(abs(b) * x.rest + abs(a) * y.rest + from_a * from_b + rounding)
    corners = np.array([p * q for p in (x.low, x.high) for q in (y.low, y.high)])
    slack = EPSILON * abs(corners) + TINY
    low, high = (corners - slack).min(axis=0), (corners + slack).max(axis=0)
    return _or_interval(b * x.centre + a * y.centre - a * b, terms, rest, low, high)


def between(share: Zonotopes, a: Zonotopes, b: Zonotopes) -> tuple[Array, Array]:
    """The ends of (1 − share)·a + share·b, from the corners of the three intervals."""
    ends = [(x.low, x.high) for x in (share, a, b)]
    s, p, q = np.array(list(product(*ends))).swapaxes(0, 1)
    corners, slack = (1 - s) * p + s * q, 3 * EPSILON * (abs((1 - s) * p) + abs(s * q)) + TINY
    return (corners - slack).min(axis=0), (corners + slack).max(axis=0)


def _or_interval(centre: Array, terms: Array, rest: Array, low: Array, high: Array) -> Zonotopes:
    """A value that is over twice as wide as its interval becomes that interval."""
    x = enclosed(centre, terms, rest, low, high)
    if (is_loose := ~(x.radius <= x.high - x.low + NOISE * abs(x.high))).any():
        middle, radius = as_ball(x.low[is_loose], x.high[is_loose])
        centre[is_loose], terms[is_loose], rest[is_loose] = middle, 0, radius
        x.radius[is_loose] = above(radius) + EPSILON * abs(middle)
    return x


def narrowed(x: Zonotopes, tested: int, is_chosen: Array) -> Zonotopes:
    """In the chosen rows, carry the interval of one value over to all the others.

    That value less its interval, which takes a new symbol, is 0. So any multiple of the difference
    may be taken from any value. A weighted median of the ratios leaves the least terms.
    """
    middle, radius = as_ball(x.low[tested], x.high[tested])
    x = with_symbols(x, x.symbols, 1)
    offset = np.where(is_chosen, x.centre[tested] - middle, 0)
    zero = np.concatenate([x.terms[tested, :, :-1], -radius[:, None]], axis=1)
    zero[~is_chosen] = 0
    error = np.where(is_chosen, x.rest[tested] + 6 * EPSILON * x.size[tested], 0)
    votes = abs(zero)
    votes[:, -1] += error
    ratios = np.where(zero == 0, 0, x.terms / zero)
    order = ratios.argsort(axis=2)
    tally = np.take_along_axis(votes[None], order, axis=2).cumsum(axis=2)
    median = (2 * tally >= tally[..., -1:]).argmax(axis=2, keepdims=True)
    factor = np.take_along_axis(ratios, np.take_along_axis(order, median, axis=2), axis=2)[..., 0]
    rest = above(x.rest + abs(factor) * error + EPSILON * x.size)
    terms = x.terms - factor[..., None] * zero
    return enclosed(x.centre - factor * offset, terms, rest, x.low, x.high)
