"""Languages, and the expressions that their operators build.

An expression's state is its Brzozowski derivative, so membership needs no automaton to be built.
A letter costs at most one step of each part for each state that the part may be in.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten
from typing import Any, Self

from frozendict import frozendict

from oneann.automata.languages.acceptor import Acceptor, State
from oneann.automata.languages.letters import Alphabet, WordLike, as_name, make_alphabet, outside
from oneann.support.display import Displayable
from oneann.support.errors import InputError, listed, too_large
from oneann.support.limits import MAX_NESTING, MAX_PATTERN_SIZE


class Language(Acceptor, Displayable):
    """An immutable language over an alphabet: what every source is.

    `|`, `&`, `-`, `~` and `+` are union, intersection, difference, complement and concatenation.
    """

    @property
    def description(self) -> str:
        """What a message calls it: "the pattern", "the DFA", "the network"."""
        return "the language"

    @property
    def operands(self) -> tuple["Language", ...]:
        return ()

    @property
    def can_widen(self) -> bool:
        """A pattern that was given no alphabet takes that of what it is combined with."""
        return False

    def __or__(self, other: "Language") -> "Language":
        return Union.of([self, other])

    def __and__(self, other: "Language") -> "Language":
        return Intersection.of([self, other])

    def __add__(self, other: "Language") -> "Language":
        return Concatenation.of([self, other])

    def __sub__(self, other: "Language") -> "Language":
        alphabet = common_alphabet([self, other])
        return self & ~other.over(alphabet)

    def __invert__(self) -> "Language":
        if self.can_widen:
            raise InputError("a complement needs an alphabet: give the pattern one")
        return Complement(self.alphabet, self)

    def repeat(self, least: int, most: int | None = None) -> "Language":
        """From `least` to `most` words of the language in a row; None is no bound."""
        return Repetition(self.alphabet, self, least, most)

    def star(self) -> "Language":
        return self.repeat(0)

    def reverse(self) -> "Language":
        return Reversal(self.alphabet, self)

    def prefix_closed(self) -> "Language":
        """S^Pref: the largest prefix-closed subset of S ∪ Γ ∪ {ε}."""
        return PrefixClosed(self.alphabet, self.over(self.alphabet))

    def map(self, morphism: Mapping[Any, Any], alphabet: WordLike | None = None) -> "Language":
        """The image under a letter-to-letter morphism, over the images unless told otherwise."""
        return Image.of(self, morphism, alphabet)

    def over(self, alphabet: Alphabet) -> "Language":
        """The same words, with this alphabet in this order."""
        if alphabet == self.alphabet and not self.can_widen:
            return self
        _check_fits(self, alphabet)
        return Relettered(alphabet, self)


def common_alphabet(languages: Iterable[Language]) -> Alphabet:
    """That of the first language with an alphabet of its own, else all the letters, sorted."""
    languages = list(languages)
    for language in languages:
        if not isinstance(language, Language):
            raise TypeError(f"expected a language, got {type(language).__name__}")
    alphabet = next((each.alphabet for each in languages if not each.can_widen), None)
    if alphabet is None:
        return tuple(sorted({letter for each in languages for letter in each.alphabet}))
    for language in languages:
        if language.alphabet is not alphabet:
            _check_fits(language, alphabet)
    return alphabet


def _check_fits(language: Language, alphabet: Alphabet) -> None:
    own, wanted = set(language.alphabet), set(alphabet)
    if language.can_widen and own - wanted:
        raise outside(own - wanted, alphabet)
    if not language.can_widen and own != wanted:
        raise InputError(f"the alphabets differ: only one has {listed(sorted(own ^ wanted))}")


_REPR_WIDTH = 80
_DONE = "done"
"""A state, or a member of a set of states, that says that the word so far is accepted."""


@dataclass(frozen=True, repr=False)
class Expression(Language):
    """An operator. `depth` and `size` bound the recursion and the NFA of whatever reads it."""

    alphabet: Alphabet
    depth: int = field(init=False, compare=False)
    size: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        depth = size = 0
        for each in self.operands:
            depth = max(depth, 1 + getattr(each, "depth", 0))
            size += getattr(each, "size", 1)
        size = max(1, size) * self._copies
        if depth > MAX_NESTING:
            raise too_large("the nesting of operators", MAX_NESTING)
        if size > MAX_PATTERN_SIZE:
            raise too_large(
                "the size of the expression, with repeats written out,", MAX_PATTERN_SIZE
            )
        vars(self).update(depth=depth, size=size)

    @property
    def _copies(self) -> int:
        """How often its operands occur once repeats are written out."""
        return 1

    @property
    def description(self) -> str:
        is_pattern = all(each.description == "the pattern" for each in self.operands)
        return "the pattern" if is_pattern else "the expression"

    def __repr__(self) -> str:
        """Patterns are written by a later stage, so this is the first line of its display."""
        line, *_ = self._repr_mimebundle_()["text/plain"].splitlines()
        kind = "Pattern" if self.description == "the pattern" else "Expression"
        return f"<{kind}: {shorten(line, _REPR_WIDTH, placeholder=' …')}>"

    @cached_property
    def can_widen(self) -> bool:
        return bool(self.operands) and all(each.can_widen for each in self.operands)


@dataclass(frozen=True, repr=False)
class Letters(Expression):
    """The words of one letter from a set. With no members it is the empty language."""

    members: frozenset[str]

    def initial_state(self) -> State:
        return () if self.members else None

    def next_state(self, state: State, letter: str) -> State:
        return _DONE if state == () and letter in self.members else None

    def is_accepting(self, state: State) -> bool:
        return bool(state == _DONE)

    def reverse(self) -> Language:
        return self


@dataclass(frozen=True, repr=False)
class Unary(Expression):
    inner: Language

    @property
    def operands(self) -> tuple[Language, ...]:
        return (self.inner,)

    def reverse(self) -> Language:
        return replace(self, inner=self.inner.reverse())


@dataclass(frozen=True, repr=False)
class Variadic(Expression):
    parts: tuple[Language, ...]

    @classmethod
    def of(cls, parts: Sequence[Language]) -> Self:
        flat = (p for part in parts for p in (part.operands if type(part) is cls else (part,)))
        return cls(common_alphabet(parts), tuple(flat))

    @property
    def operands(self) -> tuple[Language, ...]:
        return self.parts

    def reverse(self) -> Language:
        return replace(self, parts=tuple(part.reverse() for part in self.parts[::-1]))


@dataclass(frozen=True, repr=False)
class Relettered(Unary):
    """The same words over a reordered alphabet, or over a wider one if `inner` can widen."""

    provisional: bool = False

    def __repr__(self) -> str:
        return repr(self.inner)

    @property
    def description(self) -> str:
        return self.inner.description

    @property
    def can_widen(self) -> bool:
        return self.provisional

    def initial_state(self) -> State:
        return self.inner.initial_state()

    def next_state(self, state: State, letter: str) -> State:
        return self.inner.next_state(state, letter)

    def is_accepting(self, state: State) -> bool:
        return self.inner.is_accepting(state)


class Union(Variadic):
    """A state holds the position and the state of each part that is still alive."""

    def initial_state(self) -> State:
        return _alive((i, part.initial_state()) for i, part in enumerate(self.parts))

    def next_state(self, state: State, letter: str) -> State:
        return _alive((i, self.parts[i].next_state(inner, letter)) for i, inner in state)

    def is_accepting(self, state: State) -> bool:
        return any(self.parts[i].is_accepting(inner) for i, inner in state)


class Intersection(Variadic):
    """A state holds that of each part."""

    def initial_state(self) -> State:
        return _all_alive(part.initial_state() for part in self.parts)

    def next_state(self, state: State, letter: str) -> State:
        return _all_alive(p.next_state(s, letter) for p, s in zip(self.parts, state, strict=True))

    def is_accepting(self, state: State) -> bool:
        return all(p.is_accepting(s) for p, s in zip(self.parts, state, strict=True))


class Concatenation(Variadic):
    """With no parts it is {ε}. A state holds pairs of a part's position and its state."""

    def initial_state(self) -> State:
        return self._closed([(0, self.parts[0].initial_state())]) if self.parts else _ONLY_DONE

    def next_state(self, state: State, letter: str) -> State:
        stepped = ((i, self.parts[i].next_state(s, letter)) for i, s in state - _ONLY_DONE)
        return self._closed(stepped)

    def is_accepting(self, state: State) -> bool:
        return _DONE in state

    def _closed(self, pairs: Iterable[tuple[int, State]]) -> State:
        """The state with these pairs, and with the start of the part after each that accepts."""
        members: set[Any] = set()
        for i, inner in pairs:
            while inner is not None and (i, inner) not in members:
                members.add((i, inner))
                if not self.parts[i].is_accepting(inner):
                    break
                i += 1
                if i == len(self.parts):
                    members.add(_DONE)
                    break
                inner = self.parts[i].initial_state()
        return frozenset(members) or None


