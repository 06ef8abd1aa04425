"""What `--set` does to a model: it changes a constant, gives a start or pins an input."""

from collections.abc import Iterable, Mapping
from typing import Any

from oneann.machines.models.array_constants import Floats
from oneann.support.errors import InputError, quoted


def settable(keys: Mapping[str, Any], names: Iterable[str]) -> set[str]:
    """Those that name an input, a variable, or an element of one, as `s[2]` does."""
    return {name for name in names if _place(keys, name)}


def overridden(keys: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a file or a `Model`, after the settings. Any other name is that of a constant."""
    changed = dict(keys)
    for name, value in settings.items():
        key, entry, position = _place(keys, name) or ("constants", name, None)
        table = dict(changed.get(key, {}))
        if key == "inputs":
            if isinstance(table[name], Mapping) and "letters" in table[name]:
                raise InputError(f"{quoted(name)} takes letters, and cannot be set")
            is_single = isinstance(value, str) and ".." not in value
            value = [value] if is_single else value
        elif key == "state" and value in ("true", "false"):
            value = value == "true"
        if position is not None:
            vector = list(table[entry].array if isinstance(table[entry], Floats) else table[entry])
            vector[position], value = value, vector
        changed[key] = table | {entry: value}
    return changed


def _place(keys: Mapping[str, Any], name: str) -> tuple[str, str, int | None] | None:
    """The table, the entry and the element that a name stands for, unless it is a constant."""
    for key in "inputs", "state":
        if isinstance(keys.get(key), Mapping) and name in keys[key]:
            return key, name, None
    entry = name.partition("[")[0]
    start = keys["state"].get(entry) if isinstance(keys.get("state"), Mapping) else None
    if not isinstance(start, list | tuple | Floats):
        return None
    length = start.shape[0] if isinstance(start, Floats) else len(start)
    return next((("state", entry, i) for i in range(length) if name == f"{entry}[{i}]"), None)
