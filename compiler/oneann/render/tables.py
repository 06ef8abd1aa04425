"""Plain-text tables. No row is wrapped, and no cell is read as markup or as a formula."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from io import StringIO

from oneann.languages.dfa import Dfa
from oneann.languages.words import show_word
from oneann.machines.signals import DIGITS, Signals, to_decimal
from oneann.machines.trace import Trace, too_long_to_trace
from oneann.numbers.printing import Constants, show
from oneann.numbers.real import Real
from oneann.support.spreadsheets import csv_text

MAX_PRINTED_TRACE_BITS = 100_000_000

SHOWN_STATES = 64
"""A longer table is more than a screen or two, and is better read from a file."""
_SHOWN_PREFIX = 24
"""The last letters of the word so far, which keeps the rows of Table 1 on one line."""
_SHOWN_BITS = 200
"""A fraction of this length has 120 digits. One that is longer would make every row as wide."""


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
        shown = (_cell(value, network.constants) for value in values.values())
        rows.append([read, letter or "-", time, *shown, result])
    return table(rows)


def _cell(value: Real, constants: Constants) -> str:
    return show(value, constants) if value.bits <= _SHOWN_BITS else f"≈{to_decimal(value)}"


def trace_json(trace: Trace) -> list[dict[str, object]]:
    """Every value is exact, so the text grows with the square of the word's length."""
    network = trace.network
    bits = sum(moment.values[name].bits for moment in trace.moments for name in network.analogs)
    if bits > MAX_PRINTED_TRACE_BITS:
        raise too_long_to_trace("the length of the exact values in bits", MAX_PRINTED_TRACE_BITS)
    return [
        moment._asdict()
        | {"values": {name: show(x, network.constants) for name, x in moment.values.items()}}
        for moment in trace.moments
    ]


def signals_table(signals: Signals, digits: int = 6) -> str:
    """One row a letter."""
    context = Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return table(_signal_rows(signals, context, ("rejected", "accepted"), str))


def signals_csv(signals: Signals) -> str:
    out = StringIO()
    context = Context(DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX)
    csv.writer(out).writerows(_signal_rows(signals, context, ("false", "true"), csv_text))
    return out.getvalue()


def signals_json(signals: Signals) -> dict[str, object]:
    """Values are strings of 17 digits, for they may lie outside the range of a float."""
    context = Context(DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX)
    columns = {name: [_decimal(x, context) for x in xs] for name, xs in signals.columns.items()}
    return {"word": signals.word, "columns": columns, "accepted": signals.accepted}


def _signal_rows(
    signals: Signals, context: Context, results: tuple[str, str], as_text: Callable[[str], str]
) -> Iterator[list[str]]:
    """The letter has no column of its own where the inputs' columns spell it."""
    columns: list[tuple[str, Iterable[str]]] = [("step", map(str, range(1, len(signals.word) + 1)))]
    if not signals.inputs:
        columns.append(("letter", map(as_text, signals.word)))
    for name, values in signals.columns.items():
        columns.append((as_text(name), (_decimal(value, context) for value in values)))
    if signals.accepted is not None:
        columns.append(("result", (results[accepted] for accepted in signals.accepted)))
    yield [heading for heading, _ in columns]
    yield from map(list, zip(*(cells for _, cells in columns), strict=True))


def _decimal(value: Decimal, context: Context) -> str:
    """A whole number keeps all its digits, so that a counter is not rounded."""
    is_whole = value.adjusted() < DIGITS and value == value.to_integral_value()
    shown = value.to_integral_value() if is_whole else context.normalize(value)
    return f"{shown:f}" if -6 <= shown.adjusted() < DIGITS else f"{shown:e}"
