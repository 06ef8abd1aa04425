"""Patterns written from DFAs."""

import re
from random import Random
from statistics import geometric_mean
from string import ascii_lowercase

import pytest
from automata.fa.gnfa import GNFA

import oneann
import reference
from generators import fixture, random_dfa, random_pattern
from oneann.api.pattern_writing import to_pattern
from oneann.frontend import dfa_pattern


def assert_reads_back(language, up_to=4):
    dfa, text = oneann.compile(language), to_pattern(language)
    assert oneann.compile(oneann.pattern(text, dfa.alphabet)) == dfa, text
    if all(len(letter) == 1 for letter in dfa.alphabet):
        for word in reference.words(dfa.alphabet, up_to):
            assert bool(re.fullmatch(text, "".join(word))) == dfa.accepts(word), (text, word)


@pytest.fixture
def few_orders(monkeypatch):
    monkeypatch.setattr(dfa_pattern, "_EFFORT", 20)


@pytest.mark.parametrize("seed", range(100))
def test_a_pattern_reads_back_here_and_in_re(seed, few_orders):
    random = Random(seed)
    assert_reads_back(random_dfa(random, random.randint(1, 8), "abc"[: random.randint(1, 3)]))
    assert_reads_back(oneann.pattern(random_pattern(random), "abc"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_letters_that_are_syntax(seed, few_orders):
    random = Random(seed)
    alphabet = random.choice(
        [
            random.sample("\\^]-[&|~*+?(){}.$#!∅∪λΣé²−–·09az_", 5),
            list("[\\]^_"),
            list(")*+-./"),
            ["4", "0", "40", "-1", "a]", "^"],
            ["-2", "-1", "0", "1", "2", "x|y"],
        ]
    )
    assert_reads_back(random_dfa(random, 2, alphabet) + random_dfa(random, 2, alphabet), up_to=3)


@pytest.mark.parametrize(
    ("text", "alphabet", "expected"),
    [
        ("∅", "01", "(?!)"),
        ("ε", "01", "()"),
        ("~∅", "01", "[01]*"),
        ("0{500}", "01", "0{500}"),
        ("(01){500}", "01", "(01){500}"),
        ("0{0,500}", "01", "0{0,500}"),
        (".*1.{9}", "01", "[01]*1[01]{9}"),
        (".*needle.*", ascii_lowercase, "[a-z]*needle[a-z]*"),
        ("(0|1(01*0)*1)*", "01", "(0|1(01*0)*1)*"),
    ],
)
def test_plain_languages_get_plain_patterns(text, alphabet, expected):
    assert to_pattern(oneann.pattern(text, alphabet)) == expected


def test_patterns_of_networks_are_under_half_as_long_as_automata_libs():
    dfas = [oneann.compile(fixture(name)) for name in ("figure1", "figure3", "sigma_delta")]
    theirs = [GNFA.from_dfa(dfa.to_automata()).to_regex() for dfa in dfas]
    ours = list(map(to_pattern, dfas))
    assert [
        oneann.compile(oneann.pattern(p, d.alphabet)) for p, d in zip(ours, dfas, strict=True)
    ] == dfas
    assert 2 * geometric_mean(map(len, ours)) < geometric_mean(map(len, theirs))


def test_a_pattern_too_long_or_too_deep_to_read_back_is_refused():
    with pytest.raises(oneann.InputError, match="100,000 characters"):
        to_pattern(random_dfa(Random(1), 200))
    word = Random(1).choices("01", k=300)
    table = [[i + 1 if x == letter else 301 for x in "01"] for i, letter in enumerate(word)]
    with pytest.raises(oneann.InputError, match="100 nested"):
        to_pattern(oneann.Dfa("01", [*table, [301, 301], [301, 301]], range(301)))


def test_the_command(cli, tmp_path):
    assert cli("compile", "re:0|00|000", "--pattern").out == "0{1,3}\n"
    data = cli("compile", "re:aa*", "--pattern", "--json", "-o", tmp_path / "a.json").json
    assert (data["pattern"], data["states"], len(oneann.load(tmp_path / "a.json"))) == ("a+", 2, 2)
    assert cli("compile", "fixtures/figure5.toml", "--pattern").code == 1
