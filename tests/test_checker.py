"""The checker's boxes and runs, against enumeration, Z3 and plain simulation."""

import json
import subprocess
import sys
from fractions import Fraction
from importlib.util import find_spec
from itertools import product
from math import tanh
from operator import ge, gt, le, lt
from random import Random

import numpy as np
import pytest
import z3

import oneann
from generators import DATA
from oneann.checker import covering, interval_step
from oneann.checker.box_check import check_boxes
from oneann.checker.bundles import read_certificates
from oneann.checker.certificate import Invariant, write_certificate
from oneann.checker.replay import replay
from oneann.frontend.claim_text import Claim
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.execution import exact_steps, start_values
from oneann.machines.programs.linear import constant
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import ONE, ZERO, rational
from oneann.support.limits import DEFAULT_LIMITS, Budget
from oneann.support.requirements import InvalidProofError
from random_models import model_of, random_spec


def budget():
    return Budget(DEFAULT_LIMITS, "")


@pytest.mark.parametrize("most", [8, 1 << 18])
@pytest.mark.parametrize("seed", range(10))
def test_a_part_is_covered_just_if_all_its_cells_are(seed, most, monkeypatch):
    monkeypatch.setattr(covering, "_MOST_COMPARED", most)
    random = np.random.default_rng(seed)
    lows = random.integers(0, 5, (3, 120))
    every = np.stack([lows, lows + random.integers(1, 4, lows.shape)], axis=1)
    parts, boxes = every[..., :50], every[..., 50:]
    cells = [set(product(*(range(*ends) for ends in box))) for box in every.transpose(2, 0, 1)]
    found = np.full(50, -1)
    for group, *pairs in covering.meeting(parts, boxes, lambda _: None):
        found[group] = covering.uncovered(parts[..., group], boxes, *pairs, lambda _: None)
    assert found.tolist() == [not part <= set().union(*cells[50:]) for part in cells[:50]]
    assert 0 < found.sum() < 50


def is_valid(step, always, boxes, holes=(), fineness=1, x=(0, 1), **state):
    model = oneann.Model(step=step, inputs={"x": list(x)}, state=state)
    program, monitor, _ = Claim(always, None).question(model.program, {}, DEFAULT_LIMITS)
    boxes = [(0, box) for box in boxes]
    invariant = Invariant(variables=list(state), fineness=fineness, boxes=boxes, holes=list(holes))
    try:
        return bool(check_boxes(program, monitor, invariant, budget()))
    except InvalidProofError:
        return False


def test_intervals_are_valid_just_if_z3_finds_no_step_out(monkeypatch):
    """With one variable, read once, interval arithmetic loses nothing. Thirds make many ties."""
    monkeypatch.setattr(interval_step, "_MOST_INTERVALS", 1)
    random, v, x, answers = Random(0), z3.Real("v"), z3.Real("x"), []
    for _ in range(150):
        marks = sorted(random.sample(range(-1, 8), 2))
        ends = [
            random.choice([-1, 0, 0]),
            marks[0] if random.random() < 0.3 else marks[1],
            marks[1],
        ]
        ends = [
            (ends[0], max(ends[1], ends[0] + 1)),
            (ends[2], max(ends[2] + 1, random.choice([6, 6, 7]))),
        ]
        sides = [random.choice(["[]", "[]", "[)", "(]"]) for _ in ends]
        texts = [[f"{s[0]}{a}/6, {b}/6{s[1]}"] for s, (a, b) in zip(sides, ends, strict=True)]

        def inside(y, sides=sides, ends=ends):
            above, below = {"[": ge, "(": gt}, {"]": le, ")": lt}
            both = zip(sides, ends, strict=True)
            return z3.Or(
                [z3.And(above[p](6 * y, a), below[q](6 * y, b)) for (p, q), (a, b) in both]
            )

        after, solver = v / 3 + 2 * x / 3, z3.Solver()
        leaves = z3.And(inside(v), z3.Or(x == 0, x == 1), z3.Or(z3.Not(inside(after)), after > 1))
        expected = solver.check(z3.Or(leaves, z3.Not(inside(z3.RealVal(0))))) == z3.unsat
        assert is_valid("v = v/3 + 2*x/3", "[v > 1]", texts, v=0) == expected, texts
        answers.append(expected)
    assert 10 < sum(answers) < 140


@pytest.mark.parametrize(("high", "expected"), [("1", True), ("1 - 1/10^40", False)])
def test_floats_hide_no_gap(high, expected):
    assert is_valid("v = 0.9*v + x/10", "[v > 2]", [[f"[0, {high}]"]], v=0) == expected
    boxes = [["[0, 1/3]"], [f"[1/3 + 1 - ({high}), 1]"]]
    assert is_valid("v = 0.9*v + x/10", "[v > 2]", boxes, v=0) == expected


def test_numbers_past_the_floats_are_checked_exactly():
    for size in f"{10**400}", f"1/{10**400}":
        step, never = f"v = v/2 + x*{size}", f"[v > 3*{size}]"
        assert is_valid(step, never, [[f"[0, 2*{size}]"]], v=0)
        assert not is_valid(step, never, [[f"[0, 1.99*{size}]"]], v=0)


