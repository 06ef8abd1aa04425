"""The operations that affine forms can follow only with an error."""

from collections.abc import Sequence
from math import floor

import numpy as np
from flint import arb, ctx

from oneann.machines.programs.linear import Linear, constant
from oneann.machines.programs.operations.rules import (
    Curve,
    CurveBounds,
    Enclosure,
    Ends,
    FixedRule,
    Grain,
    Lineariser,
    Operation,
    SmtTerms,
    ball,
)
from oneann.numbers.real import ZERO, Real, rational
from oneann.numbers.tanh import TANH_ERROR, float_tanh, scaled_tanh
from oneann.support.errors import InputError, NoExactValueError
from oneann.support.kernels import Array

_ROUNDING = 2.0**-49
"""Above the relative error of the few float operations that make one bound of a line."""


class Product(Operation):
    def of(self, values: Sequence[Real]) -> Real:
        return values[0] * values[1]

    def in_fixed_point(self, unit: int) -> FixedRule:
        def product(left: Ends, right: Ends) -> Ends:
            corners = [x * y for x in left for y in right]
            return min(corners) // unit, -(-max(corners) // unit)

        a, b = self.operands
        return lambda x, _, __: product(x[a], x[b])

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        if any(isinstance(value, Real) and not value for value in values):
            return ZERO
        return ball(values[0]) * ball(values[1])

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        return on.times(*values)

    def grain(self) -> Grain:
        return Grain(1, [(operand, 1, 1) for operand in self.operands], is_product=True)

    def bit_sources(self) -> tuple[int, ...]:
        return self.operands

    def smt(self, terms: SmtTerms) -> str:
        return terms.product(*self.operands)

    def smt_bit(self, terms: SmtTerms) -> str:
        return f"(and {' '.join(map(terms.bit, self.operands))})"


class Function(Operation):
    """Of one operand."""

    def grain(self) -> Grain:
        return Grain(0)

    def bit_sources(self) -> None:
        return None


class Inverse(Function):
    """1/operand, or 0 if that is 0."""

    def of(self, values: Sequence[Real]) -> Real:
        return values[0].inverse() if values[0] else ZERO

    def in_fixed_point(self, unit: int) -> FixedRule:
        def inverse(low: int, high: int) -> Ends:
            if low == high == 0:
                return 0, 0
            if low <= 0 <= high:
                raise ZeroDivisionError
            return unit * unit // high, -(-unit * unit // low)

        (a,) = self.operands
        return lambda x, _, __: inverse(*x[a])

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        return 1 / ball(values[0])

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        [x] = values
        return constant(self.of([x.constant])) if x.is_constant else on.along(_INVERSE, x)

    def smt(self, terms: SmtTerms) -> str:
        x = terms.real(self.operands[0])
        return f"(ite (= {x} 0.0) 0.0 (/ 1.0 {x}))"


def _inverse_line(low: Array, high: Array) -> CurveBounds:
    """The secant. For x > 0, 1/x + s·x is convex, and at least 2√s."""
    near, far = np.minimum(abs(low), abs(high)), np.maximum(abs(low), abs(high))
    fall = 1 / (near * far)
    least = 2 * np.sqrt(fall) * (1 - _ROUNDING)
    most = np.maximum(1 / near + fall * near, 1 / far + fall * far) * (1 + _ROUNDING)
    small, large = (1 - _ROUNDING) / far, (1 + _ROUNDING) / near
    above, below = [least, most, small, large], [-most, -least, -large, -small]
    return CurveBounds(-fall, *np.where(low > 0, above, np.where(high < 0, below, np.nan)))


_INVERSE = Curve(lambda x: np.where(x == 0, 0.0, 1 / x), _inverse_line)


class Floor(Function):
    def of(self, values: Sequence[Real]) -> Real:
        return rational(floor(values[0]))

    def in_fixed_point(self, unit: int) -> FixedRule:
        (a,) = self.operands
        return lambda x, _, __: (x[a][0] // unit * unit, x[a][1] // unit * unit)

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        whole = ball(values[0]).floor()
        is_short = abs(whole) < arb((1, ctx.prec))
        exact = whole.unique_fmpz() if is_short else None
        return whole if exact is None else rational(int(exact))

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        [x] = values
        return constant(self.of([x.constant])) if x.is_constant else on.along(FLOOR, x)

    def grain(self) -> Grain:
        return Grain(1)

    def smt(self, terms: SmtTerms) -> str:
        return f"(to_real (to_int {terms.real(self.operands[0])}))"


def _floor_line(low: Array, high: Array) -> CurveBounds:
    """Flat while x meets at most one step, which is then no looser than x − [0, 1]."""
    first, last = np.floor(low), np.floor(high)
    is_flat = last <= first + 1
    least, most = np.where(is_flat, first, -1.0), np.where(is_flat, last, 0.0)
    return CurveBounds(1.0 - is_flat, least, most, first, last)


FLOOR = Curve(np.floor, _floor_line)


class Tanh(Function):
    """The sigmoid is (1 + tanh(x/2))/2."""

    def of(self, values: Sequence[Real]) -> Real:
        if values[0]:
            raise NoExactValueError("tanh of a number other than 0 has no exact value")
        return ZERO

    def in_fixed_point(self, unit: int) -> FixedRule:
        (a,) = self.operands
        return lambda x, _, __: scaled_tanh(*x[a], unit)

    def enclosed(self, values: Sequence[Enclosure]) -> Enclosure:
        return ZERO if isinstance(values[0], Real) and not values[0] else self.in_balls(values)

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        return ball(values[0]).tanh()

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        return on.along(TANH, values[0])

    def smt(self, terms: SmtTerms) -> str:
        raise InputError("SMT-LIB has no tanh")


def _tanh_line(low: Array, high: Array) -> CurveBounds:
    """The secant. The gap g(x) = tanh x − slope·x is odd, so its low bound is the high bound on
    the mirrored interval. For x ≤ 0 it is convex, and so greatest at an end. For x ≥ 0 it lies
    under each of its tangents, and the one at its peak is flat. libm only guesses that peak."""
    rise = (np.tanh(high) - np.tanh(low)) / (high - low)
    slope = np.where(high - low > 1e-6, rise, 1 - np.tanh(low) ** 2).clip(0, 1)
    lows, highs = np.array([low, -high]), np.array([high, -low])
    first = np.minimum(np.maximum(lows, 0), highs)
    peak = np.minimum(np.maximum(np.arctanh(np.sqrt(1 - slope)), first), highs)
    at_low, at_peak = float_tanh(np.array([lows, peak]))
    tilt = 1 - at_peak * at_peak - slope
    tangent = at_peak - slope * peak + np.maximum(tilt * (highs - peak), tilt * (first - peak))
    error = (3 * TANH_ERROR + _ROUNDING) * (1 + abs(low) + abs(high))
    most = np.maximum(at_low - slope * lows, tangent) + error
    ends = np.maximum(at_low - 2 * TANH_ERROR, -1)
    return CurveBounds(slope, -most[1], most[0], ends[0], -ends[1])


TANH = Curve(np.tanh, _tanh_line)
