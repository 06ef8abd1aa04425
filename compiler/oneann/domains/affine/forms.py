"""Arithmetic on affine forms in floats, with a bound on every rounding error.

A form is centre + Σ term·symbol ± rest. Each symbol is some number in [−1, 1], the same in all the
forms of one *row*, which so describe a zonotope. A batch of rows is stepped at once. Each form also
has an interval, which is the tighter of the two where a value saturates or is only copied.

The bound on a dot product's error holds for any order of summation (Higham 2002, section 3.1), so
BLAS may be used. An overflow gives an infinity or NaN, and every comparison is written so that NaN
proves nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oneann.machines.programs.operations.rules import Curve
from oneann.support.kernels import Array

ROUNDING = 2.0**-52
"""Twice the relative error of one operation."""
UP = 1 + 2.0**-30
"""It covers the rounding of any sum of up to 2^22 numbers of one sign."""
TINY = 2.0**-900
"""It covers all that underflows."""
NEGLIGIBLE = 2.0**-34
"""A width below this, beside the value, is taken for rounding errors and left as it is."""
_LOOSE = 2
"""A form that is so many times as wide as its interval is replaced by that."""


class Forms(NamedTuple):
    terms: Array
    """By form, row and symbol. The first column is the centre."""
    rest: Array
    """By form and row, as are the others."""
    low: Array
    high: Array
    radius: Array
    """All the terms and the rest, and so much more that centre ± radius rounds outwards."""

    @property
    def centre(self) -> Array:
        return self.terms[:, :, 0]

    @property
    def size(self) -> Array:
        size: Array = abs(self.centre) + self.radius
        return size

    def rows(self, rows: Array | slice) -> "Forms":
        return Forms(*[each[:, rows] for each in self])

    def part(self, forms: Array | slice) -> "Forms":
        return Forms(*[each[forms] for each in self])


def bounded(terms: Array, rest: Array, low: Array, high: Array) -> Forms:
    """The forms, with their intervals cut down to them."""
    centre = terms[:, :, 0]
    radius = (abs(terms[:, :, 1:]).sum(axis=2) + rest) * UP + ROUNDING * abs(centre)
    return Forms(terms, rest, np.fmax(low, centre - radius), np.fmin(high, centre + radius), radius)


def halved(low: Array, high: Array) -> tuple[Array, Array]:
    """A centre and a radius that hold the interval."""
    centre = low / 2 + high / 2
    return centre, np.maximum(high - centre, centre - low) * (1 + 2 * ROUNDING)


def of_box(low: Array, high: Array) -> Forms:
    """By form and row. It has no symbols yet."""
    centre, radius = halved(low, high)
    return bounded(centre[:, :, None], radius, low, high)


def joined(batches: Sequence[Forms]) -> Forms:
    """The rows of them all. Those with fewer symbols get zeros."""
    if len(batches) == 1:
        return batches[0]
    _, *others = zip(*batches, strict=True)
    rest, low, high, radius = (np.concatenate(each, axis=1) for each in others)
    terms, at = np.zeros((*rest.shape, max(each.terms.shape[2] for each in batches))), 0
    for each in batches:
        _, rows, width = each.terms.shape
        terms[:, at : at + rows, :width], at = each.terms, at + rows
    return Forms(terms, rest, low, high, radius)


def mapped(weights: Array, x: Forms) -> Forms:
    """weights·x, where each weight may be off by one rounding, or may have underflowed."""
    count, rows, width = x.terms.shape
    terms = (weights @ x.terms.reshape(count, rows * width)).reshape(len(weights), rows, width)
    sizes, rounding = abs(weights) + TINY, (count + 4) * ROUNDING
    rest = sizes @ (x.rest + rounding * x.size + TINY) * UP + TINY
    middle = weights @ (x.low + x.high) / 2
    spread = sizes @ ((x.high - x.low) / 2 + rounding * np.maximum(-x.low, x.high) + TINY) + TINY
    spread += ROUNDING * abs(middle)  # an overflow then gives NaN, and not a lower end of +∞
    return bounded(terms, rest, middle - spread, middle + spread)


def along(curve: Curve, x: Forms) -> Forms:
    slope, least, most, low, high = curve.line(x.low, x.high)
    terms = x.terms * slope[:, :, None]
    terms[:, :, 0] += (least + most) / 2
    error = 4 * ROUNDING * (abs(slope) * x.size + abs(least) + abs(most))
    return _tightened(terms, abs(slope) * x.rest + (most - least) / 2 + error, low, high)


def product(x: Forms, y: Forms) -> Forms:
    """Linear at the middles a and b of the intervals: xy = bx + ay − ab + (x − a)(y − b)."""
    (a, x_radius), (b, y_radius) = halved(x.low, x.high), halved(y.low, y.high)
    terms = x.terms * b[:, :, None]
    terms += y.terms * a[:, :, None]
    terms[:, :, 0] -= a * b
    error = 4 * ROUNDING * ((abs(a) + x.size) * (abs(b) + y.size))
    corners = np.array([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high])
    low, high = corners.min(axis=0), corners.max(axis=0)
    rest = x_radius * y_radius + abs(a) * y.rest + abs(b) * x.rest + error
    return _tightened(
        terms, rest, low - ROUNDING * abs(low) - TINY, high + ROUNDING * abs(high) + TINY
    )


def blend(share: Forms, a: Forms, b: Forms) -> tuple[Array, Array]:
    """The ends of (1 − share)·a + share·b. It is linear in each, so they are at corners."""
    shares = np.array([share.low, share.high])
    left, right = np.array([a.low, a.high])[:, None], np.array([b.low, b.high])[:, None]
    error = 4 * ROUNDING * (1 + abs(shares)) * (abs(left) + abs(right)).sum(axis=0) + TINY
    left, right = left * (1 - shares), right * shares
    low, high = left.min(axis=0) + right.min(axis=0), left.max(axis=0) + right.max(axis=0)
    return (low - error).min(axis=0), (high + error).max(axis=0)


def _tightened(terms: Array, rest: Array, low: Array, high: Array) -> Forms:
    forms = bounded(terms, rest * UP + TINY, low, high)
    is_tight = forms.radius <= _LOOSE * (forms.high - forms.low) / 2 + NEGLIGIBLE * abs(forms.high)
    if not is_tight.all():
        centre, radius = halved(forms.low[~is_tight], forms.high[~is_tight])
        terms[~is_tight] = 0
        forms.centre[~is_tight], forms.rest[~is_tight] = centre, radius
        forms.radius[~is_tight] = radius * UP + ROUNDING * abs(centre)
    return forms


def cut(forms: Forms, tested: int, is_cut: Array) -> Forms:
    """Use that one form lies in its interval, in the rows where `is_cut`. It takes a new symbol.

    The interval less the tested form is 0, so any multiple of it may be added to any form. The one
    that leaves a form narrowest is a weighted median.
    """
    centre, radius = halved(forms.low[tested], forms.high[tested])
    zero = np.concatenate([-forms.terms[tested], radius[:, None]], axis=1)
    zero[:, 0] += centre
    zero[~is_cut] = 0
    terms = np.concatenate([forms.terms, np.zeros((*forms.rest.shape, 1))], axis=2)
    weights = abs(zero[:, 1:])
    weights[:, -1] += forms.rest[tested]
    ratios = np.where(zero[:, 1:] == 0, 0.0, -terms[:, :, 1:] / zero[:, 1:])
    order = ratios.argsort(axis=2)
    below = weights[np.arange(len(zero))[:, None], order].cumsum(axis=2)
    median = (below < below[:, :, -1:] / 2).sum(axis=2, keepdims=True)
    factor = np.take_along_axis(ratios, np.take_along_axis(order, median, 2), 2)
    size = forms.size
    added = forms.rest[tested] + 8 * ROUNDING * size[tested]
    rest = (forms.rest + abs(factor[:, :, 0]) * added + ROUNDING * size) * UP + TINY
    return bounded(terms + factor * zero, rest, forms.low, forms.high)
