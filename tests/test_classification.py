import pickle
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from inspect import isgenerator
from itertools import combinations, islice, product
from random import Random

import pytest

import oneann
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
from hard_networks import accumulator, alarm, coarse_cover_proof, expanding_spec, leaky_spec
from oneann import CutLanguage, Limits
from oneann.backend.analysis import classification
from oneann.backend.analysis.finiteness_search import by_finite_cuts, regularity_proof
from oneann.backend.analysis.prefixes import inequivalent_prefixes
from oneann.backend.dfa.refine import refine
from oneann.backend.refutation.cut_quotients import find_cut_proof
from oneann.backend.refutation.jumps import find_jump_proof
from oneann.backend.refutation.separation import find_separation_proof
from oneann.checker.argument_check import check
from oneann.middle.enclosures import enclosures
from oneann.support.limits import Budget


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


def test_a_jump_whose_sides_part_only_at_a_later_tie():
    """From 3/4, y saturates on one side only. Both sides then stay near 1/2, which leads to 1/6."""
    network = accumulator("-2/3", "5/6", "1/2", "1/6", schedule=[["y", "out"]])
    assert oneann.classify(network).regular is False


def test_a_negative_pisot_base_is_theorem_6():
    text = (FIXTURES / "figure1.toml").read_text().replace('"1/3"', '"-1/phi"')
    assert oneann.classify(oneann.loads(text)).reason.startswith("By Theorem 6")


def test_a_pisot_base_with_a_threshold_outside_its_field():
    text = (FIXTURES / "large-1m.toml").read_text().replace("-500000/1000003", "1 - sqrt(2)")
    assert oneann.classify(oneann.loads(text)).context_free is False


def test_unknown_when_the_limits_are_too_low():
    found = oneann.classify(fixture("ema_alarm"), Limits(max_states=10, max_steps=10))
    assert (found.regular, found.context_free, found.context_sensitive) == (None, None, True)


KINDS = {
    "Pisot": lambda seed: interesting_spec(seed, PISOT[:4]),
    "rational": lambda seed: interesting_spec(seed, RATIONAL_NON_PISOT),
    "irrational": lambda seed: interesting_spec(seed, IRRATIONAL_NON_PISOT),
    "expanding": expanding_spec,
    "leaky": lambda seed: leaky_spec(seed, [Fraction(9, 10), Fraction(99, 100)]),
}


def answer_of(search, automaton):
    """What a search finds alone in two rounds, under low limits."""
    with suppress(oneann.LimitError):
        found = search(automaton, Limits(max_states=5_000, max_steps=12_000))
        return next(filter(None, islice(found, 2)), None) if isgenerator(found) else found
    return None


@pytest.mark.parametrize("kind", KINDS)
def test_no_network_is_shown_both_regular_and_not(kind):
    """Each search runs alone, so that none is stopped by another's answer."""
    outcomes = Counter()
    for seed in range(20):
        automaton = oneann.lower(network_of(KINDS[kind](seed)))
        if automaton.thresholds:
            regular = answer_of(refine, automaton) or answer_of(regularity_proof, automaton)
            searches = [find_cut_proof, find_jump_proof, coarse_cover_proof] * automaton.contracts
            proofs = [answer_of(each, automaton) for each in searches or [find_separation_proof]]
            for proof in filter(None, proofs):
                check(automaton, proof)
            outcomes[bool(regular), any(proofs)] += 1
    assert not outcomes[True, True]
    assert outcomes[True, False] >= 2
    assert outcomes[False, True] >= (0 if kind == "Pisot" else 2)


@pytest.mark.parametrize("seed", range(30))
def test_theorem_2_in_both_directions(seed):
    base, digits, comparison, threshold = random_cut(Random(seed))
    cut = CutLanguage(base, digits, **{comparison: threshold})
    expected = oneann.expand(threshold, base, digits.values()).quasi_periodic
    for language in cut, cut.reverse():
        found = oneann.classify(language)
        assert found.regular == found.context_free == expected


def test_hard_networks_are_settled():
    limits, rows = Limits(max_steps=100_000), cases("hard.jsonl")
    found = [oneann.classify(oneann.loads(row["toml"]), limits) for row in rows]
    for row, answer in zip(rows, found, strict=True):
        if row["regular"] is not None:
            assert (answer.regular, answer.states) == (row["regular"], row["states"])
    assert sum(answer.regular is None for answer in found) <= 3


@pytest.mark.parametrize("leak", ["0.999", "0.99999", "1 - 1/10^8"])
def test_an_alarm_with_a_slow_leak(leak):
    assert oneann.classify(alarm(leak)).verdict == "not regular"


def test_a_long_way_into_an_overlap_is_one_sample():
    proof = oneann.classify(network_of(leaky_spec(1397348936))).proof
    assert sum(len(sample.letters) for sample in proof.samples) > 10 * len(proof.samples)


