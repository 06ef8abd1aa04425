"""Conditions that Python allows, but that seldom mean what they seem to.

Each function gives the cause and the fix, or None. No slip changes what a text means, so a lenient
reader just passes over them.
"""

import ast
from collections.abc import Sequence
from keyword import iskeyword

from oneann.support.errors import quoted

_CHAINS = {ast.Lt, ast.LtE}, {ast.Gt, ast.GtE}, {ast.Eq}


def mixed_chain(node: ast.Compare) -> str | None:
    """As `spike != v > 1`, which is `spike != v and v > 1`."""
    operators = set(map(type, node.ops))
    if len(node.ops) == 1 or any(operators <= chain for chain in _CHAINS):
        return None
    return (
        "this chain of comparisons is ambiguous: add brackets, as in a != (b > c), or join "
        'its parts with "and"'
    )


def bare_alternative(node: ast.BoolOp, are_bits: Sequence[bool]) -> tuple[ast.expr, str] | None:
    """As the 2 of `x == 0 or 2`, which is always true, and the y of `x == 0 or y`."""
    compares = [isinstance(each, ast.Compare) for each in node.values]
    has_comparison, is_or = any(compares), isinstance(node.op, ast.Or)
    for operand, is_bit, follows in zip(node.values, are_bits, [False, *compares], strict=False):
        literal = operand.operand if isinstance(operand, ast.UnaryOp) else operand
        is_number = isinstance(literal, ast.Constant) and type(literal.value) in (int, float)
        if (is_number and has_comparison) or (is_or and follows and not is_bit):
            return operand, "this is a number, and not a condition: write as in x == 0 or x == 2"
    return None


def needless_quotes(name: str) -> str | None:
    """As in `alarm == "on"`. Quotes are for a neuron whose name is no identifier."""
    if not name.isidentifier() or iskeyword(name) or name in ("true", "false"):
        return None
    return (
        f"there are no texts, and {quoted(name)} would be read as a name: drop the quotes if you "
        "mean that, or compare with a number, true or false"
    )
