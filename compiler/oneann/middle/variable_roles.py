"""Which variables of a step program become control, and which one becomes the register."""

from collections.abc import Callable, Mapping
from math import floor
from typing import NamedTuple

from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.operations.nonlinear import Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Test
from oneann.machines.programs.parts import needed_nodes, only_for
from oneann.machines.programs.program import Before, Program, Range, Ranges
from oneann.numbers.real import rational
from oneann.support.errors import InputError, listed, quoted
from oneann.support.limits import Limits

RangeFinder = Callable[[Program, Limits], Ranges]
"""A source of proved bounds on each variable, such as `lowering.RangeSearch`."""


class NotLowerableError(InputError):
    """The message is the reason, as a clause: "it has no output"."""


class Roles(NamedTuple):
    """Variables and nodes that cannot affect the output have no role."""

    nodes: list[int]
    """The nodes that can affect the output, in ascending order."""
    control: list[int]
    """Variables with finitely many values."""
    register: int | None
    bounds: Mapping[int, Range]
    """Proved, for the register and for each control variable that is finite because of them."""
    sizes: Mapping[int, int]
    """For each control variable that has bounds, the most values that it can take."""

    def with_register(self, variable: int) -> "Roles":
        control = [each for each in self.control if each != variable]
        return self._replace(control=control, register=variable)


def variable_roles(program: Program, limits: Limits, ranges: RangeFinder) -> Roles:
    """Raises NotLowerableError unless all variables are bounded, and all but one are finite.

    A variable is finite if it only ever receives finitely many values, as a bit or a delayed input
    does; or if it is bounded and stays a multiple of some 1/d, as a counter does.
    """
    nodes = _nodes_that_matter(program)
    live = {node.variable: i for i in nodes if isinstance(node := program.nodes[i], Before)}
    for variable in (program.variables[v] for v in live):
        if isinstance(variable.start, Range):
            raise NotLowerableError(f"{quoted(variable.name)} has a range in place of one value")
    flows, denominator = _flows(program, nodes), denominators(program)
    copies = _finite(flows, set())
    units = {
        v: denominator[node] for v, node in live.items() if denominator[node] and v not in copies
    }
    real = sorted(set(live) - _finite(flows, set(units)))
    if len(real) > 1:
        names = listed(program.variables[v].name for v in real)
        raise NotLowerableError(f"it has {len(real)} real variables ({names})")
    bounds = _bounds(program, list(live), [*units, *real], limits, ranges)
    sizes = {v: 1 + floor((bounds[v].high - bounds[v].low) * d) for v, d in units.items()}
    control = [v for v in sorted(live) if v not in real]
    return Roles(nodes, control, real[0] if real else None, bounds, sizes)


def _nodes_that_matter(program: Program) -> list[int]:
    if program.output is None:
        raise NotLowerableError("it has no output")
    for each in program.inputs:
        if isinstance(each.domain, Range):
            raise NotLowerableError(f"the input {quoted(each.name)} is real, so it has no letters")
    nodes = needed_nodes(program, [program.output])
    if program.has_tanh and any(isinstance(program.nodes[i], Tanh) for i in nodes):
        raise NotLowerableError("it has tanh or sigmoid")
    return nodes


class _Flow(NamedTuple):
    """The variables whose old values go into a value, other than through a comparison."""

    copied: frozenset[int] = frozenset()
    """It may equal one of these."""
    computed: frozenset[int] = frozenset()
    """It may be the result of arithmetic on these."""


def _flows(program: Program, nodes: list[int]) -> dict[int, _Flow]:
    """What flows into the next value of each variable that matters."""
    flows: dict[int, _Flow] = {}
    live = []
    for number in nodes:
        node = program.nodes[number]
        # The first operand of a choice only selects.
        parts = [flows[i] for i in node.operands[isinstance(node, Choice) :]]
        copied = frozenset().union(*(part.copied for part in parts))
        computed = frozenset().union(*(part.computed for part in parts))
        match node:
            case Before():
                live.append(node.variable)
                flows[number] = _Flow(copied=frozenset([node.variable]))
            case Test():
                flows[number] = _Flow()
            case Choice() | Least() | Greatest():
                flows[number] = _Flow(copied, computed)
            case _:
                flows[number] = _Flow(computed=copied | computed)
    return {variable: flows[program.variables[variable].after] for variable in live}


def _finite(flows: Mapping[int, _Flow], known: set[int]) -> set[int]:
    """The known variables, and those that only keep their value or take it from finite ones."""
    finite = set(known)
    while more := [
        variable
        for variable, flow in flows.items()
        if variable not in finite and flow.computed <= finite and flow.copied - finite <= {variable}
    ]:
        finite.update(more)
    return finite


def _bounds(
    program: Program, live: list[int], wanted: list[int], limits: Limits, ranges: RangeFinder
) -> dict[int, Range]:
    """Proved bounds on the wanted variables. The boxes see only the live ones, for an idle one that
    grows would keep them busy."""
    if not wanted:
        return {}
    proved = dict(zip(live, ranges(only_for(program, ()), limits), strict=True))
    bounds = {}
    for variable in wanted:
        low, high = proved[variable]
        if low is None or high is None:
            side = "lower" if low is None else "upper"
            name = quoted(program.variables[variable].name)
            raise NotLowerableError(f"no {side} bound on {name} was found")
        bounds[variable] = Range(rational(low), rational(high))
    return bounds
