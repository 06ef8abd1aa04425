"""Certificates: each proved answer has one, and whatever passes `check` is true."""

import copy
import json
import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest

import oneann
from certified import (
    ALARM,
    FIGURE_1,
    FIGURE_3,
    MODELS,
    NO_SPIKES,
    QUESTIONS,
    compiled,
    written,
)
from generators import FIXTURES
from oneann import Limits, Model, number
from oneann.checker.written_sources import read_source
from oneann.numbers.points import points_of, ranks
from oneann.numbers.real import common_field
from oneann.support.limits import Budget

MUTATIONS = 60


@pytest.fixture
def checked(tmp_path):
    def check(data, limits=Limits()):  # noqa: B008
        (path := tmp_path / "certificate.json").write_text(json.dumps(data))
        return oneann.check(path, limits)

    return check


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_answer_has_a_valid_certificate(name, checked):
    result = checked(json.loads(written(name)))
    assert result.valid, result.reason


def test_boxes_pass_with_the_variables_in_another_order(checked):
    data = json.loads(written("always"))
    [source] = data["sources"]
    source["state"] = dict(reversed(source["state"].items()))
    assert len(data["evidence"]["invariant"]["variables"]) == 2
    assert checked(data).valid


def test_the_questions_cover_each_kind_of_evidence():
    found = [json.loads(written(name))["evidence"] for name in QUESTIONS]
    assert {each.get("proof", each)["kind"] for each in found} >= {
        *("witness", "direct", "boxes", "antichains", "state pairs", "cells", "safe cells"),
        *("affine sets", "impulse response"),
        *("escaping jump", "separated values", "cut language", "transient values", "Pisot base"),
    }


@pytest.mark.parametrize("name", ["pisot", "non-pisot"])
def test_random_networks_have_valid_certificates(name, tmp_path):
    rows = (Path(__file__).parent / "data" / f"{name}.jsonl").read_text().splitlines()
    for row in map(json.loads, rows[:12]):
        compiled(oneann.loads(row["toml"]), certificate=tmp_path / "c.json")
        result = oneann.check(tmp_path / "c.json")
        assert result.valid
        assert (f"with {row['states']} state" if row["states"] else "is not ") in result.claim


