"""What stands for one letter in a pattern: `a`, `\\+`, `<tick>`, `.`, `\\d` and `[^a-z]`."""

import re
import string
import sys
from collections.abc import Iterable
from typing import NamedTuple

from oneann.automata.languages.letters import (
    EMPTY_WORD,
    Alphabet,
    is_letter,
    outside,
    plainly_spelt,
)
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_LETTERS

ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
NAME = r"<[^<>]*>"
CLASS = rf"\[\^?+\]?+(?:{ESCAPE}|<[^<>\s]+>|[^\]\\])*+\]"

_ITEM = re.compile(rf"{ESCAPE}|<\s*[^<>\s,]+\s*>|\S| (?=-\S)", re.DOTALL)
"""A member of a class. A space is one only where it starts a range, as in `[ -~]`."""
_SHORTHANDS = {
    r"\d": string.digits,
    r"\w": string.digits + string.ascii_letters + "_",
    r"\s": "",
}
"""The letters that each names when there is no alphabet. Its capital is its complement."""
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))


class LetterSet(NamedTuple):
    """A range takes what the alphabet has of it. A letter that is spelt out must be there."""

    spelt: tuple[str, ...] = ()
    ranges: tuple[tuple[str, str], ...] = ()
    """Of characters, in the order of Unicode."""
    spans: tuple[tuple[str, str], ...] = ()
    """Of letters, in the order of the alphabet."""
    shorthands: tuple[str, ...] = ()
    negated: bool = False

    @property
    def needs_alphabet(self) -> bool:
        return self.negated or bool(self.spans) or any(map(str.isupper, self.shorthands))

    def named(self) -> Iterable[str]:
        """The members, of a set that needs no alphabet."""
        if sum(ord(last) - ord(first) for first, last in self.ranges) > MAX_LETTERS:
            raise too_large("the number of letters", MAX_LETTERS)
        codes = (code for first, last in self.ranges for code in range(ord(first), ord(last) + 1))
        short = "".join(_SHORTHANDS[shorthand] for shorthand in self.shorthands)
        return *self.spelt, *filter(is_letter, map(chr, codes)), *short

    def within(self, alphabet: Alphabet, known: frozenset[str]) -> frozenset[str]:
        """The members among the alphabet, whose letters are `known`."""
        members = {plainly_spelt(letter, known) for letter in self.spelt}
        missing = members.union(*self.spans) - known
        if self.negated:  # a stray name is a slip, but `[^"]` is a habit
            missing = {x for x in missing if len(x) > 1 or x.isalnum() or self.spans}
        if missing:
            raise outside(missing, alphabet)
        for first, last in self.ranges:
            members.update(x for x in alphabet if len(x) == 1 and first <= x <= last)
        for first, last in self.spans:
            if not (span := alphabet[alphabet.index(first) : alphabet.index(last) + 1]):
                raise InputError(f"{quoted(first)} comes after {quoted(last)} in the alphabet")
            members.update(span)
        for shorthand in self.shorthands:
            matching = set(filter(re.compile(shorthand.lower()).fullmatch, alphabet))
            members |= known - matching if shorthand.isupper() else matching
        return known - members if self.negated else frozenset(members)


def read_letter_set(text: str, known: frozenset[str] = frozenset()) -> LetterSet:
    """`known` has the letters of the alphabet, if there is one."""
    if text == ".":
        return LetterSet(negated=True)
    if text.startswith("["):
        return _read_class(text[1:-1], known)
    if text == r"\s":
        raise InputError("\\s matches nothing, because whitespace cannot be a letter")
    if text.lower() in _SHORTHANDS:
        return LetterSet(shorthands=(text,))
    if not is_letter(letter := _unescaped(text)):
        raise InputError(f"{quoted(letter)} cannot be a letter")
    return LetterSet(spelt=(letter,))


def _read_class(body: str, known: frozenset[str]) -> LetterSet:
    """Characters that are in no word, such as the comma of `[^,]`, are passed over."""
    negated = body.startswith("^")
    if not negated and body.lstrip().startswith("^"):
        raise InputError('write "[^" with no space for a complement, or "\\^" for the letter')
    items = _ITEM.findall(body.removeprefix("^"))[::-1]
    spelt, ranges, spans, shorthands = [], [], [], []
    while items:
        item = items.pop()
        if item.lower() in _SHORTHANDS:
            shorthands.append(item)
        elif len(items) > 1 and _is_range(item, items[-1], items[-2], known):
            _, end = items.pop(), items.pop()
            first, last = _unescaped(item), _unescaped(end)
            if _is_name(item) or _is_name(end):
                spans.append((plainly_spelt(first, known), plainly_spelt(last, known)))
            elif first <= last:
                ranges.append((first, last))
            else:
                raise InputError(f"{quoted(f'{first}-{last}')} is not a range")
        elif is_letter(letter := _unescaped(item)):
            spelt.append(letter)
        elif len(letter) > 1 or (letter == EMPTY_WORD and not negated):
            raise InputError(f"{quoted(letter)} cannot be a letter")
    if not (negated or spelt or ranges or spans or set(shorthands) - {r"\s"}):
        raise InputError(f"{quoted(body)} cannot be a letter")
    return LetterSet(tuple(spelt), tuple(ranges), tuple(spans), tuple(shorthands), negated)


def _is_range(first: str, dash: str, last: str, known: frozenset[str]) -> bool:
    """A typeset dash makes a range in `[0−9]`, and is a letter in `[+−0]`."""
    if dash in ("−", "–") and dash not in known:
        return all(end.isalnum() or _is_name(end) for end in (first, last))
    return dash == "-"


def _is_name(item: str) -> bool:
    return item.startswith("<") and len(item) > 1


def _unescaped(item: str) -> str:
    if _is_name(item):
        return item[1:-1].strip()
    if not item.startswith("\\"):
        return item
    if len(item) > 2 and int(item[2:], 16) <= sys.maxunicode:
        return chr(int(item[2:], 16))
    if item[1:] in _CONTROLS:
        return _CONTROLS[item[1:]]
    if item[1:].isdigit():
        raise InputError("backreferences are not supported")
    if len(item) != 2 or (item[1].isascii() and item[1].isalpha()):
        raise InputError(f"the escape {item} is not supported here")
    return item[1]