@dataclass(frozen=True, repr=False)
class Repetition(Unary):
    """A state holds pairs of the number of finished rounds and the state in the current one."""

    least: int
    most: int | None

    def __post_init__(self) -> None:
        if self.least < 0 or (self.most is not None and self.most < self.least):
            raise InputError(f"cannot repeat at least {self.least} and at most {self.most} times")
        super().__post_init__()

    @property
    def _copies(self) -> int:
        return max(1, self.least, self.most or 0)

    @cached_property
    def _needed(self) -> int:
        """The rounds that must read a letter: none, if empty rounds can make up the number."""
        return 0 if self.inner.accepts_numbers(()) else self.least

    def initial_state(self) -> State:
        return frozenset(self._begin(0)) or None

    def next_state(self, state: State, letter: str) -> State:
        members: set[Any] = set()
        for rounds, before in state - _ONLY_DONE:
            if (inner := self.inner.next_state(before, letter)) is not None:
                members.add((rounds, inner))
                if self.inner.is_accepting(inner):
                    members.update(self._begin(rounds + 1))
        return frozenset(members) or None

    def is_accepting(self, state: State) -> bool:
        return _DONE in state

    def _begin(self, rounds: int) -> Iterable[Any]:
        """What follows so many rounds. With no upper bound, counting stops at those needed."""
        if rounds >= self._needed:
            yield _DONE
        if rounds != self.most and (inner := self.inner.initial_state()) is not None:
            yield (min(rounds, self._needed) if self.most is None else rounds), inner


