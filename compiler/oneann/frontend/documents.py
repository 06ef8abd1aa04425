"""TOML and JSON text to and from plain tables, and tables checked against a schema."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
import tomli_w

from oneann.automata.languages.letters import check_distinct
from oneann.frontend.templates import filled
from oneann.numbers.bounded import read_decimal
from oneann.numbers.printing import Constants, show
from oneann.numbers.real import ZERO, Real
from oneann.support.errors import InputError, located, printable, quoted, too_large, unknown
from oneann.support.kernels import Array
from oneann.support.limits import MAX_NESTING

Document = dict[str, Any]
Shape = TypeVar("Shape", bound=msgspec.Struct)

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
_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "array": "a list",
    "object": "a table",
    "bool": "true or false",
    "decimal": "a decimal number",
}


class MissingKeyError(InputError):
    key: str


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
        yield from _items(array, ", ", ",\n    ")
        yield b"\n]\n"


def json_slices(document: Document) -> Iterator[bytes]:
    """One line a key."""
    for i, (key, value) in enumerate(document.items()):
        yield b"%b\n  %b: " % (b"," if i else b"{", msgspec.json.encode(key))
        if isinstance(value, np.ndarray):
            yield b"["
            yield from _items(value, ",", ",")
            yield b"]"
        else:
            yield msgspec.json.encode(value)
    yield b"\n}\n"


def write_json(document: Document) -> bytes:
    return b"".join(json_slices(document))


def _items(array: Array, within_rows: str, between: str) -> Iterator[bytes]:
    """The numbers of a vector, or the rows of a matrix, without the brackets around them all."""
    if array.ndim == 1:
        item, array = "{1}", array[:, None]
    else:
        item = "[" + within_rows.join([f"{{{i + 1}}}" for i in range(array.shape[1])]) + "]"
    is_last = np.zeros(len(array), np.bool_)
    is_last[-1:] = True
    return filled([item + between, item], array, is_last)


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


def typed(value: Any, kind: Any) -> Any:
    """The value, checked against a type. Errors use the words of files, and not of Python."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        cause = re.sub("`(.*?)`", lambda m: _type_name(m[1]), cause).replace("Expected", "expected")
        place = path.strip(".`")
        raise InputError(f"{place}: {cause}" if place else cause) from None
    except UnicodeError:
        raise InputError("the text holds half of a surrogate pair") from None


def _type_name(names: str) -> str:
    return (
        " or ".join(_TYPE_NAMES.get(name, name) for name in names.split(" | ") if name != "null")
        or "null"
    )


def shaped(value: Any, shape: type[Shape]) -> Shape:
    """The table as that record, or an error that names the key at fault."""
    table = typed(value, dict[str, Any])
    keys = shape.__struct_fields__
    for key in table:
        if key not in keys:
            raise unknown("key", key, keys)
    for key in keys[: len(keys) - len(shape.__struct_defaults__)]:
        if key not in table:
            missing = MissingKeyError(f"the key {quoted(key)} is missing")
            missing.key = key
            raise missing
    result: Shape = typed(table, shape)
    return result


def refuse_misplaced_keys(document: Document, keys: Iterable[str]) -> None:
    """In TOML, all that follows `[inputs]` is in that table, which is easy to forget.

    Call this with the top-level keys once the file is known to be wrong, since a table may have
    an entry of such a name.
    """
    for key in keys:
        if key not in document and (path := _table_with(key, document)):
            raise InputError(
                f"the key {quoted(key)} stands under [{printable(path)}], and so belongs to that "
                "table: move it above the first [table] line"
            )


def _table_with(key: str, document: Document) -> str | None:
    """The name of a table, at the first or second level, that has the key."""
    for name, value in document.items():
        tables = value[-1:] if isinstance(value, list) else [value]
        for table in (table for table in tables if isinstance(table, dict)):
            if key in table:
                return name
            for inner, entry in table.items():
                if isinstance(entry, dict) and key in entry:
                    return f"{name}.{inner}"
    return None


def entries(key: str, table: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """Check each value of a table, so that an error can name its key."""
    read = shaped if isinstance(kind, type) and issubclass(kind, msgspec.Struct) else typed
    checked = {}
    for name, value in table.items():
        with located(f"{key}.{name}"):
            checked[name] = read(value, kind)
    return checked


def written_number(number: Real, constants: Constants) -> int | str:
    """A whole number is bare if every JSON reader keeps it exact, as a float does below 2^53."""
    if number.is_rational and number.bits < 53:
        numerator, denominator = number.ratio
        if denominator == 1:
            return numerator
    return show(number, constants)


def written_constants(constants: Constants) -> Document:
    """Each is spelt out without the others, but may not use a predefined name that they hide."""
    hidden = dict.fromkeys(constants, ZERO)
    return {"constants": {n: show(v, hidden) for n, v in constants.items()}} if constants else {}
