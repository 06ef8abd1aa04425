"""The bounds on rounding errors, against exact arithmetic on awkward numbers."""

from fractions import Fraction
from itertools import product
from math import inf, isfinite, isqrt, nextafter, ulp
from random import Random
from typing import NamedTuple

import numpy as np
import pytest
from flint import arb

import oneann
from oneann.automata.languages.batches import Batch
from oneann.checker.covering import Axis
from oneann.checker.end_arithmetic import Exact, Floats, ball_around, float_above
from oneann.checker.grains import grains
from oneann.checker.interval_step import IntervalStep
from oneann.domains.boxes import input_paths as paths
from oneann.domains.boxes.code import encode
from oneann.domains.boxes.grid import Precision, grid_of, rounded_up
from oneann.domains.boxes.reaching_kernels import _take_part
from oneann.domains.boxes.short_fractions import short_product
from oneann.domains.boxes.simplex import new_tableau
from oneann.domains.boxes.stepping import carry_back, confine, step, to_multiples
from oneann.domains.boxes.watched import watched_of
from oneann.machines.claims.monitor import no_claim
from oneann.machines.programs.fixed_point import FixedPoint
from oneann.machines.programs.operations import nonlinear, piecewise
from oneann.machines.programs.program import Before, Program, Range, Variable
from oneann.machines.registers.register_runs import Runner
from oneann.machines.registers.side_by_side import OPEN, run_register
from oneann.numbers.balls import precision
from oneann.numbers.ends import End, as_end
from oneann.numbers.floats import SMALLEST
from oneann.numbers.real import ONE, ZERO, binary_value, rational
from oneann.numbers.tanh import TANH_ERROR, float_tanh, scaled_tanh
from oneann.support.kernels import kernel

ARITIES = {piecewise.Sum: 3, nonlinear.Product: 2, nonlinear.Inverse: 1, nonlinear.Floor: 1}
ROOT_2 = oneann.number("sqrt(2)")


def awkward_float(random):
    """Short fractions, their neighbours, and the extremes that a box may hold."""
    short = random.randint(1, 40) / random.choice([1, 3, 7, 10, 10, 100, 10**9])
    return random.choice([1, -1]) * random.choice(
        [
            *(short, short, short, random.random(), random.random()),
            *(nextafter(short, 0), nextafter(short, inf), short * 10**5, 0.0, 1.0),
            *(SMALLEST * (1 + short), 1.7e308 / (1 + short), 2.0**60 * short),
        ]
    )


def awkward_interval(random):
    low, high = sorted(awkward_float(random) for _ in "ab")
    return random.choice(
        [(low, high), (low, high), (low, low), (low, low), (-inf, high), (low, inf)]
    )


def one_operation(kind, random):
    """Its operands are variables, some of them whole multiples of a fraction."""
    operands = tuple(range(random.randint(1, 3) if kind is piecewise.Sum else ARITIES[kind]))
    numbers = [ONE, -ONE, rational(1, 10), rational(-7, 10)]
    if random.random() < 0.5:
        numbers += [rational(1, 3), rational(10**9 + 1, 10**9), rational(5, 65_521), ROOT_2]
    weights = tuple(random.choices(numbers, k=len(operands)))
    own = (weights, random.choice([ZERO, *numbers])) if kind is piecewise.Sum else ()
    starts = [Range(ZERO, ONE)] * 6 + [rational(1, d) for d in (1, 10, 7, 1_000_003)]
    variables = tuple(Variable("v", random.choice(starts), i) for i in operands)
    return Program(
        (), variables, (*map(Before, operands), kind(operands, *own)), {}, {}, None, False
    )


@kernel(cost=lambda *_: 0)
def there_and_back(code, frames, resume, cut, low, high):
    """The first frame is stepped, and the second is a copy whose last node is then confined."""
    size = 2 * len(code.kinds)
    for i in range(code.given):
        frames[2 * i], frames[2 * i + 1] = to_multiples(code, i, frames[2 * i], frames[2 * i + 1])
    step(code, frames, resume, cut)
    for i in range(size):
        frames[size + i] = frames[i]
    is_possible = confine(code, frames, size, cut, code.given, low, high)
    return carry_back(code, frames, size, cut, code.given) and is_possible


