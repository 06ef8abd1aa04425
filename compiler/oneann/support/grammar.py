"""Parsing one line of text with Lark, with errors that point at their column."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_NESTING, MAX_PATTERN_SIZE

if TYPE_CHECKING:
    from lark import Lark, Tree

MAX_TEXT_LENGTH = 10 * MAX_PATTERN_SIZE
"""Room for the largest pattern, written with long letters."""


@cache
def _parser(grammar: str) -> "Lark":
    from lark import Lark

    return Lark(grammar, parser="lalr", maybe_placeholders=False)


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise too_large("the length of the text", MAX_TEXT_LENGTH)


def parse(grammar: str, text: str, refusals: Mapping[str, str] | None = None) -> "Tree[Any]":
    """`refusals` gives the message for each kind of token that is known but not supported."""
    from lark import UnexpectedInput, UnexpectedToken

    check_length(text)
    try:
        parser = _parser(grammar).parse_interactive(text)
        depth = 0
        for token in parser.iter_parse():
            if refusals and token.type in refusals:
                raise at_column(text, token.start_pos, refusals[token.type])
            depth += token.startswith("(") - (token == ")")
            if depth > MAX_NESTING:
                raise at_column(text, token.start_pos, too_large("the nesting", MAX_NESTING))
        tree: Tree[Any] = parser.feed_eof()  # type: ignore[no-untyped-call]
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            cause = 'a "(" is not closed' if depth > 0 else "the text ends too early"
            raise at_column(text, len(text), cause) from None
        position = error.pos_in_stream or 0
        raise at_column(text, position, f"unexpected {quoted(text[position])}") from None
    return tree


def at_column(text: str, position: int | None, cause: object) -> InputError:
    """The error with its column, over an excerpt of the text that fits a terminal's line."""
    position = position or 0
    start = max(0, position - 40)
    excerpt = "".join(c if c.isprintable() else " " for c in text[start : position + 30])
    return InputError(f"column {position + 1}: {cause}\n  {excerpt}\n  {' ' * (position - start)}^")
