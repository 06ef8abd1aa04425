import pickle
import re
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest

import oneann
import random_models
from generators import FIXTURES
from oneann import InputError
from oneann.api.sources import template
from oneann.machines.models.constants import parse_constant
from oneann.machines.models.model import Model
from oneann.machines.programs import execution, fixed_point

MODELS = FIXTURES / "models"


def assert_same_run(spec, word):
    signals, rows = random_models.model_of(spec).signals(word), list(random_models.run(spec, word))
    assert signals.columns.keys() == rows[0].keys() - spec["constants"].keys()
    for name, column in signals.columns.items():
        for shown, row in zip(column, rows, strict=True):
            assert abs(Fraction(shown) - row[name]) <= Fraction(abs(row[name]), 10**16), name
    assert signals.accepted == tuple(random_models.value_of(spec["output"], r) for r in rows)


@pytest.mark.parametrize("seed", range(60))
def test_runs_agree_with_a_naive_interpreter(seed):
    spec, random = random_models.random_spec(seed, real_input=seed % 4 == 0), Random(seed)
    assert_same_run(spec, random_models.random_word(spec, random, 40))
    model = oneann.loads(oneann.dumps(random_models.model_of(spec)))
    for length in range(8):
        word = random_models.random_word(spec, random, length)
        assert model.accepts(word) == random_models.accepts(spec, word)
    if seed % 4:
        assert list(model.alphabet) == random_models.alphabet(spec)
        assert (~model).accepts(word) != random_models.accepts(spec, word)


@pytest.mark.parametrize("seed", range(60))
def test_coarse_rounding_changes_no_answer(seed, monkeypatch):
    """With 5 bits, comparisons are often in doubt, so a bound that is too small would show."""
    monkeypatch.setattr(fixed_point, "_PRECISION", 5)
    monkeypatch.setattr(execution, "DRIFT_BITS", 0)
    spec, random = random_models.random_spec(seed, real_input=seed % 4 == 0), Random(seed)
    model, word = random_models.model_of(spec), random_models.random_word(spec, random, 30)
    expected = [random_models.value_of(spec["output"], r) for r in random_models.run(spec, word)]
    assert [model.accepts(word[:n]) for n in range(10, 31, 2)] == expected[9::2]


@pytest.mark.parametrize("seed", range(10))
def test_long_runs_that_converge(seed):
    spec, random = random_models.random_spec(seed), Random(seed)
    blocks = [random_models.random_word(spec, random, length) for length in (1, 2, 100)]
    assert_same_run(spec, blocks[0] * 300 + blocks[1] * 100 + blocks[2])


def model(step, inputs=None, **keys):
    return Model(inputs=inputs or {"x": [0, 1, 2]}, step=step, **{"state": {"v": 1}} | keys)


@pytest.mark.parametrize(
    ("step", "values"),
    [
        ("v *= x; v -= 0.1", "-0.1 -0.2 -0.5"),
        ("v = 1 <= x < 2", "0 1 0"),
        ("v = x or 5", "5 1 2"),
        ("v = x and 5", "0 5 5"),
        ("v = (not x) + true", "2 1 1"),
        ("v = 4**0.5 * x**2 - 2**-1", "-0.5 1.5 7.5"),
        ("v = min(x, 3, 1.5) + max(-x, -1)", "0 0 0.5"),
        ("v = v/x if x else 8", "8 8 4"),
        ("v = x != 0 and v/x > 0", "0 0 0"),
        ("w = x\nv, w = w, v\nv += 10*w", "10 101 1012"),
        ("if x == 0:\n  w = 5\nelif x == 1:\n  w = 6\nelse:\n  w = 7\nv = w", "5 6 7"),
        ("\n    # indented as a whole\n    if x:\n        v += 1\n    ", "1 2 3"),
        ("µ = 2×x\r\nv = µ − 1_0.0e-1 # µ", "-1 1 3"),
        ("v = " + " + ".join(["x"] * 1500), "0 1500 3000"),
        (
            "if x > 5:\n  pass\n" + "".join(f"elif x == {i}:\n  v = {i}\n" for i in range(150)),
            "0 1 2",
        ),
    ],
    ids=lambda value: value[:16],
)
def test_steps_mean_what_they_do_in_python(step, values):
    assert list(map(Fraction, model(step).signals("012").columns["v"])) == list(
        map(Fraction, values.split())
    )


