"""What JFLAP and Graphviz files share: how labels are split, and which letters a file has."""

import re
from collections.abc import Hashable, Iterable, Sequence

from oneann.automata.languages.letters import Alphabet, is_letter, make_alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_LETTERS

EMPTY_LABELS = ("λ", "ε", "ϵ", "ɛ", "Λ")

Move = tuple[Hashable, str, Hashable]
"""A source, a letter or "" for none, and a target."""


def choices(label: str) -> list[str]:
    """`a,b` is a choice."""
    parts = [part.strip() for part in label.split(",")]
    if len(parts) > 1 and not all(parts):
        raise InputError(f"the label {quoted(label)} has a comma with no letter beside it")
    return parts


def characters(first: str, last: str) -> list[str]:
    """The letters of a range."""
    if first > last:
        raise InputError(f"{quoted(f'{first}-{last}')} is not a range")
    if ord(last) - ord(first) > MAX_LETTERS:
        raise too_large("the number of letters", MAX_LETTERS)
    return list(filter(is_letter, map(chr, range(ord(first), ord(last) + 1))))


def refuse_pattern(label: str) -> None:
    if len(label) > 1 and re.search(r"[*+|()\[\]]", label):
        raise InputError(f"its labels are patterns, such as {quoted(label)}, and not letters")


def declared_letters(attribute: str | None) -> Alphabet:
    """Our files keep the alphabet's order in an attribute that other tools ignore."""
    return make_alphabet(attribute.split(",")) if attribute else ()


def automaton(
    declared: Alphabet,
    given: Alphabet | None,
    starts: Sequence[Hashable],
    accepting: Iterable[Hashable],
    moves: list[Move],
) -> Nfa:
    """Its alphabet is the `given` one, or else the `declared` letters and then the rest, sorted."""
    if not starts:
        raise InputError("it has no initial state")
    others = sorted({letter for _, letter, _ in moves}.difference(declared, [""]))
    return Nfa.from_moves(
        [*declared, *others] if given is None else given, starts, accepting, moves
    )
