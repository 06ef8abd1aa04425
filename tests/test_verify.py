"""`verify`, against known answers, Python's re and Z3."""

import gc
import pickle
import weakref
from fractions import Fraction
from random import Random

import pytest

import oneann
from generators import FIXTURES, cases
from random_claims import claim_text, ends_in_a_match, random_claim, shortest_by_z3
from random_models import model_of, random_spec, random_word, run

MODELS = FIXTURES / "models"
ALARM, THERMOSTAT = MODELS / "alarm.toml", MODELS / "thermostat.toml"


def model(step, x=(0, 1), **state):
    return oneann.Model(
        inputs={"x": x if isinstance(x, dict | str) else list(x)}, step=step, state=state
    )


@pytest.mark.parametrize("case", cases("signals.jsonl"), ids=lambda c: c["model"] + c["never"])
def test_known_claims(case):
    source = MODELS / f"{case['model']}.toml"
    verdict = oneann.verify(source, never=case["never"], constants=case["set"])
    assert verdict.holds == case["holds"]
    if not case["holds"]:
        assert (len(verdict.witness), verdict.shortest) == (case["witness_length"], True)


@pytest.mark.parametrize("seed", range(40))
def test_z3_contradicts_no_verdict_and_finds_no_shorter_witness(seed):
    spec = random_spec(seed, real_input=seed % 4 == 0)
    claim, depth = random_claim(spec, seed), 6
    verdict = oneann.verify(model_of(spec), never=claim_text(claim))
    assert verdict.holds or (verdict.shortest and ends_in_a_match(spec, claim, verdict.witness))
    is_short = not verdict.holds and len(verdict.witness) <= depth
    assert shortest_by_z3(spec, claim, depth) == (len(verdict.witness) if is_short else None)


def test_both_engines_find_the_same_witness(engine):
    verdict = oneann.verify(MODELS / "lif.toml", never="[spike] .{0,3} [spike]")
    assert verdict.witness == ("1:0",) * 8


@pytest.mark.parametrize(
    ("step", "always", "length"),
    [
        ("v = 0.9*v + 0.1*x", "v <= 1", None),
        ("v = 0.9*v + 0.1*x", "v < 1", None),
        ("v = 0.9*v + 0.1*x", "v >= 0", None),
        ("v = 0.9*v + 0.1*x", "v > 0 or x == 2", 1),
        ("v = 0.9*v + 0.1*x", "v < 0.999999", 132),
        ("v = 0.7*v + 0.1*x", "v < 1/3", None),
        ("v = clip(1.5*v + 0.1*x, 0, 0.3)", "v <= 0.3", None),
        ("v = clip(1.5*v + 0.1*x, 0, 0.3)", "v < 0.3", 3),
        ("v += 0.1*x", "v != 0.3", 3),
        ("v += 0.1*x", "v != 0.35", None),
        ("v = v/2 + x/2", "v != 1/3", None),
        ("v = 0.9*v + 0.3*x\nif v >= 0.5:\n    v = 0", "v < 0.5", None),
        ("v = v/2 + x*2**0.5", "v < 2*2**0.5", None),
    ],
)
def test_claims_with_no_margin(step, always, length):
    verdict = oneann.verify(model(step, v=0), always=always)
    assert (verdict.holds, verdict.witness and len(verdict.witness)) == (length is None, length)


@pytest.mark.parametrize(
    ("step", "inputs", "never", "length"),
    [
        # The first step reaches -0.5 exactly, and only the second passes it.
        ("v = 0.9*v - 0.5*x + 0.75*r", {"r": {"from": 0, "to": 1}}, "[v < -0.5]{3}", 4),
        ("v = 0.5*v + 0.4*x + 0.8*y", {"y": [0, 1]}, "[v > 1.8]", 3),
        ("v = 0.5*v + 0.4*x + 0.8*y", {"y": [0, 1]}, "[v >= 1.8]", 2),
    ],
)
def test_a_tie_does_not_hide_that_a_witness_is_shortest(step, inputs, never, length):
    system = oneann.Model(inputs={"x": [0, 1], **inputs}, state={"v": 0}, step=step)
    verdict = oneann.verify(system, oneann.Limits(max_steps=2000), never=never)
    assert (len(verdict.witness), verdict.shortest) == (length, True)


