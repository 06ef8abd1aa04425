"""The expression that the tree of a pattern stands for."""

from collections.abc import Callable
from typing import NamedTuple

from oneann.automata.languages import language as node
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import EMPTY_WORD, Alphabet
from oneann.frontend.pattern_syntax import BOUNDS, NOTHING, Factor, Token, Tree, count_texts
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.grammar import at_column
from oneann.support.limits import MAX_PATTERN_SIZE

_MOST_DIGITS = 30
"""A longer count is past every limit, and Python refuses to convert a very long one."""


def _no_names(name: str) -> int:
    raise InputError(f"{quoted(name)} is not a number")


class Builder(NamedTuple):
    """It works bottom up. An error gets the column of its token."""

    text: str
    alphabet: Alphabet
    atom: Callable[[str], Language]
    named_count: Callable[[str], int] = _no_names

    def build(self, tree: Tree) -> Language:
        if isinstance(tree, Token):
            return self._atom(tree.text, tree.position)
        if isinstance(tree, Factor):
            return self._factor(tree)
        if tree.kind == "concatenation":
            return self._in_a_row(tree.parts)
        operator = node.Union if tree.kind == "union" else node.Intersection
        return operator.of(list(map(self.build, tree.parts)))

    def _in_a_row(self, trees: list[Tree]) -> Language:
        """An anchor is left out, for the whole word is matched anyway."""
        factors = (x for x in trees if not (isinstance(x, Token) and x.kind in ("START", "END")))
        parts = list(map(self.build, factors))
        if len(parts) == 1:
            return parts[0]
        return node.Concatenation.of(parts) if parts else node.Concatenation(self.alphabet, ())

    def _atom(self, text: str, position: int) -> Language:
        if text == EMPTY_WORD:
            return node.Concatenation(self.alphabet, ())
        try:
            return node.letters(self.alphabet, ()) if text in ("∅", NOTHING) else self.atom(text)
        except InputError as error:
            raise at_column(self.text, position, error) from None

    def _factor(self, factor: Factor) -> Language:
        language = self.build(factor.primary)
        for operator in factor.operators:
            try:
                language = self._applied(operator, language)
            except InputError as error:
                raise at_column(self.text, operator.position, error) from None
        return language

    def _applied(self, operator: Token, language: Language) -> Language:
        match operator.kind:
            case "NOT":
                return ~language
            case "REVERSE":
                return language.reverse()
            case "PREF":
                return language.prefix_closed()
        if operator.text[0] in BOUNDS:
            return language.repeat(*BOUNDS[operator.text[0]])
        bounds = [self._count(text) if text else None for text in count_texts(operator.text)]
        return language.repeat(bounds[0] or 0, bounds[-1])

    def _count(self, text: str) -> int:
        if not text.isdecimal():
            return self.named_count(text)
        if len(text) > _MOST_DIGITS:
            raise too_large("the number of repeats", MAX_PATTERN_SIZE)
        return int(text)
