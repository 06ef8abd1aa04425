"""The DFA file."""

from msgspec import Struct

from oneann.automata.languages.dfa import Dfa
from oneann.frontend.documents import Document, shaped


class Shape(Struct):
    alphabet: list[str | int]
    accepting: list[int]
    transitions: list[list[int]]
    start: int = 0


def read(document: Document) -> Dfa:
    file = shaped(document, Shape)
    return Dfa(file.alphabet, file.transitions, file.accepting, file.start)


def write(dfa: Dfa) -> Document:
    return {
        "alphabet": list(dfa.alphabet),
        "start": dfa.start,
        "accepting": dfa.is_final.nonzero()[0],
        "transitions": dfa.transitions,
    }
