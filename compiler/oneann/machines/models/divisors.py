"""Cheap proofs that a divisor is never 0 where it is reached.

If it takes finitely many values, the states of the few variables concerned are listed, and a
comparison of anything else is taken to go either way. Otherwise its sign may show, or the test that
guards it. What is left becomes a fault of the program.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from oneann.machines.models.arithmetic import Risk
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.exact_ranges import NO, UNBOUNDED, YES, as_range, enclosure
from oneann.machines.programs.linear import FALSE, negation
from oneann.machines.programs.operations.nonlinear import Tanh
from oneann.machines.programs.operations.piecewise import Choice, Test
from oneann.machines.programs.operations.rules import Operation
from oneann.machines.programs.program import Before, Lookup, Program, Range, Reading
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.machines.programs.signs import signs
from oneann.numbers.real import ZERO
from oneann.support.limits import MAX_NUMBER_BITS
from oneann.support.numbering import Numbering
from oneann.support.progress import report

MAX_LISTED_VALUES = 50_000

_Values = dict[int, Range]
"""By node. Only what depends on a constant with a range is more than one number."""


class _EndlessError(Exception):
    """The listing was given up."""


class Divisors:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._is_never_zero = cache(self._listed)

    @cached_property
    def _finite(self) -> list[bool]:
        """By node: whether it is made of constants, levels and tests, with no feedback."""
        return self._closure([False] * len(self._program.nodes))

    @cached_property
    def _discrete(self) -> list[bool]:
        """By node: whether it is made of counters and finite values, so is finite if bounded."""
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

    def has_finite_factor(self, *factors: int) -> bool:
        """Whether their product keeps the step piecewise affine, as format 2 asks."""
        return any(self._finite[factor] for factor in factors) or any(
            self._discrete[factor] and self._takes_few_values(factor) for factor in factors
        )

    def is_never_zero(self, divisor: int, reached: int) -> bool:
        """By listing. `reached` is the bit that says whether the division's branch is taken."""
        return self._is_never_zero(divisor) or self._listed(divisor, reached)

    def _listed(self, divisor: int, *conditions: int) -> bool:
        report("the reading of the model", divisor)
        try:
            return self._discrete[divisor] and not any(
                values[divisor].low <= 0 <= values[divisor].high
                and all(values[bit].high for bit in conditions)
                for values in self._steps([divisor, *conditions])
            )
        except _EndlessError:
            return False

    def fault(self, builder: ProgramBuilder, risk: Risk) -> int | None:
        """The bit that says that a run is in error there. None if a sign or a guard prevents it."""
        if 0 not in self._signs[risk.value]:
            return None
        value = builder.read(risk.value)
        is_zero = builder.equal(value, FALSE)
        guards = negation(is_zero), builder.above(value, FALSE), builder.above(FALSE, value)
        if any(guard in risk.conditions for guard in guards):
            return None
        return builder.node(builder.least(builder.read(risk.reached), is_zero))

    @cached_property
    def _signs(self) -> list[set[int]]:
        return signs(self._program)

    def _takes_few_values(self, node: int) -> bool:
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
        states = Numbering(tuple(as_range(variable.start) for variable in held.values()))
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
                after = tuple(row[variable.after] for variable in held.values())
                if any(value is UNBOUNDED for value in after):
                    raise _EndlessError
                states(after)
                yield row

    def _possible(self, i: int, row: _Values) -> list[Range]:
        node = self._program.nodes[i]
        if isinstance(node, Lookup):
            levels = range(len(self._program.inputs[node.input].domain))
            return list({as_range(node.table.get(level, ZERO)) for level in levels})
        if not isinstance(node, Operation) or isinstance(node, Tanh):
            raise _EndlessError
        if isinstance(node, Test):
            gap = row.get(node.operands[0])
            return [NO, YES] if gap is None else list({as_range(node.of([x])) for x in gap})
        return [enclosure(node, [row[operand] for operand in node.operands])]