def test_a_witness_that_needs_an_input_between_the_samples(engine):
    """Only r from 0.311 to 0.312, and then about −0.2, gets both variables there."""
    source = model("u = u/2 + x\nv = v/3 - 3*x", {"from": -1, "to": 1}, u=0, v=0)
    verdict = oneann.verify(source, never="[0.311 < u < 0.312] [u < -0.04 and v < 0.31]")
    first, second = map(Fraction, verdict.witness)
    assert verdict.shortest
    assert 0.311 < first < 0.312 and first / 2 + second < -0.04 and -first - 3 * second < 0.31


def test_a_witness_whose_inputs_must_meet_a_threshold_exactly():
    source = model("u = u/2 + x\nv = v/3 - 3*x", {"from": -1, "to": 1}, u=0, v=0)
    verdict = oneann.verify(source, never="[u + v == 2/7] [u - v == 1/3]")
    assert (verdict.witness, verdict.shortest) == (("-1/7", "23/168"), True)


def test_a_claim_whose_break_leads_back_to_no_start():
    """No box of floats keeps v from 0, but only v = 0 leads there."""
    source = model("v = v/3 + x\nw = w/2 + x\nz = z/5 + w", v="1/2", w=0, z=0)
    assert oneann.verify(source, oneann.Limits(max_steps=2000), never="[v <= 0] .? [z > 1]")


def test_no_margin_with_two_variables():
    assert oneann.verify(MODELS / "macd.toml", always="fast < 1 and slow < 1 and slow >= 0")


@pytest.mark.parametrize(
    ("step", "always", "length"),
    [
        ("v = v*10**100 + x", "v < 10**110", 3),
        ("v = v*10**100 - x", "v <= 0", None),
        ("v = v/10**100 + x/10**100", "v == 0 or v > 10**-1000", 10),
        ("v += x", "v < 5000", 5000),
    ],
)
def test_overflow_and_underflow_prove_nothing_false(step, always, length):
    verdict = oneann.verify(model(step, v=0), always=always)
    assert (verdict.holds, verdict.witness and len(verdict.witness)) == (length is None, length)


@pytest.mark.parametrize(
    ("step", "always"), [("v = v*10**100 + x", "v < 10**1000"), ("v = v*10**-500 + x", "v <= 1")]
)
def test_numbers_that_no_float_holds_prove_nothing_false(step, always):
    assert oneann.verify(model(step, v=0), always=always).holds is not True


def test_a_short_witness_among_numbers_that_no_float_holds():
    tiny = model("u = u/2 + 1e-200*v\nv = v/3 + 1e-200*x", u=0, v=0)
    verdict = oneann.verify(tiny, oneann.Limits(max_steps=30_000), always="u < 1.5e-400")
    assert (verdict.witness, verdict.shortest) == (("1", "1", "0"), True)


def test_long_numbers_use_up_the_steps():
    source, limits = model("v = v*2**60000 + 1", [0], v=0), oneann.Limits(max_steps=200_000)
    verdict = oneann.verify(source, limits, never="^.* [v == 2]")
    assert verdict.holds or verdict.agree_up_to < 20


def test_a_witness_among_whole_numbers_that_no_float_holds():
    verdict = oneann.verify(model("a = a + 10**400*x", a=0), always="a < 7*10**400")
    assert (verdict.witness, verdict.shortest) == (("1",) * 7, True)


def test_claims_leave_nothing_behind():
    """What is remembered of a model serves each claim alike, and goes with the model."""
    source, claims = model("v = v/2 + x", v=0), ["[v > 1.5]", "[v > 2]", "[v == 1/3]", "[v > 1.9]"]
    verdicts = [oneann.verify(source, never=claim) for claim in claims]
    assert verdicts == [oneann.verify(model("v = v/2 + x", v=0), never=claim) for claim in claims]
    assert [len(each.witness or ()) for each in verdicts] == [3, 0, 0, 5]
    program = weakref.ref(source.program)
    del source, verdicts  # a proof's evidence speaks of the program
    gc.collect()
    assert program() is None


