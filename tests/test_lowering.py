"""Models as register automata, and the passes on those."""

import operator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise, product
from random import Random

import pytest

import oneann
import random_models
import reference
from generators import FIXTURES, fixture
from oneann import Limits, Model, number, pattern
from oneann.domains.boxes.ranges import variable_ranges
from oneann.middle.combine import with_dfa
from oneann.middle.one_slope import with_one_slope
from oneann.middle.pairing import likely_ratios, paired
from oneann.middle.program_lowering import lower_in_roles, lower_program
from oneann.middle.register_grid import RegisterGrid
from oneann.middle.simplify import pruned
from oneann.middle.variable_roles import NotLowerableError, variable_roles
from oneann.numbers.intervals import point
from oneann.support.limits import Budget

LIMITS = Limits()


def model(name, **constants):
    return oneann.load(FIXTURES / "models" / f"{name}.toml", constants=constants)


def with_step(step, output="v > 1", levels=(0, 1), **state):
    return Model(inputs={"x": list(levels)}, state=state or {"v": 0}, step=step, output=output)


def lowered(source):
    return lower_program(source.program, source.alphabet, LIMITS, variable_ranges)


def assert_agree(source, *others, length=7):
    answers = set()
    for word in reference.words(source.alphabet, length):
        answers.add(answer := source.accepts(word))
        assert [other.accepts(word) for other in others] == [answer] * len(others), word
    assert answers == {False, True}


@pytest.mark.parametrize(("name", "states"), [("cusum", 10), ("held_alarm", 6)])
def test_models_compile(name, states):
    dfa = oneann.compile(model(name))
    assert len(dfa) == states
    assert_agree(model(name), dfa, length=5)
    assert oneann.classify(model(name)).regular


@pytest.mark.parametrize("name", ["lif", "ewma", "alarm", "cusum", "held_alarm"])
def test_models_build_into_networks_that_are_proved_equivalent(name):
    network = oneann.loads(oneann.dumps(oneann.build(model(name))))
    assert len(network.analogs) <= 1
    assert oneann.equivalent(network, model(name))


def test_a_built_network_runs_as_the_neuron_is_defined():
    spec = reference.rational_spec(oneann.dumps(oneann.build(model("lif"))))
    spikes = 0
    for word, answer in reference.answers(spec, 5).items():
        v, spike = 0, False
        for excite, inhibit in (map(int, letter.split(":")) for letter in word):
            v = (9 * v + 3 * excite - 2 * inhibit) / Fraction(10)
            v -= (spike := v > 1)
        assert answer == spike, word
        spikes += spike
    assert spikes


def test_the_alarm_is_the_hand_made_network():
    assert lowered(model("alarm")).scale == (1, 0)
    assert oneann.lower(model("alarm")) == oneann.lower(fixture("ema_alarm"))
    assert oneann.equivalent(model("alarm"), fixture("ema_alarm"))


@pytest.mark.parametrize(
    ("name", "constants", "low", "high"),
    [
        ("lif", {}, -2, 1),
        ("ewma", {}, -1, 1),
        ("sensor", {}, 0, 255),
        ("alarm", {"leak": "0.99999"}, 0, 1),
    ],
)
def test_ranges_are_the_simple_ones(name, constants, low, high):
    assert lowered(model(name, **constants)).scale == (high - low, low)


def test_a_simple_bound_that_is_false_by_a_hair_is_not_used():
    source = with_step("v = v/2 + (0.5 + 10**-9)*x")
    automaton = oneann.lower(source)
    assert [automaton.accepts("1" * n) for n in (28, 29)] == [False, True]


@pytest.mark.parametrize(("ratio", "shift"), [(40, -7), (-3, 2), ("1/3", 5)])
def test_the_same_alarm_in_other_units_pairs_exactly(ratio, shift):
    other = Model(
        inputs={"x": [0, 1]},
        state={"t": shift, "alarm": False},
        constants={"a": ratio, "b": shift},
        step="t = 7/8*t + (a*x + b)/8\nalarm = (t - b)/a >= (0.3 if alarm else 0.7)",
        output="alarm",
    )
    for automata in [(other, fixture("ema_alarm")), (fixture("ema_alarm"), other)]:
        first, second = map(oneann.lower, automata)
        pair, exact = paired(first, second, operator.ne, likely_ratios(first, second)[0], LIMITS)
        assert exact
        assert not any(piece.output for _, _, piece in pair.pieces())


