"""The data of the two proofs that a language is not regular."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from oneann.expansions.escape import Escape
from oneann.expansions.quasi_periodic import Divergence
from oneann.languages.cut_language import CutLanguage
from oneann.languages.words import Alphabet, Word, show_word
from oneann.numbers.intervals import Cut
from oneann.numbers.real import Real
from oneann.support.errors import OneannError, counted


class Window(NamedTuple):
    """An open interval at a control state, and the step of which it is an image."""

    state: int
    low: Real
    high: Real
    source: int
    letter: int
    offset: Real


def by_state(windows: Iterable[Window]) -> dict[int, list[Window]]:
    grouped = defaultdict(list)
    for window in windows:
        grouped[window.state].append(window)
    return grouped


@dataclass(frozen=True, repr=False)
class JumpProof:
    """The residual language changes at infinitely many values that y comes arbitrarily close to."""

    alphabet: Alphabet
    samples: tuple[tuple[int, int], ...]
    """Reachable values. The first is the start; then an earlier sample and a letter each."""
    windows: tuple[Window, ...]
    state: int
    escape: Escape
    word: Word
    """It is accepted from just below the escaping point or from just above it, not both."""

    @property
    def reason(self) -> str:
        return (
            f"The reachable analog values are dense in {counted(len(self.windows), 'window')}, "
            f"which pull back into each other. In one, at y = {self.escape.remainder}, the word "
            f"{show_word(self.word, self.alphabet)} is accepted from one side and rejected from "
            f"the other. The same holds at each pull-back of that point, and these never repeat: "
            f"{self.escape.reason}. So there are infinitely many residual languages."
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": "escaping jump",
            "windows": [
                {**window._asdict(), "letter": self.alphabet[window.letter]}
                | {key: str(getattr(window, key)) for key in ("low", "high", "offset")}
                for window in self.windows
            ],
            "samples": [[parent, self.alphabet[letter]] for parent, letter in self.samples],
            "state": self.state,
            "point": str(self.escape.remainder),
            "escape": self.escape.as_json(),
            "word": list(self.word),
        }


@dataclass(frozen=True, repr=False)
class CutProof:
    """The x with prefix·x·suffix in the language, reversed, are a cut language that Theorem 2
    shows not to be context-free."""

    prefix: Word
    suffix: Word
    language: CutLanguage
    divergence: Divergence

    @property
    def reason(self) -> str:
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

    def as_json(self) -> dict[str, Any]:
        cut = self.language
        return {
            "kind": "cut language",
            "prefix": list(self.prefix),
            "word": list(self.suffix),
            "base": str(cut.base),
            "digits": {letter: str(digit) for letter, digit in cut.digits.items()},
            cut.comparison: str(cut.threshold),
            "point": str(self.divergence.escape.remainder),
            "divergence": self.divergence.as_json(),
        }


Proof = JumpProof | CutProof


class NotRegularError(OneannError):
    """There is no DFA, and `proof` shows it."""

    def __init__(self, proof: Proof, reversed_: bool = False) -> None:
        super().__init__(proof, reversed_)
        self.proof = proof
        self.reason = ("This is shown for its reversal. " if reversed_ else "") + proof.reason

    def __str__(self) -> str:
        return f"there is no DFA: the language is not regular. {self.reason}"


def beside(value: Real, side: int) -> Cut:
    """A number infinitely close to the value, which sorts beyond the cut on that side."""
    return Cut(value, 2 * side)
