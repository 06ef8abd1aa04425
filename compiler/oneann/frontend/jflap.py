"""JFLAP's finite automata."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

from defusedxml import DefusedXmlException, ElementTree

from oneann.frontend.labels import (
    EMPTY_LABELS,
    Move,
    automaton,
    choices,
    declared_letters,
    refuse_pattern,
)
from oneann.frontend.letter_sets import NAME, read_letter_set
from oneann.languages.dfa import Dfa
from oneann.languages.nfa import Nfa
from oneann.languages.words import Alphabet, check_distinct, make_alphabet
from oneann.support.errors import InputError, located, quoted

_OTHER_TYPES = {
    "pda": "a pushdown automaton",
    "turing": "a Turing machine",
    "turingbb": "a Turing machine",
    "mealy": "a Mealy machine",
    "moore": "a Moore machine",
    "grammar": "a grammar",
    "re": "a regular expression (give it as re:PATTERN, with --textbook)",
}
_MARGIN, _COLUMN, _ROW = 80, 160, 110


def read(data: bytes, alphabet: Alphabet | None) -> Nfa:
    try:
        root = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        raise InputError("XML entities are not allowed") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"not valid XML: {error}") from None
    kind = (root.findtext("type") or "").strip()
    if root.tag != "structure" or not kind:
        raise InputError("it is not a JFLAP file: it has no <structure> with a <type>")
    if kind != "fa":
        raise InputError(
            f"it is {_OTHER_TYPES.get(kind, f'of type {quoted(kind)}')}, not a finite automaton"
        )
    listed = [(state.get("id", "").strip(), state) for state in root.iter("state")]
    check_distinct([name for name, _ in listed], "state id")
    states = dict(listed)
    starts: list[Hashable] = [name for name, state in listed if state.find("initial") is not None]
    if len(starts) > 1:
        raise InputError("it has more than one initial state")
    spelling: dict[str, list[list[str]]] = {}
    moves = [
        move
        for number, transition in enumerate(root.iter("transition") if starts else ())
        for move in _moves(number, transition, states, spelling)
    ]
    accepting = [name for name, state in listed if state.find("final") is not None]
    return automaton(declared_letters(root.get("alphabet")), alphabet, starts, accepting, moves)


def _moves(
    number: int,
    transition: Element,
    states: dict[str, Element],
    spelling: dict[str, list[list[str]]],
) -> Iterator[Move]:
    source, target = ((transition.findtext(end) or "").strip() for end in ("from", "to"))
    for end in source, target:
        if end not in states:
            raise InputError(
                f"transition {number + 1}: there is no state with the id {quoted(end)}"
            )
    if (label := transition.findtext("read") or "") not in spelling:
        with located(f"transition {number + 1}"):
            spelling[label] = list(_words(label))
    for choice, word in enumerate(spelling[label]):
        path = [source, *((number, choice, i) for i in range(1, len(word))), target]
        yield from ((a, letter, b) for letter, (a, b) in zip(word, pairwise(path), strict=True))


def _words(label: str) -> Iterator[list[str]]:
    if label.isspace() and "\n" not in label:
        raise InputError("its label is a space, which cannot be a letter; empty it to read nothing")
    for choice in choices(label):
        if not choice or choice in EMPTY_LABELS:
            yield [""]
        elif re.fullmatch(r"\[.-.\]", choice) and choice[1] != "^":
            yield from ([letter] for letter in read_letter_set(choice).named())
        else:
            refuse_pattern(re.sub(NAME, "x", choice))
            word = [part[1:-1] or part for part in re.findall(f"{NAME}|.", choice, re.DOTALL)]
            make_alphabet(set(word))
            yield word


def write(dfa: Dfa) -> bytes:
    """JFLAP reads a label character by character, so a long letter is written `<name>`."""
    labels = [
        escape(x if len(x) == 1 and x not in EMPTY_LABELS else f"<{x}>") for x in dfa.alphabet
    ]
    rows = dfa.transitions.tolist()
    lines = [
        '<?xml version="1.0" encoding="UTF-8" standalone="no"?>',
        f"<structure alphabet={quoteattr(','.join(dfa.alphabet))}>",
        "<type>fa</type>",
        "<automaton>",
        *(
            f'<state id="{state}" name="q{state}"><x>{x}.0</x><y>{y}.0</y>'
            f"{'<initial/>' * (state == dfa.start)}{'<final/>' * final}</state>"
            for state, ((x, y), final) in enumerate(
                zip(_layout(rows, dfa.start), dfa.is_final.tolist(), strict=True)
            )
        ),
        *(
            f"<transition><from>{state}</from><to>{target}</to><read>{label}</read></transition>"
            for state, row in enumerate(rows)
            for label, target in zip(labels, row, strict=True)
        ),
        "</automaton>",
        "</structure>\n",
    ]
    return "\n".join(lines).encode()


def _layout(rows: list[list[int]], start: int) -> Iterator[tuple[int, int]]:
    """A column for each distance from the start, staggered so that long edges miss the states."""
    distance, queue = {start: 0}, [start]
    for state in queue:
        for target in rows[state]:
            if target not in distance:
                distance[target] = distance[state] + 1
                queue.append(target)
    filled: Counter[int] = Counter()
    for state in range(len(rows)):
        column = distance.get(state, distance[queue[-1]] + 1)
        row = filled[column]
        filled[column] += 1
        yield (
            _MARGIN + _COLUMN * column + 30 * (row % 2),
            _MARGIN + _ROW * row + 35 * (column * column % 5),
        )
