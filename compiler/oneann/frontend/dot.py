"""Finite automata in Graphviz's DOT, as AALpy, LearnLib, MONA, Walnut and people write them.

DOT only says what to draw, so the reader goes by the conventions of drawing, and refuses a graph
that looks like another kind of machine.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.frontend.dot_labels import IF_A_LETTER, escaped, label_letters, mona_letters, unescaped
from oneann.frontend.dot_syntax import MAX_EDGES, Attributes, DotEdge, DotGraph, parse_dot
from oneann.frontend.labels import Move, automaton, declared_letters
from oneann.frontend.storage import Slices, decoded
from oneann.frontend.templates import filled, in_a_row, literal
from oneann.support.errors import InputError, located, quoted, too_large

_UNDRAWN = ("none", "point", "plaintext", "plain")
_MARKS = ("shape", "style", "color", "fillcolor", "penwidth", "peripheries", "accepting", "final")
"""Attributes by which a drawing might set its accepting states apart."""
_MONA = "MONA_DFA"
_PROBABILITY = re.compile(r"[01]|[01]?\.[0-9]+|[0-9](\.[0-9]+)?e-[0-9]+")
_ROUNDING = 0.05
"""How far from 1 the sum of some probabilities may be. AALpy draws them with two decimals."""


def dot_string(text: str) -> str:
    return '"' + escaped(text).replace('"', '\\"') + '"'


def read(data: bytes, alphabet: Alphabet | None) -> Nfa:
    graph = parse_dot(decoded(data))
    if not graph.is_directed:
        raise InputError("it is an undirected graph, not a finite automaton")
    declared = declared_letters(unescaped(graph.attributes.get("alphabet", "")))
    known = frozenset((*declared, *(alphabet or ())))
    entries, edges = _entries_and_moves(graph)
    markers = {entry.tail for entry in entries}.difference(edge.tail for edge in edges)
    states = {name: node for name, node in graph.nodes.items() if name not in markers}
    accepting = [name for name, node in states.items() if _is_accepting(node)]
    if any(_has_output(state, bool(accepting)) for state in states.values()):
        raise InputError(
            "it is a Moore machine, whose states have outputs, not a finite automaton: "
            "draw the accepting states with shape=doublecircle, and drop the outputs"
        )
    moves = _moves(edges, known, graph.name == _MONA)
    letters = {letter for _, letter, _ in moves}
    if not letters <= known:
        _refuse_probabilities(moves, letters, bool(accepting))
        if "X" in letters - known and letters <= {"0", "1", "X"} and len(letters) > 1:
            raise InputError(f'"X" may mean 0 or 1, as in MONA: write "0,1" ({IF_A_LETTER})')
    if entries and not accepting and graph.name != _MONA:
        _refuse_unknown_marks(states.values())
    return automaton(declared, alphabet, [entry.head for entry in entries], accepting, moves)


def _entries_and_moves(graph: DotGraph) -> tuple[list[DotEdge], list[DotEdge]]:
    """The arrows that mark initial states, and the others."""
    arrows = list(_arrows(graph))
    entered = {arrow.head for arrow in arrows}
    entries, moves = [], []
    for arrow in arrows:
        is_marker = arrow.tail not in entered and _is_undrawn(graph.nodes[arrow.tail])
        is_entry = arrow.tail.startswith("__start") or (is_marker and not _label(arrow))
        if is_entry:
            entries.append(arrow)
        elif _label(arrow) or "invis" not in arrow.attributes.get("style", ""):
            moves.append(arrow)  # an unseen edge with no label only steers the layout
    return entries, moves


def _arrows(graph: DotGraph) -> Iterator[DotEdge]:
    """The edges, each in the direction in which it is drawn."""
    labels: dict[tuple[str, str], str] = {}
    for edge in graph.edges:
        label = _label(edge)
        if graph.is_strict and labels.setdefault((edge.tail, edge.head), label) != label:
            raise InputError(f'{_name(edge)} has two labels, of which a "strict" graph keeps one')
        direction = edge.attributes.get("dir", "").lower()
        if direction == "none" and label:
            raise InputError(f"{_name(edge)} has no direction; write dir=forward or dir=both")
        if direction != "back":
            yield edge
        if direction in ("back", "both"):
            yield DotEdge(edge.head, edge.tail, edge.attributes)


def _label(edge: DotEdge) -> str:
    return edge.attributes.get("label", "")


def _name(edge: DotEdge) -> str:
    return f"the edge {quoted(edge.tail)} -> {quoted(edge.head)}"


def _is_undrawn(node: Attributes) -> bool:
    return node.get("shape", "").lower() in _UNDRAWN or "invis" in node.get("style", "")


def _is_accepting(node: Attributes) -> bool:
    is_double = node.get("shape", "").lower() in ("doublecircle", "doubleoctagon")
    return is_double or node.get("peripheries") == "2"


def _moves(edges: list[DotEdge], known: frozenset[str], is_mona: bool) -> list[Move]:
    letters: dict[str, list[str]] = {}
    for edge in edges:
        if (label := _label(edge)) not in letters:
            with located(_name(edge)):
                letters[label] = (mona_letters if is_mona else label_letters)(label, known)
    if sum(len(letters[_label(edge)]) for edge in edges) > MAX_EDGES:
        raise too_large("the number of moves", MAX_EDGES)
    return [(edge.tail, letter, edge.head) for edge in edges for letter in letters[_label(edge)]]


def _has_output(state: Attributes, some_accept: bool) -> bool:
    """AALpy labels a state with an output `s0|1`, LearnLib `0 / 1`, and Walnut `0/1`.

    Beside accepting states, a slash or a bar is more likely part of a name.
    """
    label = unescaped(state.get("label", ""))
    if some_accept:
        mark = "|" if "record" in state.get("shape", "").lower() else " / "
        return mark in label and not _is_accepting(state)
    lines = re.sub("<[^<>]*>", "", re.sub("(?i)(?=</td>|<br)", "\n", label)).strip()
    return bool(state.get("xlabel") or re.search(r"(?s).[|/:=\n].", lines))


def _refuse_probabilities(moves: list[Move], letters: set[str], some_accept: bool) -> None:
    """A Markov chain has decimals on its edges, and no two edges between the same states."""
    if not all(map(_PROBABILITY.fullmatch, letters)) or letters <= {"0", "1"}:
        return
    totals: dict[object, float] = defaultdict(float)
    for source, letter, _ in moves:
        totals[source] += float(letter)
    add_up = all(abs(total - 1) < _ROUNDING for total in totals.values())
    is_simple = len({(source, target) for source, _, target in moves}) == len(moves)
    if is_simple and (add_up or not some_accept):
        raise InputError(
            "it is a Markov chain, whose edges have probabilities, not a finite automaton "
            "(if they are letters, give the alphabet with --alphabet)"
        )


def _refuse_unknown_marks(states: Iterable[Attributes]) -> None:
    """Nothing accepts. That is to be believed only if no state is set apart in another way."""
    drawn = [state for state in states if not _is_undrawn(state)]
    labels = [label for state in drawn if (label := state.get("label", "")) not in ("", "\\N")]
    differing = [key for key in _MARKS if len({state.get(key) for state in drawn}) > 1]
    if differing or len(set(labels)) < len(labels):
        sign = f"differ in {differing[0]}" if differing else "share labels, as outputs would"
        raise InputError(
            f"no state accepts, though the states {sign}: "
            "draw the accepting ones with shape=doublecircle"
        )


def write(dfa: Dfa) -> Slices:
    states = ['s{0} [label="s{0}", shape=' + shape + "];\n" for shape in ("circle", "doublecircle")]
    moves = "".join(
        f"s{{0}} -> s{{{column}}} [label={literal(dot_string(letter))}];\n"
        for column, letter in enumerate(dfa.alphabet, 1)
    )
    alphabet = dot_string(",".join(dfa.alphabet))
    return in_a_row(
        f"digraph dfa {{\nalphabet={alphabet};\nrankdir=LR;\n",
        filled(states, dfa.transitions[:, :0], dfa.is_final),
        filled([moves], dfa.transitions),
        f'__start0 [label="", shape=none];\n__start0 -> s{dfa.start} [label=""];\n}}\n',
    )
