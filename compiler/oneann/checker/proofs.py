"""The proofs that a language is not regular, as values. docs/theory/no-dfa.md argues each.

Control states are those of the language's register automaton. An `int` letter is a position in
the alphabet. Nothing here is trusted until `argument_check.check` has passed it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oneann.automata.languages.cut_language import CutLanguage
from oneann.automata.languages.letters import Alphabet, Word, show_word
from oneann.checker.schema import ArgumentRecord
from oneann.middle.dense_windows import Window
from oneann.middle.enclosures import Sample
from oneann.middle.expansions.divergence import Divergence
from oneann.middle.expansions.escape_proof import Escape
from oneann.middle.moves import LetterNumber
from oneann.numbers.intervals import Interval
from oneann.numbers.real import Real
from oneann.support.display import Displayable
from oneann.support.errors import OneannError, counted

_SHOWN = 12
"""Windows or test words in a reason: about what fits in a paragraph. The JSON has them all."""


@dataclass(frozen=True, repr=False)
class _Refutation(ArgumentRecord, Displayable):
    of_reversal: bool = field(default=False, kw_only=True)
    """It speaks of the automaton of the reversed language, which is regular just if this one is."""

    @property
    def reason(self) -> str:
        return "This is shown for its reversal. " * self.of_reversal + self._argument()

    def __repr__(self) -> str:
        return "<Proof that there is no DFA>"

    def _argument(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class JumpProof(_Refutation):
    """For 0 < |w| < 1. The residual language changes at infinitely many values that y comes
    arbitrarily close to from both sides."""

    kind = "escaping jump"

    alphabet: Alphabet
    windows: tuple[Window, ...]
    samples: tuple[Sample, ...]
    """Reachable values. Sample 0 is the start and is not listed, so entry i is sample i + 1."""
    state: int
    escape: Escape
    word: Word
    """It is accepted from just below the escaping point or from just above it, not both."""

    def _argument(self) -> str:
        return (
            f"The reachable analog values are dense in {counted(len(self.windows), 'window')}, "
            f"which pull back into each other: {_listed_windows(self.windows)}. "
            + _jump_argument(self)
        )


@dataclass(frozen=True, repr=False)
class FineCoverProof(_Refutation):
    """The claim of a JumpProof, where the values are dense only in very many short intervals."""

    kind = "fine cover"

    alphabet: Alphabet
    cover: tuple[tuple[int, ...], ...]
    """By control state, the ends of closed intervals in ascending order, times 2^COVER_BITS."""
    samples: tuple[Sample, ...]
    """Reachable values. A piece is used only between two of them."""
    state: int
    escape: Escape
    word: Word

    def _argument(self) -> str:
        intervals = counted(sum(map(len, self.cover)) // 2, "interval")
        return (
            f"The reachable analog values are dense in {intervals}, which pull back into each "
            f"other; the JSON proof lists them. {_jump_argument(self)}"
        )


def _jump_argument(proof: JumpProof | FineCoverProof) -> str:
    return (
        f"In control state {proof.state}, at y = {proof.escape.remainder}, the word "
        f"{show_word(proof.word, proof.alphabet)} is accepted from one side and rejected from "
        f"the other. The same holds at each pull-back of that point, and these never repeat: "
        f"{proof.escape.reason}. So there are infinitely many residual languages."
    )


class ForwardWindow(NamedTuple):
    """An interval at a control state, and a letter that sends it into the windows again."""

    state: int
    interval: Interval
    letter: LetterNumber


@dataclass(frozen=True, repr=False)
class SeparationProof(_Refutation):
    """For |w| > 1. Infinitely many reachable values lie in windows where no two close values
    have the same residual language."""

    kind = "separated values"

    alphabet: Alphabet
    prefix: Word
    """It leads into a window, to the value that escapes."""
    escape: Escape
    """In base w, with the windows' offsets, negated, as the digits."""
    windows: tuple[ForwardWindow, ...]
    tests: tuple[Word, ...]
    distance: Real
    """Two values that are this close and agree on the tests are |w| times closer, and the
    window's letter moves them alike."""

    def _argument(self) -> str:
        tests = [show_word(test, self.alphabet) for test in self.tests]
        return (
            f"A letter for each of {counted(len(self.windows), 'window')} keeps y inside them: "
            f"{_listed_windows(self.windows)}. The word {show_word(self.prefix, self.alphabet)} "
            f"leads into one, to y = {self.escape.remainder}, and the values from there on never "
            f"repeat: {self.escape.reason}. A DFA would merge two that are at most "
            f"{self.distance} apart. But each step widens their distance, until one of "
            f"{counted(len(tests), 'test word')} tells them apart: {_listed(tests, '; ')}."
        )


class Remainders(NamedTuple):
    """That the words whose value is exactly the threshold are a regular language: each digit
    leads from a kept remainder to a kept one, to an escaping one, or out of the range of values."""

    kept: tuple[Real, ...]
    escaping: tuple[Escape, ...]


@dataclass(frozen=True, repr=False)
class CutProof(_Refutation):
    """The x with prefix·x·suffix in the language, reversed, are a cut language that Theorem 2
    shows not to be context-free."""

    kind = "cut language"

    prefix: Word
    suffix: Word
    language: CutLanguage
    divergence: Divergence
    remainders: Remainders | None = None
    """Theorem 2 speaks of < and >. These carry it over to ≤ and ≥."""

    def _argument(self) -> str:
        cut, alphabet = self.language, self.language.alphabet
        frame = "·".join(
            show_word(w, alphabet) if w else "x"
            for w in (self.prefix, None, self.suffix)
            if w != ()
        )
        digits = ", ".join(map(str, sorted(set(cut.digits.values()))))
        return (
            f"The words x for which {frame} is accepted are, reversed, the cut language of the "
            f"values {cut.comparison.replace('_', ' ')} {cut.threshold} in base {cut.base} with "
            f"the digits {{{digits}}}. That threshold is not quasi-periodic: its remainder "
            f"{self.divergence.escape.remainder} has an infinite expansion and never recurs, "
            f"because {self.divergence.escape.reason}. By Theorem 2 the cut language is not "
            "context-free, and that carries through reversal and quotients, as in Theorem 7."
        )


Proof = JumpProof | FineCoverProof | SeparationProof | CutProof


class NotRegularError(OneannError):
    """There is no DFA, and `proof` shows it."""

    def __init__(self, proof: Proof) -> None:
        super().__init__(proof)
        self.proof = proof

    @property
    def reason(self) -> str:
        return self.proof.reason

    def __str__(self) -> str:
        return f"there is no DFA: the language is not regular. {self.reason}"


def _listed_windows(windows: Sequence[Window | ForwardWindow]) -> str:
    return _listed([f"{window.interval} in state {window.state}" for window in windows], ", ")


def _listed(items: Sequence[str], separator: str) -> str:
    rest = f", and {len(items) - _SHOWN:,} more in the JSON proof" * (len(items) > _SHOWN)
    return separator.join(items[:_SHOWN]) + rest
