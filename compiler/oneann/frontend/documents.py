"""TOML and JSON text to and from plain tables."""

import gc
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
import tomli_w
from numpy.typing import NDArray

from oneann.automata.languages.letters import check_distinct
from oneann.numbers.bounded import read_decimal
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_NESTING

Document = dict[str, Any]

_NUMBERS_A_SLICE = 1 << 16
"""Of an array, so that a large file can be written as it is made."""
_TYPESET = {"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " "}
_STRING_OR_TYPESET = re.compile(
    "|".join(
        [
            r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}',
            r"'''(?:[^']|'(?!''))*+'{0,5}",
            r'"(?:[^"\\\n]|\\.)*+"?',
            r"'[^'\n]*+'?",
            "#.*",
            *_TYPESET,
        ]
    )
)
"""Strings, of several lines too, and comments are matched only so as to be passed over."""
_HINTS = {
    r"[=:]\s*-?\d+,\d": "a decimal comma must be a point, as in 0.5",
    "[“”‘’]": "quotes must be straight ones",
    r"[=:]\s*(?!true|false)(-?[\d.]+\s*[/*^]|-?[a-zA-Z(.])": "names and expressions need quotes",
}


@contextmanager
def without_collecting() -> Iterator[None]:
    """Searching a large file's million new lists for cycles would take most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse_toml(text: str) -> Document:
    try:
        return tomllib.loads(_typed_plainly(text), parse_float=read_decimal)
    except (ValueError, RecursionError) as error:
        raise _syntax_error("TOML", text, error) from None


def parse_json(text: str) -> Document:
    try:
        document = json.loads(
            _typed_plainly(text),
            parse_float=read_decimal,
            parse_constant=read_decimal,
            object_pairs_hook=_without_repeats,
        )
    except (ValueError, RecursionError) as error:
        raise _syntax_error("JSON", text, error) from None
    if not isinstance(document, dict):
        raise InputError("expected a JSON object, in { and }")
    return document


def refuse_repeated_keys(text: str) -> None:
    """For JSON that msgspec has read, which keeps the last value of a key and says nothing."""
    try:  # `len` stands in for the numbers, which are not needed and may be very long
        json.loads(text, parse_int=len, parse_float=len, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise _syntax_error("JSON", text, error) from None


def toml_slices(document: Document) -> Iterator[bytes]:
    """A NumPy array is written as a list. A document that has one has no tables."""
    arrays = {key: value for key, value in document.items() if isinstance(value, np.ndarray)}
    rest = {key: value for key, value in document.items() if key not in arrays}
    yield tomli_w.dumps(rest, multiline_strings=True).encode()
    for key, array in arrays.items():
        yield f"{key} = [\n    ".encode()
        yield from _items(array, b", ", b",\n    ")
        yield b"\n]\n"


def json_slices(document: Document) -> Iterator[bytes]:
    """One line a key."""
    for i, (key, value) in enumerate(document.items()):
        yield b"%b\n  %b: " % (b"," if i else b"{", msgspec.json.encode(key))
        if isinstance(value, np.ndarray):
            yield b"["
            yield from _items(value, b",", b",")
            yield b"]"
        else:
            yield msgspec.json.encode(value)
    yield b"\n}\n"


def write_json(document: Document) -> bytes:
    return b"".join(json_slices(document))


def _items(array: NDArray[Any], within_rows: bytes, between: bytes) -> Iterator[bytes]:
    """The numbers of a vector, or the rows of a matrix, without the brackets around them all."""
    step = 1 + _NUMBERS_A_SLICE // (1 + array[:1].size)
    for start in range(0, len(array), step):
        text = msgspec.json.encode(array[start : start + step].tolist())[1:-1]
        if array.ndim == 1:
            text = text.replace(b",", between)
        else:
            text = text.replace(b",", within_rows).replace(b"]" + within_rows, b"]" + between)
        yield between + text if start else text


def _typed_plainly(text: str) -> str:
    """Outside quotes, a typeset minus or space is the plain one."""
    if text.isascii():
        return text
    return _STRING_OR_TYPESET.sub(lambda match: _TYPESET.get(match[0], match[0]), text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    table = dict(pairs)
    if len(table) < len(pairs):
        check_distinct([key for key, _ in pairs], "key")
    return table


def _syntax_error(syntax: str, text: str, error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, RecursionError):
        return too_large("the nesting", MAX_NESTING)
    if "integer string" in str(error):
        return InputError("a whole number of over 4,300 digits needs quotes")
    message = str(error).replace("Cannot overwrite a value", "a key is repeated")
    if place := re.search(r"line (\d+)", message):
        line = [*text.split("\n"), ""][int(place[1]) - 1].strip()[:500]
        hint = next((f": {h}" for pattern, h in _HINTS.items() if re.search(pattern, line)), "")
        message += f", in {quoted(line)}{hint}"
    return InputError(f"not valid {syntax}: {message}")
