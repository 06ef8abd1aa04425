"""Numbers as text that reads back exactly, in terms of named constants where there are some."""

from collections.abc import Iterable, Mapping
from itertools import count
from types import MappingProxyType

from oneann.numbers.field import Field, Root
from oneann.numbers.notation import (
    Names,
    Summands,
    decimal_text,
    element_terms,
    element_text,
    root_text,
)
from oneann.numbers.real import Real
from oneann.numbers.roots import root_value

Constants = Mapping[str, Real]
NO_CONSTANTS: Constants = MappingProxyType({})

_MOST_DECIMALS = 30
"""A longer decimal is harder to read than its fraction."""
_PLAIN_LENGTH = 7
"""A fraction as short as 123/456 needs no decimal beside it."""


def show(number: Real, constants: Constants = NO_CONSTANTS) -> str:
    if number.is_rational:
        return str(number)
    field = number.field
    return element_text(number.element(field), field, _names(field, constants))


def decimal(number: Real, digits: int = 6) -> str:
    """About that many significant digits, for the eye. `format` rounds exactly."""
    return decimal_text(*number.approximation(4 * digits + 8), digits)


def show_with_decimal(number: Real, constants: Constants = NO_CONSTANTS) -> str:
    text = show(number, constants)
    plain = number.is_rational and len(text) <= _PLAIN_LENGTH
    return text if plain else f"{text} ≈ {decimal(number)}"


def with_named_roots(
    numbers: Iterable[Real], constants: Constants, stem: str = "r"
) -> dict[str, Real]:
    """The constants, and a new one for each `root(…)` that the numbers would otherwise repeat."""
    named = dict(constants)
    for number in dict.fromkeys(n for n in numbers if not n.is_rational):
        factors = {factor for _, monomial in terms(number, named) for factor, _ in monomial}
        for root in sorted(factor for factor in factors if isinstance(factor, Root)):
            if root_text(root, named).startswith("root"):
                names = (f"{stem}{i}" for i in count(1))
                named[next(name for name in names if name not in named)] = root_value(root)
    return named


def terms(number: Real, constants: Constants) -> Summands:
    """The number as a rational combination of monomials."""
    field = number.field
    return element_terms(number.element(field), field, _names(field, constants))


def _names(field: Field, constants: Constants) -> Names:
    usable = tuple(
        (name, value.element(field))
        for name, value in constants.items()
        if not value.is_rational and set(value.field.roots) <= set(field.roots)
    )
    return Names(usable, frozenset(constants))


def spelt(value: Real) -> str:
    """Exact text: a decimal if it ends, because spreadsheets take 1/2 for a date."""
    if value.is_rational and (fraction := value.as_fraction()).denominator > 1:
        scaled = abs(fraction) * 10**_MOST_DECIMALS
        if scaled.denominator == 1 and abs(fraction) < 10**_MOST_DECIMALS:
            whole, decimals = divmod(scaled.numerator, 10**_MOST_DECIMALS)
            return f"{'-' * (fraction < 0)}{whole}.{decimals:0{_MOST_DECIMALS}}".rstrip("0")
    return show(value)
