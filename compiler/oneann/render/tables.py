"""Plain-text tables. No row is wrapped, and no cell is read as markup or as a formula."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from io import StringIO

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import EMPTY_WORD, show_word
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.backend.dfa.regions import Region
from oneann.machines.networks.trace import Trace, too_long_to_trace
from oneann.machines.programs.signals import DIGITS, Signals, to_decimal
from oneann.machines.registers.pieces import Affine
from oneann.machines.registers.register import RegisterAutomaton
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
_SHOWN_DIGITS = 6
"""Of a signal on the screen, as `%g` has."""
_RESULTS = "rejected", "accepted"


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


def nfa_table(nfa: Nfa) -> str:
    """A cell is a set of states. Empty moves have a column if there are any."""
    columns = dict(enumerate(nfa.alphabet))
    if any(EMPTY_MOVE in row for row in nfa.outgoing):
        columns[EMPTY_MOVE] = EMPTY_WORD
    starts, accepting = set(nfa.starts), set(nfa.accepting)
    rows = [
        ["→" * (state in starts) + "*" * (state in accepting), state]
        + [_set_text(targets.get(letter, ())) for letter in columns]
        for state, targets in enumerate(nfa.outgoing)
    ]
    return table([["", "state", *columns.values()], *rows])


def _set_text(states: Iterable[int]) -> str:
    listed = ", ".join(map(str, sorted(set(states))))
    return f"{{{listed}}}" if listed else "∅"


def register_table(automaton: RegisterAutomaton) -> str:
    """One row a piece."""
    rows = [
        [state, automaton.alphabet[letter], guard, _update_text(update), target, _RESULTS[output]]
        for state, letter, (guard, target, output, update) in automaton.pieces()
    ]
    heading = ["state", "letter", "y in", "y becomes", "next state", "result"]
    return (
        "It starts in state 0 with y = 0, and y is clipped to [0, 1]. "
        f"The empty word is {_RESULTS[automaton.accepts_empty]}.\n{table([heading, *rows])}"
    )


def _update_text(update: Affine) -> str:
    slope, offset = map(str, update)
    if not update.slope:
        return offset
    product = "y" if slope == "1" else f"({slope})·y" if {*" /"} & {*slope} else f"{slope}·y"
    return f"{product} + {offset}".replace("+ -", "- ") if update.offset else product


def regions_table(regions: Sequence[Sequence[Region]]) -> str:
    """What `state_intervals` gives: one row a region."""
    rows = [
        [state if i == 0 else "", region.interval, ", ".join(region.active)]
        for state, own in enumerate(regions)
        for i, region in enumerate(own)
    ]
    return table([["state", "values", "with" * any(active for *_, active in rows)], *rows])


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
    context = Context(_SHOWN_DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return _signal_rows(signals, positions, context, _RESULTS, str)


def signals_csv(signals: Signals) -> str:
    out = StringIO()
    context = Context(DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX)
    rows = _signal_rows(signals, range(len(signals.word)), context, ("false", "true"), csv_text)
    csv.writer(out).writerows(rows)
    return out.getvalue()


def signals_json(signals: Signals) -> dict[str, object]:
    """Values are strings of 17 digits, for they may lie outside the range of a float."""
    context = Context(DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX)
    columns = {name: [_decimal(x, context) for x in xs] for name, xs in signals.columns.items()}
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