def by_the_checker(program, box, bound, arithmetic):
    """The frame of a step, and that frame once it is cut. Each is left out if it is empty."""
    stepper = IntervalStep(list(program.nodes), grains(program), arithmetic, lambda _: None)
    box, bound = (np.array(x, arithmetic.dtype)[..., None] for x in (box, bound))
    with arithmetic.guarded():
        [(frames, _)] = stepper.frames(box)
        cut = frames.copy()
        alive = stepper.cut(cut, [(len(box), bound)], set())
    return [x[..., 0].tolist() for x in (frames, cut[..., alive]) if x.size]


def exactly(ends, meaning):
    return [[meaning(end) if isfinite(end) else end for end in pair] for pair in ends]


def holds(outer, inner):
    return all(a <= c and d <= b for (a, b), (c, d) in zip(outer, inner, strict=True))


def cases(kind, count):
    random = Random(0)
    for _ in range(count // 10):
        program = one_operation(kind, random)
        encoding = encode(program, range(len(program.nodes)))
        for _ in range(10):
            box = [awkward_interval(random) for _ in program.variables]
            yield program, encoding, box, awkward_interval(random)


@pytest.mark.parametrize("kind", ARITIES)
def test_the_float_step_holds_the_exact_one(kind, engine):
    compared = 0
    for program, encoding, box, bound in cases(kind, 2000 if kind is piecewise.Sum else 800):
        size = len(program.nodes)
        frames, resume, cut = np.zeros((2, size, 2)), np.zeros(3, np.int64), np.zeros(size, bool)
        frames[0, :-1] = box
        *ends, limits = exactly([*box, bound], encoding.exact_end)
        if expected := by_the_checker(program, ends, limits, Exact()):
            is_possible = there_and_back(encoding.code, frames.ravel(), resume, cut, *bound)
            assert is_possible or len(expected) == 1
            for frame, exact in zip(frames.tolist(), expected, strict=False):
                assert holds(exactly(frame, encoding.exact_end), exact), (program.nodes, box, bound)
                assert all(x == 0 or abs(x) > SMALLEST / 2 for pair in frame for x in pair)
            compared += len(expected) == 2
    assert compared > 50


@pytest.mark.parametrize(
    ("weights", "point"),
    [([ONE] * 40, [1.0] + [2.0**-53] * 39), ([ONE, rational(1, 65_521)], [1000.0, 1e-9])],
    ids=["each term is lost", "it only seems short"],
)
def test_the_float_step_of_a_sum_with_small_terms(weights, point, engine):
    operands = tuple(range(len(point)))
    variables = tuple(Variable("v", Range(ZERO, ONE), i) for i in operands)
    nodes = *map(Before, operands), piecewise.Sum(operands, tuple(weights), ZERO)
    program = Program((), variables, nodes, {}, {}, None, False)
    encoding, frames = encode(program, [len(point)]), np.zeros((2, len(nodes), 2))
    frames[0, :-1] = np.array(point)[:, None]
    scratch = np.zeros(3, np.int64), np.zeros(len(nodes), bool)
    there_and_back(encoding.code, frames.ravel(), *scratch, -inf, inf)
    low, high = map(encoding.exact_end, frames[0, -1].tolist())
    assert low <= End(program.step([encoding.exact_end(x).point for x in point], ())[-1]) <= high


def test_the_checkers_floats_allow_for_a_weight_that_is_rounded():
    weight, points = 1 + rational(127, 2**60) + rational(1, 32), np.linspace(1.3, 1.45, 300)
    _, highs = Floats().scaled(np.array([points, points]), weight)
    assert all(weight * binary_value(x) <= y for x, y in zip(points, highs.tolist(), strict=True))


@pytest.mark.parametrize("kind", ARITIES)
def test_the_checkers_floats_hold_its_exact_ends_or_refuse(kind):
    compared = 0
    for program, _, box, bound in cases(kind, 500):
        *ends, limits = exactly([*box, bound], as_end)
        expected = by_the_checker(program, ends, limits, Exact())
        try:
            found = by_the_checker(program, box, bound, Floats())
        except FloatingPointError:
            continue
        assert len(found) >= len(expected)
        assert all(holds(exactly(a, as_end), b) for a, b in zip(found, expected, strict=False))
        compared += len(expected)
    assert compared > 200


@pytest.mark.parametrize("factor", [rational(1, 10**320), rational(10**320), rational(1, 10**200)])
def test_the_checkers_floats_refuse_to_underflow_or_overflow(factor):
    with pytest.raises(FloatingPointError), Floats().guarded():
        Floats().scaled(
            np.array([[1e-200], [1e100]]) if factor > 1e-300 else np.full((2, 1), 1e99), factor
        )


def near_floats():
    random = Random(1)
    for _ in range(300):
        value = binary_value(awkward_float(random) % 1000 or 1.0)
        yield from (value * (1 + rational(k, 2**55)) for k in (-3, -1, 0, 1, 3))
        yield from (value * ROOT_2, rational(random.randint(-(10**17), 10**17), 10**9))


def test_a_number_lies_within_its_floats():
    encoding = encode(one_operation(nonlinear.Floor, Random(0)), [0])
    for number in near_floats():
        if abs(number) > SMALLEST * 2:
            low, high = map(encoding.exact_end, encoding.enclosure(number, number))
            assert low <= End(number) <= high
        for end in (End(number, side) for side in (-1, 0, 1)):
            assert as_end(nextafter(float_above(end), -inf)) < end <= as_end(float_above(end))


def test_an_irrational_beside_a_short_fraction_lies_within_its_floats():
    """The fraction is all but halfway between two floats, so the two may round apart."""
    encoding = encode(one_operation(nonlinear.Floor, Random(0)), [0])
    almost_0 = ROOT_2 - rational(isqrt(2 * 4**200), 2**200)  # it spoils the number's estimate
    for short in (Fraction(k, int(encoding.code.scale)) for k in range(1, 5000)):
        if abs(short - Fraction(float(short))) > 0.499 * ulp(short):
            for side, sign, bits in product([1, -1], [1, -1], range(40, 50)):
                number = side * (rational(*short.as_integer_ratio()) + sign * 2**bits * almost_0)
                low, high = map(encoding.exact_end, encoding.enclosure(number, number))
                assert low <= End(number) <= high


@pytest.mark.parametrize("number", [rational(1, 10**130), rational(10**130)])
def test_boxes_refuse_a_number_whose_products_could_underflow(number):
    with pytest.raises(oneann.LimitError, match="too large or too small"):
        encode(one_operation(nonlinear.Floor, Random(0)), [0]).enclosure(number, number)


def test_floats_and_exact_ends_fall_in_the_same_cells():
    ends = [End(number) for number in list(near_floats())[:70]]
    axis = Axis((end, end) for end in ends)
    floats = [nextafter(float_above(end), to) for end in ends for to in (-inf, inf)]
    floats += map(float_above, ends)
    exact = np.array([list(map(as_end, floats))] * 2, object)
    assert (axis.cells(np.array([floats] * 2)) == axis.cells(exact)).all()


def test_a_product_is_not_short_for_being_nearly_so():
    assert np.isnan(short_product(1e9, 1.000000001, 0.999999999))
    assert np.isnan(short_product(1e9, nextafter(0.5, 1), 2.0))
    assert np.isnan(short_product(2.0**32, 2.0**15, 2.0**15))


def a_grid(low, high, fineness, exact=False):
    program = oneann.Model(step="v = v/2 + x", inputs={"x": [0, 1]}, state={"v": 0}).program
    system = watched_of(program, no_claim(), program.befores, exact)
    return grid_of(system, Precision(fineness, 3), np.array([low, high]))


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("low", "high"),
    [(0, 1), (-1.2e308, 0), (1e308, 1.5e308), (0, 4 * SMALLEST), (-3e-110, 7e-110), (0, inf)],
)
def test_no_line_of_a_grid_overflows_or_is_too_small(low, high, exact):
    grid = a_grid(low, high, 30, exact)
    assert (grid.last_cells[0] > 0) == (high == 1)
    for cell in range(1, grid.last_cells[0] + 1):
        line = abs(grid.origins[0] + grid.widths[0] * cell)
        assert line == 0 or (line < inf and (line.point if exact else line) >= SMALLEST)


