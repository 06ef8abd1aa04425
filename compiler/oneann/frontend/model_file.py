"""The model file."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from oneann.frontend.documents import Document
from oneann.frontend.drafts import Draft, Kind
from oneann.frontend.schemas import shaped
from oneann.machines.models.array_constants import FloatArray
from oneann.machines.models.model import Model
from oneann.machines.models.model_program import names_read
from oneann.machines.models.overrides import overridden, settable
from oneann.machines.models.step_syntax import TextError, line_and_column
from oneann.support.errors import InputError

_OPENING = r"""(?m)(?:^|[{,])\s*+["']?%s["']?\s*+[=:]\s*+("{3}\r?\n?|'{3}\r?\n?|["'])"""
_ESCAPED = re.compile(
    r"(?P<nothing>\\[ \t]*+\r?\n\s*+)|\\u[dD][89abAB]..\\u....|\\u....|\\U........|\\.|\r\n|.", re.S
)
"""One character of a TOML or JSON string, or a backslash that only joins two lines."""
_LITERAL = re.compile(r"\r\n|.", re.S)


class _ModelFile(Struct):
    step: str
    inputs: dict[str, Any]
    state: dict[str, Any] = {}
    constants: dict[str, Any] = {}
    output: str | None = None
    assume: str | None = None
    claims: dict[str, Any] = {}


class ModelDraft(Draft):
    """The name of an input or a variable can be set too, and so can one that is never defined."""

    def with_constants(self, constants: Mapping[str, Any]) -> Model:
        with self._explaining_errors():
            file = shaped(overridden(self.document, constants), _ModelFile)
            model = Model(**asdict(file), lenient=self.version < 3)
        self._place_faults(model)
        return model

    def uses(self, names: Iterable[str]) -> set[str]:
        used = super().uses(asked := set(names)) | settable(self.document, asked)
        with self._explaining_errors():
            return used | names_read(self.document, asked - used) if asked - used else used

    def reads(self, names: Collection[str]) -> set[str]:
        with self._explaining_errors():
            return names_read(self.document | {"constants": {}}, names)

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            with super()._explaining_errors():
                yield
        except TextError as error:
            raise (self._placed(error) if error.key else error) from None

    def _place_faults(self, model: Model) -> None:
        """Have the errors of its runs give the line and column in the file's text."""
        if faults := model.program.faults:
            errors = {str(fault.error): fault.error for fault in faults}  # an array repeats them
            placed = {key: self._placed(error) for key, error in errors.items()}
            faults = tuple(fault._replace(error=placed[str(fault.error)]) for fault in faults)
            vars(model)["program"] = replace(model.program, faults=faults)

    def _placed(self, error: TextError) -> InputError:
        """The same error, with the line and column in the file's text.

        Neither parser keeps positions, so the string is found again by its key and its content.
        """
        text, wanted = self.text, self.document[error.key][: error.offset]
        for opening in re.finditer(_OPENING % error.key, text):
            matches = (_LITERAL if "'" in opening[1] else _ESCAPED).finditer(text, opening.end())
            typed = (match for match in matches if match.lastgroup != "nothing")
            if all(len(m[0]) > 1 or m[0] == c for c, m in zip(wanted, typed, strict=False)):
                place = next((match.start() for match in typed), len(text))
                line, column = line_and_column(text, place)
                return InputError(f"line {line}, column {column}: {error.cause}")
        return error


def _write(model: Model) -> Document:
    tables = {key: _plain(getattr(model, key)) for key in ("inputs", "state", "constants")}
    tables["claims"] = {name: dict(claim) for name, claim in model.claims.items()}
    return {
        "format": model.format,
        **({} if model.output is None else {"output": model.output}),
        **({} if model.assume is None else {"assume": model.assume}),
        "step": model.step,
        **{key: table for key, table in tables.items() if table},
    }


def _plain(value: Any) -> Any:
    """A short whole number loses its quotes."""
    if isinstance(value, FloatArray):
        return value.written()
    if isinstance(value, Mapping):
        return {
            key: list(each) if key == "letters" else _plain(each) for key, each in value.items()
        }
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return int(value) if re.fullmatch("0|-?[1-9][0-9]{0,14}", str(value)) else value


KIND = Kind(Model, ModelDraft, _write, with_ranges=("constants", "inputs", "state"))
