"""Plain-text tables. Nothing is wrapped or cut, and no cell is read as markup."""

from collections.abc import Iterable, Sequence

from oneann.languages.dfa import Dfa
from oneann.languages.words import show_word
from oneann.machines.trace import Trace
from oneann.numbers.printing import show

SHOWN_STATES = 64
_SHOWN_PREFIX = 24


def table(rows: Iterable[Sequence[object]], indent: str = "") -> str:
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def dfa_table(dfa: Dfa) -> str:
    rows = [
        ["→" * (state == dfa.start) + "*" * dfa.is_accepting(state), state, *targets]
        for state, targets in enumerate(dfa.transitions.tolist())
    ]
    return table([["", "state", *dfa.alphabet], *rows])


def trace_table(trace: Trace) -> str:
    """The paper's Table 1. Its last row has a letter that is not read."""
    network = trace.network
    rows: list[list[object]] = [["τ", "x", "t", *network.neurons, "result"]]
    for time, read, letter, values, accepted in trace.moments:
        result = ""
        if accepted is not None:
            prefix = show_word(trace.word[max(0, read - _SHOWN_PREFIX) : read], network.alphabet)
            result = f"{'…' * (read > _SHOWN_PREFIX)}{prefix} {'∈' if accepted else '∉'} L"
        shown = (show(value, network.constants) for value in values.values())
        rows.append([read, letter or "-", time, *shown, result])
    return table(rows)


def trace_json(trace: Trace) -> list[dict[str, object]]:
    constants = trace.network.constants
    return [
        moment._asdict()
        | {"values": {name: show(value, constants) for name, value in moment.values.items()}}
        for moment in trace.moments
    ]
