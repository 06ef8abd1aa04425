from operator import and_, gt
from random import Random

import numpy as np
import pytest

import oneann
import reference
from generators import random_dfa
from oneann.automata.product import first_difference, first_in_product, product
from oneann.support.kernels import Kernel


@pytest.mark.parametrize("seed", range(20))
def test_minimising_agrees_with_moore(seed, engine):
    random = Random(seed)
    dfa = random_dfa(random, random.randint(1, 40), "abc"[: random.randint(1, 3)])
    small = oneann.compile(dfa)
    assert len(small) == reference.moore_size(
        dfa.transitions.tolist(), set(dfa.accepting), dfa.start
    )
    assert all(small.accepts(w) == dfa.accepts(w) for w in reference.words(dfa.alphabet, 5))


@pytest.mark.parametrize("states", [3, 300, 6000])
def test_copies_of_states_merge_back(states, engine):
    core, random = random_dfa(Random(states), states), np.random.default_rng(states)
    copies = 20_000 // states
    table = np.tile(core.transitions, (copies, 1))
    table += states * random.integers(copies, size=table.shape, dtype=np.int32)
    blown_up = oneann.Dfa("01", table, np.flatnonzero(np.tile(core.is_final, copies)), core.start)
    assert oneann.compile(blown_up) == oneann.compile(core)


def test_a_long_cycle(engine):
    table = [[(state + 1) % 10_000] for state in range(10_000)]
    assert len(oneann.compile(oneann.Dfa("a", table, [0, 5000]))) == 5000


@pytest.mark.parametrize("seed", range(20))
def test_products_and_first_words_agree_with_brute_force(seed, engine):
    random, limits = Random(seed), oneann.Limits()
    left, right = random_dfa(random, 4), random_dfa(random, 3)
    words = [list(word) for word in reference.words(range(2), 11)]
    answers = [(left.accepts(word), right.accepts(word)) for word in words]
    pairs = list(zip(words, answers, strict=True))
    assert first_difference(left, right) == next((w for w, (a, b) in pairs if a != b), None)
    assert first_in_product(left, right, gt, limits) == next(
        (w for w, (a, b) in pairs if a > b), None
    )
    both = product(left, right, and_, limits)
    assert all(both.accepts(word) == (a and b) for word, (a, b) in pairs)


def test_tables_that_outgrow_their_buffers(engine):
    assert len(oneann.compile("re:(0|1)*1(0|1){11}")) == 4096
    assert len(oneann.compile("re:(a{97})* & (a{89})*")) == 97 * 89


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("01", [[0, 1]], []), "no state 1"),
        (("01", [[0, -1]], []), "no state -1"),
        (("01", [[0, 0], [0]], []), "state 1 has 1 targets"),
        (("01", [], []), "at least one state"),
        (("01", [[0, 0.5]], []), "whole numbers"),
        (("01", [[0, 2**70]], []), "whole numbers"),
        (("01", [[0, 0]], [True]), "accepting"),
        (("00", [[0, 0]], []), "repeated"),
    ],
)
def test_bad_tables(arguments, message):
    with pytest.raises(oneann.InputError, match=message):
        oneann.Dfa(*arguments)


def test_the_proof_route_keeps_to_each_limit():
    language = oneann.pattern(".*1.{40}", "01")
    for name, value in ("max_steps", 5000), ("max_states", 10), ("timeout", 1e-9):
        with pytest.raises(oneann.LimitError, match=name.replace("_", "-")):
            oneann.compile(language, oneann.Limits(**{name: value}), method="proof")


def test_comparing_dfas_goes_on_after_each_pause(monkeypatch):
    monkeypatch.setattr(Kernel, "_worth_compiling", lambda *_: False)
    monkeypatch.setattr("oneann.automata.product.LAST_QUOTA", 1)
    left, right = oneann.compile("re:(a{7})*"), oneann.compile("re:(a{7}){,4}")
    reports = []
    with oneann.watching(lambda *report: reports.append(report)):
        assert first_difference(left, right) == [0] * 35
    assert len(reports) > 20


def test_descriptions():
    pattern, dfa = oneann.pattern("a*|b"), oneann.Dfa("ab", [[0, 0]], [])
    described = [each.description for each in (pattern, dfa, dfa.over(("b", "a")), pattern + dfa)]
    assert described == ["the pattern", "the DFA", "the DFA", "the expression"]


def test_the_proof_route_takes_a_model():
    step = "v = v/2 + x/2\nhigh = v > 3/5"
    model = oneann.Model(step=step, output="high", inputs={"x": [0, 1]}, state={"v": 0})
    dfa = oneann.compile(model, method="proof")
    assert dfa == oneann.compile(model)
    assert all(dfa.accepts(word) == model.accepts(word) for word in reference.words("01", 7))
