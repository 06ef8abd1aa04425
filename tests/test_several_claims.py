"""No claim or option is dropped, and a verdict says what it is about."""

import logging
import pickle
from fractions import Fraction
from itertools import permutations
from random import Random

import pytest

import oneann
from oneann import InputError, Limits
from oneann.api import verifying
from oneann.cli.group import PURPOSES
from oneann.support.strategies import Strategy, first_answer
from oneann.verifier import vacuity

ALARM = "fixtures/models/alarm.toml"
HOLDS, FAILS = "--always=average <= 1", "--never=[alarm]"
TOO_LARGE = "--never=~(.*[x].{22}) & [alarm]+"
SPARE = """
step = "v = half*v + u"
inputs = { u = [0, 1] }
state = { v = 0 }
constants = { half = "1/two", two = 2, spare = "2*idle", idle = 1 }
"""


@pytest.mark.parametrize("claims", list(permutations([HOLDS, FAILS, "--always=average < 0.2"])))
def test_each_claim_is_checked_in_the_order_typed(cli, claims):
    found = cli("verify", ALARM, *claims, "--json", "--trace")
    assert (found.code, found.json["holds"]) == (1, False)
    for typed, each in zip(claims, found.json["claims"], strict=True):
        assert each == cli("verify", ALARM, typed, "--json", "--trace").json["claims"][0]
        assert each["claim"] == typed[2:].replace("=", " ", 1)
        assert each["holds"] == (typed == HOLDS) == (not each["traces"])


@pytest.mark.parametrize(("other", "code", "holds"), [(HOLDS, 3, None), (FAILS, 1, False)])
def test_a_failure_outranks_an_open_claim(cli, other, code, holds):
    found = cli("verify", ALARM, TOO_LARGE, other, "--max-states=1000", "--json")
    assert (found.code, found.json["holds"]) == (code, holds)


def test_claims_by_name(cli):
    found = oneann.verify(ALARM, never=["[average < 0]"], always={"low": "average < 0.2"})
    assert [(each.name, each.holds) for each in found.claims] == [(None, True), ("low", False)]
    assert (bool(found), "fails: low: always average < 0.2" in str(found)) == (False, True)
    assert oneann.verify(ALARM, always=["average <= 1"]).claims[0].holds
    with pytest.raises(InputError, match=r"low: always: .*unknown name"):
        oneann.verify(ALARM, always={"low": "averge < 1"})
    with pytest.raises(InputError, match="empty"):
        oneann.verify(ALARM, always=[])


def test_only_json_holds_several_claims(cli, tmp_path):
    path = tmp_path / "c.json"
    assert cli("verify", ALARM, HOLDS, FAILS, "--certificate", tmp_path / "c.tex").code == 2
    assert not list(tmp_path.iterdir())
    for claim, kind in (HOLDS, "proof"), (FAILS, "refutation"):
        cli("verify", ALARM, claim, "--certificate", path)
        checked = cli("check", path, "--json").json
        assert (checked["valid"], checked["kind"], checked["holds"]) == (True, kind, claim == HOLDS)
    assert "give it to check" in cli("compile", path).err


@pytest.mark.parametrize(
    "arguments",
    [
        ("verify", ALARM, "--timeout=1", "--timeout", "2"),
        ("compile", ALARM, "-o", "a.json", "--output=b.json"),
        ("run", ALARM, "1", "--columns=x", "--columns=alarm"),
        ("expand", "1/2", "--base=2", "--base=3"),
    ],
)
def test_an_option_with_one_value_is_not_repeated(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.code, "give it once" in outcome.err) == (2, True)


def test_every_file_of_words_is_run(cli, tmp_path):
    (first := tmp_path / "a.txt").write_text("1\n")
    (second := tmp_path / "b.txt").write_text("1" * 12 + "\n0\n")
    for more in [], ["--decimals"]:
        found = cli("run", ALARM, "--words", first, "--words", second, "--json", *more)
        assert found.json["accepted"] == [False, True, False]


def test_a_verdict_names_what_it_covers(cli):
    arguments = "verify", ALARM, "--never=[alarm]{N}", "--set=N=2", "--set=leak=1/2+-1/4"
    found = cli(*arguments, "--json").json
    assert found["set"] == {"N": "2", "leak": {"from": "0.25", "to": "0.75"}}
    assert (found["claim"], found["inputs"]) == ("never [alarm]{N}", {"x": ["0", "1"]})
    assert "[alarm]{N} (for x in {0, 1}, N = 2, leak from 0.25 to 0.75)" in cli(*arguments).out


