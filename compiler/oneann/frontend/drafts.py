"""A file that has been parsed, and whose constants can still be changed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oneann.automata.languages.language import Language
from oneann.frontend.documents import Document
from oneann.frontend.misplaced_keys import keys_of_texts, refuse_misplaced_keys
from oneann.frontend.schemas import MissingKeyError, typed
from oneann.machines.models.constants import is_range, names_in
from oneann.support.errors import InputError, located, quoted

LATEST_FORMAT = 3
"""Format 2 adds models, ranges, several analog neurons and cut languages with `equal`. All else is
written as format 1. Format 3 is for a model with arrays or another form that format 2 lacks."""


@dataclass(frozen=True)
class Draft(ABC):
    document: Document
    version: int = LATEST_FORMAT
    text: str = ""
    """Of a model's file, so that an error in its step can be placed."""
    toml_keys: frozenset[str] = frozenset()
    """For a TOML file, the top-level keys that an error may show to be misplaced."""

    @abstractmethod
    def with_constants(self, constants: Mapping[str, Any]) -> Language:
        """The source, with new values for some of the names that it `uses`."""

    @property
    def constants(self) -> Document:
        with located("constants"):
            constants: Document = typed(self.document.get("constants", {}), dict[str, Any])
        return constants

    def uses(self, names: Iterable[str]) -> set[str]:
        """Those of the names that can be set."""
        return self.constants.keys() & names

    def reads(self, names: Collection[str]) -> set[str]:
        """Those of the names that it reads outside its table of constants."""
        return names_in([self.document | {"constants": {}}], names)

    def _document_with(self, constants: Mapping[str, Any]) -> Document:
        return self.document | ({"constants": {**self.constants, **constants}} if constants else {})

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            missing = [error.key] if isinstance(error, MissingKeyError) else []
            suspects = [*missing, *sorted(keys_of_texts(self.document))]
            refuse_misplaced_keys(self.document, (x for x in suspects if x in self.toml_keys))
            raise


@dataclass(frozen=True)
class PlainDraft(Draft):
    """Each of its constants has one value."""

    read: Callable[[Document], Language] = field(kw_only=True)

    def with_constants(self, constants: Mapping[str, Any]) -> Language:
        if ranged := [name for name, value in constants.items() if is_range(value)]:
            raise InputError(f"{quoted(ranged[0])} has a range, which needs a model or a network")
        document = self._document_with(constants)
        with self._explaining_errors():
            return self.read(document)


class Kind(NamedTuple):
    """A kind of TOML or JSON file."""

    value_type: type | tuple[type, ...]
    draft: Callable[[Document, int, str, frozenset[str]], Draft]
    write: Callable[[Any], Document]
    """It gives a `format` if that is not 1."""
    with_ranges: tuple[str, ...] = ()
    """The tables in which the text of a number could be taken for a range."""
