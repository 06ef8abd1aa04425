"""The part of a step program that some of its nodes depend on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from oneann.machines.programs.program import (
    Before,
    Fault,
    Node,
    Program,
    with_operands,
)
from oneann.support.numbering import Numbering


def needed_nodes(program: Program, wanted: Iterable[int]) -> list[int]:
    """These, and all that they depend on in this step or an earlier one, in ascending order."""
    needed, pending = set(), list(wanted)
    while pending:
        if (i := pending.pop()) not in needed:
            needed.add(i)
            if type(node := program.nodes[i]) is Before:
                pending.append(program.variables[node.variable].after)
            pending += node.operands
    return sorted(needed)


def within_a_step(nodes: Sequence[Node], wanted: int) -> list[int]:
    """This node, and all that it is computed from in the same step, in ascending order."""
    needed = Numbering(wanted)
    for i in needed:
        for operand in nodes[i].operands:
            needed(operand)
    return sorted(needed)


def only_for(program: Program, names: Iterable[str]) -> Program:
    """The part of a program that its output and these signals depend on. It is for runs."""
    signals = {name: program.signals[name] for name in names}
    wanted = [*signals.values(), *([] if program.output is None else [program.output])]
    wanted += (fault.bit for fault in program.faults)
    wanted += [] if program.assumed is None else [program.assumed]
    numbers = {old: new for new, old in enumerate(needed_nodes(program, wanted))}
    nodes: list[Node] = []
    variables = []
    for node in map(program.nodes.__getitem__, numbers):
        if isinstance(node, Before):
            variable = program.variables[node.variable]
            variables.append(variable._replace(after=numbers[variable.after]))
            node = Before(len(variables) - 1)
        nodes.append(with_operands(node, numbers.__getitem__))
    return replace(
        program,
        nodes=tuple(nodes),
        variables=tuple(variables),
        signals={name: numbers[node] for name, node in signals.items()},
        output=None if program.output is None else numbers[program.output],
        faults=tuple(Fault(numbers[fault.bit], fault.error) for fault in program.faults),
        assumed=None if program.assumed is None else numbers[program.assumed],
    )
