"""The start, assumptions, faults and a model's own claims, through every command."""

import json
import shutil
from fractions import Fraction
from random import Random

import pytest
import z3

import oneann
from generators import ROOT
from oneann import InputError, Model
from oneann.api import questions

SAVED = ROOT / "tests/data/format2"
PLANT = """\
assume = "abs(u - prev(u)) <= 0.1"
step = "s = A @ s + B*u"
[inputs]
u = { from = -1, to = 1 }
[state]
s = [0, { from = -1, to = 1 }]
[constants]
A = [[0.5, 0.25], [0, 0.5]]
B = [0, 1]
most = 1.01
[claims]
bounded = { always = "abs(s[0]) <= most" }
slow = { never = "[u > 0.5] [u < 0.3]" }
"""


@pytest.fixture
def plant(tmp_path):
    (path := tmp_path / "plant.toml").write_text(PLANT)
    return path


def model(step, state, x=(0, 1), **keys):
    return Model(inputs={"x": x}, state=state, step=step, **keys)


def certified(source, path, **claim):
    verdict = oneann.verify(source, certificate=path, **claim)
    checked = oneann.check(path)
    assert (checked.valid, checked.holds) == (True, verdict.holds)
    return verdict


@pytest.mark.parametrize(
    ("start", "claim", "witness", "values"),
    [
        (100, "v <= 60", (), {}),
        (100, "v <= 60 + x", None, {}),
        (100, "v <= 60 or prev(v) < 0", None, {}),
        (100, "w <= 60", None, {}),
        (60, "v <= 60", None, {}),
        ("50+-20", "v < 70", (), {"v": 70}),
        ("50+-20", "v <= 70", None, {}),
        ("50+-20", "abs(v - 35) <= 35", None, {}),
        ("0+-1", "v - v*v <= 0.3", None, {}),
        (1, "tanh(v) < 0.5", (), {}),
    ],
)
def test_always_covers_the_start_of_state(start, claim, witness, values, tmp_path):
    halving = model("v = v/2 + x\nw = v", {"v": start})
    verdict = certified(halving, tmp_path / "proof.json", always=claim)
    assert (verdict.witness, dict(verdict.constants)) == (witness, values)


def test_the_start_of_ranged_constants_and_networks(tmp_path):
    halving = model("v = v/2", {"v": 10}, constants={"k": "9+-2", "twice": "2*k"})
    for claim in "v <= k", "2*v <= twice":
        verdict = certified(halving, tmp_path / "proof.json", always=claim)
        assert (verdict.witness, verdict.constants["k"] < 10) == ((), True)
    assert oneann.verify(halving, always="v <= n", constants={"n": "9+-2"}).witness == ()
    assert oneann.verify(halving, never="[v > k]").holds
    assert oneann.verify(ROOT / "fixtures/figure1.toml", always="not out").witness == ()
    with pytest.raises(InputError, match="at the start, division by zero"):
        oneann.verify(model("v = 1", {"v": 0}), always="1/v > 0")


def test_a_certificate_says_whether_it_covers_the_start(tmp_path):
    old = oneann.check(SAVED / "after-steps.json")
    assert (old.valid, "the start is not covered" in old.claim) == (True, True)
    path, data = tmp_path / "proof.json", json.loads((SAVED / "after-steps.json").read_text())
    data["claim"]["start"] = True
    path.write_text(json.dumps(data))
    assert not oneann.check(path).valid
    certified(model("v = 100", {"v": 70}), path, always="v <= 60")
    path.write_text(path.read_text().replace("v <= 60", "v <= 80"))  # now one letter breaks it
    assert not oneann.check(path).valid


