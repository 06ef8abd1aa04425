"""Filters and feedback loops: impulse responses, covers, cells, and changes of variables."""

import re
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from scipy.linalg import expm

import oneann
from generators import FIXTURES, cases
from oneann.domains.affine.impulse import Response
from oneann.domains.affine.plan import plan_of
from oneann.machines.claims.balancing import balanced
from oneann.machines.claims.fewer_variables import linearised, with_fewer_variables
from oneann.machines.claims.monitor import no_claim
from oneann.machines.claims.question import Run
from oneann.machines.programs.execution import exact_steps
from oneann.numbers.real import ZERO, weighted_sum
from oneann.support.limits import Budget, Limits
from oneann.support.strategies import without
from random_claims import claim_text, ends_in_a_match, random_claim, shortest_by_z3
from random_models import model_of, random_spec, random_word

BOXES = "grids", "guided search", "exact ends", "boxes in fewer variables", "pulling back"
SLOW = {"pi_aw", "acc", "feret", "sd2_dc", "pi_sat_slew"}
"""These take seconds or stay undecided, and are left to the benchmark."""
ROWS = [row for row in cases("loops.jsonl") if row["model"] not in SLOW]


def loop(name):
    return FIXTURES / "loops" / f"{name}.toml"


def budget():
    return Budget(Limits(), "the test")


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["model"])
def test_the_textbook_claims(row, tmp_path):
    claim = {key: row[key] for key in ("always", "never") if key in row}
    verdict = oneann.verify(loop(row["model"]), **claim, certificate=tmp_path / "proof.json")
    assert verdict.holds == row["holds"]
    if row.get("witness_length"):
        assert (len(verdict.witness), verdict.shortest) == (row["witness_length"], True)
    assert oneann.check(tmp_path / "proof.json")


@pytest.mark.parametrize(
    "row", [row for row in ROWS if "peak" in row], ids=lambda row: row["model"]
)
def test_bounds_meet_the_true_peak(row):
    found = oneann.verify(loop(row["model"]), Limits(max_steps=100_000))
    for spans in found.proved, found.reached:
        assert float(spans[row["signal"]].high) == pytest.approx(row["peak"], rel=1e-4)


def direct_form(poles, scale=1):
    """y = scale·x / Π (1 − pole/z), and the sum of its impulse response over 400 steps."""
    weights = [Fraction(1)]
    for pole in poles:
        weights = [a - pole * b for a, b in zip([*weights, 0], [0, *weights], strict=True)]
    names = [f"y{i}" for i in range(1, len(weights))]
    terms = "".join(f" - ({w})*{name}" for w, name in zip(weights[1:], names, strict=True))
    step = f"y = ({scale})*x{terms}\n{', '.join(names)}, _ = y, {', '.join(names)}"
    response = [Fraction(scale)]
    for _ in range(399):
        response.append(-sum(w * y for w, y in zip(weights[1:], response[::-1], strict=False)))
    inputs, state = {"x": {"from": -1, "to": 1}}, dict.fromkeys(names, 0)
    return oneann.Model(inputs=inputs, state=state, step=step), np.cumsum(np.abs(response))


@pytest.mark.parametrize("seed", range(24))
def test_no_bound_is_below_the_impulse_responses_sum(seed):
    random = Random(seed)
    poles = [Fraction(random.randint(-9, 9), 10) for _ in range(random.randint(1, 5))]
    model, sums = direct_form(poles, Fraction(10) ** random.choice([-60, 0, 0, 60]) / 3)
    plan = plan_of(model.program, no_claim(), budget(), [model.program.signals["y"]])
    for steps in 8, 64, 256:
        with np.errstate(all="ignore"):
            reach = Response(plan, budget()).reach(steps)
        highs = reach.high[:, 0].tolist()
        assert all(
            high >= exact for high, exact in zip(highs, [*sums[:steps], sums[-1]], strict=True)
        )
        assert reach.attained()[1][0] <= sums[steps - 1]
    assert highs[-1] <= sums[-1] * Fraction(1001, 1000)


def test_sixteen_poles_near_1_in_direct_form(tmp_path):
    """Its gain is exactly 1, and its weights cancel some forty digits."""
    poles = [Fraction(999, 1000), *[Fraction(99, 100)] * 15]
    model, _ = direct_form(poles, np.prod([1 - pole for pole in poles]))
    found = oneann.verify(model)
    assert 0.999 < found.reached["y"].high <= 1 <= found.proved["y"].high < 1.001
    assert oneann.verify(model, always="y <= 1.001", certificate=tmp_path / "proof.json")
    assert oneann.check(tmp_path / "proof.json")


