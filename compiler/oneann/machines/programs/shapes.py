"""What kind of step a program has, for choosing the methods that suit it."""

from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.operations.nonlinear import Inverse, Product
from oneann.machines.programs.operations.piecewise import Extreme, Sum
from oneann.machines.programs.program import Lookup, Program, remembered

_MANY_UNITS = 12
"""Boxes settle the trained networks of 8 clipped units, and few of 16."""


@remembered
def is_like_a_trained_network(program: Program) -> bool:
    """Whether it has tanh, or many clipped units that each read many values. Boxes then forget
    too much at every step, and points and affine forms do better."""
    if program.has_tanh or len(program.variables) < _MANY_UNITS:
        return program.has_tanh
    wide = sum(type(node) is Sum and len(node.operands) >= _MANY_UNITS for node in program.nodes)
    return min(wide, sum(isinstance(node, Extreme) for node in program.nodes)) >= _MANY_UNITS


def has_short_numbers(program: Program) -> bool:
    """Whether n letters plainly lead to exact numbers of O(n) bits. A product of two variables may
    double their length at each step."""
    products = [node for node in program.nodes if isinstance(node, Product | Inverse)]
    short = {i for i, node in enumerate(program.nodes) if isinstance(node, Lookup)}
    short.update(bits_among(program, [i for node in products for i in node.operands]))
    return not program.has_tanh and all(short.intersection(node.operands) for node in products)
