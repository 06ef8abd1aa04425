"""The operators of patterns, read by recursive descent.

    union         = branch {"|" branch}
    branch        = [concatenation {"&" concatenation}]
    concatenation = [START] {factor} [END], and not nothing
    factor        = {NOT} primary {QUANTIFIER | REVERSE | PREF}
    primary       = ATOM | EMPTY | "(" union ")"

What an atom is, a set of letters or a condition on one step, is left to the caller. A parser
generator would take longer over a short claim than its proof does.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from oneann.support.errors import InputError, quoted
from oneann.support.grammar import at_column, check_length, too_deep, unexpected
from oneann.support.limits import MAX_NESTING

BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
GROUP = r"\((?:\?:|\?P?<\w+>)?"
"""What opens a group. Its name means nothing here."""

NOTHING = "(?!)"
"""The empty language as Python's `re` spells it, for which ∅ is a letter."""

_REFUSALS = {
    "POSSESSIVE": 'possessive quantifiers are not supported (for "+" as union, use --textbook)',
    "EXTENSION": "lookarounds, flags and backreferences are not supported",
}
_STARTS_A_FACTOR = frozenset(["NOT", "ATOM", "EMPTY", "OPEN", "EXTENSION"])
_POSTFIX = frozenset(["QUANTIFIER", "REVERSE", "PREF"])


class Token(NamedTuple):
    kind: str
    text: str
    position: int


class Combination(NamedTuple):
    kind: Literal["union", "intersection", "concatenation"]
    parts: list["Tree"]


class Factor(NamedTuple):
    primary: "Tree"
    operators: list[Token]
    """In the order in which they apply: postfix ones bind tighter than the complements in front."""


Tree: TypeAlias = Token | Combination | Factor
Syntax: TypeAlias = dict[str, re.Pattern[str]]
"""After each kind of token, what finds the next."""


def counts(count: str) -> str:
    """The regular expression of `{m}`, `{m,n}`, `{m,}` and `{,n}`, from that of one count."""
    return rf"\{{\s*+(?:(?:{count})\s*+|(?:{count})?\s*+,\s*+(?:{count})?\s*+)\}}"


def count_texts(quantifier: str) -> list[str]:
    """One text for `{m}`, and two, which may be empty, for `{m,n}`."""
    return [part.strip() for part in quantifier[1 : quantifier.index("}")].split(",")]


@cache
def syntax(atom: str, count: str, *, textbook: bool = False) -> Syntax:
    """From the regular expressions for an atom and for a count."""
    quantifier = f"(?:[*?{'' if textbook else '+'}]|{counts(count)})"
    postfix = {
        "POSSESSIVE": "(?!)" if textbook else rf"{quantifier}\s*\+",
        "QUANTIFIER": rf"{quantifier}(?:\s*\?)?",
        "REVERSE": r"\^\s*R",
        "PREF": r"\^\s*Pref",
    }
    end = {"END": r"\$|\\Z"}
    anywhere = {
        "EMPTY": f"[ε∅]|{re.escape(NOTHING)}",
        "ATOM": atom,
        "NOT": "~",
        "OPEN": rf"{GROUP}(?!\?)",
        "EXTENSION": r"\(\?",
        "CLOSE": r"\)",
        "OR": "[|+]" if textbook else r"\|",
        "AND": "&",
        "LAST": r"\S|\Z",  # the end of the text, or a character that is no token
    }

    def any_of(kinds: dict[str, str]) -> re.Pattern[str]:
        named = "|".join(f"(?P<{kind}>{spelling})" for kind, spelling in kinds.items())
        return re.compile(rf"\s*+(?:{named})")

    first = any_of({"START": r"\^|\\A"} | end | anywhere)
    later = any_of(postfix | end | anywhere)
    return (
        dict.fromkeys(later.groupindex.keys() | {"START"}, later)
        | dict.fromkeys(["OPEN", "OR", "AND"], first)
        | {"NOT": any_of(anywhere)}
    )


def parse_operators(syntax: Syntax, text: str) -> tuple[Tree, list[Token]]:
    """The tree, and its tokens from left to right."""
    check_length(text)
    tokens = _tokens(syntax, text)
    tree = _PatternParser(text, tokens).whole()
    for kind, end, place in ("START", 0, "start"), ("END", -1, "end"):
        if anchors := [token for token in tokens if token.kind == kind]:
            at_edge = set(edge_tokens(tree, end))
            for anchor in anchors:
                if anchor not in at_edge:
                    cause = f"{quoted(anchor.text)} can stand only at the {place} of the word"
                    raise at_column(text, anchor.position, cause)
    return tree, tokens


def edge_tokens(tree: Tree, end: int) -> Iterator[Token | None]:
    """The first (`end` 0) or last (-1) token of each alternative; None if an operator is on it."""
    if isinstance(tree, Token):
        yield tree
    elif isinstance(tree, Factor) or not tree.parts:
        yield None
    else:
        for part in [tree.parts[end]] if tree.kind == "concatenation" else tree.parts:
            yield from edge_tokens(part, end)


def _tokens(syntax: Syntax, text: str) -> list[Token]:
    tokens, kind, position = [], "OPEN", 0
    while kind != "LAST":
        found = syntax[kind].match(text, position)
        assert found and found.lastgroup, "LAST takes whatever else does not"
        kind = found.lastgroup
        start, position = found.span(kind)
        tokens.append(Token(kind, text[start:position], start))
    return tokens


class _PatternParser:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self._text, self._depth = text, 0
        self._left = tokens[::-1]
        """The next token is on top."""

    def whole(self) -> Tree:
        tree = self._union()
        if self._left[-1].text:
            raise self._unexpected()
        return tree

    def _union(self) -> Tree:
        branches = [self._branch()]
        while self._left[-1].kind == "OR":
            self._left.pop()
            branches.append(self._branch())
        return branches[0] if len(branches) == 1 else Combination("union", branches)

    def _branch(self) -> Tree:
        rows = [self._concatenation()]
        while rows[0].parts and self._left[-1].kind == "AND":
            self._left.pop()
            rows.append(self._concatenation())
            if not rows[-1].parts:
                raise self._unexpected()
        return rows[0] if len(rows) == 1 else Combination("intersection", [*rows])

    def _concatenation(self) -> Combination:
        left = self._left
        parts: list[Tree] = [left.pop()] if left[-1].kind == "START" else []
        while left[-1].kind in _STARTS_A_FACTOR:
            parts.append(self._factor())
        if left[-1].kind == "END":
            parts.append(left.pop())
        return Combination("concatenation", parts)

    def _factor(self) -> Tree:
        left, complements, postfix = self._left, [], []
        while left[-1].kind == "NOT":
            complements.append(left.pop())
        primary = left.pop() if left[-1].kind in ("ATOM", "EMPTY") else self._group()
        while left[-1].kind in _POSTFIX:
            postfix.append(left.pop())
        return Factor(primary, postfix + complements) if postfix or complements else primary

    def _group(self) -> Tree:
        if self._left[-1].kind != "OPEN":
            raise self._unexpected()
        opening = self._left.pop()
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep(self._text, opening.position)
        inner = self._union()
        if self._left[-1].kind != "CLOSE":
            raise self._unexpected()
        self._left.pop()
        self._depth -= 1
        return inner

    def _unexpected(self) -> InputError:
        kind, _, position = self._left[-1]
        if kind in _REFUSALS:
            return at_column(self._text, position, _REFUSALS[kind])
        return unexpected(self._text, position, self._depth)
