"""Products and indices of arrays, unrolled into the scalar nodes of a step program."""

import ast
from math import prod

from oneann.machines.models.arithmetic import Arithmetic, summed
from oneann.machines.models.values import (
    Items,
    Quantity,
    Value,
    described,
    elements,
    elementwise,
    fixed,
    is_column,
    is_single,
    scalar,
    shape,
    whole_number,
)
from oneann.machines.programs.linear import FALSE, Linear, constant
from oneann.numbers.real import ONE, Real, rational
from oneann.support.errors import InputError


def as_summands(terms: list[Quantity]) -> list[Quantity]:
    """A column that is added to a vector counts as one, as SciPy's B does in `A @ s + B*u`."""
    lengths = {shape(term) for term in terms} - {(1,)}
    return [[*elements(x)] if is_column(x) and shape(x)[:1] in lengths else x for x in terms]


def as_factors(terms: list[Quantity]) -> list[Quantity]:
    """Beside a longer column, one element counts as a number, as in `B*u` after `u = -K @ s`."""
    if not any(is_column(x) and not is_single(x) for x in terms):
        return terms
    return [scalar(x) if is_single(x) else x for x in terms]


def matrix_product(arithmetic: Arithmetic, left: Quantity, right: Quantity) -> Quantity:
    """As NumPy's `@`, but a column also takes a number. With a constant matrix, the time is in
    proportion to its weights."""
    right = [right] if is_column(left) and not shape(right) else right
    heights, widths = shape(left), shape(right)
    if not heights or not widths or heights[-1] != widths[0]:
        raise InputError(f'"@" cannot multiply {described(left)} by {described(right)}')
    rows = _rows(left) if len(heights) > 1 else _rows([left])
    columns = [*map(list, zip(*_rows(right), strict=True))] if len(widths) > 1 else _rows([right])
    arithmetic.spend(0, prod(heights) * len(columns))
    lefts, rights = ([_Vector(arithmetic, each) for each in side] for side in (rows, columns))
    table: list[list[Quantity]] = [[_dot(arithmetic, a, b) for b in rights] for a in lefts]
    result: list[Quantity] = [row if len(widths) > 1 else row[0] for row in table]
    return result if len(heights) > 1 else result[0]


def _rows(matrix: Quantity) -> list[list[Quantity]]:
    assert isinstance(matrix, list)
    return [row for row in matrix if isinstance(row, list)]


class _Vector:
    """A row or column, made ready once for all its products."""

    def __init__(self, arithmetic: Arithmetic, entries: list[Quantity]) -> None:
        self.numbers = [entry for entry in entries if type(entry) is Real]
        self.is_numbers = len(self.numbers) == len(entries)
        self.entries = entries
        self.nodes: list[int] = []
        """The entries' nodes, if each is a different one with nothing added or multiplied."""
        if not self.is_numbers:
            # A sum gets a node, or each weight that multiplies it would multiply all its terms.
            assigned = arithmetic.builder.assigned
            values = [x._replace(linear=assigned(x.linear)) for x in map(scalar, entries)]
            self.entries, self.degree = [*values], max(value.degree for value in values)
            plain = (x.linear.weights for x in values if not x.linear.constant)
            nodes = {node: None for each in plain for node in each if each[node] == ONE}
            self.nodes = list(nodes) if len(nodes) == len(entries) else []


def _dot(arithmetic: Arithmetic, left: _Vector, right: _Vector) -> Value:
    for weights, vector in (left, right), (right, left):
        if weights.is_numbers and vector.nodes:
            pairs = zip(vector.nodes, weights.numbers, strict=True)
            linear = Linear({node: weight for node, weight in pairs if weight})
            return Value(linear, False, vector.degree)
    arithmetic.spend(0 if left.is_numbers or right.is_numbers else len(left.entries))
    return summed(*map(arithmetic.product, map(scalar, left.entries), map(scalar, right.entries)))


def position_in(table: list[Quantity], index: Value) -> int:
    """As in Python, −1 is the last."""
    if not -len(table) <= (position := whole_number(index, "an index")) < len(table):
        raise InputError(f"the index {position} is out of range for {described(table)}")
    return position


def element(
    arithmetic: Arithmetic, place: ast.expr, table: list[Quantity], index: Value
) -> Quantity:
    """`table[index]`. An index that one input settles gives lookups, and any other, choices."""
    builder, size = arithmetic.builder, len(table)
    if index.linear.is_constant:
        return table[0 if FALSE in arithmetic.conditions else position_in(table, index)]
    cause = f"the index is not a whole number in range for {described(table)}"
    table = list(table) if isinstance(table, Items) else table
    spoilt: list[int] = []

    def noted(result: Quantity) -> Quantity:
        spoilt.extend(node for value in elements(result) for node in value.linear.weights)
        return result

    if by_level := builder.by_level(index.linear):
        input_, indices = by_level
        arithmetic.spend(0, len(indices) * prod(shape(table[0])))
        positions = {
            level: int(value)
            for level, value in enumerate(indices)
            if value.ratio[1] == 1 and -size <= value < size
        }
        if len(positions) < len(indices):
            if not arithmetic.conditions:
                wrong = next(x for level, x in enumerate(indices) if level not in positions)
                raise InputError(f"{cause}: it can be {wrong}")
            is_valid = builder.lookup(input_, dict.fromkeys(positions, ONE))
            spoilt = arithmetic.require(place, is_valid, cause)

        def chosen(*entries: Value) -> Value:
            if not all(entry.linear.is_constant for entry in entries):
                return _by_halving(arithmetic, index, entries)
            numbers = {level: entries[at].linear.constant for level, at in positions.items()}
            linear = builder.lookup(input_, {level: x for level, x in numbers.items() if x})
            return Value(linear, all(entry.is_bit for entry in entries))

        return noted(elementwise(chosen, *table))
    x = index.linear
    above = builder.at_least(x, constant(rational(-size)))
    within = builder.least(above, builder.above(constant(rational(size)), x))
    is_whole = builder.at_least(builder.floor(x), x)
    spoilt = arithmetic.require(place, builder.least(within, is_whole), cause)
    return noted(elementwise(lambda *entries: _by_halving(arithmetic, index, entries), *table))


def _by_halving(arithmetic: Arithmetic, index: Value, entries: tuple[Value, ...]) -> Value:
    def among(low: int, high: int) -> Value:
        if high - low == 1:
            return entries[low]
        middle = (low + high) // 2
        is_later = arithmetic.compared(ast.GtE(), index, fixed(rational(middle)))
        return arithmetic.choice(is_later.linear, among(middle, high), among(low, middle))

    arithmetic.spend(2 * len(entries))
    return among(-len(entries), len(entries))
