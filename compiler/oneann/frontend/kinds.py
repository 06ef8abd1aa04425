"""The kinds of TOML and JSON file, and the versions of their format."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.automata.languages.representation import Representation
from oneann.frontend import dfa_file, expression_file, model_file, network_file, representation_file
from oneann.frontend.documents import Document, MissingKeyError, refuse_misplaced_keys, typed
from oneann.machines.models import model_program
from oneann.machines.models.constants import is_range, names_in
from oneann.machines.models.model import Model
from oneann.machines.models.overrides import overridden, settable
from oneann.machines.models.step_syntax import TextError
from oneann.machines.networks.network import Network
from oneann.machines.networks.ranged_network import RangedNetwork
from oneann.machines.system import System
from oneann.numbers.lookalikes import SavedText
from oneann.support.errors import InputError, located, quoted, unknown

LATEST_FORMAT = 3
"""Format 2 adds models, ranges, several analog neurons and cut languages with `equal`. All else is
written as format 1. Format 3 is for a model with arrays or another form that format 2 lacks."""


class Kind(NamedTuple):
    value_type: type | tuple[type, ...]
    telling_keys: set[str]
    """A file with no `kind` is of the kind whose keys it has most of."""
    other_keys: set[str]
    read: Callable[[Document], Language]
    write: Callable[[Any], Document]
    names_read: Callable[[Document, Collection[str]], set[str]] | None = None
    """Which of these it reads as constants, although it may not define them."""
    read_format_1: Callable[[Document], Language] | None = None
    """Where that differs."""
    takes_ranges: bool = False


KINDS = {
    "network": Kind(
        (Network, RangedNetwork),
        {"weights", "inputs", "output", "schedule", "analog"},
        {"active"},
        network_file.read,
        network_file.write,
        network_file.names_read,
        network_file.read_format_1,
        takes_ranges=True,
    ),
    "model": Kind(
        Model,
        {"step", "inputs", "output", "state"},
        {"assume"},
        model_file.read,
        model_file.write,
        model_program.names_read,
        takes_ranges=True,
    ),
    "dfa": Kind(Dfa, {"transitions", "accepting", "start"}, set(), dfa_file.read, dfa_file.write),
    "representation": Kind(
        Representation,
        {"base", "intervals", "letters", "regular"},
        {"alphabet"},
        representation_file.read,
        representation_file.write,
    ),
    "expression": Kind(
        Language,
        {"expression", "cuts"},
        {"alphabet", "textbook"},
        expression_file.read,
        expression_file.write,
    ),
}
"""A value is written as the first kind that it fits."""


@dataclass(frozen=True)
class Draft:
    """A parsed file whose constants can still be changed."""

    kind: str
    document: Document
    version: int = LATEST_FORMAT
    text: str = ""
    """Of a model's file, so that an error in its step can be placed."""
    is_toml: bool = False
    is_saved: bool = False
    """Whether it has a `format` line, and so keeps the meaning that it had in that format."""

    def uses(self, names: Iterable[str]) -> set[str]:
        used = set(names) & self.constants.keys()
        if self.kind == "model":
            used |= settable(self.document, names)
        if (others := set(names) - used) and (names_read := KINDS[self.kind].names_read):
            with self._explaining_errors():
                used |= names_read(self.document, others)
        return used

    def reads(self, names: Collection[str]) -> set[str]:
        """Those of the names that it reads outside its table of constants."""
        rest = {key: value for key, value in self.document.items() if key != "constants"}
        names_read = KINDS[self.kind].names_read
        with self._explaining_errors():
            read = names_read(rest, names) if names_read else names_in([rest], names)
        # A setting that no table declares, as a NIR file's are, is read by the file's reader.
        return read | set(self.constants).difference(self.document.get("constants", ()))

    def with_constants(self, constants: Mapping[str, Any]) -> Language:
        """It uses each of these constants."""
        changes = {"constants": {**self.constants, **constants}} if constants else {}
        kind = KINDS[self.kind]
        if not kind.takes_ranges and (ranged := [n for n in constants if is_range(constants[n])]):
            raise InputError(f"{quoted(ranged[0])} has a range, which needs a model or a network")
        read = kind.read_format_1 if self.version == 1 and kind.read_format_1 else kind.read
        with self._explaining_errors():
            if self.kind != "model":
                return read(self.document | changes)
            model = model_file.read(overridden(self.document, constants), lenient=self.version < 3)
        model_file.place_faults(model, self.document, self.text)
        return model

    @property
    def constants(self) -> Document:
        with located("constants"):
            constants: Document = typed(self.document.get("constants", {}), dict[str, Any])
        return constants

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            kind = KINDS[self.kind]
            keys = {"kind", *kind.telling_keys, *kind.other_keys}
            if self.is_toml:
                missing = [error.key] if isinstance(error, MissingKeyError) else []
                suspects = sorted(keys & _keys_of_texts(self.document))
                refuse_misplaced_keys(self.document, [*keys.intersection(missing), *suspects])
            if isinstance(error, TextError) and error.key:
                raise model_file.placed_in_file(error, self.document, self.text) from None
            raise