def test_an_infinite_bound_says_why():
    found = oneann.verify(loop("alphabeta"))
    assert found.proved["x"] == (None, None) and "err" not in found.unbounded
    assert '∞ for v: "v" keeps growing' in str(found)
    assert "keeps growing" in found.as_json()["unbounded"]["x"]


@pytest.mark.parametrize("limit", ["u", "min(1 + u/100 - s[0], 0.75)"])
@pytest.mark.parametrize("pole", [5000, 7200])
def test_a_stiff_plant_has_weights_that_all_but_underflow(pole, limit, tmp_path):
    a, b = expm(np.array([[-1, 1], [0, -pole]]) / 10), np.array([0.1, 1e-4])
    assert 0 < a[1, 1] < 1e-200
    step, inputs = f"s = a @ s + b*{limit}\ny = s[0]", {"u": {"from": -1, "to": 1}}
    model = oneann.Model(inputs=inputs, state={"s": [0, 0]}, constants={"a": a, "b": b}, step=step)
    s = np.zeros(2)
    for _ in range(500):  # no weight is negative, so the constant input is the worst
        s = a @ s + b * (1 if limit == "u" else min(1.01 - s[0], 0.75))
    assert oneann.verify(model, always=f"y <= {1.05 * s[0]}", certificate=tmp_path / "proof.json")
    assert oneann.check(tmp_path / "proof.json")
    assert oneann.verify(model, always=f"y <= {0.99 * s[0]}").holds is False


def test_a_response_that_underflows_still_counts():
    """The weight of b on y is 10^-360, which is 0 in floats, and b comes to about 10^200."""
    step = "y, m, n = 1e-120*m, 1e-120*n, 1e-120*b\nb, c = 1e100*c, 1e100*u"
    state = dict.fromkeys("ymnbc", 0)
    model = oneann.Model(inputs={"u": {"from": -1, "to": 1}}, state=state, step=step)
    program, signal = model.program, [model.program.signals["y"]]
    with np.errstate(all="ignore"):
        reach = Response(plan_of(program, no_claim(), budget(), signal), budget()).reach(32)
    assert reach.high.max() >= 1e-160


def test_a_tie_is_proved_by_boxes_in_fewer_variables(tmp_path):
    assert oneann.verify(loop("movavg"), always="abs(y) <= 1", certificate=tmp_path / "proof.json")
    assert oneann.check(tmp_path / "proof.json")


def test_a_peak_that_needs_timed_inputs_is_reached():
    step = """
    d = 0.5*d + 0.5*(y - last)
    v = 4*(60 - y) + i - 6*d
    u = clip(v, 0, 100)
    i += 0.25*(60 - y) + 0.3*(u - v)
    last, heat = y, 0.75*heat + 0.25*(u + w)
    y = 0.95*y + 0.05*heat
    """
    state = dict.fromkeys(["y", "heat", "i", "last", "d"], 0)
    oven = oneann.Model(inputs={"w": {"from": -2, "to": 2}}, state=state, step=step)
    found = oneann.verify(oven)
    timed = max(oven.signals("2{4},(-2){86},2{12}", ["y"]).columns["y"])
    assert 60.68 < timed <= found.reached["y"].high <= found.proved["y"].high < 60.7


def test_whole_numbers_get_whole_bounds(tmp_path):
    step = "y, y1 = (16*x + 96*y - 56*y1 + 32) >> 6, y"
    model = oneann.Model(inputs={"x": "-64..63"}, state={"y": 0, "y1": 0}, step=step)
    found = oneann.verify(model, Limits(max_steps=200_000), certificate=tmp_path / "b.json")
    assert all(end == int(end) for end in (*found.proved["y"], *found.reached["y"]))
    assert oneann.check(tmp_path / "b.json")


