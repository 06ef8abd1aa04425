"""Letters, alphabets and words, and how they are typed."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import TypeAlias

from oneann.automata.languages.run_lengths import BRACKETS, expanded, has_repeats, shortened
from oneann.support.errors import InputError, listed, quoted, too_large
from oneann.support.limits import MAX_LETTERS

Alphabet: TypeAlias = tuple[str, ...]
Word: TypeAlias = tuple[str, ...]
WordLike: TypeAlias = str | Iterable[str | int]

EMPTY_WORD = "ε"
_RESERVED = re.compile(r"[,\s<>ε]")
_SEPARATOR = re.compile(r"\s*,\s*|\s+")
_IN_BRACKETS = re.compile(r"\{[^{},]++(,[^{},]++)++\}|\[[^][,]++(,[^][,]++)++\]")
_INTEGERS = re.compile(r"(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})")

LONGEST_PLAIN_WORD = 60
"""A word of this many characters still fits on a line, after "accepted"."""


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
    return str(letter.__index__())


def make_alphabet(letters: WordLike) -> Alphabet:
    """From letters, or from text such as `"01"`, `"tick,tock"` and `"0..63"`."""
    if isinstance(letters, str):
        letters = _typed_letters(letters.strip())
    alphabet = tuple(map(as_name, letters))
    if len(alphabet) > MAX_LETTERS:
        raise too_large("the number of letters", MAX_LETTERS)
    for letter in () if all(alphabet) and is_letter("".join(alphabet)) else alphabet:
        if not is_letter(letter):
            raise InputError(
                f"{quoted(letter)} cannot be a letter: a letter is printable text without "
                'commas, spaces, "<", ">" or "ε"'
            )
    check_distinct(alphabet, "letter")
    return alphabet


def _typed_letters(text: str) -> Sequence[str]:
    """Commas or spaces separate letters. Without any, each character is one."""
    if ends := _INTEGERS.fullmatch(text):
        integers = range(int(ends[1]), int(ends[2]) + 1)
        if not integers:
            raise InputError(f"the range {quoted(text)} is empty")
        return list(map(str, integers[: MAX_LETTERS + 1]))
    if _IN_BRACKETS.fullmatch(text):
        text = text[1:-1].strip()
    if _SEPARATOR.search(text):
        return _SEPARATOR.split(text.removesuffix(",").strip())
    if re.search(r"[^\W_][-–][^\W_]", text):
        raise InputError(
            f"{quoted(text)} looks like a range: list the letters with commas, or write whole "
            "numbers as 0..9"
        )
    return text


def check_distinct(names: Sequence[str], what: str) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"the {what} {quoted(Counter(names).most_common(1)[0][0])} is repeated")


def outside(letters: Iterable[str], alphabet: Iterable[str]) -> InputError:
    return InputError(f"{listed(sorted(letters))}: not in the alphabet {listed(alphabet)}")


def positions(alphabet: Alphabet) -> dict[str, int]:
    return {letter: position for position, letter in enumerate(alphabet)}


def has_long_letters(alphabet: Alphabet) -> bool:
    return any(len(letter) > 1 for letter in alphabet)


def split_word(text: str, long_letters: bool = True) -> list[str]:
    """The letters of a typed word, with its repeats written out. It needs no alphabet."""
    if has_repeats(text):
        return expanded(text, long_letters)
    return list(_split_plainly(text, long_letters))


def _split_plainly(text: str, long_letters: bool) -> Sequence[str]:
    if (text := text.strip()) in ("", EMPTY_WORD):
        return ()
    return _SEPARATOR.split(text) if long_letters or "," in text else "".join(text.split())


def encode(word: WordLike, index: Mapping[str, int], long_letters: bool) -> list[int]:
    """The position of each letter. Text is `0110`, `tick,tock` or `1{46}0{9}`.

    Text that is a word letter for letter is that word, even if `{` is one of the letters.
    """
    letters = _split_plainly(word, long_letters) if isinstance(word, str) else [*map(as_name, word)]
    try:
        return [index[letter] for letter in letters]
    except KeyError:
        pass
    if isinstance(word, str) and has_repeats(word):
        if "<" not in word and any(x in index for x in BRACKETS if x in word):
            error = outside(set(letters) - index.keys(), index)
            raise InputError(f"{error}; as brackets are letters here, write a repeat as <a>{{3}}")
        letters = expanded(word, long_letters)
    spelling = {x: plainly_spelt(x, index) for x in set(letters)}
    if strangers := [x for x, plain in spelling.items() if plain not in index]:
        error = outside(strangers, index)
        if long_letters and isinstance(word, str) and "," not in word:
            raise InputError(f"{error}; put commas between the letters")
        raise error
    return [index[spelling[letter]] for letter in letters]


def plainly_spelt(letter: str, known: Container[str]) -> str:
    """A typeset minus stands for the plain one, unless the alphabet has the letter as it is."""
    return letter if letter in known else letter.replace("−", "-")


def show_word(word: Sequence[str], alphabet: Alphabet | None = None) -> str:
    """Text that reads back as the word. A long one is in run-length form, if that is shorter."""
    separator = "," if alphabet is None or has_long_letters(alphabet) else ""
    plain = separator.join(word) or EMPTY_WORD
    if len(word) <= LONGEST_PLAIN_WORD:
        return plain
    in_angles = not BRACKETS.isdisjoint("".join(set(word) if alphabet is None else alphabet))
    short = shortened(word, separator, in_angles)
    # A few repeats scattered over an irregular word would only make it harder to read.
    return short if 3 * len(short) <= 2 * len(plain) else plain
