"""An impulse response as an invariant that a solver can check one small step at a time.

Layer 0 bounds the variables and the compared forms. The forms of layer k + 1 are those of layer k,
pulled back through the step and rounded. So layer k holds after a step if layers 0 and k + 1 held
before it. The forms of the last layer are so small that layer 0 bounds them well enough.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from oneann.checker.branches import Branches
from oneann.checker.float_forms import direction_forms, in_floats, may_meet, range_ends
from oneann.checker.impulse_check import response_ranges
from oneann.checker.obligations import Column, Layered, Restated
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.programs.linear import Linear, total, value_of
from oneann.machines.programs.program import Range
from oneann.numbers.ends import End
from oneann.numbers.real import ONE, Real, binary_value, rational
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering

_MOST_WEIGHTS = 1 << 15
"""In all layers. Z3 takes up to 9 s for a third as many."""
_ROOM = 1 + 2.0**-20
"""For the rounding of the layers."""


def layered(
    title: str, view: Restated, step: Branches, steps: int, budget: Budget
) -> Layered | None:
    """None if it is too large, or if the claim needs other bounds at first than later."""
    count, directions = len(step.variables), direction_forms(step)
    forms = [*map(value_of, range(count)), *(_rounded(form, count) for form in directions)]
    if steps * len(forms) * count > _MOST_WEIGHTS:
        return None
    if not np.isfinite(bounds := response_ranges(step, steps, budget)[2] * _ROOM).all():
        return None
    rough = [Range(-bound, bound) for bound in map(binary_value, bounds.tolist())]
    rough += map(_outwards, step.ranges[step.size : count])
    ranges = [*rough, *step.ranges[count:], *[Range(ONE, ONE)] * len(step.levels)]
    afters = [*step.branches[0].afters, *map(value_of, range(step.size, count))]

    layers, rests = [forms], []
    for _ in range(steps):
        budget.spend(len(forms) * count)
        pulled = [total(afters[v].scaled(w) for v, w in x.weights.items()) for x in layers[-1]]
        layers.append([_rounded(form, count) for form in pulled])
        rests.append([_over(x - y, ranges) for x, y in zip(pulled, layers[-1], strict=True)])
    ends = [[_outwards(_over(form, ranges)) for form in layers[-1]]]
    for layer, rest in zip(layers[-2::-1], reversed(rests), strict=True):
        starts = (_over(form, step.ranges) for form in layer)
        sums = map(_plus, ends[-1], rest)
        hulls = (Range(min(a, c), max(b, d)) for (a, b), (c, d) in zip(starts, sums, strict=True))
        ends.append(list(map(_outwards, hulls)))
    ends.reverse()

    own, compared = ends[0][:count], ends[0][count:]
    others = (_over(x - y, ranges) for x, y in zip(directions, forms[count:], strict=True))
    states = _states(step, view.monitor, list(map(_plus, compared, others)))
    if BROKEN in states or any(a < c or b > d for (a, b), (c, d) in zip(own, rough, strict=True)):
        return None

    def column(form: Linear) -> Column:
        terms = (Linear(view.sums[step.variables[v]]).scaled(w) for v, w in form.weights.items())
        return Column(total(terms).weights)

    columns = [list(map(column, layer)) for layer in layers]
    boxes = [[End(end) for each in layer for end in each] for layer in ends]
    columns[0], boxes[0] = columns[0] + view.columns([]), view.completed(boxes[0])
    return Layered(title, *view.source, list(zip(columns, boxes, strict=True)), states)


def _states(step: Branches, monitor: Monitor, directions: list[Range]) -> list[int]:
    """Those that the monitor may reach while the directions stay in these ranges."""
    (low, high), cases = range_ends(directions)[..., None], step.branches[0].conditions
    states, edges = Numbering(0), monitor.edges()
    for state in states:
        own = edges[state * monitor.classes : (state + 1) * monitor.classes] * (state != BROKEN)
        for bit, target in (edge for each in own for edge in each):
            if bit == ALWAYS or may_meet(low, high, list(map(in_floats, cases[bit]))):
                states(target)
    return sorted(states)


def _rounded(form: Linear, variables: int) -> Linear:
    """Its part in the variables, with short weights."""
    weights = {
        v: rational(Fraction(repr(float(w)))) for v, w in form.weights.items() if v < variables
    }
    return Linear({v: weight for v, weight in weights.items() if weight})


def _over(form: Linear, ranges: Sequence[Range]) -> Range:
    ends: list[list[Real]] = [sorted(w * end for end in ranges[v]) for v, w in form.weights.items()]
    return Range(*(sum((each[side] for each in ends), form.constant) for side in (0, 1)))


def _plus(a: Range, b: Range) -> Range:
    return Range(a.low + b.low, a.high + b.high)


def _outwards(exact: Range) -> Range:
    return Range(*map(binary_value, range_ends([exact]).ravel().tolist()))
