"""Theorem 4's representation of a language: the data of formulas (30) and (80)."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from frozendict import frozendict

from oneann.automata.languages.acceptor import State
from oneann.automata.languages.cut_language import CutLanguage
from oneann.automata.languages.language import Image, Intersection, Language, Union, letters
from oneann.automata.languages.letters import Alphabet, WordLike, make_alphabet, outside
from oneann.numbers.intervals import ABOVE_ZERO, BELOW_ONE, BOTTOM, TOP, Cut, Interval
from oneann.numbers.printing import Constants
from oneann.numbers.real import ZERO, Real, common_field
from oneann.support.errors import InputError, located, quoted


class GammaLetter(NamedTuple):
    """A letter of Γ."""

    name: str
    interval: int | None
    """r, from 1 to p, for a letter of Γ_r. None for a contextual letter, one of Γ″."""
    digit: Real
    """α"""
    image: str | None = None
    """h"""


def partition(thresholds: Iterable[Cut]) -> tuple[Interval, ...]:
    """The intervals (40). The first is [0,0] and the last is [1,1]."""
    cuts = sorted({BOTTOM, ABOVE_ZERO, BELOW_ONE, TOP, *thresholds})
    return tuple(Interval(*ends) for ends in pairwise(cuts))


@dataclass(frozen=True, repr=False)
class Representation(Language):
    """It denotes (30) if the letters have images, and (80) if they have none."""

    base: Real
    intervals: tuple[Interval, ...]
    letters: tuple[GammaLetter, ...]
    regular: Language
    """R"""
    alphabet: Alphabet = ()
    """Σ, by default the sorted images; Γ if there are none."""
    constants: Constants = field(default=frozendict(), compare=False)
    control_states: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    """What holds in q0, q1, …, which the letters' names mention: a network's neurons that are on,
    or the values of a model's variables."""
    register: str = field(default="", compare=False)
    """For a model, its real variable in terms of y."""

    def __post_init__(self) -> None:
        images = {letter.image for letter in self.letters if letter.image is not None}
        with located("letters"):
            if not self.gamma:
                raise InputError("there must be at least one letter")
            common_field(self.numbers)
            for letter in self.letters:
                if images and letter.image is None:
                    raise InputError(f"{quoted(letter.name)} has no image, but others have one")
                if letter.interval is not None and not 1 <= letter.interval <= len(self.intervals):
                    raise InputError(
                        f"{quoted(letter.name)} has the interval {letter.interval}, "
                        f"but they run from 1 to {len(self.intervals)}"
                    )
        with located("alphabet"):
            if not images and self.alphabet and self.alphabet != self.gamma:
                raise InputError("only letters with images have an alphabet of their own")
            alphabet = make_alphabet(self.alphabet or sorted(images) or self.gamma)
            if extra := images.difference(alphabet):
                raise outside(extra, alphabet)
        vars(self).update(alphabet=alphabet, regular=self.regular.over(self.gamma))

    @property
    def description(self) -> str:
        return "the representation"

    @cached_property
    def gamma(self) -> Alphabet:
        return make_alphabet(letter.name for letter in self.letters)

    @property
    def digits(self) -> list[Real]:
        return sorted({letter.digit for letter in self.letters})

    @property
    def numbers(self) -> list[Real]:
        return [self.base, *self.digits, *(interval.lower.point for interval in self.intervals)]

    @property
    def morphism(self) -> dict[str, str]:
        """h; empty if there is none."""
        return {letter.name: letter.image for letter in self.letters if letter.image is not None}

    def without_morphism(self) -> "Representation":
        bare = tuple(letter._replace(image=None) for letter in self.letters)
        return replace(self, letters=bare, alphabet=())

    def is_saturated(self, letter: GammaLetter) -> bool:
        """Whether it is in Γσ."""
        return letter.interval in (1, len(self.intervals))

    def is_linear(self, letter: GammaLetter) -> bool:
        """Whether it is in Γλ."""
        return letter.interval is not None and not self.is_saturated(letter)

    def _one_of(self, chosen: Iterable[GammaLetter]) -> Language:
        return letters(self.gamma, (letter.name for letter in chosen))

    @cached_property
    def _block_start(self) -> Language:
        """Γ″·Γλ*"""
        contextual = self._one_of(z for z in self.letters if z.interval is None)
        return contextual + self._one_of(filter(self.is_linear, self.letters)).star()

    @cached_property
    def blocks(self) -> Language:
        """R0 = Γ″·Γλ*·Γσ ∪ Γσ"""
        saturated = self._one_of(filter(self.is_saturated, self.letters))
        return (self._block_start + saturated) | saturated

    @cached_property
    def cut_languages(self) -> tuple[Language, ...]:
        """L_1 … L_p of (32): the words of Γλ*·Γ″ whose saturated value is in each interval."""
        spare = next((z.digit for z in self.letters if not self.is_saturated(z)), ZERO)
        # Letters of Γσ never occur in these words, and digits of their own would add remainders.
        digits = {z.name: spare if self.is_saturated(z) else z.digit for z in self.letters}

        def within(interval: Interval) -> Language:
            ends = zip(interval, (True, False), strict=True)
            bounds = [
                CutLanguage.beside(self.base, digits, cut, upper, self.constants)
                for cut, upper in ends
                if cut not in (BOTTOM, TOP)
            ]
            return Intersection.of([self._block_start.reverse(), *bounds])

        return tuple(map(within, self.intervals))

    @cached_property
    def consistent(self) -> Language:
        """𝓛 of (31): each letter names the interval that the letters before it lead to."""
        tests = [
            language.reverse() + self._one_of(z for z in self.letters if z.interval == r)
            for r, language in enumerate(self.cut_languages, 1)
        ]
        return Union.of(tests).prefix_closed()

    @cached_property
    def encodings(self) -> Language:
        """Formula (80)."""
        return self.regular & ((self.consistent & self.blocks).star() + self.consistent)

    @cached_property
    def formula(self) -> Language:
        """Formula (30), or (80) if there is no morphism."""
        return self.encodings.map(self.morphism, self.alphabet) if self.morphism else self.encodings

    def encode(self, word: WordLike) -> tuple[GammaLetter, ...] | None:
        """A word of (80) that h maps to this one, or None if the word is rejected."""
        by_name, inner = dict(zip(self.gamma, self.letters, strict=True)), self.encodings
        paths: dict[State, tuple[GammaLetter, ...]] = {inner.initial_state(): ()}
        for letter in (self.alphabet[i] for i in self.letter_numbers(word)):
            choices = (
                self.formula.preimages[letter] if isinstance(self.formula, Image) else [letter]
            )
            paths = {
                inner.next_state(state, choice): (*path, by_name[choice])
                for state, path in paths.items()
                if state is not None
                for choice in choices
            }
        return next((p for s, p in paths.items() if s is not None and inner.is_accepting(s)), None)

    def initial_state(self) -> State:
        return self.formula.initial_state()

    def next_state(self, state: State, letter: str) -> State:
        return self.formula.next_state(state, letter)

    def is_accepting(self, state: State) -> bool:
        return self.formula.is_accepting(state)

    @property
    def operands(self) -> tuple[Language, ...]:
        return (self.formula,)

    def __repr__(self) -> str:
        return (
            f"<Representation: base {self.base}, {len(self.intervals)} intervals, "
            f"{len(self.letters):,} letters>"
        )
