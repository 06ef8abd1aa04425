"""Cut languages, formula (21), read forwards and backwards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from frozendict import frozendict

from oneann.automata.languages.acceptor import State
from oneann.automata.languages.language import Expression, Language
from oneann.automata.languages.letters import Alphabet, make_alphabet
from oneann.numbers.intervals import ABOVE, AT, BELOW, Cut, Interval
from oneann.numbers.printing import NO_CONSTANTS, Constants, show
from oneann.numbers.real import ZERO, Real, common_field
from oneann.numbers.syntax import NumberLike, number, resolve_constants
from oneann.support.errors import InputError, counted, located

COMPARISONS = {
    "below": [(BELOW, False)],
    "at_most": [(ABOVE, False)],
    "equal": [(BELOW, True), (ABOVE, False)],
    "at_least": [(BELOW, True)],
    "above": [(ABOVE, True)],
}
"""For each cut: the side of the threshold on which it lies, and whether the words above belong."""


class HalfLine(NamedTuple):
    """The numbers above a cut, or else those below it."""

    cut: Cut
    is_upper: bool

    def mapped(self, slope: Real, offset: Real) -> "HalfLine":
        return HalfLine(self.cut.mapped(slope, offset), self.is_upper == (slope > 0))


def within(values: Interval, half_lines: Iterable[HalfLine]) -> Interval:
    """The part of the values that lies in every half-line."""
    for cut, is_upper in half_lines:
        values = values.meet(values._replace(lower=cut) if is_upper else values._replace(upper=cut))
    return values


def read_base(base: NumberLike, constants: Constants) -> Real:
    with located("base"):
        value = number(base, constants)
        if abs(value) <= 1:
            raise InputError(f"a base needs an absolute value above 1, not {value}")
    return value


def infinite_range(base: Real, digits: Iterable[Real]) -> tuple[Real, Real]:
    """The least and greatest values of infinite expansions."""
    low, *_, high = sorted([*digits] * 2)
    if base > 0:
        return low / (base - 1), high / (base - 1)
    return (high * base + low) / (base * base - 1), (low * base + high) / (base * base - 1)


def finite_range(base: Real, digits: Iterable[Real]) -> tuple[Real, Real]:
    """μ and ν of Lemma 1: the infimum and supremum of the values of finite expansions."""
    digits = list(digits)
    candidates = [ZERO, *infinite_range(base, digits), min(digits) / base, max(digits) / base]
    return min(candidates), max(candidates)


@dataclass(frozen=True, init=False, repr=False)
class CutLanguage(Language):
    """The words z_1…z_n whose value Σ digits[z_k]·base^−k compares so with a threshold.

    Give one of `below`, `at_most`, `equal`, `at_least` and `above`. `digits` maps letters to
    numbers; a list of numbers names each letter after its digit.
    """

    alphabet: Alphabet
    base: Real
    digits: Mapping[str, Real]
    comparison: str
    threshold: Real
    constants: Constants = field(compare=False, repr=False)

    def __init__(
        self,
        base: NumberLike,
        digits: Mapping[Any, NumberLike] | Iterable[NumberLike],
        *,
        constants: Mapping[str, NumberLike] = frozendict(),
        **comparison: NumberLike,
    ) -> None:
        if len(comparison) != 1 or comparison.keys() - COMPARISONS.keys():
            raise InputError(f"a cut language needs exactly one of {', '.join(COMPARISONS)}")
        [(relation, threshold)] = comparison.items()
        known = frozendict(resolve_constants(constants))
        if not isinstance(digits, Mapping):
            digits = {str(digit).replace(" ", "").replace(",", ";"): digit for digit in digits}
        with located("digits"):
            alphabet = make_alphabet(digits)
            if not alphabet:
                raise InputError("there must be at least one digit")
            values = [number(digit, known) for digit in digits.values()]
        with located(relation):
            threshold = number(threshold, known)
        vars(self).update(
            alphabet=alphabet,
            base=read_base(base, known),
            digits=frozendict(zip(alphabet, values, strict=True)),
            comparison=relation,
            threshold=threshold,
            constants=known,
        )
        common_field([self.base, threshold, *values])

    @classmethod
    def beside(
        cls,
        base: Real,
        digits: Mapping[str, Real],
        cut: Cut,
        upper: bool,
        constants: Constants = NO_CONSTANTS,
    ) -> "CutLanguage":
        """The words whose value is above the cut, or else below it."""
        [name] = (name for name, sides in COMPARISONS.items() if sides == [(cut.side, upper)])
        return cls(base, digits, constants=constants, **{name: cut.point})

    @property
    def description(self) -> str:
        return "the cut language"

    @cached_property
    def half_lines(self) -> list[HalfLine]:
        """A word belongs if its value is in each. Only `equal` has two."""
        sides = COMPARISONS[self.comparison]
        return [HalfLine(Cut(self.threshold, side), is_upper) for side, is_upper in sides]

    @cached_property
    def value_range(self) -> tuple[Real, Real]:
        return finite_range(self.base, self.digits.values())

    def admits(self, value: Real) -> bool:
        return all((Cut(value, AT) > cut) == is_upper for cut, is_upper in self.half_lines)

    def initial_state(self) -> State:
        """The remainder, held near the range of values, and the sign of base^n."""
        return self.threshold, 1

    def next_state(self, state: State, letter: str) -> State:
        remainder, sign = state
        low, high = self.value_range
        remainder = self.base * remainder - self.digits[letter]
        remainder = low - 1 if remainder < low else high + 1 if remainder > high else remainder
        return remainder, sign * self.base.sign()

    def is_accepting(self, state: State) -> bool:
        remainder, sign = state
        return self.admits(self.threshold - remainder * sign)

    def __repr__(self) -> str:
        relation = f"{self.comparison.replace('_', ' ')} {show(self.threshold, self.constants)}"
        base, digits = show(self.base, self.constants), counted(len(self.digits), "digit")
        return f"<CutLanguage: {relation} in base {base}, {digits}>"

    def reverse(self) -> Language:
        return ReversedCut(self.alphabet, self)


@dataclass(frozen=True, repr=False)
class ReversedCut(Expression):
    """L^R for a cut language L. Its state is the value of the word so far."""

    forwards: CutLanguage

    @property
    def description(self) -> str:
        return "the reversed cut language"

    def initial_state(self) -> State:
        return ZERO

    def next_state(self, state: State, letter: str) -> State:
        return (state + self.forwards.digits[letter]) / self.forwards.base

    def is_accepting(self, state: State) -> bool:
        return self.forwards.admits(state)

    def reverse(self) -> Language:
        return self.forwards