def test_a_tolerance_on_the_leak():
    claim = "[alarm and x == 0]{10}"
    assert oneann.verify(ALARM, never=claim, constants={"leak": "0.87+-0.005"})
    verdict = oneann.verify(ALARM, never=claim, constants={"leak": "0.88+-0.01"})
    assert Fraction("0.87") <= verdict.constants["leak"] <= Fraction("0.89")
    alarm = oneann.load(ALARM, constants=verdict.constants)
    assert set(verdict.witness[-10:]) == {"0"}
    assert all(alarm.accepts(verdict.witness[: len(verdict.witness) - n]) for n in range(10))


def test_a_tolerance_on_a_gain_that_multiplies_a_difference():
    claim, gain = "[alarm and x <= 25]{16}", {"gain": "0.1+-0.005"}
    assert oneann.verify(MODELS / "sensor.toml", never=claim, constants=gain)


def test_a_named_difference_does_not_widen_its_variable():
    follower = model("error = x - v\nv += error/10", {"from": -5, "to": 5}, v=0)
    assert oneann.verify(follower, always="abs(v) < 5.001")


def test_two_averages_stay_close():
    twins = model("a = 0.99*a + 0.01*x\nb = 0.9901*b + 0.0099*x", a=0, b=0)
    assert oneann.verify(twins, always="abs(a - b) < 0.01").holds


def test_an_oscillator_is_driven_at_its_resonance():
    spring = model("a, b = 0.6*a - 0.7*b + 0.1*x, 0.7*a + 0.6*b", {"from": -1, "to": 1}, a=0, b=0)
    a = b = 0
    for force in map(Fraction, oneann.verify(spring, always="abs(a) < 0.8").witness):
        a, b = (6 * a - 7 * b + force) / 10, (7 * a + 6 * b) / 10
    assert abs(a) >= Fraction("0.8")
    assert oneann.verify(spring, always="abs(a) < 1.2")


def test_a_start_with_a_long_denominator():
    assert oneann.verify(
        model("u = u/2 + v\nv = x", u=0, v="0.1234567890123456789012"), always="u < 3"
    )


def test_rounding_as_a_real_input():
    noisy = oneann.Model(
        inputs={"x": [0, 1], "error": {"from": "-1e-7", "to": "1e-7"}},
        step="v = 0.9*v + 0.1*x + error",
        state={"v": 0},
    )
    assert oneann.verify(noisy, always="v < 1.0000011")
    assert not oneann.verify(noisy, always="v <= 1")


@pytest.mark.parametrize(
    ("never", "witness"),
    [
        ("[x == 1] [x == 0]", "10"),
        ("^[x == 0]{2} [v > 0.7]", None),
        ("[x == 0]{2} [v > 0.55]", "1001"),
        ("[x == 1]*", "1"),
        ("[v > 0.7]{2} & .*[x == 0].*", None),
        ("[v > 0.3]{2} & ~([x == 1]*)", "110"),
        ("([x == 1] [v > 0.9])^R", "11111"),
        ("[x == 2] | [v > 0.8]", "111"),
    ],
)
def test_operators(never, witness):
    verdict = oneann.verify(model("v = v/2 + x/2", v=0), never=never)
    assert (verdict.witness and "".join(verdict.witness)) == witness
    assert verdict.holds == (witness is None)


def test_a_claim_about_neurons():
    network = FIXTURES / "ema_alarm.toml"
    assert oneann.verify(network, never="[alarm and fine]{10}")
    assert len(oneann.verify(network, never="[alarm and fine]{9}").witness) == 55


def test_a_sensor_with_more_levels_than_an_alphabet_may_have():
    sensor = model("v += (x - v)/8", "0..65535", v=0)
    assert oneann.verify(sensor, never="[v > 60000 and x < 1000]")
    verdict = oneann.verify(sensor, never="[v > 50000 and x == 777]")
    assert verdict.witness[-1] == "777"
    assert (len(verdict.witness), verdict.shortest) == (17, True)


