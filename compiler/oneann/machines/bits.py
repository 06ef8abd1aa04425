"""Which values of a step program are always 0 or 1."""

from oneann.machines.program import (
    Before,
    Choice,
    Inverse,
    Lookup,
    Node,
    Program,
    Reading,
    Sum,
    Test,
)
from oneann.numbers.real import ONE, ZERO

_BITS = (ZERO, ONE)


def bit_signals(program: Program) -> frozenset[str]:
    found = bit_nodes(program)
    return frozenset(name for name, node in program.signals.items() if found[node])


def bit_nodes(program: Program) -> list[bool]:
    """By induction: a variable that starts as a bit counts as one until it is seen not to be."""
    variables = [each.start in _BITS for each in program.variables]
    while True:
        found: list[bool] = []
        for node in program.nodes:
            found.append(_is_bit(node, found, variables))
        kept = [was and found[v.after] for was, v in zip(variables, program.variables, strict=True)]
        if kept == variables:
            return found
        variables = kept


def _is_bit(node: Node, found: list[bool], variables: list[bool]) -> bool:
    match node:
        case Before():
            return variables[node.variable]
        case Reading() | Inverse():
            return False
        case Lookup():
            return all(value in _BITS for value in node.table.values())
        case Test():
            return True
        case Sum():
            ends = [node.constant, *(node.constant + weight for weight in node.weights[:1])]
            if len(node.operands) > 1 or not all(end in _BITS for end in ends):
                return False
    return all(found[operand] for operand in node.operands[isinstance(node, Choice) :])
