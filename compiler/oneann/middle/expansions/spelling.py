"""Digits and expansions as they are typed and written, and the value of an expansion."""

import re
from collections.abc import Iterable, Sequence
from math import ceil

from oneann.automata.languages.cut_language import read_base
from oneann.numbers.printing import NO_CONSTANTS, Constants, show
from oneann.numbers.real import ZERO, Real, common_field, rational
from oneann.numbers.syntax import NumberLike, number, split_numbers
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_LETTERS

Digits = tuple[Real, ...]

_DIGIT = r"[0-9β]|\[[^\]]*\]"
_FOR_EVER = r"\^?(?:ω|w|omega|∞)"
_EXPANSION = rf"((?:{_DIGIT})*?)(?:\(((?:{_DIGIT})+)\)(?:{_FOR_EVER})?|({_DIGIT}){_FOR_EVER})?"


def beside_base(value: NumberLike, base: Real) -> Real:
    """A number in which `beta` or `β` is the base."""
    return number(value, {"beta": base})


def read_digits(given: Iterable[NumberLike] | None, base: Real) -> Digits:
    """In ascending order, from numbers or from text such as `-1..1, 1/beta`.

    None gives 0 to ⌈|β|⌉ − 1.
    """
    items = _split_digits(given) if isinstance(given, str) else given
    digits: set[Real] = set()
    for item in _whole_digits(0, ceil(abs(base)) - 1) if items is None else items:
        if isinstance(item, str) and ".." in item:
            digits.update(_digit_range(item, base))
        else:
            digits.add(beside_base(item, base))
        _check_count(len(digits))
    if not digits:
        raise InputError("there must be at least one digit")
    return tuple(sorted(digits))


def _split_digits(text: str) -> list[str]:
    """Only commas part digits, since `0 -1` and `10` are numbers too."""
    text = re.sub(r"^[{\[](.*)[}\]]$", r"\1", text.strip())
    *items, last = split_numbers(text)
    unparted = re.fullmatch(r"[-−]?[0-9]{2,}|[0-9]+-[0-9]+", last) or len(last.split()) > 1
    if unparted and not items and ".." not in last:
        raise InputError(
            f"{quoted(text)} could be one digit or several: write 0,1 or 0..9 for several, "
            "and put a comma after a single one"
        )
    return [*items, last] if last.strip() else items


def _digit_range(text: str, base: Real) -> list[Real]:
    ends = [beside_base(end, base) for end in re.split(r"\.{2,3}", text) if end.strip()]
    if len(ends) != 2 or any(end % 1 for end in ends) or ends != sorted(ends):
        raise InputError(f"{quoted(text)} is no range: write two whole numbers, as in 0..9")
    return _whole_digits(*map(int, ends))


def _whole_digits(first: int, last: int) -> list[Real]:
    _check_count(last - first + 1)
    return [rational(digit) for digit in range(first, last + 1)]


def _check_count(digits: int) -> None:
    if digits > MAX_LETTERS:
        raise too_large("the number of different digits", MAX_LETTERS)


def written(value: Real, constants: Constants) -> str:
    """In terms of the constants, even if the number was given without them."""
    if value.is_rational:
        return str(value)
    field = common_field([*constants.values(), value])
    return show(Real(value.element(field), field), constants)


def spelt(digits: Digits, beside: Digits = (), constants: Constants = NO_CONSTANTS) -> str:
    """`0110`, or `[1/2][-1]` if one of these digits or of those beside them is longer."""
    names = {digit: written(digit, constants) for digit in {*digits, *beside}}
    if not all(len(name) == 1 for name in names.values()):
        names = {digit: f"[{name}]" for digit, name in names.items()}
    return "".join(map(names.__getitem__, digits))


def read_expansion(text: str) -> tuple[list[str], list[str]]:
    """The preperiod and the period of `011`, `00(010)`, `01^ω` or `[1/2]([-1]0)^ω`."""
    compact = re.sub(r"(\[[^\]]*\])|\s+", r"\1", text)
    if not (match := re.fullmatch(_EXPANSION, compact)):
        raise InputError(
            f"{quoted(text)} is not an expansion such as 011, 00(010), 01^ω or [1/2]([-1]0)"
        )
    preperiod, period = (
        [digit.strip("[]") for digit in re.findall(_DIGIT, part)]
        for part in (match[1], match[2] or match[3] or "")
    )
    return preperiod, period


def expansion_value(
    base: NumberLike, digits: Iterable[NumberLike], period: Iterable[NumberLike] = ()
) -> Real:
    """The value of the digits, then of the period repeated for ever: formulas (7), (9) and (10)."""
    beta = read_base(base, NO_CONSTANTS)
    inverse = 1 / beta

    def before(word: Sequence[Real], value: Real) -> Real:
        for digit in reversed(word):
            value = (value + digit) * inverse
        return value

    repetend = [beside_base(digit, beta) for digit in period]
    point = before(repetend, ZERO) / (1 - inverse ** len(repetend)) if repetend else ZERO
    return before([beside_base(digit, beta) for digit in digits], point)