def test_only_whole_multiples_need_no_cover_between_them():
    points = [["[0, 0]"], ["[1/3, 1/3]"], ["[2/3, 2/3]"]]
    step = "n = min(n + x/3, 2/3)"
    assert is_valid(step, "[n > 1]", [["[0, 1/3]"], points[2]], n=0)
    assert not is_valid(step, "[n > 1]", points[::2], n=0)
    assert not is_valid("n = n/2 + x/3", "[n > 1]", points, n=0)


def test_a_hole_excuses_only_steps_from_a_hole():
    """The runs of v stay out of (1/3, 2/3), and so out of (1/9, 2/9)."""
    step, box = "v = v/3 + 2*x/3", ["[0, 1]"]
    assert is_valid(step, "[1/9 < v < 2/9]", [box], [(0, ["(1/3, 2/3)"])], v=0)
    assert not is_valid(step, "[1/9 < v < 2/9]", [box], [(0, ["(1/3, 0.6)"])], v=0)
    assert not is_valid(step, "[1/9 < v < 2/9]", [box], [(0, ["[1/3, 2/3)"])], v=0)
    assert not is_valid(step, "[1/9 <= v < 2/9]", [box], [(0, ["(1/3, 2/3)"])], v=0)


@pytest.mark.parametrize("seed", range(20))
def test_a_replay_has_the_bits_of_the_exact_run(seed):
    program = model_of(random_spec(seed)).program
    word, start = Random(seed).choices(every_letter(program), k=150), start_values(program)
    bits = sorted(bits_among(program, range(len(program.nodes))))
    expected = [[row[i] == 1 for i in bits] for row in exact_steps(program, start, word)]
    assert replay(program, start, word, bits, budget()) == expected


def test_a_replay_decides_a_tie_of_long_numbers():
    step = "a = 0.9*a + x\nb = 0.9*b + 3*x\nsame = 3*a >= b\nabove = 3*a > b"
    program = oneann.Model(step=step, inputs={"x": [0, 1]}, state={"a": 0, "b": 0}).program
    bits = [program.signals["same"], program.signals["above"]]
    assert replay(program, [ZERO] * 2, [(1,)] * 500, bits, budget()) == [[True, False]] * 500


def test_a_replay_follows_tanh_and_does_not_guess_its_ties():
    builder = ProgramBuilder()
    h = builder.variable("h", ONE)
    after = builder.tanh(h.scaled(rational(-3, 2)) + constant(rational(1, 5)))
    signals = {"high": builder.above(after, constant(rational(Fraction("0.85"))))}
    signals["tie"] = builder.above(builder.tanh(h) + builder.tanh(-h), constant(ZERO))
    program, values = builder.finish([(h, after)], signals), [1]
    for _ in range(20):
        values.append(tanh(0.2 - 1.5 * values[-1]))
    found = replay(program, [ONE], [()] * 20, [program.signals["high"]], budget())
    assert found == [[value > 0.85] for value in values[1:]]
    assert [True] in found
    with pytest.raises(oneann.LimitError, match="do not decide"):
        replay(program, [ONE], [()], [program.signals["tie"]], budget())


def test_a_change_of_variables_is_format_3_and_is_checked(tmp_path):
    source = {
        "step": "a = a/2 + x\nb = b/2 + x",
        "inputs": {"x": [0, 1]},
        "state": {"a": 0, "b": 0},
    }
    evidence = {"kind": "boxes", "invariant": {"variables": [], "fineness": 1, "boxes": [[0, []]]}}
    evidence["variables"] = [{"name": "gap", "weights": ["1", "-1"], "is_fixed": True}]
    data = {"kind": "certificate", "format": 3, "sources": [source], "evidence": evidence}
    data["claim"], path = (
        {"kind": "verify", "holds": True, "never": "[a != b]"},
        tmp_path / "c.json",
    )
    path.write_bytes(write_certificate(*read_certificates(json.dumps(data).encode())))
    assert json.loads(path.read_text())["format"] == 3
    assert oneann.check(path)
    path.write_text(path.read_text().replace("b/2", "b/3"))
    assert oneann.check(path).reason == "a step reads more than the new variables"


def leaking(leak='"1/2"', **claim):
    """The text of a proof that v = leak·v + x stays at most 2, as it does for a leak up to 1/2."""
    source = {"step": "v = k*v + x", "inputs": {"x": [0, 1]}, "state": {"v": 0}}
    data = {
        "kind": "certificate",
        "format": 3,
        "claim": {"kind": "verify", "holds": True} | (claim or {"always": "v <= 2"}),
        "sources": [source | {"constants": {"k": "LEAK"}}],
        "evidence": {
            "kind": "boxes",
            "invariant": {"variables": ["v"], "fineness": 1, "boxes": [[0, ["[0, 2]"]]]},
        },
    }
    return json.dumps(data).replace('"LEAK"', leak)


