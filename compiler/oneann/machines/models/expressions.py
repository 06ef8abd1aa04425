"""From the tree of an expression to nodes of a step program. Arrays are unrolled on the way."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod

from oneann.machines.models import slips
from oneann.machines.models.arithmetic import Arithmetic, negated, summed
from oneann.machines.models.array_operations import as_factors, as_summands, element, matrix_product
from oneann.machines.models.divisors import Divisors
from oneann.machines.models.step_syntax import Parsed, TextError
from oneann.machines.models.values import (
    Items,
    Quantity,
    Value,
    array,
    described,
    elements,
    elementwise,
    fixed,
    scalar,
    shape,
    unlike,
    whole_number,
)
from oneann.machines.programs.linear import FALSE, TRUE, Linear, negation
from oneann.machines.programs.program import Fault, Program
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.bounded import checked, from_decimal, read_decimal
from oneann.numbers.real import rational
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_NESTING
from oneann.support.progress import report

TRUTH_VALUES = {"true": TRUE, "false": FALSE}
"""As TOML spells them."""
_OF_ONE = {
    "abs": Arithmetic.absolute,
    "floor": Arithmetic.floor,
    "ceil": Arithmetic.ceiling,
    "round": Arithmetic.rounded,
    "sign": Arithmetic.sign,
    "tanh": Arithmetic.tanh,
    "sigmoid": Arithmetic.sigmoid,
    "relu": Arithmetic.relu,
}
_RADICALS = {"sqrt": rational(1, 2), "cbrt": rational(1, 3)}
_ARGUMENTS = {
    **dict.fromkeys(["min", "max"], "a, b, …"),
    "clip": "x, low, high",
    "where": "condition, a, b",
    **dict.fromkeys(_OF_ONE, "x"),
    **dict.fromkeys(["sum", "all", "any"], "vector"),
    "prev": "name",
    **dict.fromkeys(_RADICALS, "x"),
}
_FORMAT_2_FUNCTIONS = {"min", "max", "abs", "clip", *_RADICALS}
_INSTEAD: dict[type, str] = {
    ast.BitXor: 'write a power with "**", and exclusive or with "!="',
    ast.BitAnd: 'write "and", or "% 256" for the mask "& 255"',
    ast.BitOr: 'write "or"',
    ast.Invert: 'write "not"',
}

LookUp = Callable[[str], Quantity]


def looking_back(
    builder: ProgramBuilder, look_up: LookUp, meant: Callable[[str], str] = str
) -> LookUp:
    """The look-up for `prev`. What is not state takes, at the first step, that step's value."""

    def previous(name: str, now: Quantity) -> Quantity:
        if isinstance(now, list):
            return [previous(f"{name}[{i}]", each) for i, each in enumerate(now)]
        return Value(
            builder.previous(name, scalar(now).linear), scalar(now).is_bit and is_bit(name)
        )

    def is_bit(name: str) -> bool:
        return builder.start_of(name) in (None, 0, 1)

    return lambda name: previous(meant(name), look_up(name))


