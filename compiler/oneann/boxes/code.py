"""A step program as flat arrays for the box kernels, in floats or in exact ends."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import inf, nextafter
from typing import Any, NamedTuple

import numpy as np

from oneann.boxes.ends import End
from oneann.machines import program as nodes
from oneann.machines.discreteness import denominators
from oneann.machines.execution import needed_nodes
from oneann.machines.program import Before, Lookup, Program, Reading, Sum, Test, operands
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.errors import LimitError
from oneann.support.kernels import Array, Buffer

GIVEN, SUM, AT_LEAST_0, ABOVE_0, CHOICE, LEAST, GREATEST, PRODUCT, INVERSE = range(9)
_KINDS = {
    Sum: SUM,
    nodes.Choice: CHOICE,
    nodes.Least: LEAST,
    nodes.Greatest: GREATEST,
    nodes.Product: PRODUCT,
    nodes.Inverse: INVERSE,
}

_UNITS = ((ONE,), (-ONE,))

SMALLEST = 2.0**-400
"""No weight or end other than 0 is smaller, so no product or rounding error underflows."""


class Code(NamedTuple):
    """The variables come first, then the nodes that read the letter, then the operations."""

    kinds: Buffer
    first_operands: Buffer
    operands: Buffer
    weights: Buffer
    """By operand."""
    constants: Buffer
    """Of a sum. For a test, a number that no positive value of its operand is below."""
    is_shift: Buffer
    """Whether a sum is ±operand plus a constant that a float holds. Its sign is then exact."""
    denominators: Buffer
    """Those of `machines.discreteness`. Rounding inwards to them keeps bits and counters exact."""
    after: Buffer
    given: int
    """How many nodes are variables or read the letter."""
    rounding: Any
    """Above the relative error of any one sum, that of its weights included. 0 if it is exact."""
    one: Any


class Encoding(NamedTuple):
    """The part of a program that some of its nodes depend on."""

    program: Program
    code: Code
    position: dict[int, int]
    """From a node of the program to that of the code."""
    variables: list[nodes.Variable]
    readers: list[Reading | Lookup]
    exact: bool

    @property
    def cost(self) -> int:
        """Of one step, in operations on intervals."""
        return len(self.code.kinds) + len(self.code.operands)

    @property
    def dtype(self) -> type:
        return object if self.exact else np.float64

    @property
    def tested(self) -> Array:
        """The operand of each test."""
        code = self.code
        tests = np.flatnonzero((code.kinds == AT_LEAST_0) | (code.kinds == ABOVE_0))
        return np.asarray(code.operands[code.first_operands[tests]])

    def enclosure(self, low: Real, high: Real) -> tuple[Any, Any]:
        """Ends that hold the interval."""
        if self.exact:
            return End(low), End(high)
        return _beyond(low, -inf), _beyond(high, inf)

    def enclosures(self, points: Iterable[Real]) -> Array:
        """The same for each of many single values."""
        if self.exact:
            return np.array([(End(point),) * 2 for point in points], object)
        values = np.array(list(map(approximation, points)))[:, None]
        return np.where(values == 0, 0.0, np.nextafter(values, [-inf, inf]))

    def new_frames(self) -> Array:
        """Room for the outcomes of one step, each with the ends of every node."""
        # Past 2048 outcomes of one box and letter, no search would end in time anyway.
        count = min(1 << min(len(self.tested), 11), 2 + (1 << 22) // (1 + self.cost))
        return np.empty(count * 2 * len(self.code.kinds), self.dtype)


def encode(program: Program, wanted: Iterable[int], exact: bool = False) -> Encoding:
    order = _schedule(program, needed_nodes(program, wanted))
    position = {node: i for i, node in enumerate(order)}
    listed = [program.nodes[node] for node in order]
    variables = [program.variables[node.variable] for node in listed if isinstance(node, Before)]
    readers = [node for node in listed if isinstance(node, Reading | Lookup)]
    number, dtype = (End, object) if exact else (approximation, np.float64)
    grain = denominators(program)
    zero, one = number(ZERO), number(ONE)

    def constant(node: nodes.Node) -> Any:
        if isinstance(node, Sum):
            return number(node.constant)
        if isinstance(node, Test) and grain[node.operands[0]]:
            return number(rational(1, 2 * grain[node.operands[0]]))
        return End(ZERO, 1) if exact else zero

    counts = [len(operands(node)) for node in listed]
    weights = [
        weight
        for node, count in zip(listed, counts, strict=True)
        for weight in (map(number, node.weights) if isinstance(node, Sum) else [zero] * count)
    ]
    code = Code(
        kinds=np.array(list(map(_kind, listed)), np.int64),
        first_operands=np.array(list(accumulate(counts, initial=0)), np.int64),
        operands=np.array([position[i] for node in listed for i in operands(node)], np.int64),
        weights=np.array(weights, dtype),
        constants=np.array(list(map(constant, listed)), dtype),
        is_shift=np.array(list(map(_is_shift, listed)), np.bool_),
        denominators=np.array([grain[node] for node in order], np.int64),
        after=np.array([position[each.after] for each in variables], np.int64),
        given=len(variables) + len(readers),
        # Each weight, product and addition is off by at most 2^-53, and so is the correction.
        rounding=0 if exact else (max(counts, default=0) + 4) * 2.0**-52,
        one=one,
    )
    return Encoding(program, code, position, variables, readers, exact)


def approximation(number: Real) -> float:
    """Within a relative 2^-53 and a little."""
    try:
        if not number or SMALLEST <= abs(value := float(number)) <= 1 / SMALLEST:
            return value if number else 0.0
    except OverflowError:
        pass
    raise LimitError("a number is too large or too small for interval arithmetic")


def _beyond(number: Real, direction: float) -> float:
    value = approximation(number)
    return value if _is_float(number) else nextafter(value, direction)


def _is_float(number: Real) -> bool:
    return number.is_rational and number.bits <= 53 and number.approximation(0)[1].bit_count() == 1


def _is_shift(node: nodes.Node) -> bool:
    return isinstance(node, Sum) and node.weights in _UNITS and _is_float(node.constant)


def _kind(node: nodes.Node) -> int:
    if isinstance(node, Test):
        return ABOVE_0 if node.strict else AT_LEAST_0
    return _KINDS.get(type(node), GIVEN)


def _schedule(program: Program, needed: Sequence[int]) -> list[int]:
    """Each test comes as early as it can, so that all else is computed from what it has cut."""
    listed = program.nodes
    tested = {operands(listed[i])[0] for i in needed if isinstance(listed[i], Test)}
    turn: dict[int, int] = {}
    for i in needed:
        if isinstance(node := listed[i], Before | Reading | Lookup):
            turn[i] = -3 if isinstance(node, Before) else -2
        elif i in tested or isinstance(node, Test):
            turn[i] = max([-1, *(turn[operand] for operand in node.operands)])
        else:
            turn[i] = i
    return sorted(needed, key=turn.__getitem__)
