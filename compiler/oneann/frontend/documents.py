"""TOML and JSON text to and from plain tables, and tables checked against a schema."""

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np

from oneann.languages.words import check_distinct
from oneann.numbers.printing import Constants, show
from oneann.numbers.real import ZERO, Real
from oneann.numbers.syntax import read_decimal
from oneann.support.errors import InputError, located, quoted, too_large, unknown
from oneann.support.limits import MAX_NESTING

FORMAT = 1
_ROWS = 1 << 13

Document = dict[str, Any]
Shape = TypeVar("Shape", bound=msgspec.Struct)

_TYPESET = {"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " "}
_STRING_OR_TYPESET = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#.*|""" + "|".join(_TYPESET))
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


def write_toml(document: Document) -> bytes:
    import tomli_w

    lists = {k: v.tolist() for k, v in document.items() if isinstance(v, np.ndarray)}
    return tomli_w.dumps(document | lists).encode()


def write_json(document: Document) -> bytes:
    """One line a key."""
    parts = [b"{"]
    for key, value in document.items():
        parts += b"\n  ", *_encoded(key), b": ", *_encoded(value), b","
    return b"".join([*parts[:-1], b"\n}\n"])


def _encoded(value: Any) -> list[bytes]:
    """An array goes to the encoder in slices, because its rows cost much memory there."""
    import orjson

    if not isinstance(value, np.ndarray):
        return [orjson.dumps(value)]
    slices = (value[start : start + _ROWS] for start in range(0, len(value), _ROWS))
    texts = (orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] for rows in slices)
    return [b"[", *[part for text in texts for part in (b",", text)][1:], b"]"]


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
    table = typed(value, dict[str, Any])
    for key in table:
        if key not in shape.__struct_fields__:
            raise unknown("key", key, shape.__struct_fields__)
    for key in shape.__struct_fields__[
        : len(shape.__struct_fields__) - len(shape.__struct_defaults__)
    ]:
        if key not in table:
            raise InputError(f"the key {quoted(key)} is missing")
    result: Shape = typed(table, shape)
    return result


def entries(key: str, table: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """Check each value of a table, so that an error can name its key."""
    read = shaped if isinstance(kind, type) and issubclass(kind, msgspec.Struct) else typed
    checked = {}
    for name, value in table.items():
        with located(f"{key}.{name}"):
            checked[name] = read(value, kind)
    return checked


def written_number(number: Real, constants: Constants) -> int | str:
    if number.is_rational and number.bits < 53:
        numerator, denominator = number.approximation(0)
        if denominator == 1:
            return numerator
    return show(number, constants)


def written_constants(constants: Constants) -> Document:
    """Each is spelt out without the others, but may not use a predefined name that they hide."""
    hidden = dict.fromkeys(constants, ZERO)
    return {"constants": {n: show(v, hidden) for n, v in constants.items()}} if constants else {}
