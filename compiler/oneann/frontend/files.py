"""Which reader or writer a file gets.

The readers of other tools' formats are imported when used: each would add to every command's
start, through its patterns or an XML or HTML library.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import Alphabet
from oneann.frontend.documents import (
    json_slices,
    parse_json,
    parse_toml,
    toml_slices,
    without_collecting,
)
from oneann.frontend.drafts import Draft
from oneann.frontend.kinds import document_of, draft_of, kind_of
from oneann.frontend.storage import PathLike, Slices, check_size, decoded, read_bytes, write_bytes
from oneann.support.errors import InputError, located, unknown


class Format(NamedTuple):
    read: Callable[[bytes, Alphabet | None], Language | Draft]
    write: Callable[[Language], Slices] | None


def _read_toml(data: bytes, _: Alphabet | None) -> Draft:
    return draft_of(parse_toml(text := decoded(data)), text)


def _read_json(data: bytes, _: Alphabet | None) -> Draft:
    return draft_of(parse_json(text := decoded(data)), text)


def _read_jflap(data: bytes, alphabet: Alphabet | None) -> Language:
    from oneann.frontend import jflap

    return jflap.read(data, alphabet)


def _write_jflap(value: Language) -> Slices:
    from oneann.frontend import jflap

    return jflap.write(_as_dfa(value, "jff"))


def _read_dot(data: bytes, alphabet: Alphabet | None) -> Language:
    from oneann.frontend import dot

    return dot.read(data, alphabet)


def _write_dot(value: Language) -> Slices:
    from oneann.frontend import dot

    return dot.write(_as_dfa(value, "dot"))


def _read_nir(data: bytes, _: Alphabet | None) -> Draft:
    from oneann.frontend import nir_file

    return nir_file.read(data)


def _as_dfa(value: Language, suffix: str) -> Dfa:
    if not isinstance(value, Dfa):
        kind = kind_of(value)
        raise InputError(f"a .{suffix} file holds a DFA, and this {kind} needs .toml or .json")
    return value


_FORMATS = {
    "toml": Format(_read_toml, lambda value: toml_slices(document_of(value))),
    "json": Format(_read_json, lambda value: json_slices(document_of(value))),
    "jff": Format(_read_jflap, _write_jflap),
    "dot": Format(_read_dot, _write_dot),
    "gv": Format(_read_dot, _write_dot),
    "nir": Format(_read_nir, None),
}
FORMATS = tuple(suffix for suffix, format_ in _FORMATS.items() if format_.write)
"""Those that can be written."""
DOCUMENT_FORMATS = ("toml", "json")
"""Those that hold any kind of source."""


def format_of(path: PathLike, known: tuple[str, ...] = FORMATS) -> str:
    suffix = os.path.splitext(path)[1][1:].lower()
    if suffix not in known:
        raise InputError("the file's name must end in one of " + ", ".join(f".{s}" for s in known))
    return suffix


def read_file(path: PathLike, alphabet: Alphabet | None = None) -> Language | Draft:
    with located(str(path)):
        if not Path(path).suffix and not os.path.exists(path):
            raise InputError("there is no such file (a pattern is written re:PATTERN)")
        data = read_bytes(path)
        return parse(data, format_of(path, tuple(_FORMATS)), alphabet)


@without_collecting()
def write_file(value: Language, path: PathLike) -> None:
    def slices() -> Slices:
        with located(str(path)):
            yield from _slices(value, format_of(path))

    write_bytes(path, slices())


@without_collecting()
def parse(data: bytes, format_: str, alphabet: Alphabet | None = None) -> Language | Draft:
    """The alphabet tells the reader of an automaton what its labels mean."""
    if format_ not in _FORMATS:
        raise unknown("format", format_, _FORMATS)
    return _FORMATS[format_].read(data, alphabet)


@without_collecting()
def serialise(value: Language, format_: str) -> bytes:
    return b"".join(_slices(value, format_))


def _slices(value: Language, format_: str) -> Slices:
    """What would be too large to read back is refused."""
    if format_ not in _FORMATS or (write := _FORMATS[format_].write) is None:
        raise unknown("format", format_, FORMATS)
    size = 0
    for each in write(value):
        check_size(size := size + len(each))
        yield each
