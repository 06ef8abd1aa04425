"""Words in run-length form: `1{46}0{9}`, `(01){30}`, `tick{5},(tick,tock){40}`.

No letter holds `<` or `>`, so `<{>` names a letter that could be taken for this syntax.
"""

import re
import sys
from collections.abc import Sequence

from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_LETTERS, MAX_NESTING

MAX_REPEATED_LETTERS = 10_000_000
"""Letters of a word in run-length form, once its repeats are written out."""

BRACKETS = frozenset("(){}")

_TOKEN = (
    r"(?P<open>\()|(?P<close>\))|\{\s*(?P<count>[0-9]+)\s*\}|[,\s]+|<(?P<name>[^<>,\s]+)>"
    r"|(?P<letter>[^(){}<>,\s]%s)|(?P<other>.)"
)
_TOKENS = {False: re.compile(_TOKEN % ""), True: re.compile(_TOKEN % r"++(?!\()")}
"""By whether letters are long. `sqrt(2)` is then refused, and not read as a letter and a group."""

_LONGEST_BLOCK = 32
"""A block of more items than this is no easier to read than the word."""
_FEWEST_COPIES = {1: 6, 2: 4}
"""By the length of the block, and 3 for longer ones. Fewer are counted at a glance."""


def has_repeats(text: str) -> bool:
    return "{" in text or "<" in text


def expanded(text: str, long_letters: bool) -> list[str]:
    """The letters of a word in run-length form."""
    word: list[str] = []
    opened: list[int] = []
    block: int | None = None  # where the letter or group starts that a count would repeat
    for token in _TOKENS[long_letters].finditer(text):
        match token.lastgroup:
            case "letter" | "name" as kind:
                block = len(word)
                word.append(token[kind])
            case "open":
                block = None
                opened.append(len(word))
                if len(opened) > MAX_NESTING:
                    raise too_large("the nesting", MAX_NESTING)
            case "close" if opened:
                block = opened.pop()
            case "count" if block is not None:
                _repeat(word, block, token["count"])
                block = None
            case "close" | "count" | "other":
                raise InputError(
                    f"column {token.start() + 1}: unexpected {quoted(token[0])}; repeats are "
                    "written 1{46} or (0,1){9}, and a letter with brackets <f(x)>"
                )
    if opened:
        raise InputError('a "(" is not closed')
    return word


def _repeat(word: list[str], start: int, digits: str) -> None:
    """Leave that many copies of `word[start:]`."""
    length = len(word) - start
    too_long = len(digits) > len(str(MAX_REPEATED_LETTERS))
    if too_long or start + length * (count := int(digits)) > MAX_REPEATED_LETTERS:
        raise too_large("the length of the word, with repeats written out,", MAX_REPEATED_LETTERS)
    if count == 0 and length > 1:  # or a short text could build and drop long words for ever
        raise InputError("a group must be repeated at least once")
    if count != 1:
        word[start:] = word[start:] * count


def shortened(word: Sequence[str], separator: str, in_angles: bool) -> str:
    """The word with its repeats folded, those of short blocks first. Linear in its length.

    Each item, a letter or a folded repeat, is coded as one character, so that `re` finds the
    repeats, and a later block may hold earlier ones: `(0{10}1){20}`.
    """
    codes = {letter: chr(code) for code, letter in enumerate(dict.fromkeys(word))}
    if len(word) > MAX_REPEATED_LETTERS or len(codes) > MAX_LETTERS:
        return separator.join(word)
    texts = {code: f"<{letter}>" if in_angles else letter for letter, code in codes.items()}
    folded: dict[str, str] = {}

    def spelt(items: str) -> str:
        return separator.join(map(texts.__getitem__, items))

    def fold(repeat: re.Match[str]) -> str:
        whole, block = repeat[0], repeat[1]
        if whole not in folded and len(texts) <= sys.maxunicode:
            body = spelt(block) if len(block) == 1 else f"({spelt(block)})"
            folded[whole] = code = chr(len(texts))
            texts[code] = f"{body}{{{len(whole) // len(block)}}}"
        return folded.get(whole, whole)

    items = "".join(map(codes.__getitem__, word))
    for length in range(1, _LONGEST_BLOCK + 1):
        more = _FEWEST_COPIES.get(length, 3) - 1
        items = re.sub(rf"(?s)(.{{{length}}})\1{{{more},}}+", fold, items)
    return spelt(items)
