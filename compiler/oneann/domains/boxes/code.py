"""A step program as flat arrays for the box kernels, in floats or in exact ends."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, chain
from math import inf, isfinite, nextafter
from typing import Any, NamedTuple

import numpy as np

from oneann.domains.boxes.short_fractions import LARGEST_BASE, MOST_MULTIPLE, meaning, scale_for
from oneann.machines.programs import program as nodes
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.operations.nonlinear import Floor, Inverse, Product, Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.parts import needed_nodes
from oneann.machines.programs.program import (
    Before,
    Leaf,
    Lookup,
    Node,
    Program,
    Range,
    Reader,
    remembered,
)
from oneann.numbers.ends import End
from oneann.numbers.floats import approximation
from oneann.numbers.real import ONE, ZERO, Real, common_denominator, rational
from oneann.support.errors import LimitError
from oneann.support.kernels import Array, Buffer

GIVEN, SUM, AT_LEAST_0, ABOVE_0, CHOICE, LEAST, GREATEST, PRODUCT, INVERSE, FLOOR, TANH = range(11)
_KINDS: dict[type, int] = {
    Choice: CHOICE,
    Least: LEAST,
    Greatest: GREATEST,
    Product: PRODUCT,
    Inverse: INVERSE,
    Floor: FLOOR,
    Tanh: TANH,
}

_MOST_EXACT_TERMS = 12
"""A longer sum is seldom tied, and looking for short fractions in it can double its cost."""


class Code(NamedTuple):
    """The variables come first, then the readers of each input, then the operations."""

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
        return _dtype(self.exact)

    def enclosure(self, low: Real, high: Real) -> tuple[Any, Any]:
        """Ends that hold the interval."""
        if self.exact:
            return End(low), End(high)
        scale = int(self.code.scale)
        return _around(scale, low)[0], _around(scale, high)[1]

    def enclosures(self, points: Iterable[Real]) -> Array:
        """For each of many single values, ends that hold it."""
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


class _Entry(NamedTuple):
    """What the code says of one node, whichever others it has."""

    kind: int
    constant: Any
    weights: list[Any]
    common: int
    """The common denominator of a sum's numbers, or of the values of a start or an input."""


def encode(program: Program, wanted: Iterable[int], exact: bool = False) -> Encoding:
    order, grain = _schedule(program, needed_nodes(program, wanted)), denominators(program)
    position = {node: i for i, node in enumerate(order)}
    listed = [program.nodes[node] for node in order]
    entries = _entries(program, order, grain, exact)
    kinds, constants, weights, commons = zip(*entries, strict=True) if entries else [()] * 4
    given = listed[: kinds.count(GIVEN)]
    variables = [program.variables[node.variable] for node in given if isinstance(node, Before)]
    readers = [node for node in given if isinstance(node, Reader)]
    tested = [position[node.operands[0]] for node in listed if type(node) is Test]
    scale, counts, dtype = scale_for(set(commons)), list(map(len, weights)), _dtype(exact)
    code = Code(
        kinds=np.array(kinds, np.int64),
        first_operands=np.array([0, *accumulate(counts)], np.int64),
        operands=np.array([position[i] for node in listed for i in node.operands], np.int64),
        weights=np.array([*chain.from_iterable(weights)], dtype),
        constants=np.array(constants, dtype),
        spacings=np.array([1 / (scale * q) if q and not exact else 0.0 for q in commons]),
        denominators=np.array([grain[node] for node in order], np.int64),
        after=np.array([position[each.after] for each in variables], np.int64),
        given=len(given),
        # Each weight, operand, product and addition is off by at most 2^-53, and so are the
        # correction and what its result stands for.
        rounding=0 if exact else (max(counts, default=0) + 4) * 2.0**-52,
        scale=float(scale),
        one=End(ONE) if exact else 1.0,
    )
    return Encoding(program, code, position, variables, readers, tested, exact)


def _dtype(exact: bool) -> type:
    return object if exact else np.float64


@remembered
def _float_entries(_: Program) -> dict[int, _Entry]:
    """By node, those that some claim has needed. Another may have a number that no float holds."""
    return {}


def _entries(program: Program, order: list[int], grain: list[int], exact: bool) -> list[_Entry]:
    known, shared = {}, 0
    if program.base and not exact:
        known, shared = _float_entries(program.base), len(program.base.nodes)
    entries = []
    for i in order:
        entries.append(entry := known.get(i) or _entry(program, program.nodes[i], grain, exact))
        if i < shared:
            known[i] = entry
    return entries


def _entry(program: Program, node: Node, grain: list[int], exact: bool) -> _Entry:
    number = End if exact else approximation
    if isinstance(node, Sum):
        is_short = len(node.weights) <= _MOST_EXACT_TERMS
        common = _common_denominator([node.constant, *node.weights]) if is_short else 0
        return _Entry(SUM, number(node.constant), list(map(number, node.weights)), common)
    zero = End(ZERO) if exact else 0.0
    if isinstance(node, Test):
        least = End(ZERO, 1) if exact else 0.0
        if denominator := grain[node.operands[0]]:
            least = number(rational(1, 2 * denominator))
        return _Entry(ABOVE_0 if node.strict else AT_LEAST_0, least, [zero], 0)
    if isinstance(node, Leaf):
        return _Entry(GIVEN, zero, [], _common_denominator(_given_values(program, node)))
    if type(node) not in _KINDS:
        raise LimitError(f"boxes have no rule for {type(node).__name__}")
    thirds = 3 * isinstance(node, Inverse)  # a divisor is mostly a small whole number
    return _Entry(_KINDS[type(node)], zero, [zero] * len(node.operands), thirds)


def _around(scale: int, number: Real) -> tuple[float, float]:
    """One float on either side might stand for a short fraction on the wrong side, so take two."""
    value, denominator = approximation(number), number.ratio[1]
    if denominator and scale % denominator == 0 and abs(value * scale) < MOST_MULTIPLE:
        return value, value
    return nextafter(nextafter(value, -inf), -inf), nextafter(nextafter(value, inf), inf)


def _common_denominator(numbers: Iterable[Real]) -> int:
    """0 if short fractions cannot allow for it."""
    return common_denominator(numbers, LARGEST_BASE)


def _given_values(program: Program, node: Leaf) -> Iterable[Real]:
    """Of a start or an input. For a range, its ends."""
    if isinstance(node, Lookup):
        return node.table.values()
    if isinstance(node, Before):
        start = program.variables[node.variable].start
        return start if isinstance(start, Range) else [start]
    domain = program.inputs[node.input].domain
    assert isinstance(domain, Range), "only a real input is read as it is"
    return domain


def _schedule(program: Program, needed: Sequence[int]) -> list[int]:
    """The variables, then the readers of each input in turn. Each test comes as early as it can,
    so that all else is computed from what it has cut."""
    listed, first = program.nodes, -1 - len(program.inputs)
    early: set[int] = set()
    for i in needed:
        if type(node := listed[i]) is Test:
            early.update((i, *node.operands))
    turn: dict[int, int] = {}
    for i in needed:
        if isinstance(node := listed[i], Leaf):
            turn[i] = first - 1 if isinstance(node, Before) else first + node.input
        else:
            turn[i] = max([-1, *map(turn.__getitem__, node.operands)]) if i in early else i
    return sorted(needed, key=turn.__getitem__)
