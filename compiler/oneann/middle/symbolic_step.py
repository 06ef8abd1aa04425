"""One letter of a step program, run on the whole of [0,1] at once.

Each value is a number or an affine function of y. Where a comparison, a minimum or a maximum
changes inside the interval, the run forks. The cost is the number of nodes times that of the parts.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from oneann.machines.programs.operations.nonlinear import Product
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.operations.rules import Operation
from oneann.machines.programs.program import Before, Letter, Lookup, Program, Reading
from oneann.machines.registers.pieces import Affine
from oneann.middle.variable_roles import NotLowerableError
from oneann.numbers.intervals import ABOVE, BELOW, UNIT, Cut, Interval
from oneann.numbers.real import ONE, ZERO, Real

Symbolic: TypeAlias = Real | Affine
"""The slope of an `Affine` here is never 0."""


def as_function(value: Symbolic) -> Affine:
    return value if isinstance(value, Affine) else Affine(ZERO, value)


def as_number(value: Symbolic) -> Real:
    if isinstance(value, Affine):
        raise NotLowerableError("another variable follows the one in the register")
    return value


def split_step(
    program: Program, nodes: Sequence[int], before: Mapping[int, Symbolic], letter: Letter
) -> Iterator[tuple[Interval, dict[int, Symbolic]]]:
    """The parts of [0,1] in ascending order, each with the values of these nodes on it."""
    forks: list[tuple[Interval, dict[int, Symbolic]]] = [(UNIT, {})]
    while forks:
        guard, values = forks.pop()
        for number in nodes[len(values) :]:
            node = program.nodes[number]
            if isinstance(node, Before):
                values[number] = before[node.variable]
            elif isinstance(node, Reading | Lookup):
                values[number] = node.at(letter)
            else:
                operands = [values[operand] for operand in node.operands]
                value, end = _applied(node, operands, guard)
                if end is not guard.upper:
                    forks.append((Interval(end, guard.upper), values.copy()))
                    guard = Interval(guard.lower, end)
                values[number] = value
        yield guard, values


def _applied(node: Operation, operands: list[Symbolic], guard: Interval) -> tuple[Symbolic, Cut]:
    """The node's value at the lower end of the guard, and the cut up to which that holds."""
    numbers = [operand for operand in operands if isinstance(operand, Real)]
    if len(numbers) == len(operands):
        return node.of(numbers), guard.upper
    match node:
        case Sum():
            return _sum(node.weights, operands, node.constant), guard.upper
        case Choice():
            bit, then, otherwise = operands
            return then if bit else otherwise, guard.upper
        case Product() if numbers:
            function = [operand for operand in operands if isinstance(operand, Affine)]
            return _sum(numbers, function, ZERO), guard.upper
        case Test():
            holds, end = _is_positive(as_function(operands[0]), guard, or_zero=not node.strict)
            return ONE if holds else ZERO, end
        case Least() | Greatest():
            left, right = operands
            left_is_greater, end = _is_greater(left, right, guard)
            return left if left_is_greater == isinstance(node, Greatest) else right, end
    raise NotLowerableError("its step is not linear in its real variable")


def _sum(weights: Sequence[Real], terms: Sequence[Symbolic], constant: Real) -> Symbolic:
    slope, offset = ZERO, constant
    for weight, term in zip(weights, terms, strict=True):
        if isinstance(term, Affine):
            slope, offset = slope + weight * term.slope, offset + weight * term.offset
        else:
            offset += weight * term
    return Affine(slope, offset) if slope else offset


def _is_positive(function: Affine, guard: Interval, or_zero: bool) -> tuple[bool, Cut]:
    """The answer at the lower end of the guard, and the cut up to which it stays the same."""
    rising = function.slope.sign() > 0
    root = Cut(-function.offset / function.slope, BELOW if rising == or_zero else ABOVE)
    if root <= guard.lower:
        return rising, guard.upper
    return not rising, root if root < guard.upper else guard.upper


def _is_greater(left: Symbolic, right: Symbolic, guard: Interval) -> tuple[bool, Cut]:
    """Whether the left is greater at the lower end of the guard, and up to which cut.

    A tie may count either way, so it joins its neighbours and makes no part.
    """
    gap = _sum((ONE, -ONE), (left, right), ZERO)
    if isinstance(gap, Real):
        return gap.sign() > 0, guard.upper
    rising = gap.slope.sign() > 0
    ties_at_end = not gap.slope * guard.upper.point + gap.offset
    return _is_positive(gap, guard, or_zero=rising != ties_at_end)
