"""Arithmetic on what users give, which refuses a number before it is too long to work with."""

from decimal import Decimal

from oneann.numbers.field import check_length
from oneann.numbers.real import ONE, Real, rational
from oneann.numbers.roots import radical
from oneann.support.errors import InputError, too_large
from oneann.support.limits import MAX_NUMBER_BITS


class FloatError(InputError, TypeError):
    def __init__(self, value: object) -> None:
        super().__init__(
            f'the float {value!s} is not exact: write it as a string, such as "0.1" or "1/3", '
            "or as a Fraction"
        )


def checked(value: Real) -> Real:
    check_length(value.bits, value.field.degree)
    return value


def power(base: Real, exponent: Real) -> Real:
    if not exponent.is_rational:
        raise InputError("an exponent must be rational, for weights must be algebraic")
    fraction = exponent.as_fraction()
    if not base and fraction < 0:
        raise InputError("division by zero")
    if abs(fraction.numerator) > MAX_NUMBER_BITS:
        raise too_large("the exponent", MAX_NUMBER_BITS)
    if fraction.denominator > 1:
        base = radical(base, fraction.denominator)
    factor, result = base if fraction >= 0 else base.inverse(), ONE
    for bit in f"{abs(fraction.numerator):b}":  # by squaring, with a check at every step
        result = checked(result * result * factor if bit == "1" else result * result)
    return result


def read_decimal(text: str) -> Decimal:
    try:
        return Decimal(text)
    except ArithmeticError:
        raise too_large("the exponent", MAX_NUMBER_BITS) from None


def from_decimal(value: Decimal) -> Real:
    if not value.is_finite():
        raise InputError(f"{value} is not a finite number")
    check_length(max(abs(value.adjusted()), len(value.as_tuple().digits)))
    return checked(rational(*value.as_integer_ratio()))
