"""Numbers as integer vectors, so that kernels can do exact arithmetic.

A row is a tag, a scale and coordinates v; its number is Σ v_i·θ^i / (denominator·scale).
Multiplying by the slope is an integer matrix and a `divisor`. The scale is the least power of the
divisor that will do, so equal numbers have equal rows.

Order comes from Σ v_i·basis_i, whose error is at most Σ |v_i|·slack_i. The basis is floats for
64-bit rows, and fixed-point integers of any length for unbounded ones.
"""

from collections.abc import Sequence
from math import lcm
from typing import NamedTuple

import numpy as np

from oneann.numbers.field import GENERATOR, multiplication, scaled_powers
from oneann.numbers.real import Real, common_field, from_vector, rational
from oneann.support.kernels import Array, Buffer, helper

TAG, SCALE, COORDINATES = 0, 1, 2
_SAFE = 1 << 62


class Gauge(NamedTuple):
    """What a kernel needs to estimate rows."""

    basis: Array
    slack: Array
    one: float | int
    """The estimate of the number 1."""


class Lattice:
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

    def row(self, tag: int, number: Real) -> list[int]:
        return [tag, 1, *self._coordinates[number]]

    def number(self, row: Sequence[int]) -> Real:
        return from_vector(row[COORDINATES:], self.denominator * row[SCALE], self.field)

    @property
    def fits_64_bits(self) -> bool:
        theta = Real(GENERATOR % self.field.modulus, self.field)
        moderate = self.field.degree == 1 or rational(1, 2**8) < abs(theta) < 2**8
        return self.height < _SAFE and moderate

    def float_gauge(self) -> Gauge:
        basis = np.array(
            [float(from_vector([0] * i + [1], 1, self.field)) for i in range(self.field.degree)]
        )
        return Gauge(basis, abs(basis) * (len(basis) + 8) * 2.0**-52, float(self.denominator))

    def integer_gauge(self, bits: int) -> Gauge:
        bits = bits if self.field.degree > 1 else 0
        slack = [0] + [1] * (self.field.degree - 1)
        basis = scaled_powers(self.field, bits)
        return Gauge(np.array(basis, object), np.array(slack, object), self.denominator << bits)


@helper
def estimate(rows: Buffer, at: int, basis: Buffer, slack: Buffer) -> tuple[float, float]:
    """The row's number times its scale and `Gauge.one`, and a bound on the error."""
    value = error = basis[0] * 0
    for i in range(len(basis)):
        value += rows[at + COORDINATES + i] * basis[i]
        error += abs(rows[at + COORDINATES + i]) * slack[i]
    return value, error


@helper
def same_number(rows: Buffer, at: int, others: Buffer, other_at: int, width: int) -> bool:
    differing = 0
    for i in range(SCALE, width):
        differing |= rows[at + i] ^ others[other_at + i]
    return differing == 0
