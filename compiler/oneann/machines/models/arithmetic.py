"""The operators and functions of a step, on single values, as nodes of a step program.

Both sides of a choice are computed, so this keeps the conditions under which the reader stands: a
division or an index can go wrong only where they hold.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from oneann.machines.models.array_constants import MAX_ARRAY_NUMBERS
from oneann.machines.models.values import Value, fixed, whole_number
from oneann.machines.programs.linear import FALSE, TRUE, Linear, constant, negation, total
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.bounded import checked, power
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.errors import InputError, too_large
from oneann.support.progress import report

MAX_PRODUCT_DEGREE = 64
MAX_ELEMENT_OPERATIONS = 200_000

_HALF, _TWO = rational(1, 2), rational(2)
_OPERATIONS_A_WEIGHT = MAX_ELEMENT_OPERATIONS / MAX_ARRAY_NUMBERS


class Risk(NamedTuple):
    """A place where a run is in error if `value` is 0 while `reached` is 1. Both are nodes."""

    place: ast.expr
    cause: str
    value: int
    reached: int
    conditions: tuple[Linear, ...]
    """The bits whose conjunction is `reached`."""
    spoilt: list[int]
    """The nodes of the result, which means nothing in that case."""


class Arithmetic:
    def __init__(self, builder: ProgramBuilder) -> None:
        self.builder = builder
        self.conditions: list[Linear] = []
        self.risks: list[Risk] = []
        self.products: list[tuple[int, int]] = []
        """The factors of each product of two values that are not constant."""
        self._work = 0.0
        self._reached: list[Linear] = []
        """The conjunctions of the first conditions, so that each `elif` adds only one."""

    @contextmanager
    def branching(self) -> Iterator[Callable[[Linear], None]]:
        """Gives a function that adds a condition, which lasts until the block ends."""
        before = len(self.conditions)
        yield self.conditions.append
        del self.conditions[before:], self._reached[before:]

    def spend(self, operations: int, weights: int = 0) -> None:
        """Count work on arrays, which the length of the text does not bound."""
        self._work += operations + weights * _OPERATIONS_A_WEIGHT
        report("the reading of the model", int(self._work))
        if self._work > MAX_ELEMENT_OPERATIONS:
            what = "the number of operations on elements, with ten weights of a matrix as one,"
            raise too_large(what, MAX_ELEMENT_OPERATIONS)

    def require(self, place: ast.expr, value: Linear, cause: str) -> list[int]:
        """Note that a run which gets here is in error if the value is 0. The caller puts the nodes
        of its result into the list that this returns."""
        spoilt: list[int] = []
        if FALSE not in self.conditions:
            known = self._reached
            for bit in self.conditions[len(known) :]:
                known.append(self.builder.least(known[-1], bit) if known else bit)
            reached = self.builder.node(known[-1] if known else TRUE)
            node = self.builder.node(value)
            self.risks.append(Risk(place, cause, node, reached, tuple(self.conditions), spoilt))
        return spoilt

    def truth(self, value: Value) -> Linear:
        """As in Python, any number but 0 is true."""
        return value.linear if value.is_bit else negation(self.builder.equal(value.linear, FALSE))

    def choice(self, bit: Linear, then: Value, otherwise: Value) -> Value:
        chosen = self.builder.choice(bit, then.linear, otherwise.linear)
        return Value(chosen, then.is_bit and otherwise.is_bit, max(then.degree, otherwise.degree))

    def compared(self, operator: ast.cmpop, left: Value, right: Value) -> Value:
        builder, a, b = self.builder, left.linear, right.linear
        match operator:
            case ast.Gt():
                return Value(builder.above(a, b), True)
            case ast.GtE():
                return Value(builder.at_least(a, b), True)
            case ast.Lt():
                return Value(builder.above(b, a), True)
            case ast.LtE():
                return Value(builder.at_least(b, a), True)
            case ast.Eq():
                return Value(builder.equal(a, b), True)
            case ast.NotEq():
                return Value(negation(builder.equal(a, b)), True)
        raise InputError('there is no "is" or "in": compare with "=="')

    def product(self, left: Value, right: Value) -> Value:
        if not left.linear.is_constant and not right.linear.is_constant:
            self.products.append((self.builder.node(left.linear), self.builder.node(right.linear)))
        return self._times(left, right)

    def _times(self, left: Value, right: Value) -> Value:
        """A bit adds nothing to the degree, for it lengthens no number."""
        degree = (0 if left.is_bit else left.degree) + (0 if right.is_bit else right.degree)
        if degree > MAX_PRODUCT_DEGREE:
            raise too_large("the number of factors", MAX_PRODUCT_DEGREE)
        linear = _checked(self.builder.times(left.linear, right.linear))
        return Value(linear, left.is_bit and right.is_bit, degree)

    def quotient(self, place: ast.expr, dividend: Value, divisor: Value) -> Value:
        return self._times(dividend, self._inverse(place, divisor))

    def _inverse(self, place: ast.expr, divisor: Value) -> Value:
        if FALSE in self.conditions:
            return fixed(ZERO)
        if divisor.linear == FALSE:
            raise InputError("division by zero")
        is_safe = divisor.linear.is_constant
        spoilt = [] if is_safe else self.require(place, divisor.linear, "division by zero")
        inverse = self.builder.inverse(divisor.linear)
        spoilt += inverse.weights
        return Value(inverse, False, divisor.degree)

    def floor_quotient(self, place: ast.expr, dividend: Value, divisor: Value) -> Value:
        return self.floor(self.quotient(place, dividend, divisor))

    def remainder(self, place: ast.expr, dividend: Value, divisor: Value) -> Value:
        multiple = self._times(self.floor_quotient(place, dividend, divisor), divisor)
        return summed(dividend, negated(multiple))

    def shifted_left(self, value: Value, places: Value) -> Value:
        return self._times(value, fixed(_power_of_two(places)))

    def shifted_right(self, value: Value, places: Value) -> Value:
        return self.floor(self._times(value, fixed(_power_of_two(places).inverse())))

    def power(self, place: ast.expr, base: Value, exponent: Value) -> Value:
        if not exponent.linear.is_constant:
            raise InputError("an exponent must be a constant with one value")
        if base.linear.is_constant:
            return fixed(power(base.linear.constant, exponent.linear.constant))
        times, denominator = exponent.linear.constant.ratio
        if denominator != 1:
            raise InputError("only a constant with one value has roots")
        if abs(times) > MAX_PRODUCT_DEGREE:
            raise too_large("the number of factors", MAX_PRODUCT_DEGREE)
        result = fixed(ONE)
        for _ in range(abs(times)):
            result = self.product(result, base)
        return self._inverse(place, result) if times < 0 else result

    def least(self, *values: Value) -> Value:
        return _one_of(reduce(self.builder.least, (each.linear for each in values)), values)

    def greatest(self, *values: Value) -> Value:
        return _one_of(reduce(self.builder.greatest, (each.linear for each in values)), values)

    def absolute(self, value: Value) -> Value:
        x = value.linear
        return _one_of(self.builder.choice(self.builder.at_least(x, FALSE), x, -x), [value])

    def clipped(self, value: Value, low: Value, high: Value) -> Value:
        if (width := high.linear - low.linear).is_constant and width.constant < 0:
            raise InputError("write clip(x, low, high), with the lower end first")
        return self.least(self.greatest(value, low), high)

    def relu(self, value: Value) -> Value:
        return self.greatest(value, fixed(ZERO))

    def tanh(self, value: Value) -> Value:
        return Value(self.builder.tanh(value.linear))

    def sigmoid(self, value: Value) -> Value:
        return Value((TRUE + self.builder.tanh(value.linear.scaled(_HALF))).scaled(_HALF))

    def floor(self, value: Value) -> Value:
        return Value(self.builder.floor(value.linear), False, value.degree)

    def ceiling(self, value: Value) -> Value:
        return negated(self.floor(negated(value)))

    def rounded(self, value: Value) -> Value:
        """As in Python, a half goes to the even neighbour."""
        builder, raised = self.builder, value.linear + constant(_HALF)
        up = builder.floor(raised)
        is_odd = builder.above(up, builder.floor(up.scaled(_HALF)).scaled(_TWO))
        return Value(up - builder.least(builder.at_least(up, raised), is_odd), False, value.degree)

    def sign(self, value: Value) -> Value:
        x = value.linear
        return Value(self.builder.above(x, FALSE) - self.builder.above(FALSE, x))


def summed(*terms: Value) -> Value:
    linear = _checked(total(term.linear for term in terms))
    return Value(linear, False, max(term.degree for term in terms))


def negated(value: Value) -> Value:
    return Value(-value.linear, False, value.degree)


def _one_of(linear: Linear, values: Sequence[Value]) -> Value:
    return Value(linear, all(each.is_bit for each in values), max(each.degree for each in values))


def _power_of_two(places: Value) -> Real:
    if (count := whole_number(places, "a shift")) < 0:
        raise InputError("a shift cannot be negative")
    return power(_TWO, rational(count))


def _checked(linear: Linear) -> Linear:
    checked(linear.constant)
    for weight in linear.weights.values():
        checked(weight)
    return linear