@pytest.mark.parametrize(
    ("given", "claim", "refused"),
    [
        ({"two": 3}, "v < 9", None),
        ({"spare": 3}, "v < 9", "spare"),
        ({"idle": 3}, "v < 9", "idle"),
        ({"idle": 3}, "v < spare", None),
        ({"idle": 3, "half": "1/idle"}, "v < 9", None),
        ({"two": 3, "half": "1/4"}, "v < 9", "two"),
    ],
)
def test_only_a_constant_that_is_read_can_be_set(given, claim, refused, tmp_path):
    (path := tmp_path / "spare.toml").write_text(SPARE)
    for source in path, oneann.load(path):
        if refused:
            with pytest.raises(InputError, match=f'nothing reads the constant "{refused}"'):
                oneann.verify(source, always=claim, constants=given)
        else:
            assert oneann.verify(source, always=claim, constants=given)
    with pytest.raises(InputError, match="nothing reads"):
        oneann.sweep("verify", path, always="v < 9", vary={"spare": "1..3"})


@pytest.mark.parametrize("pattern", ["[alarm]{0}", "()", "[alarm]{N}", "[alarm] & [x]{2}"])
def test_a_pattern_that_matches_no_stretch_is_refused(cli, pattern):
    outcome = cli("verify", ALARM, "--never", pattern, *["--set=N=0"] * ("N" in pattern))
    assert (outcome.code, "matches no stretch" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("claim", "parts"),
    [
        ({"never": "[alarm and x == 2]"}, ["x == 2"]),
        ({"never": "[average > 2] [not average > 2]"}, ["average > 2"]),
        ({"always": "x >= 0 or alarm"}, ["x >= 0"]),
        ({"always": "not alarm or average >= 0.3"}, []),
        ({"always": "average >= 0 and average <= 1"}, []),
        ({"never": "[average < 0] | [average > 1]"}, []),
        ({"never": "[alarm and x == 0]{10}"}, []),
    ],
)
def test_vacuous_parts(cli, claim, parts):
    verdict = oneann.verify(ALARM, **claim)
    assert (verdict.holds, verdict.as_json()["vacuous"]) == (True, parts)
    assert ("vacuous" in str(verdict)) == bool(parts)
    assert pickle.loads(pickle.dumps(oneann.verify(ALARM, **claim))).vacuous == tuple(parts)


@pytest.mark.parametrize("seed", range(10))
def test_vacuous_parts_are_those_that_no_reachable_state_changes(seed):
    random = Random(seed)
    up, top = random.randint(1, 3), random.randint(2, 7)
    model = oneann.Model(inputs={"x": [0, 1]}, state={"n": 0}, step=f"n = min(n + {up}*x, {top})")
    reached = {min(up * k, top) for k in range(9)}
    values = random.sample(range(9), 4)
    verdict = oneann.verify(model, never="[n < 0] " + " ".join(f"[n == {v}]" for v in values))
    assert verdict.vacuous == ("n < 0", *(f"n == {v}" for v in values if v not in reached))


def test_vacuous_parts_are_sought_only_on_demand(cli, monkeypatch):
    monkeypatch.setattr(vacuity, "settle", lambda *_: Fraction(1, 0))
    verdict = oneann.verify(ALARM, never="[alarm and x == 2]")
    assert verdict
    with pytest.raises(ZeroDivisionError):
        verdict.as_json()


def test_the_limits_cover_the_claim_s_automaton(cli):
    never = TOO_LARGE.removeprefix("--never=")
    late = oneann.verify(ALARM, Limits(timeout=1e-6), never=never)
    assert (late.holds, "the time ran out" in late.reason) == (None, True)
    counts = []
    with oneann.watching(lambda _, count: counts.append(count)):
        large = oneann.verify(ALARM, never=never)
    assert (large.holds, "the claim's automaton" in large.reason) == (None, True)
    assert max(counts) < 1_100_000


def test_verbose(cli, monkeypatch):
    def settle(claim, _, limits, clock):
        guess = Strategy("guess", lambda _: iter([oneann.Verdict(claim, True, "")]))
        return first_answer([guess], limits, "guessing")

    monkeypatch.setattr(verifying, "settle", settle)
    for name in (name for names in PURPOSES.values() for name in names):
        usage = cli(name, "--help").out
        assert ("--verbose" in usage) == ("--max-steps" in usage)
    loud, quiet = (cli("verify", ALARM, HOLDS, *v) for v in (["--verbose"], []))
    assert (loud.out, "settled it" in loud.err, quiet.err) == (quiet.out, True, "")
    assert not logging.getLogger("oneann").handlers


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "app", "scripts": {"start": "node ."}}',
        '{"inputs": {"x": [0, 1]}, "state": {"step": "v = x"}}',
    ],
)
def test_a_json_file_gets_no_advice_about_toml(text):
    with pytest.raises(InputError) as error:
        oneann.loads(text, "json")
    assert "[table]" not in str(error.value)


def test_why_x_cannot_name_a_constant():
    with pytest.raises(InputError, match="the unknown in root"):
        oneann.Model(inputs={"u": [0, 1]}, constants={"x": 1}, step="v = x*u")
