"""A controller or neuron in its own units: inputs, state, and a step in a small part of Python."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from keyword import iskeyword
from typing import Any

from frozendict import frozendict

from oneann.automata.languages.letters import WordLike
from oneann.machines.models.constants import (
    converted,
    definition,
    is_range,
    number_text,
)
from oneann.machines.models.expressions import (
    TRUTH_VALUES,
)
from oneann.machines.models.model_program import Domain, ModelKeys, model_program
from oneann.machines.programs.program import Program
from oneann.machines.programs.signals import Signals
from oneann.machines.system import System
from oneann.numbers.lookalikes import SavedText, check_one_number, check_whole_ends
from oneann.support.errors import InputError, counted, quoted, too_large

MAX_MODEL_NAMES = 10_000

_IDLE_SPACE = re.compile(r"(?<![\w.]) | (?![\w.])")
"""A space between two digits or names stays, so that `1 1/2` is refused and not read as 11/2."""


@dataclass(frozen=True, init=False, repr=False)
class Model(ModelKeys, System):
    """The arguments are the keys of a model file."""

    def __init__(
        self,
        *,
        inputs: Mapping[str, Any],
        step: str,
        state: Mapping[str, Any] = frozendict(),
        constants: Mapping[str, Any] = frozendict(),
        output: str | None = None,
    ) -> None:
        if not isinstance(step, str) or not isinstance(output, str | None):
            raise InputError("step and output must be text")
        _check_names({"inputs": inputs, "state": state, "constants": constants})
        vars(self).update(
            inputs=converted("inputs", inputs, _domain),
            step=step,
            state=converted("state", state, _start),
            constants=converted("constants", constants, definition),
            output=output,
        )
        self.program  # noqa: B018 (a faulty model is refused now)

    @cached_property
    def program(self) -> Program:
        return model_program(self)

    @property
    def description(self) -> str:
        return "the model"

    def uses(self, names: Iterable[str]) -> set[str]:
        """Those that are its constants."""
        return self.constants.keys() & names

    def with_constants(self, constants: Mapping[str, Any]) -> "Model":
        """The same model with these constants changed or added."""
        keys: dict[str, Any] = self.__getstate__() | {"constants": {**self.constants, **constants}}
        return Model(**keys)

    def trace(self, word: WordLike, names: Iterable[str] | None = None) -> Signals:
        """The values after each letter."""
        return self.signals(word, names)

    def __eq__(self, other: object) -> bool:
        """The order of the inputs counts, for it makes the letters."""
        return (
            isinstance(other, Model)
            and self.__getstate__() == other.__getstate__()
            and list(self.inputs) == list(other.inputs)
        )

    def __hash__(self) -> int:
        return hash((self.step, self.constants))

    def __repr__(self) -> str:
        sizes = counted(len(self.inputs), "input"), counted(len(self.state), "variable")
        return f"<Model: {', '.join(sizes)}>"


def _check_names(tables: Mapping[str, Mapping[str, Any]]) -> None:
    seen: dict[str, str] = {}
    for key, table in tables.items():
        if not isinstance(table, Mapping):
            raise InputError(f"{key}: expected a table")
        for name in table:
            if not isinstance(name, str) or not name.isidentifier():
                raise InputError(f"{key}: {quoted(name)} is not a name such as x or leak_rate")
            if iskeyword(name) or name in TRUTH_VALUES:
                raise InputError(f"{key}: {quoted(name)} is a reserved word; choose another name")
            if seen.setdefault(name, key) != key:
                raise InputError(f"{quoted(name)} is under both [{seen[name]}] and [{key}]")
    if len(seen) > MAX_MODEL_NAMES:
        raise too_large("the number of inputs, variables and constants", MAX_MODEL_NAMES)
    if not tables["inputs"]:
        raise InputError("inputs: a model needs one; if it only ticks, write tick = [1]")


def _domain(value: Any) -> Domain:
    if is_range(value):
        return definition(value)
    if isinstance(value, str) and ".." in value:
        return check_whole_ends(value, "a real range is written { from = 0, to = 5 }")
    if isinstance(value, range) and value.step == 1:
        return f"{value.start}..{value.stop - 1}"
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(
            'expected levels such as [0, 1] or "0..255", or a range such as { from = 0, to = 1 }'
        )
    texts = (str(x).lower() if isinstance(x, bool) else number_text(x) for x in value)
    return tuple(map(_level, texts))


def _level(text: str) -> str:
    """As a letter spells it."""
    level = _IDLE_SPACE.sub("", " ".join(text.split())).replace("−", "-")
    if isinstance(text, SavedText):
        return SavedText(level)
    return check_one_number(
        level, 'write "0..255" with no brackets for levels, or { from = 0, to = 255 } for reals'
    )


def _start(value: Any) -> str | bool:
    if isinstance(value, bool):
        return value
    if is_range(written := definition(value)):
        raise InputError("a variable starts at one value")
    assert isinstance(written, str)
    return written
