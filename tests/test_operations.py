"""Every operation through every interpreter of a step program, against plain fractions."""

from fractions import Fraction
from itertools import product
from math import floor, tanh

import numpy as np
import pytest
import z3

from oneann import Model
from oneann.checker.end_arithmetic import Exact, Floats
from oneann.checker.grains import grains
from oneann.checker.interval_step import IntervalStep
from oneann.checker.replay import BallRun
from oneann.domains.affine.plan import plan_of
from oneann.domains.affine.set_steps import start_of
from oneann.domains.affine.set_steps import step as affine_step
from oneann.domains.boxes.grid import Precision
from oneann.domains.boxes.reaching import Goal
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.watched import watched_of
from oneann.machines.claims.monitor import no_claim
from oneann.machines.programs import ball_runs
from oneann.machines.programs.fixed_point import FixedPoint
from oneann.machines.programs.operations import nonlinear, piecewise
from oneann.machines.programs.operations.rules import Operation, ball
from oneann.machines.programs.program import Before, Program, Range, Variable
from oneann.machines.programs.smtlib import SmtStep, rational_term
from oneann.machines.registers.pieces import Affine
from oneann.middle.symbolic_step import as_function, split_step
from oneann.middle.variable_roles import NotLowerableError
from oneann.numbers.balls import precision
from oneann.numbers.ends import End, as_end
from oneann.numbers.intervals import AT, Cut
from oneann.numbers.real import ONE, Real, binary_value, rational
from oneann.support.errors import InputError, LimitError, NoExactValueError
from oneann.support.limits import DEFAULT_LIMITS, Budget, Limits

X, Y, BIT = range(3)
"""The nodes of two variables, and of whether y ≥ 0. The operation comes after them."""
THIRD, HALF = Fraction(1, 3), Fraction(1, 2)
MEANINGS = {
    piecewise.Sum((X, Y, X), (rational(THIRD), -ONE, ONE), ONE): lambda x, y: x / 3 - y + x + 1,
    piecewise.Test((X,), False): lambda x, y: int(x >= 0),
    piecewise.Test((X,), True): lambda x, y: int(x > 0),
    piecewise.Choice((BIT, X, Y)): lambda x, y: x if y >= 0 else y,
    piecewise.Least((X, Y)): min,
    piecewise.Greatest((X, Y)): max,
    nonlinear.Product((X, Y)): lambda x, y: x * y,
    nonlinear.Inverse((X,)): lambda x, y: x and 1 / x,
    nonlinear.Floor((X,)): lambda x, y: floor(x),
    nonlinear.Tanh((X,)): lambda x, y: tanh(x),
}
POINTS = list(product(map(Fraction, ["-2", "-1/3", "0", "7/10", "1", "5/2"]), [-THIRD, 0, 1]))


def program_of(operation, x, y, reach=0):
    """With a reach, each variable starts anywhere so near its value."""
    starts = [Range(rational(v - reach), rational(v + reach)) for v in (x, y)]
    variables = tuple(Variable(name, starts[i], i) for i, name in enumerate("xy"))
    nodes = Before(X), Before(Y), piecewise.Test((Y,), False), operation
    return Program((), variables, nodes, {}, {}, None, False)


# Each interpreter gives intervals, one of which must hold the value at a point, or None if it
# refuses.


def exact(program, point):
    try:
        return [(End(program.step(point, ())[-1]),) * 2]
    except NoExactValueError:
        return None


def fixed_point(program, point):
    fixed = FixedPoint(program)
    ends = fixed.step(list(map(fixed.ends, point)), ())[-1]
    return [[End(rational(end, fixed.unit)) for end in ends]]


def balls(program, point):
    """Each operand but 0 is a ball from the start."""
    with precision(128):
        operands = [ball(x) if x else x for x in point]
    found = ball_runs._BallStep(program, 128).step(operands, ())[-1]
    return [(End(found),) * 2 if isinstance(found, Real) else ends_of(found)]


