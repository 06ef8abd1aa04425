"""Letters, alphabets and words, and how they are typed."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from oneann.support.errors import InputError, listed, quoted, too_large
from oneann.support.limits import MAX_LETTERS

Alphabet: TypeAlias = tuple[str, ...]
Word: TypeAlias = tuple[str, ...]
WordLike: TypeAlias = str | Iterable[str | int]

EMPTY_WORD = "ε"
_RESERVED = re.compile(r"[,\s<>ε]")
_SEPARATOR = re.compile(r"\s*,\s*|\s+")


def is_letter(text: object) -> bool:
    return (
        isinstance(text, str) and text.isprintable() and bool(text) and not _RESERVED.search(text)
    )


def as_name(letter: object) -> str:
    """Whole numbers stand for the letters that they spell."""
    if isinstance(letter, str):
        return letter
    if isinstance(letter, bool) or not hasattr(letter, "__index__"):
        raise InputError(f"a letter must be a string, not {quoted(letter)}")
    return str(letter)


def make_alphabet(letters: WordLike) -> Alphabet:
    """From letters, from `"a,b"`, or from `"01"`."""
    if isinstance(letters, str):
        letters = _SEPARATOR.split(letters.strip()) if "," in letters else letters
    alphabet = tuple(map(as_name, letters))
    if len(alphabet) > MAX_LETTERS:
        raise too_large("the number of letters", MAX_LETTERS)
    for letter in alphabet:
        if not is_letter(letter):
            raise InputError(
                f"{quoted(letter)} cannot be a letter: a letter is printable text without "
                'commas, spaces, "<", ">" or "ε"'
            )
    check_distinct(alphabet, "letter")
    return alphabet


def check_distinct(names: Sequence[str], what: str) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"the {what} {quoted(Counter(names).most_common(1)[0][0])} is repeated")


def outside(letters: Iterable[str], alphabet: Iterable[str]) -> InputError:
    return InputError(f"{listed(sorted(letters))}: not in the alphabet {listed(alphabet)}")


def positions(alphabet: Alphabet) -> dict[str, int]:
    return {letter: position for position, letter in enumerate(alphabet)}


def encode(word: WordLike, index: Mapping[str, int], long_letters: bool) -> list[int]:
    """The position of each letter. Text is `0110`, or has commas between its letters."""
    letters: Sequence[str]
    if not isinstance(word, str):
        letters = list(map(as_name, word))
    elif (text := word.strip()) in ("", EMPTY_WORD):
        return []
    else:
        letters = _SEPARATOR.split(text) if long_letters or "," in text else "".join(text.split())
    try:
        return [index[letter] for letter in letters]
    except KeyError:
        plain = [x if x in index else x.replace("−", "-") for x in letters]
        if plain != list(letters):
            return encode(plain, index, long_letters)
        error = outside(set(letters) - index.keys(), index)
        if long_letters and isinstance(word, str) and "," not in word:
            raise InputError(f"{error}; put commas between the letters") from None
        raise error from None


def show_word(word: Sequence[str], alphabet: Alphabet) -> str:
    separator = "," if any(len(letter) > 1 for letter in alphabet) else ""
    return separator.join(word) or EMPTY_WORD
