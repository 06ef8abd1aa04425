"""Graphviz files of finite automata, as AALpy and LearnLib save them. Graphviz itself parses."""

import html
import os
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any

from oneann.frontend.labels import (
    EMPTY_LABELS,
    Move,
    automaton,
    choices,
    declared_letters,
    refuse_pattern,
)
from oneann.frontend.storage import decoded
from oneann.languages.dfa import Dfa
from oneann.languages.nfa import Nfa
from oneann.languages.words import Alphabet, make_alphabet
from oneann.support.errors import InputError, located, printable, quoted

_ENTITY = r"&#?\w+;"
_END_MARK = "oneann_end_of_file"
_COMMENTS = r"(?:\s|(?://|#).*+|/\*(?s:.*?)\*/)*+"
_UNDRAWN = ("none", "point", "plaintext", "plain")


def _escaped(text: str) -> str:
    """For a label: Graphviz gives backslashes and entities a meaning there."""
    return re.sub(f"(?={_ENTITY})&", "&amp;", text.replace("\\", "\\\\"))


def _unescaped(label: str) -> str:
    """A line break separates choices, as a comma does."""
    plain = re.sub(r"\\(.)|\n", lambda m: "," if m[1] in (None, "n", "l", "r") else m[1], label)
    return re.sub(_ENTITY, lambda match: html.unescape(match[0]), plain)


def dot_string(text: str) -> str:
    return '"' + _escaped(text).replace('"', '\\"') + '"'


@contextmanager
def _graphviz_messages() -> Iterator[list[str]]:
    """Collects what the C library prints, once the block ends."""
    messages: list[str] = []
    with TemporaryFile() as capture:
        saved = os.dup(2)
        os.dup2(capture.fileno(), 2)
        try:
            yield messages
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            capture.seek(0)
            messages += capture.read().decode(errors="replace").splitlines()


def _parse(text: str) -> Any:
    from pygraphviz import AGraph, DotError

    try:
        with _graphviz_messages() as messages:
            graph = AGraph(string=text + "\n")
    except (DotError, LookupError, UnicodeError):
        messages.append("no graph was found")
    if messages:
        raise InputError(
            "not valid DOT: " + printable(re.sub("^(Error|Warning): ", "", messages[0]))
        )
    return graph


def _only_graph(text: str) -> Any:
    """Graphviz stops at the brace that closes the first graph. A mark shows if that is the last."""
    body, brace, tail = text.rpartition("}")
    graph = _parse(f"{body}\n{_END_MARK}=1{brace}" if brace else text)
    if not graph.graph_attr.get(_END_MARK) or not re.fullmatch(_COMMENTS, tail):
        raise InputError("not valid DOT: text follows the brace that closes the graph")
    return graph


def _nodes(graph: Any) -> list[Any]:
    try:
        return list(graph.nodes_iter())
    except TypeError:  # pygraphviz cannot represent it
        raise InputError('a node has the empty name; call a start marker "__start0"') from None


def read(data: bytes, alphabet: Alphabet | None) -> Nfa:
    graph = _only_graph(decoded(data))
    if not graph.is_directed():
        raise InputError("it is an undirected graph, not a finite automaton")
    declared = declared_letters(_unescaped(graph.graph_attr.get("alphabet") or ""))
    markers, accepting = set(), []
    for node in _nodes(graph):
        shape = node.attr["shape"] or ""
        if node.startswith("__start") or (shape in _UNDRAWN and not graph.in_degree(node)):
            markers.add(str(node))
        elif shape in ("doublecircle", "doubleoctagon") or node.attr["peripheries"] == "2":
            accepting.append(str(node))
        elif re.search(r"\|" if "record" in shape else r"\s/\s", node.attr["label"] or ""):
            raise InputError(
                "it is a Moore machine, whose states have outputs, not a finite automaton"
            )
    starts: list[Hashable] = []
    moves: list[Move] = []
    letters: dict[str, list[str]] = {}
    for edge in graph.edges_iter():
        source, target, label = str(edge[0]), str(edge[1]), edge.attr["label"] or ""
        if source in markers and (not label or source.startswith("__start")):
            starts.append(target)
            continue
        if label not in letters:
            with located(f"the edge {quoted(source)} -> {quoted(target)}"):
                letters[label] = _letters(label, (*declared, *(alphabet or ())))
        moves += [(source, letter, target) for letter in letters[label]]
    return automaton(declared, alphabet, starts, accepting, moves)


def _letters(label: str, known: Alphabet) -> list[str]:
    """A label is one letter, however long."""
    if not label.strip():
        raise InputError('it has no label; write "ε" for an empty move')
    letters = choices(_unescaped(label))
    for letter in set(letters).difference(known, EMPTY_LABELS):
        if re.search(r"./.|->|→", letter):
            raise InputError(
                f"{quoted(label)} has an output, as in a Mealy machine or a pushdown automaton"
            )
        if re.search(r".:[01]?\.[0-9]+$", letter):
            raise InputError(f"{quoted(label)} has a probability, as in a Markov decision process")
        refuse_pattern(letter)
        make_alphabet([letter])
    return ["" if x in EMPTY_LABELS and x not in known else x for x in letters]


def write(dfa: Dfa) -> bytes:
    labels, shapes = list(map(dot_string, dfa.alphabet)), ("circle", "doublecircle")
    lines = [
        "digraph dfa {",
        f"alphabet={dot_string(','.join(dfa.alphabet))};",
        "rankdir=LR;",
        *(
            f's{s} [label="s{s}", shape={shapes[final]}];'
            for s, final in enumerate(dfa.is_final.tolist())
        ),
        *(
            f"s{state} -> s{target} [label={label}];"
            for state, row in enumerate(dfa.transitions.tolist())
            for label, target in zip(labels, row, strict=True)
        ),
        '__start0 [label="", shape=none];',
        f'__start0 -> s{dfa.start} [label=""];',
        "}\n",
    ]
    return "\n".join(lines).encode()
