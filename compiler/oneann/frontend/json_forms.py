"""The JSON form of a value, derived from its type, so that it is written and read by one schema.

A number or an interval is exact text, a tuple is an array, and a dataclass or a named tuple is an
object with just its fields as keys. msgspec checks the data against that shape.
"""

from collections.abc import Callable, Mapping
from types import GenericAlias, NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

import msgspec

from oneann.numbers.intervals import Interval
from oneann.numbers.real import Real
from oneann.numbers.syntax import number, read_interval


def _same(value: Any) -> Any:
    return value


class JsonForm(NamedTuple):
    shape: Any
    """The type against which msgspec checks the data."""
    write: Callable[[Any], Any] = _same
    read: Callable[[Any], Any] = _same
    """From what msgspec gives for that type. Raises InputError."""


JsonForms = Mapping[Any, JsonForm]

BASIC_FORMS: JsonForms = {
    **{kind: JsonForm(kind) for kind in (bool, int, str)},
    Real: JsonForm(str, str, number),
    Interval: JsonForm(str, str, read_interval),
}


def form_of(kind: Any, given: JsonForms = BASIC_FORMS) -> JsonForm:
    """A type that is `given` has that form, wherever it occurs. The only union is `X | None`."""
    if kind in given:
        return given[kind]
    if get_origin(kind) is None:
        fields = kind.__annotations__
        record = object_form({key: form_of(each, given) for key, each in fields.items()})
        return JsonForm(
            record.shape,
            lambda value: record.write({key: getattr(value, key) for key in fields}),
            lambda data: kind(**record.read(data)),
        )
    first, *rest = parts = [form_of(t, given) for t in get_args(kind) if t not in (..., NoneType)]
    if get_origin(kind) is UnionType:
        return JsonForm(
            first.shape | None,
            lambda value: None if value is None else first.write(value),
            lambda data: None if data is None else first.read(data),
        )
    if not rest:
        return JsonForm(
            GenericAlias(list, first.shape),
            lambda values: list(map(first.write, values)),
            lambda data: tuple(map(first.read, data)),
        )
    return JsonForm(
        GenericAlias(tuple, tuple(part.shape for part in parts)),
        lambda values: [part.write(x) for part, x in zip(parts, values, strict=True)],
        lambda data: tuple(part.read(x) for part, x in zip(parts, data, strict=True)),
    )


def object_form(members: Mapping[str, JsonForm]) -> JsonForm:
    """For a dict. Each key is required, and no other is allowed."""
    shapes = [(key, form.shape) for key, form in members.items()]
    return JsonForm(
        msgspec.defstruct("Object", shapes, forbid_unknown_fields=True),
        lambda values: {key: form.write(values[key]) for key, form in members.items()},
        lambda data: {key: form.read(getattr(data, key)) for key, form in members.items()},
    )
