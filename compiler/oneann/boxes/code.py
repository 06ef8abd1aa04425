"""A step program as flat arrays for the box kernels, in floats or in exact ends."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate
from math import inf, isfinite, nextafter
from typing import Any, NamedTuple

import numpy as np

from oneann.boxes.ends import End
from oneann.boxes.short_fractions import LARGEST_BASE, MOST_MULTIPLE, meaning, scale_for
from oneann.machines import program as nodes
from oneann.machines.discreteness import common_denominator, denominators
from oneann.machines.execution import needed_nodes
from oneann.machines.program import Before, Leaf, Lookup, Program, Range, Reader, Sum, Test
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.errors import LimitError
from oneann.support.kernels import Array, Buffer

GIVEN, SUM, AT_LEAST_0, ABOVE_0, CHOICE, LEAST, GREATEST, PRODUCT, INVERSE = range(9)
_KINDS = {
    nodes.Choice: CHOICE,
    nodes.Least: LEAST,
    nodes.Greatest: GREATEST,
    nodes.Product: PRODUCT,
    nodes.Inverse: INVERSE,
}

_MOST_EXACT_TERMS = 12
"""A longer sum is seldom tied, and looking for short fractions in it can double its cost."""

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
    spacings: Buffer
    """Of a sum whose operands are short fractions. 0 if it has none, or if the code is exact."""
    denominators: Buffer
    """Those of `machines.discreteness`. Rounding inwards to them keeps bits and counters exact."""
    after: Buffer
    given: int
    """How many nodes are variables or read the letter."""
    rounding: Any
    """Above the relative error of any one sum, that of its weights included. 0 if it is exact."""
    scale: float
    """That of the short fractions."""
    one: Any


class Encoding(NamedTuple):
    """The part of a program that some of its nodes depend on."""

    program: Program
    code: Code
    position: dict[int, int]
    """From a node of the program to that of the code."""
    variables: list[nodes.Variable]
    readers: list[Reader]
    tested: list[int]
    """The operand of each test."""
    exact: bool

    @property
    def cost(self) -> int:
        """Of one step, in operations on intervals."""
        return len(self.code.kinds) + len(self.code.operands)

    @property
    def dtype(self) -> type:
        return object if self.exact else np.float64

    def enclosure(self, low: Real, high: Real) -> tuple[Any, Any]:
        """Ends that hold the interval."""
        if self.exact:
            return End(low), End(high)
        scale = int(self.code.scale)
        return _around(scale, low)[0], _around(scale, high)[1]

    def enclosures(self, points: Iterable[Real]) -> Array:
        """The same for each of many single values."""
        if self.exact:
            return np.array([(End(point),) * 2 for point in points], object)
        return np.array(list(map(partial(_around, int(self.code.scale)), points)))

    def exact_end(self, end: Any) -> Any:
        """What an end of a box stands for: an `End`, or an infinite float."""
        is_float = isinstance(end, float) and isfinite(end)
        return End(rational(meaning(self.code.scale, end))) if is_float else end

    def new_frames(self) -> Array:
        """Room for the outcomes of one step, each with the ends of every node."""
        # Past 2048 outcomes of one box and letter, no search would end in time anyway.
        count = min(1 << min(len(self.tested), 11), 2 + (1 << 22) // (1 + self.cost))
        return np.empty(count * 2 * len(self.code.kinds), self.dtype)


def encode(program: Program, wanted: Iterable[int], exact: bool = False) -> Encoding:
    needed = needed_nodes(program, wanted)
    order, grain = _schedule(program, needed), denominators(program, needed)
    position = {node: i for i, node in enumerate(order)}
    listed = [program.nodes[node] for node in order]
    variables = [program.variables[node.variable] for node in listed if isinstance(node, Before)]
    readers = [node for node in listed if isinstance(node, Reader)]
    number, dtype = (End, object) if exact else (approximation, np.float64)
    zero, least = number(ZERO), End(ZERO, 1) if exact else 0.0
    kinds, constants, commons, tested = [], [], [], []
    weights: list[Any] = []
    for node in listed:
        if isinstance(node, Sum):
            kinds.append(SUM)
            constants.append(number(node.constant))
            weights += map(number, node.weights)
            is_short = len(node.weights) <= _MOST_EXACT_TERMS
            commons.append(_common_denominator([node.constant, *node.weights]) if is_short else 0)
            continue
        weights += [zero] * len(node.operands)
        commons.append(0)
        if isinstance(node, Test):
            [operand] = node.operands
            kinds.append(ABOVE_0 if node.strict else AT_LEAST_0)
            constants.append(number(rational(1, 2 * grain[operand])) if grain[operand] else least)
            tested.append(position[operand])
        else:
            kinds.append(_KINDS.get(type(node), GIVEN))
            constants.append(zero)
    scale = scale_for({*commons, *_given_denominators(program, variables, readers)})
    counts = [len(node.operands) for node in listed]
    code = Code(
        kinds=np.array(kinds, np.int64),
        first_operands=np.array([0, *accumulate(counts)], np.int64),
        operands=np.array([position[i] for node in listed for i in node.operands], np.int64),
        weights=np.array(weights, dtype),
        constants=np.array(constants, dtype),
        spacings=np.array([1 / (scale * q) if q and not exact else 0.0 for q in commons]),
        denominators=np.array([grain[node] for node in order], np.int64),
        after=np.array([position[each.after] for each in variables], np.int64),
        given=len(variables) + len(readers),
        # Each weight, operand, product and addition is off by at most 2^-53, and so are the
        # correction and what its result stands for.
        rounding=0 if exact else (max(counts, default=0) + 4) * 2.0**-52,
        scale=float(scale),
        one=number(ONE),
    )
    return Encoding(program, code, position, variables, readers, tested, exact)


def approximation(number: Real) -> float:
    """Within a relative 2^-53 and a little. For a rational it is the nearest float."""
    numerator, denominator = number.ratio
    try:
        value = numerator / denominator if denominator else float(number)
        if not numerator or SMALLEST <= abs(value) <= 1 / SMALLEST:
            return value
    except OverflowError:
        pass
    raise LimitError("a number is too large or too small for interval arithmetic")


def _around(scale: int, number: Real) -> tuple[float, float]:
    """One float on either side might stand for a short fraction on the wrong side, so take two."""
    value, denominator = approximation(number), number.ratio[1]
    if denominator and scale % denominator == 0 and abs(value * scale) < MOST_MULTIPLE:
        return value, value
    return nextafter(nextafter(value, -inf), -inf), nextafter(nextafter(value, inf), inf)


def _common_denominator(numbers: Iterable[Real]) -> int:
    """0 if short fractions cannot allow for it."""
    return common_denominator(numbers, LARGEST_BASE)


def _given_denominators(
    program: Program, variables: list[nodes.Variable], readers: list[Reader]
) -> Iterable[int]:
    """Of the starts and the inputs."""
    for _, start, _ in variables:
        yield _common_denominator(start if isinstance(start, Range) else [start])
    for reader in readers:
        if isinstance(reader, Lookup):
            yield _common_denominator(reader.table.values())
        elif isinstance(domain := program.inputs[reader.input].domain, Range):
            yield _common_denominator(domain)


def _schedule(program: Program, needed: Sequence[int]) -> list[int]:
    """Each test comes as early as it can, so that all else is computed from what it has cut."""
    listed = program.nodes
    early: set[int] = set()
    for i in needed:
        if isinstance(listed[i], Test):
            early.update((i, *listed[i].operands))
    turn: dict[int, int] = {}
    for i in needed:
        if isinstance(node := listed[i], Leaf):
            turn[i] = -3 if isinstance(node, Before) else -2
        else:
            turn[i] = max([-1, *map(turn.__getitem__, node.operands)]) if i in early else i
    return sorted(needed, key=turn.__getitem__)
