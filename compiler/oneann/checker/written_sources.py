"""A source as a certificate holds it: the table that its own file has, if it has a file."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from oneann.automata.languages import language as operators
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.languages.letters import make_alphabet
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.checker.certificate import Index
from oneann.frontend.documents import Document, without_collecting
from oneann.frontend.kinds import document_of, draft_of
from oneann.frontend.schemas import shaped
from oneann.support.errors import InputError, too_large, unknown
from oneann.support.limits import MAX_NESTING


class _Nfa(msgspec.Struct):
    kind: str
    alphabet: list[str]
    starts: list[Index]
    accepting: list[Index]
    moves: list[tuple[Index, str, Index]]
    """The letter of an empty move is the empty text."""


class _Operation(msgspec.Struct):
    """Python's operators can join networks and automata, which no expression file can name."""

    kind: str
    operator: str
    alphabet: list[str]
    operands: list[Document]
    counts: tuple[Index, Index | None] = (0, None)
    images: dict[str, str] = {}


_OPERATORS: dict[type, tuple[str, Callable[[list[Language], _Operation], Language]]] = {
    operators.Union: ("union", lambda parts, _: operators.Union.of(parts)),
    operators.Intersection: ("intersection", lambda parts, _: operators.Intersection.of(parts)),
    operators.Concatenation: ("concatenation", lambda parts, _: operators.Concatenation.of(parts)),
    operators.Complement: ("complement", lambda parts, _: ~_only(parts)),
    operators.Reversal: ("reversal", lambda parts, _: _only(parts).reverse()),
    operators.PrefixClosed: ("prefixes", lambda parts, _: _only(parts).prefix_closed()),
    operators.Repetition: ("repetition", lambda parts, own: _only(parts).repeat(*own.counts)),
    operators.Image: ("image", lambda parts, own: _only(parts).map(own.images, own.alphabet)),
}


def written_source(language: Language) -> Document:
    """The order of the letters is left to the claim, unless the alphabet was widened."""
    core = unwrapped(language)
    is_widened = core is not language and len(core.alphabet) < len(language.alphabet)
    with suppress(InputError):
        document = document_of(language if is_widened else core)
        return {key: _plain(value) for key, value in document.items()}
    return _without_a_file(language)


@without_collecting()
def read_source(document: Document, depth: int = 0) -> Language:
    if depth > MAX_NESTING:
        raise too_large("the nesting of operators", MAX_NESTING)
    if document.get("kind") == "nfa":
        nfa = shaped(document, _Nfa)
        return Nfa.from_moves(nfa.alphabet, nfa.starts, nfa.accepting, nfa.moves)
    if document.get("kind") != "operation":
        return draft_of(dict(document), "").with_constants({})
    own, known = shaped(document, _Operation), dict(_OPERATORS.values())
    if own.operator not in known:
        raise unknown("operator", own.operator, known)
    if not own.operands:
        raise InputError("an operation needs an operand")
    parts = [read_source(operand, depth + 1) for operand in own.operands]
    return known[own.operator](parts, own).over(make_alphabet(own.alphabet))


def _only(parts: list[Language]) -> Language:
    if len(parts) != 1:
        raise InputError("this operator takes one operand")
    return parts[0]


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _without_a_file(language: Language) -> Document:
    core, alphabet = unwrapped(language), language.alphabet
    if isinstance(core, Nfa):
        letters = dict(enumerate(core.alphabet)) | {EMPTY_MOVE: ""}
        moves = [(source, letters[x], target) for source, x, target in core.edges.tolist()]
        nfa = _Nfa("nfa", list(alphabet), list(core.starts), list(core.accepting), moves)
        return msgspec.structs.asdict(nfa)
    if type(core) not in _OPERATORS:
        raise InputError(f"a certificate cannot hold {core.description}: give its source")
    name, _ = _OPERATORS[type(core)]
    own: Document = {"kind": "operation", "operator": name, "alphabet": list(alphabet)}
    if isinstance(core, operators.Image):
        images = {x: image for image, letters in core.preimages.items() for x in letters}
        return own | {"images": images, "operands": [written_source(core.inner)]}
    if isinstance(core, operators.Repetition):
        own["counts"] = [core.least, core.most]
    return own | {"operands": [written_source(part.over(alphabet)) for part in core.operands]}
