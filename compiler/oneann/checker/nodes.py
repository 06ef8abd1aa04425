"""Which nodes of a step program the checker follows, on boxes, on affine forms and in a run."""

from collections.abc import Iterable

from oneann.machines.programs.program import Before, Node, Program
from oneann.support.errors import LimitError


def needed_for(program: Program, wanted: Iterable[int]) -> list[int]:
    """These nodes, and all that they depend on in this step or an earlier one, in their order."""
    needed, pending = set[int](), list(wanted)
    while pending:
        if (i := pending.pop()) not in needed:
            needed.add(i)
            node = program.nodes[i]
            pending += node.operands
            if isinstance(node, Before):
                pending.append(program.variables[node.variable].after)
    return sorted(needed)


def unknown_operation(node: Node) -> LimitError:
    return LimitError(f"the checker has no rule for {type(node).__name__}")