def places(value, path=()):
    """The path of every field. Of a long list, only the ends and the middle."""
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from places(inner, (*path, key))
    elif isinstance(value, list):
        for i in sorted({0, len(value) // 2, len(value) - 1}) if value else ():
            yield from places(value[i], (*path, i))


def changed(value, random):
    if random.random() < 0.2:
        return random.choice([None, -1, 2**70, 0.5, "", "1/0", "9^9^9", [], {}, [[]], True])
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + random.choice([-1, 1, 1, 2])
    if isinstance(value, list) and value:
        i = random.randrange(len(value))
        return random.choice([value[:i] + value[i + 1 :], [*value, value[i]], value[::-1]])
    if isinstance(value, dict) and value:
        dropped = random.choice(list(value))
        return {key: each for key, each in value.items() if key != dropped}
    if isinstance(value, str) and (spots := list(re.finditer(r"\d|[][()<>]", value))):
        spot = random.choice(spots)
        other = dict(zip("[]()<>", "()[]><", strict=True)).get(spot[0]) or random.choice("0123459")
        return value[: spot.start()] + other + value[spot.end() :]
    return random.choice(["equiv", "subset", "regular", "not context-free", "direct", "x"])


def mutated(data, path, random):
    holder = result = copy.deepcopy(data)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = changed(holder[path[-1]], random)
    return result


def is_refuted(data):
    """Whether short words, or the searches, contradict the claim."""
    claim, sources = data["claim"], [read_source(each) for each in data["sources"]]
    quick = Limits(max_steps=20_000, max_states=20_000)
    if claim["kind"] == "verify":
        given = claim.get("constants", {}).items()
        constants = {n: x if isinstance(x, str) else {"from": x[0], "to": x[1]} for n, x in given}
        texts = {key: claim.get(key) for key in ("never", "always")}
        holds = oneann.verify(sources[0], quick, constants=constants, **texts).holds
        return holds is not None and holds != claim["holds"]
    if claim["kind"] == "classify":
        return oneann.classify(sources[0], quick).regular == (claim["verdict"] != "regular")
    a, b = sources
    words = (list(w) for n in range(7) for w in product(a.alphabet, repeat=n))
    words = words if claim.get("holds", True) else [data["evidence"]["word"]]
    answers = {(a.accepts(word), b.accepts(word)) for word in words}
    breaks = (True, False) in answers or ((False, True) in answers and claim["kind"] != "subset")
    if claim["kind"] == "minimal DFA":
        return breaks or oneann.compile(a.over(b.alphabet)) != oneann.compile(b)
    return breaks == claim["holds"]


@pytest.mark.parametrize("name", QUESTIONS)
def test_whatever_passes_after_a_mutation_is_true(name, checked):
    data, random, rejected = json.loads(written(name)), Random(name), 0
    paths = list(places(data))[1:]
    for path in random.sample(paths, min(len(paths), MUTATIONS)):
        if (mutant := mutated(data, path, random)) == data:
            continue
        try:
            is_valid = checked(mutant, Limits(max_steps=100_000)).valid
        except (oneann.InputError, oneann.LimitError):
            is_valid = False
        rejected += not is_valid
        is_same_claim = all(mutant[key] == data[key] for key in ("claim", "sources"))
        assert not is_valid or is_same_claim or not is_refuted(mutant), (path, mutant)
    assert rejected > 5


@pytest.mark.parametrize("name", ["irrational dfa", "model dfa", "expanding dfa"])
def test_no_other_dfa_passes(name, checked):
    data = json.loads(written(name))
    table = data["sources"][1]["transitions"]
    for state, letter in product(range(len(table)), range(2)):
        mutant = copy.deepcopy(data)
        mutant["sources"][1]["transitions"][state][letter] = (table[state][letter] + 1) % len(table)
        assert not checked(mutant).valid


def test_a_right_dfa_that_is_not_minimal_fails(checked):
    data = json.loads(written("dfa"))
    data["sources"][1]["transitions"].append([0, 0])
    assert checked(data).reason == "the DFA is not minimal"


def test_the_side_of_a_cut_matters(checked):
    data = json.loads(written("model dfa"))
    cells = data["evidence"]["cells"]
    for i in range(1, len(cells["is_open"])):
        cells["is_open"][i] ^= 1
        assert not checked(data).valid
        cells["is_open"][i] ^= 1


def test_a_narrower_range_does_not_pass_for_a_model(checked):
    data = json.loads(written("model dfa"))
    [[invariant]] = data["evidence"]["ranges"]
    invariant["boxes"] = [[0, ["[0, 9/10]"]]]
    assert checked(data).reason == "a step leads out of the boxes"


def test_an_invariant_does_not_pass_for_a_stronger_claim(checked):
    data = json.loads(written("never"))
    data["claim"]["never"] = NO_SPIKES % 9
    assert not checked(data).valid
    data = json.loads(written("range"))
    data["claim"]["constants"]["top"][0] = "99/100"
    assert not checked(data).valid


def test_holes_hide_no_run(checked):
    data = json.loads(written("holes"))
    invariant = data["evidence"]["invariant"]
    assert (data["format"], json.loads(written("never"))["format"]) == (2, 1)
    holes = invariant.pop("holes")
    assert checked(data).reason == "a step from a box may break the claim"
    invariant["holes"] = [[i, box] for i, (_, box) in enumerate(invariant["boxes"])]
    assert checked(data).reason == "the boxes do not hold the start"
    invariant["holes"], data["sources"][0]["state"]["v"] = holes, "0"
    assert not checked(data).valid


def test_a_hole_that_a_point_seems_to_enter(tmp_path):
    """From the start, u = 1 needs r = 1/2 and v = 0 needs r = 0."""
    step = "u = max(u/2 + x/5 + 2*r - v/20, 0)\nv = v/2 + 3*x/4 + r/2"
    inputs = {"x": [0, 1], "r": {"from": 0, "to": "1/2"}}
    source, path = Model(step=step, inputs=inputs, state={"u": 0, "v": 0}), tmp_path / "c.json"
    assert oneann.verify(source, never="[u <= 1] [u >= 1.7]{5}", certificate=path)
    assert "holes" in path.read_text() and oneann.check(path).valid


def test_a_false_witness_fails(checked):
    data = json.loads(written("broken"))
    data["evidence"]["word"].pop()
    assert checked(data).reason == "the witness does not break the claim"
    data = json.loads(written("broken range"))
    data["evidence"]["constants"]["top"] = "0"
    assert checked(data).reason == "a constant is outside its range"


def test_what_is_not_checked_cannot_be_claimed(checked):
    data = json.loads(written("witness"))
    data["claim"]["shortest"] = True
    with pytest.raises(oneann.InputError, match="shortest"):
        checked(data)
    data = json.loads(written("jump"))
    data["claim"]["verdict"] = "not context-free"
    assert not checked(data).valid


def test_checking_has_limits(checked):
    data = json.loads(written("broken"))
    data["evidence"]["word"] *= 100_000
    with pytest.raises(oneann.LimitError, match="--max-steps"):
        checked(data)


@pytest.mark.parametrize("root", ["1", "phi", "sqrt(2) + sqrt(3)"])
def test_ranks_agree_with_sorting_numbers(root):
    random, unit = Random(root), number(root) / 7
    numbers = [unit * random.randrange(5) + unit ** random.choice([1, 200, 201]) for _ in range(60)]
    found = ranks(points_of(numbers, common_field(numbers)), Budget(Limits(), "sorting"))
    assert np.array_equal(found, [sorted(set(numbers)).index(each) for each in numbers])


def test_the_commands_write_and_check(cli, tmp_path):
    path = tmp_path / "c.json"
    for code, arguments, claim in [
        (0, ["compile", FIGURE_3], "31 states is its minimal DFA"),
        (1, ["compile", ALARM], "is not regular"),
        (0, ["classify", FIXTURES / "figure5.toml"], "is not context-free"),
        (1, ["equiv", FIGURE_1, "re:0*"], "are not equivalent"),
        (0, ["subset", "re:.*(110){20}", ALARM], "A is a subset of B"),
        (0, ["verify", MODELS / "alarm.toml", "--never", NO_SPIKES % 10], "keeps the claim"),
    ]:
        assert cli(*arguments, "--certificate", path) == cli(*arguments)
        assert cli(*arguments).code == code
        outcome = cli("check", path, "--json")
        assert (outcome.code, outcome.json["valid"]) == (0, True)
        assert claim in outcome.json["claim"]
    path.write_text(path.read_text().replace("{10}", "{9}"))
    assert cli("check", path).code == 1
    path.write_text(path.read_text()[:-20])
    assert cli("check", path).code == 2
    oneann.save(FIGURE_1, path)
    assert "this is no certificate" in cli("check", path).err


@pytest.mark.parametrize(
    ("heading", "message"),
    [
        ({}, 'needs a "format"'),
        ({"format": "2"}, "Expected `int`, got `str`"),
        ({"format": 4}, "reads up to format 3: upgrade oneann"),
    ],
)
def test_a_wrong_format_number_is_named(heading, message, tmp_path):
    data = {key: value for key, value in json.loads(written("never")).items() if key != "format"}
    (path := tmp_path / "proof.json").write_text(json.dumps(data | heading))
    with pytest.raises(oneann.InputError, match=message):
        oneann.check(path)


def test_a_certificate_does_not_depend_on_the_hashes_of_its_process(tmp_path):
    claim = "(. | [alarm] | [average > 0.5] | [x == 1]) [alarm and x == 0]{10}"
    command = [sys.executable, "-m", "oneann", "verify", FIXTURES / "models" / "alarm.toml"]
    for seed in "123":
        options = ["--never", claim, "--certificate", path := tmp_path / f"{seed}.json"]
        subprocess.run([*command, *options], env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
        assert oneann.check(path).valid
        assert path.read_bytes() == (tmp_path / "1.json").read_bytes()


def test_a_format_that_cannot_hold_the_answer_does_not_lose_it(cli, tmp_path):
    path = tmp_path / "c.smt2"
    outcome = cli("classify", ALARM, "--certificate", path)
    assert (outcome.code, outcome.out.split("\n")[0]) == (2, "not regular")
    assert "ask for .json or .tex" in outcome.err
    with pytest.raises(oneann.CertificateError) as raised:
        oneann.classify(ALARM, certificate=path)
    assert raised.value.answer.regular is False
    assert not path.exists()


def test_an_undecided_answer_writes_nothing(cli, tmp_path):
    arguments = "verify", MODELS / "alarm.toml", "--never", NO_SPIKES % 10, "--max-steps", 1
    assert cli(*arguments, "--certificate", tmp_path / "c.json").code == 3
    assert not list(tmp_path.iterdir())


def test_a_certificate_overwrites_neither_a_source_nor_the_output(cli, tmp_path):
    oneann.save(oneann.compile(FIGURE_1), path := tmp_path / "dfa.json")
    before = path.read_text()
    assert cli("equiv", FIGURE_1, path, "--certificate", path).code == 2
    assert cli("compile", FIGURE_3, "-o", path, "--certificate", path).code == 2
    assert path.read_text() == before