def test_a_growing_end_is_never_rounded_down():
    grid = a_grid(0, 1, 1)
    for whole, toward in product(range(1, 999), [0, inf]):
        end = nextafter(whole / 7000, toward) if whole % 2 else nextafter(whole / 1000, toward)
        assert rounded_up(grid, 0, end, 0.0, 1) >= end
    for end in 1e-100, nextafter(-inf, 0):  # a quotient that underflows, and a sum that overflows
        assert rounded_up(grid, 0, end, -1e300, 1) >= end


class Scratch(NamedTuple):
    """The fields of a search's tables that the helpers below use."""

    key: np.ndarray = np.zeros(2, np.int64)
    cells: np.ndarray = np.array([0, 89])
    part: np.ndarray = np.zeros(2)
    ends: np.ndarray = np.zeros(2)


@kernel(cost=lambda *_: 0)
def parts_touch(grid, boxes, image):
    high = image[0]
    for cell in range(grid.last_cells[0] + 1):
        boxes.key[1] = cell
        if not _take_part(grid, boxes, image) or boxes.part[0] != high:
            return False
        high = boxes.part[1]
    return high == image[1]


def test_no_value_falls_between_the_parts_of_a_box(engine):
    assert parts_touch(a_grid(0, 1, 30), Scratch(), np.array([-5.0, 5.0]))


