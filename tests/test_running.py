import pickle
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import oneann
import reference
from generators import FIXTURES, RATIONAL_NON_PISOT, fixture, interesting_spec, network_of
from oneann.machines.registers.pieces import Affine, Piece
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import BELOW, BOTTOM, TOP, Cut, Interval

TABLE_1 = [
    "0 1 1 0 0", "0 1 1 0 0", "0 1 1 0 2/3", "0 1 1 1 2/3", "1 0 0 1 8/9",
    "1 0 0 1 8/9", "1 0 0 1 8/27", "1 0 0 0 8/27", "1 0 1 0 8/81",
]  # fmt: skip


def test_the_trace_is_table_1():
    moments = fixture("figure1").trace("1100").moments
    assert [" ".join(map(str, moment.values.values())) for moment in moments] == TABLE_1
    assert [moment.accepted for moment in moments[::2]] == [True, True, False, False, True]


@pytest.mark.parametrize("seed", range(30))
def test_long_words_with_runs_that_approach_a_threshold(seed):
    random = Random(seed)
    spec = interesting_spec(seed, [*RATIONAL_NON_PISOT, Fraction(1, 2), Fraction(1, 3)])
    network, state, word = network_of(spec), reference.start(spec), []
    for _ in range(4):
        for letter in random.choices(network.alphabet, k=random.randint(1, 2)) * 90:
            state = reference.advance(spec, state, letter)
            word.append(letter)
        assert network.accepts(word) == (state["out"] == 1)


def test_a_value_that_underflows_is_still_above_zero():
    weights = {"y": {"y": "2/3", "x1": "1/3"}, "out": {"y": -1}}
    network = oneann.Network(inputs={0: "x0", 1: "x1"}, weights=weights, output="out", analog="y")
    assert not network.accepts("1" + "0" * 20_000)
    assert network.accepts("0" * 20_000)


def test_a_letter_with_too_many_pieces_still_runs():
    bits = [f"b{i}" for i in range(24)]
    weights = {
        name: {"y": 2**i * 2, "bias": -1, **{bits[j]: -(2 ** (i - j)) for j in range(i)}}
        for i, name in enumerate(bits)
    }
    spec = {
        "inputs": {"0": "x0", "1": "x1"},
        "weights": {**weights, "y": {"y": Fraction(2, 3), "x1": Fraction(1, 3)}},
        "output": bits[-1],
        "analog": "y",
        "schedule": [["y"], *([name] for name in bits)],
    }
    network = network_of(spec)
    assert all(network.accepts(w) == reference.accepts(spec, w) for w in ["1", "110", "1011"])


@pytest.mark.parametrize(
    "word", ["1100", "1,1,0,0", " 1 1 0 0 ", "1, 1, 0, 0", [1, 1, 0, 0], tuple("1100")]
)
def test_ways_to_type_a_word(word):
    assert fixture("figure1").letter_numbers(word) == [1, 1, 0, 0]


def test_long_letters_need_commas():
    language = oneann.pattern("<tick>+ <t>")
    assert "tick,tick,t" in language
    with pytest.raises(oneann.InputError, match="commas"):
        language.accepts("tickt")


@pytest.mark.parametrize("name", ["figure3.toml", "theorem7.toml", "blocks.toml", "even_ones.json"])
def test_values_are_immutable_and_picklable(name):
    value = oneann.load(FIXTURES / name)
    word = value.alphabet[:1] * 3
    answer = value.accepts(word)
    copy = pickle.loads(pickle.dumps(value))
    assert (copy, hash(copy), copy.accepts(word)) == (value, hash(value), answer)
    with pytest.raises(AttributeError):
        value.alphabet = ()


def test_tables_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        pickle.loads(pickle.dumps(oneann.compile("re:a"))).transitions[0, 0] = 0
    with pytest.raises(TypeError):
        fixture("figure1").weights["y"]["y"] = 1


def test_run_agrees_with_membership_on_much_input():
    random = Random(1)
    words = [random.choices("01", k=60) for _ in range(40)]
    for language in oneann.load(FIXTURES / "theorem7.toml"), oneann.pattern("~(.*1.{3})", "01"):
        assert oneann.run(language, words) == [word in language for word in words]


