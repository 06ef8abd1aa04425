"""Which reader or writer a file gets."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from oneann.frontend.documents import (
    FORMAT,
    Document,
    parse_json,
    parse_toml,
    typed,
    write_json,
    write_toml,
)
from oneann.frontend.storage import PathLike, check_size, decoded, read_bytes, write_bytes
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language
from oneann.languages.representation import Representation
from oneann.languages.words import Alphabet
from oneann.machines.network import Network
from oneann.support.errors import InputError, located, quoted, unknown

DOCUMENT_FORMATS = ("toml", "json")
AUTOMATON_FORMATS = {"jff": "jflap", "dot": "dot", "gv": "dot"}
FORMATS = (*DOCUMENT_FORMATS, *AUTOMATON_FORMATS)

_LEAST_BYTES = {"jflap": (55, 62), "dot": (30, 22)}
_TELLING_KEYS = {
    "network": {"weights", "inputs", "output", "schedule", "analog"},
    "dfa": {"transitions", "accepting", "start"},
    "expression": {"expression", "cuts"},
    "representation": {"base", "intervals", "letters", "regular"},
}


def format_of(path: PathLike, known: tuple[str, ...] = FORMATS) -> str:
    suffix = Path(path).suffix[1:].lower()
    if suffix not in known:
        raise InputError("the file's name must end in one of " + ", ".join(f".{s}" for s in known))
    return suffix


def read_file(path: PathLike, alphabet: Alphabet | None = None) -> Language:
    with located(str(path)):
        if not Path(path).suffix and not os.path.exists(path):
            raise InputError("there is no such file (a pattern is written re:PATTERN)")
        data = read_bytes(path)
        return parse(data, format_of(path), alphabet)


def write_file(value: Language, path: PathLike) -> None:
    with located(str(path)):
        data = serialise(value, format_of(path))
    write_bytes(path, data)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Searching a large file's million new lists for cycles would take most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def parse(data: bytes, format_: str, alphabet: Alphabet | None = None) -> Language:
    if _checked(format_) in AUTOMATON_FORMATS:
        read = partial(_module(AUTOMATON_FORMATS[format_]).read, data, alphabet)
    else:
        document = (parse_toml if format_ == "toml" else parse_json)(decoded(data))
        read = partial(_module(f"{_pop_kind(document)}_file").read, document)
    language: Language = read()
    return language if alphabet is None else language.over(alphabet)


@_without_collecting()
def serialise(value: Language, format_: str) -> bytes:
    """What would be too large to read back is refused."""
    kinds = {Network: "network", Dfa: "dfa", Representation: "representation"}
    kind = kinds.get(type(value), "expression")
    data: bytes
    if _checked(format_) not in AUTOMATON_FORMATS:
        document = {"kind": kind, "format": FORMAT, **_module(f"{kind}_file").write(value)}
        data = (write_toml if format_ == "toml" else write_json)(document)
    elif isinstance(value, Dfa):
        a_state, a_move = _LEAST_BYTES[AUTOMATON_FORMATS[format_]]
        check_size(len(value) * a_state + value.transitions.size * a_move)
        data = _module(AUTOMATON_FORMATS[format_]).write(value)
    else:
        raise InputError(f"a .{format_} file holds a DFA, and this {kind} needs .toml or .json")
    check_size(len(data))
    return data


def _checked(format_: str) -> str:
    if format_ not in FORMATS:
        raise unknown("format", format_, FORMATS)
    return format_


def _module(name: str) -> ModuleType:
    """Each format is imported when it is needed, with the libraries that it needs."""
    return import_module(f"oneann.frontend.{name}")


def _pop_kind(document: Document) -> str:
    with located("format"):
        version = typed(document.pop("format", FORMAT), int)
        if version != FORMAT:
            advice = ": upgrade oneann" if version > FORMAT else ""
            raise InputError(
                f"this is format {quoted(version)}, and this release reads format {FORMAT}{advice}"
            )
    if "kind" in document:
        with located("kind"):
            if (kind := typed(document.pop("kind"), str)) not in _TELLING_KEYS:
                raise unknown("kind", kind, _TELLING_KEYS)
        return str(kind)
    kind = max(_TELLING_KEYS, key=lambda name: len(_TELLING_KEYS[name] & document.keys()))
    if not _TELLING_KEYS[kind] & document.keys():
        hint = (
            unknown("key", next(iter(document)), set().union(*_TELLING_KEYS.values()))
            if document
            else "it is empty"
        )
        raise InputError(f"it is not a network, DFA, expression or representation: {hint}")
    return kind
