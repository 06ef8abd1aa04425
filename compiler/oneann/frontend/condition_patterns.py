"""The patterns of claims, in which `[CONDITION]` matches one step and `.` any step."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from oneann.automata.languages import language as node
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import Alphabet
from oneann.frontend.pattern_builder import Builder
from oneann.frontend.pattern_syntax import Tree, count_texts, edge_tokens, parse_operators, syntax
from oneann.support.grammar import at_column

_ATOM = r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]|\.|[^\Wε]\w*"
"""Brackets inside a condition, and a name outside one, are read so as to get a fitting error."""


class Condition(NamedTuple):
    text: str
    """What stands between the brackets."""
    position: int
    """Where that text first starts in the pattern, from 0."""


class ConditionPattern(NamedTuple):
    """A pattern that is parsed, and waits for the meaning of its conditions."""

    text: str
    tree: Tree
    conditions: tuple[Condition, ...]
    spans: tuple[tuple[int, int], ...]
    """Where a condition starts and ends, each time that one occurs."""
    count_names: frozenset[str]
    """The names that stand for numbers of repeats."""
    anchored: bool
    """Whether it starts with `^`."""
    is_monotone: bool
    """Whether it is free of `&`, `~` and `^Pref`."""

    def language(
        self, alphabet: Alphabet, letters: Mapping[str, Iterable[str]], count: Callable[[str], int]
    ) -> Language:
        """`letters` has those that meet each condition, by its text. `count` reads a name."""

        def atom(text: str) -> Language:
            if text not in atoms:
                atoms[text] = node.letters(
                    alphabet, alphabet if text == "." else letters[text[1:-1]]
                )
            return atoms[text]

        atoms: dict[str, Language] = {}
        return Builder(self.text, alphabet, atom, count).build(self.tree)


def parse_condition_pattern(text: str) -> ConditionPattern:
    tree, tokens = parse_operators(syntax(_ATOM, r"\w+"), text)
    positions: dict[str, int] = {}
    names: set[str] = set()
    spans = []
    for kind, spelt, position in tokens:
        if spelt.startswith("["):
            positions.setdefault(spelt[1:-1], position + 1)
            spans.append((position + 1, position + len(spelt) - 1))
        elif spelt.startswith("{"):
            names.update([x for x in count_texts(spelt) if x and not x.isdecimal()])
        elif kind == "ATOM" and spelt != ".":
            raise at_column(text, position, "a condition stands in brackets, as in [v > 1]")
    kinds = [token.kind for token in tokens]
    if "START" in kinds and not _is_anchored(tree):
        cause = 'only one side of "|" or "&" has a "^"; write ^(A|B) to tie both, or ^(A|.*B)'
        raise at_column(text, tokens[kinds.index("START")].position, cause)
    return ConditionPattern(
        text,
        tree,
        tuple(map(Condition._make, positions.items())),
        tuple(spans),
        frozenset(names),
        anchored="START" in kinds,
        is_monotone={"AND", "NOT", "PREF"}.isdisjoint(kinds),
    )


def _is_anchored(tree: Tree) -> bool:
    return all(first is not None and first.kind == "START" for first in edge_tokens(tree, 0))
