"""The rules for products and divisions, which keep a step piecewise affine and always defined.

One factor of a product, and every divisor, is a constant or takes finitely many values. A divisor
is never 0 where it is reached. The text mostly shows that. Otherwise the states of the few
variables concerned are listed, and a comparison of anything else is taken to go either way.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.operations.nonlinear import Inverse
from oneann.machines.programs.operations.piecewise import Choice, Sum, Test
from oneann.machines.programs.operations.rules import Operation
from oneann.machines.programs.program import Before, Lookup, Program, Range, Reading
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.errors import InputError
from oneann.support.limits import MAX_NUMBER_BITS
from oneann.support.numbering import Numbering

MAX_LISTED_VALUES = 50_000

_NO, _YES = Range(ZERO, ZERO), Range(ONE, ONE)
_Values = dict[int, Range]
"""By node. Only what depends on a constant with a range is more than one number."""


class _EndlessError(Exception):
    """The listing was given up."""


class Factors:
    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def _finite(self) -> list[bool]:
        """Made of constants, levels and comparisons, with no variable that feeds itself."""
        return self._closure([False] * len(self._program.nodes))

    @cached_property
    def _discrete(self) -> list[bool]:
        """Made of those and of counters, so finite if bounded."""
        return self._closure([denominator > 0 for denominator in denominators(self._program)])

    def _closure(self, found: list[bool]) -> list[bool]:
        while True:
            count = sum(found)
            for i, node in enumerate(self._program.nodes):
                if isinstance(node, Before):
                    after = self._program.variables[node.variable].after
                    found[i] |= after == i or found[after]
                elif not isinstance(node, Reading):
                    sources = node.operands[isinstance(node, Choice) :]
                    found[i] |= isinstance(node, Test) or all(found[j] for j in sources)
            if sum(found) == count:
                return found

    def check_product(self, *factors: int) -> None:
        if any(self._finite[factor] for factor in factors):
            return
        if not any(self._discrete[factor] and self._ends(factor) for factor in factors):
            raise InputError(
                "a product needs one factor that is a constant or takes finitely many values"
            )

    def check_divisor(self, divisor: int, reached: int) -> None:
        """`reached` is the bit that says whether the division is in a branch that is taken."""
        try:
            if not self._discrete[divisor]:
                raise _EndlessError
            for values in self._steps([divisor, reached]):
                if values[reached].high and values[divisor].low <= 0 <= values[divisor].high:
                    raise InputError('this divisor can be 0: test it first, with "if"')
        except _EndlessError:
            raise InputError(
                "a divisor must be a constant or take finitely many values, few enough to list"
            ) from None

    def _ends(self, node: int) -> bool:
        try:
            return sum(1 for _ in self._steps([node])) > 0
        except _EndlessError:
            return False

    def _steps(self, wanted: Sequence[int]) -> Iterator[_Values]:
        """The values of these nodes in every step that may happen."""
        nodes, variables = self._program.nodes, self._program.variables
        needed, held = Numbering(*wanted), {}
        for i in needed:
            if isinstance(node := nodes[i], Before):
                held[i] = variables[node.variable]
                needed(held[i].after)
            elif not isinstance(node, Test) or self._discrete[node.operands[0]]:
                for operand in node.operands:
                    needed(operand)
        order, work = sorted(set(needed) - held.keys()), 0
        states = Numbering(tuple(_as_range(variable.start) for variable in held.values()))
        for state in states:
            rows = [dict(zip(held, state, strict=True))]
            for i in order:
                forked = []
                for row in rows:
                    *others, row[i] = self._possible(i, row)
                    forked += [row, *(row | {i: other} for other in others)]
                    work += (1 + len(others)) * (1 + row[i].low.bits // 64)
                    if work > MAX_LISTED_VALUES or row[i].low.bits > MAX_NUMBER_BITS:
                        raise _EndlessError
                rows = forked
            for row in rows:
                states(tuple(row[variable.after] for variable in held.values()))
                yield row

    def _possible(self, i: int, row: _Values) -> list[Range]:
        node = self._program.nodes[i]
        if isinstance(node, Lookup):
            levels = range(len(self._program.inputs[node.input].domain))
            return list({_as_range(node.table.get(level, ZERO)) for level in levels})
        if not isinstance(node, Operation):
            raise _EndlessError
        if isinstance(node, Test):
            gap = row.get(node.operands[0])
            return [_NO, _YES] if gap is None else list({_as_range(node.of([x])) for x in gap})
        return [_enclosure(node, [row[operand] for operand in node.operands])]


def _as_range(value: Real | Range) -> Range:
    return value if isinstance(value, Range) else Range(value, value)


def _enclosure(node: Operation, ranges: list[Range]) -> Range:
    """Each operation is monotone in each operand, so its extremes are at corners."""
    if isinstance(node, Sum):
        ends = [r if w > 0 else r[::-1] for w, r in zip(node.weights, ranges, strict=True)]
        return Range(*(node.of([pair[side] for pair in ends]) for side in (0, 1)))
    if isinstance(node, Inverse) and ranges[0].low <= 0 <= ranges[0].high:
        return _NO  # its branch is not taken, or its own check fails
    corners = [node.of(corner) for corner in product(*map(set, ranges))]
    return Range(min(corners), max(corners))
