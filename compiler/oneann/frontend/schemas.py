"""A file's tables, checked against types and records."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from oneann.support.errors import InputError, located, quoted, unknown

_Schema = TypeVar("_Schema", bound=msgspec.Struct)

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


def shaped(value: Any, shape: type[_Schema]) -> _Schema:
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
    result: _Schema = typed(table, shape)
    return result


def entries(key: str, table: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """Check each value of a table, so that an error can name its key."""
    read = shaped if isinstance(kind, type) and issubclass(kind, msgspec.Struct) else typed
    checked = {}
    for name, value in table.items():
        with located(f"{key}.{name}"):
            checked[name] = read(value, kind)
    return checked
