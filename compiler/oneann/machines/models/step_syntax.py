"""The text of a step or a condition, as a tree. Python's parser reads it, and nothing runs it."""

import ast
import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from oneann.numbers.formula import TYPESET
from oneann.support.errors import InputError, too_large
from oneann.support.limits import MAX_NESTING

MAX_STEP_CHARACTERS = 2_000_000

_TYPESET = TYPESET | str.maketrans("\u00a0\u202f\u2009\r\f", "   \n ")
"""One character for one, so that positions stay."""
_INDENTED = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]++[^#\s]")
_NO_CODE = re.compile("#.*|\n")
_NO_TEXT = re.compile("[\0\ud800-\udfff]")
_BLOCK = "with _:\n"
"""Put before a step that is indented as a whole, which Python takes only inside a block."""
_HINTS = {
    r"&&|\|\||!(?!=)": 'write "and", "or" and "not"',
    "[≤≥≠]|=[<>]": 'write "<=", ">=" and "!="',
    r"\belse\s+if\b": 'write "elif"',
    r"(?<![\w.])\d[\d.]*+(?![eE][-+]?\d)\s*+(?!(if|else|and|or)\b)[^\W\d_]": 'a product needs "*"',
    r"\?": 'write "a if condition else b"',
}
_SINGLE_EQUALS = re.compile(r"(?<![<>=!])=(?![<>=])")


class TextError(InputError):
    """A fault at one place in a text. Whoever knows where the text stands can say so instead."""

    cause: str
    offset: int
    """Characters before the place."""
    key: str = ""
    """The model's key under which the text stands, such as `step`."""

    def reworded(self, change: Callable[[str], str]) -> "TextError":
        """The same place, with another cause."""
        error = TextError(str(self).removesuffix(self.cause) + change(self.cause))
        vars(error).update(vars(self), cause=change(self.cause))
        return error


def line_and_column(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


class Parsed:
    """Statements, or one expression, and the means to point back into their text."""

    def __init__(self, text: str, is_step: bool) -> None:
        if len(text) > MAX_STEP_CHARACTERS:
            raise too_large("the number of characters", MAX_STEP_CHARACTERS)
        self._text = text
        code = text.replace("\r\n", " \n").translate(_TYPESET)
        if is_step:
            code = _BLOCK + code if _INDENTED.match(code) else code
        else:
            code = _NO_CODE.sub(lambda blanked: " " * len(blanked[0]), code).lstrip()
        self._lines = code.split("\n")
        self._first = len(text) - len(code)
        self.tree = self._parse(code, is_step)
        self._encoded = list(map(str.encode, self._lines))  # the tree counts bytes
        if self._first < 0 and isinstance(self.tree, ast.Module):
            block = self.tree.body[0]
            assert isinstance(block, ast.With)
            self.tree.body[:1] = block.body

    def _parse(self, code: str, is_step: bool) -> ast.AST:
        if stray := _NO_TEXT.search(self._text):
            raise self._error_at(stray.start(), "this is not a character of text")
        if not is_step and not code:
            raise self._error_at(0, "the condition is empty")
        try:
            return ast.parse(code, mode="exec" if is_step else "eval")
        except SyntaxError as error:
            row = min(max(error.lineno or 1, 1), len(self._lines)) - 1
            line = self._lines[row]
            column = min((error.offset or len(line) + 1) - 1, len(line))
            cause = _syntax_cause(error.msg, line.partition("#")[0], is_step)
            raise self._error_at(self._start(row) + max(column, 0), cause) from None
        except (RecursionError, MemoryError):  # how the parser says that its stack is full
            raise InputError(
                f"an expression is nested past the limit of {MAX_NESTING}, or chains thousands "
                "of terms: split it over several assignments"
            ) from None

    def spelling(self, node: ast.expr) -> str:
        """A node's text as typed. The tree has rounded decimals, and changed names such as µ."""
        lines = self._encoded[node.lineno - 1 : node.end_lineno]
        if len(lines) == 1:
            return lines[0][node.col_offset : node.end_col_offset].decode()
        lines[-1] = lines[-1][: node.end_col_offset]
        return b" ".join(lines)[node.col_offset :].decode()

    def error(self, node: ast.expr | ast.stmt, cause: object) -> TextError:
        before = self._encoded[node.lineno - 1][: node.col_offset].decode()
        return self._error_at(self._start(node.lineno - 1) + len(before), str(cause))

    def _start(self, row: int) -> int:
        """Where a line of the code starts in the text."""
        return self._first + sum(len(line) + 1 for line in self._lines[:row])

    def _error_at(self, offset: int, cause: str) -> TextError:
        offset = max(offset, 0)
        line, column = line_and_column(self._text, offset)
        place = f"line {line}, column {column}" if "\n" in self._text else f"column {column}"
        error = TextError(f"{place}: {cause}")
        error.cause, error.offset = cause, offset
        return error

    @cached_property
    def assigned(self) -> set[str]:
        return set(self.targets)

    @cached_property
    def targets(self) -> dict[str, ast.expr]:
        """Where each name is first assigned, as a whole or in part."""
        found: dict[str, ast.expr] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
                while isinstance(node, ast.Subscript):
                    node = node.value
                if isinstance(node, ast.Name):
                    found.setdefault(self.spelling(node), node)
        return found

    @cached_property
    def read(self) -> set[str]:
        names = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return {self.spelling(name) for name in names if isinstance(name.ctx, ast.Load)}

    @property
    def looks_back(self) -> bool:
        """Whether it calls `prev`."""
        called = (node.func for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        return any(isinstance(each, ast.Name) and each.id == "prev" for each in called)

    @cached_property
    def names(self) -> set[str]:
        """All that it reads or assigns, without those of functions."""
        nodes = list(ast.walk(self.tree))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        return {
            self.spelling(node) if isinstance(node, ast.Name) else str(node.value)
            for node in nodes
            if (isinstance(node, ast.Name) and node not in called)
            or (isinstance(node, ast.Constant) and isinstance(node.value, str))
        }


def _syntax_cause(message: str, line: str, is_step: bool) -> str:
    message = re.sub(r"\. (Perhaps|Maybe).*|;.*| (on|\(detected at) line \d+\)?", "", message)
    line = line[:1000]
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, line)), "")
    if (
        not hint
        and _SINGLE_EQUALS.search(line)
        and (not is_step or re.match(r"\s*(el)?if\b", line))
    ):
        hint = 'compare with "=="'
    return f"{message}: {hint}" if hint else message


@lru_cache(maxsize=16)
def parsed(text: str, is_step: bool = False, /) -> Parsed:
    """A sweep reads the same few texts at every point."""
    return Parsed(text, is_step)
