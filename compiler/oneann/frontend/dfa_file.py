"""The DFA file."""

from functools import partial

from msgspec import Struct

from oneann.automata.languages.dfa import Dfa
from oneann.frontend.documents import Document
from oneann.frontend.drafts import Kind, PlainDraft
from oneann.frontend.schemas import shaped


class _DfaFile(Struct):
    alphabet: list[str | int]
    accepting: list[int]
    transitions: list[list[int]]
    start: int = 0


def _read(document: Document) -> Dfa:
    file = shaped(document, _DfaFile)
    return Dfa(file.alphabet, file.transitions, file.accepting, file.start)


def _write(dfa: Dfa) -> Document:
    return {
        "alphabet": list(dfa.alphabet),
        "start": dfa.start,
        "accepting": dfa.is_final.nonzero()[0],
        "transitions": dfa.transitions,
    }


KIND = Kind(Dfa, partial(PlainDraft, read=_read), _write)
