"""Automata as plain-text tables. No row is wrapped, and no cell is read as markup."""

from collections.abc import Iterable, Sequence

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import EMPTY_WORD
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.backend.dfa.regions import Region
from oneann.machines.registers.pieces import Affine
from oneann.machines.registers.register import RegisterAutomaton

SHOWN_STATES = 64
"""A longer table is more than a screen or two, and is better read from a file."""
RESULTS = "rejected", "accepted"


def table(rows: Iterable[Sequence[object]], indent: str = "") -> str:
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def marks(is_start: bool, accepts: bool) -> str:
    return "→" * is_start + "*" * accepts


def dfa_table(dfa: Dfa) -> str:
    rows = [
        [marks(state == dfa.start, dfa.is_accepting(state)), state, *targets]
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
        [marks(state in starts, state in accepting), state]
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
        [state, automaton.alphabet[letter], guard, _update_text(update), target, RESULTS[output]]
        for state, letter, (guard, target, output, update) in automaton.pieces()
    ]
    heading = ["state", "letter", "y in", "y becomes", "next state", "result"]
    return (
        "It starts in state 0 with y = 0, and y is clipped to [0, 1]. "
        f"The empty word is {RESULTS[automaton.accepts_empty]}.\n{table([heading, *rows])}"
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