def bundle(*certificates, keys='"format": 3'):
    return f'{{"kind": "certificate", {keys}, "certificates": [{", ".join(certificates)}]}}'


@pytest.fixture
def checked(tmp_path):
    def check(text):
        (path := tmp_path / "forged.json").write_text(text)
        return oneann.check(path)

    return check


@pytest.mark.parametrize("leak", ["0.5", "5e-1", "0.50000000000000000001", "0.4" + "9" * 30])
def test_a_decimal_in_a_source_is_never_rounded(leak, checked):
    assert checked(leaking(f'"{leak}"')).valid == (1 / (1 - Fraction(leak)) <= 2)
    for text in leaking(leak), bundle(leaking(leak)):
        with pytest.raises(oneann.InputError, match="needs quotes"):
            checked(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (leaking('"0.9", "k": "1/2"'), 'key "k" is repeated'),
        (leaking().replace('"sources"', '"sources": [], "sources"'), "repeated"),
        (bundle(leaking('"0.9", "\\u006b": "1/2"')), "repeated"),
        (bundle(leaking(), keys='"format": 3, "note": "v <= 0"'), "note"),
        (bundle(leaking(), keys='"format": 4'), "upgrade"),
        (bundle(leaking().replace('"format": 3', '"format": 4')), "upgrade"),
        (bundle(bundle(leaking())), "certificates"),
        (bundle(), "empty"),
        (leaking(always="v <= 2", constants={"a = 1, keeps v <= 0, and b": "1"}), "cannot name"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_file_cannot_show_one_thing_and_prove_another(text, message, checked):
    with pytest.raises(oneann.InputError, match=message):
        checked(text)


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ({"always": "v <= 0 # is false\n or v <= 2"}, "keeps the claim: always v <= 0 or v <= 2"),
        ({"always": "v <= 2 # and v <= 0"}, "keeps the claim: always v <= 2"),
        ({"never": "[v > 0 #\r and v > 2] | [v > 2#!]"}, "never [v > 0 and v > 2] | [v > 2]"),
        (
            {"always": "v <= 2", "assume": ["x >= 0 #) keeps v <= 0"]},
            "(x >= 0) keeps the claim: always v <= 2",
        ),
    ],
)
def test_the_words_of_a_claim_hold_no_comment(claim, words, checked):
    assert (found := checked(leaking(**claim))).valid and found.claim.endswith(words)


def test_evidence_shows_no_claim_of_another_kind(checked):
    """Each claim here is true, so with the opposite verdict it is false."""
    saved = [json.loads(path.read_text()) for path in sorted((DATA / "format3").glob("*.json"))]
    kinds = {each["evidence"]["kind"]: each["evidence"] for each in saved if "claim" in each}
    for data in (each for each in saved if "holds" in each.get("claim", ())):
        data["claim"]["holds"] ^= True
        for evidence in data["evidence"], kinds["direct"], kinds["safe cells"], kinds["antichains"]:
            assert not checked(json.dumps(data | {"evidence": evidence})).valid


def test_a_bundle_says_if_its_sources_differ(checked):
    assert "same sources" in checked(bundle(leaking(), leaking('"1/4"'))).claim
    assert "same sources" not in checked(bundle(leaking(), leaking())).claim


NEVER_LOADED = """
    backend domains middle render sweeps verifier machines.networks machines.registers
    automata.antichains automata.determinize automata.evaluate automata.minimize automata.subsets
    automata.languages.cut_language automata.languages.representation
    checker.argument_check checker.language_check checker.obligations checker.proofs
    frontend.dfa_file frontend.dot frontend.expression_file frontend.jflap frontend.network_file
    frontend.nir_file frontend.patterns frontend.representation_file
"""
BOXES = "checker.box_check checker.interval_step"
AFFINE = "checker.affine_check checker.affine_step checker.impulse_check"
PATTERNS = "automata.thompson frontend.pattern_syntax"


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("format2/holds", AFFINE),
        ("format2/differences", AFFINE),
        ("format2/fails", f"{BOXES} {AFFINE}"),
        ("format3/boxes-in-sums", f"{AFFINE} {PATTERNS}"),
        ("format3/switching", f"{BOXES} {PATTERNS} checker.impulse_check"),
        ("format3/impulse", f"{BOXES} {PATTERNS} checker.affine_step"),
    ],
    ids=lambda value: value[:21],
)
def test_the_check_of_a_claim_about_a_model_loads_only_what_it_needs(name, others):
    code = "import sys; from oneann.cli.main import main; print(main(sys.argv[1:]), *sys.modules)"
    command = [sys.executable, "-c", code, "check", DATA / f"{name}.json"]
    answer, last = subprocess.check_output(command, text=True).splitlines()
    barred = [f"oneann.{module}" for module in f"{NEVER_LOADED} {others}".split()]
    assert all(map(find_spec, barred)), "a module has a new name"
    assert answer.startswith("valid") and not {"numba", *barred}.intersection(last.split())
