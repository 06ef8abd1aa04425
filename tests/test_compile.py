import hashlib
import json
from fractions import Fraction
from random import Random

import pytest

import oneann
import reference
from generators import DATA, EXPANDING, PISOT, cases, fixture, interesting_spec, network_of
from oneann import Limits

SIZES = json.loads((DATA / "states.json").read_text())


@pytest.mark.parametrize("name", SIZES)
def test_known_sizes(name):
    network = fixture(name.removesuffix(".toml"))
    if SIZES[name] is None:
        with pytest.raises(oneann.NotRegularError):
            oneann.compile(network)
    else:
        assert len(oneann.compile(network)) == SIZES[name]


def test_known_digests(engine):
    for case in cases("pisot.jsonl"):
        file = json.loads(oneann.dumps(oneann.compile(oneann.loads(case["toml"])), "json"))
        text = json.dumps([file["transitions"], file["accepting"]], separators=(",", ":"))
        assert hashlib.sha256(text.encode()).hexdigest()[:16] == case["digest"], case["seed"]


def assert_agrees(spec, *languages):
    random, letters = Random(0), list(spec["inputs"])
    expected = reference.answers(spec, 7 - len(letters))
    for word in (tuple(random.choices(letters, k=30)) for _ in range(4)):
        expected[word] = reference.accepts(spec, word)
    for language in languages:
        for word, answer in expected.items():
            assert language.accepts(word) == answer, (language, word)


@pytest.mark.parametrize("seed", range(30))
def test_simulator_formula_and_refinement_agree(seed, engine):
    spec = interesting_spec(seed, PISOT)
    network = network_of(spec)
    dfa = oneann.compile(network)
    assert_agrees(spec, network, dfa, oneann.explain(network))
    if len(dfa) < 1000:
        assert reference.moore_size(dfa.transitions.tolist(), set(dfa.accepting)) == len(dfa)


@pytest.mark.parametrize("seed", range(100, 125))
def test_both_routes_agree(seed):
    network = network_of(interesting_spec(seed, PISOT[:4]))
    assert oneann.compile(network, method="proof") == oneann.compile(network)


@pytest.mark.parametrize("name", ["figure1", "figure3", "cantor_gap"])
def test_the_proof_route_on_the_figures(name):
    assert oneann.compile(fixture(name), method="proof") == oneann.compile(fixture(name))


@pytest.mark.parametrize("seed", range(20))
def test_any_self_loop_weight(seed, engine):
    spec = interesting_spec(seed, [*EXPANDING, reference.Element(PISOT[2], [0, 1])])
    spec["constants"] = {"g": PISOT[2].text}
    network = network_of(spec)
    assert_agrees(spec, network, oneann.compile(network))


@pytest.mark.parametrize("seed", range(12))
def test_near_ties_with_denominators_past_64_bits(seed, engine):
    spec = interesting_spec(seed, [PISOT[seed % 2]], jitter=Fraction(1, (2 + seed % 2) ** 66))
    network = network_of(spec)
    assert_agrees(spec, network, oneann.explain(network))
    if seed == 2:  # its cuts are finitely many, but far more than any limit allows
        with pytest.raises(oneann.LimitError, match="--max-steps"):
            oneann.compile(network, Limits(max_steps=50_000))
    else:
        assert_agrees(spec, oneann.compile(network))


def threshold_network(threshold, slope, pulse):
    return oneann.Network(
        inputs={0: "x0", 1: "x1"},
        weights={"y": {"y": slope, "x1": pulse}, "out": {"y": 1, "bias": f"-({threshold})"}},
        output="out",
        analog="y",
        schedule=[["y"], ["out"]],
    )


def test_an_exact_tie_in_an_irrational_field(engine):
    network = threshold_network(1, "1/plastic", "plastic^-2")
    for language in network, oneann.compile(network), oneann.explain(network):
        assert language.accepts("11")
        assert not language.accepts("101")


@pytest.mark.parametrize("power", [20, 45, 70, 200])
def test_near_ties_that_floats_cannot_tell(power, engine):
    for sign in "+-":
        network = threshold_network(f"1/phi^2 {sign} phi^-{power}", "1/phi", "1/phi^2")
        dfa = oneann.compile(network)
        assert dfa.accepts("1") == (sign == "-")
        random = Random(power)
        for zeros in range(power - 6, power + 2):
            word = [*random.choices("01", k=3), *"0" * zeros, "1"]
            assert dfa.accepts(word) == network.trace(word).moments[-1].accepted


