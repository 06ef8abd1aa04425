"""`a += gain*(b - a)` with a computed gain, such as Kalman's, in a form that intervals follow.

Intervals bound the product apart from a, and so let the result leave the hull of a and b. Clipping
it to that hull, wherever the gain is from 0 to 1, changes no value.
"""

from itertools import permutations

from oneann.machines.programs.linear import FALSE, TRUE, Linear, value_of
from oneann.machines.programs.operations.nonlinear import Inverse, Product
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.program_builder import ProgramBuilder


def gain_and_target(builder: ProgramBuilder, old: Linear, new: Linear) -> tuple[int, Linear] | None:
    """If `new` is `old + gain*(target - old)`, where the gain is a product or quotient."""
    change = new - old
    if old.is_constant or change.constant or len(change.weights) != 1:
        return None
    [(product, weight)] = change.weights.items()
    if isinstance(node := builder.at(product), Product):
        for gain, gap in permutations(node.operands):
            target = old + _summands(builder, gap).scaled(weight)
            is_computed = isinstance(builder.at(gain), Product | Inverse)
            if is_computed and target.weights.keys().isdisjoint(old.weights):
                return gain, target
    return None


def kept_between(
    builder: ProgramBuilder, old: Linear, new: Linear, gain: int, target: Linear
) -> Linear:
    share = builder.read(gain)
    is_blend = builder.least(builder.at_least(share, FALSE), builder.at_least(TRUE, share))
    low, high = builder.least(old, target), builder.greatest(old, target)
    return builder.choice(is_blend, builder.least(builder.greatest(new, low), high), new)


def _summands(builder: ProgramBuilder, node: int) -> Linear:
    return found.linear if isinstance(found := builder.at(node), Sum) else value_of(node)
