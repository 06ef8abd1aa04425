"""Parsing one line of text with Lark, and the syntax errors that point at a column."""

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


def parse(grammar: str, text: str) -> "Tree[Any]":
    from lark import UnexpectedInput, UnexpectedToken

    check_length(text)
    try:
        parser = _parser(grammar).parse_interactive(text)
        depth = 0
        for token in parser.iter_parse():
            depth += token.startswith("(") - (token == ")")
            if depth > MAX_NESTING:
                raise too_deep(text, token.start_pos)
        tree: Tree[Any] = parser.feed_eof()  # type: ignore[no-untyped-call]
    except UnexpectedInput as error:
        has_ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        raise unexpected(
            text, len(text) if has_ended else error.pos_in_stream or 0, depth
        ) from None
    return tree


def unexpected(text: str, position: int, open_brackets: int) -> InputError:
    if position < len(text):
        return at_column(text, position, f"unexpected {quoted(text[position])}")
    cause = 'a "(" is not closed' if open_brackets > 0 else "the text ends too early"
    return at_column(text, position, cause)


def too_deep(text: str, position: int | None) -> InputError:
    return at_column(text, position, too_large("the nesting", MAX_NESTING))


def at_column(text: str, position: int | None, cause: object) -> InputError:
    """The error with its column, over an excerpt of the text that fits a terminal's line."""
    position = position or 0
    start = max(0, position - 40)
    excerpt = "".join(c if c.isprintable() else " " for c in text[start : position + 30])
    return InputError(f"column {position + 1}: {cause}\n  {excerpt}\n  {' ' * (position - start)}^")