def test_several_radicals_in_one_network():
    network = threshold_network("sqrt(2)/4 + sqrt(3)/4", "1/3", "cbrt(2)/2")
    dfa = oneann.compile(network)
    for word in reference.words("01", 9):
        y = sum(2 ** (1 / 3) / 2 / 3**i for i, x in enumerate(word[::-1]) if x == "1")
        assert dfa.accepts(word) == (y >= 2**0.5 / 4 + 3**0.5 / 4)


def test_a_binary_network():
    network = oneann.Network(
        inputs={"a": "x"}, weights={"even": {"even": -1}}, output="even", active=["even"]
    )
    assert oneann.compile(network) == oneann.compile("re:(aa)*")


def test_a_shift_register_that_the_output_ignores():
    figure = fixture("figure3")
    chain = {f"s{i}": {f"s{i - 1}" if i else "x1": 1, "bias": -1} for i in range(200)}
    network = oneann.Network(
        inputs=figure.inputs,
        weights={**figure.weights, **chain},
        output="out",
        analog="y",
        schedule=[*figure.schedule, list(chain)],
        active=["out"],
    )
    assert oneann.compile(network) == oneann.compile(figure)


def test_limits_count_the_minimal_dfa():
    assert len(oneann.compile(fixture("figure3"), Limits(max_states=31))) == 31
    for name in "figure3", "large-122k":
        with pytest.raises(oneann.LimitError, match="--max-states"):
            oneann.compile(fixture(name), Limits(max_states=30))


def test_an_irrational_rotation_is_unknown():
    weights = {
        "out": {"y": 1, "bias": "sqrt(2) - 2"},
        "y": {"y": 1, "bias": "sqrt(2) - 1", "out": -1},
    }
    network = oneann.Network(
        inputs={"a": "x"}, weights=weights, output="out", analog="y", schedule=[["out"], ["y"]]
    )
    with pytest.raises(oneann.LimitError, match="no DFA was found"):
        oneann.compile(network, Limits(max_states=3000))


@pytest.mark.parametrize("seed", range(12))
def test_state_intervals_hold_every_run(seed):
    network = network_of(interesting_spec(seed, [*PISOT[:3], *EXPANDING[:3]]))
    dfa, regions = oneann.compile(network), oneann.state_intervals(network)
    word, state = Random(seed).choices(network.alphabet, k=40), dfa.start
    for moment in network.trace(word).moments:
        if moment.accepted is not None:
            assert any(region.interval.holds(moment.values["y"]) for region in regions[state])
            state = dfa.next_state(state, moment.letter or "a")


@pytest.mark.parametrize("seed", range(24))
def test_larger_dfas_with_feedback_are_right_and_minimal(seed):
    """These take the shortcuts: unreachable values left out, and most cells never compared."""
    field = [PISOT[0], PISOT[2], PISOT[5]][seed % 3]
    spec = interesting_spec(seed, [field])
    for name, row in spec["weights"].items():
        if name != "y" and "y" in row:
            row["bias"] += Fraction(1, [1019, 107, 17][seed % 3])
    network, random = network_of(spec), Random(seed)
    dfa = oneann.compile(network)
    assert oneann.compile(dfa) == dfa
    assert_agrees(spec, dfa)
    for word in (random.choices(network.alphabet, k=200) for _ in range(50)):
        assert dfa.accepts(word) == network.accepts(word)


@pytest.mark.parametrize("seed", range(30))
def test_thresholds_that_need_no_side_in_a_negative_base(seed):
    random = Random(seed)
    spec = interesting_spec(seed, PISOT[:3])
    row = spec["weights"]["y"]
    row |= {"y": min(row["y"], -row["y"]), "bias": Fraction(1, 2)}
    for name in random.sample(sorted(spec["weights"].keys() - {"y"}), 1):
        spec["weights"][name]["bias"] = spec["weights"][name].get("bias", 0) + Fraction(1, 7)
    network = network_of(spec)
    dfa = oneann.compile(network)
    assert_agrees(spec, dfa)
    assert oneann.compile(dfa) == dfa
    if seed < 12:
        assert dfa == oneann.compile(network, method="proof")
    assert all(oneann.state_intervals(network))
