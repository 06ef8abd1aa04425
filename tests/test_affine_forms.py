"""Affine forms hold every exact value, whatever their floats round to."""

from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest
from flint import arb

import oneann
from generators import use_its_error
from oneann.domains.affine import forms, modes
from oneann.domains.affine.cover import _Zonotopes
from oneann.domains.affine.plan import _ends, _regions, matrix_of, plan_of
from oneann.domains.affine.set_steps import (
    Sets,
    _may_meet,
    _tidied,
    _within,
    start_of,
    step,
    with_fewer_symbols,
)
from oneann.machines.claims.monitor import no_claim
from oneann.machines.programs.linear import constant
from oneann.machines.programs.operations import nonlinear
from oneann.machines.programs.operations.rules import Curve
from oneann.numbers import tanh
from oneann.numbers.balls import precision
from oneann.numbers.intervals import ABOVE, BELOW, Cut
from oneann.numbers.real import rational
from oneann.support.limits import Budget, Limits
from random_models import arithmetic_spec, model_of, random_spec, random_word, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


exactly = np.vectorize(Fraction, otypes=[object])


def budget():
    return Budget(Limits(max_steps=10**7), "the test")


def holds(found, form, row, value, symbols=()):
    """The first symbols have these values, and the others any."""
    terms = list(map(Fraction, found.terms[form, row].tolist()))
    known = terms[0] + sum(t * s for t, s in zip(terms[1:], symbols, strict=False))
    free = sum(map(abs, terms[1 + len(symbols) :])) + Fraction(found.rest[form, row])
    return abs(value - known) <= free and found.low[form, row] <= value <= found.high[form, row]


def check_run(spec, word, slack=0):
    """Each step has a row that holds every variable, with the inputs' symbols at their values."""
    model = model_of(spec)
    program = model.program
    plan = plan_of(program, no_claim(), budget(), [program.signals[x] for x in spec["state"]])
    (sets, parameters), symbols = start_of(plan, plan.start), []
    for letter, values in zip(model.letters(word), run(spec, word), strict=True):
        read = [reader.at(letter).as_fraction() for reader in plan.pieces.leaves.ranged]
        ranges = zip(read, plan.inputs.centre[:, 0], plan.inputs.rest[:, 0], strict=True)
        symbols[:0] = [(x - Fraction(c)) / Fraction(r) if r else 0 for x, c, r in ranges]
        stepped = step(plan, with_fewer_symbols(sets, 6), parameters, budget())
        if not np.isfinite(stepped.signals.radius).all():  # a divisor may be 0
            return
        found = stepped.signals
        found = found._replace(
            low=found.low - slack, high=found.high + slack, rest=found.rest + slack
        )
        exact = [Fraction(values[name]) for name in spec["state"]]
        kept = [
            row
            for row in range(len(stepped.sources))
            if all(holds(found, i, row, x, symbols) for i, x in enumerate(exact))
            and all(plan.letters[plan.pieces.leaves.levels.index(at), stepped.letters[row]]
                for at in enumerate(letter) if at in plan.pieces.leaves.levels)
        ]  # fmt: skip
        assert kept, (word, exact)
        sets = stepped.sets.rows(np.array(kept[:64]))


