"""The letters that the label of a DOT edge stands for."""

import html
import re
from collections.abc import Container
from itertools import product

from oneann.automata.languages.letters import make_alphabet
from oneann.frontend.labels import EMPTY_LABELS, characters, choices, refuse_pattern
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_LETTERS

IF_A_LETTER = "if it is a letter, give the alphabet with --alphabet"

_ENTITY = r"&#?\w+;"
_EMPTY_MOVE = re.compile(r"(?i)[$<]?\\?(eps|(var)?epsilon|lambda)[$>]?")
_RANGE = re.compile(r"\[?(\w)\s*(?:[-–…]|\.{2,3})\s*(\w)\]?")
_NOT_LETTERS = {
    r"./.|->|→": "has an output, as in a Mealy machine or a pushdown automaton",
    r".:[01]?\.[0-9]+$": "has a probability, as in a Markov decision process",
    r"(?i)^([*Σ∑…]|\.\.\.|\\?sigma|any|else|other(s|wise)?)$|^[¬~≠^].": "may mean several letters",
    r"^[0-9]+([-–…]|\.{2,3})[0-9]+$|^\w[-–]\w$": "may be a range; list its letters with commas",
}


def escaped(text: str) -> str:
    """For a label: Graphviz gives backslashes and entities a meaning there."""
    return re.sub(f"(?={_ENTITY})&", "&amp;", text.replace("\\", "\\\\"))


def unescaped(label: str) -> str:
    """The text that Graphviz draws, except that TeX's `\\lambda` is no line break."""
    plain = re.sub(r"\\(lambda|.)", lambda m: "\n" if m[1] in ("n", "l", "r") else m[1], label)
    return re.sub(_ENTITY, lambda match: html.unescape(match[0]), plain)


def label_letters(label: str, known: Container[str]) -> list[str]:
    """Commas, semicolons and line breaks separate letters, however long. `""` is an empty move.

    What the alphabet is `known` to have is always a letter.
    """
    if not (text := unescaped(label).strip()):
        raise InputError('it has no label; write "ε" for an empty move')
    parts = choices(re.sub(r",?[^\S\n]*\n\s*", ",", text))
    is_set = len(text) > 2 and text[0] + text[-1] == "{}" and len(parts[0]) > 1
    if is_set and parts[0] not in known:
        parts = choices(",".join(parts)[1:-1])
    return [letter for part in parts for letter in _letters(part, known)]


def _letters(text: str, known: Container[str]) -> list[str]:
    if text in known:
        return [text]
    if text in EMPTY_LABELS or _EMPTY_MOVE.fullmatch(text):
        return [""]
    if (ends := _RANGE.fullmatch(text)) and _are_in_order(ends[1], ends[2]):
        return characters(ends[1], ends[2])
    for pattern, meaning in _NOT_LETTERS.items():
        if re.search(pattern, text):
            raise InputError(f"{quoted(text)} {meaning} ({IF_A_LETTER})")
    refuse_pattern(text)
    if len(parts := [part.strip() for part in text.split(";")]) > 1 and all(parts):
        return [letter for part in parts for letter in _letters(part, known)]
    return list(make_alphabet([text]))


def _are_in_order(first: str, last: str) -> bool:
    kinds = (str.isdigit, str.islower, str.isupper)
    return first < last and any(kind(first) and kind(last) for kind in kinds)


def mona_letters(label: str, known: Container[str]) -> list[str]:
    """MONA writes a row for each variable and a column for each choice, with X for either bit.

    A letter is the variables' bits, joined by ":". Other tools copy MONA's header, with labels of
    their own.
    """
    text = unescaped(label)
    rows = [re.split("[ ,]", row) for row in text.split("\n")]
    if {bit for row in rows for bit in row} - {"0", "1", "X"} or len(set(map(len, rows))) > 1:
        if text not in known and re.search(r"^true$|[~!&|]", text):
            raise InputError(f"{quoted(text)} is a formula, and not a letter")
        return label_letters(label, known)
    columns = list(zip(*rows, strict=True))
    if sum(2 ** column.count("X") for column in columns) > MAX_LETTERS:
        raise too_large("the number of letters", MAX_LETTERS)
    return [
        ":".join(bits)
        for column in columns
        for bits in product(*("01" if bit == "X" else bit for bit in column))
    ]