def indices_of(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


class ExpressionReader:
    def __init__(
        self,
        builder: ProgramBuilder,
        text: Parsed,
        look_up: LookUp,
        look_back: LookUp | None = None,
        *,
        is_claim: bool = False,
    ) -> None:
        """`look_back` gives a name's value before the step. A claim takes no number as a truth."""
        self._builder, self._text, self._is_claim = builder, text, is_claim
        self._look_up, self._look_back = look_up, look_back
        self._depth = 0
        self.arithmetic = Arithmetic(builder)
        self.slips: list[TextError] = []
        self.is_new = False
        """Whether it has met a form that files of format 2 lack."""

    @property
    def root(self) -> ast.expr:
        assert isinstance(self._text.tree, ast.Expression)
        return self._text.tree.body

    def whole(self) -> Value:
        return self.scalar(self.root)

    def faults(self, program: Callable[[], Program]) -> list[Fault]:
        """The errors that the finished program does not plainly rule out. They add nodes."""
        if not self.arithmetic.risks:
            return []
        divisors, faults = Divisors(program()), []
        for risk in self.arithmetic.risks:
            if not divisors.is_never_zero(risk.value, risk.reached):
                self.is_new = True
                if (bit := divisors.fault(self._builder, risk)) is not None:
                    error = self._text.error(risk.place, risk.cause)
                    faults.append(Fault(bit, error, tuple(risk.spoilt)))
        return faults

    def note_slip(self, node: ast.expr, cause: str | None) -> None:
        if cause and not self.slips:
            self.slips.append(self._text.error(node, cause))

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """An error in the block that has no place yet gets that of the node."""
        try:
            yield
        except TextError:
            raise
        except InputError as error:
            raise self._text.error(node, error) from None

    def value(self, node: ast.expr) -> Quantity:
        self._depth += 1
        try:
            if self._depth > MAX_NESTING:
                raise too_large("the nesting", MAX_NESTING)
            report("the reading of the model", node.lineno)
            return self._value(node)
        except TextError:  # as `at` does, without its cost on every node
            raise
        except InputError as error:
            raise self._text.error(node, error) from None
        finally:
            self._depth -= 1

    def scalar(self, node: ast.expr) -> Value:
        with self.at(node):
            return scalar(self.value(node))

    def condition(self, node: ast.expr) -> Linear:
        return self._truth(node, self.scalar(node))

    def choice(self, bit: Linear, then: Quantity, otherwise: Quantity) -> Quantity:
        if isinstance(then, Items) and isinstance(otherwise, Items):
            if len(then) != len(otherwise):
                raise unlike(then, otherwise)
            return Items(map(partial(self.choice, bit), then, otherwise))
        return self.each(partial(self.arithmetic.choice, bit), then, otherwise)

    def each(self, function: Callable[..., Value], *terms: Quantity) -> Quantity:
        """`elementwise`, within the limit on work."""
        if sizes := [prod(shape(term)) for term in terms if isinstance(term, list)]:
            self.arithmetic.spend(max(sizes) * max(len(terms) - 1, 1))
        return elementwise(function, *terms)

    def _truth(self, node: ast.expr, value: Value) -> Linear:
        if self._is_claim and not value.is_bit:
            text = quoted(self._text.spelling(node))
            self.note_slip(
                node, f"{text} is a number, and not a condition: compare it, as in v > 0"
            )
        return self.arithmetic.truth(value)

    def _value(self, node: ast.expr) -> Quantity:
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
                self.note_slip(node, slips.needless_quotes(name))
                return self._look_up(name)
            case ast.Constant(value=int(whole)):
                return fixed(checked(rational(int(whole))))
            case ast.Constant(value=float()):
                return fixed(from_decimal(read_decimal(self._text.spelling(node))))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.each(
                    lambda x: Value(negation(self._truth(operand, x)), True), self.value(operand)
                )
            case ast.UnaryOp(op=ast.UAdd()):
                return self.value(node.operand)
            case ast.UnaryOp(op=ast.USub()):
                return self.each(negated, self.value(node.operand))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self._sum(node)
            case ast.BinOp() if type(node.op) not in _INSTEAD:
                return self._operation(node, self.value(node.left), self.value(node.right))
            case ast.IfExp():
                return self._conditional(node)
            case ast.Call(func=ast.Name(id="prev"), args=[argument], keywords=[]):
                return self._previous(argument)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(node, name, list(map(self.value, node.args)))
            case ast.Tuple() | ast.List():
                self.is_new = True
                items = [item for each in node.elts for item in self._spread(each)]
                return Items(items) if items and isinstance(node, ast.Tuple) else array(items)
            case ast.Subscript():
                return self._indexed(self.value(node.value), indices_of(node))
            case ast.Attribute() | ast.Call(func=ast.Attribute()):
                raise InputError(
                    f"{quoted(self._text.spelling(node))} is not allowed here: write A @ s for "
                    "A.dot(s), s @ A for A.T @ s, and clip for np.clip"
                )
        instead = _INSTEAD.get(type(getattr(node, "op", node)))
        raise InputError(instead or f"{quoted(self._text.spelling(node))} is not allowed here")

    def _spread(self, node: ast.expr) -> list[Quantity]:
        """What one entry of a list or tuple puts into it. `*v` puts in each element of v."""
        if not isinstance(node, ast.Starred):
            return [self.value(node)]
        if not isinstance(items := self.value(node.value), list):
            raise self._text.error(node, "a number has no elements to spread")
        self.arithmetic.spend(len(items))
        return items

    def _sum(self, node: ast.expr) -> Quantity:
        """A long sum is a deep tree, so this loops where the others recurse."""
        signed = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            signed.append((node.right, isinstance(node.op, ast.Sub)))
            node = node.left
        terms = [self.value(node)]
        for term, minus in signed[::-1]:
            terms.append(self.each(negated, self.value(term)) if minus else self.value(term))
        return self.each(summed, *as_summands(terms))

    def _operation(self, node: ast.BinOp, left: Quantity, right: Quantity) -> Quantity:
        arithmetic, operator = self.arithmetic, type(node.op)
        self.is_new |= operator not in (ast.Mult, ast.Div, ast.Pow)
        match node.op:
            case ast.Mult():
                return self.each(arithmetic.product, *as_factors([left, right]))
            case ast.MatMult():
                return matrix_product(arithmetic, left, right)
            case ast.Pow():
                return self.each(partial(arithmetic.power, node), left, right)
            case ast.LShift():
                return self.each(arithmetic.shifted_left, left, right)
            case ast.RShift():
                return self.each(arithmetic.shifted_right, left, right)
        whole = arithmetic.floor_quotient if operator is ast.FloorDiv else arithmetic.remainder
        divided = arithmetic.quotient if operator is ast.Div else whole
        with self.at(node.right):
            return self.each(partial(divided, node.right), left, right)

    def _comparisons(self, node: ast.Compare) -> Quantity:
        """As in Python, each later one of a chain is made only where the earlier ones hold."""
        self.note_slip(node, slips.mixed_chain(node))
        left, bits = self.value(node.left), []
        with self.arithmetic.branching() as assume:
            for operator, operand in zip(node.ops, node.comparators, strict=True):
                right = self.value(operand)
                bits.append(self.each(partial(self.arithmetic.compared, operator), left, right))
                if isinstance(bits[-1], Value):
                    assume(bits[-1].linear)
                left = right
        return self.each(self.arithmetic.least, *bits)

    def _connected(self, node: ast.BoolOp) -> Value:
        """As in Python, `a or b` is `a if a else b`. For bits that is the greater."""
        is_and = isinstance(node.op, ast.And)
        result = self.scalar(node.values[0])
        are_bits = [result.is_bit]
        for operand in node.values[1:]:
            holds = self.arithmetic.truth(result)
            goes_on = holds if is_and else negation(holds)
            with self.arithmetic.branching() as assume:
                assume(goes_on)
                other = self.scalar(operand)
            are_bits.append(other.is_bit)
            if result.is_bit and other.is_bit:
                join = self._builder.least if is_and else self._builder.greatest
                result = Value(join(result.linear, other.linear), True)
            else:
                result = self.arithmetic.choice(goes_on, other, result)
        if slip := slips.bare_alternative(node, are_bits):
            self.note_slip(*slip)
        return result

    def _conditional(self, node: ast.expr) -> Quantity:
        cases = []
        with self.arithmetic.branching() as assume:
            while isinstance(node, ast.IfExp):
                bit = self.condition(node.test)
                with self.arithmetic.branching():
                    assume(bit)
                    cases.append((bit, self.value(node.body)))
                assume(negation(bit))
                node = node.orelse
            result = self.value(node)
        for bit, value in cases[::-1]:
            result = self.choice(bit, value, result)
        return result

    def _previous(self, argument: ast.expr) -> Quantity:
        if self._look_back is None:
            raise InputError("prev cannot stand here")
        saved, self.is_new = (self._look_up, self._look_back), True
        self._look_up, self._look_back = self._look_back, None
        try:
            return self.value(argument)
        finally:
            self._look_up, self._look_back = saved

    def _indexed(self, table: Quantity, indices: list[ast.expr]) -> Quantity:
        if not indices:
            return table
        index, *rest = indices
        if not isinstance(table, list):
            raise self._text.error(index, "a number has no elements to index")
        with self.at(index):
            if isinstance(index, ast.Slice):
                rows = table[self.span(index, table)]
                self.arithmetic.spend(0, len(rows))
                return array([self._indexed(row, rest) for row in rows])
            return self._indexed(element(self.arithmetic, index, table, self.index(index)), rest)

    def index(self, node: ast.expr) -> Value:
        """NumPy gives an array as an index another meaning, even one of a single element."""
        if isinstance(found := self.value(node), list):
            raise self._text.error(node, f"an index is one number, and this is {described(found)}")
        return scalar(found)

    def span(self, node: ast.Slice, table: list[Quantity]) -> slice:
        """Python would shorten a slice that passes the end, which hides a wrong size."""
        parts = node.lower, node.upper, node.step
        what = "a part of a slice"
        *ends, step = (None if x is None else whole_number(self.scalar(x), what) for x in parts)
        if step == 0 or any(end and abs(end) > len(table) for end in ends):
            raise InputError(f"this slice is out of range for {described(table)}")
        return slice(ends[0], ends[1], step)

    def _call(self, node: ast.expr, name: str, arguments: list[Quantity]) -> Quantity:
        arithmetic = self.arithmetic
        extreme = arithmetic.least if name in ("min", "all") else arithmetic.greatest
        self.is_new |= name not in _FORMAT_2_FUNCTIONS
        match name, arguments:
            case "min" | "max", [_, _, *_]:
                return self.each(extreme, *arguments)
            case "min" | "max" | "sum" | "all" | "any", [list() as vector]:
                arithmetic.spend(len(values := elements(vector)))
                if name in ("all", "any"):
                    values = [Value(self._truth(node, value), True) for value in values]
                return summed(*values) if name == "sum" else extreme(*values)
            case "clip", [_, _, _]:
                return self.each(arithmetic.clipped, *arguments)
            case "where", [_, _, _]:
                return self.each(
                    lambda bit, a, b: arithmetic.choice(self._truth(node, bit), a, b), *arguments
                )
            case "sqrt" | "cbrt", [x]:
                return self.each(partial(arithmetic.power, node), x, _RADICALS[name])
            case _, [x] if name in _OF_ONE:
                return self.each(partial(_OF_ONE[name], arithmetic), x)
            case _ if name in _ARGUMENTS:
                raise InputError(f"write {name}({_ARGUMENTS[name]})")
        raise InputError(f"unknown function {quoted(name)}: there are {', '.join(_ARGUMENTS)}")