def _keys_of_texts(document: Document) -> set[str]:
    """The keys in its tables whose value is one that a top-level key could have.

    A neuron or a variable that is merely called "output" has a table or a number.
    """
    tables = [table for table in document.values() if isinstance(table, dict)]
    tables += [inner for table in tables for inner in table.values() if isinstance(inner, dict)]
    return {
        key
        for table in tables
        for key, value in table.items()
        if isinstance(value, str | list) or key == "textbook"
    }


def draft_of(document: Document, text: str) -> Draft:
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
    kind = _pop_kind(document, is_toml)
    if is_saved and KINDS[kind].takes_ranges:
        document = _with_texts(document, SavedText)
    return Draft(kind, document, version, text if kind == "model" else "", is_toml, is_saved)


def _with_texts(document: Document, kind: type[str]) -> Document:
    """With each text of a number as that kind of text."""

    def converted(value: Any, depth: int) -> Any:
        if depth and isinstance(value, dict):
            return {key: converted(each, depth - 1) for key, each in value.items()}
        if depth and isinstance(value, list):
            return [converted(each, depth - 1) for each in value]
        return kind(value) if isinstance(value, str) else value

    # A network's inputs are names. No number of a valid file lies deeper than a table's matrix.
    tables = ("constants", "weights") if "weights" in document else ("constants", "inputs", "state")
    return document | {key: converted(document[key], 3) for key in tables if key in document}


def _pop_kind(document: Document, is_toml: bool) -> str:
    if "kind" in document:
        with located("kind"):
            if (kind := typed(document.pop("kind"), str)) not in KINDS:
                raise unknown("kind", kind, KINDS)
        return str(kind)
    kind = max(KINDS, key=lambda name: len(KINDS[name].telling_keys & document.keys()))
    if not KINDS[kind].telling_keys & document.keys():
        keys = [key for each in KINDS.values() for key in each.telling_keys]
        if is_toml:
            refuse_misplaced_keys(document, sorted(keys))
        hint = unknown("key", next(iter(document)), sorted(keys)) if document else "it is empty"
        raise InputError(f"it is not a network, model, DFA, expression or representation: {hint}")
    return kind


def kind_of(value: Language) -> str:
    return next(name for name, kind in KINDS.items() if isinstance(value, kind.value_type))


def document_of(value: Language) -> Document:
    document = KINDS[kind := kind_of(value)].write(value)
    if isinstance(
        value, Model | RangedNetwork
    ):  # they keep their texts, and msgspec takes only str
        document = _with_texts(document, str)
    is_new = len(value.analogs) > 1 if isinstance(value, Network) else isinstance(value, System)
    is_new |= any("equal" in cut for cut in document.get("cuts", {}).values())
    version = value.format if isinstance(value, Model) else 2 if is_new else 1
    return {"kind": kind, "format": version, **document}