def ends_of(ball):
    middle, radius = (
        int(m) * Fraction(2) ** int(e) for m, e in (x.man_exp() for x in (ball.mid(), ball.rad()))
    )
    return End(rational(middle - radius)), End(rational(middle + radius))


def boxes(program, _, exact=False):
    system, budget = watched_of(program, no_claim(), range(4), exact), Budget(DEFAULT_LIMITS, "")
    reached = Refinement(system, budget).reached(Precision(1, 2), budget, Goal(edges_if_safe=True))
    ends = reached.edges.frames.reshape(-1, 4, 2)[:, system.encoding.position[3]]
    return [list(map(system.encoding.exact_end, pair)) for pair in ends.tolist()]


def boxes_on_exact_ends(program, point):
    return boxes(program, point, exact=True)


def symbolic(program, point):
    """x is 8·register − 4."""
    register, before = (point[X] + 4) / 8, {X: Affine(rational(8), rational(-4)), Y: point[Y]}
    try:
        parts = list(split_step(program, range(4), before, ()))
    except NotLowerableError:
        return None
    [(slope, offset)] = (
        as_function(v[3]) for g, v in parts if g.lower < Cut(register, AT) < g.upper
    )
    return [(End(slope * register + offset),) * 2]


def smt(program, point):
    step, solver = SmtStep(program), z3.Solver()
    try:
        terms = [*zip(step.before, map(rational_term, point), strict=True), *step.definitions()]
    except InputError:
        return None
    lines = [f"(define-fun {name} () {sort} {term})" for (name, sort), term in terms]
    solver.from_string(f"{''.join(lines)}(declare-const z Real)(assert (= z {step.real(3)}))")
    assert solver.check() == z3.sat
    return [(End(rational(solver.model()[z3.Real("z")].as_fraction())),) * 2]


def checker(program, _, arithmetic=Exact()):  # noqa: B008
    step = IntervalStep(list(program.nodes), grains(program), arithmetic, lambda _: None)
    box = np.array([arithmetic.around(*map(End, each.start)) for each in program.variables])
    with arithmetic.guarded():
        ends = [pair for frames, _ in step.frames(box[..., None]) for pair in frames[3].T.tolist()]
    return [[end if abs(end) == np.inf else as_end(end) for end in pair] for pair in ends]


def checker_in_floats(program, point):
    return checker(program, point, Floats())


def replay(program, point, bits=128):
    run = BallRun(program, range(4), point, bits)
    run.step(())
    return [ends_of(run.balls[3])]


def replay_on_balls(program, point):
    """A little is added to each operand but 0, so that it is too long to stay exact."""
    nudged = [x + rational(1, 3**999) if x.ratio[1] > 1 else x for x in point]
    return replay(program, nudged)


def affine_forms(program, _):
    budget = Budget(Limits(), "the test")
    with np.errstate(all="ignore"):
        plan = plan_of(program, no_claim(), budget, [len(program.nodes) - 1])
        found = affine_step(plan, *start_of(plan, plan.start), budget).signals
    lows, highs = np.nan_to_num(found.low[0], nan=-1e300), np.nan_to_num(found.high[0], nan=1e300)
    return [tuple(End(binary_value(end)) for end in ends) for ends in zip(lows, highs, strict=True)]


ON_BOXES = [boxes, boxes_on_exact_ends, checker, checker_in_floats]
ON_POINTS = [exact, fixed_point, balls, symbolic, smt, replay, replay_on_balls]
INTERPRETERS = [*ON_POINTS, affine_forms, *ON_BOXES]
REFUSED = {
    exact: {nonlinear.Tanh},
    smt: {nonlinear.Tanh},
    symbolic: {nonlinear.Inverse, nonlinear.Floor, nonlinear.Tanh},
}


def kinds(parent=Operation):
    children = [each for each in parent.__subclasses__() if each.__module__.startswith("oneann.")]
    return {kind for child in children for kind in kinds(child)} or {parent}


