"""What values look like in a notebook, where they keep to a screen or two."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Expression, Relettered, unwrapped
from oneann.automata.languages.nfa import Nfa
from oneann.automata.languages.representation import Representation
from oneann.machines.networks.network import Network
from oneann.machines.networks.trace import Trace
from oneann.machines.programs.signals import Signals, to_decimal
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.real import Real
from oneann.render import run_tables, tables
from oneann.render.descriptions import describe
from oneann.render.graphs import graph_picture
from oneann.render.maps import map_picture
from oneann.support.errors import InputError, counted
from oneann.sweeps.results import Sweep

# What a notebook shows of a long value: about two screens.
_MOST_LINES, _MOST_CHARACTERS = 100, 8000
_MOST_ROWS, _MOST_COLUMNS = 60, 24
_MOST_ITEMS = 50_000
"""Of letters, edges, pieces or bits. Writing out more only to cut it short would be slow."""
_IN_FULL = "print(oneann.describe(…)) shows it all"
_PRE = "font-family: monospace; white-space: pre-wrap; word-break: normal"
"""Without these, an exported notebook loses the columns of a table, and breaks words."""


def mime_bundle(value: Any) -> dict[str, str]:
    """A picture if the value has one that is readable, a table for a run, and else its text."""
    if isinstance(value, Relettered) and isinstance(unwrapped(value), Network):
        value = unwrapped(value)
    if isinstance(value, Signals | Trace):
        return _run_bundle(value)
    try:
        if isinstance(value, Network | Dfa):
            return {"text/plain": repr(value), "image/svg+xml": _svg(value)}
        if isinstance(value, Sweep) and len(value.names) == 2:
            return {"text/plain": _shortened(str(value)), "image/svg+xml": _svg(value)}
        text = _shortened(describe(value)) if _items(value) <= _MOST_ITEMS else _summary(value)
    except InputError as error:
        text = f"{value!r}\n{error}"
    return {
        "text/plain": text,
        "text/html": f'<pre style="{_PRE}">{escape(text)}</pre>',
    }


def _svg(value: Network | Dfa | Sweep) -> str:
    picture = map_picture(value) if isinstance(value, Sweep) else graph_picture(value)
    return picture.render().decode()


def _items(value: Any) -> int:
    """A measure of the work that `describe` would do."""
    match value:
        case Representation():
            return len(value.letters) * len(value.intervals)
        case Nfa():
            return len(value.edges) + value.states * len(value.alphabet)
        case RegisterAutomaton():
            return sum(len(step) for row in value.steps for step in row)
        case Relettered():
            return _items(value.inner)
        case Expression():
            return value.size * len(value.alphabet)
        case Real():
            return value.bits
    return 0


def _summary(value: Any) -> str:
    """The `repr` of an expression is made from its bundle, and that of a number is all of it."""
    if isinstance(value, Real):
        return f"≈ {to_decimal(value):.6g}\n{_IN_FULL}"
    if isinstance(value, Expression):
        return f"too long to show, over {counted(len(value.alphabet), 'letter')}\n{_IN_FULL}"
    return f"{value!r}\n{_IN_FULL}"


def _shortened(text: str) -> str:
    start = "\n".join(text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    return text if start == text else f"{start} …\n{_IN_FULL}"


def _run_bundle(run: Signals | Trace) -> dict[str, str]:
    """The first and the last rows and columns of a large table."""
    if isinstance(run, Signals):
        count = len(run.word)
        heading, *rows = run_tables.signal_rows(run, _ends(range(count), _MOST_ROWS))
    else:
        count = len(run.moments)
        heading, *rows = run_tables.trace_rows(run, _ends(range(count), _MOST_ROWS))
    is_cut = count > _MOST_ROWS or len(heading) > _MOST_COLUMNS
    note = f"{counted(count, 'row')} and {len(heading):,} columns; {_IN_FULL}" * is_cut
    if count > _MOST_ROWS:
        rows.insert(_MOST_ROWS // 2, ["…"] * len(heading))
    heading, *rows = map(_narrowed, [heading, *rows])
    body = "".join(_html_row("td", row) for row in rows)
    html = f"<table><thead>{_html_row('th', heading)}</thead><tbody>{body}</tbody></table>"
    return {
        "text/plain": f"{tables.table([heading, *rows])}\n{note}".rstrip(),
        "text/html": html + f"<p>{escape(note)}</p>" * is_cut,
    }


def _ends(items: Sequence[Any], most: int) -> list[Any]:
    return list(items) if len(items) <= most else [*items[: most // 2], *items[-most // 2 :]]


def _narrowed(row: Sequence[str]) -> list[str]:
    cells = _ends(row, _MOST_COLUMNS)
    if len(row) > _MOST_COLUMNS:
        cells.insert(_MOST_COLUMNS // 2, "…")
    return cells


def _html_row(tag: str, cells: Iterable[str]) -> str:
    """MathJax leaves alone what is in `code` or `pre`, so a name such as `$x$` stays text."""
    quoted = (f'<code style="background: none">{escape(cell)}</code>' for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in quoted)}</tr>"
