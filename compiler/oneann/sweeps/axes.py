"""The values that constants take in a sweep. All are exact."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import islice
from math import prod
from typing import TypeAlias

from oneann.frontend.nir_step import RESETS
from oneann.numbers.lookalikes import check_one_number, check_whole_ends
from oneann.numbers.real import Real
from oneann.numbers.syntax import NumberLike, number, split_numbers
from oneann.support.errors import InputError, located, quoted, too_large

MAX_SWEEP_POINTS = 250_000

Values: TypeAlias = str | Iterable[NumberLike]
"""Numbers, or the text `a,b,c`, `1..200` or `LOW:HIGH:COUNT`."""

Point = tuple[str, ...]
"""A value of each varied constant, spelt by `spelt`. So it is cheap to compare, send and save."""

_FOR_A_RANGE = "use LOW:HIGH:COUNT, or 1..20 for integers"


def read_axes(vary: Mapping[str, Values]) -> dict[str, list[Real]]:
    """For each constant, its distinct values in ascending order."""
    if not vary:
        raise InputError("a sweep needs a constant to vary")
    axes: dict[str, list[Real]] = {}
    for name, values in vary.items():
        if not isinstance(name, str) or not re.sub(r"(\[[0-9]+\]){1,2}$", "", name).isidentifier():
            raise InputError(f"{quoted(name)} cannot name a constant")
        with located(name):
            words = values.split(",") if isinstance(values, str) else ()
            if name == "reset" and any(word.strip().lower() in RESETS for word in words):
                raise InputError(
                    "a sweep varies numbers: run one for each reset, with --set reset=…"
                )
            axes[name] = sorted(set(_read_values(values, prod(map(len, axes.values())))))
    return axes


def check_points(count: int) -> None:
    if count > MAX_SWEEP_POINTS:
        raise too_large("the number of points in the sweep", MAX_SWEEP_POINTS)


def _read_values(values: Values, times: int) -> list[Real]:
    """Each value makes `times` points."""
    if isinstance(values, str):
        if re.search("[0-9],0[0-9]", values):
            raise InputError(f"{quoted(values)} has a decimal comma: write a point, as in 0.05")
        numbers = [x for item in split_numbers(values) for x in _read_item(item.strip(), times)]
    elif isinstance(values, Iterable):
        check_points(times * len(listed := list(islice(values, MAX_SWEEP_POINTS + 1))))
        numbers = list(map(_value, listed))
    else:
        numbers = [number(values)]
    if not numbers:
        raise InputError("there are no values")
    check_points(times * len(numbers))
    return numbers


def _read_item(text: str, times: int) -> list[Real]:
    if ".." in text:
        ends = [_whole(x) for x in re.split(r"\.\.+", check_whole_ends(text, _FOR_A_RANGE))]
        if len(ends) != 2 or ends[0] is None or ends[1] is None:
            raise InputError(f"{quoted(text)} needs two integers; or write LOW:HIGH:COUNT")
        check_points(times * (abs(ends[1] - ends[0]) + 1))
        return [number(i) for i in range(min(ends[0], ends[1]), max(ends[0], ends[1]) + 1)]
    if ":" not in text:
        return [_value(text)]
    *bounds, last = text.split(":")
    if len(bounds) != 2 or (count := _whole(last)) is None or count < 2:
        raise InputError(
            f"{quoted(text)} is not LOW:HIGH:COUNT, where COUNT is the number of values, 2 or more"
        )
    check_points(times * count)
    low, high = map(_value, bounds)
    step = (high - low) / (count - 1)
    return [low + i * step for i in range(count)]


def _value(value: NumberLike) -> Real:
    return number(check_one_number(value, _FOR_A_RANGE) if isinstance(value, str) else value)


def _whole(text: str) -> int | None:
    value = _value(text)
    is_whole = value.is_rational and value.as_fraction().denominator == 1
    return value.as_fraction().numerator if is_whole else None


def between(low: Real, high: Real) -> Real:
    """The roundest decimal in the middle third. Between integers it is an integer, if one fits."""
    middle, reach = (low + high) / 2, (high - low) / 6
    unit = Fraction(1)
    while unit < high - low:
        unit *= 10
    while abs((rounded := number(round(middle / unit) * unit)) - middle) > reach:
        unit /= 10
    return rounded
