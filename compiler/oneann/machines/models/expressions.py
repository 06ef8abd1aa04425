"""From the tree of an expression to nodes of a step program.

Both sides of a choice are computed, so the reader keeps the conditions under which it stands: a
division matters only where they hold.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from oneann.machines.models.factors import Factors
from oneann.machines.models.step_syntax import Parsed, TextError, parsed
from oneann.machines.programs.linear import FALSE, TRUE, Linear, constant, negation, total
from oneann.machines.programs.program import Program
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.bounded import checked, from_decimal, power, read_decimal
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_NESTING

MAX_PRODUCT_DEGREE = 64

TRUTH_VALUES = {"true": TRUE, "false": FALSE}
"""As TOML spells them."""
_ARGUMENTS = {"min": "a, b, …", "max": "a, b, …", "abs": "x", "clip": "x, low, high"}
_RADICALS = {"sqrt": rational(1, 2), "cbrt": rational(1, 3)}
_INSTEAD: dict[type, str] = {
    ast.BitXor: 'write a power with "**", and exclusive or with "!="',
    ast.BitAnd: 'write "and"',
    ast.BitOr: 'write "or"',
    ast.Invert: 'write "not"',
    ast.Mod: 'there is no "%": wrap a counter with "if"',
    ast.FloorDiv: 'there is no "//"',
    ast.Tuple: "a comma cannot stand here (a decimal comma must be a point)",
}


class Value(NamedTuple):
    linear: Linear
    is_bit: bool = False
    """Whether it is known to be 0 or 1. Anything else needs a test before it is a condition."""
    degree: int = 1
    """How many factors that are not numbers it has. Exact values grow in proportion."""


def fixed(value: Real) -> Value:
    return Value(constant(value), value.ratio in ((0, 1), (1, 1)), 0)


class ExpressionReader:
    def __init__(
        self, builder: ProgramBuilder, text: Parsed, look_up: Callable[[str], Value]
    ) -> None:
        self._builder, self._text, self._look_up = builder, text, look_up
        self._conditions: list[Linear] = []
        self._checks: list[tuple[ast.expr, Callable[[Factors], None]]] = []
        self._depth = 0

    def whole(self) -> Value:
        assert isinstance(self._text.tree, ast.Expression)
        return self.value(self._text.tree.body)

    def check(self, program: Callable[[], Program]) -> None:
        """The rules for products and divisions, which only the finished program can settle."""
        if self._checks:
            factors = Factors(program())
            for node, check in self._checks:
                try:
                    check(factors)
                except InputError as error:
                    raise self._text.error(node, error) from None

    @contextmanager
    def branching(self) -> Iterator[Callable[[Linear], None]]:
        """Gives a function that adds a condition, which lasts until the block ends."""
        before = len(self._conditions)
        yield self._conditions.append
        del self._conditions[before:]

    def value(self, node: ast.expr) -> Value:
        self._depth += 1
        try:
            if self._depth > MAX_NESTING:
                raise too_large("the nesting", MAX_NESTING)
            return self._value(node)
        except TextError:
            raise
        except InputError as error:
            raise self._text.error(node, error) from None
        finally:
            self._depth -= 1

    def truth(self, value: Value) -> Linear:
        """As in Python, any number but 0 is true."""
        return value.linear if value.is_bit else negation(self._builder.equal(value.linear, FALSE))

    def choice(self, bit: Linear, then: Value, otherwise: Value) -> Value:
        chosen = self._builder.choice(bit, then.linear, otherwise.linear)
        return Value(chosen, then.is_bit and otherwise.is_bit, max(then.degree, otherwise.degree))

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name():
                name = self._text.spelling(node)
                return (
                    Value(TRUTH_VALUES[name], True) if name in TRUTH_VALUES else self._look_up(name)
                )
            case ast.Compare():
                return self._comparisons(node)
            case ast.BoolOp():
                return self._connected(node)
            case ast.Constant(value=str(name)):  # a neuron's name need not be an identifier
                return self._look_up(name)
            case ast.Constant(value=int(whole)):
                return fixed(checked(rational(int(whole))))
            case ast.Constant(value=float()):
                return fixed(from_decimal(read_decimal(self._text.spelling(node))))
            case ast.UnaryOp(op=ast.Not()):
                return Value(negation(self.truth(self.value(node.operand))), True)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.value(node.operand)
            case ast.UnaryOp(op=ast.USub()):
                return _negated(self.value(node.operand))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self._sum(node)
            case ast.BinOp(op=ast.Mult()):
                return self._product(node, self.value(node.left), self.value(node.right))
            case ast.BinOp(op=ast.Div()):
                dividend = self.value(node.left)
                return self._times(dividend, self._inverse(node.right, self.value(node.right)))
            case ast.BinOp(op=ast.Pow()):
                return self._power(node, self.value(node.left), self.value(node.right))
            case ast.IfExp():
                return self._conditional(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(node, name, list(map(self.value, node.args)))
        instead = _INSTEAD.get(type(getattr(node, "op", node)))
        raise InputError(instead or f"{quoted(self._text.spelling(node))} is not allowed here")

    def _sum(self, node: ast.expr) -> Value:
        """A long sum is a deep tree, so this loops where the others recurse."""
        signed = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            signed.append((node.right, isinstance(node.op, ast.Sub)))
            node = node.left
        terms = [self.value(node)]
        terms += (_negated(self.value(t)) if minus else self.value(t) for t, minus in signed[::-1])
        summed = _checked(total(term.linear for term in terms))
        return Value(summed, False, max(term.degree for term in terms))

    def _product(self, node: ast.expr, left: Value, right: Value) -> Value:
        if not left.linear.is_constant and not right.linear.is_constant:
            factors = self._builder.node(left.linear), self._builder.node(right.linear)
            self._checks.append((node, lambda rules: rules.check_product(*factors)))
        return self._times(left, right)

    def _times(self, left: Value, right: Value) -> Value:
        """A bit adds nothing to the degree, for it lengthens no number."""
        degree = (0 if left.is_bit else left.degree) + (0 if right.is_bit else right.degree)
        if degree > MAX_PRODUCT_DEGREE:
            raise too_large("the number of factors", MAX_PRODUCT_DEGREE)
        linear = _checked(self._builder.times(left.linear, right.linear))
        return Value(linear, left.is_bit and right.is_bit, degree)

    def _inverse(self, node: ast.expr, divisor: Value) -> Value:
        if FALSE in self._conditions:
            return fixed(ZERO)
        if divisor.linear.is_constant and not divisor.linear.constant:
            raise self._text.error(node, "division by zero")
        if not divisor.linear.is_constant:
            reached = self._builder.node(reduce(self._builder.least, self._conditions or [TRUE]))
            below = self._builder.node(divisor.linear)
            self._checks.append((node, lambda rules: rules.check_divisor(below, reached)))
        return Value(self._builder.inverse(divisor.linear), False, divisor.degree)

    def _power(self, node: ast.expr, base: Value, exponent: Value) -> Value:
        if not exponent.linear.is_constant:
            raise InputError("an exponent must be a constant with one value")
        if base.linear.is_constant:
            return fixed(power(base.linear.constant, exponent.linear.constant))
        times = exponent.linear.constant
        if not times.is_rational or times.as_fraction().denominator > 1:
            raise InputError("only a constant with one value has roots")
        if abs(times) > MAX_PRODUCT_DEGREE:
            raise too_large("the number of factors", MAX_PRODUCT_DEGREE)
        result = fixed(ONE)
        for _ in range(abs(times.as_fraction().numerator)):
            result = self._product(node, result, base)
        return self._inverse(node, result) if times < 0 else result

    def _comparisons(self, node: ast.Compare) -> Value:
        """As in Python, each later one of a chain is made only where the earlier ones hold."""
        left, before = self.value(node.left).linear, len(self._conditions)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand).linear
            self._conditions.append(self._compared(operator, left, right))
            left = right
        bits, self._conditions[before:] = self._conditions[before:], []
        return Value(reduce(self._builder.least, bits), True)

    def _compared(self, operator: ast.cmpop, left: Linear, right: Linear) -> Linear:
        match operator:
            case ast.Gt():
                return self._builder.above(left, right)
            case ast.GtE():
                return self._builder.at_least(left, right)
            case ast.Lt():
                return self._builder.above(right, left)
            case ast.LtE():
                return self._builder.at_least(right, left)
            case ast.Eq():
                return self._builder.equal(left, right)
            case ast.NotEq():
                return negation(self._builder.equal(left, right))
        raise InputError('there is no "is" or "in": compare with "=="')

    def _connected(self, node: ast.BoolOp) -> Value:
        """As in Python, `a or b` is `a if a else b`. For bits that is the greater."""
        is_and = isinstance(node.op, ast.And)
        result = self.value(node.values[0])
        for operand in node.values[1:]:
            goes_on = self.truth(result) if is_and else negation(self.truth(result))
            with self.branching() as assume:
                assume(goes_on)
                other = self.value(operand)
            if result.is_bit and other.is_bit:
                join = self._builder.least if is_and else self._builder.greatest
                result = Value(join(result.linear, other.linear), True)
            else:
                result = self.choice(goes_on, other, result)
        return result

    def _conditional(self, node: ast.expr) -> Value:
        cases = []
        with self.branching() as assume:
            while isinstance(node, ast.IfExp):
                bit = self.truth(self.value(node.test))
                with self.branching():
                    assume(bit)
                    cases.append((bit, self.value(node.body)))
                assume(negation(bit))
                node = node.orelse
            result = self.value(node)
        for bit, value in cases[::-1]:
            result = self.choice(bit, value, result)
        return result

    def _call(self, node: ast.expr, name: str, arguments: list[Value]) -> Value:
        builder = self._builder
        match name, [argument.linear for argument in arguments]:
            case "min" | "max", [_, _, *_] as several:
                result = reduce(builder.least if name == "min" else builder.greatest, several)
            case "abs", [x]:
                result = builder.choice(builder.at_least(x, FALSE), x, -x)
            case "clip", [x, low, high]:
                if (width := high - low).is_constant and width.constant < 0:
                    raise InputError("write clip(x, low, high), with the lower end first")
                result = builder.least(builder.greatest(x, low), high)
            case "sqrt" | "cbrt", [_]:
                return self._power(node, arguments[0], fixed(_RADICALS[name]))
            case _ if name in _ARGUMENTS or name in _RADICALS:
                raise InputError(f"write {name}({_ARGUMENTS.get(name, 'x')})")
            case _:
                raise InputError(
                    f"unknown function {quoted(name)}: there are min, max, abs and clip"
                )
        return Value(result, all(a.is_bit for a in arguments), max(a.degree for a in arguments))


def _negated(value: Value) -> Value:
    return Value(-value.linear, False, value.degree)


def _checked(linear: Linear) -> Linear:
    for each in (linear.constant, *linear.weights.values()):
        checked(each)
    return linear


def condition(builder: ProgramBuilder, text: str, look_up: Callable[[str], Value]) -> Linear:
    """The bit that says whether it holds."""
    reader = ExpressionReader(builder, parsed(text), look_up)
    bit = reader.truth(reader.whole())
    reader.check(builder.finish)
    return bit
