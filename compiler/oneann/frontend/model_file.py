"""The model file."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from oneann.frontend.documents import Document, shaped
from oneann.machines.models.model import Model
from oneann.machines.models.step_syntax import TextError, line_and_column
from oneann.support.errors import InputError

_OPENING = r"""(?m)(?:^|[{,])\s*+["']?%s["']?\s*+[=:]\s*+("{3}\r?\n?|'{3}\r?\n?|["'])"""
_ESCAPED = re.compile(
    r"(?P<nothing>\\[ \t]*+\r?\n\s*+)|\\u[dD][89abAB]..\\u....|\\u....|\\U........|\\.|\r\n|.", re.S
)
"""One character of a TOML or JSON string, or a backslash that only joins two lines."""
_LITERAL = re.compile(r"\r\n|.", re.S)


class Shape(Struct):
    step: str
    inputs: dict[str, Any]
    state: dict[str, Any] = {}
    constants: dict[str, Any] = {}
    output: str | None = None


def read(document: Document) -> Model:
    file = shaped(document, Shape)
    return Model(**{key: getattr(file, key) for key in Shape.__struct_fields__})


def placed_in_file(error: TextError, document: Document, text: str) -> InputError:
    """The same error, with the line and column in the file's text.

    Neither parser keeps positions, so the string is found again by its key and its content.
    """
    wanted = document[error.key][: error.offset]
    for opening in re.finditer(_OPENING % error.key, text):
        matches = (_LITERAL if "'" in opening[1] else _ESCAPED).finditer(text, opening.end())
        typed = (match for match in matches if match.lastgroup != "nothing")
        if all(len(m[0]) > 1 or m[0] == c for c, m in zip(wanted, typed, strict=False)):
            place = next((match.start() for match in typed), len(text))
            line, column = line_and_column(text, place)
            return InputError(f"line {line}, column {column}: {error.cause}")
    return error


def write(model: Model) -> Document:
    tables = {key: _plain(getattr(model, key)) for key in ("inputs", "state", "constants")}
    return {
        **({} if model.output is None else {"output": model.output}),
        "step": model.step,
        **{key: table for key, table in tables.items() if table},
    }


def _plain(value: Any) -> Any:
    """A short whole number loses its quotes."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return int(value) if re.fullmatch("0|-?[1-9][0-9]{0,14}", str(value)) else value
