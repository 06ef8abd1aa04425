"""A controller or neuron in its own units: inputs, state, and a step in a small part of Python."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from keyword import iskeyword
from math import prod
from typing import Any

from frozendict import frozendict

from oneann.automata.languages.letters import WordLike, make_alphabet
from oneann.machines.models.array_constants import (
    MAX_ARRAY_NUMBERS,
    FloatArray,
    array_definition,
    is_array,
    plain_number,
)
from oneann.machines.models.constants import converted, definition, is_range, number_text
from oneann.machines.models.expressions import TRUTH_VALUES
from oneann.machines.models.model_program import InputDefinition, ModelKeys, Translation, translated
from oneann.machines.models.overrides import overridden, settable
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
        assume: str | None = None,
        claims: Mapping[str, Any] = frozendict(),
        lenient: bool = False,
    ) -> None:
        if not isinstance(step, str) or not isinstance(output, str | None):
            raise InputError("step and output must be text")
        if not isinstance(assume, str | None) or not isinstance(claims, Mapping):
            raise InputError("assume must be text, and claims a table")
        _check_names({"inputs": inputs, "state": state, "constants": constants})
        vars(self).update(
            inputs=converted("inputs", inputs, _input),
            step=step,
            state=converted("state", state, _start),
            constants=converted("constants", constants, constant_definition),
            output=output,
            assume=assume,
            claims=converted("claims", claims, claim_definition),
            lenient=lenient,
        )
        _check_sizes(self)
        self.program  # noqa: B018 (a faulty model is refused now)

    @cached_property
    def _translation(self) -> Translation:
        return translated(self)

    @cached_property
    def program(self) -> Program:
        return self._translation.program

    @property
    def format(self) -> int:
        """The format of its file: 3 if it uses a form that format 2 lacks."""
        return self._translation.format

    @property
    def description(self) -> str:
        return "the model"

    def uses(self, names: Iterable[str]) -> set[str]:
        """The names, among these, that are its constants, inputs or variables."""
        asked = set(names)
        return (self.constants.keys() & asked) | settable(self.__getstate__(), asked)

    def with_constants(self, constants: Mapping[str, Any]) -> "Model":
        """The same model with these constants changed or added. The name of a variable gives its
        start, and that of an input pins it."""
        return Model(**overridden(self.__getstate__(), constants))

    def trace(self, word: WordLike, names: Iterable[str] | None = None) -> Signals:
        """The values after each letter."""
        return self.signals(word, names)

    def __eq__(self, other: object) -> bool:
        """The order of the inputs counts, for it makes the letters."""
        return (
            isinstance(other, Model)
            and self.__getstate__() | {"lenient": other.lenient} == other.__getstate__()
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


def _domain(value: Any) -> InputDefinition:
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
    """A level's text as a letter spells it: with plain minus signs, and no idle spaces."""
    level = _IDLE_SPACE.sub("", " ".join(text.split())).replace("−", "-")
    if isinstance(text, SavedText):
        return SavedText(level)
    return check_one_number(
        level, 'write "0..255" with no brackets for levels, or { from = 0, to = 255 } for reals'
    )


def _check_sizes(model: Model) -> None:
    if sum(map(_size, model.state.values())) > MAX_MODEL_NAMES:
        raise too_large("the number of variables", MAX_MODEL_NAMES)
    if sum(map(_size, model.constants.values())) > MAX_ARRAY_NUMBERS:
        raise too_large("the number of elements of all constants", MAX_ARRAY_NUMBERS)


def _size(value: Any) -> int:
    if isinstance(value, FloatArray):
        return prod(value.shape)
    return sum(map(_size, value)) if isinstance(value, tuple) else 1


def _input(value: Any) -> Any:
    if not isinstance(value, Mapping) or set(value) != {"letters"}:
        return _domain(plain_number(value))
    if not isinstance(value["letters"], list | tuple) or not value["letters"]:
        raise InputError('letters takes a list such as ["a", "b"]')
    return frozendict(letters=make_alphabet(value["letters"]))


def _start(value: Any) -> Any:
    return array_definition(value, _single_start) if is_array(value) else _single_start(value)


def _single_start(value: Any) -> Any:
    return value if isinstance(value := plain_number(value), bool) else definition(value)


def constant_definition(value: Any) -> Any:
    """A number, a range or an array, in the form that a model keeps."""
    return array_definition(value, _element) if is_array(value) else definition(plain_number(value))


def _element(value: Any) -> Any:
    if is_range(written := definition(plain_number(value))):
        raise InputError("give this range a name of its own under [constants], and use that here")
    return written


def claim_definition(value: Any) -> Mapping[str, str]:
    """An entry of `claims`, in the form that a model keeps."""
    match list(value.items()) if isinstance(value, Mapping) else None:
        case [("always" | "never" as key, str(text))] if text.strip():
            return frozendict({key: text})
    raise InputError('a claim is { always = "CONDITION" } or { never = "PATTERN" }')