@pytest.mark.parametrize("seed", range(8))
def test_few_whole_numbers_get_exact_bounds(seed, tmp_path):
    a, b, top = (Random(seed + i).randint(*r) for i, r in enumerate([(-20, 20), (-9, 9), (1, 5)]))
    step = f"y, y1 = (16*x + {a}*y + {b}*y1 + 16) >> 5, y\nz = y/3 - y1"
    model = oneann.Model(inputs={"x": f"-3..{top}"}, state={"y": 0, "y1": 0}, step=step)
    seen, new = set(), {(0, 0)}
    while new:
        seen |= new
        moves = ((x, *state) for x in range(-3, top + 1) for state in new)
        new = {((16 * x + a * y + b * y1 + 16) >> 5, y) for x, y, y1 in moves} - seen
    found = oneann.verify(model, certificate=tmp_path / "b.json")
    for name, values in ("y", [y for y, _ in seen]), ("z", [Fraction(y, 3) - y1 for y, y1 in seen]):
        assert found.proved[name] == found.reached[name] == (min(values), max(values))
    assert oneann.check(tmp_path / "b.json")


def test_bounds_do_not_pass_for_a_verdict():
    with pytest.raises(oneann.InputError, match="give a claim"):
        assert oneann.verify(loop("butter4"))


def test_bounds_cover_the_start():
    model = oneann.Model(inputs={"x": [0, 1]}, state={"v": 100}, step="v = v/2 + x")
    found = oneann.verify(model)
    assert found.proved["v"] == (0, 100) and found.reached["v"].high == 100


def test_undecided_names_the_variable_that_grows():
    model = oneann.Model(inputs={"x": {"from": 0, "to": 1}}, state={"v": 0}, step="v += x/10**9")
    verdict = oneann.verify(model, Limits(max_steps=50_000), always="v < 1")
    assert verdict.holds is None and '"v" keeps growing' in verdict.reason
    assert "--max-steps" not in verdict.reason


def check_change(model, names, change, word):
    """The wanted nodes keep their values, and each new variable is its sum of the old."""
    program, letters = model.program, model.letters(word)
    linear = linearised(program, wanted := [program.signals[name] for name in names], budget())
    if not (changed := change(linear)):
        return None
    runs = (exact_steps(x, Run([]).start(x), letters) for x in (program, changed.program))
    first = Run([]).start(program)
    fixed = [weighted_sum(ZERO, x.weights, first) for x in changed.variables if x.is_fixed]
    for old, new in zip(*runs, strict=True):
        assert [old[i] for i in wanted] == [new[changed.numbers[i]] for i in wanted]
        sums = [weighted_sum(ZERO, x.weights, program.after(old)) for x in changed.variables]
        assert sums == [*changed.program.after(new), *fixed]
    return changed


@pytest.mark.parametrize("seed", range(40))
def test_a_change_of_variables_keeps_every_value(seed):
    """Few weights on many variables leave some unseen or unmoved."""
    random, names = Random(seed), "abcde"

    def sum_of(terms):
        return " + ".join(
            f"{random.choice(['1', '-1', '1/2'])}*{x}" for x in random.choices(terms, k=2)
        )

    shared = sum_of([*names, "x"])
    nexts = [random.choice([shared, sum_of([*names, "x", "m", "1"])]) for _ in names]
    step = f"m = max({sum_of(names)}, x)\n{', '.join(names)} = {', '.join(nexts)}"
    model = oneann.Model(
        inputs={"x": [-1, 0, 2]},
        state={name: random.randint(0, 1) for name in names},
        step=f"{step}\nout = {sum_of(names)} > 1/3",
    )
    word = [[random.choice([-1, 0, 2])] for _ in range(8)]
    changed = check_change(model, ["out"], lambda x: with_fewer_variables(x, budget()), word)
    assert not changed or len(changed.program.variables) <= len(names)


@pytest.mark.parametrize(
    ("name", "signal", "left"), [("alphabeta", "err", 2), ("movavg", "y", 7), ("soc", "err", 1)]
)
def test_only_the_sums_that_matter_are_left(name, signal, left):
    model = oneann.load(loop(name))
    word = [[each.domain[i % 3 % 2] for each in model.program.inputs] for i in range(12)]
    changed = check_change(model, [signal], lambda x: with_fewer_variables(x, budget()), word)
    assert len(changed.program.variables) == left


@pytest.mark.parametrize("seed", range(8))
def test_balancing_keeps_every_value(seed):
    random = Random(seed)
    model, _ = direct_form([Fraction(random.randint(1, 99), 100) for _ in range(4)])
    assert check_change(model, ["y"], balanced, [[random.randint(-1, 1)] for _ in range(8)])


