"""Constants, each of which has one value or is any one value in a range."""

import re
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from frozendict import frozendict

from oneann.machines.programs.program import Range
from oneann.numbers.formula import names_used
from oneann.numbers.lookalikes import PLUS_MINUS, SavedText, check_one_number, range_ends
from oneann.numbers.printing import NO_CONSTANTS, Constants, show
from oneann.numbers.real import Real
from oneann.numbers.syntax import in_order_of_use, number, resolve_constants
from oneann.support.errors import InputError, located, quoted

Definition: TypeAlias = str | Mapping[str, str]
"""As a file has it: the text of a number, or a table with the texts `from` and `to`."""

_SAVED_PLUS_MINUS = re.compile(r"\+/?[-−]|±")
"""In a file with a `format` line, the other spellings are a plus and a minus."""
_TOLERANCE = re.compile(rf"(?:{_SAVED_PLUS_MINUS.pattern})\s*+[0-9.][-0-9./eE%\s]*+$")


class Resolved(NamedTuple):
    fixed: Constants
    ranges: Mapping[str, Range]
    formulas: Mapping[str, str]
    """The constants that depend on a range. Each comes after the ones that it reads."""


def number_text(value: Any) -> str:
    """Text that reads back as this number. A decimal stays as it was typed."""
    if isinstance(value, str):
        return value
    exact = number(value)
    return str(value) if isinstance(value, Decimal) else show(exact)


def is_range(value: Any) -> bool:
    return isinstance(value, Range | Mapping)


def definition(value: Any) -> Definition:
    """From a number, a `Range`, a table with `from` and `to`, or text such as `0.9+-0.001`."""
    if isinstance(value, Range):
        value = {"from": value.low, "to": value.high}
    if isinstance(value, Mapping):
        if set(value) != {"from", "to"}:
            raise InputError('a range has the keys "from" and "to", and no others')
        ends = {key: number_text(value[key]) for key in ("from", "to")}
        return frozendict({k: check_one_number(x, "an end is one number") for k, x in ends.items()})
    text = number_text(value)
    match (_SAVED_PLUS_MINUS if isinstance(text, SavedText) else PLUS_MINUS).split(text):
        case [centre, radius] if centre.strip() and radius.strip():
            if radius.rstrip().endswith("%"):  # of the centre's size, for it may be negative
                radius = f"sqrt(({centre})^2)*({radius.rstrip()[:-1]})/100"
            kind = SavedText if isinstance(text, SavedText) else str
            low, high = (kind(f"{centre} {sign} ({radius})") for sign in "-+")
            return frozendict({"from": low, "to": high})
    low, high = range_ends(text) or ("LOW", "HIGH")
    table = f"{{ from = {low}, to = {high} }}"
    return check_one_number(text, f"write CENTRE+-RADIUS, as in 0.9+-0.01, or in a file {table}")


def looks_like_a_range(value: Any) -> bool:
    """Whether it ends in a tolerance, as `0.9+-0.01` does, which as a number would be 0.89."""
    return isinstance(value, str) and bool(_TOLERANCE.search(value))


def converted(
    key: str, table: Mapping[str, Any], convert: Callable[[Any], Any]
) -> Mapping[str, Any]:
    """Each value of a table, so that an error can name its key."""
    values = {}
    for name, value in table.items():
        with located(f"{key}.{name}"):
            values[name] = convert(value)
    return frozendict(values)


def names_in(values: Iterable[Any], names: Collection[str]) -> set[str]:
    """Those of the names that the texts of numbers read, in lists and tables too."""
    texts: set[str] = set()
    pending = list(values)
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            texts.add(value.replace("..", " "))
        elif isinstance(value, Mapping | list | tuple):
            pending += value.values() if isinstance(value, Mapping) else value
    return set().union(*(names_used(text, names) for text in texts))


def parse_constant(value: Any, known: Constants = NO_CONSTANTS) -> Real | Range:
    """The value of what `--set` gives. A range that holds one number is that number."""
    written = definition(value)
    if isinstance(written, str):
        return number(written, known)
    low, high = number(written["from"], known), number(written["to"], known)
    if low > high:
        raise InputError(f"the range from {quoted(low)} to {quoted(high)} is empty")
    return low if low == high else Range(low, high)


def resolve(definitions: Mapping[str, Definition]) -> Resolved:
    """Constants may use each other, in any order. The ends of a range must have one value."""
    if not any(map(is_range, definitions.values())):
        return Resolved(resolve_constants(definitions), {}, {})
    resolve_constants(dict.fromkeys(definitions, 0))  # checks the names
    uses = {name: names_in([value], definitions) for name, value in definitions.items()}
    fixed: dict[str, Real] = {}
    ranges: dict[str, Range] = {}
    formulas: dict[str, str] = {}
    for name in in_order_of_use(uses):
        with located(f"constants.{name}"):
            written = definitions[name]
            if isinstance(written, str) and not uses[name] <= fixed.keys():
                formulas[name] = written
                continue
            check_fixed(written, Resolved(fixed, ranges, formulas))
            if isinstance(value := parse_constant(written, fixed), Range):
                ranges[name] = value
            else:
                fixed[name] = value
    return Resolved(fixed, {name: ranges[name] for name in definitions if name in ranges}, formulas)


def varying_names(value: Any, constants: Resolved) -> list[str]:
    """The constants that it mentions which have a range, or depend on one."""
    if not constants.ranges:
        return []
    return sorted(names_in([value], ChainMap(constants.ranges, constants.formulas)))  # type: ignore[arg-type]


def check_fixed(value: Any, constants: Resolved) -> None:
    if names := varying_names(value, constants):
        raise InputError(f"this needs one value, and {quoted(names[0])} has a range")
