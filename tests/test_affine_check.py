"""The checker of affine evidence holds every exact run, and refuses what is forged."""

import json
import subprocess
import sys
from fractions import Fraction
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest
from flint import arb

import oneann
from generators import use_its_error
from oneann.checker import secants, zonotopes
from oneann.checker.affine_check import _StoredSets
from oneann.checker.affine_step import AffineStep, Rows, _with_fewer_others
from oneann.checker.branches import Branches
from oneann.checker.certificate import Layout, StoredSet
from oneann.checker.float_forms import Sums, range_ends
from oneann.checker.impulse_check import _invariant_bound, response_ranges
from oneann.domains.affine.impulse import Response, _dominating
from oneann.domains.affine.plan import plan_of
from oneann.frontend.claim_text import Claim
from oneann.machines.claims.monitor import no_claim
from oneann.machines.programs.execution import start_values
from oneann.machines.programs.linear import Linear
from oneann.machines.programs.program import Range
from oneann.numbers.balls import precision
from oneann.numbers.real import rational
from oneann.support.limits import Budget, Limits
from random_models import arithmetic_spec, model_of, random_spec, random_word, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SAVED = Path(__file__).parent / "data" / "format3"
exact = np.vectorize(Fraction, otypes=[object])


def budget():
    return Budget(Limits(max_steps=10**7), "the test")


def holds(x, i, row, value, symbols=(), slack=0):
    """The first symbols have these values, and the others any."""
    if not x.low[i, row] - slack <= value <= x.high[i, row] + slack:
        return False
    if not np.isfinite(x.radius[i, row]):
        return True
    terms = list(map(Fraction, x.terms[i, row].tolist()))
    known = Fraction(x.centre[i, row]) + sum(t * s for t, s in zip(terms, symbols, strict=False))
    free = sum(map(abs, terms[len(symbols) :])) + Fraction(x.rest[i, row])
    return abs(value - known) <= free + Fraction(slack)


def check_run(spec, word, is_relaxed, slack=0):
    model = model_of(spec)
    program, names = model.program, list(spec["state"])
    ranged = [name for name, domain in program.inputs if isinstance(domain, Range)]
    apart = [name for name, _ in program.inputs if name not in ranged]
    layout = Layout(program.labels, ranged=ranged, apart=apart, relaxed=is_relaxed)
    step = AffineStep(Branches(program, no_claim(), layout, budget()), no_claim(), budget())
    rows = Rows(zonotopes.boxes(*step.start[..., None]), 0, np.zeros(1, np.int64))
    for values in run(spec, word):
        rows = step.after(rows, np.zeros((2, 0)))
        wanted = [(i, Fraction(values[x])) for i, x in enumerate(program.labels) if x in names]
        kept = [
            row
            for row in range(len(rows.states))
            if all(holds(rows.variables, i, row, x, slack=slack) for i, x in wanted)
        ]
        assert kept, (word, wanted)
        if len(kept) > 200:
            return
        rows = rows.some(np.array(kept))