def test_only_saved_certificates_may_have_slips(tmp_path):
    assert oneann.check(SAVED / "slip.json").valid
    data = json.loads((SAVED / "slip.json").read_text()) | {"format": 3}
    (path := tmp_path / "proof.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match="not a condition"):
        oneann.check(path)


def test_a_saved_sweep_of_always_is_asked_again(tmp_path):
    path = shutil.copy(SAVED / "after-steps.csv", tmp_path)
    source, vary = SAVED / "after-steps.toml", {"most": "60,200"}
    assert (SAVED / "after-steps.csv").read_text().count("holds") == 2
    oneann.sweep("verify", source, always="v <= most", vary=vary, csv=path, jobs=1)
    rows = [line.split(",")[:5] for line in (tmp_path / "after-steps.csv").read_text().split("\n")]
    assert rows[1:3] == [["60", "false", "", "0", "fails"], ["200", "true", "", "", "holds"]]


def test_a_file_is_its_own_test(cli, plant, tmp_path):
    lines = cli("verify", plant).out.splitlines()
    assert [line.split(": ")[:2] for line in lines] == [["holds", "bounded"], ["holds", "slow"]]
    path = tmp_path / "proofs.json"
    found = cli("verify", plant, "--set", "most=0.2", "--trace", "--json", "--certificate", path)
    first = found.json["claims"][0]
    assert (found.code, found.json["assume"]) == (1, ["abs(u - prev(u)) <= 0.1"])
    assert abs(float(first["traces"]["run"]["columns"]["s[0]"][-1])) > 0.2
    word, start = ",".join(first["witness"]), first["constants"]["s[1]"]
    replayed = cli("run", plant, word, "--set", f"s[1]={start}", "--json").json
    assert replayed["signals"][0] == first["traces"]["run"]
    assert replayed["assumption_broken_at"] == [None]
    checked = cli("check", path, "--json").json
    assert (checked["valid"], checked["holds"], checked["claim"].count("claim")) == (True, False, 2)
    path.write_text(path.read_text().replace("[u < 0.3]", "[u < 0.5]"))
    assert cli("check", path).code == 1
    assert cli("verify", plant, "--always", "s[0] < 9", "--set", "most=2").code == 2
    assert not oneann.verify(oneann.load(plant, constants={"most": 0.2}))
    assert oneann.loads(oneann.dumps(plant)) == oneann.load(plant)


def test_bounds_take_the_place_of_claims():
    own = model("v = x", {"v": 0}, claims={"low": {"always": "v <= N"}})
    assert oneann.verify(own, constants={"N": 1.5}).holds
    assert tuple(oneann.verify(own, bounds=True).proved["v"]) == (0, 1)
    with pytest.raises(InputError, match="one or the other"):
        oneann.verify(own, bounds=True, always="v < 2")


def test_sweeps_take_claims_starts_and_assumptions(plant):
    def verdicts(**asked):
        found = oneann.sweep("verify", plant, jobs=1, **asked).as_json()
        return json.dumps(found).count('"holds"'), json.dumps(found).count('"fails"')

    one_each = verdicts(vary={"most": "0.2,2"})
    assert min(one_each) > 0
    assert verdicts(vary={"s[1]": "0,8"}) == one_each
    assert verdicts(vary={"k": "0.1,1"}, assume="u <= k", always="s[1] <= 1") == one_each
    asked = ["verify", [plant], {}, [], {}, ("most",), oneann.Limits()]
    assert len({questions.SweepQuestion(*asked, x).fingerprint() for x in ([], ["u > 0"])}) == 2


def test_a_sweep_varies_an_element_of_a_matrix():
    source = model("s = s/2", {"s": [[0, 0], [0, 0]]})
    found = oneann.sweep("verify", source, vary={"s[1][0]": "1,3"}, always="s[1][0] < 2", jobs=1)
    assert [row.verdict for row in found.rows] == ["holds", "fails"]


def test_an_assumption_needs_a_first_step(cli, plant):
    outcome = cli("verify", plant, "--assume", "u > 0", "--assume", "s[1] < -0.5")
    assert (outcome.code, "no first step" in outcome.err) == (2, True)
    assert cli("verify", plant, "--assume", "u > 0", "--assume", "s[1] < -0.4").code == 0


def test_the_language_of_a_model_has_only_the_words_that_it_assumes(cli, tmp_path):
    no_11 = model("v = 1 - v", {"v": 0}, output="v == 0", assume="not (x and prev(x))")
    pattern = "re:(..)*&~(1.*|.*11.*)"
    assert oneann.equivalent(no_11, pattern, certificate=tmp_path / "proof.json")
    assert oneann.equivalent(oneann.compile(no_11), pattern)
    oneann.save(no_11, path := tmp_path / "model.toml")
    outcome = cli("run", path, "01", "0110")
    assert outcome.out.split() == ["accepted", "01", "rejected", "0110"]
    assert 'word 2 breaks "assume" at letter 3' in outcome.err


@pytest.mark.parametrize(
    ("result", "assume", "length"),
    [
        ("1/n", None, 2),
        ("1/n", "n != 0", None),
        ("1/n", "n != 0 and y < 9", None),
        ("1/n", "y > 0", 2),
        ("1/n", "x == 0", None),
        ("[5, 6, 7][2*n - 2]", "n >= 0", None),
        ("[5, 6, 7][3 - 2*n]", "y == 6", 2),
    ],
)
@pytest.mark.parametrize("claim", [{"always": "n < 3"}, {"never": "^[n > 3]"}])
def test_no_claim_holds_of_a_run_in_error(result, assume, length, claim, tmp_path):
    falling = model(f"n = max(n - x, -1)\ny = {result}", {"n": 2})
    verdict = certified(falling, tmp_path / "proof.json", assume=assume, **claim)
    assert (verdict.witness and len(verdict.witness)) == length
    if length:
        with pytest.raises(InputError) as error:
            falling.signals(verdict.witness)
        assert str(error.value).startswith(verdict.as_json()["fault"])


FORMS = {
    "floor({})": lambda a: z3.ToReal(z3.ToInt(a)),
    "ceil({})": lambda a: -z3.ToReal(z3.ToInt(-a)),
    "sign({})": lambda a: z3.If(a > 0, z3.RealVal(1), z3.If(a < 0, z3.RealVal(-1), 0)),
    "relu({})": lambda a: z3.If(a > 0, a, 0),
    "(({}) % 3)": lambda a: a - 3 * z3.ToReal(z3.ToInt(a / 3)),
    "(({}) // -2)": lambda a: z3.ToReal(z3.ToInt(a / -2)),
    "(({}) >> 1)": lambda a: z3.ToReal(z3.ToInt(a / 2)),
}


@pytest.mark.parametrize("seed", range(24))
def test_z3_agrees_on_random_claims(seed, tmp_path):
    """On the length of a shortest run that breaks the claim or divides by 0, up to 5."""
    random = Random(seed)
    (f, f_of), (g, g_of) = random.sample(sorted(FORMS.items()), 2)
    a, b, pole = (Fraction(random.choice([-3, -1, 1, 2]), 2) for _ in "abp")
    slew, most, radius = random.choice([1, 2, 4]), random.randint(1, 4), random.choice([0, 0, 1])
    divides, looks_back = random.random() < 0.3, random.random() < 0.4
    first, second = f.format(f"({a})*s[1] + x"), g.format(f"({b})*s[0] - prev(x)/2")
    source = model(
        f"s = clip([{first}, {second}], -4, 4)" + f"\nq = x/(s[0] + s[1] - 2*({pole}))" * divides,
        {"s": [0, f"1/2+-{radius}"]},
        x="-2..2",
        assume=f"abs(x - prev(x)) <= {slew}",
    )
    claim = f"sum(s) - {'prev(s[0])' if looks_back else 0} <= {most}"
    solver, s, expected = z3.Solver(), [z3.RealVal(0), z3.Real("start")], None
    solver.add(s[1] >= 0.5 - radius, s[1] <= 0.5 + radius)
    xs, broken = [z3.ToReal(z3.Int(f"x{i}")) for i in range(5)], sum(s) > most
    for length in range(looks_back, 6):
        if length:
            x, before = xs[length - 1], xs[max(length - 2, 0)]
            solver.add(x >= -2, x <= 2, x - before <= slew, before - x <= slew)
            new = f_of(z3.RealVal(a) * s[1] + x), g_of(z3.RealVal(b) * s[0] - before / 2)
            old, s = s, [z3.If(v > 4, 4, z3.If(v < -4, -4, v)) for v in new]
            is_pole = z3.And(divides, sum(s) == z3.RealVal(2 * pole))
            broken = z3.Or(is_pole, sum(s) - (old[0] if looks_back else 0) > most)
        if solver.check(broken) == z3.sat:
            expected = length
            break
    limits = oneann.Limits(max_steps=100_000)
    verdict = oneann.verify(source, limits, always=claim, certificate=tmp_path / "proof.json")
    assert verdict.holds is not None or radius
    if verdict.holds is False and verdict.shortest:
        assert expected == (len(verdict.witness) if len(verdict.witness) <= 5 else None)
    elif expected is not None:
        assert not verdict.holds
        assert (verdict.agree_up_to or 0) <= max(expected - 1, 0)


@pytest.mark.parametrize(
    "text",
    [
        "t,on,u\n0,1,0.5\n1,0,-0.25\n",
        "\ufeffRig 4\r\n\r\nU;ON;note\r\n0,5;TRUE;a\r\n;;\r\n-0,25;false;b\r\n",
        "u\ton\n5e-1\t1.0\n-.25\t0.0",
    ],
)
def test_run_replays_a_log(text, cli, tmp_path):
    inputs = {"on": [0, 1], "u": {"from": -1, "to": 1}}
    source, log, trace = (tmp_path / name for name in ("model.toml", "log.csv", "trace.csv"))
    oneann.save(Model(inputs=inputs, state={"v": 0}, step="v += u*on", output="v > 0"), source)
    log.write_bytes(text.encode())
    typed = cli("run", source, "1:0.5,0:-0.25", "--trace")
    assert cli("run", source, log, "--trace") == typed
    assert cli("run", source, "--words", log, "-o", trace).out == "accepted  1:1/2,0:-1/4\n"
    assert cli("run", source, trace, "--trace") == typed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,y\n0,1\n", 'no column for "x"'),
        ("x\n(1)\n", "write a plain number"),
        ("x,x\n0,1\n", "more than one column"),
        ("t,x\n0,1\n1,\n", "line 3: x has no value"),
        ("t,x\n0,2\n", 'line 2: "2" is not a level of x'),
        ("x\n0,5\n", "line 2: it has more cells"),
        ('t,x\n0,"1,000"\n', "a decimal or thousands"),
    ],
)
def test_a_faulty_log(text, message, cli, tmp_path):
    (log := tmp_path / "log.csv").write_text(text)
    outcome = cli("run", "fixtures/models/alarm.toml", log)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_an_assumption_is_shown_without_its_comment():
    source, assume = model("v = v/2 + x", {"v": 0}), "(x == 0 # at rest\n or v < 1)"
    assert "assuming (x == 0 or v < 1)" in str(oneann.verify(source, always="v < 3", assume=assume))
