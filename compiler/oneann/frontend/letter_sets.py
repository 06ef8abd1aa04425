"""What stands for one letter in a pattern: `a`, `\\+`, `<tick>`, `.`, `\\d` and `[^a-z]`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from oneann.languages.words import Alphabet, is_letter, outside
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_LETTERS

ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
NAME = r"<[^<>]*>"

_ITEM = re.compile(rf"{ESCAPE}|{NAME}|\S", re.DOTALL)
_SHORTHANDS = {
    r"\d": [("0", "9")],
    r"\w": [("0", "9"), ("A", "Z"), ("_", "_"), ("a", "z")],
}


class LetterSet(NamedTuple):
    """A range takes what the alphabet has of it. A letter that is spelt out must be there."""

    spelt: tuple[str, ...] = ()
    ranges: tuple[tuple[str, str], ...] = ()
    negated: bool = False

    def named(self) -> Iterable[str]:
        if sum(ord(last) - ord(first) for first, last in self.ranges) > MAX_LETTERS:
            raise too_large("the number of letters", MAX_LETTERS)
        codes = (code for first, last in self.ranges for code in range(ord(first), ord(last) + 1))
        return *self.spelt, *filter(is_letter, map(chr, codes))

    def within(self, alphabet: Alphabet, known: frozenset[str]) -> frozenset[str]:
        members = frozenset(self.spelt)
        if not members <= known:
            raise outside(members - known, alphabet)
        for first, last in self.ranges:
            members |= {x for x in alphabet if len(x) == 1 and first <= x <= last}
        return known - members if self.negated else members


def read_letter_set(text: str) -> LetterSet:
    if text == ".":
        return LetterSet(negated=True)
    if text.startswith("["):
        return _read_class(text[1:-1].strip())
    if text.lower() in _SHORTHANDS:
        return LetterSet(ranges=tuple(_SHORTHANDS[text.lower()]), negated=text.isupper())
    return LetterSet(spelt=(_letter(text),))


def _read_class(body: str) -> LetterSet:
    items = _ITEM.findall(body.removeprefix("^"))[::-1]
    spelt, ranges = [], []
    while items:
        item = items.pop()
        if item in _SHORTHANDS:
            ranges += _SHORTHANDS[item]
        elif len(items) > 1 and items[-1] in ("-", "−", "–"):
            first, last = _unescaped(item), _unescaped(items[-2])
            if len(first) != 1 or len(last) != 1 or first > last:
                raise InputError(f"{quoted(f'{first}-{last}')} is not a range")
            ranges.append((first, last))
            del items[-2:]
        else:
            spelt.append(_letter(item))
    return LetterSet(tuple(spelt), tuple(ranges), body.startswith("^"))


def _letter(item: str) -> str:
    if not is_letter(letter := _unescaped(item)):
        raise InputError(f"{quoted(letter)} cannot be a letter")
    return letter


def _unescaped(item: str) -> str:
    if item.startswith("<") and len(item) > 1:
        return item[1:-1].strip()
    if not item.startswith("\\"):
        return item
    if len(item) > 2 and int(item[2:], 16) <= 0x10FFFF:
        return chr(int(item[2:], 16))
    if item[1:].isdigit():
        raise InputError("backreferences are not supported")
    if len(item) != 2 or (item[1].isascii() and item[1].isalpha()):
        raise InputError(f"the escape {item} is not supported here")
    return item[1]
