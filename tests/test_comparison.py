from fractions import Fraction
from operator import gt, ne
from random import Random

import pytest

import oneann
import reference
from certified import solver_says
from generators import (
    FIXTURES,
    PISOT,
    RATIONAL_NON_PISOT,
    cases,
    fixture,
    interesting_spec,
    network_of,
    random_dfa,
)
from oneann import Limits

CLAIMS = [(oneann.equivalent, ne), (oneann.subset, gt)]


@pytest.mark.parametrize("case", cases("claims.jsonl"), ids=lambda case: f"{case['a']} {case['b']}")
def test_known_claims(case, cli):
    a, b = (x if x.startswith("re:") else FIXTURES / x for x in (case["a"], case["b"]))
    outcome = cli(case["command"], a, b, "--json")
    assert (outcome.code, outcome.json["holds"]) == (1 - case["holds"], case["holds"])
    witness = outcome.json["witness"]
    assert (None if witness is None else len(witness)) == case["witness_length"]


def assert_is_first(verdict, differ, first, second):
    """`first` and `second` give the answers for all short words, shortest first."""
    expected = next((word for word in first if differ(first[word], second[word])), None)
    assert (verdict.witness if verdict.witness in first else None) == expected
    if expected is not None:
        assert verdict.accepted_by == ("a" if first[expected] else "b")


@pytest.mark.parametrize("seed", range(25))
def test_a_network_against_its_dfa_and_a_changed_one(seed):
    random, spec = Random(seed), interesting_spec(seed, PISOT[:5])
    network = network_of(spec)
    dfa = oneann.compile(network)
    assert oneann.equivalent(network, dfa)
    table, accepting, state = (
        dfa.transitions.tolist(),
        set(dfa.accepting),
        random.randrange(len(dfa)),
    )
    if seed % 2:
        table[state][0] = (table[state][0] + 1) % len(dfa)
    else:
        accepting ^= {state}
    changed = oneann.Dfa(dfa.alphabet, table, accepting)
    verdict = oneann.equivalent(network, changed)
    assert reference.accepts(spec, verdict.witness) != changed.accepts(verdict.witness)
    answers = reference.answers(spec, 5)
    assert_is_first(verdict, ne, answers, {word: changed.accepts(word) for word in answers})


@pytest.mark.parametrize("seed", range(30))
def test_a_network_with_no_dfa_against_one_that_agrees_on_short_words(seed):
    spec = interesting_spec(seed, RATIONAL_NON_PISOT)
    network, answers = network_of(spec), reference.answers(spec, 6)
    short = "|".join("".join(word) or "ε" for word in answers if len(word) < 4 and answers[word])
    for tail in "", "|.{4,}":
        other = oneann.pattern((short or "∅") + tail, network.alphabet)
        for claim, differ in CLAIMS:
            verdict = claim(network, other)
            assert verdict.holds is not None
            assert_is_first(verdict, differ, answers, {word: word in other for word in answers})


@pytest.mark.parametrize("seed", range(30))
def test_two_networks_that_differ_in_one_weight(seed):
    """The weight is drawn again until the naive simulator tells them apart on a short word."""
    random, spec = Random(seed), interesting_spec(seed, RATIONAL_NON_PISOT)
    first = second = reference.answers(spec, 5)
    while first == second:
        target = random.choice(["y", "out"])
        source = random.choice(list(row := spec["weights"][target]))
        change = Fraction(random.choice([1, -1]), random.choice([3, 7, 23, 97]))
        other = spec | {"weights": spec["weights"] | {target: row | {source: row[source] + change}}}
        second = reference.answers(other, 5)
    for claim, differ in CLAIMS:
        verdict = claim(network_of(spec), network_of(other), Limits(max_steps=40_000))
        assert_is_first(verdict, differ, first, second)
        assert verdict.holds is False or claim is oneann.subset
        if verdict.witness is not None:
            assert differ(*(reference.accepts(each, verdict.witness) for each in (spec, other)))


@pytest.mark.parametrize("case", cases("scale.jsonl"), ids=lambda case: case["name"])
def test_claims_at_ordinary_sizes(case):
    a, b = (x if x.startswith("re:") else oneann.loads(x) for x in (case["a"], case["b"]))
    verdict = (oneann.subset if case["command"] == "subset" else oneann.equivalent)(a, b)
    assert verdict.holds == case["holds"]
    if case["witness_length"]:
        assert (len(verdict.witness), verdict.shortest) == (case["witness_length"], True)
    elif not case["holds"]:
        specs = (reference.rational_spec(case[side]) for side in "ab")
        assert len({reference.accepts(spec, verdict.witness) for spec in specs}) == 2