def test_the_samples_of_a_slow_leak_enclose_their_exact_values():
    network = alarm("0.999")
    automaton, samples = oneann.lower(network), oneann.classify(network).proof.samples
    exact = [automaton.initial_state()]
    for parent, letters, times in samples:
        exact.append(reduce(automaton.next_state, map(str, letters * times), exact[parent]))
    enclosed = enclosures(automaton, samples, Budget(Limits(), ""))
    assert any(times > 1 for _, _, times in samples)
    assert not all(values.is_point for _, values in enclosed)
    for (control, value, _), (state, values) in zip(exact, enclosed, strict=True):
        assert (control, values.holds(value)) == (state, True)


def test_a_value_that_escapes_only_after_many_steps():
    """No conjugate of w is past 1.17, so no value that a short word reaches has escaped."""
    w = "root(x^5 - x - 1)"
    network = accumulator(w, f"(1 - {w})/2 - 1/24", "1/17", "1/2")
    assert oneann.classify(network, Limits(max_steps=5000)).regular is False


def test_the_network_of_a_cut_language_has_no_dfa():
    assert oneann.classify(oneann.build(CutLanguage("3/2", [0, 1], below=1))).regular is False


@pytest.mark.parametrize(
    ("slope", "up", "down", "reason"),
    [
        (2, "1/1000000007", "-1 + 1/1000000007", "|w| = 2 is a Pisot number"),
        ("phi", "1/1000000007", "-1/phi", "|w| = phi is a Pisot number"),
        (1, "sqrt(2)/10^9", "-sqrt(2)/10^8", "whole multiples of one number"),
        ("0.99999", "0.00001", "0.000007", "drifts through"),
    ],
)
def test_regular_past_the_limit_on_states(slope, up, down, reason):
    found = oneann.classify(accumulator(slope, up, down, "1/2"), Limits(1000, max_steps=5000))
    assert (found.regular, found.states, reason in found.reason) == (True, None, True)


def test_theorem_6_has_evidence_in_the_automaton():
    """The threshold is periodic, so its pull-backs run out."""
    network = accumulator("2/5", 0, "3/5", "2/7")
    assert oneann.classify(network).reason.startswith("By Theorem 6")
    points = by_finite_cuts(oneann.lower(network), Limits()).points
    assert set(points) == {Fraction(2, 7), Fraction(5, 7)}


def test_a_verdict_by_theorem_6_keeps_its_evidence_or_says_why_not(monkeypatch, tmp_path):
    monkeypatch.setattr(classification, "_with_a_count", lambda verdict, *_: verdict)
    network = accumulator("2/5", 0, "3/5", "2/7")
    classification.classify(network, Limits(), kept := [])
    [(proof, automaton, _)] = [each.outcome for each in kept]
    check(automaton, proof)
    oneann.classify(network, certificate=tmp_path / "proof.json")
    assert oneann.check(tmp_path / "proof.json").valid

    with_control = network_of(interesting_spec(149, RATIONAL_NON_PISOT))
    found = classification.classify(with_control, Limits(max_control_states=1), kept := [])
    assert (found.regular, kept, set(found.evidence.limits)) == (True, [], {"max_control_states"})


@pytest.mark.parametrize(
    ("seed", "slopes"), [(2444002156, IRRATIONAL_NON_PISOT), (3220863056, RATIONAL_NON_PISOT)]
)
def test_values_that_are_dense_only_in_a_fine_cover(seed, slopes, tmp_path):
    network = network_of(interesting_spec(seed, slopes))
    found = oneann.classify(network, certificate=tmp_path / "proof.json")
    assert (found.regular, found.proof.as_json()["kind"]) == (False, "fine cover")
    assert sum(map(len, found.proof.cover)) > 5_000
    assert oneann.check(tmp_path / "proof.json").valid


@pytest.mark.usefixtures("engine")
def test_either_engine_finds_a_fine_cover():
    automaton = oneann.lower(accumulator("-1/sqrt(2)", "3/4", 1, "1/2"))
    proof = coarse_cover_proof(automaton, Limits())
    check(automaton, proof)
    assert proof.as_json()["kind"] == "fine cover"


def test_a_fine_cover_is_found_only_where_there_is_no_dfa():
    outcomes = Counter()
    for seed in range(40):
        automaton = oneann.lower(network_of(interesting_spec(seed, RATIONAL_NON_PISOT)))
        if automaton.thresholds:
            if proof := coarse_cover_proof(automaton, Limits()):
                check(automaton, proof)
            outcomes[bool(answer_of(refine, automaton)), bool(proof)] += 1
    assert not outcomes[True, True]
    assert min(outcomes[True, False], outcomes[False, True]) >= 5


@pytest.mark.parametrize("slope", ["1/10^20", "1 - 1/10^20", "-1 + 1/10^20"])
def test_a_fine_cover_is_not_found_with_a_slope_that_its_units_cannot_show(slope):
    automaton = oneann.lower(accumulator(slope, "1/7", "3/5", "1/2"))
    assert coarse_cover_proof(automaton, Limits()) is None


def test_no_method_applies_to_an_irrational_rotation():
    found = oneann.classify(accumulator(1, "sqrt(2)/10", "-1/10", "1/2"))
    assert (found.regular, "no method" in found.reason, "--" in found.reason) == (None, True, False)
    assert found.context_sensitive