@pytest.mark.parametrize(
    ("step", "state"),
    [
        ("v = 0.9*v + x\nif v > 3: v = 0.25", {"v": 0}),
        ("v = -0.5*v + 2*x\nif v < -0.3: v = 1.5", {"v": "0.3"}),
        ("v = clip(1.5*v + 2*x - 1, -1, 2)", {"v": 0}),
        ("v = 0.5 if v == 1.5 else v/2 + x", {"v": 0}),
        ("v = max(v/2 + 2*x - 0.5, 0.1)", {"v": 3}),
        ("v = v/2 + old\nold = sqrt2*x", {"v": 0, "old": 0}),
        ("v = v/2 + x\nticks += 1\nspare = spare/3 + v", {"v": 0, "ticks": 0, "spare": 0}),
        ("v = v/2 + x*n\nn = 0 if v > 1.2 else min(n + 1, 3)", {"v": 0, "n": 0}),
        ("v = clip(v + 0.701*x - 0.3, 0, 2)", {"v": 0}),
    ],
)
def test_resets_clips_delays_and_idle_variables(step, state):
    constants = {"sqrt2": "sqrt(2)"} if "sqrt2" in step else {}
    source = Model(
        inputs={"x": [0, 1]}, state=state, step=step, output="v > 1", constants=constants
    )
    automaton = oneann.lower(source)
    assert len(automaton.slopes) == 1
    assert_agree(source, automaton, oneann.build(source, method="register"))


@pytest.mark.parametrize("seeds", [range(start, start + 20) for start in range(0, 100, 20)])
def test_random_models_lower_to_what_the_naive_interpreter_does(seeds):
    """The map back is checked too: each configuration gives the interpreter's values."""
    checked = 0
    for seed in seeds:
        spec, random = random_models.random_spec(seed, reals=int(seed % 10 > 0)), Random(seed)
        source = random_models.model_of(spec)
        forms = [lowered(source)]
        with suppress(NotLowerableError):
            forms.append(with_one_slope(forms[0], LIMITS))
            checked += 1
        for form, word in product(
            forms, (random_models.random_word(spec, random, 25) for _ in "ab")
        ):
            assert form.automaton.accepts([]) == random_models.accepts(spec, [])
            state, smaller = form.automaton.initial_state(), pruned(form.automaton)
            for length, row in enumerate(random_models.run(spec, word), 1):
                state = form.automaton.next_state(state, word[length - 1])
                expected = random_models.value_of(spec["output"], row)
                assert state.accepted == smaller.accepts(word[:length]) == expected, (seed, word)
                values = dict(form.controls[state.control])
                if form.register is not None and not form.automaton.ignores_register(state.control):
                    values[form.register] = form.in_own_units(
                        state.control, point(state.value)
                    ).lower.point
                for variable, value in values.items():
                    assert value == row[source.program.variables[variable].name], (seed, word)
    assert checked > len(seeds) // 2


def test_pairing_never_accepts_too_little_and_is_right_where_it_says_so():
    specs = (random_models.random_spec(seed, reals=1, leaks=[Fraction(1, 2)]) for seed in range(70))
    models = map(random_models.model_of, specs)
    automata = [pruned(lowered(m).automaton) for m in models if m.alphabet == ("0", "1")]
    dying = oneann.compile(pattern("0*1?0?", "01"))
    exacts = 0
    for first, other in pairwise(automata):
        short_lived = pruned(with_dfa(first, dying, operator.and_, LIMITS))
        for a, b in (first, other), (first, first), (short_lived, other), (other, short_lived):
            ratio, *_ = *likely_ratios(a, b), number(-2)
            pair, exact = paired(a, b, operator.ne, ratio, LIMITS)
            exacts += exact
            for word in reference.words("01", 5):
                differ = a.accepts(word) != b.accepts(word)
                assert pair.accepts(word) == differ if exact else pair.accepts(word) >= differ
    assert exacts > len(automata)


