"""Exact ranges that hold the value of an operation, from those of its operands."""

from itertools import product

from oneann.machines.programs.operations.nonlinear import Inverse
from oneann.machines.programs.operations.piecewise import Choice, Sum
from oneann.machines.programs.operations.rules import Operation
from oneann.machines.programs.parts import within_a_step
from oneann.machines.programs.program import Before, Program, Range
from oneann.numbers.real import ONE, ZERO, Real

NO, YES = Range(ZERO, ZERO), Range(ONE, ONE)
UNBOUNDED = Range(-ONE, ONE)
"""Any number. It is told from the range −1 to 1 by `is`. Its ends make it a divisor that can be 0,
and leave a test open."""


def enclosure_at_start(program: Program, wanted: int) -> Range:
    """Of a node that reads no input, during the first step. Raises NoExactValueError at a tanh."""
    found: dict[int, Range] = {}
    for i in within_a_step(program.nodes, wanted):
        if isinstance(node := program.nodes[i], Before):
            found[i] = as_range(program.variables[node.variable].start)
        else:
            assert isinstance(node, Operation), "an input has no start"
            found[i] = enclosure(node, [found[operand] for operand in node.operands])
    return found[wanted]


def as_range(value: Real | Range) -> Range:
    return value if isinstance(value, Range) else Range(value, value)


def enclosure(node: Operation, ranges: list[Range]) -> Range:
    """Each operation is monotone in each operand, so its extremes are at corners."""
    if isinstance(node, Choice) and ranges[0] in (NO, YES):
        return ranges[1] if ranges[0] == YES else ranges[2]
    if any(each is UNBOUNDED for each in ranges):
        return UNBOUNDED
    if isinstance(node, Sum):
        ends = [r if w > 0 else r[::-1] for w, r in zip(node.weights, ranges, strict=True)]
        return Range(*(node.of([pair[side] for pair in ends]) for side in (0, 1)))
    if isinstance(node, Inverse) and ranges[0].low <= 0 <= ranges[0].high:
        return NO if ranges[0] == NO else UNBOUNDED
    corners = [node.of(corner) for corner in product(*map(set, ranges))]
    return Range(min(corners), max(corners))