@pytest.mark.parametrize("is_relaxed", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_exact_runs_stay_inside_the_rows(seed, is_relaxed):
    spec = random_spec(seed, real_input=seed % 2 == 0)
    check_run(spec, random_word(spec, Random(seed), 5), is_relaxed)


@pytest.mark.parametrize("seed", range(16))
def test_runs_with_whole_numbers_products_and_tanh_stay_inside(seed):
    spec = arithmetic_spec(seed)
    spec["inputs"]["x"] = [Fraction(level, 2) for level in (7, 8, 11)]
    try:
        list(run(spec, word := random_word(spec, Random(seed), 3)))
    except ZeroDivisionError:
        word = word[:1]
    check_run(spec, word, seed % 4 < 2, slack=1e-14 * (seed % 2))  # the naive tanh is a float


@pytest.mark.parametrize("width", [0, 1e-17, 1])
@pytest.mark.parametrize("rule", ["sum", "product", "line", "blend", "narrowed"])
def test_each_rule_bounds_its_rounding(rule, width):
    random, rows = np.random.default_rng(0), 30
    centre = random.normal(size=(3, rows)) * 10.0 ** random.integers(-3, 4, (3, rows))
    x = zonotopes.enclosed(centre, random.normal(size=(3, rows, 2)) * width, 0 * centre)
    a, b, c = (x.values(slice(i, i + 1)) for i in range(3))
    weights = np.array([[Fraction(1, 3), Fraction(-7, 10), Fraction(5, 7)]])
    for symbols in product([-1, Fraction(1, 3), 1], repeat=2):
        values = exact(centre) + exact(x.terms) @ symbols
        if rule == "sum":
            floats = weights.astype(float)
            found = zonotopes.weighted(zonotopes.Weights(floats, abs(floats)), x)
            wanted = weights @ values
        elif rule == "product":
            found, wanted = zonotopes.multiplied(a, b), values[:1] * values[1]
        elif rule == "line":
            gap = np.full((2, 1, rows), 0.7)
            found = zonotopes.on_line(a, np.full((1, rows), 0.3), gap, gap * np.nan)
            wanted = Fraction(0.3) * values[:1] + Fraction(0.7)
        elif rule == "blend":
            found = zonotopes.boxes(*zonotopes.between(a, b, c))
            wanted = (1 - values[:1]) * values[1] + values[0] * values[2]
        else:
            near, low, high = values[0].astype(float), x.low.copy(), x.high.copy()
            low[0], high[0] = np.nextafter(near, -np.inf), np.nextafter(near, np.inf)
            found = zonotopes.narrowed(x._replace(low=low, high=high), 0, np.ones(rows, bool))
            wanted = values
        assert all(holds(found, *at, value, symbols) for at, value in np.ndenumerate(wanted))


def test_an_overflow_says_nothing():
    x = zonotopes.boxes(np.array([[1e308], [1e308], [-1.5e308]]), np.full((3, 1), 1.1e308))
    ones = np.ones((1, 3))
    assert zonotopes.weighted(zonotopes.Weights(ones, ones), x).low[0, 0] <= 0.5e308


def point(*values):
    """With no rest, not even that of `boxes`."""
    centre = np.array(values, float)[:, None]
    return zonotopes.Zonotopes(
        centre, centre[..., None] * 0, 0 * centre, centre, centre, 0 * centre
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_an_end_that_overflows_says_nothing(sign):
    found = zonotopes.enclosed(*point(sign * 1e308)[:3], *np.full((2, 1, 1), sign * np.inf))
    assert found.low[0, 0] <= sign * 1e308 <= found.high[0, 0]


@pytest.mark.parametrize(
    ("a", "b"), [(0.1, 0.7), (1e-200, 1e-200), (1e-200, -1e-200), (1e300, 1e-320)]
)
def test_a_product_that_is_rounded_or_underflows(a, b):
    x, y, slope, gap = point(a), point(b), np.array([[a]]), np.zeros((2, 1, 1))
    for found in (
        zonotopes.multiplied(x, y),
        zonotopes.weighted(zonotopes.Weights(slope, slope), y),
        zonotopes.on_line(y, slope, gap, gap * np.nan),
        zonotopes.boxes(*zonotopes.between(x, point(0), y)),
    ):
        assert holds(found, 0, 0, Fraction(a) * Fraction(b))


@pytest.mark.parametrize(
    ("weight", "values"), [(Fraction(1), [1, *[2**-54] * 4000]), (Fraction(1, 10**330), [1e300])]
)
def test_a_sum_whose_terms_or_weights_are_lost(weight, values):
    form = Linear(dict.fromkeys(range(len(values)), rational(*weight.as_integer_ratio())))
    assert holds(Sums([form]).of(point(*values, 1)), 0, 0, weight * exact(values).sum())


def test_narrowing_bounds_the_rounding_of_the_multiple_that_it_takes():
    terms = np.array([[[66, 74]], [[0, 0.3]]])
    x = zonotopes.enclosed(np.array([[79.0], [0]]), terms, np.zeros((2, 1)))
    x.low[0] = x.high[0] = 79 + 66 + 74
    assert holds(zonotopes.narrowed(x, 0, np.ones(1, bool)), 1, 0, Fraction(0.3), [1, 1])


def test_ends_and_rests_are_rounded_outwards():
    random = np.random.default_rng(0)
    centre = random.normal(size=(1, 100)) * 10.0 ** random.integers(-3, 12, 100)
    x = zonotopes.enclosed(centre, random.normal(size=(1, 100, 8)), 0 * centre)
    box, fewer = zonotopes.boxes(x.low, x.high), zonotopes.without_symbols(x, 0, 8)
    others = _with_fewer_others(Rows(x, 0, np.zeros(100, int)), 0).variables
    for row, (sign, end) in product(range(100), [(-1, x.low), (1, x.high)]):
        value = Fraction(centre[0, row]) + sign * abs(exact(x.terms[0, row])).sum()
        assert all(holds(each, 0, row, value) for each in (x, fewer, others))
        assert holds(box, 0, row, Fraction(end[0, row]))
    low, high = exact(range_ends([Range(rational(1, 10), rational(1, 3))]))
    assert low <= Fraction(1, 10) and high >= Fraction(1, 3)


def test_a_row_is_not_in_a_set_that_it_misses_by_a_rounding():
    """The set is all but a line, and each row's term is a point of it, rounded."""
    stored = StoredSet(0, [-1e-30] * 2, [1e-30] * 2, [[1, 0.7]])
    terms = np.array([[[1]], [[0.7]]]) * np.random.default_rng(0).random((100, 1))
    x = zonotopes.enclosed(np.zeros((2, 100)), terms, np.zeros((2, 100)))
    outside = _StoredSets([stored], 2, 0, True, budget()).outside(Rows(x, 1, np.zeros(100, int)))
    assert len(outside.states) == 100


def test_tanh_is_flints():
    points = np.concatenate([np.linspace(-21, 21, 2001), 10.0 ** np.arange(-320, 309, 7.0)])
    with precision(120):
        for x, y in zip(points.tolist(), secants.tanh(points).tolist(), strict=True):
            assert abs(arb(x).tanh() - y) < secants.TANH_ERROR / 2


@pytest.mark.parametrize("width", [0, 1e-9, 1e-3, 1, 30])
@pytest.mark.parametrize(
    ("secant", "function"),
    [
        (secants.of_tanh, arb.tanh),
        (secants.of_relu, lambda x: x.max(arb(0))),
        (secants.of_sign_test, lambda x: arb(int(x >= 0))),
        (secants.of_floor, arb.floor),
        (secants.of_inverse, lambda x: 1 / x if x != 0 else x),
    ],
)
def test_each_secant_holds_its_function(secant, function, width):
    random = np.random.default_rng(1)
    low = np.append(random.normal(size=30) * 3 - width / 2, [0, -width, 25])[None]
    slope, gap, image = secant(low, high := low + width)
    with precision(200):
        for i, (a, b) in enumerate(zip(low[0], high[0], strict=True)):
            peak = np.nan_to_num(np.arctanh(np.sqrt(1 - slope[0, i])))
            for x in map(arb, np.clip([*np.linspace(a, b, 9), 0, peak, -peak], a, b).tolist()):
                y = function(x)
                for value, (least, most) in (y - slope[0, i].item() * x, gap), (y, image):
                    assert not (value < least[0, i].item() or value > most[0, i].item())


@pytest.mark.parametrize("width", [0, 1e-3, 30])
@pytest.mark.parametrize("share", [-0.9, 0.9, None])
def test_the_secant_of_tanh_allows_for_its_error(share, width, monkeypatch):
    use_its_error(monkeypatch, secants, "tanh", share)
    test_each_secant_holds_its_function(secants.of_tanh, arb.tanh, width)


def test_an_open_strip_keeps_all_up_to_its_ends():
    """Its ends are the floats just inside, and real values lie beyond those."""
    program = oneann.Model(inputs={"x": [0]}, step="y = x").program
    step = AffineStep(Branches(program, no_claim(), Layout([]), budget()), no_claim(), budget())
    x = zonotopes.boxes(*np.array([-0.6, 0.6])[:, None, None])
    found, _ = step._confined(x, np.zeros(1), {0: tuple(np.nextafter([-0.5, 0.5], 0))})
    assert all(holds(found, 0, 0, sign * (Fraction(1, 2) - Fraction(1, 2**99))) for sign in (-1, 1))


def test_the_secant_of_relu_allows_for_underflow():
    slope, (_, most), _ = secants.of_relu(*np.array([[-5e-324], [5e-324]]))
    assert exact(slope) * Fraction(5e-324) <= exact(most)


@pytest.mark.parametrize("steps", [8, 40])
@pytest.mark.parametrize("seed", range(6))
def test_the_response_holds_the_exact_extremes_and_is_tight(seed, steps, monkeypatch):
    monkeypatch.setattr("oneann.checker.impulse_check._NUMBERS_AT_ONCE", 50)
    p, q, r, s = (Fraction(Random(4 * seed + i).randint(-4, 4), 9) for i in range(4))
    step = f"a, b = {p}*a + {q}*b + x/3 + k, {r}*a + {s}*b - 1/7"
    inputs, constants = {"x": {"from": -1, "to": 2}}, {"k": {"from": 0, "to": 1}}
    model = oneann.Model(step=step, inputs=inputs, state={"a": 5, "b": 0}, constants=constants)
    program, monitor, _ = Claim("[a - b/3 > 100]", None).question(model.program, {}, Limits())
    branches = Branches(program, monitor, Layout(["a", "b"], ["k"], ["x"]), budget())
    [low], [high], _ = response_ranges(branches, steps, budget())
    # Exact weights on 1, k and each input so far. The checker scales its form, and drops 1.
    a, b = np.array([Fraction(5), 0]), np.array([Fraction(0), 0])
    scale, offset = p - r / 3, Fraction(1, 21)
    scale = scale or q - s / 3 or 1
    for time in range(steps + 30):
        a, b = np.append(p * a + q * b, Fraction(1, 3)), np.append(r * a + s * b, 0)
        a[1], b[0] = a[1] + 1, b[0] - Fraction(1, 7)
        one, k, *xs = (a - b / 3) / scale
        ends = [one - offset / scale + f(0, k) + sum(f(-w, 2 * w) for w in xs) for f in (min, max)]
        at = min(time, steps)
        assert low[at] <= ends[0] and ends[1] <= high[at]
        assert time >= steps or high[at] - low[at] < ends[1] - ends[0] + 1e-9


@pytest.mark.parametrize(
    ("step", "start", "ends"),
    [
        ("y = x - 1 + 1/2**60", 0, (1, 1)),
        ("y, a, b = a, b, x - 1 + 1/2**60", 0, (1, 1)),
        ("y, a = x + a, a + x/2**54", 0, (0, 1)),
        ("y = (1 + 1/2**54)*y + x", 1, (0, Fraction(1, 2**99))),
        ("y = x/10**330", 0, (0, 2**390)),
        ("y, a = a/10**330, 10**100*x", 0, (0, 2**390)),
        ("y = 10**100*x", 0, (0, 2**390)),
        ("y, a = a/10**200, x/10**200", 0, (0, 2**990)),
    ],
)
def test_both_responses_bound_their_rounding(step, start, ends):
    """No weight is negative, so constant inputs attain the bounds."""
    state, steps = {name: start for name in "yab" if name in step}, 300 if "54" in step else 6
    inputs = {"x": dict(zip(["from", "to"], ends, strict=True))}
    model = oneann.Model(step=f"z, w = y, y/10**330\n{step}", inputs=inputs, state=state)
    program, monitor, _ = Claim("[z > 5]", None).question(model.program, {}, Limits())
    branches = Branches(program, monitor, Layout([*state], [], ["x"]), budget())
    [low], [high], always = response_ranges(branches, steps, budget())
    program, signals = model.program, [model.program.signals[name] for name in "zw"]
    found = []
    for end in ends:
        values, [letter] = start_values(program), model.letters([[end]])
        for _ in range(steps):
            values = program.after(nodes := program.step(values, letter))
            found.append([nodes[i].as_fraction() for i in signals])
    found = np.reshape(found, (2, steps, 2))
    z = found[..., 0]
    assert ((low[:-1] <= z) & (z <= high[:-1]) & (abs(z) <= always[0])).all()
    if ends[1] < 2**400:  # the verifier refuses more
        response = Response(plan_of(program, no_claim(), budget(), signals), budget())
        for known in 1, steps:
            reach, rows = response.reach(known), np.arange(steps).clip(0, known)
            assert ((reach.low[rows] <= found) & (found <= reach.high[rows])).all()


@pytest.mark.parametrize("gain", [2**-60, 0.5 + 2**-53])
@pytest.mark.parametrize("solve", [_dominating, _invariant_bound])
def test_the_rough_bound_on_a_state_is_inductive(solve, gain):
    [bound] = solve(np.array([[gain]]), np.ones(1)).tolist()
    assert Fraction(gain) * Fraction(bound) + 1 <= bound


@pytest.fixture
def outcome(tmp_path):
    def check(name, path, change):
        holder = data = json.loads((SAVED / f"{name}.json").read_text())
        *keys, last = path
        for key in keys:
            holder = holder[key]
        holder[last] = change(holder[last])
        (forged := tmp_path / "forged.json").write_text(json.dumps(data))
        try:
            return oneann.check(forged, Limits(max_steps=100_000)).valid
        except oneann.InputError:
            return "malformed"
        except oneann.LimitError:
            return "limit"

    return check


PART = "evidence", "parts", 0
SET = *PART, "sets", 0


def shrunk(sets):
    return [each | {"high": each["low"]} for each in sets]


@pytest.mark.parametrize(
    ("name", "path", "change", "wanted"),
    [
        *((name, (*PART, "sets"), shrunk, False) for name in ("columns", "parameters", "gru")),
        *((name, (*PART, "sets"), lambda x: x[1:], False) for name in ("columns", "lstm")),
        ("rnn", (*PART, "sets"), lambda sets: [x | {"state": 0} for x in sets], False),
        ("rnn", (*SET, "state"), lambda _: 1000, False),
        ("rnn", SET, lambda x: x | {"splits": [[0, 0, 5.0]]}, False),
        ("rnn", SET, lambda x: x | {"splits": [[1, 0, 0.0]]}, False),
        ("rnn", (*SET, "low"), lambda x: x[1:], False),
        ("rnn", (*SET, "low", 0), lambda _: 2.0, False),
        ("rnn", (*SET, "low", 0), lambda _: float("nan"), "malformed"),
        ("rnn", (*SET, "low", 0), lambda _: float("-inf"), "malformed"),
        ("columns", SET, lambda x: x | {"low": [-1.7e308] * 4, "high": [1.7e308] * 4}, False),
        ("columns", (*SET, "columns"), lambda x: [[1e308] * 4] * len(x), False),
        ("rnn", (*PART, "depth"), lambda _: 10**9, "malformed"),
        ("rnn", PART, lambda _: {"depth": 4096, "sets": []}, "limit"),
        ("rnn", ("evidence", "layout"), lambda x: x | {"apart": [], "ranged": x["apart"]}, False),
        ("parameters", ("evidence", "parts"), lambda x: x[1:], False),
        ("parameters", ("evidence", "parts"), lambda x: x[::-1], False),
        ("parameters", ("evidence", "splits", 0, 2), lambda _: 0.2, False),
        ("parameters", ("claim", "always"), lambda _: "y <= 1.001", False),
        ("parameters", ("sources", 0, "step"), lambda x: x.replace("0.3*e", "0.9*e"), False),
        ("parameters", ("evidence", "layout", "parameters"), lambda _: ["i"], False),
        ("impulse-in-sums", ("claim", "always"), lambda _: "abs(err) <= 1.63", False),
        ("impulse-in-sums", ("sources", 0, "step"), lambda x: x.replace("0.2*", "0.4*"), False),
        ("impulse-in-sums", ("evidence", "layout", "ranged"), lambda x: x[1:], False),
        ("impulse-in-sums", ("evidence", "layout", "changing"), lambda x: x[1:], False),
        ("impulse-in-sums", ("evidence", "steps"), lambda _: 2, False),
        ("impulse-in-sums", ("evidence", "steps"), lambda _: 2**24, "limit"),
        ("impulse-in-sums", ("evidence", "steps"), lambda _: 10**12, "malformed"),
        ("impulse-in-sums", ("evidence", "layout", "changing"), lambda x: x[::-1], True),
        ("rnn", (*PART, "sets"), lambda sets: [halved(x) for x in sets], True),
    ],
)
def test_a_changed_certificate(name, path, change, wanted, outcome):
    assert outcome(name, path, change) == wanted


def halved(stored):
    return stored | {"splits": [[0, 1, (stored["low"][1] + stored["high"][1]) / 2]]}


def test_a_network_is_checked_without_pytorch():
    code = "import sys, oneann; assert oneann.check(sys.argv[1]).valid; print(*sys.modules)"
    command = [sys.executable, "-c", code, SAVED / "gru.json"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded and "torch" not in loaded


def test_tanh_has_a_lemma_but_no_query(tmp_path):
    step = "h = tanh(3*h*(1 - x) + 4*x - 1/2)"
    latch = oneann.Model(step=step, inputs={"x": [0, 1]}, state={"h": -1}, output="h > 0")
    oneann.compile(latch.star() & oneann.pattern("0.*", "01"), certificate=tmp_path / "dfa.json")
    assert oneann.check(tmp_path / "dfa.json").valid
    assert json.loads((tmp_path / "dfa.json").read_text())["format"] == 3
    with pytest.raises(oneann.CertificateError, match=r"no tanh; ask for \.json"):
        oneann.equivalent(latch, "re:.*1.*", certificate=tmp_path / "proof.smt2")
