"""One expansion: how it is written, and its value."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oneann.languages.cut_language import read_base
from oneann.numbers.printing import NO_CONSTANTS
from oneann.numbers.real import ZERO, Real
from oneann.numbers.syntax import NumberLike, number
from oneann.support.errors import InputError, quoted

Digits = tuple[Real, ...]

_DIGIT = r"[0-9]|\[[^\]]*\]"
_EXPANSION = rf"((?:{_DIGIT})*)(?:\(((?:{_DIGIT})+)\)(?:\^[ωw])?)?"


def spelt(digits: Digits, beside: Digits = ()) -> str:
    """`0110`, or `[1/2][-1]` if one of these digits or of those beside them is longer."""
    names = {digit: str(digit) for digit in {*digits, *beside}}
    form = "{}" if all(len(name) == 1 for name in names.values()) else "[{}]"
    return "".join(form.format(names[digit]) for digit in digits)


class Expansion(NamedTuple):
    """preperiod·(period)^ω. With no period, `preperiod` is just the first digits."""

    preperiod: Digits
    period: Digits
    eventually_periodic: bool | None

    def __str__(self) -> str:
        start, period = spelt(self.preperiod, self.period), spelt(self.period, self.preperiod)
        return f"{start}({period})^ω" if period else f"{start}…"


def read_expansion(text: str) -> tuple[Digits, Digits]:
    """The preperiod and the period of `011`, `00(010)` or `[1/2]([-1]0)^ω`."""
    if not (match := re.fullmatch(_EXPANSION, "".join(text.split()))):
        raise InputError(f"{quoted(text)} is not an expansion such as 011, 00(010) or [1/2]([-1]0)")
    preperiod, period = (
        tuple(number(digit.strip("[]")) for digit in re.findall(_DIGIT, part))
        for part in match.groups("")
    )
    return preperiod, period


def expansion_value(
    base: NumberLike, digits: Iterable[NumberLike], period: Iterable[NumberLike] = ()
) -> Real:
    """The value of the digits, then of the period repeated for ever: formulas (7), (9) and (10)."""
    inverse = 1 / read_base(base, NO_CONSTANTS)

    def before(word: Sequence[Real], value: Real) -> Real:
        for digit in reversed(word):
            value = (value + digit) * inverse
        return value

    repetend = list(map(number, period))
    point = before(repetend, ZERO) / (1 - inverse ** len(repetend)) if repetend else ZERO
    return before(list(map(number, digits)), point)
