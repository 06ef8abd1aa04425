"""The automata of a proof, as LaTeX tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.programs.program import Program, Range
from oneann.machines.registers.register import RegisterAutomaton
from oneann.render.node_text import NodeTexts, with_negations
from oneann.render.proof_page import MAX_PROOF_ROWS, Page
from oneann.render.tex import text

MOST_COLUMNS = 12
"""Letters of a DFA that fit side by side."""

_MoveRow = tuple[int, str, object]
"""The source, when it may be taken, and the target."""


def write_register(page: Page, automaton: RegisterAutomaton, accepts: str) -> None:
    page.step(
        "The register automaton",
        f"The lowering of the sources gives this automaton, which accepts {accepts}. It starts in "
        r"control state 0 with $y = 0$. A letter takes the piece whose guard holds $y$, and sets "
        r"$y$ to $\sigma(wy + b)$, where $\sigma$ clips to $[0,1]$. A word is accepted if its last "
        "output is 1. The future of a value is the set of non-empty words accepted from it. For a "
        "model, $y$ is its real variable, scaled and shifted.",
    )
    page.table(
        ["state", "letter", "guard", "next state", "output", "$w$", "$b$"],
        (
            (
                state,
                text(automaton.alphabet[letter]),
                f"${page.number.interval(guard)}$",
                target,
                int(output),
                *(f"${page.number(each)}$" for each in update),
            )
            for state, letter, (guard, target, output, update) in automaton.pieces()
        ),
    )


def write_monitor(
    page: Page, source: Program, program: Program, monitor: Monitor, claim: str = ""
) -> None:
    """The program is the source's, with the claim's nodes and variables after its own."""
    page.step(
        "The automaton that watches the claim",
        "It starts in state 0. At each step of a run it may take any move whose condition holds "
        "after that step. A run breaks the claim just if it has a path to ``broken''.",
    )
    if not _fits(page, len(monitor.targets)):
        return
    own_variables = len(source.variables)
    added = program.variables[own_variables:]
    changing = [
        v for v, i in zip(added, program.befores[own_variables:], strict=True) if v.after != i
    ]
    conditions = set(monitor.conditions.tolist()) - {ALWAYS}
    names = with_negations(program, _names(source, program, claim))
    texts = NodeTexts(program, [*conditions, *(v.after for v in changing)], names)
    _moves(page, "condition", _monitor_moves(program, monitor, texts))
    notes = texts.definitions + [
        f"{name} starts at {start}, and becomes {texts[after]}"
        for name, start, after in changing
        if not isinstance(start, Range)
    ]
    if notes and _fits(page, len(notes)):
        page.add("Here:")
        with page.uncounted():
            page.listing(notes)
    if any("old(" in each for each in [*notes, *map(texts.__getitem__, conditions)]):
        page.add(r"\texttt{old(v)} is the value of \texttt{v} before the step.")


def _names(source: Program, program: Program, claim: str) -> Mapping[int, str]:
    """A node that several signals share has the name that the claim uses, or else the first."""
    befores = zip(program.variables, program.befores, strict=True)
    names = {i: variable.name for variable, i in befores if variable.after == i}
    if source.output is not None:
        names[source.output] = "output"
    used = set(re.findall(r"\w+", claim))
    preferred = sorted(source.signals, key=lambda name: name not in used)
    return names | {source.signals[name]: name for name in reversed(preferred)}


def _monitor_moves(program: Program, monitor: Monitor, texts: NodeTexts) -> Iterator[_MoveRow]:
    letters = defaultdict(list)
    for level, letter_class in enumerate(monitor.letter_classes.tolist()):
        letters[letter_class].append(str(program.inputs[0].domain[level]))
    for position, edges in enumerate(monitor.edges()):
        state, letter_class = divmod(position, monitor.classes)
        read = [f"the letter is {' or '.join(letters[letter_class])}"] * (monitor.classes > 1)
        for condition, target in edges:
            parts = read if condition == ALWAYS else [*read, texts[condition]]
            if parts[-1:] != ["0"]:  # that condition never holds
                yield (
                    state,
                    ", and ".join(parts) or "true",
                    "broken" if target == BROKEN else target,
                )


def write_dfa(page: Page, title: str, dfa: Dfa) -> None:
    """One that follows from the sources."""
    page.step(title, "The closure operations on finite automata give it, from any lemmas above.")
    if len(dfa.alphabet) > MOST_COLUMNS:
        if _fits(page, dfa.transitions.size):
            _write_moves(page, dfa.to_nfa())
    elif _fits(page, len(dfa)):
        with page.uncounted():
            write_dfa_table(page, dfa)


def write_dfa_table(page: Page, dfa: Dfa) -> None:
    def role(state: int) -> str:
        return ", ".join(["start"] * (state == dfa.start) + ["accepts"] * dfa.is_accepting(state))

    rows = ((state, role(state), *row.tolist()) for state, row in enumerate(dfa.transitions))
    page.table(["state", "", *map(text, dfa.alphabet)], rows)


def write_nfa(page: Page, title: str, nfa: Nfa) -> None:
    page.step(title, "Its moves are below, and $\\varepsilon$ reads no letter.")
    if _fits(page, len(nfa.edges)):
        _write_moves(page, nfa)


def _write_moves(page: Page, nfa: Nfa) -> None:
    page.add(f"It starts in {_states(nfa.starts)}, and accepts in {_states(nfa.accepting)}.")
    letters: dict[tuple[int, int], list[str]] = defaultdict(list)
    for source, letter, target in sorted(nfa.edges.tolist()):
        letters[source, target].append("ε" if letter == EMPTY_MOVE else nfa.alphabet[letter])
    _moves(page, "letters", ((s, " ".join(read), t) for (s, t), read in letters.items()))


def _states(states: Sequence[int]) -> str:
    return r"$\{" + r",\allowbreak ".join(map(str, states)) + r"\}$"


def _fits(page: Page, rows: int) -> bool:
    """The sources determine these automata, so a long one is left out, and refuses no proof."""
    if rows > MAX_PROOF_ROWS:
        page.add(f"Its {rows:,} rows are too many to print.")
    return rows <= MAX_PROOF_ROWS


def _moves(page: Page, heading: str, moves: Iterable[_MoveRow]) -> None:
    with page.uncounted():
        rows = ((source, target, page.typed(when)) for source, when, target in moves)
        page.table(["state", "next state", heading], rows, "llP{0.65}")
