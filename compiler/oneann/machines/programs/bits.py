"""Which values of a step program are always 0 or 1."""

from collections import defaultdict
from collections.abc import Iterable

from oneann.machines.programs.program import Before, Lookup, Program, Reading, remembered
from oneann.numbers.real import ONE, ZERO
from oneann.support.numbering import Numbering

_BITS = (ZERO, ONE)


@remembered
def bit_signals(program: Program) -> frozenset[str]:
    found = bits_among(program, program.signals.values())
    return frozenset(name for name, node in program.signals.items() if node in found)


def bits_among(program: Program, nodes: Iterable[int]) -> set[int]:
    """By induction on the steps, a node is a bit unless its sources lead to one that is none."""
    wanted = set(nodes)
    seen = Numbering(*wanted)
    others: Numbering[int] = Numbering()
    users: dict[int, list[int]] = defaultdict(list)
    for node in seen:
        if (sources := _sources(program, node)) is None:
            others(node)
        for source in sources or ():
            seen(source)
            users[source].append(node)
    for node in others:
        for user in users[node]:
            others(user)
    return wanted.difference(others)


def _sources(program: Program, position: int) -> tuple[int, ...] | None:
    """The node is a bit if these are. None if it is not known to be one anyway."""
    match node := program.nodes[position]:
        case Before():
            variable = program.variables[node.variable]
            return (variable.after,) if variable.start in _BITS else None
        case Lookup():
            return () if all(value in _BITS for value in node.table.values()) else None
        case Reading():
            return None
    return node.bit_sources()
