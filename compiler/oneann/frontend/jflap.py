"""JFLAP's finite automata.

JFLAP 7 matches a label against the input character by character, unless it holds a `[`: then the
first and third characters after that are the ends of a range, and it throws if there are none.
"""

import re
import warnings
from collections.abc import Iterator, Mapping
from itertools import pairwise
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet, check_distinct, make_alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.automata.reachable import layer_starts
from oneann.frontend.labels import (
    EMPTY_LABELS,
    Move,
    automaton,
    characters,
    choices,
    declared_letters,
    refuse_pattern,
)
from oneann.frontend.letter_sets import NAME
from oneann.frontend.storage import Slices
from oneann.frontend.templates import filled, in_a_row, literal
from oneann.support.errors import InputError, InputWarning, located, quoted
from oneann.support.kernels import Array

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
"""In pixels. JFLAP draws a state 40 wide, and labels need room between states."""
_ODD_ROW_SHIFT, _COLUMN_SHIFT = 30, 35
_STATES = [
    '<state id="{0}" name="q{0}"><x>{1}.0</x><y>{2}.0</y>' + marks + "</state>\n"
    for marks in ("", "<final/>", "<initial/>", "<initial/><final/>")
]
_MOVE = "<transition><from>{0}</from><to>{%d}</to><read>%s</read></transition>\n"


def read(data: bytes, alphabet: Alphabet | None) -> Nfa:
    root = _finite_automaton(data)
    listed = [(state.get("id", "").strip(), state) for state in root.iter("state")]
    check_distinct([name for name, _ in listed], "state id")
    states = dict(listed)
    starts = [name for name, state in listed if state.find("initial") is not None]
    if len(starts) > 1:
        raise InputError("it has more than one initial state")
    accepting = [name for name, state in listed if state.find("final") is not None]
    declared = declared_letters(root.get("alphabet"))
    own = {_label(letter): letter for letter in declared} | {x: x for x in declared if len(x) == 1}
    words = {label: [[letter]] for label, letter in own.items()}
    moves = [
        move
        for number, transition in enumerate(root.iter("transition") if starts else ())
        for move in _moves(number, transition, states, words)
    ]
    nfa = automaton(declared, alphabet, starts, accepting, moves)
    _warn_of_differences([label for label in words if label not in own])
    return nfa


def _finite_automaton(data: bytes) -> Element:
    try:
        root: Element = ElementTree.fromstring(data.lstrip())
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
    return root


def _moves(
    number: int,
    transition: Element,
    states: Mapping[str, Element],
    words: dict[str, list[list[str]]],
) -> Iterator[Move]:
    """A path of new states for each word of the label. `words` has those of the labels so far."""
    source, target = ((transition.findtext(end) or "").strip() for end in ("from", "to"))
    for end in source, target:
        if end not in states:
            raise InputError(
                f"transition {number + 1}: there is no state with the id {quoted(end)}"
            )
    if (label := transition.findtext("read") or "") not in words:
        with located(f"transition {number + 1}"):
            words[label] = list(_words(label))
    for choice, word in enumerate(words[label]):
        path = [source, *((number, choice, i) for i in range(1, len(word))), target]
        yield from ((a, letter, b) for letter, (a, b) in zip(word, pairwise(path), strict=True))


def _words(label: str) -> Iterator[list[str]]:
    if label.isspace() and "\n" not in label:
        raise InputError("its label is a space, which cannot be a letter; empty it to read nothing")
    for choice in choices(label):
        if not choice or choice in EMPTY_LABELS:
            yield [""]
        elif re.fullmatch(r"\[.-.\]", choice) and choice[1] != "^":
            yield from ([letter] for letter in characters(choice[1], choice[3]))
        else:
            refuse_pattern(re.sub(NAME, "x", choice))
            word = [part[1:-1] or part for part in re.findall(f"{NAME}|.", choice, re.DOTALL)]
            make_alphabet(set(word))
            yield word


def _warn_of_differences(labels: list[str]) -> None:
    """These labels are read as their authors mean them, which is not how JFLAP runs them."""
    for label in labels:
        if "," in label:
            ours, fix = "a choice", "draw one transition for each letter"
        elif label.strip() in EMPTY_LABELS:
            ours, fix = "an empty move", "leave the label empty"
        elif re.search(NAME, label):
            ours, fix = "a long letter", "use letters of one character"
        else:
            continue
        warnings.warn(
            f"the label {quoted(label)} is read as {ours}, but JFLAP would match it character "
            f"by character, and run this file differently; for the same result there, {fix}",
            InputWarning,
            stacklevel=2,
        )
        return


def _label(letter: str) -> str:
    """A long letter is `<name>`. No `[` is left for JFLAP to misread, or to throw on."""
    if letter == "[":
        return "[[-[]"
    if len(letter) == 1 and letter not in EMPTY_LABELS:
        return letter
    return "<" + letter.replace("[", r"\x5b") + ">"


def write(dfa: Dfa) -> Slices:
    check_distinct(labels := list(map(_label, dfa.alphabet)), "JFLAP label")
    marks = dfa.is_final.astype(np.uint8)
    marks[dfa.start] += 2
    moves = "".join(_MOVE % (i, literal(escape(label))) for i, label in enumerate(labels, 1))
    return in_a_row(
        '<?xml version="1.0" encoding="UTF-8" standalone="no"?>\n',
        f"<structure alphabet={quoteattr(','.join(dfa.alphabet))}>\n",
        "<type>fa</type>\n<automaton>\n",
        filled(_STATES, _layout(dfa.transitions), marks),
        filled([moves], dfa.transitions),
        "</automaton>\n</structure>\n",
    )


def _layout(transitions: Array) -> Array:
    """Each state's x and y, in columns that are staggered so that long edges miss the states.

    In a compiled DFA, a column holds the states at one distance from the start.
    """
    firsts = np.array(layer_starts(transitions), np.int32)
    sizes, columns = firsts[1:] - firsts[:-1], np.arange(len(firsts) - 1, dtype=np.int32)
    rows = np.arange(len(transitions), dtype=np.int32) - firsts[:-1].repeat(sizes)
    lefts, tops = _MARGIN + _COLUMN * columns, _MARGIN + _COLUMN_SHIFT * ((columns % 5) ** 2 % 5)
    places = np.empty((len(transitions), 2), np.int32)
    places[:, 0] = lefts.repeat(sizes) + _ODD_ROW_SHIFT * (rows & 1)
    places[:, 1] = tops.repeat(sizes) + _ROW * rows
    return places
