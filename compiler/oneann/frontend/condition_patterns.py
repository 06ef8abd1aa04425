"""The patterns of claims, in which `[CONDITION]` matches one step and `.` any step."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from oneann.frontend.pattern_syntax import (
    Builder,
    ParseTree,
    count_texts,
    edge_tokens,
    grammar,
    parse_operators,
)
from oneann.languages import language as node
from oneann.languages.language import Language
from oneann.languages.words import Alphabet
from oneann.support.grammar import at_column

_GRAMMAR = grammar(
    # Brackets inside a condition, and a name outside one, are read so as to get a fitting error.
    atom=r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]|\.|[^\Wε]\w*",
    count=r"\w+",
)


class Condition(NamedTuple):
    text: str
    """What stands between the brackets."""
    position: int
    """Where that text first starts in the pattern, from 0."""


@dataclass(frozen=True)
class ConditionPattern:
    """A pattern that is parsed, and waits for the meaning of its conditions."""

    text: str
    tree: ParseTree
    conditions: tuple[Condition, ...]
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
        atoms = {f"[{c.text}]": node.letters(alphabet, letters[c.text]) for c in self.conditions}
        atoms["."] = node.letters(alphabet, alphabet)
        return Builder(self.text, alphabet, atoms.__getitem__, count).build(self.tree)


def parse_condition_pattern(text: str) -> ConditionPattern:
    tree, tokens = parse_operators(_GRAMMAR, text)
    positions: dict[str, int] = {}
    names: set[str] = set()
    for token in tokens:
        if token.startswith("["):
            positions.setdefault(token[1:-1], (token.start_pos or 0) + 1)
        elif token.startswith("{"):
            names.update(x for x in count_texts(token) if x and not x.isdecimal())
        elif token.type == "ATOM" and token != ".":
            raise at_column(text, token.start_pos, "a condition stands in brackets, as in [v > 1]")
    anchors = [token for token in tokens if token.type == "START"]
    if anchors and not _is_anchored(tree):
        cause = 'only one side of "|" or "&" has a "^"; write ^(A|B) to tie both, or ^(A|.*B)'
        raise at_column(text, anchors[0].start_pos, cause)
    return ConditionPattern(
        text,
        tree,
        tuple(map(Condition._make, positions.items())),
        frozenset(names),
        anchored=bool(anchors),
        is_monotone=not any(token.type in ("NOT", "PREF") for token in tokens)
        and not any(tree.find_data("intersection")),
    )


def _is_anchored(tree: ParseTree) -> bool:
    return all(first is not None and first.type == "START" for first in edge_tokens(tree, 0))
