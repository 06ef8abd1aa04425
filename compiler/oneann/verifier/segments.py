"""An invariant of parallel line segments, for real variables that move in step.

Two registers with y₂ = λ·y₁ + μ stay on a few lines, which no boxes can follow. A segment is the
part of such a line that is within the variables' proved ranges. Each is stepped exactly, as a
function of one parameter, and each part of its image must lie in a segment again. So the search
that lists the segments also checks them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from oneann.checker.obligations import Column, Inductive
from oneann.domains.boxes.ranges import variable_ranges
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.execution import start_values
from oneann.machines.programs.parts import needed_nodes
from oneann.machines.programs.program import Before, Program, Range, Ranges
from oneann.machines.registers.pieces import Affine
from oneann.middle.symbolic_step import Symbolic, as_function, split_step
from oneann.numbers.ends import End
from oneann.numbers.intervals import Interval
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering
from oneann.verifier.findings import ACTIVITY

_SAMPLES = 200
"""States that vote on the direction, as in `middle.pairing`."""

_Point: TypeAlias = tuple[Real, ...]
"""A value for each variable that the monitor depends on."""


class _Direction(NamedTuple):
    lead: int
    """A line is named by its point at which this variable is 0."""
    slopes: _Point
    """1 at the lead, and 0 at each discrete variable."""

    def moved(self, point: _Point, by: Real) -> _Point:
        return tuple(x + slope * by for x, slope in zip(point, self.slopes, strict=True))

    def line_through(self, point: _Point) -> _Point:
        return self.moved(point, -point[self.lead])


class _Segment(NamedTuple):
    state: int
    """Of the monitor."""
    point: _Point
    is_point: bool
    """The start and the result of a reset stand alone, since one side may hold them in its control
    state. Otherwise it is the line that the point names."""


def by_segments(title: str, program: Program, monitor: Monitor, limits: Limits) -> Inductive | None:
    """The program is deterministic and has an alphabet. Raises LimitError or NotLowerableError."""
    nodes = needed_nodes(program, monitor.bits)
    read = {node.variable: i for i in nodes if isinstance(node := program.nodes[i], Before)}
    variables, grain = list(read), denominators(program)
    budget = Budget(limits, ACTIVITY)
    if not (
        direction := _likely_direction(
            program, variables, [grain[i] for i in read.values()], budget
        )
    ):
        return None
    proved = variable_ranges(program, limits)
    ranges = [proved[variable] for variable in variables]
    start = tuple(map(start_values(program).__getitem__, variables))
    segments, boxes = Numbering(_Segment(0, start, is_point=True)), []
    for state, point, is_point in segments:
        line, at = direction.line_through(point), point[direction.lead]
        if not (extent := Range(at, at) if is_point else _extent(direction, line, ranges)):
            return None
        lowest, width = direction.moved(line, extent.low), extent.high - extent.low
        before = {
            variable: Affine(slope * width, x) if slope * width else x
            for variable, x, slope in zip(variables, lowest, direction.slopes, strict=True)
        }
        for level, letter in enumerate(every_letter(program)):
            for part, values in split_step(program, nodes, before, letter):
                budget.spend(len(nodes))
                first, last = _ends(part, [values[program.variables[v].after] for v in variables])
                following = direction.line_through(first)
                targets = list(_targets(monitor, state, level, values))
                is_kept = _within(first, ranges) and _within(last, ranges)
                if BROKEN in targets or not is_kept or following != direction.line_through(last):
                    return None
                is_reset = first == last and not is_point
                for target in targets:
                    segments(_Segment(target, first if is_reset else following, is_reset))
        ends = [(x, x) if i != direction.lead else extent for i, x in enumerate(line)]
        boxes.append((state, [End(end) for pair in ends for end in pair]))
    lead = variables[direction.lead]
    columns = [
        Column({variable: ONE, lead: -slope})
        if slope and variable != lead
        else Column({variable: ONE}, grain[read[variable]])
        for variable, slope in zip(variables, direction.slopes, strict=True)
    ]
    return Inductive(title, program, monitor, columns, boxes)


def _likely_direction(
    program: Program, variables: list[int], grains: list[int], budget: Budget
) -> _Direction | None:
    """The commonest between two states of short runs that have the same discrete values."""
    states, letters = Numbering(start_values(program)), every_letter(program)
    latest: dict[_Point, _Point] = {}
    votes: Counter[_Direction] = Counter()
    for state in states:
        point = tuple(state[variable] for variable in variables)
        discrete = tuple(x for x, grain in zip(point, grains, strict=True) if grain)
        gaps = [x - y for x, y in zip(point, latest.get(discrete, point), strict=True)]
        if (lead := next((i for i, gap in enumerate(gaps) if gap), None)) is not None:
            votes[_Direction(lead, tuple(gap / gaps[lead] for gap in gaps))] += 1
        latest[discrete] = point
        for letter in letters if len(states) < _SAMPLES else ():
            budget.spend(len(program.nodes))
            states(program.after(program.step(state, letter)))
    return votes.most_common(1)[0][0] if votes else None


def _extent(direction: _Direction, line: _Point, ranges: Ranges) -> Range | None:
    """The values of the lead for which the line is within the ranges. None if one is missing."""
    spans = []
    for x, slope, (low, high) in zip(line, direction.slopes, ranges, strict=True):
        if slope:
            if low is None or high is None:
                return None
            spans.append(sorted((rational(end) - x) / slope for end in (low, high)))
    return Range(max(low for low, _ in spans), min(high for _, high in spans))


def _within(point: _Point, ranges: Ranges) -> bool:
    return all(
        (low is None or low <= x) and (high is None or x <= high)
        for x, (low, high) in zip(point, ranges, strict=True)
    )


def _ends(part: Interval, after: Sequence[Symbolic]) -> Iterator[_Point]:
    """Of the image of a part. Segments are closed, so an open end may count as closed."""
    functions = list(map(as_function, after))
    return (tuple(slope * cut.point + offset for slope, offset in functions) for cut in part)


def _targets(
    monitor: Monitor, state: int, level: int, values: dict[int, Symbolic]
) -> Iterator[int]:
    letter_class = monitor.letter_classes[level] if len(monitor.letter_classes) else 0
    at = state * monitor.classes + letter_class
    for edge in range(monitor.first_edges[at], monitor.first_edges[at + 1]):
        if (condition := monitor.conditions[edge]) == ALWAYS or values[condition] != ZERO:
            yield int(monitor.targets[edge])
