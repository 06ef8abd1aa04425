"""A file of words, one a line. Blank lines are skipped, so the empty word is written ε."""

from collections.abc import Callable, Iterable, Sized
from typing import NamedTuple, TypeVar

from oneann.automata.languages.batches import Batch, plain_batch
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import EMPTY_WORD, has_long_letters
from oneann.automata.languages.run_lengths import MAX_REPEATED_LETTERS, has_repeats
from oneann.frontend.storage import PathLike, decoded, read_bytes
from oneann.support.errors import InputError, located, too_large

_Word = TypeVar("_Word", bound=Sized)


class WordList(NamedTuple):
    batch: Batch
    texts: list[str]
    """Each word for printing: as it was typed, but for spaces and needless commas."""


def read_lines(path: PathLike, read: Callable[[str], _Word]) -> list[_Word]:
    """What `read` makes of each word's text."""
    with located(str(path)):
        lines = decoded(read_bytes(path)).splitlines()
        return _each(filter(str.strip, lines), read, lines)


def read_word_list(path: PathLike, language: Language) -> WordList:
    """Lines of nothing but letters are read in bulk, and the others one by one."""
    alphabet = language.alphabet
    with located(str(path)):
        lines = decoded(read_bytes(path)).splitlines()
        texts = list(filter(None, map(str.strip, lines)))
        batch, others = plain_batch(texts, alphabet)
        words = _each(map(texts.__getitem__, others), language.letter_numbers, lines)
    separator = "," * has_long_letters(alphabet)
    for index, word in zip(others.tolist(), words, strict=True):
        if not has_repeats(texts[index]):
            texts[index] = separator.join(map(alphabet.__getitem__, word)) or EMPTY_WORD
    return WordList(batch.replaced(others, Batch.of(words)), texts)


def _each(texts: Iterable[str], read: Callable[[str], _Word], lines: list[str]) -> list[_Word]:
    words, repeated = [], 0
    for text in texts:
        try:
            words.append(word := read(text))
            repeated += len(word) if has_repeats(text) else 0
            if repeated > MAX_REPEATED_LETTERS:
                raise too_large("the length of all words with repeats", MAX_REPEATED_LETTERS)
        except InputError as error:
            number = list(map(str.strip, lines)).index(text.strip()) + 1
            raise InputError(f"line {number}: {error}") from None
    return words
