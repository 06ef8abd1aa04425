"""Which values of a step program are whole multiples of a fraction, by induction on its steps."""

from math import gcd, lcm, prod

from oneann.machines.programs.operations.nonlinear import Floor, Product
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.program import Before, Lookup, Node, Program, Range
from oneann.support.progress import report

_FINEST, _CHANGES = 1 << 30, 3
"""A denominator is given up above this size, or when it grows this often. Saved certificates rely
on every denominator within these."""


def grains(program: Program) -> list[int]:
    """For each node, a d such that its value in every run is a multiple of 1/d, or else 0.

    The variables' denominators begin as those of their starts, and grow until a step keeps them.
    """
    assumed = [0 if isinstance(v.start, Range) else v.start.ratio[1] for v in program.variables]
    changes = [0] * len(assumed)
    while True:
        found: list[int] = []
        for node in program.nodes:
            grain = assumed[node.variable] if isinstance(node, Before) else _grain(node, found)
            found.append(grain if grain <= _FINEST else 0)
        kept = [lcm(d, found[v.after]) for d, v in zip(assumed, program.variables, strict=True)]
        if kept == assumed:
            return found
        changes = [n + (old != new) for n, old, new in zip(changes, assumed, kept, strict=True)]
        assumed = [d if n < _CHANGES else 0 for d, n in zip(kept, changes, strict=True)]
        report("finding the whole multiples", sum(changes))


def _grain(node: Node, found: list[int]) -> int:
    """An irrational number has the denominator 0, which passes through `lcm` and products."""
    operands = [found[i] for i in node.operands]
    match node:
        case Lookup():
            return lcm(*{value.ratio[1] for value in node.table.values()})
        case Sum() if all(operands):
            terms = zip((weight.ratio for weight in node.weights), operands, strict=True)
            return lcm(node.constant.ratio[1], *(q * d // gcd(p, d) for (p, q), d in terms))
        case Test() | Floor():
            return 1
        case Choice():
            return lcm(*operands[1:])
        case Least() | Greatest():
            return lcm(*operands)
        case Product():
            return prod(operands)
    return 0
