import pickle
from contextlib import suppress
from itertools import islice
from random import Random

import pytest

import oneann
import reference
from generators import (
    FIXTURES,
    IRRATIONAL_NON_PISOT,
    PISOT,
    RATIONAL_NON_PISOT,
    cases,
    fixture,
    interesting_spec,
    network_of,
    random_cut,
)
from oneann import CutLanguage, Limits
from oneann.backend.refine import refine
from oneann.refutation.cut_quotients import find_cut_proof
from oneann.refutation.jumps import find_jump_proof


@pytest.mark.parametrize("case", cases("non-pisot.jsonl"), ids=lambda case: case["toml"].split()[2])
def test_known_verdicts(case):
    network = oneann.loads(case["toml"])
    found = oneann.classify(network)
    assert (found.regular, found.states) == (case["regular"], case["states"])


@pytest.mark.parametrize(
    ("name", "verdict", "reason"),
    [
        ("figure1", "regular", "Corollary 1"),
        ("figure3", "regular", "31 states"),
        ("figure5", "not context-free", "Theorem 8"),
        ("theorem7", "not context-free", "Theorem 3"),
        ("ema_alarm", "not regular", "windows"),
        ("leaky_neuron", "not regular", "windows"),
        ("cantor_gap", "regular", "5 states"),
        ("point_guard", "regular", "1 state"),
        ("sigma_delta", "regular", "18 states"),
    ],
)
def test_the_gallery(name, verdict, reason):
    found = oneann.classify(fixture(name))
    assert (found.verdict, reason in found.reason) == (verdict, True)
    assert pickle.loads(pickle.dumps(found)) == found


def test_a_negative_pisot_base_is_theorem_6():
    text = (FIXTURES / "figure1.toml").read_text().replace('"1/3"', '"-1/phi"')
    assert oneann.classify(oneann.loads(text)).reason.startswith("By Theorem 6")


def test_a_pisot_base_with_a_threshold_outside_its_field():
    text = (FIXTURES / "large-1m.toml").read_text().replace("-500000/1000003", "1 - sqrt(2)")
    assert oneann.classify(oneann.loads(text)).context_free is False


def test_unknown_when_the_limits_are_too_low():
    found = oneann.classify(fixture("ema_alarm"), Limits(max_states=10, max_steps=10))
    assert (found.regular, found.context_free, found.context_sensitive) == (None, None, True)


@pytest.mark.parametrize("seed", range(60))
def test_no_proof_is_found_for_a_network_that_has_a_dfa(seed):
    slopes = [PISOT[:4], RATIONAL_NON_PISOT, IRRATIONAL_NON_PISOT][seed % 3]
    automaton = oneann.lower(network_of(interesting_spec(seed, slopes)))
    limits, solved, refuted = Limits(max_states=20_000, max_steps=20_000), True, False
    if automaton.thresholds:
        solved = False
        with suppress(oneann.LimitError):
            solved = any(refine(automaton, limits))
        with suppress(oneann.LimitError):
            refuted = bool(find_cut_proof(automaton, limits)) or any(
                islice(find_jump_proof(automaton, limits), 2)
            )
    assert not (solved and refuted)


@pytest.mark.parametrize("seed", range(25))
def test_dfas_with_non_pisot_bases_agree_with_simulation(seed, engine):
    random = Random(seed)
    spec = interesting_spec(seed, [*RATIONAL_NON_PISOT, *IRRATIONAL_NON_PISOT])
    network = language = network_of(spec)
    with suppress(oneann.NotRegularError, oneann.LimitError):
        language = oneann.compile(network, Limits(max_steps=50_000))
    for word in (random.choices(network.alphabet, k=random.randint(0, 25)) for _ in range(15)):
        assert language.accepts(word) == reference.accepts(spec, word)


@pytest.mark.parametrize("seed", range(30))
def test_theorem_2_in_both_directions(seed):
    base, digits, comparison, threshold = random_cut(Random(seed))
    cut = CutLanguage(base, digits, **{comparison: threshold})
    expected = oneann.expand(threshold, base, digits.values()).quasi_periodic
    for language in cut, cut.reverse():
        found = oneann.classify(language)
        assert found.regular == found.context_free == expected