class Complement(Unary):
    """A state wraps that of `inner`, whose None accepts everything here and so must stay alive."""

    def initial_state(self) -> State:
        return (self.inner.initial_state(),)

    def next_state(self, state: State, letter: str) -> State:
        (inner,) = state
        return state if inner is None else (self.inner.next_state(inner, letter),)

    def is_accepting(self, state: State) -> bool:
        (inner,) = state
        return inner is None or not self.inner.is_accepting(inner)


class PrefixClosed(Unary):
    """A state says whether a letter has been read, and holds the state of `inner`."""

    def initial_state(self) -> State:
        return False, self.inner.initial_state()

    def next_state(self, state: State, letter: str) -> State:
        started, inner = state
        inner = None if inner is None else self.inner.next_state(inner, letter)
        if started and (inner is None or not self.inner.is_accepting(inner)):
            return None
        return True, inner

    def is_accepting(self, state: State) -> bool:
        return True

    def reverse(self) -> Language:
        return Reversal(self.alphabet, self)


class Reversal(Unary):
    """Only over what a reversal cannot be pushed into. Its state is the word, backwards."""

    def initial_state(self) -> State:
        return ()

    def next_state(self, state: State, letter: str) -> State:
        return (letter, *state)

    def is_accepting(self, state: State) -> bool:
        return self.inner.accepts(state)

    def accepts_numbers(self, letters: Sequence[int]) -> bool:
        return self.inner.accepts_numbers(letters[::-1])

    def reverse(self) -> Language:
        return self.inner


@dataclass(frozen=True, repr=False)
class Image(Unary):
    """A state is the set of states that `inner` reaches on the preimages of the word."""

    morphism: Mapping[str, str]

    @classmethod
    def of(cls, inner: Language, morphism: Mapping[Any, Any], alphabet: WordLike | None) -> Self:
        images = frozendict({as_name(z): as_name(image) for z, image in morphism.items()})
        if missing := [letter for letter in inner.alphabet if letter not in images]:
            raise InputError(f"the morphism gives no image for {listed(missing)}")
        inner = inner.over(make_alphabet(images) if inner.can_widen else inner.alphabet)
        if extra := images.keys() - inner.alphabet:
            raise outside(extra, inner.alphabet)
        letters = make_alphabet(sorted(set(images.values())) if alphabet is None else alphabet)
        if extra := set(images.values()).difference(letters):
            raise outside(extra, letters)
        return cls(letters, inner, images)

    @cached_property
    def preimages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {letter: [] for letter in self.alphabet}
        for letter in self.inner.alphabet:
            found[self.morphism[letter]].append(letter)
        return found

    def initial_state(self) -> State:
        return frozenset([self.inner.initial_state()]) - {None} or None

    def next_state(self, state: State, letter: str) -> State:
        stepped = (self.inner.next_state(s, z) for s in state for z in self.preimages[letter])
        return frozenset(stepped) - {None} or None

    def is_accepting(self, state: State) -> bool:
        return any(map(self.inner.is_accepting, state))


_ONLY_DONE = frozenset([_DONE])


def _alive(pairs: Iterable[tuple[int, State]]) -> State:
    return tuple((i, state) for i, state in pairs if state is not None) or None


def _all_alive(states: Iterable[State]) -> State:
    alive = []
    for state in states:
        if state is None:
            return None
        alive.append(state)
    return tuple(alive)


def letters(alphabet: Alphabet, members: Iterable[str]) -> Letters:
    return Letters(alphabet, frozenset(members))


def unwrapped(language: Language) -> Language:
    """The same words, over whichever alphabet they were first given."""
    while isinstance(language, Relettered):
        language = language.inner
    return language
