"""What a verdict covers: the values that were set, the inputs' domains and the assumptions."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from frozendict import frozendict

from oneann.frontend.claim_text import on_one_line
from oneann.machines.programs.program import Program, Range
from oneann.numbers.printing import spelt
from oneann.numbers.real import Real
from oneann.support.errors import printable

_Values: TypeAlias = Real | Range | str | tuple[str, ...]
"""A number, a range, a text that has no one value, or an input's levels."""

_LISTED = 6
"""The most levels, and the most inputs, that a line of text names."""


class Scope(NamedTuple):
    inputs: Mapping[str, tuple[str, ...] | Range] = frozendict()
    settings: Mapping[str, Real | Range | str] = frozendict()
    assume: tuple[str, ...] = ()

    def __str__(self) -> str:
        inputs = [f"{name} {_in_words(x)}" for name, x in list(self.inputs.items())[:_LISTED]]
        if len(self.inputs) > _LISTED:
            inputs.append(f"{len(self.inputs) - _LISTED:,} more inputs")
        settings = (f"{n} {_in_words(x)}" for n, x in self.settings.items() if n not in self.inputs)
        parts = [*inputs, *settings, *(f"assuming {text}" for text in self.assume)]
        return printable(f"for {', '.join(parts)}") if parts else ""

    def as_json(self) -> dict[str, Any]:
        tables: dict[str, Any] = {
            key: {name: _as_json(values) for name, values in table.items()}
            for key, table in (("set", self.settings), ("inputs", self.inputs))
        }
        return tables | ({"assume": list(self.assume)} if self.assume else {})


def scope_of(
    program: Program,
    given: Mapping[str, Any],
    added: Mapping[str, Real | Range],
    assume: Iterable[str],
) -> Scope:
    """`given` is what was set, as it was typed. `added` has the values that only claims use."""
    inputs = frozendict({each.name: each.domain for each in program.inputs})
    conditions = tuple(map(on_one_line, assume))
    if not given:
        return Scope(inputs, assume=conditions)
    starts = {each.name: each.start for each in program.variables}
    values = {**starts, **program.constants, **added}
    return Scope(inputs, frozendict({n: values.get(n, str(given[n])) for n in given}), conditions)


def _in_words(values: _Values) -> str:
    if isinstance(values, Range):
        return f"from {spelt(values.low)} to {spelt(values.high)}"
    if isinstance(values, Real | str):
        return f"= {_as_json(values)}"
    levels = list(map(str, values))
    if len(levels) <= _LISTED:
        return f"in {{{', '.join(levels)}}}"
    return f"in {len(levels):,} levels {{{levels[0]}, {levels[1]}, …, {levels[-1]}}}"


def _as_json(values: _Values) -> Any:
    if isinstance(values, Range):
        return {"from": spelt(values.low), "to": spelt(values.high)}
    if isinstance(values, tuple):
        return list(values)
    return values if isinstance(values, str) else spelt(values)
