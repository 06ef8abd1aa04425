"""A real algebraic number. Equality is algebra; order comes from enclosures of proven width."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache, reduce
from math import isfinite, nan
from numbers import Integral
from operator import add, mul, sub
from sys import hash_info
from typing import Any, TypeAlias

from flint import fmpq, fmpq_poly, fmpz

from oneann.numbers.field import (
    RATIONALS,
    Field,
    generator_in,
    join,
    multiplication,
    scaled_powers,
    substitute,
)
from oneann.support.errors import InputError

Operand: TypeAlias = "Real | int | Fraction"


class Real:
    """An exact real algebraic number. It mixes with `int` and `Fraction`, never with `float`.

    Make one with `oneann.number`. Numbers from different fields meet in a common one.
    """

    __slots__ = ("_estimate", "_field", "_hash", "_value")

    def __init__(self, value: Any, field: Field = RATIONALS) -> None:
        if type(value) is fmpq_poly and value.degree() < 1:
            value, field = value[0], RATIONALS
        self._value = value
        self._field = field
        self._hash: int | None = None
        self._estimate: float | None = None

    @property
    def field(self) -> Field:
        return self._field

    @property
    def is_rational(self) -> bool:
        return self._field is RATIONALS

    def as_fraction(self) -> Fraction:
        if not self.is_rational:
            raise InputError(f"{self} is not rational")
        return Fraction(int(self._value.p), int(self._value.q))

    def element(self, field: Field) -> fmpq_poly:
        """The number as a polynomial in the generator of a field that holds it."""
        if self.is_rational or field == self._field:
            return fmpq_poly(self._value)
        return substitute(self._value, generator_in(self._field, field), field.modulus)

    def vector(self, field: Field) -> tuple[list[int], int]:
        """Integer coordinates in the field, and their denominator."""
        element = self.element(field)
        numerator = element.numer()
        return [int(numerator[i]) for i in range(field.degree)], int(element.denom())

    def minimal_polynomial(self) -> fmpq_poly:
        return multiplication(self.element(self._field), self._field).minpoly()

    @property
    def bits(self) -> int:
        """The length of the longest integer in it."""
        if self.is_rational:
            return int(self._value.height_bits())
        return int(max(self._value.numer().height_bits(), self._value.denom().bit_length()))

    def approximation(self, bits: int) -> tuple[int, int]:
        """A numerator and denominator with the number's sign and a relative error below 2^-bits."""
        if self.is_rational:
            return int(self._value.p), int(self._value.q)
        coordinates = list(map(int, self._value.numer().coeffs()))
        error = sum(map(abs, coordinates))
        precision = 128
        while True:
            estimate = sum(map(mul, coordinates, scaled_powers(self._field, precision)))
            if abs(estimate) > error << (bits + 1):
                return estimate, int(self._value.denom()) << precision
            precision *= 2

    def sign(self) -> int:
        numerator = self._value.p if self.is_rational else self.approximation(0)[0]
        return int(numerator > 0) - int(numerator < 0)

    def __float__(self) -> float:
        numerator, denominator = self.approximation(60)
        return numerator / denominator

    def __floor__(self) -> int:
        if self.is_rational:
            return int(self._value.floor())
        numerator, denominator = self.approximation(0)
        numerator, denominator = self.approximation((numerator // denominator).bit_length() + 4)
        floor = numerator // denominator
        return floor - (self < floor) + (self >= floor + 1)

    def __bool__(self) -> bool:
        return not self.is_rational or bool(self._value)

    def _combine(self, other: Any, operation: Callable[[Any, Any], Any]) -> "Real":
        if type(other) is not Real:
            if not isinstance(other, int | Fraction):
                return NotImplemented  # type: ignore[no-any-return]
            other = rational(other)
        if other._field is RATIONALS:
            return Real(operation(self._value, other._value), self._field)
        if self._field is RATIONALS:
            return Real(operation(self._value, other._value), other._field)
        field = self._field if self._field is other._field else join(self._field, other._field)
        return Real(operation(self.element(field), other.element(field)) % field.modulus, field)

    def __add__(self, other: Operand) -> "Real":
        return self._combine(other, add)

    def __sub__(self, other: Operand) -> "Real":
        return self._combine(other, sub)

    def __mul__(self, other: Operand) -> "Real":
        return self._combine(other, mul)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Operand) -> "Real":
        return (-self)._combine(other, add)

    def __neg__(self) -> "Real":
        return Real(-self._value, self._field)

    def __abs__(self) -> "Real":
        return -self if self.sign() < 0 else self

    def inverse(self) -> "Real":
        if self.is_rational:
            return Real(1 / self._value)
        divisor, inverse, _ = self._value.xgcd(self._field.modulus)
        return Real(inverse / divisor[0], self._field)

    def __truediv__(self, other: Operand) -> "Real":
        return self * (other if isinstance(other, Real) else rational(other)).inverse()

    def __rtruediv__(self, other: Operand) -> "Real":
        return self.inverse()._combine(other, mul)

    def __pow__(self, exponent: int) -> "Real":
        factor = self if exponent >= 0 else self.inverse()
        result = ONE
        for bit in f"{abs(exponent):b}":
            result = result * result * factor if bit == "1" else result * result
        return result

    def _compare(self, other: Operand) -> int:
        if type(other) is Real and self._field is RATIONALS is other._field:
            gap = self._value.p * other._value.q - other._value.p * self._value.q  # needs no gcd
            return -1 if gap < 0 else int(gap != 0)
        if type(other) is Real:
            left, right = self._estimated(), other._estimated()
            if abs(left - right) > (abs(left) + abs(right)) * 2.0**-50 + 2.0**-1000:
                return -1 if left < right else 1
        return (self - other).sign()

    def _estimated(self) -> float:
        """Within a relative 2^-52 unless it underflows, or NaN, which decides nothing."""
        if self._estimate is None:
            try:
                self._estimate = float(self)
            except OverflowError:
                self._estimate = nan
        return self._estimate

    def __lt__(self, other: Operand) -> bool:
        return self._compare(other) < 0

    def __le__(self, other: Operand) -> bool:
        return self._compare(other) <= 0

    def __gt__(self, other: Operand) -> bool:
        return self._compare(other) > 0

    def __ge__(self, other: Operand) -> bool:
        return self._compare(other) >= 0

    def __eq__(self, other: object) -> bool:
        if type(other) is not Real:
            return self == rational(other) if isinstance(other, int | Fraction) else NotImplemented
        if self._field is other._field:
            return bool(self._value == other._value)
        return not (self.is_rational or other.is_rational or self - other)

    def __hash__(self) -> int:
        """As for `Fraction`. Otherwise from mean conjugates, which do not depend on the field."""
        if self._hash is None:
            if self.is_rational:
                self._hash = _rational_hash(int(self._value.p), int(self._value.q))
            else:
                square = self._value * self._value % self._field.modulus
                traces = _mean_traces(self._field)
                means = [sum(map(mul, x.coeffs(), traces), fmpq()) for x in (self._value, square)]
                self._hash = hash(tuple((mean.p, mean.q) for mean in means))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return from_vector, (*self.vector(self._field), self._field)

    def __str__(self) -> str:
        from oneann.numbers.printing import show

        return show(self)

    def __repr__(self) -> str:
        return f"number({str(self)!r})"

    def _sympy_(self) -> Any:
        from oneann.numbers.symbolic import to_sympy

        return to_sympy(self)


def rational(value: int | Fraction, denominator: int = 1) -> Real:
    return Real(fmpq(value.numerator, value.denominator * denominator))


def from_vector(coordinates: Iterable[int], denominator: int, field: Field) -> Real:
    return Real(fmpq_poly([fmpz(c) for c in coordinates], denominator), field)


def common_field(numbers: Iterable[Real]) -> Field:
    return reduce(join, dict.fromkeys(number.field for number in numbers), RATIONALS)


def _rational_hash(numerator: int, denominator: int) -> int:
    if denominator % hash_info.modulus == 0:
        return hash(Fraction(numerator, denominator))
    magnitude = abs(numerator) * pow(denominator, -1, hash_info.modulus)
    return hash(magnitude if numerator >= 0 else -magnitude)


@lru_cache(maxsize=256)
def _mean_traces(field: Field) -> list[fmpq]:
    """The mean conjugate of each power of θ, from the expansion of x^n·f′(x)/f(x)."""
    sums = field.modulus.derivative().left_shift(field.degree) // field.modulus
    return [sums[field.degree - 1 - i] / field.degree for i in range(field.degree)]


ZERO = rational(0)
ONE = rational(1)


def binary_value(value: Any) -> Real:
    """The exact value of an integer, or of a float of any width: 0.1 is 3602879701896397/2^55."""
    if isinstance(value, Integral):
        return rational(int(value))
    if not isfinite(value):
        raise InputError(f"{value} is not a finite number")
    return rational(*value.as_integer_ratio())
