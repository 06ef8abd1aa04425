"""The value of a formula such as `sqrt(5) - 2`, `2φ²` or `root(x^3 - 2x - 1, 1.6)`.

It is parsed, never run as code. Each part is a polynomial in x, which only `root` may take.
"""

import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from oneann.numbers.bounded import checked, from_decimal, power, read_decimal
from oneann.numbers.field import MAX_ALGEBRA_DIMENSION, PREDEFINED
from oneann.numbers.printing import Constants
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.numbers.roots import nearest_root, radical, root_value
from oneann.support.errors import InputError, quoted, too_large, unknown
from oneann.support.grammar import parse

if TYPE_CHECKING:
    from lark import Tree

_Polynomial = list[Real]
"""Coefficients in x from the constant term up, with no zero on top. A number has at most one."""

NAME = r"[^\W\d]\w*"
FUNCTIONS = ("sqrt", "cbrt", "root")

DECIMAL = r"(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SUPERSCRIPT = "[⁺⁻]?[⁰¹²³⁴-⁹]+"
_GRAMMAR = rf"""
    ?start: product | start "+" product -> add | start "-" product -> subtract
    ?product: signed | product "*" signed -> multiply | product "/" signed -> divide
    ?signed: factors | "-" signed -> negate | "+" signed
    ?factors: first | factors raised{{atom}} -> beside
    ?first: raised{{numeral}} | raised{{atom}}
    ?raised{{base}}: base | base ("^" | "**") signed -> power | base SUPERSCRIPT -> superscript
    ?numeral: DECIMAL -> decimal | FRACTION -> fraction
    ?atom: NAME -> name | NAME "(" start ("," start)* ")" -> call | "(" start ")" -> brackets
         | RADICAL first -> radical
    DECIMAL: /{DECIMAL}/
    FRACTION.2: /([0-9]+ ?)?[¼-¾⅐-⅞]/
    SUPERSCRIPT.2: /{_SUPERSCRIPT}/
    RADICAL: /[√∛∜]/
    NAME: /{NAME}/
    %ignore /\s+/
"""
TYPESET = str.maketrans("−–‐‑×·⋅∗÷⁄", "----****//")
"""From the typeset signs of arithmetic to the plain ones."""
_RADICALS = {"sqrt": 2, "cbrt": 3, "√": 2, "∛": 3, "∜": 4}
_GREEK = {"φ": "phi", "ϕ": "phi", "β": "beta"}
_TRANSCENDENTAL = {"pi", "π", "e", "exp", "log", "ln", "sin", "cos", "tan"}


def evaluate(text: str, constants: Constants) -> Real:
    text = text.translate(TYPESET)
    if "root" not in text and re.search("[0-9],[0-9]", text):
        raise InputError(f"{quoted(text)} has a decimal comma: write a point, as in 0.5")
    if re.search(f"{_SUPERSCRIPT}√", text):
        raise InputError(f"{quoted(text)} is ambiguous: write 2^3*sqrt(5), or 5^(1/3) for a root")
    check_exponents(text, constants)
    tree = parse(_GRAMMAR, text)
    values: dict[int, _Polynomial] = {}
    for node in tree.iter_subtrees():  # children first, and without recursion
        _check_unambiguous(node, text)
        operands = [values.pop(id(child), child) for child in node.children]
        result = _evaluate(node, operands, constants)
        while result and not result[-1]:
            result.pop()
        values[id(node)] = [checked(coefficient) for coefficient in result]
    return _constant(values[id(tree)])


def names_used(text: str, names: Collection[str]) -> set[str]:
    """Those of the names that the formula stands on."""
    typed = re.findall(f"{DECIMAL}|[¼-¾⅐-⅞]|{_SUPERSCRIPT}|({NAME})", text.translate(TYPESET))
    return {name for each in typed if (name := _meaning(each, names)[0]) in names}


def check_exponents(text: str, names: Collection[str]) -> None:
    """`2e3` is 2000, so refuse it where it could also be twice a constant."""
    for token in re.findall(f"{NAME}|{DECIMAL}", text):
        match = re.fullmatch(r"([0-9_.]+)(([eE][0-9]*).*)", token)
        if match and match[3] in names and match[1] != "1":
            raise InputError(
                f"{quoted(token)} is ambiguous beside the constant {match[3]}: write "
                f"{match[1]}*{match[2]} or {match[1]}*10^{match[2][1:]}"
            )


def _check_unambiguous(node: "Tree[Any]", text: str) -> None:
    """Refuse a product without `*` wherever readers disagree on what it means."""
    if node.data not in ("divide", "power", "beside"):
        return
    left, right = node.children
    while right.data == "negate":
        [right] = right.children
    if node.data == "beside":
        last = left.children[-1] if left.data == "beside" else left
        if last.data == "radical" and last.children[-1].data != "brackets":
            raise _ambiguous(text, "where the root ends, as in √(2*phi) or √2*phi")
        if last.data == "decimal" and right.data == "brackets":
            [inside] = right.children
            if inside.data == "decimal":
                raise _ambiguous(text, "a product as 2*(3), or a repeating decimal as a fraction")
    elif right.data == "beside" and node.data == "divide":
        raise _ambiguous(text, "where the divisor ends, as in 1/(2*phi) or 1/2*phi")
    elif right.data == "beside":
        raise _ambiguous(text, "where the exponent ends, as in 2^(3*phi) or 2^3*phi")