@pytest.mark.parametrize("seed", range(60))
def test_affine_forms_alone_agree_with_z3_and_with_runs(seed):
    spec = random_spec(seed, real_input=seed % 2 == 0)
    claim = random_claim(spec, seed)
    with without(*BOXES):
        verdict = oneann.verify(model_of(spec), Limits(max_steps=20_000), never=claim_text(claim))
    shortest = shortest_by_z3(spec, claim, 4)
    if verdict.holds:
        word = random_word(spec, Random(seed), 40)
        assert shortest is None
        assert not any(ends_in_a_match(spec, claim, word[:end]) for end in range(5, 40, 2))
    else:
        assert verdict.holds is None or ends_in_a_match(spec, claim, verdict.witness)
        cleared = len(verdict.witness) - 1 if verdict.shortest else verdict.agree_up_to
        assert cleared < (shortest or np.inf)


@pytest.mark.parametrize("name", ["butter4", "alphabeta", "soc", "pi_nominal", "pi_aw"])
def test_tight_bounds_have_a_certificate(name, tmp_path):
    found = oneann.verify(loop(name), Limits(max_steps=200_000), certificate=tmp_path / "b.json")
    checked = oneann.check(tmp_path / "b.json")
    assert checked
    for signal, (low, high) in found.proved.items():
        assert low is None or low in map(
            oneann.number, re.findall(rf"(\S+) <= {signal}\b", checked.claim)
        )
        assert high is None or high in map(
            oneann.number, re.findall(rf" {signal} <= ([-\d.e+/]+)", checked.claim)
        )
    searched = " ".join(condition for condition, finding in found.evidence if not finding)
    assert not any(f" {x} " in searched for x in ("y", "err"))


def test_bounds_have_a_certificate_where_another_proof_rules_out_an_error(tmp_path):
    step = "y = y/2 + u\na, b = 0.6*a - 0.7*b + 0.1*u, 0.7*a + 0.6*b\nr = 1/(a + 2)"
    state, inputs = dict.fromkeys("yab", 0), {"u": {"from": -1, "to": 1}}
    model = oneann.Model(inputs=inputs, state=state, step=step)
    found = oneann.verify(model, Limits(max_steps=200_000), certificate=tmp_path / "b.json")
    assert found.proved["a"].high < 1.2 and oneann.check(tmp_path / "b.json")


def test_bounds_heed_an_assumption(tmp_path):
    model = oneann.Model(inputs={"u": {"from": -1, "to": 1}}, state={"y": 0}, step="y = y/2 + u")
    found = oneann.verify(model, assume="u >= 0", certificate=tmp_path / "bounds.json")
    assert (
        found.proved["y"] == (0, 2) and 0 == found.reached["y"].low < 1.99 < found.reached["y"].high
    )
    assert oneann.check(tmp_path / "bounds.json")


@pytest.mark.parametrize(("lag", "holds"), [("0.45", True), ("0.37", False)])
def test_the_lag_behind_a_slew_limited_input(lag, holds, tmp_path):
    """A ramp of 0.1 a step leaves a lag of 0.4."""
    model = oneann.Model(
        inputs={"u": {"from": -1, "to": 1}},
        state={"y": 0},
        step="y += 0.2*(u - y)",
        assume="abs(u - prev(u)) <= 0.1",
    )
    claim, path = f"^.{{30,}} [abs(u - y) > {lag}]", tmp_path / "lag.json"
    assert oneann.verify(model, never=claim, certificate=path).holds is holds
    assert oneann.check(path)


@pytest.mark.parametrize("step", ["a = abs(0.5*a)", "a = tanh(0.4*r)", "a = 0.2*a*r"])
def test_a_cover_of_a_state_that_is_always_0_or_never_read(step, tmp_path):
    model = oneann.Model(inputs={"r": {"from": -1, "to": 1}}, state={"a": 0}, step=step)
    assert oneann.verify(model).proved["a"].high < 0.4
    with without(*BOXES, "listing states"):
        assert oneann.verify(model, always="a < 0.4", certificate=tmp_path / "proof.json")


def test_the_signs_of_the_forms_give_a_shortest_witness():
    with without(*BOXES, "cells", "random runs"):
        verdict = oneann.verify(loop("step_2"), always="y <= 1.021")
    assert (len(verdict.witness), verdict.shortest) == (68, True)
