"""The operators of patterns: their grammar, and the expression that a parse tree stands for.

What an atom is, a set of letters or a condition on one step, is left to the caller.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from oneann.languages import language as node
from oneann.languages.language import Language
from oneann.languages.words import EMPTY_WORD, Alphabet
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.grammar import at_column, parse
from oneann.support.limits import MAX_PATTERN_SIZE

if TYPE_CHECKING:
    from lark import Token, Tree

ParseTree: TypeAlias = "Tree[Any]"

BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
GROUP = r"\((?:\?:|\?P?<\w+>)?"
"""What opens a group. Its name means nothing here."""

_MOST_DIGITS = 30
"""A longer count is past every limit, and Python refuses to convert a very long one."""
_REFUSALS = {
    "POSSESSIVE": 'possessive quantifiers are not supported (for "+" as union, use --textbook)',
    "EXTENSION": "lookarounds, flags and backreferences are not supported",
}


def counts(count: str) -> str:
    """The regular expression of `{m}`, `{m,n}`, `{m,}` and `{,n}`, from that of one count."""
    return rf"\{{\s*+(?:(?:{count})\s*+|(?:{count})?\s*+,\s*+(?:{count})?\s*+)\}}"


def grammar(atom: str, count: str, *, plain: str | None = None, textbook: bool = False) -> str:
    """Lark's grammar, from regular expressions for an atom, a count and a one-character atom.

    A RUN of `plain` atoms with no operator on them is one token, which keeps long patterns quick.
    """
    quantifier = f"([*?{'' if textbook else '+'}]|{counts(count)})"
    return rf"""
        start: union
        ?union: branch (("|" {'| "+"' if textbook else ""}) branch)*
        ?branch: intersection | -> concatenation
        ?intersection: concatenation ("&" concatenation)*
        concatenation: START factor* END? | factor+ END? | END
        ?factor: NOT* primary postfix* {"| RUN" if plain else ""}
        ?postfix: QUANTIFIER | REVERSE | PREF {"" if textbook else "| POSSESSIVE"}
        ?primary: ATOM | EMPTY | (_OPEN | EXTENSION) union ")"
        _OPEN: /{GROUP}(?!\?)/
        EXTENSION.-1: /\(\?/
        START.2: /\^|\\A/
        END.2: /\$|\\Z/
        NOT: "~"
        QUANTIFIER: /{quantifier}(\s*\?)?/
        POSSESSIVE.2: /{quantifier}\s*\+/
        REVERSE: /\^\s*R/
        PREF: /\^\s*Pref/
        EMPTY: /[ε∅]/
        ATOM: /{atom}/
        RUN.2: /{plain or "."}{{2,}}(?!\s*[*+?{{^])/
        %ignore /\s+/
    """


def parse_operators(grammar: str, text: str) -> tuple[ParseTree, list["Token"]]:
    """The tree, and its tokens from left to right."""
    tree = parse(grammar, text, _REFUSALS)
    tokens = list(tree.scan_values(lambda _: True))
    for kind, end, place in ("START", 0, "start"), ("END", -1, "end"):
        if anchors := [token for token in tokens if token.type == kind]:
            at_edge = {token.start_pos for token in edge_tokens(tree, end) if token}
            for anchor in anchors:
                if anchor.start_pos not in at_edge:
                    cause = f"{quoted(anchor)} can stand only at the {place} of the word"
                    raise at_column(text, anchor.start_pos, cause)
    return tree, tokens


def edge_tokens(tree: Any, end: int) -> Iterator["Token | None"]:
    """The first (`end` 0) or last (-1) token of each alternative; None if an operator is on it."""
    if not hasattr(tree, "children"):
        yield tree
    elif tree.data == "factor" or not tree.children:
        yield None
    else:
        for part in [tree.children[end]] if tree.data == "concatenation" else tree.children:
            yield from edge_tokens(part, end)


def count_texts(quantifier: str) -> list[str]:
    """One text for `{m}`, and two, which may be empty, for `{m,n}`."""
    return [part.strip() for part in quantifier[1 : quantifier.index("}")].split(",")]


def _no_names(name: str) -> int:
    raise InputError(f"{quoted(name)} is not a number")


@dataclass(frozen=True)
class Builder:
    """Builds the expression of a tree, bottom up. An error gets the column of its token."""

    text: str
    alphabet: Alphabet
    atom: Callable[[str], Language]
    named_count: Callable[[str], int] = _no_names

    def build(self, tree: Any) -> Language:
        if not hasattr(tree, "children"):
            return self._atom(tree, tree.start_pos)
        match tree.data:
            case "union":
                return node.Union.of(list(map(self.build, tree.children)))
            case "intersection":
                return node.Intersection.of(list(map(self.build, tree.children)))
            case "factor":
                return self._factor(tree.children)
        parts = [part for child in tree.children for part in self._in_a_row(child)]
        if len(parts) == 1:
            return parts[0]
        return node.Concatenation.of(parts) if parts else node.Concatenation(self.alphabet, ())

    def _in_a_row(self, child: Any) -> list[Language]:
        match getattr(child, "type", None):
            case "START" | "END":  # the whole word is matched anyway
                return []
            case "RUN":
                return [self._atom(x, at) for at, x in enumerate(child, child.start_pos)]
        return [self.build(child)]

    def _atom(self, text: str, position: int) -> Language:
        if text == EMPTY_WORD:
            return node.Concatenation(self.alphabet, ())
        try:
            return node.letters(self.alphabet, ()) if text == "∅" else self.atom(str(text))
        except InputError as error:
            raise at_column(self.text, position, error) from None

    def _factor(self, children: list[Any]) -> Language:
        """Postfix operators bind tighter than the complements in front."""
        at = next(i for i, child in enumerate(children) if getattr(child, "type", None) != "NOT")
        language = self.build(children[at])
        for operator in children[at + 1 :] + children[:at]:
            try:
                language = self._applied(operator, language)
            except InputError as error:
                raise at_column(self.text, operator.start_pos, error) from None
        return language

    def _applied(self, operator: "Token", language: Language) -> Language:
        match operator.type:
            case "NOT":
                return ~language
            case "REVERSE":
                return language.reverse()
            case "PREF":
                return language.prefix_closed()
        if operator[0] in BOUNDS:
            return language.repeat(*BOUNDS[operator[0]])
        bounds = [self._count(text) if text else None for text in count_texts(operator)]
        return language.repeat(bounds[0] or 0, bounds[-1])

    def _count(self, text: str) -> int:
        if not text.isdecimal():
            return self.named_count(text)
        if len(text) > _MOST_DIGITS:
            raise too_large("the number of repeats", MAX_PATTERN_SIZE)
        return int(text)
