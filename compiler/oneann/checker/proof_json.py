"""Reads a proof back from what its `as_json` gave. The data may be anyone's, so this is strict.

It checks only the form. Whether the proof holds is for `checker.check` to say.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import msgspec

from oneann.automata.languages.cut_language import CutLanguage
from oneann.automata.languages.letters import Alphabet, Word
from oneann.checker.exact_values import ExactValues
from oneann.checker.finiteness import FiniteCuts, FiniteValues, PisotBase, RegularityProof
from oneann.checker.proofs import (
    CoverProof,
    CutProof,
    ForwardWindow,
    JumpProof,
    Proof,
    Remainders,
    SeparationProof,
)
from oneann.checker.transience import SettledCell, Transience, TransientCell
from oneann.middle.dense_windows import Window
from oneann.middle.enclosures import Sample
from oneann.middle.exact_points import Place
from oneann.middle.expansions.divergence import Divergence
from oneann.middle.expansions.escape_proof import Escape
from oneann.numbers.syntax import number, read_interval
from oneann.support.errors import InputError, located, printable, quoted


class _Shape(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Escape(_Shape):
    remainder: str
    prime: int | None
    conjugate: int | None

    def read(self, point: str | None = None) -> Escape:
        """A proof repeats its escaping remainder under the key `point`."""
        remainder = number(self.remainder)
        if point is not None and number(point) != remainder:
            raise InputError("the point is not the remainder that escapes")
        return Escape(remainder, self.prime, self.conjugate)


class _Window(_Shape):
    state: int
    low: str
    high: str
    source: int
    letter: str
    offset: str


class _SampledJump(_Shape):
    """What the two proofs by an escaping jump share."""

    samples: list[list[Any]]
    state: int
    point: str
    escape: _Escape
    word: Word
    reversed: bool

    def shared(self, alphabet: Alphabet) -> dict[str, Any]:
        letters = _Letters(alphabet)
        return {
            "alphabet": alphabet,
            "samples": tuple(_sample(entry, letters) for entry in self.samples),
            "state": self.state,
            "escape": self.escape.read(self.point),
            "word": self.word,
            "of_reversal": self.reversed,
        }


class _Jump(_SampledJump, tag_field="kind", tag="escaping jump"):
    windows: list[_Window]

    def read(self, alphabet: Alphabet) -> JumpProof:
        letters = _Letters(alphabet)
        windows = tuple(
            Window(
                w.state,
                number(w.low),
                number(w.high),
                w.source,
                letters[w.letter],
                number(w.offset),
            )
            for w in self.windows
        )
        return JumpProof(windows=windows, **self.shared(alphabet))


class _Cover(_SampledJump, tag_field="kind", tag="fine cover"):
    cover: tuple[tuple[int, ...], ...]

    def read(self, alphabet: Alphabet) -> CoverProof:
        return CoverProof(cover=self.cover, **self.shared(alphabet))


class _ForwardWindow(_Shape):
    state: int
    interval: str
    letter: str


class _Separation(_Shape, tag_field="kind", tag="separated values"):
    prefix: Word
    point: str
    escape: _Escape
    windows: list[_ForwardWindow]
    tests: tuple[Word, ...]
    distance: str
    reversed: bool

    def read(self, alphabet: Alphabet) -> SeparationProof:
        letters = _Letters(alphabet)
        windows = tuple(
            ForwardWindow(w.state, read_interval(w.interval), letters[w.letter])
            for w in self.windows
        )
        escape, distance = self.escape.read(self.point), number(self.distance)
        return SeparationProof(
            alphabet, self.prefix, escape, windows, self.tests, distance, of_reversal=self.reversed
        )


class _Divergence(_Shape):
    prefix: list[str]
    escape: _Escape
    covered: str


class _Remainders(_Shape):
    kept: list[str]
    escaping: list[_Escape]

    def read(self) -> Remainders:
        return Remainders(tuple(map(number, self.kept)), tuple(e.read() for e in self.escaping))


class _Cut(_Shape, tag_field="kind", tag="cut language"):
    prefix: Word
    word: Word
    base: str
    digits: dict[str, str]
    point: str
    divergence: _Divergence
    remainders: _Remainders | None
    reversed: bool
    below: str | None = None
    at_most: str | None = None
    at_least: str | None = None
    above: str | None = None

    def read(self, _: Alphabet) -> CutProof:
        bounds = {key: getattr(self, key) for key in ("below", "at_most", "at_least", "above")}
        given: dict[str, Any] = {key: text for key, text in bounds.items() if text is not None}
        language = CutLanguage(self.base, self.digits, **given)
        divergence = Divergence(
            tuple(map(number, self.divergence.prefix)),
            self.divergence.escape.read(self.point),
            read_interval(self.divergence.covered),
        )
        remainders = None if self.remainders is None else self.remainders.read()
        return CutProof(
            self.prefix, self.word, language, divergence, remainders, of_reversal=self.reversed
        )


class _FiniteValues(_Shape, tag_field="kind", tag="finite values"):
    slope: str

    def read(self, _: Alphabet) -> FiniteValues:
        return FiniteValues(number(self.slope))


class _PisotBase(_Shape, tag_field="kind", tag="Pisot base"):
    base: str

    def read(self, _: Alphabet) -> PisotBase:
        return PisotBase(number(self.base))


class _FiniteCuts(_Shape, tag_field="kind", tag="finite cuts"):
    points: list[str]

    def read(self, _: Alphabet) -> FiniteCuts:
        return FiniteCuts(tuple(map(number, self.points)))


class _SettledCell(_Shape):
    state: int
    interval: str
    label: int


class _TransientCell(_Shape):
    state: int
    interval: str
    direction: int
    potential: str


class _Transience(_Shape, tag_field="kind", tag="transient values"):
    settled: list[_SettledCell]
    transient: list[_TransientCell]

    def read(self, _: Alphabet) -> Transience:
        return Transience(
            tuple(SettledCell(c.state, read_interval(c.interval), c.label) for c in self.settled),
            tuple(
                TransientCell(c.state, read_interval(c.interval), c.direction, number(c.potential))
                for c in self.transient
            ),
        )


_AnyProof = (
    _Jump | _Cover | _Separation | _Cut | _FiniteValues | _PisotBase | _FiniteCuts | _Transience
)


def read_proof(data: Any, alphabet: Alphabet) -> Proof | RegularityProof:
    """`data` is decoded JSON, and the alphabet is the language's. Raises InputError."""
    with _reading():
        shape: _AnyProof = msgspec.convert(data, _AnyProof)
        return shape.read(alphabet)


