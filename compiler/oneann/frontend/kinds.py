"""Which kind of source a TOML or JSON file holds, and in which version of the format.

Each kind has a module, `KIND_file`, which is imported when it is used. So the check of a claim
about a model loads no reader of patterns or networks.
"""

from importlib import import_module
from typing import Any

from oneann.automata.languages.language import Language
from oneann.frontend.documents import Document
from oneann.frontend.drafts import LATEST_FORMAT, Draft, Kind
from oneann.frontend.misplaced_keys import refuse_misplaced_keys
from oneann.frontend.schemas import typed
from oneann.numbers.lookalikes import SavedText
from oneann.support.errors import InputError, located, quoted, unknown

_TELLING_KEYS = {
    "network": {"weights", "inputs", "output", "schedule", "analog"},
    "model": {"step", "inputs", "output", "state"},
    "dfa": {"transitions", "accepting", "start"},
    "representation": {"base", "intervals", "letters", "regular"},
    "expression": {"expression", "cuts"},
}
"""A file with no `kind` is of the kind whose keys it has most of. A value is written as the first
kind that it fits."""
_OTHER_KEYS = {
    "network": {"active"},
    "model": {"assume"},
    "representation": {"alphabet"},
    "expression": {"alphabet", "textbook"},
}


def draft_of(document: Document, text: str) -> Draft:
    """It takes `format` and `kind` out of the document. The text is that of its file, if any."""
    is_saved, is_toml = "format" in document, text.lstrip()[:1] not in ("{", "")
    if {"claim", "sources", "evidence"} <= document.keys():
        raise InputError("this is a certificate, not a source: give it to check")
    with located("format"):
        version = typed(document.pop("format", LATEST_FORMAT), int)
        if not 1 <= version <= LATEST_FORMAT:
            advice = ": upgrade oneann" if version > LATEST_FORMAT else ""
            raise InputError(
                f"this is format {quoted(version)}, and this release reads formats 1 to "
                f"{LATEST_FORMAT}{advice}"
            )
    kind = _kind(name := _pop_kind(document, is_toml))
    if is_saved:  # its numbers keep the meaning that they had in that format
        document = _with_texts(document, kind.with_ranges, SavedText)
    keys = ["kind", *_TELLING_KEYS[name], *_OTHER_KEYS.get(name, ())] if is_toml else []
    return kind.draft(document, version, text if name == "model" else "", frozenset(keys))


def kind_of(value: Language) -> str:
    return next(name for name in _TELLING_KEYS if isinstance(value, _kind(name).value_type))


def document_of(value: Language) -> Document:
    kind = _kind(name := kind_of(value))
    # A source may keep the texts that it was read from, and msgspec takes no subclass of str.
    return {"kind": name, "format": 1} | _with_texts(kind.write(value), kind.with_ranges, str)


def _kind(name: str) -> Kind:
    kind: Kind = import_module(f"oneann.frontend.{name}_file").KIND
    return kind


def _with_texts(document: Document, tables: tuple[str, ...], kind: type[str]) -> Document:
    """With each text in those tables as that kind of text."""

    def converted(value: Any, depth: int) -> Any:
        if depth and isinstance(value, dict):
            return {key: converted(each, depth - 1) for key, each in value.items()}
        if depth and isinstance(value, list):
            return [converted(each, depth - 1) for each in value]
        return kind(value) if isinstance(value, str) else value

    # No number of a valid file lies deeper than a table's matrix.
    return document | {key: converted(document[key], 3) for key in tables if key in document}


def _pop_kind(document: Document, is_toml: bool) -> str:
    if "kind" in document:
        with located("kind"):
            if (kind := typed(document.pop("kind"), str)) not in _TELLING_KEYS:
                raise unknown("kind", kind, _TELLING_KEYS)
        return str(kind)
    kind = max(_TELLING_KEYS, key=lambda name: len(_TELLING_KEYS[name] & document.keys()))
    if not _TELLING_KEYS[kind] & document.keys():
        keys = [key for each in _TELLING_KEYS.values() for key in each]
        if is_toml:
            refuse_misplaced_keys(document, sorted(keys))
        hint = unknown("key", next(iter(document)), sorted(keys)) if document else "it is empty"
        raise InputError(f"it is not a network, model, DFA, expression or representation: {hint}")
    return kind
