"""Listing, counting and sampling words, and the growth rate."""

import sys
from collections import Counter
from fractions import Fraction
from math import comb
from random import Random

import numpy as np
import pytest

import oneann
import reference
from generators import fixture, interesting_spec, network_of, random_cut, random_dfa
from oneann.api.listing import count, growth, sample, words
from oneann.automata import growth as growth_module
from oneann.backend.analysis.up_to_length import unrolled


def accepted(language, up_to):
    return [tuple(w) for w in reference.words(language.alphabet, up_to) if language.accepts(w)]


@pytest.mark.parametrize("seed", range(20))
def test_the_words_of_a_dfa(seed):
    random = Random(seed)
    dfa = random_dfa(random, random.randint(2, 30), "cabde"[: random.randint(1, 5)])
    expected = accepted(dfa, 4)
    assert words(dfa, 4) == expected
    assert count(dfa, 4) == [sum(len(word) == n for word in expected) for n in range(5)]


@pytest.mark.parametrize("seed", range(25))
def test_an_unrolled_network_agrees_with_simulation(seed):
    spec = interesting_spec(seed, [Fraction(2, 3), Fraction(3, 4), Fraction(3, 2), Fraction(1)])
    dfa = unrolled(network_of(spec), 5, oneann.Limits())
    for word, answer in reference.answers(spec, 5).items():
        assert dfa.accepts(word) == answer, word


@pytest.mark.parametrize("seed", range(10))
def test_an_expression_with_no_single_register_is_unrolled_by_its_states(seed):
    random = Random(seed)
    cuts = []
    for base, digits, comparison, threshold in random_cut(random), random_cut(random):
        cuts.append(oneann.CutLanguage(base, digits, **{comparison: threshold}))
    language = cuts[0].reverse() + cuts[1].prefix_closed().reverse() - cuts[0]
    assert accepted(unrolled(language, 5, oneann.Limits()), 5) == accepted(language, 5)


def test_figure_5_has_no_dfa_and_is_counted():
    network = fixture("figure5")
    expected = accepted(network, 10)
    assert words(network, 10) == expected
    assert count(network, 24)[:11] == [sum(len(w) == n for w in expected) for n in range(11)]
    assert all(map(network.accepts, sample(network, 24, 50, seed=1)))
    with pytest.raises(oneann.LimitError, match=r"--max-steps.*shorter"):
        count(network, 40, oneann.Limits(max_steps=10_000))


def test_counts_are_exact_past_64_bits():
    assert count("re:(a*b){40}a*", 150) == [comb(n, 40) for n in range(151)]
    assert count("re:[a-z]*", 20) == [26**n for n in range(21)]


def test_a_pattern_whose_dfa_is_too_large_is_counted():
    assert count(oneann.pattern(".*1.{40}|00", "01"), 6) == [0, 0, 1, 0, 0, 0, 0]


def test_a_sample_is_uniform_and_depends_only_on_the_language():
    draws = sample("re:(0|10)*", 6, 13_000, seed=1)
    times = Counter(draws)
    assert set(times) == {word for word in words("re:(0|10)*", 6) if len(word) == 6}
    assert len(times) == 13
    assert all(880 < each < 1120 for each in times.values())
    assert draws == sample("re:0*(100*)*", 6, 13_000, seed=1)
    assert sample("re:(00)*", 5, 3) == []
    long = sample("re:(a*b){40}a*", 300, 20, seed=2)
    assert {(len(word), word.count("b")) for word in long} == {(300, 40)}
    assert len(set(long)) == 20


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("∅", "0"),
        ("ab|c", "0"),
        ("a*b*c*", "1"),
        ("(0|10)*", "phi"),
        ("(aa|bbb)*", "plastic"),
        ("([ab]c)*", "sqrt(2)"),
        ("(0|10)*2[01]*", "2"),
        ("(0|10)*2(0|10)*", "phi"),
    ],
)
def test_exact_growth_rates(text, rate):
    found = growth(f"re:{text}")
    assert found.exact == oneann.number(rate)
    assert Fraction(found.low) <= found.exact <= Fraction(found.high)


def test_growth_bounds_hold_the_largest_eigenvalue(engine, monkeypatch):
    monkeypatch.setattr(growth_module, "MAX_FIELD_DEGREE", 0)
    inexact = 0
    for seed in range(30):
        random = Random(seed)
        size = random.randint(3, 40)
        table = [
            [random.randint(max(0, s - 4), min(size, s + 3)) for _ in "ab"] for s in range(size)
        ]
        table = [[size if random.random() < 0.1 else t for t in row] for row in table]
        dfa = oneann.compile(oneann.Dfa("ab", [*table, [size, size]], range(0, size, 2)))
        matrix = np.array([np.bincount(row, minlength=len(dfa)) for row in dfa.transitions])
        matrix[dfa.dead_ends()] = 0
        expected, found = max(abs(np.linalg.eigvals(matrix))), growth(dfa)
        assert float(found.low) - 1e-6 <= expected <= float(found.high) + 1e-6
        assert found.high - found.low < 1e-9
        inexact += found.exact is None
    assert inexact > 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: words("re:[ab]*", 40), "stop at length 18"),
        (lambda: words("re:a*", -1), "whole number"),
        (lambda: count("re:a*", 2.5), "whole number"),
        (lambda: count("re:a*", 10**9), "limit of 10,000"),
        (lambda: sample("re:a*", 10_000, 10_000), "draw fewer"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(oneann.InputError, match=message):
        call()


def test_the_command(cli):
    assert cli("words", "re:(0|10)*", "--up-to", 2).out.split() == ["ε", "0", "00", "10"]
    assert cli("words", "re:<on>+", "--up-to", 2, "--json").json["words"] == [["on"], ["on", "on"]]
    data = cli("words", "re:(0|10)*", "--up-to", 5, "--count", "--json").json
    assert (data["counts"], data["growth_exact"]) == ([1, 1, 2, 3, 5, 8], "phi")
    assert data["growth"] == pytest.approx(1.6180339887)
    data = cli("words", "fixtures/figure5.toml", "--up-to", 3, "--count", "--json").json
    assert (len(data["counts"]), data["growth"]) == (4, None)
    drawn = cli("words", "re:[ab]*", "--up-to", 30, "--sample", 2, "--seed", 7).out.split()
    assert drawn == ["".join(word) for word in sample("re:[ab]*", 30, 2, seed=7)]
    assert "no word of 3 letters" in cli("words", "re:a", "--up-to", 3, "--sample", 1).err
    assert cli("words", "re:a", "--up-to", 3, "--seed", 1).code == 2
    digits = sys.get_int_max_str_digits()
    assert "1" + "0" * 4400 in cli("words", "re:\\d*", "--up-to", 4400, "--count").out[-5000:]
    assert sys.get_int_max_str_digits() == digits > 0
