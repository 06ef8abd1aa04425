"""What kind of step a program has, for choosing the methods that suit it."""

from oneann.machines.programs.operations.piecewise import Extreme, Sum
from oneann.machines.programs.program import Program, remembered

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