def test_a_variable_that_starts_as_a_bit_may_become_a_number():
    columns = model("v += x\nw = 7 if v else 0", state={"v": False}).signals("022").columns
    assert (columns["v"], columns["w"]) == ((0, 2, 4), (0, 7, 7))


def test_a_bounded_counter_may_multiply_and_divide():
    step = "n = min(n + 1, 4)\nv += (x - v)/n\nw = n*v"
    assert model(step, state={"v": 0, "n": 0}).signals("2020").columns["w"] == (2, 2, 4, 4)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("v = 1\nw = 2 + v*(v + 1)\nv = v/2 + x", None),
        ("v = v/(2 - 2)", "division by zero"),
        ("if x:\n  w = 1\nv = w", 'line 3, column 5: "w" may be read before'),
        ("é = 1; v = é + vv", 'column 16: unknown name "vv" (did you mean "v"?)'),
        ("x = 1", '"x" is an input'),
        ("v = x ^ 2", 'with "**"'),
        ("v = 2x", 'needs "*"'),
        ("v = 0,5", "decimal comma"),
        ("if x = 1:\n  v = 0", '"=="'),
        ("v = x > 0 && v > 0", '"and"'),
        ("v = 2**v", "an exponent must be a constant"),
        ("v = clip(v, 1, 0)", "lower end first"),
        ("v = abs(v, 1)", "write abs(x)"),
        ("while x:\n  v = 0", 'expected an assignment or an "if"'),
        ("v = __import__('os').getpid()", "is not allowed"),
        ("v = exp(v)", 'unknown function "exp"'),
        ("v = (1 +", "never closed"),
        ("v = " + "-" * 101 + "x", "nesting is past the limit"),
        ("v = " + "-" * 10**5 + "x", "nested past the limit"),
        ("v = 9**9**9", "past the limit"),
        ("w = 3\n" + "w *= w\n" * 99, "past the limit"),
        ("w = x\n" + "w *= w\n" * 99, "number of factors is past the limit"),
        ("#" * 2_000_001, "characters is past the limit"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_faults_in_a_step(step, message):
    if message is None:
        assert model(step).signals("0").columns["w"] == (4,)
        return
    with pytest.raises(InputError, match=f"^step: .*{re.escape(message)}"):
        model(step)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"inputs": {"x": "0..1e9"}}, "inputs.x: the number of levels is past"),
        ({"inputs": {"x": "0..0.5"}}, "whole numbers"),
        ({"inputs": {"x": ["0.5", "1/2"]}}, "repeated"),
        ({"inputs": {"x": []}}, "no levels"),
        ({"inputs": {"x": {"from": 1, "to": 0}}}, "is empty"),
        ({"inputs": {"x": [0.1]}}, "not exact"),
        ({"constants": {"lambda": 1}}, "reserved word"),
        ({"constants": {"v": 1}}, r"both \[state\] and \[constants\]"),
        ({"constants": {"k": "1+-1"}, "state": {"v": "k"}}, 'state.v: .* "k" has a range'),
        ({"output": "v >"}, "output: column 4"),
        ({"inputs": {"x": ["1 1/2"]}}, 'unexpected "1"'),
    ],
)
def test_faults_in_the_other_keys(keys, message):
    with pytest.raises(InputError, match=message):
        model("v += x", **keys)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", 'inputs = { x = [0] }\nstep = """\nv = x\nw = v + oops\n"""'),
        ("b.toml", "# 1\r\nstep = '''v = x # \\n\r\n\r\nw = oops'''\r\n[inputs]\r\nx = [0]"),
        ("c.toml", 'step = "\\u00e9 = x\\n\\nw = \\u00e9 + oops"\n[inputs]\nx = [0]'),
        ("d.toml", 'step = """v = x + \\\n     x + oops"""\n[inputs]\nx = [0]'),
        ("e.toml", 'step = """\noutput = "x" \n"""\noutput = "x > oops"\n[inputs]\nx = [0]'),
        ("f.json", '{"inputs": {"x": [0]},\n "step": "v = x # \\ud83d\\ude00\\nw = oops"}'),
    ],
)
def test_errors_have_the_line_and_column_in_the_file(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    line, column = next((i, x.find("oops")) for i, x in enumerate(text.split("\n")) if "oops" in x)
    with pytest.raises(InputError, match=f"{name}: line {line + 1}, column {column + 1}: unknown"):
        oneann.load(tmp_path / name)


@pytest.mark.parametrize("path", sorted(MODELS.iterdir()), ids=lambda path: path.stem)
def test_the_gallery_reads_back(path):
    value = oneann.load(path)
    for format_ in "toml", "json":
        assert re.search(r'format"? ?[=:] 2', text := oneann.dumps(value, format_))
        assert oneann.loads(text, format_) == value
    assert hash(pickle.loads(pickle.dumps(value))) == hash(value)


def test_the_empty_word_needs_an_output_of_state_and_constants():
    outputs = "v == 1", "v == 0", "v == 1 or x > 0", "w == 1"
    assert [model("w = v = 1", output=each).accepts("") for each in outputs] == [True, *[False] * 3]


def test_letters_are_values_as_typed():
    value = oneann.loads('output = "a < b"\nstep = ""\ninputs = { a = [-1, 0.50], b = "0..1" }')
    assert value.alphabet == ("-1:0", "-1:1", "0.50:0", "0.50:1")
    assert [value.accepts(w) for w in ("−1:0", "(0.50:0){3}", [(-1, 1)])] == [True, False, True]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"inputs": {"x": {"from": 0, "to": 1}}}, "real range"),
        ({"inputs": {"x": "0..255", "y": "0..255"}}, "number of letters"),
        ({"constants": {"k": "1+-1"}}, "--set k=VALUE"),
        ({"output": None}, 'no "output"'),
    ],
)
def test_a_model_says_why_it_is_no_language(keys, reason):
    with pytest.raises(InputError, match=reason):
        _ = model("v += x", **{"output": "v > 1"} | keys).alphabet


def test_exact_numbers_may_not_grow_for_ever():
    with pytest.raises(oneann.LimitError, match="bits"):
        model("v *= 2**60000", output="v > 0").accepts("0" * 30)


@pytest.mark.parametrize("bits", [4, 128])
def test_fixed_point_holds_every_exact_value(bits, monkeypatch):
    """With irrational weights of both signs, a product and an inverse."""
    monkeypatch.setattr(fixed_point, "_PRECISION", bits)
    step = (
        "v = v/2**0.5 - x*3**0.5/7\nw = (x - 1/3)*v - w/2**0.5 + 1/(x - 0.7)\nv = max(v, -abs(w))"
    )
    program = oneann.Model(inputs={"x": [-1, 0, 1]}, state={"v": "1/3", "w": 0}, step=step).program
    fixed, exact = fixed_point.FixedPoint(program), execution.start_values(program)
    before = list(map(fixed.ends, exact))
    for level in Random(bits).choices(range(3), k=40):
        values, found = program.step(exact, (level,)), fixed.step(before, (level,))
        for value, (low, high) in zip(values, found, strict=True):
            assert low <= value * fixed.unit <= high
        exact, before = program.after(values), program.after(found)


def test_long_words_need_no_exact_run(monkeypatch):
    monkeypatch.delattr(execution, "exact_steps")
    assert oneann.load(MODELS / "ewma.toml").accepts("1,0{5000},-1{7}")
    assert not oneann.load(MODELS / "macd.toml").accepts("(0110){2000}")


def test_a_long_trace_of_a_filter_leaves_the_exact_run_early(monkeypatch):
    """Round its oscillation the fixed point soon has too few digits to show."""
    step = "y, y1 = x + 1.8123457*y - 0.9123457*y1, y"
    resonator = oneann.Model(inputs={"x": [0, 1]}, state={"y": 0, "y1": 0}, step=step)
    word, values, lengths = Random(0).choices([0, 1], k=600), [0, 0], []
    for x in word:
        values.append(x + Fraction("1.8123457") * values[-1] - Fraction("0.9123457") * values[-2])
    monkeypatch.setattr(execution, "_check_growth", lengths.append)
    for shown, value in zip(resonator.signals(word).columns["y"], values[2:], strict=True):
        assert abs(Fraction(shown) - value) <= abs(value) / 10**16
    assert max(lengths) < execution._LONG_BITS + 100


def test_balanced_accepts_as_many_ones_as_zeros():
    network = oneann.load(MODELS / "balanced.toml")
    level, accepted = {"": network.initial_state()}, []
    for _ in range(14):
        level = {w + x: network.next_state(s, x) for w, s in level.items() for x in "01"}
        accepted += [word for word, state in level.items() if network.is_accepting(state)]
    assert accepted == ["0" * n + "1" * n for n in range(1, 8)]
    assert [network.accepts(f"0{{500}}1{{{n}}}") for n in (499, 500, 501)] == [False, True, False]
    assert not network.accepts("")


def test_from_arrays_is_the_rnn_with_its_floats_taken_exactly():
    random = np.random.default_rng(5)
    w, u, b, c = (random.normal(size=s).astype(np.float32) for s in ((3, 3), (3, 2), 3, (1, 3)))
    network = oneann.Network.from_arrays(w, u, c, bias=b, readout_bias=0.1, alphabet="ab")
    assert network.weights["out"]["bias"] == Fraction(0.1) != Fraction(1, 10)
    w, u, b, c = (np.vectorize(Fraction, otypes=[object])(x.astype(float)) for x in (w, u, b, c))
    answers = set()
    for word in (word for n in range(6) for word in product(range(2), repeat=n)):
        h = b * 0
        for letter in word:
            h = np.clip(w @ h + u[:, letter] + b, 0, 1)
        answers.add(expected := (c @ h)[0] + Fraction(0.1) >= 0)
        assert network.accepts(["ab"[letter] for letter in word]) == expected
    assert answers == {True, False}
    with pytest.raises(InputError, match="recurrent: expected 3 × 3"):
        oneann.Network.from_arrays(u, u, c)


def test_constants_are_overridden_in_files_and_models():
    alarm, figure = oneann.load(MODELS / "alarm.toml"), FIXTURES / "figure3.toml"
    assert not alarm.accepts("11")
    for source in alarm, MODELS / "alarm.toml":
        assert oneann.load(source, constants={"leak": "1 - gain", "gain": "1/2"}).accepts("11")
        with pytest.raises(InputError, match=r'unknown constant "laek" \(did you mean "leak"'):
            oneann.load(source, constants={"laek": 1})
    assert oneann.load(figure, constants={"rho": 2}).slope == Fraction(1, 2)
    copy = pickle.loads(pickle.dumps(template(figure)))
    assert (copy.uses(["rho", "n"]), copy.make({"rho": 3, "n": 1}).slope * 3) == ({"rho"}, 1)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("0.9+-0.001", "0.899", "0.901"),
        ("1/2 ± 1/4", "1/4", "3/4"),
        ("2+/-5%", "1.9", "2.1"),
        ("-2+-5%", "-2.1", "-1.9"),
    ],
)
def test_ranges(text, low, high):
    assert parse_constant(text) == (Fraction(low), Fraction(high))


@pytest.mark.parametrize("weight", ["0.5+-0.25", "1/2 +- 1/4", "0.5+-25e-2"])
def test_a_range_is_not_taken_for_a_sum(weight):
    text = f"""
        output = "out"
        analog = "y"
        inputs = {{ 1 = "x" }}
        weights = {{ y = {{ y = "{weight}", x = 0.25 }}, out = {{ y = 1, bias = -0.5 }} }}
    """
    with pytest.raises(InputError, match=r"weights\.y\.y: .* looks like a range"):
        oneann.loads(text)
    assert oneann.loads("format = 1" + text).slope == Fraction(1, 4)
    with pytest.raises(InputError, match="like a range"):
        oneann.sweep("classify", FIXTURES / "figure3.toml", vary={"rho": weight})


@pytest.mark.parametrize(("path", "name"), [("figure3", "rho"), ("models/alarm", "leak")])
def test_a_program_with_a_range_runs_as_each_of_its_points_does(path, name):
    read = template(FIXTURES / f"{path}.toml")
    ranged, point = (read.make({name: text}).program for text in ("0.8+-0.1", "0.75"))
    states = [
        [oneann.number("0.75") if v.name == name else v.start for v in p.variables]
        for p in (ranged, point)
    ]
    for letter in 1, 1, 0, 1, 1, 1, 1, 0:
        a, b = (p.step(state, (letter,)) for p, state in zip((ranged, point), states, strict=True))
        assert all(a[ranged.signals[x]] == b[node] for x, node in point.signals.items())
        states = [ranged.after(a), point.after(b)]
