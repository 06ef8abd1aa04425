"""A real algebraic number. Equality is algebra; order comes from enclosures of proven width.

Zero is decided exactly, so refining the enclosure of any other number ends with its sign.
Rationals are on the hot path of every stage, so each operation tries them first.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_05UP, Context, localcontext
from fractions import Fraction
from functools import lru_cache, reduce
from math import floor, isnan, lcm, nan
from numbers import Integral
from operator import add, mul, sub
from sys import hash_info
from typing import Any, TypeAlias, overload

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
from oneann.numbers.notation import as_sympy, element_terms, element_text
from oneann.support.display import Displayable
from oneann.support.errors import InputError

Operand: TypeAlias = "Real | int | Fraction"
Comparable: TypeAlias = "Real | int | Fraction | float"

_DECIMAL_FORMAT = re.compile(r"(.*?)(?:\.([0-9]+)([eEfFgG%]?)|([eEfFgG%]))")
_FIRST_SCALE = 128
"""Bits of the first fixed-point estimate: enough for a float's 53 unless 60 or so cancel."""


class Real(Displayable):
    """An exact real algebraic number. Make one with `oneann.number`.

    Arithmetic mixes it with `int` and `Fraction`, never with `float`. As a `Fraction` does, it
    compares with the exact value of a float. Numbers from different fields meet in a common one.
    """

    __slots__ = ("_estimate", "_field", "_hash", "_ratio", "_value")

    def __init__(self, value: Any, field: Field = RATIONALS) -> None:
        """A rational is held as an `fmpq`, and any other number as a polynomial in θ."""
        if type(value) is fmpq_poly and value.degree() < 1:
            value, field = value[0], RATIONALS
        self._value = value
        self._field = field
        self._hash: int | None = None
        self._estimate: float | None = None
        self._ratio: tuple[int, int] | None = None

    @property
    def field(self) -> Field:
        return self._field

    @property
    def is_rational(self) -> bool:
        return self._field is RATIONALS

    @property
    def ratio(self) -> tuple[int, int]:
        """The numerator and denominator in lowest terms, or 1 and 0 if it is irrational."""
        if self._ratio is None:
            value = self._value
            self._ratio = (int(value.p), int(value.q)) if self._field is RATIONALS else (1, 0)
        return self._ratio

    def as_fraction(self) -> Fraction:
        if not self.is_rational:
            raise InputError(f"{self} is not rational")
        return Fraction(*self.ratio)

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
        if self._field is RATIONALS:
            return int(self._value.height_bits())
        return int(max(self._value.numer().height_bits(), self._value.denom().bit_length()))

    def approximation(self, bits: int) -> tuple[int, int]:
        """A numerator and denominator with the number's sign and a relative error below 2^-bits."""
        if self._field is RATIONALS:
            return self.ratio
        coordinates = list(map(int, self._value.numer().coeffs()))
        error = sum(map(abs, coordinates))  # each scaled power is off by at most 1
        precision = _FIRST_SCALE
        while True:
            estimate = sum(map(mul, coordinates, scaled_powers(self._field, precision)))
            if abs(estimate) > error << (bits + 1):
                return estimate, int(self._value.denom()) << precision
            precision *= 2

    def sign(self) -> int:
        if self._estimate and not isnan(self._estimate):  # it has the number's sign
            return 1 if self._estimate > 0 else -1
        numerator = self._value.p if self._field is RATIONALS else self.approximation(0)[0]
        return 0 if not numerator else 1 if numerator > 0 else -1

    def __bool__(self) -> bool:
        return bool(self._value)

    def __float__(self) -> float:
        if self._field is RATIONALS:
            return float(self._value)
        numerator, denominator = self.approximation(60)  # 7 bits more than a float keeps
        return numerator / denominator

    def __floor__(self) -> int:
        if self.is_rational:
            return int(self._value.floor())
        numerator, denominator = self.approximation(0)
        numerator, denominator = self.approximation((numerator // denominator).bit_length() + 4)
        near = numerator // denominator  # off by at most 1
        return near - (self < near) + (self >= near + 1)

    def __ceil__(self) -> int:
        return -floor(-self)

    def __trunc__(self) -> int:
        return self.sign() * floor(abs(self))

    __int__ = __trunc__

    @overload
    def __round__(self) -> int: ...
    @overload
    def __round__(self, places: int) -> "Real": ...
    def __round__(self, places: int | None = None) -> "int | Real":
        """A tie goes to the even neighbour."""
        if places is not None:
            scale = rational(10) ** places
            return round(self * scale) / scale
        return round(self.as_fraction()) if self.is_rational else floor(self + rational(1, 2))

    def _combine(self, other: Any, operation: Callable[[Any, Any], Any]) -> "Real":
        if type(other) is int:
            return Real(operation(self._value, other), self._field)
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
        if type(other) is Real and self._field is RATIONALS is other._field:
            return Real(self._value + other._value)
        return self._combine(other, add)

    def __sub__(self, other: Operand) -> "Real":
        if type(other) is Real and self._field is RATIONALS is other._field:
            return Real(self._value - other._value)
        return self._combine(other, sub)

    def __mul__(self, other: Operand) -> "Real":
        if type(other) is Real and self._field is RATIONALS is other._field:
            return Real(self._value * other._value)
        return self._combine(other, mul)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Operand) -> "Real":
        return (-self)._combine(other, add)

    def __neg__(self) -> "Real":
        return Real(-self._value, self._field)

    def __pos__(self) -> "Real":
        return self

    def __abs__(self) -> "Real":
        return -self if self.sign() < 0 else self

    def inverse(self) -> "Real":
        if self.is_rational:
            return Real(1 / self._value)
        divisor, inverse, _ = self._value.xgcd(self._field.modulus)
        return Real(inverse / divisor[0], self._field)

    def __truediv__(self, other: Operand) -> "Real":
        if type(other) is not Real:
            return self / rational(other) if isinstance(other, int | Fraction) else NotImplemented
        if other._field is RATIONALS:
            return Real(self._value / other._value, self._field)
        return self * other.inverse()

    def __rtruediv__(self, other: Operand) -> "Real":
        return self.inverse()._combine(other, mul)

    def __floordiv__(self, other: Operand) -> int:
        return floor(self / other)

    def __rfloordiv__(self, other: Operand) -> int:
        return floor(other / self)

    def __mod__(self, other: Operand) -> "Real":
        return self - other * (self // other)

    def __rmod__(self, other: Operand) -> "Real":
        return other - self * (other // self)

    def __divmod__(self, other: Operand) -> tuple[int, "Real"]:
        return self // other, self % other

    def __rdivmod__(self, other: Operand) -> tuple[int, "Real"]:
        return other // self, other % self

    def __pow__(self, exponent: Operand) -> "Real":
        if (whole := int(exponent)) != exponent:
            raise InputError(
                f'the exponent {exponent} is not whole: write a root as text, as in "2^(1/3)"'
            )
        if self._field is RATIONALS:
            return Real(self._value**whole)
        factor = self if whole >= 0 else self.inverse()
        result = ONE
        for bit in f"{abs(whole):b}":
            result = result * result * factor if bit == "1" else result * result
        return result

    def _gap(self, other: Any) -> Any:
        """A number with the sign of self − other: NaN if the other is NaN, None if no number."""
        if type(other) is not Real:
            if type(other) is int and self._field is RATIONALS:
                return self._value.p - other * self._value.q
            if not (isinstance(other, Integral) or hasattr(other, "as_integer_ratio")):
                return None
            try:
                other = binary_value(other)
            except InputError:  # infinite or NaN
                return -float(other)
        if self._field is RATIONALS is other._field:
            left, right = self._value, other._value
            return left.p * right.q - right.p * left.q  # FLINT's own comparison takes a gcd
        left, right = self._estimated(), other._estimated()
        if abs(left - right) > (abs(left) + abs(right)) * 2.0**-50 + 2.0**-1000:
            return left - right
        return (self - other).sign()

    def _estimated(self) -> float:
        """Within a relative 2^-52 unless it underflows, or NaN, which decides nothing."""
        if self._estimate is None:
            try:
                self._estimate = float(self)
            except OverflowError:
                self._estimate = nan
        return self._estimate

    def __lt__(self, other: Comparable) -> bool:
        return NotImplemented if (gap := self._gap(other)) is None else gap < 0

    def __le__(self, other: Comparable) -> bool:
        return NotImplemented if (gap := self._gap(other)) is None else gap <= 0

    def __gt__(self, other: Comparable) -> bool:
        return NotImplemented if (gap := self._gap(other)) is None else gap > 0

    def __ge__(self, other: Comparable) -> bool:
        return NotImplemented if (gap := self._gap(other)) is None else gap >= 0

    def __eq__(self, other: object) -> bool:
        if type(other) is not Real:
            return NotImplemented if (gap := self._gap(other)) is None else gap == 0
        if self._field is other._field:
            return bool(self._value == other._value)
        return not (self.is_rational or other.is_rational or self - other)

    def __hash__(self) -> int:
        """As for `Fraction` and `float`; or from mean conjugates, which are alike in all fields."""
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
        return str(self._value) if self.is_rational else element_text(self._value, self._field)

    def __repr__(self) -> str:
        return f"number({str(self)!r})"

    def __format__(self, spec: str) -> str:
        """`.30f`, `e`, `g` and `%` round exactly, in `Decimal`'s style. Others pad the text."""
        if not (match := _DECIMAL_FORMAT.fullmatch(spec)):
            return format(str(self), spec)
        layout, places, kind = match[1], int(match[2] or 6), match[3] or match[4] or "g"
        numerator, denominator = self.approximation(0)
        magnitude = abs(numerator.bit_length() - denominator.bit_length()) // 3 + 2  # in digits
        digits = places + magnitude + 4  # more than are shown, with two for a percentage
        if not self.is_rational:  # a rational between the same decimals rounds alike
            numerator, denominator = 2 * floor(self * 10**digits) + 1, 2 * 10**digits
        # ROUND_05UP keeps a trace of what it drops, so the second rounding is still right.
        value = Context(prec=digits, rounding=ROUND_05UP).divide(numerator, denominator)
        with localcontext(Context()):
            return format(value, f"{layout}.{places}{kind}")

    def _sympy_(self) -> Any:
        return as_sympy(element_terms(self.element(self._field), self._field))


def rational(value: int | Fraction, denominator: int = 1) -> Real:
    return Real(fmpq(value.numerator, value.denominator * denominator))


def binary_value(value: Any) -> Real:
    """The exact value of an integer, or of a float of any width: 0.1 is 3602879701896397/2^55."""
    if isinstance(value, Integral):
        return rational(int(value))
    try:
        return rational(*value.as_integer_ratio())
    except (OverflowError, ValueError):
        raise InputError(f"{value} is not a finite number") from None


def from_vector(coordinates: Iterable[int], denominator: int, field: Field) -> Real:
    return Real(fmpq_poly([fmpz(c) for c in coordinates], denominator), field)


def weighted_sum(constant: Real, weights: Sequence[Real], values: Sequence[Real]) -> Real:
    """The rational terms are added inside FLINT, with no `Real` for each."""
    total, others = fmpq(), []
    for weight, value in zip(weights, values, strict=True):
        if value is ZERO:
            continue
        if weight._field is RATIONALS is value._field:
            total += weight._value * value._value
        else:
            others.append(weight if value is ONE else weight * value)
    return sum(others, Real(total + constant._value, constant._field))


def common_denominator(numbers: Iterable[Real], most: int) -> int:
    """The least common denominator, or 0 if that is above `most` or a number is irrational."""
    common = 1
    for number in numbers:
        if not 0 < (common := lcm(common, number.ratio[1])) <= most:
            return 0
    return common


def common_field(numbers: Iterable[Real]) -> Field:
    fields = [number._field for number in numbers if number._field is not RATIONALS]
    return reduce(join, dict.fromkeys(fields), RATIONALS)


def _rational_hash(numerator: int, denominator: int) -> int:
    """Python's hash of a number, without the gcd that making a `Fraction` takes."""
    if denominator == 1:
        return hash(numerator)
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