def test_a_cut_keeps_the_least_positive_value():
    """The box ends at the float of that value, which is above it."""
    least, nodes = rational(1, 1_000_001), (Before(0), piecewise.Test((0,), True))
    encoding = encode(Program((), (Variable("v", least, 0),), nodes, {}, {}, None, False), [1])
    frames = np.array([0, float(least), 0, 0, 0, 0, 0, 0])
    assert binary_value(frames[1]) > least
    assert step(encoding.code, frames, np.zeros(2, np.int64), np.zeros(2, bool)) == 2
    assert encoding.exact_end(frames[4]) <= End(least)


def a_path(size):
    """Room for three forms in so many inputs, the first of which is node 0."""
    forms, conditions, none = np.zeros(3 * (size + 2)), np.zeros(2 * (size + 2)), np.zeros(0)
    return paths._Space(np.array([0]), forms, conditions, *[none] * 3, new_tableau(1, size))


@kernel(cost=lambda *_: 0)
def path_forms(code, letters, space, weight):
    """The input, the input as a mere interval, and a multiple of that added to the third form."""
    paths._read(code, letters, 0, space, 0)
    paths._set(space.forms, 3, 3, letters.ends[0], letters.ends[1])
    paths._add(space.forms, 6, weight, space.forms, 3, 3)


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_the_forms_of_a_path_hold_its_values(scale, engine):
    program = oneann.Model(step="v = x", inputs={"x": {"from": 0, "to": 1}}).program
    code, space = encode(program, [program.signals["v"]]).code, a_path(1)
    for low, high, weight, error in np.random.default_rng(0).normal(size=(100, 4)) * scale:
        ends = np.sort([low, high])
        space.forms[6:] = start = 0, high * scale * (error > 0), 100 * abs(error) * scale
        path_forms(code, Scratch(ends=ends), space, weight)
        read, interval, total = np.vectorize(Fraction)(space.forms.reshape(3, 3))
        for sign, x in zip([-1, 1], map(Fraction, ends), strict=True):
            assert abs(x - read[1] - sign * read[0]) <= read[2]
            assert abs(x - interval[1]) <= interval[2]
            gap = Fraction(start[1]) + Fraction(weight) * x - total[1]
            assert abs(gap) + Fraction(start[2]) <= total[2]


