"""A run as a table, JSON or CSV: a network's trace by time step, or the signals by letter."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from io import StringIO

from oneann.automata.languages.letters import show_word
from oneann.machines.networks.trace import Trace, too_long_to_trace
from oneann.machines.programs.signals import DIGITS, Signals, to_decimal
from oneann.numbers.printing import Constants, show
from oneann.numbers.real import Real
from oneann.render.tables import RESULTS, table
from oneann.support.spreadsheets import csv_text

MAX_PRINTED_TRACE_BITS = 100_000_000

_SHOWN_PREFIX = 24
"""The last letters of the word so far, which keeps the rows of Table 1 on one line."""
_SHOWN_BITS = 200
"""A fraction of this length has 120 digits. One that is longer would make every row as wide."""
_ON_SCREEN, _IN_FILES = (Context(n, Emin=MIN_EMIN, Emax=MAX_EMAX) for n in (6, DIGITS))
"""The digits of a signal. On the screen it has six, as `%g` has."""


def trace_table(trace: Trace) -> str:
    """The paper's Table 1. Its last row has a letter that is not read."""
    return table(trace_rows(trace, range(len(trace.moments))))


def trace_rows(trace: Trace, times: Iterable[int]) -> list[list[str]]:
    """The heading, and a row for each of these time steps."""
    network = trace.network
    rows = [["τ", "x", "t", *network.neurons, "result"]]
    for time, read, letter, values, accepted in map(trace.moments.__getitem__, times):
        result = ""
        if accepted is not None:
            prefix = show_word(trace.word[max(0, read - _SHOWN_PREFIX) : read], network.alphabet)
            result = f"{'…' * (read > _SHOWN_PREFIX)}{prefix} {'∈' if accepted else '∉'} L"
        shown = (_cell(value, network.constants) for value in values.values())
        rows.append([str(read), letter or "-", str(time), *shown, result])
    return rows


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


def signals_table(signals: Signals) -> str:
    """One row a letter."""
    return table(signal_rows(signals, range(len(signals.word))))


def signal_rows(signals: Signals, positions: Sequence[int]) -> Iterator[list[str]]:
    """The heading, and a row for the letter at each of these positions."""
    return _signal_rows(signals, positions, _ON_SCREEN, RESULTS, str)


def signals_csv(signals: Signals) -> str:
    out = StringIO()
    rows = _signal_rows(signals, range(len(signals.word)), _IN_FILES, ("false", "true"), csv_text)
    csv.writer(out).writerows(rows)
    return out.getvalue()


def signals_json(signals: Signals) -> dict[str, object]:
    """Values are strings of 17 digits, for they may lie outside the range of a float."""
    columns = {name: [_decimal(x, _IN_FILES) for x in xs] for name, xs in signals.columns.items()}
    return {"word": signals.word, "columns": columns, "accepted": signals.accepted}


def _signal_rows(
    signals: Signals,
    positions: Sequence[int],
    context: Context,
    results: tuple[str, str],
    as_text: Callable[[str], str],
) -> Iterator[list[str]]:
    """The letter has no column of its own where the inputs' columns spell it."""
    columns: list[tuple[str, Iterable[str]]] = [("step", (str(i + 1) for i in positions))]
    if not signals.inputs:
        columns.append(("letter", (as_text(signals.word[i]) for i in positions)))
    for name, values in signals.columns.items():
        columns.append(
            (as_text(name), (_decimal(x, context) for x in map(values.__getitem__, positions)))
        )
    if (accepted := signals.accepted) is not None:
        columns.append(("result", (results[accepted[i]] for i in positions)))
    yield [heading for heading, _ in columns]
    yield from map(list, zip(*(cells for _, cells in columns), strict=True))


def _decimal(value: Decimal, context: Context) -> str:
    """A whole number keeps all its digits, so that a counter is not rounded."""
    is_whole = value.adjusted() < DIGITS and value == value.to_integral_value()
    shown = value.to_integral_value() if is_whole else context.normalize(value)
    return f"{shown:f}" if -6 <= shown.adjusted() < DIGITS else f"{shown:e}"