@pytest.mark.parametrize("case", cases("trained.jsonl"), ids=lambda case: case["name"])
def test_trained_networks(case):
    network, dfa = oneann.Network(**case["network"]), oneann.Dfa(**case["dfa"])
    verdict = oneann.equivalent(network, dfa)
    assert verdict.holds == case["holds"]
    assert (verdict.witness and len(verdict.witness)) == case["witness_length"]
    if case["holds"]:
        assert oneann.compile(network) == oneann.compile(dfa)


def test_two_analog_neurons_against_a_pattern():
    balanced = FIXTURES / "models" / "balanced.toml"
    assert oneann.subset(balanced, "re:0*1+")
    assert oneann.subset("re:0+1+", balanced).witness == ("0", "0", "1")


def test_a_pattern_with_a_huge_dfa_inside_a_network():
    alarm = FIXTURES / "ema_alarm.toml"
    assert oneann.subset("re:.*1.{30}1{10}", alarm)
    verdict = oneann.subset("re:.*1.{30}1{8}", alarm)
    assert (len(verdict.witness), verdict.shortest) == (39, True)


def figure_5(scale=1, threshold="1/2", slope="2/3"):
    figure, scale = fixture("figure5"), Fraction(scale)
    weights = {
        **figure.weights,
        "y": {"x1": scale / 3, "y": slope},
        "cut": {"bias": f"-{scale}*({threshold})", "y": 1},
    }
    return oneann.Network(
        inputs=figure.inputs,
        weights=weights,
        output="out",
        analog="y",
        schedule=figure.schedule,
        active=["out"],
    )


@pytest.mark.parametrize(("a", "b"), [(1, "1/2"), ("1/2", 1), ("3/10", "5/7")])
def test_figure_5_equals_itself_rescaled(a, b, tmp_path):
    assert oneann.equivalent(figure_5(a), figure_5(b), certificate=tmp_path / "in_step.smt2")
    assert solver_says((tmp_path / "in_step.smt2").read_text()) == ["unsat"] * 2


def test_a_threshold_moved_a_little():
    lower = figure_5(threshold="1/2 - 10^-7")
    assert oneann.subset(lower, figure_5())
    verdict = oneann.equivalent(lower, figure_5())
    assert (verdict.accepted_by, len(verdict.witness) > 20) == ("b", True)


def test_two_leaks_with_a_margin_between_them():
    assert oneann.subset(figure_5(slope="7/10"), figure_5(threshold="3/5"))


def test_a_long_counterexample_between_two_leaks():
    slow, slower = (figure_5(Fraction(1, 10), "13/2", slope) for slope in ("31/32", "63/64"))
    verdict = oneann.equivalent(slow, slower)
    assert (len(verdict.witness) > 23, verdict.accepted_by) == (True, "a")


def test_what_cannot_be_settled_says_how_far_it_holds():
    verdict = oneann.subset(figure_5(slope="2/3 + 10^-9"), figure_5(), Limits(max_steps=20_000))
    assert (verdict.holds, verdict.agree_up_to > 8) == (None, True)
    assert "--max-steps" in verdict.reason
    with pytest.raises(oneann.UndecidedError):
        bool(verdict)


@pytest.mark.parametrize("leak", [32, 64])
def test_a_slow_leak(leak):
    text = (
        (FIXTURES / "ema_alarm.toml")
        .read_text()
        .replace('"7/8"', f'"{leak - 1}/{leak}"')
        .replace('"1/8"', f'"1/{leak}"')
    )
    verdict = oneann.subset(oneann.loads(text), f"re:.*10{{0,{leak}}}")
    spec = reference.rational_spec(text)
    assert reference.accepts(spec, verdict.witness)
    assert verdict.witness[-leak - 1 :] == ("0",) * (leak + 1)


def test_small_claims():
    assert oneann.equivalent("re:0*", "re:00*").witness == ()
    assert oneann.equivalent("re:(0*1*)*", "re:(0|1)*")
    assert oneann.equivalent("re:0{200}1", "re:0*").witness == ()
    assert oneann.subset("re:0{200}1", "re:0*").witness == (*"0" * 200, "1")


def test_a_pattern_too_large_to_compile_is_still_refuted():
    a, b = oneann.pattern(".*1.{30}", "01"), oneann.pattern(".*1.{30}|0110", "01")
    assert oneann.equivalent(a, b).witness == tuple("0110")


def test_alphabets_compare_by_name():
    dfa = random_dfa(Random(3), 9, "ab")
    swapped = oneann.Dfa("ba", dfa.transitions[:, ::-1], dfa.accepting, dfa.start)
    assert oneann.equivalent(dfa, swapped)
    assert oneann.equivalent(oneann.pattern("a|b", "ba"), "re:∅").witness == ("b",)
    assert oneann.equivalent(oneann.load(fixture("figure5"), "10"), figure_5("1/2"))
    with pytest.raises(oneann.InputError, match='only one has "b", "c"'):
        oneann.equivalent(dfa, oneann.pattern("a", "ac"))
