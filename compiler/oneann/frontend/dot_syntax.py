"""The DOT language (graphviz.org/doc/info/lang.html), read into nodes and edges with attributes.

Graphviz's own parser keeps global state and prints its errors from C, so it cannot serve a library
that runs in threads. This one is recursive descent, and takes time linear in the text and edges.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_NESTING

MAX_EDGES = 12_000_000
"""More than the largest file holds one by one. A few bytes of `{a b} -> {c d}` make many."""

Attributes = dict[str, str]

_KEYWORDS = frozenset(["strict", "graph", "digraph", "subgraph", "node", "edge"])
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(
    r"(?:\s++|(?://|#)[^\n]*+|/\*.*?\*/)*+"
    r"(?:(?P<mark>[][{};,=:+]|->|--)"
    r"|(?P<name>[^\x00-@[-^`{-\x7f][^\x00-/:-@[-^`{-\x7f]*+)"
    rf"|(?P<string>{_STRING})"
    r"|(?P<number>-?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?![\w.]))"
    r"|<(?P<html>(?:[^<>]++|<[^<>]*+>)*+)>"
    r"|(?P<other>[\w.]+|.)|(?P<end>\Z))",
    re.DOTALL,
)
_ID = "ID"


class DotEdge(NamedTuple):
    tail: str
    head: str
    attributes: Attributes


@dataclass
class DotGraph:
    name: str = ""
    is_directed: bool = True
    is_strict: bool = False
    attributes: Attributes = field(default_factory=dict)
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[DotEdge] = field(default_factory=list)


@dataclass
class _Scope:
    """A graph or subgraph. Its defaults apply to what is first named after them."""

    defaults: dict[str, Attributes]
    """By the keyword that sets them. Nodes and edges share these, so they are never changed."""
    members: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)


def parse_dot(text: str) -> DotGraph:
    return _DotParser(text).whole()


class _DotParser:
    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.finditer(text)
        self._graph = DotGraph()
        self._shared: dict[tuple[tuple[str, str], ...], Attributes] = {}
        """Edges with equal attributes share one table, for there may be millions of them."""
        self._advance()

    def whole(self) -> DotGraph:
        graph, scope = self._graph, _Scope({"graph": {}, "node": {}, "edge": {}})
        graph.is_strict = self._skip("strict")
        graph.is_directed = not self._skip("graph")
        if graph.is_directed:
            self._expect("digraph")
        graph.name = self._id() if self._kind == _ID else ""
        self._body(scope, 0)
        if self._kind != "end":
            raise self._error("text follows the brace that closes the graph")
        graph.attributes = scope.defaults["graph"]
        return graph

    def _body(self, scope: _Scope, depth: int) -> None:
        if depth > MAX_NESTING:
            raise too_large("the nesting", MAX_NESTING)
        self._expect("{")
        while not self._skip("}"):
            self._statement(scope, depth)
            self._skip(";")

    def _statement(self, scope: _Scope, depth: int) -> None:
        if (kind := self._kind) in scope.defaults:
            self._advance()
            if self._kind != "[":
                self._expect("[")
            scope.defaults[kind] = self._attributes(scope.defaults[kind])
            return
        first = self._id() if kind == _ID else None
        if first is not None and self._skip("="):
            scope.defaults["graph"] = scope.defaults["graph"] | {first: self._id()}
            return
        ends = [self._subgraph(scope, depth) if first is None else self._nodes(scope, first)]
        while self._skip("->" if self._graph.is_directed else "--"):
            is_node = self._kind == _ID
            ends.append(self._nodes(scope, self._id()) if is_node else self._subgraph(scope, depth))
        if len(ends) > 1:
            self._add_edges(ends, self._attributes(scope.defaults["edge"]))
        elif (own := self._attributes({})) and first is not None:
            for name in ends[0]:
                self._graph.nodes[name] = self._graph.nodes[name] | own

    def _add_edges(self, ends: list[list[str]], attributes: Attributes) -> None:
        edges = self._graph.edges
        attributes = self._shared.setdefault(tuple(attributes.items()), attributes)
        for tails, heads in pairwise(ends):
            if len(edges) + len(tails) * len(heads) > MAX_EDGES:
                raise too_large("the number of edges", MAX_EDGES)
            edges += [DotEdge(tail, head, attributes) for tail, head in product(tails, heads)]

    def _nodes(self, scope: _Scope, name: str) -> list[str]:
        """`a, b:port`, whose first name has been read."""
        names = []
        while True:
            names.append(name)
            self._graph.nodes.setdefault(name, scope.defaults["node"])
            scope.members[name] = None
            while self._skip(":"):
                self._id()
            if not self._skip(","):
                return names
            name = self._id()

    def _subgraph(self, outer: _Scope, depth: int) -> list[str]:
        scope = _Scope(dict(outer.defaults))
        if self._skip("subgraph") and self._kind == _ID:
            scope = outer.subgraphs.setdefault(self._id(), scope)
        elif self._kind != "{":
            raise self._unexpected("a node or a subgraph")
        self._body(scope, depth + 1)
        outer.members |= scope.members
        return list(scope.members)

    def _attributes(self, defaults: Attributes) -> Attributes:
        attributes = dict(defaults)
        while self._skip("["):
            while not self._skip("]"):
                key = self._id()
                self._expect("=")
                attributes[key] = self._id()
                if self._kind in (",", ";"):
                    self._advance()
        return attributes

    def _id(self) -> str:
        text = ""
        while self._kind == _ID:
            text += self._text
            self._advance()
            if not self._skip("+"):
                return text
        raise self._unexpected("a name, or text in quotes")

    def _advance(self) -> None:
        """`_kind` becomes the mark or keyword itself, `_ID`, "other" or "end"."""
        self._token = token = next(self._tokens)
        kind = token.lastgroup or ""
        text = token[kind]
        if kind == "mark":
            kind = text
        elif kind == "name":
            kind = keyword if (keyword := text.lower()) in _KEYWORDS else _ID
        elif kind == "string":
            kind, text = _ID, _unquoted(text)
        elif kind in ("number", "html"):
            kind = _ID
        self._kind: str = kind
        self._text: str = text

    def _skip(self, kind: str) -> bool:
        if found := self._kind == kind:
            self._advance()
        return found

    def _expect(self, kind: str) -> None:
        if not self._skip(kind):
            raise self._unexpected(quoted(kind))

    def _unexpected(self, wanted: str) -> InputError:
        if self._kind == "other" and self._text in ('"', "<"):
            return self._error(f"the {self._text} that starts a text is not closed")
        found = "the end of the file" if self._kind == "end" else quoted(self._text)
        return self._error(f"expected {wanted}, and found {found}")

    def _error(self, cause: str) -> InputError:
        line = self._token.string.count("\n", 0, self._token.end()) + 1
        return InputError(f"not valid DOT: syntax error in line {line}: {cause}")


def _unquoted(string: str) -> str:
    """DOT itself has two escapes, for a quote and for a line that goes on."""
    return re.sub(r"(?s)\\.", lambda m: {'\\"': '"', "\\\n": ""}.get(m[0], m[0]), string[1:-1])