@kernel(cost=lambda *_: 0)
def is_refuted(space, counters):
    return paths._are_refuted(space, 1, 0.0, counters)


@pytest.mark.parametrize("form", [[1, *[2**-53] * 100, -1 - 100 * 2**-53, 0], [0.5, -1, 0.5]])
def test_a_path_that_only_a_corner_takes_is_not_refuted(form, engine):
    space, counters = a_path(len(form) - 2), np.zeros(paths.WORK + 1, np.int64)
    space.conditions[: len(form)] = form
    assert not is_refuted(space, counters)
    space.conditions[len(form) - 2] -= 1e-9
    assert is_refuted(space, counters)


@pytest.mark.parametrize("kind", ARITIES)
def test_fixed_point_holds_the_exact_value(kind):
    random = Random(2)
    for _ in range(200):
        program = one_operation(kind, random)
        fixed, scale = FixedPoint(program), random.choice([1, 10**6])
        wholes = [random.randint(-fixed.unit, fixed.unit) * scale for _ in program.variables]
        values = [rational(x, fixed.unit) + random.choice([0, 0, ROOT_2 / 3]) for x in wholes]
        found = fixed.step(list(map(fixed.ends, values)), ())
        for (low, high), value in zip(found, program.step(values, ()), strict=True):
            assert low <= value * fixed.unit <= high


def test_tanh_is_within_its_errors():
    points = np.random.default_rng(0).normal(0, 3, 500)
    with precision(300):
        for x, estimate in zip(points.tolist(), float_tanh(points).tolist(), strict=True):
            true, whole = arb(x).tanh(), round(x * 2**70)
            assert abs(true - estimate) < TANH_ERROR
            low, high = scaled_tanh(whole, whole, 2**70)
            assert low < true * 2**70 < high
            [[low], [high]] = Exact().tanh(np.array([[as_end(x)]] * 2))
            assert ball_around(low.point, 300) < true < ball_around(high.point, 300)
            assert high.point - low.point < 1e-17


def test_the_ball_of_an_irrational_holds_it():
    with precision(1000):
        assert ball_around(ROOT_2, 64).contains(arb(2).sqrt())


@pytest.mark.parametrize(
    ("curve", "function"), [(nonlinear.TANH, arb.tanh), (nonlinear._INVERSE, lambda x: 1 / x)]
)
def test_a_line_bounds_its_curve(curve, function):
    random = np.random.default_rng(1)
    lows = random.uniform(0.1, 3, 300)
    ends = np.sort(
        [lows, lows + 10.0 ** random.integers(-15, 1, 300)] * random.choice([1, -1], 300), 0
    )
    with precision(300):
        for low, high, slope, least, most, *values in np.array(
            [*ends, *curve.line(*ends)]
        ).T.tolist():
            for x in map(arb, np.linspace(low, high, 5).tolist()):
                assert least <= function(x) - slope * x <= most
                assert values[0] <= function(x) <= values[1]


@pytest.mark.parametrize("at_once", [False, True])
def test_a_register_in_floats_decides_no_near_tie(at_once):
    """The threshold is the word's value, or less by far under the last place of a float."""
    random = Random(3)
    for _ in range(20):
        word = [random.choice("013") for _ in range(25)]
        value = sum(int(digit) * Fraction(9, 10) ** k for k, digit in enumerate(word[::-1], 1))
        for gap in 0, -Fraction(1, 10**30):
            language = oneann.CutLanguage("10/9", [0, 1, 3], at_most=value + gap).reverse()
            automaton, letters = oneann.lower(language), language.letter_numbers(word)
            if at_once:
                assert run_register(automaton, Batch.of([letters] * 64))[0] in (OPEN, gap == 0)
            else:
                runner = Runner(automaton.step, 3, max(map(abs, automaton.slopes)))
                assert runner.accepts(letters) == (gap == 0)