def test_names_that_only_the_claim_uses():
    claim = "[alarm and x == 0]{N} | [average > top]"
    assert oneann.verify(ALARM, never=claim, constants={"N": 10, "top": "1.1+-0.1"})
    assert not oneann.verify(ALARM, never=claim, constants={"N": "3*3", "top": 1})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--always", "avrage < 1"],
            'always: column 1: unknown name "avrage" (did you mean "average"',
        ),
        (["--never", "[x] [average >]"], "never: column 15"),
        (["--never", "alarm"], "never: column 1"),
        (["--never", "[alarm]{N}"], '"N"'),
        (["--never", "[alarm]{leak}"], "must be a whole number"),
        (["--never", "[alarm]", "--set", "lek=1"], 'did you mean "leak"'),
        (["--always", " "], "blank"),
        (["--always", "1/average < 1"], "always: column"),
        (["--never", "average > 1"], "stands in brackets"),
        (["--always", "[alarm]"], "with no brackets"),
        (["--trace"], "needs --never or --always"),
    ],
)
def test_bad_claims(cli, arguments, message):
    outcome = cli("verify", ALARM, *arguments)
    assert outcome.code == 2
    assert message in outcome.err


def test_a_pattern_has_no_signals(cli):
    assert "use subset" in cli("verify", "re:0*", "--always", "x").err


def test_the_command(cli):
    assert cli("verify", THERMOSTAT, "--always", "18.4 <= t <= 21.5").code == 0
    outcome = cli("verify", THERMOSTAT, "--always", "18.6 <= t", "--json", "--trace")
    assert outcome.code == 1
    found = outcome.json
    assert (found["witness"], found["shortest"], found["constants"]) == (["-5"] * 3, True, {})
    assert found["traces"]["run"]


def test_a_long_witness_prints_in_a_form_that_run_reads(cli):
    leak = "--set", "leak=0.99"
    word = cli("verify", ALARM, *leak, "--never", "[alarm and x == 0]{119}").out.split()[-1]
    assert word == "1{482}0{119}"
    assert cli("run", ALARM, *leak, word).out.startswith("accepted")


def test_an_open_claim_names_its_limit(cli):
    claim = "--never", "[alarm and x == 0]{1203}", "--set", "leak=0.999"
    outcome = cli("verify", ALARM, *claim, "--max-steps", 100, "--json")
    assert (outcome.code, outcome.json["holds"]) == (3, None)
    assert "--max-steps (now 100)" in outcome.err
    assert "--timeout" in cli("verify", ALARM, *claim, "--timeout", "1e-9").err


def test_bounds(cli):
    assert cli("verify", THERMOSTAT, "--json").json["bounds"] == {
        "outside": ["-5", "15"],
        "t": ["18.52", "21.48"],
        "heater": ["0", "1"],
    }
    counter = oneann.verify(model("v += x", v=0))
    assert counter.proved["v"] == (0, None)
    assert str(oneann.verify(model("v = 1/7001", v="1/7001"))).endswith("about 0.000142837")
    assert pickle.loads(pickle.dumps(counter)) == counter


def test_bounds_with_no_budget_are_still_true():
    found = oneann.verify(THERMOSTAT, oneann.Limits(max_steps=200))
    assert found.proved == {"outside": (-5, 15), "t": (None, None), "heater": (0, 1)}
    assert found.reached["outside"] == (-5, 15)
    assert 18.52 <= found.reached["t"].low <= found.reached["t"].high <= 21.48


@pytest.mark.parametrize("seed", range(8))
def test_bounds_hold_on_naive_runs(seed):
    spec = random_spec(seed, real_input=seed % 2 == 0)
    found = oneann.verify(model_of(spec), oneann.Limits(max_steps=300_000))
    rows = list(run(spec, random_word(spec, Random(seed), 200)))
    for name in spec["state"]:
        low, high = found.proved[name]
        values = [*found.reached[name], *(Fraction(row[name]) for row in rows)]
        assert all((low is None or low <= v) and (high is None or v <= high) for v in values), name
    assert any(None not in found.proved[name] for name in spec["state"])
