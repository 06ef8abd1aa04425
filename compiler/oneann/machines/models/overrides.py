"""What `--set` does to a model: it changes a constant, gives a start or pins an input."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from oneann.machines.models.array_constants import FloatArray, array_definition, is_array
from oneann.support.errors import InputError, quoted

_ELEMENT = re.compile(r"([^[]+)\[(0|[1-9][0-9]{0,8})\](?:\[(0|[1-9][0-9]{0,8})\])?")


def settable(keys: Mapping[str, Any], names: Iterable[str]) -> set[str]:
    """The names that stand for an input, a variable, or an element of one, as `s[2]` does."""
    return {name for name in names if _place(keys, name)}


def overridden(keys: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a file or a `Model`, after the settings. Any other name is that of a constant."""
    changed = dict(keys)
    for name, value in settings.items():
        key, entry, positions = _place(keys, name) or ("constants", name, [])
        table = dict(changed.get(key, {}))
        if key == "inputs":
            if isinstance(table[name], Mapping) and "letters" in table[name]:
                raise InputError(f"{quoted(name)} takes letters, and cannot be set")
            is_single = isinstance(value, str) and ".." not in value
            value = [value] if is_single else value
        elif key == "state" and value in ("true", "false"):
            value = value == "true"
        changed[key] = table | {entry: _with_element(table.get(entry), positions, value)}
    return changed


def _place(keys: Mapping[str, Any], name: str) -> tuple[str, str, list[int]] | None:
    """The table, the entry and the indices that a name stands for, unless it is a constant."""
    for key in "inputs", "state":
        if isinstance(keys.get(key), Mapping) and name in keys[key]:
            return key, name, []
    if not (match := _ELEMENT.fullmatch(name)) or not isinstance(keys.get("state"), Mapping):
        return None
    start, positions = keys["state"].get(match[1]), [int(x) for x in match.groups()[1:] if x]
    for position in positions:
        if position >= len(items := _items(start)):
            return None
        start = items[position]
    return "state", match[1], positions


def _with_element(start: Any, positions: Sequence[int], value: Any) -> Any:
    if not positions:
        return value
    items, (first, *rest) = _items(start), positions
    items[first] = _with_element(items[first], rest, value)
    return items


def _items(start: Any) -> list[Any]:
    """The elements or rows of a start. A number has none."""
    found = array_definition(start, lambda each: each) if is_array(start) else ()
    return list(found.array if isinstance(found, FloatArray) else found)