def test_the_grid_fills_gaps_that_it_cannot_afford():
    automaton = oneann.lower(with_step("v = v/3 + 2*x/3", output="v > 0.5"))
    exact, filled = (
        RegisterGrid(automaton, 243, Budget(Limits(max_steps=steps), "")).reachable()[0]
        for steps in (10**6, 500)
    )
    assert exact & ~filled == 0
    assert exact.bit_count() < 100 < filled.bit_count()


def test_a_long_counter_goes_into_the_register():
    source = with_step("v = min(v + 1, 20000) if x else 0", output="v == 20000")
    assert len(oneann.build(source).neurons) < 20
    assert oneann.compile(source) == oneann.compile(pattern(".*1{20000}", "01"))


def test_passes_on_several_slopes():
    gate = model("gate")
    automaton = lowered(gate).automaton
    assert len(automaton.slopes) > 1
    anything = oneann.compile(pattern(".*", gate.alphabet))
    pair, exact = paired(automaton, automaton, operator.and_, number(1), LIMITS)
    assert exact
    both = with_dfa(automaton, anything, operator.and_, LIMITS)
    assert_agree(gate, automaton, pruned(pair), pruned(both), length=5)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (lambda: model("macd"), '2 real variables .*"fast", "slow"'),
        (lambda: model("balanced"), '2 real variables .*"a", "b"'),
        (lambda: model("gate"), '2 slopes .*"3/5", "19/20"'),
        (lambda: ~model("gate"), "2 slopes"),
        (lambda: with_step("v = max(0, v + 2*x - 1)"), 'no upper bound on "v"'),
    ],
)
def test_a_source_says_why_it_does_not_lower(source, reason):
    with pytest.raises(oneann.InputError, match=reason):
        oneann.lower(source())
    with pytest.raises(oneann.InputError, match=reason):
        oneann.build(source(), method="register")


def test_a_model_that_does_not_lower_builds_through_its_dfa():
    source = with_step("v = v/3 + 2*x\nu = u/5 + v/100", output="v + u > 1.5", v=0, u=0)
    network, method = oneann.construct(source)
    assert (method, network.analog) == ("one-hot", None)
    assert_agree(source, network)


def test_explaining_a_model():
    representation = oneann.explain(model("ewma"))
    assert (representation.base, representation.register) == (Fraction(10, 9), "z = 2*y - 1")
    assert oneann.equivalent(representation, model("ewma"))
    assert oneann.conditions(model("held_alarm")).corollary_1
    assert oneann.conditions(model("lif", leak="1/2")).theorem_6  # no threshold is left
    with pytest.raises(oneann.InputError, match="does not apply: no real variable"):
        oneann.explain(model("cusum"))


def test_state_intervals_are_in_the_models_units():
    source = with_step("v = v/2 + 10*x - 4\nif v > 11: v = 3", output="v > 5", v=1)
    dfa, regions = oneann.compile(source), oneann.state_intervals(source)
    for word in reference.words("01", 7):
        v, state = Fraction(1), dfa.start
        for x in map(int, word):
            v, state = v / 2 + 10 * x - 4, dfa.transitions[state, x]
            v = Fraction(3) if v > 11 else v
        assert any(region.interval.holds(number(v)) for region in regions[state]), word
    assert len(dfa) > 3


def test_a_step_with_exponentially_many_parts_is_given_up():
    source = with_step("v = 1 - abs(2*v - 1)\n" * 9 + "v = clip(v/3 + x/2, 0, 1)", output="v > 0.6")
    roles = variable_roles(source.program, LIMITS, variable_ranges)
    with pytest.raises(oneann.LimitError, match="max-steps"):
        lower_in_roles(source.program, roles, source.alphabet, Limits(max_steps=1_000))


@pytest.mark.parametrize(
    "ask", [oneann.lower, oneann.build, oneann.explain, oneann.state_intervals]
)
def test_the_time_limit_is_honoured(ask):
    with pytest.raises(oneann.LimitError, match="time ran out"):
        ask(model("sensor"), Limits(timeout=1e-9))
