"""Files as a release saved them keep their meaning."""

import re
import shutil
from fractions import Fraction
from itertools import product
from typing import get_args

import numpy as np
import pytest

import oneann
from generators import DATA, cases, fixture
from oneann.checker.certificate import Evidence
from oneann.checker.finiteness import RegularityProof
from oneann.checker.proofs import Proof
from oneann.checker.statement import AnyClaim

FORMAT_1, FORMAT_2, FORMAT_3 = (DATA / f"format{n}" for n in (1, 2, 3))
WORDS = ["".join(word) for length in range(9) for word in product("01", repeat=length)]


@pytest.mark.parametrize("path", sorted(FORMAT_1.iterdir()), ids=lambda path: path.name)
def test_format_1(path):
    original = fixture("theorem7" if path.stem == "expression" else "figure3")
    assert oneann.equivalent(path, original)


@pytest.mark.parametrize("path", sorted(DATA.glob("format*/*.toml")), ids=lambda path: path.name)
def test_a_file_is_saved_in_the_oldest_format_that_holds_it(path):
    assert f"\nformat = {path.parent.name[-1]}\n" in oneann.dumps(oneann.load(path))


def test_a_model():
    word, average, alarms = "1" * 12 + "0" * 9 + "1101" * 5, Fraction(0), [False]
    for letter in word:
        average += (int(letter) - average) / 8
        alarms.append(average >= Fraction(3 if alarms[-1] else 7, 10))
    prefixes = [word[:length] for length in range(len(word) + 1)]
    assert oneann.run(FORMAT_2 / "model.toml", prefixes) == alarms
    assert any(alarms)


def test_several_analog_neurons():
    assert oneann.words(FORMAT_2 / "analogs.toml", 8) == [
        ("0",) * n + ("1",) * n for n in range(1, 5)
    ]


def test_a_constant_with_a_range():
    """Five pulses of 1/5 reach 3/4 at a leak of 0.9, and not at 0.85. Four do at none."""
    source = FORMAT_2 / "range.toml"
    slow = oneann.verify(source, never="^[pulse and not spike]{5}")
    assert (slow.holds, slow.constants) == (False, {"leak": Fraction(17, 20)})
    assert oneann.verify(source, never="^[pulse and not spike]{6}")
    assert oneann.verify(source, never="^.{0,3} [spike]")


def test_a_cut_language_with_equal():
    def value(word):
        return sum(int(digit) * Fraction(2, 3) ** k for k, digit in enumerate(word, 1))

    expected = [value(word) == Fraction(26, 27) for word in WORDS]
    assert oneann.run(FORMAT_2 / "equal.toml", WORDS) == expected
    assert any(expected)


def test_a_sweep_goes_on_from_its_csv(tmp_path):
    """The limit lets no point be settled, so each answer comes from the file."""
    found = oneann.sweep(
        "verify",
        FORMAT_2 / "model.toml",
        never="[alarm and x == 0]{N}",
        vary={"N": "8..12"},
        limits=oneann.Limits(max_steps=1),
        csv=shutil.copy(FORMAT_2 / "sweep.csv", tmp_path),
        jobs=1,
    )
    assert [row.answer for row in found.rows] == [False, False, True, True, None]
    assert found.rows[1].witness_length == 55


@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("holds", "keeps the claim: never [alarm and x == 0]{10}"),
        ("fails", "breaks the claim: never [alarm and x == 0]{9}"),
        ("real-input", "keeps the claim: never [u > 1.2 and v > 0]"),
        ("holes", "keeps the claim: never [v <= 0] .? [w > 1]"),
        ("branches", "keeps the claim: never ([x == 0]){2} [x == 0] (.){0,3}"),
        ("antichains", "A is a subset of B"),
        ("minimal-dfa", "the DFA with 31 states is its minimal DFA"),
        ("not-regular", "is not regular"),
    ],
)
def test_a_certificate(name, claim):
    checked = oneann.check(FORMAT_2 / f"{name}.json")
    assert (checked.valid, claim in checked.claim) == (True, True), checked


@pytest.mark.parametrize("name", ["differences", "fine-holes", "real-parts", "ranges", "trained"])
def test_boxes_of_each_kind(name):
    checked = oneann.check(FORMAT_2 / f"{name}.json")
    assert checked.valid, checked


SAID = {row["name"]: row for row in cases("format3/said.jsonl")}
"""What release 0.4.0 said of each certificate."""


@pytest.mark.parametrize("path", sorted(FORMAT_3.glob("*.json")), ids=lambda path: path.stem)
def test_a_certificate_of_release_0_4(path):
    checked, said = oneann.check(path), SAID[path.stem]
    assert (checked.valid, checked.holds, checked.claim) == (True, said["holds"], said["claim"])


def test_there_is_a_certificate_of_each_kind():
    texts = (path.read_text() for path in FORMAT_3.glob("*.json"))
    found = {kind for text in texts for kind in re.findall(r'"kind": ?"(.*?)"', text)}
    records = get_args(AnyClaim) + get_args(Evidence)
    assert found >= {record.__struct_config__.tag for record in records}
    assert found >= {proof.kind for proof in get_args(Proof | RegularityProof)}
    assert found >= {"network", "model", "dfa", "representation", "expression", "nfa", "operation"}


@pytest.mark.parametrize("name", ["dfa.toml", "network.json"])
def test_a_source_of_release_0_4(name):
    """Its other kinds of source, but for a model with arrays, have the bytes of older ones."""
    assert oneann.equivalent(FORMAT_3 / "sources" / name, fixture("figure3"))


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_a_model_with_arrays(suffix):
    model = oneann.load(path := FORMAT_3 / "sources" / f"arrays.{suffix}")
    assert oneann.dumps(model, suffix) == path.read_text()
    word, s, n, last, answers = "abaabbbaa", np.array([0, 0.5]), 0, "a", []
    for x in word:
        s = np.tanh([[0.1, 0.7], [-0.6, 0.2]] @ s + ([1, 0] if x == "a" else [0, -1 / 3]))
        n, last = (n + (x != last)) % 3, x
        answers.append(s[0] > s[1] + n / 4)
    assert [model.accepts(word[: i + 1]) for i in range(len(word))] == answers
    assert [each.holds for each in oneann.verify(model).claims] == [True, False]


def test_a_false_certificate_is_invalid():
    """Release 0.3.0 wrote it, and called it valid. The word 0 with k = 1.01572 breaks its claim."""
    checked = oneann.check(FORMAT_2 / "false-differences.json")
    assert (checked.valid, checked.reason) == (False, "a step from a box may break the claim")
