"""One step of a program in fixed point, on intervals of Python's integers that round outwards.

The unit has a power of the program's own denominators in it. So bits, counters and short decimals
stay exact, as intervals with equal ends, and only a value that has grown long is rounded. A
comparison that its interval cannot settle is a bit from 0 to 1.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import floor
from typing import TypeAlias

from oneann.machines.programs.discreteness import common_denominator, decimal_base
from oneann.machines.programs.program import (
    Before,
    Choice,
    Greatest,
    Least,
    Letter,
    Lookup,
    Node,
    Product,
    Program,
    Reading,
    Sum,
    Test,
    remembered,
)
from oneann.numbers.real import ONE, ZERO, Real, rational

_PRECISION = 128
"""Bits of the unit that serve any number. About as many again serve the program's denominators."""

Ends: TypeAlias = tuple[int, int]
_Rule: TypeAlias = Callable[[list[Ends], Sequence[Ends], Letter], Ends]
"""A node's ends, from those of the earlier nodes, those of the variables, and the letter."""


class FixedPoint:
    def __init__(self, program: Program) -> None:
        base = fixed_point_of(program.base) if program.base else None
        self.unit: int = base.unit if base else _unit(program)
        """What stands for 1."""
        known = base._rules if base else []
        self._rules: list[_Rule] = known + list(map(self._rule, program.nodes[len(known) :]))

    def ends(self, number: Real) -> Ends:
        return _scaled(number, self.unit)

    def middle(self, ends: Ends) -> Real:
        low, high = ends
        if low == high and (low == 0 or low == self.unit):
            return ONE if low else ZERO
        return rational(low + high, 2 * self.unit)

    def step(self, before: Sequence[Ends], letter: Letter) -> list[Ends] | None:
        """The ends of every node. None if a divisor may be 0 or not."""
        found: list[Ends] = []
        try:
            for rule in self._rules:
                found.append(rule(found, before, letter))
        except ZeroDivisionError:
            return None
        return found

    def _rule(self, node: Node) -> _Rule:
        unit = self.unit
        match node:
            case Before(variable):
                return lambda _, before, __: before[variable]
            case Reading():
                return lambda _, __, letter: self.ends(node.at(letter))
            case Lookup(input_, table):
                at_level = cache(lambda level: self.ends(table.get(level, ZERO)))
                return lambda _, __, letter: at_level(letter[input_])
            case Sum((), _, constant):
                ends = self.ends(constant)
                return lambda _, __, ___: ends
            case Sum():
                return _sum_rule(node, unit)
            case Test((a,), strict):
                no, open_, yes = (0, 0), (0, unit), (unit, unit)
                return lambda x, _, __: (
                    yes if x[a][0] >= strict else no if x[a][1] < strict else open_
                )
            case Choice((bit, a, b)):
                return lambda x, _, __: _chosen(x[bit], x[a], x[b])
            case Least((a, b)):
                return lambda x, _, __: _least(x[a], x[b])
            case Greatest((a, b)):
                return lambda x, _, __: _greatest(x[a], x[b])
            case Product((a, b)):
                return lambda x, _, __: _product(x[a], x[b], unit)
        return lambda x, _, __: _inverse(x[node.operands[0]], unit)


fixed_point_of = remembered(FixedPoint)


def _unit(program: Program) -> int:
    denominators = {number.ratio[1] for number in _numbers(program)}
    base = decimal_base(denominators, (1 << _PRECISION) - 1)  # real inputs are mostly decimals
    unit: int = base ** (_PRECISION // base.bit_length()) << _PRECISION
    return unit


def _numbers(program: Program) -> Iterator[Real]:
    yield from (each.start for each in program.variables if isinstance(each.start, Real))
    for node in program.nodes:
        if isinstance(node, Sum):
            yield from (node.constant, *node.weights)
        elif isinstance(node, Lookup):
            yield from node.table.values()


def _scaled(number: Real, factor: int) -> Ends:
    """The whole numbers on either side of the product, or twice the product itself."""
    numerator, denominator = number.ratio
    low, rest = (
        divmod(numerator * factor, denominator) if denominator else (floor(number * factor), 1)
    )
    return low, low + bool(rest)


def _sum_rule(node: Sum, unit: int) -> _Rule:
    """Weights become whole numbers over one divisor. Long or irrational ones are rounded."""
    divisor = common_denominator(node.weights, unit) or unit
    weights = [_scaled(weight, divisor) for weight in node.weights]
    terms = [(i, low, low < 0) for i, (low, _) in zip(node.operands, weights, strict=True)]
    rounded = [i for i, (low, high) in zip(node.operands, weights, strict=True) if low < high]
    constant = _scaled(node.constant, unit * divisor)

    if len(terms) == 1 and divisor == 1:  # as are most operands of tests, and each "not"
        [(i, weight, falls)], (least, most), rises = terms, constant, not terms[0][2]
        return lambda x, _, __: (least + weight * x[i][falls], most + weight * x[i][rises])

    def rule(found: list[Ends], _: Sequence[Ends], __: Letter) -> Ends:
        low, high = constant
        for i, weight, falls in terms:
            ends = found[i]
            low += weight * ends[falls]
            high += weight * ends[not falls]
        for i in rounded:  # the true weight is up to 1 more
            low += min(found[i][0], 0)
            high += max(found[i][1], 0)
        return low // divisor, -(-high // divisor)

    return rule


def _chosen(bit: Ends, then: Ends, otherwise: Ends) -> Ends:
    if bit[0] == bit[1]:
        return then if bit[0] else otherwise
    return min(then[0], otherwise[0]), max(then[1], otherwise[1])


def _least(left: Ends, right: Ends) -> Ends:
    (a, b), (c, d) = left, right
    return a if a < c else c, b if b < d else d


def _greatest(left: Ends, right: Ends) -> Ends:
    (a, b), (c, d) = left, right
    return a if a > c else c, b if b > d else d


def _product(left: Ends, right: Ends, unit: int) -> Ends:
    corners = [x * y for x in left for y in right]
    return min(corners) // unit, -(-max(corners) // unit)


def _inverse(ends: Ends, unit: int) -> Ends:
    low, high = ends
    if low == high == 0:
        return ends
    if low <= 0 <= high:
        raise ZeroDivisionError
    return unit * unit // high, -(-unit * unit // low)
