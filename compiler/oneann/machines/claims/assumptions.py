"""Assumptions and faults as conditions on a monitor's edges, so that no search need know of them.

A run counts while each of its steps meets the assumption. One that counts, and has a fault such as
a division by 0, breaks every claim.
"""

from collections.abc import Iterator
from functools import cache, reduce

from oneann.machines.claims.constructions import any_of
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor, monitor
from oneann.machines.programs.linear import TRUE, Linear
from oneann.machines.programs.operations.piecewise import Least
from oneann.machines.programs.parts import within_a_step
from oneann.machines.programs.program import Fault, Node
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.support.numbering import Numbering


def conditioned(
    builder: ProgramBuilder, watching: Monitor, assumed: Linear, faults: tuple[Fault, ...]
) -> Monitor:
    """The monitor reads no letters. Its states keep their numbers, and it may gain one."""
    if assumed == TRUE and not faults:
        return watching

    @cache
    def meeting(condition: int) -> int:
        if assumed == TRUE:
            return condition
        bit = assumed if condition == ALWAYS else builder.least(builder.read(condition), assumed)
        return builder.node(bit)

    own, states = watching.edges(), watching.states
    edges = [(q, meeting(bit), target) for q, row in enumerate(own) for bit, target in row]
    if faults:
        fault = builder.node(counted_fault(builder, assumed, faults))
        edges.append((0, fault, BROKEN))
        if (ALWAYS, 0) not in own[0]:  # then a new state follows every run that counts
            onward, states = meeting(ALWAYS), states + 1
            edges += [(0, onward, len(own)), (len(own), onward, len(own))]
            edges.append((len(own), fault, BROKEN))
    return monitor(states, sorted(edges, key=lambda edge: edge[0]))


def counted_fault(builder: ProgramBuilder, assumed: Linear, faults: tuple[Fault, ...]) -> Linear:
    """Whether a step has a fault that the assumption does not rule out.

    `x != 0` rules out the fault of `y = 1/x`. But `y > 1` does not, for y then has no value.
    """
    bits = [any_of(builder, (builder.read(fault.bit) for fault in faults))]
    if assumed != TRUE:
        bit = builder.node(assumed)
        nodes = builder.nodes
        for part in _conjuncts(nodes, bit):
            read = set(within_a_step(nodes, part))
            spoiling = (fault.bit for fault in faults if not read.isdisjoint(fault.spoilt))
            bits.append(any_of(builder, map(builder.read, [part, *spoiling])))
    return reduce(builder.least, bits)


def _conjuncts(nodes: tuple[Node, ...], bit: int) -> Iterator[int]:
    parts = Numbering(bit)
    for part in parts:
        if isinstance(nodes[part], Least):
            for operand in nodes[part].operands:
                parts(operand)
        else:
            yield part