def test_an_unknown_verdict_gives_its_reason_and_each_option_once(cli):
    outcome = cli("classify", FIXTURES / "ema_alarm.toml", "--max-steps", 10, "--max-states", 10)
    printed = outcome.out + outcome.err
    assert (outcome.code, printed.count("No proof"), printed.count("--max-steps")) == (3, 1, 1)


def test_the_time_limit_gives_what_is_proved_by_then():
    instant = Limits(timeout=1e-9)
    found = oneann.classify(fixture("ema_alarm"), instant)
    assert (found.regular, "--timeout" in found.reason) == (None, True)
    assert oneann.classify(fixture("figure3"), instant).regular


def value_of(word, base, digits):
    return sum(digits[letter] / base**k for k, letter in enumerate(word, 1))


def ways_to_write_equal(base, digits, value):
    below, at_most, equal, at_least, above = (
        CutLanguage(base, digits, **{comparison: value})
        for comparison in ("below", "at_most", "equal", "at_least", "above")
    )
    return equal, at_most & at_least, ~(below | above), oneann.build(equal)


@pytest.mark.parametrize(
    ("base", "digits", "value", "states"),
    [("3/2", [0, 1], 1, 1), ("3/2", [0, 1], "26/27", 5), ("sqrt(2)", range(-2, 3), 0, 10)],
)
def test_the_words_of_one_value(base, digits, value, states):
    ways = ways_to_write_equal(base, digits, value)
    [dfa] = set(map(oneann.compile, ways))
    assert len(dfa) == states
    assert oneann.compile(ways[1].reverse()) == oneann.compile(dfa.reverse())


@pytest.mark.parametrize("seed", range(20))
def test_the_words_of_one_value_agree_with_their_sums(seed):
    random = Random(seed)
    base = Fraction(random.choice(["3/2", "5/2", "4/3", "2"])) * random.choice([1, -1])
    digits = dict(zip("abc", random.sample(range(-3, 4), 3), strict=True))
    value = value_of(random.choices("abc", k=random.randint(0, 4)), base, digits)
    equal = ways_to_write_equal(base, digits, value)[seed % 4]
    forwards = oneann.compile(equal)
    backwards = oneann.compile(oneann.build(CutLanguage(base, digits, equal=value).reverse()))
    for word in (word for n in range(6) for word in product("abc", repeat=n)):
        expected = value_of(word, base, digits) == value
        assert equal.accepts(word) == forwards.accepts(word) == expected, word
        assert backwards.accepts(word[::-1]) == expected, word


def test_equal_is_saved_and_read_back(tmp_path):
    oneann.save(equal := CutLanguage("3/2", [0, 1], equal="26/27"), path := tmp_path / "e.toml")
    assert 'equal = "26/27"' in path.read_text()
    assert oneann.compile(path) == oneann.compile(equal)


def two_leaks(first, second):
    step = f"a = {first}*a + x\nb = {second}*b + x"
    return oneann.Model(step=step, inputs={"x": [0, 1]}, state={"a": 0, "b": 0}, output="a + b > 1")


def test_a_model_with_two_variables_compiles_alone_and_as_a_part():
    """Their sum is at least 2 after a 1, and below 1/3 + 1/4 after a 0."""
    model = two_leaks("0.25", "0.2")
    assert oneann.compile(model) == oneann.compile("re:[01]*1")
    assert oneann.compile(model + model) == oneann.compile("re:[01]*1[01]*1")
    assert oneann.classify(model).states == 2


def test_boxes_take_over_at_a_limit_of_the_lowering():
    """The output ignores the bits b, c and d in effect, but the lowering lists their values."""
    model = oneann.Model(
        step="d = c\nc = b\nb = x > 0\ny = y/4 + x/2",
        inputs={"x": [0, 1]},
        state={"y": 0, "b": False, "c": False, "d": False},
        output="y > 0.4 or (c and d and y > 0.3)",
    )
    few = Limits(max_control_states=2)
    with pytest.raises(oneann.LimitError, match="max-control-states"):
        oneann.lower(model, few)
    assert oneann.compile(model, few) == oneann.compile(model) == oneann.compile("re:[01]*1")


def test_a_model_with_no_dfa_says_why_it_has_no_register():
    found = oneann.classify(two_leaks("0.9", "0.8"), Limits(max_steps=2000))
    assert (found.regular, "2 real variables" in found.reason) == (None, True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: fixture("ema_alarm"),
        lambda: fixture("figure5"),
        lambda: CutLanguage("3/2", [0, 1], below=1),
        lambda: oneann.build(CutLanguage("3/2", [0, 1], below=1)),
    ],
)
def test_inequivalent_prefixes(make):
    prefixes, suffixes = inequivalent_prefixes(language := make(), 12, Limits())
    assert len(prefixes) == 12
    for pair in combinations(range(12), 2):
        assert {language.accepts(prefixes[i] + suffixes[pair]) for i in pair} == {False, True}


def test_a_regular_language_has_no_list_of_prefixes():
    with pytest.raises(oneann.InputError, match="regular: its minimal DFA has 4 states"):
        inequivalent_prefixes(fixture("figure1"), 12, Limits())