def test_every_operation_has_all_its_rules_and_a_meaning_here():
    assert kinds() == set(map(type, MEANINGS))
    for kind, name in product(kinds(), dir(Operation)):
        assert not getattr(getattr(kind, name), "__isabstractmethod__", False), (kind, name)


def holding(intervals, value):
    """Python's tanh is a float, and a little off."""
    slack = rational(int(isinstance(value, float) and value != 0), 10**15)
    value = rational(Fraction(value))
    return [(a, b) for a, b in intervals if a <= End(value + slack) and End(value - slack) <= b]


def named(operation):
    return type(operation).__name__


@pytest.mark.parametrize("interpreter", INTERPRETERS)
@pytest.mark.parametrize("operation", MEANINGS, ids=named)
def test_the_value_at_a_point(operation, interpreter):
    is_rough = isinstance(operation, nonlinear.Tanh) and interpreter in set(ON_BOXES) - {checker}
    for x, y in POINTS:
        found = interpreter(program_of(operation, x, y), [rational(x), rational(y)])
        if found is None:
            assert type(operation) in REFUSED[interpreter]
            continue
        [(low, high), *_] = holding(found, MEANINGS[operation](x, y))
        if not (isinstance(operation, nonlinear.Inverse) and x == 0):
            assert (high - low).point <= (abs(x) > 0 if is_rough else 1e-12), (x, y)


@pytest.mark.parametrize("interpreter", [*ON_BOXES, affine_forms])
@pytest.mark.parametrize("operation", MEANINGS, ids=named)
def test_the_values_on_a_box(operation, interpreter):
    for x, y in POINTS:
        found = interpreter(program_of(operation, x, y, reach=HALF), None)
        for dx, dy in product([-HALF, -THIRD, 0, THIRD, HALF], repeat=2):
            assert holding(found, MEANINGS[operation](x + dx, y + dy)), (x, y, dx, dy)


@pytest.mark.parametrize("operation", [nonlinear.Floor((X,)), nonlinear.Tanh((X,))], ids=named)
def test_the_rules_for_floor_and_tanh_in_each_engine(operation, engine):
    expected = {
        nonlinear.Floor: [(-3, -2), (-1, 0), (0, 1)],
        nonlinear.Tanh: [(-1, 0), (-1, 1), (0, 1)],
    }
    for x, ends in zip([-2, 0, HALF], expected[type(operation)], strict=True):
        assert boxes(program_of(operation, x, 1, reach=HALF), None) == [list(ends)]


@pytest.mark.parametrize("interpreter", [replay, *ON_BOXES])
def test_an_unknown_operation_is_refused(interpreter):
    class Sine(nonlinear.Function):
        pass

    with pytest.raises(LimitError, match="no rule for Sine"):
        interpreter(program_of(Sine((X,)), 1, 1), [ONE, ONE])


@pytest.mark.parametrize("seed", range(10))
def test_a_wide_layer_in_balls_holds_its_exact_values(seed):
    """Some rows read only exact values, and some an operand that is no column of the matrix."""
    random, size = np.random.default_rng(seed), 12
    weights = random.integers(1, 9, (size, size)) * (random.random((size, size)) < 0.9)
    weights[:3, 0] = weights[2:, -1] = 0
    keys = {"inputs": {"x": [0]}, "state": {"s": [0] * size}, "constants": {"W": weights}}
    program = Model(step="s = W @ s/7 - 1/3", **keys).program
    assert any(stratum.rests for stratum in ball_runs._strata(program))
    point = [rational(int(x), 3) for x in random.integers(-9, 9, size)]
    found = ball_runs._BallStep(program, 64).step([ball(point[0]), *point[1:]], (0,))
    for value, true in zip(found, program.step(point, (0,)), strict=True):
        low, high = (End(value),) * 2 if isinstance(value, Real) else ends_of(value)
        assert low <= End(true) <= high and (high - low).point < 1e-12
    assert [isinstance(x, Real) for x in program.after(found)] == (weights[:, 0] == 0).tolist()