def _ambiguous(text: str, advice: str) -> InputError:
    return InputError(f"{quoted(text)} is ambiguous: show {advice}")


def _evaluate(node: "Tree[Any]", operands: list[Any], constants: Constants) -> _Polynomial:
    shape: list[Any] = [node.data, *operands]
    match shape:
        case "decimal", token:
            return [from_decimal(read_decimal(str(token)))]
        case "fraction", token:
            numerator, denominator = unicodedata.normalize("NFKC", token[-1]).split("⁄")
            whole = from_decimal(Decimal(token[:-1] or 0))
            return [whole + rational(int(numerator), int(denominator))]
        case "name", token:
            return _named(str(token), constants)
        case "call", token, *arguments:
            return [_call(str(token), arguments, constants)]
        case "radical", token, operand:
            return [radical(_constant(operand), _RADICALS[token])]
        case "brackets", operand:
            return list(operand)
        case "negate", operand:
            return [-coefficient for coefficient in operand]
        case "add", left, right:
            return [a + b for a, b in zip_longest(left, right, fillvalue=ZERO)]
        case "subtract", left, right:
            return [a - b for a, b in zip_longest(left, right, fillvalue=ZERO)]
        case "multiply" | "beside", left, right:
            return _product(left, right)
        case "divide", left, right:
            return _product(left, [power(_constant(right), -ONE)])
        case "superscript", base, token:
            return _power(base, _superscript(token))
    base, exponent = operands
    return _power(base, _constant(exponent))


def _constant(polynomial: _Polynomial) -> Real:
    if len(polynomial) > 1:
        raise InputError("x may stand only in the polynomial of root(polynomial, near)")
    return polynomial[0] if polynomial else ZERO


def _product(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    if len(left) + len(right) - 2 > MAX_ALGEBRA_DIMENSION:
        raise too_large("the degree of the polynomial", MAX_ALGEBRA_DIMENSION)
    result = [ZERO] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            result[i + j] += a * b
    return list(map(checked, result))


def _power(base: _Polynomial, exponent: Real) -> _Polynomial:
    if len(base) <= 1:
        return [power(_constant(base), exponent)]
    if not exponent.is_rational or exponent < 0 or exponent % 1:
        raise InputError("a power of x must be a whole number, 0 or more")
    result = [ONE]
    for _ in range(int(exponent)):
        result = _product(result, base)
    return result


def _superscript(text: str) -> Real:
    return from_decimal(Decimal(unicodedata.normalize("NFKC", text).translate(TYPESET)))


def _meaning(typed: str, names: Collection[str]) -> tuple[str, str]:
    """The name in `φ²`, and its superscript. A constant that is spelt just so comes first."""
    if typed in names:
        return typed, ""
    name = re.sub(f"{_SUPERSCRIPT}$", "", typed)
    return name if name in names else _GREEK.get(name, name), typed[len(name) :]


def _named(typed: str, constants: Constants) -> _Polynomial:
    name, superscript = _meaning(typed, constants)
    if name == "x":
        value = [ZERO, ONE]
    elif name in constants:
        value = [constants[name]]
    elif name in PREDEFINED:
        value = [root_value(PREDEFINED[name])]
    elif name in FUNCTIONS:
        raise InputError(f"{name} needs brackets, as in {name}(…)")
    else:
        raise _no_such("constant", name, [*constants, *PREDEFINED])
    return _power(value, _superscript(superscript)) if superscript else value


def _call(name: str, arguments: list[_Polynomial], constants: Constants) -> Real:
    if name not in FUNCTIONS:
        if _meaning(name, constants)[0] in ("x", *constants, *PREDEFINED):
            raise InputError(f"{name} is not a function: write a product as {name}*(…)")
        raise _no_such("function", name, list(FUNCTIONS))
    if len(arguments) > (2 if name == "root" else 1):
        raise InputError(f"{name} has too many arguments (a decimal comma must be a point)")
    if name != "root":
        return radical(_constant(arguments[0]), _RADICALS[name])
    if len(arguments[0]) < 2:
        raise InputError("root needs a polynomial in x, as in root(x^2 - 2, 1.4)")
    return nearest_root(arguments[0], _constant(arguments[1]) if arguments[1:] else None)


def _no_such(what: str, name: str, known: list[str]) -> InputError:
    if name.lower() in _TRANSCENDENTAL:
        return InputError(f"{name} is not allowed: weights must be algebraic numbers")
    if name.lower() in ("inf", "infinity", "nan"):
        return InputError(f"{name} is not a finite number")
    return unknown(what, name, known)
