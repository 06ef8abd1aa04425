"""Cut languages, formula (21), read forwards and backwards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from frozendict import frozendict

from oneann.languages.acceptor import State
from oneann.languages.language import Expression, Language
from oneann.languages.words import Alphabet, make_alphabet
from oneann.numbers.intervals import ABOVE, AT, BELOW, Cut
from oneann.numbers.printing import NO_CONSTANTS, Constants
from oneann.numbers.real import ZERO, Real, common_field
from oneann.numbers.syntax import NumberLike, number, resolve_constants
from oneann.support.errors import InputError, located

COMPARISONS = {
    "below": (BELOW, False),
    "at_most": (ABOVE, False),
    "at_least": (BELOW, True),
    "above": (ABOVE, True),
}
"""The side of the threshold on which the cut lies, and whether the words above it belong."""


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


@dataclass(frozen=True, init=False)
class CutLanguage(Language):
    """The words z_1…z_n whose value Σ digits[z_k]·base^−k is on one side of a threshold.

    Give one of `below`, `above`, `at_most` and `at_least`. `digits` maps letters to numbers; a
    list of numbers names each letter after its digit.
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
            raise InputError("a cut language needs exactly one of below, above, at_most, at_least")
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
        [name] = (name for name, sides in COMPARISONS.items() if sides == (cut.side, upper))
        return cls(base, digits, constants=constants, **{name: cut.point})

    @property
    def cut(self) -> Cut:
        return Cut(self.threshold, COMPARISONS[self.comparison][0])

    @property
    def keeps_upper_side(self) -> bool:
        return COMPARISONS[self.comparison][1]

    @cached_property
    def value_range(self) -> tuple[Real, Real]:
        return finite_range(self.base, self.digits.values())

    def admits(self, value: Real) -> bool:
        return (Cut(value, AT) > self.cut) == self.keeps_upper_side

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

    def reverse(self) -> Language:
        return ReversedCut(self.alphabet, self)


@dataclass(frozen=True)
class ReversedCut(Expression):
    """L^R for a cut language L. Its state is the value of the word so far."""

    forwards: CutLanguage

    def initial_state(self) -> State:
        return ZERO

    def next_state(self, state: State, letter: str) -> State:
        return (state + self.forwards.digits[letter]) / self.forwards.base

    def is_accepting(self, state: State) -> bool:
        return self.forwards.admits(state)

    def reverse(self) -> Language:
        return self.forwards