def many_thresholds(count):
    """It accepts while y is at least 1/2, by a vote."""
    voters = {f"t{i}": {"y": count + 1, "bias": -i} for i in range(1, count + 1)}
    out = {**dict.fromkeys(voters, 2), "bias": -count - 1}
    weights = {"y": {"y": "2/3", "x1": "1/3"}, **voters, "out": out}
    keys = {"output": "out", "analog": "y", "schedule": [["y"], list(voters), ["out"]]}
    return oneann.Network(inputs={0: "x0", 1: "x1"}, weights=weights, **keys)


def test_short_words_on_many_thresholds_find_no_steps():
    network, few = many_thresholds(1001), many_thresholds(1)
    assert [network.accepts(word) for word in ("110", "11")] == [False, True]
    assert network._cache._automaton is None
    assert all(network.accepts(w) == few.accepts(w) for w in ("110" * 9, "1101" * 9, "0110"))
    assert network._cache._automaton is not None


def test_what_a_network_remembers_is_bounded(monkeypatch):
    monkeypatch.setattr("oneann.machines.networks.lazy_automaton.MAX_REMEMBERED_PIECES", 2)
    network = oneann.load(FIXTURES / "figure1.toml")
    state = network.next_state(network.initial_state(), "1")
    for word in reference.words("01", 5):
        assert network.accepts(word) == (word[-2:-1] != ("1",))
        assert not network._cache.automaton().is_full
    assert not network.is_accepting(network.next_state(state, "0"))


@pytest.mark.parametrize("seed", range(20))
def test_the_step_program_of_a_network_agrees_with_simulation(seed):
    spec = interesting_spec(seed, RATIONAL_NON_PISOT)
    network, state = network_of(spec), reference.start(spec)
    word = Random(seed).choices(network.alphabet, k=12)
    columns = network.signals(word).columns
    for time, letter in enumerate(word):
        state = reference.advance(spec, state, letter)
        for name, column in columns.items():
            assert float(column[time]) == pytest.approx(float(state[name]), rel=1e-15)


def test_a_register_with_resets_runs_exactly():
    """y halves towards 1/2 on a, and is reset to exactly 1/2 on b. The test is y < 1/2."""
    half, low = oneann.number("1/2"), Cut(oneann.number("1/2"), BELOW)
    guards = Interval(BOTTOM, low), Interval(low, TOP)
    updates = Affine(half, half / 2), Affine(half * 0, half)
    steps = tuple(tuple(Piece(g, 0, g is guards[0], update) for g in guards) for update in updates)
    automaton = RegisterAutomaton(("a", "b"), (steps,), False)
    assert [automaton.accepts(w) for w in ("a{200}", "aba{200}", "a{200}b")] == [True, False, True]


def test_samples_may_be_floats():
    """As a constant is: a `float` is its decimal, and NumPy's is its binary value."""
    model = oneann.Model(inputs={"x": {"from": -1, "to": 1}}, step="y = x", output="x > 0.1")
    assert [model.accepts(word) for word in ([0.1], [0.2], np.array([0.1]))] == [False, True, True]


def test_a_row_whose_sum_passes_64_bits_does_not_wrap(engine):
    on = {name: {"x1": 1, "bias": -1} for name in "abc"}
    weights = {**on, "out": {**dict.fromkeys(on, 2**62 - 1), "bias": -1}}
    keys = {"output": "out", "schedule": [list(on), ["out"]]}
    network = oneann.Network(inputs={0: "x0", 1: "x1"}, weights=weights, **keys)
    assert [network.accepts(word) for word in ("0", "1")] == [False, True]


def test_a_run_shows_no_value_that_the_fixed_point_has_lost():
    step = "v = v/7 + x; y = v*10**80"
    model = oneann.Model(inputs={"x": [0, 1]}, state={"v": 0}, step=step, output="v > 0")
    assert model.accepts("10{300}")
    last = model.signals("10{300}").columns["y"][-1]
    assert float(last) == pytest.approx(10**80 / 7**300, rel=1e-15, abs=0)
