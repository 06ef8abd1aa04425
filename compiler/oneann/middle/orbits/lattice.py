"""Numbers as integer vectors, so that kernels can do exact arithmetic.

A row is a tag, a scale and coordinates v; its number is Σ v_i·θ^i / (denominator·scale).
Multiplying by the slope is an integer matrix and a `divisor`. The scale is the least power of the
divisor that will do, so equal numbers have equal rows.

Order comes from Σ v_i·powers_i, whose error is at most Σ |v_i|·errors_i. The powers are floats for
64-bit rows, and fixed-point integers of any length for unbounded ones.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from oneann.numbers.field import GENERATOR, Field, multiplication, scaled_powers
from oneann.numbers.real import Real, common_field, from_vector, rational
from oneann.support.kernels import Buffer, helper

TAG, SCALE, COORDINATES = 0, 1, 2

_SAFE = 1 << 62
"""Two products below this add up within 64 bits."""
_MODERATE = 1 << 8
"""Within this factor of 1, θ's powers up to degree 64 neither overflow nor underflow a float."""
_UNROLLED_DEGREE = 4
"""Up to this degree a basis holds tuples. A tuple's length is part of its type, so Numba compiles
a kernel for each such degree, with its loops over the coordinates unrolled."""


class Basis(NamedTuple):
    """The powers of θ, approximately."""

    powers: Any
    errors: Any
    one: float | int
    """The estimate of the number 1."""


class Lattice:
    """It holds the given numbers, and is closed under adding them and multiplying by the slope."""

    def __init__(self, slope: Real, numbers: Sequence[Real]) -> None:
        self.field = common_field([slope, *numbers])
        self.width = COORDINATES + self.field.degree
        vectors = {number: number.vector(self.field) for number in dict.fromkeys(numbers)}
        self.denominator = lcm(*(denominator for _, denominator in vectors.values()))
        self._coordinates = {
            number: [c * (self.denominator // denominator) for c in vector]
            for number, (vector, denominator) in vectors.items()
        }
        matrix, divisor = multiplication(slope.element(self.field), self.field).numer_denom()
        self.matrix, self.divisor = list(map(int, matrix.entries())), int(divisor)
        largest = max(abs(c) for vector in self._coordinates.values() for c in vector) + 1
        self.height = max(largest, self.denominator, self.divisor, *map(abs, self.matrix))
        growth = self.field.degree * max(map(abs, self.matrix)) + 1
        self.safe_scale = _SAFE // (largest * self.divisor)
        self.safe_coordinate = _SAFE // growth
        """One step from a row within both bounds stays within 64 bits."""

    def row(self, tag_: int, number: Real) -> list[int]:
        return [tag_, 1, *self._coordinates[number]]

    def number(self, row: Sequence[int]) -> Real:
        return from_vector(row[COORDINATES:], self.denominator * row[SCALE], self.field)

    @property
    def fits_64_bits(self) -> bool:
        return self.height < _SAFE and bool(_float_powers(self.field))

    def float_basis(self) -> Basis:
        degree, powers = self.field.degree, _float_powers(self.field)
        # Each addition rounds once. So do the power, the coordinate, their product, and the
        # scaling and subtraction in a comparison, by 2⁻⁵³ each: this allows over twice as much.
        errors = [abs(power) * (degree + 8) * 2.0**-52 for power in powers]
        holder: Any = tuple if degree <= _UNROLLED_DEGREE else np.array
        return Basis(holder(powers), holder(errors), float(self.denominator))

    def integer_basis(self, bits: int) -> Basis:
        """With that many bits after the point. θ⁰ is exact, so rational rows need none."""
        bits = bits if self.field.degree > 1 else 0
        errors = (0,) + (1,) * (self.field.degree - 1)
        return Basis(tuple(scaled_powers(self.field, bits)), errors, self.denominator << bits)


@lru_cache(maxsize=256)
def _float_powers(field: Field) -> tuple[float, ...]:
    """The powers of θ as floats. There are none if θ is too large or too small for that."""
    theta = Real(GENERATOR % field.modulus, field)
    if field.degree > 1 and not rational(1, _MODERATE) < abs(theta) < _MODERATE:
        return ()
    return tuple(float(from_vector([0] * i + [1], 1, field)) for i in range(field.degree))


@helper
def tag(place: int, side: int) -> int:
    return 4 * place + side + 1


@helper
def place_of(tag_: Any) -> Any:
    return tag_ >> 2


@helper
def side_of(tag_: int) -> int:
    return (tag_ & 3) - 1


@helper
def estimate(rows: Buffer, at: int, basis: Basis) -> tuple[float, float]:
    """The row's number times its scale and `basis.one`, and a bound on the error."""
    powers, errors, one = basis
    value = error = one * 0
    for i in range(len(powers)):
        value += rows[at + COORDINATES + i] * powers[i]
        error += abs(rows[at + COORDINATES + i]) * errors[i]
    return value, error


@helper
def same_number(rows: Buffer, at: int, others: Buffer, other_at: int, width: int) -> bool:
    differing = 0
    for i in range(SCALE, width):
        differing |= rows[at + i] ^ others[other_at + i]
    return differing == 0