@pytest.mark.parametrize("is_relaxed", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_exact_runs_stay_inside_the_sets(seed, is_relaxed, monkeypatch):
    if is_relaxed:
        monkeypatch.setattr(modes, "_MOST_COMPARISONS", -1)
    spec = random_spec(seed, real_input=seed % 2 == 0)
    check_run(spec, random_word(spec, Random(seed), 7))


@pytest.mark.parametrize("seed", range(20))
def test_runs_with_whole_numbers_products_and_tanh_stay_inside(seed):
    spec = arithmetic_spec(seed)
    spec["inputs"]["x"] = [Fraction(level, 2) for level in (7, 8, 11)]  # x + u is never 0
    try:
        list(run(spec, word := random_word(spec, Random(seed), 4)))
    except ZeroDivisionError:
        word = word[:1]
    check_run(spec, word, slack=1e-14 * (seed % 2))  # the naive tanh is a float


@pytest.mark.parametrize("scale", [0, -90, 90])
@pytest.mark.parametrize("word", ["1,1,1,1", "0,1,1/3,1", "1/3,1/3,0,1"])
def test_ties_and_tiny_and_huge_weights(scale, word):
    size, third = Fraction(10) ** scale, Fraction(1, 3)
    limited = ("clip", ("+", "v", ("*", size, "x")), third * size, 2 * size)
    spec = {
        "inputs": {"x": (Fraction(0), Fraction(1))},
        "state": {"u": Fraction(0), "v": Fraction(0), "w": Fraction(0)},
        "constants": {},
        "step": [
            ("=", "u", limited),
            ("=", "w", ("if", ("==", "u", third * size), ("/", "u", size), ("*", third, "w"))),
            ("=", "v", ("if", (">", "x", third), "u", ("-", "v", "u"))),
        ],
        "output": (">", "w", Fraction(0)),
    }
    check_run(spec, word.split(","))


def test_an_overflow_leaves_no_row_empty():
    """The sum of this box's ends is too large for a float, and an empty row would be dropped."""
    x = forms.of_box(np.array([[1e308]]), np.array([[1.1e308]]))
    small = forms.mapped(np.array([[1e-100]]), x)
    assert small.low[0, 0] <= 1.05e208 <= small.high[0, 0]


def random_forms(random, count, width):
    """With no symbols, only a bound on the rounding can make a result hold the exact one."""
    terms = random.normal(size=(count, 30, width)) * 10.0 ** random.integers(-3, 3, (count, 30, 1))
    zero = np.zeros((count, 30))
    found = forms.bounded(terms, zero, zero - np.inf, zero + np.inf)
    return found if width > 1 else found._replace(low=found.centre, high=found.centre)


def at(found, symbols):
    """The exact values, by form and row."""
    weights = [1, *symbols]
    return np.array(
        [
            [sum(map(lambda t, w: Fraction(t) * w, row, weights)) for row in rows]
            for rows in found.terms
        ]
    )


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(
    "rule", ["mapped", "product", "inverse", "relu", "floor", "slope", "offset", "blend", "cut"]
)
def test_each_rule_bounds_its_rounding(rule, width):
    random = np.random.default_rng(width)
    x, y = random_forms(random, 4, width), random_forms(random, 4, width)
    weights = np.array(
        [[Fraction(int(n), 7) for n in row] for row in random.integers(-9, 9, (4, 4))]
    )
    for symbols in product([-1, Fraction(1, 3), 1], repeat=width - 1):
        a, b = at(x, symbols), at(y, symbols)
        found, exact = {
            "mapped": lambda a, b: (forms.mapped(weights.astype(float), x), weights @ a),
            "product": lambda a, b: (forms.product(x, y), a * b),
            "inverse": lambda a, b: (forms.along(nonlinear._INVERSE, x), 1 / a),
            "relu": lambda a, b: (forms.along(modes._RELU, x), np.maximum(a, 0)),
            "floor": lambda a, b: (forms.along(nonlinear.FLOOR, x), a // 1),
            "slope": lambda a, b: (forms.along(line(0.3, 0), x), a * Fraction(0.3)),
            "offset": lambda a, b: (forms.along(line(1, 1e9), x), a + 10**9),
            "blend": lambda a, b: (forms.of_box(*forms.blend(x, y, x)), (1 - a) * b + a * a),
            "cut": lambda a, b: (forms.cut(narrowed(x, a), 0, np.ones(30, bool)), a),
        }[rule](a, b)
        finite = np.argwhere(np.isfinite(found.radius))
        assert len(finite) > 10
        assert all(holds(found, i, row, exact[i, row], symbols) for i, row in finite)


def line(slope, offset):
    bounds = slope, offset, offset, -np.inf, np.inf
    return Curve(None, lambda low, _: [np.full_like(low, each) for each in bounds])


def narrowed(x, exact):
    """The first form is known to be within a float of its value."""
    low, high, near = x.low.copy(), x.high.copy(), exact[0].astype(float)
    low[0], high[0] = np.nextafter(near, -np.inf), np.nextafter(near, np.inf)
    return x._replace(low=low, high=high)


def test_tanh_in_floats_at_its_worst_points():
    """Halfway between two points of the table the series is worst, and past 20 it is cut off."""
    halfway = (np.arange(-1281, 1281) + 0.5) / 64
    points = np.concatenate([halfway, np.nextafter(halfway, 0), [0, 1e-300, 19.99, 20.01, 1e300]])
    with precision(200):
        for x, y in zip(points.tolist(), tanh.float_tanh(points).tolist(), strict=True):
            assert abs(arb(x).tanh() - y) < tanh.TANH_ERROR, x


@pytest.mark.parametrize("share", [0, -0.9, 0.9, None])
@pytest.mark.parametrize("width", [0, 1e-15, 1e-7, 2e-6, 1e-3, 0.5, 5, 100, 1e9])
def test_the_line_of_tanh_holds_it(width, share, monkeypatch):
    """The gap is extreme at the ends, and where tanh has the line's slope."""
    use_its_error(monkeypatch, nonlinear, "float_tanh", share)
    low = np.random.default_rng(0).normal(size=60) * np.repeat([0.01, 1, 12], 20) - width / 2
    line = nonlinear.TANH.line(low, high := low + width)
    with precision(200):
        for a, b, (slope, least, most, lowest, highest) in zip(
            low, high, np.array(line).T, strict=True
        ):
            peak = (1 - arb(slope)).sqrt().atanh().mid() if slope else arb(a)
            for x in (x for x in (arb(a), arb(b), peak, -peak) if a <= x <= b):
                assert least <= x.tanh() - arb(slope) * x <= most, (a, b)
                assert not (x.tanh() < lowest or x.tanh() > highest)
            assert most - least <= min(0.1 * width**2, 2) + 1e-13 * (1 + abs(a) + abs(b))


@pytest.mark.parametrize("x", [-40, -1, Fraction(-1, 10**30), 0, Fraction(1, 3), 20, 900])
def test_the_sigmoid_in_a_run_is_flints(x):
    model = oneann.Model(inputs={"x": [x]}, step="y = sigmoid(x)")
    [value] = model.signals([[x]], ["y"]).columns["y"]
    with precision(300):
        exact = 1 / (1 + (-arb(x.numerator) / x.denominator).exp())
        assert abs(arb(str(value)) / exact - 1) < 1e-16


def point(*values):
    return forms.of_box(*np.array([values, values], float)[:, :, None])


@pytest.mark.parametrize(
    ("a", "b"), [(0.1, 0.7), (1e-200, 1e-200), (1e-200, -1e-200), (0.3, 1e-320), (1e120, 1e-320)]
)
def test_a_product_that_is_rounded_or_underflows(a, b):
    x, y, exact = point(a), point(b), Fraction(a) * Fraction(b)
    for found in forms.product(x, y), forms.product(y, x), forms.mapped(np.array([[a]]), y):
        assert holds(found, 0, 0, exact)
    assert holds(forms.along(line(a, 0), y), 0, 0, exact)
    assert holds(forms.of_box(*forms.blend(x, point(0), y)), 0, 0, exact)


def test_a_weight_that_underflows_is_not_taken_for_0():
    found = forms.mapped(np.zeros((1, 1)), forms.of_box(*np.full((2, 1, 1), 1e300)))
    assert holds(found, 0, 0, Fraction(1e300) / 10**330)


@pytest.mark.parametrize("other", [(1e9, 0, 0.3), (0, 0, 1e-320), (0, 0, 0.3)])
@pytest.mark.parametrize("symbols", [(1, 1), (0, Fraction(1, 4))])
def test_a_cut_bounds_the_rounding_of_the_other_forms(other, symbols):
    x = forms.bounded(np.array([[[79, 66, 74]], [other]]), np.zeros((2, 1)), -np.inf, np.inf)
    [tested], [value] = at(x, symbols)
    x.low[0] = x.high[0] = tested
    assert holds(forms.cut(x, 0, np.ones(1, bool)), 1, 0, value, symbols)


@pytest.mark.parametrize(
    ("weights", "values"),
    [([1] * 4001, [1, *[2**-54] * 4000]), ([1e120 / 3, -1e120 / 7], [3 * 5e-324, 7 * 5e-324])],
)
def test_a_sum_whose_terms_are_lost_or_cancel(weights, values):
    found = forms.mapped(np.array([weights], float), point(*values))
    assert holds(found, 0, 0, exactly(weights) @ exactly(values))


def test_ends_and_rests_are_rounded_outwards():
    random, rest = np.random.default_rng(0), np.zeros((1, 100))
    terms = random.normal(size=(1, 100, 9))
    terms[:, :, 0] *= 10.0 ** random.integers(-3, 12, 100)
    x = forms.bounded(terms, rest, rest - np.inf, rest + np.inf)
    plan = plan_of(oneann.Model(inputs={"x": [0]}, step="y = x").program, no_claim(), budget())
    fewer = with_fewer_symbols(Sets(x, 1, rest[0]), 0).forms
    box = forms.of_box(x.low, x.high)
    for row, (centre, *own) in enumerate(exactly(terms[0])):
        for sign, end in (-1, x.low), (1, x.high):
            assert holds(box, 0, row, Fraction(end[0, row]))
            for found in x, fewer, _tidied(plan, x, 1, 9):
                assert holds(found, 0, row, centre + sign * sum(map(abs, own)))


def test_a_form_that_gives_way_to_its_interval_keeps_a_radius_that_rounds_outwards():
    random = np.random.default_rng(0)
    middle = random.normal(size=(1, 200)) * 10.0 ** random.integers(-9, 6, 200)
    terms = np.stack([middle, 1e9 + 0 * middle], axis=2)
    x = forms._tightened(terms, 0 * middle, middle - 0.3, middle + 0.3)
    centre, rest = exactly(x.centre), exactly(x.rest)
    assert not x.terms[:, :, 1].any() and (exactly(x.size) >= abs(centre) + rest).all()


def test_an_open_strip_does_not_meet_its_ends():
    strip = _regions([{0: (Cut(-rational(1, 2), ABOVE), Cut(rational(1, 2), BELOW))}], 1)
    ends = point(-0.5, 0.5, 0.25)
    assert _may_meet(forms.Forms(*(x.swapaxes(0, 1) for x in ends)), strip).tolist() == [[0, 0, 1]]


def test_the_secant_of_relu_holds_its_ends():
    ends = np.random.default_rng(0).random((2, 100)) * [[-1], [1]]
    slope, _, most, *_ = map(exactly, modes._RELU.line(*ends))
    assert (np.maximum(exactly(ends), 0) - slope * exactly(ends) <= most).all()


@pytest.mark.parametrize("value", [Fraction(1, 3), 10**15 + Fraction(1, 3)])
def test_a_discrete_variable_keeps_its_value(value):
    model = oneann.Model(inputs={"x": [0, 1]}, state={"v": Fraction(1, 3)}, step="v = v + x")
    plan = plan_of(model.program, no_claim(), budget(), [model.program.signals["v"]])
    for exact in (value + k * value // 7 for k in range(40)):
        near = np.array([[float(exact)]])
        x = forms.of_box(*np.nextafter(near, [[[-np.inf]], [[np.inf]]]))
        assert holds(_tidied(plan, x, 0, 0), 0, 0, exact)


@pytest.mark.parametrize("end", [rational(1, 2), rational(1, 10), rational(1, 3)])
def test_a_start_or_an_open_strip_keeps_all_up_to_its_ends(end):
    strip, box = _regions([{0: (Cut(-end, ABOVE), Cut(end, BELOW))}], 1), _ends([(-end, end)])
    found, _ = _within(forms.of_box(*box[:, :, None]), np.zeros(1), strip, 0, budget())
    assert holds(found, 0, 0, end.as_fraction()) and holds(found, 0, 0, -end.as_fraction())


def test_only_a_small_weight_may_be_out_of_range():
    with pytest.raises(oneann.LimitError):
        matrix_of([constant(rational(10**400))])


def test_what_a_cover_leaves_over_holds_the_rounding_of_its_shares():
    random, rest = np.random.default_rng(0), np.zeros((2, 100))
    columns, terms = np.array([[1], [0.7]]), np.zeros((2, 100, 2))
    terms[:, :, 1] = columns * random.random(100)
    x = forms.bounded(terms, rest, rest - np.inf, rest + np.inf)
    plan = plan_of(oneann.Model(inputs={"x": [0]}, step="y = x").program, no_claim(), budget())
    _, high = _Zonotopes(plan, 0, 8, budget())._left_over(Sets(x, 2, rest[0]), columns)
    across = np.array([Fraction(0.7), -1])  # the column adds nothing in this direction
    assert (abs(across @ exactly(terms[:, :, 1])) <= abs(across) @ exactly(high)).all()
