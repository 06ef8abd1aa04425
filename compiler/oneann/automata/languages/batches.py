"""Many words in one array, so that NumPy can run them side by side."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from oneann.automata.languages.letters import Alphabet, has_long_letters, positions
from oneann.support.kernels import Array
from oneann.support.progress import report

_FEWEST_SIDE_BY_SIDE = 64
"""A call of NumPy costs as much as some tens of steps in Python, so fewer words run alone."""
_BLOCK = 1 << 13
"""Words that run side by side. A few arrays of this length stay in the processor's cache."""
_NO_LETTER = -1
"""In place of a position, for text that is not in the alphabet."""


class Batch(NamedTuple):
    """Word i is `letters[starts[i] : starts[i] + lengths[i]]`, by positions in the alphabet."""

    letters: Array
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, words: Sequence[Sequence[int]]) -> "Batch":
        lengths = np.fromiter(map(len, words), np.intp, len(words))
        letters = np.fromiter(chain.from_iterable(words), np.int32, lengths.sum())
        return cls(letters, lengths.cumsum() - lengths, lengths)

    def words(self, indices: Array) -> Iterator[list[int]]:
        letters, starts = self.letters.data, self.starts[indices]
        for start, end in zip(starts.data, (starts + self.lengths[indices]).data, strict=True):
            yield letters[start:end].tolist()

    def replaced(self, indices: Array, others: "Batch") -> "Batch":
        """This batch, with the other words in place of those at these indices."""
        if not len(indices):
            return self
        starts, lengths = self.starts.copy(), self.lengths.copy()
        starts[indices], lengths[indices] = len(self.letters) + others.starts, others.lengths
        return Batch(np.concatenate([self.letters, others.letters]), starts, lengths)

    def blocks(self) -> Iterator[Array]:
        """Indices of words to run together, longest first, without empty and lone long words."""
        order = np.argsort(-self.lengths, kind="stable")[: np.count_nonzero(self.lengths)]
        if len(order) >= _FEWEST_SIDE_BY_SIDE:
            order = order[self.lengths[order] <= self.lengths[order[_FEWEST_SIDE_BY_SIDE - 1]]]
            for start in range(0, len(order), _BLOCK):
                report("running words", start)
                yield order[start : start + _BLOCK]

    def columns(self, block: Array) -> Iterator[Array]:
        """The first letters of a block's words, then the second letters of those that go on, …"""
        starts, lengths = self.starts[block], self.lengths[block]
        going_on = np.searchsorted(-lengths, -np.arange(lengths[0]))
        for time, count in enumerate(going_on.tolist()):
            yield self.letters[time:].take(starts[:count])


def plain_batch(texts: Sequence[str], alphabet: Alphabet) -> tuple[Batch, Array]:
    """The words of texts such as `0110` or `tick,tock`, and the indices of all other texts.

    Those others, with spaces, repeats or mistakes, must be `replaced` before the batch is used.
    """
    index = positions(alphabet)
    if has_long_letters(alphabet):
        lengths = np.fromiter(map(str.count, texts, repeat(",")), np.intp, len(texts)) + 1
        names = chain.from_iterable(map(str.split, texts, repeat(",")))
        letters = np.fromiter(map(index.get, names, repeat(_NO_LETTER)), np.int32, lengths.sum())
    else:
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        letters = _characters("".join(texts), index)
    ends = lengths.cumsum()
    others = np.searchsorted(ends, np.flatnonzero(letters == _NO_LETTER), side="right")
    return Batch(letters, ends - lengths, lengths), np.flatnonzero(np.bincount(others))


def _characters(text: str, index: dict[str, int]) -> Array:
    if text.isascii() and len(index) < 128:  # a signed byte holds each position, and _NO_LETTER
        table = bytes(index.get(chr(code), _NO_LETTER) % 256 for code in range(256))
        return np.frombuffer(text.encode().translate(table), np.int8)
    return np.fromiter(map(index.get, text, repeat(_NO_LETTER)), np.int32, len(text))
