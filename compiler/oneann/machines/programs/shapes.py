"""What kind of step a program has, for choosing the methods that suit it."""

from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.operations.nonlinear import Inverse, Product
from oneann.machines.programs.operations.piecewise import Extreme, Sum
from oneann.machines.programs.parts import needed_nodes
from oneann.machines.programs.program import Leaf, Lookup, Program, remembered

_MOST_IN_A_LOOP = 32
"""Real variables. Looking for a cycle costs their number times the size of the step."""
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


def is_a_filter(program: Program) -> bool:
    """Whether the state moves by sums alone."""
    nodes = needed_nodes(program, [variable.after for variable in program.variables])
    return all(isinstance(program.nodes[i], Sum | Leaf) for i in nodes)


def is_a_loop(program: Program) -> bool:
    """Whether a few real variables feed each other, as a controller and its plant do."""
    grains = denominators(program)
    real = {node for node in program.befores if not grains[node]}
    if len(real) > _MOST_IN_A_LOOP:
        return False
    reads = {node: real.intersection(needed_nodes(program, [node])) for node in real}
    return any(other != node and node in reads[other] for node in real for other in reads[node])
