"""Reading numbers and named constants, from text and from Python's own numbers."""

import re
from collections.abc import Mapping
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise
from numbers import Rational
from numbers import Real as PythonReal
from typing import Any, TypeAlias

from oneann.numbers.bounded import FloatError, checked, from_decimal
from oneann.numbers.formula import FUNCTIONS, NAME, check_exponents, evaluate, names_used
from oneann.numbers.intervals import ABOVE, BELOW, Cut, Interval
from oneann.numbers.printing import NO_CONSTANTS, Constants
from oneann.numbers.real import Real, rational
from oneann.support.errors import InputError, located, quoted

NumberLike: TypeAlias = Any
"""An `int`, `Fraction`, `Decimal`, `str`, `Real` or sympy number."""

_PLAIN = re.compile(r"(-?[0-9]{1,300})(?:/([1-9][0-9]{0,600})|\.([0-9]{1,300}))?")
"""Most weights, read without the parser. `int` takes 640 digits however Python is set up."""


def number(value: NumberLike, constants: Constants = NO_CONSTANTS) -> Real:
    """The exact value of an `int`, `Fraction`, `Decimal`, `str` or sympy number."""
    if isinstance(value, Real):
        return value
    if isinstance(value, str):
        if plain := _PLAIN.fullmatch(value):
            whole, denominator, places = plain.groups("")
            return rational(int(whole + places), int(denominator or 10 ** len(places)))
        return evaluate(value, constants)
    if isinstance(value, bool):
        raise InputError(f"{str(value).lower()} is not a number")
    if isinstance(value, int | Rational):
        return checked(rational(int(value.numerator), int(value.denominator)))
    if isinstance(value, Decimal):
        return from_decimal(value)
    if type(value).__module__.startswith("sympy.") and hasattr(value, "is_Rational"):
        from oneann.numbers.symbolic import from_sympy  # it loads sympy

        return from_sympy(value)
    if isinstance(value, PythonReal):  # a float of any width, NumPy's too
        raise FloatError(value)
    raise InputError(f"expected a number, got {quoted(value)}")


def split_numbers(text: str) -> list[str]:
    """At the commas that are outside all brackets."""
    depths = accumulate((c == "(") - (c == ")") for c in text)
    commas = [i for i, depth in enumerate(depths) if text[i] == "," and not depth]
    return [text[start + 1 : end] for start, end in pairwise([-1, *commas, len(text)])]


def split_interval(text: str) -> list[str]:
    """The text of its two ends."""
    ends = [end.strip() for end in split_numbers(text[1:-1])]
    if len(ends) != 2 or text[0] not in "[(" or text[-1] not in ")]":
        raise InputError(f'{quoted(text)} is not an interval such as "[1/2, 1)"')
    return ends


def read_interval(text: str, constants: Constants = NO_CONSTANTS) -> Interval:
    """The inverse of `Interval.show`."""
    ends = split_interval(text)
    with located(quoted(text)):
        low, high = (number(end, constants) for end in ends)
    return Interval(
        Cut(low, BELOW if text[0] == "[" else ABOVE), Cut(high, ABOVE if text[-1] == "]" else BELOW)
    )


def in_order_of_use(uses: Mapping[str, set[str]]) -> list[str]:
    """Each constant after those that it uses."""
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        _, cycle = error.args
        raise InputError(f"constants: {cycle[0]} is defined by itself") from None


def _why_not_a_name(name: str) -> str | None:
    if name == "x":
        return "it is the unknown in root(x^2 - 2); choose another name, such as x0"
    if name in FUNCTIONS:
        return "it is a function; choose another name"
    return None if re.fullmatch(NAME, name) else "write a name such as leak or leak_2"


def resolve_constants(definitions: Mapping[str, NumberLike]) -> dict[str, Real]:
    """Constants may use each other, in any order."""
    uses = {}
    for name, value in definitions.items():
        if cause := _why_not_a_name(str(name)):
            raise InputError(f"constants: {quoted(name)} cannot name a constant: {cause}")
        text = value if isinstance(value, str) else ""
        with located(f"constants.{name}"):
            check_exponents(text, definitions)
        uses[name] = names_used(text, definitions)
    values: dict[str, Real] = {}
    for name in in_order_of_use(uses):
        with located(f"constants.{name}"):
            values[name] = number(definitions[name], values)
    return {name: values[name] for name in definitions}