class _ExactValues(_Shape):
    kind: Literal["exact values"]
    kept: list[tuple[int, str]]
    escaping: list[tuple[int, _Escape]]


def read_exact_values(data: Any) -> ExactValues:
    """The same for this evidence, which proves no verdict by itself."""
    with _reading():
        shape = msgspec.convert(data, _ExactValues)
        return ExactValues(
            tuple(Place(state, number(value)) for state, value in shape.kept),
            tuple((state, escape.read()) for state, escape in shape.escaping),
        )


@contextmanager
def _reading() -> Iterator[None]:
    with located("proof"):
        try:
            yield
        except msgspec.ValidationError as error:
            raise InputError(printable(str(error))) from None


class _Letters(dict[str, int]):
    """The position of each letter."""

    def __init__(self, alphabet: Alphabet) -> None:
        super().__init__((letter, position) for position, letter in enumerate(alphabet))

    def __missing__(self, letter: str) -> int:
        raise InputError(f"{quoted(letter)} is not in the alphabet")


def _sample(entry: list[Any], letters: _Letters) -> Sample:
    """[parent, letter], or [parent, word, times]."""
    if len(entry) == 2:
        parent, letter = msgspec.convert(entry, tuple[int, str])
        return Sample(parent, (letters[letter],))
    parent, word, times = msgspec.convert(entry, tuple[int, Word, int])
    return Sample(parent, tuple(letters[letter] for letter in word), times)
