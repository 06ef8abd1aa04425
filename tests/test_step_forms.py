"""Arrays, whole numbers, products, activations, faults and slips in a model's step."""

import pickle
import re
from fractions import Fraction
from random import Random

import numpy as np
import pytest
import z3

import oneann
import random_models
from oneann import InputError, LimitError, Model
from oneann.machines.programs import ball_runs
from oneann.machines.programs.smtlib import SmtStep


def model(step, **keys):
    return Model(step=step, **{"inputs": {"x": [0, 1, 2]}, "state": {"v": 1}} | keys)


def column(value, word, name="v"):
    return list(map(Fraction, value.signals(word).columns[name]))


@pytest.mark.parametrize("seed", range(80))
def test_new_forms_agree_with_a_naive_interpreter(seed, monkeypatch):
    monkeypatch.setattr(ball_runs, "_FIRST_PRECISION", 24 if seed % 3 else 192)
    spec, rows = random_models.arithmetic_spec(seed), []
    word = random_models.random_word(spec, Random(seed), 25)
    value = oneann.loads(oneann.dumps(random_models.model_of(spec)))
    try:
        rows += random_models.run(spec, word)
    except ZeroDivisionError:
        with pytest.raises(InputError, match=f"division by zero, at letter {len(rows) + 1} of"):
            value.accepts(word)
    signals = value.signals(word[: len(rows)])
    for name, shown in signals.columns.items():
        for cell, row in zip(shown, rows, strict=True):
            assert abs(Fraction(cell) - row[name]) <= Fraction(abs(row[name]), 10**16), name
    assert signals.accepted == tuple(random_models.value_of(spec["output"], r) for r in rows)


X, Y = z3.Reals("x0 y")
WHOLE = z3.Int("whole")
IS_WHOLE = z3.ToReal(WHOLE) == Y
DEFINITIONS = {
    "floor(x)": z3.And(IS_WHOLE, Y <= X, X < Y + 1),
    "ceil(x)": z3.And(IS_WHOLE, Y - 1 < X, X <= Y),
    "round(x)": z3.And(IS_WHOLE, z3.Abs(2 * (X - Y)) <= 1)
    & z3.Implies(z3.Abs(2 * (X - Y)) == 1, WHOLE % 2 == 0),
    "sign(x)": z3.If(X > 0, 1, z3.If(X < 0, -1, 0)) == Y,
    "relu(x)": z3.If(X > 0, X, 0) == Y,
    "x // -1.5": z3.And(IS_WHOLE, -3 * Y >= 2 * X, -3 * (Y + 1) < 2 * X),
    "x % 3": z3.And(3 * z3.ToReal(WHOLE) == X - Y, Y >= 0, Y < 3),
    "x % -3": z3.And(3 * z3.ToReal(WHOLE) == X - Y, Y <= 0, Y > -3),
    "x >> 2": z3.And(IS_WHOLE, 4 * Y <= X, X < 4 * Y + 4),
    "x << 2": Y == 4 * X,
    "x*x / (1 + abs(x))": Y * (1 + z3.Abs(X)) == X * X,
    "[1, 2] @ [x, 3] + [5, 7][x > 0]": X + z3.If(X > 0, 13, 11) == Y,
}


@pytest.mark.parametrize("text", DEFINITIONS)
def test_z3_finds_each_form_equal_to_its_definition(text):
    program = Model(inputs={"x": {"from": -9, "to": 9}}, step=f"y = {text}").program
    step, solver = SmtStep(program), z3.Solver()
    lines = [f"(define-fun {s.name} () {s.sort} {term})" for s, term in step.definitions()]
    differs = f"(assert (and {step.is_letter} (distinct y {step.real(program.signals['y'])})))"
    solver.add(DEFINITIONS[text])
    assert solver.check() == z3.sat
    solver.add(z3.parse_smt2_string("\n".join([*lines, differs]), decls={"x0": X, "y": Y}))
    assert solver.check() == z3.unsat


@pytest.mark.parametrize("seed", range(10))
def test_arrays_run_as_their_scalar_form(seed):
    random, n = np.random.default_rng(seed), 1 + seed
    a, table = random.normal(0, 0.4, (n, n)), random.integers(-2, 3, (3, n))
    keys = {"inputs": {"x": [0, 1, 2]}}
    whole = Model(
        step="s = clip(A @ (s + T[x]) - s @ A, -1, 2)\ns[-1] += sum(s[0:1])",
        state={"s": [0] * n},
        constants={"A": a, "T": table},
        **keys,
    )
    lines = []
    for i in range(n):
        terms = (
            f"({Fraction(a[i, j])})*(s{j} + ({table[0, j]} if x == 0 else {table[1, j]} if x == 1 "
            f"else {table[2, j]})) - ({Fraction(a[j, i])})*s{j}"
            for j in range(n)
        )
        lines.append(f"t{i} = clip({' + '.join(terms)}, -1, 2)")
    lines += [*(f"s{i} = t{i}" for i in range(n)), f"s{n - 1} += s0"]
    parts = Model(step="\n".join(lines), state={f"s{i}": 0 for i in range(n)}, **keys)
    word = random.integers(3, size=20).tolist()
    assert pickle.loads(pickle.dumps(whole)) == whole == oneann.loads(oneann.dumps(whole))
    for i in range(n):
        assert column(whole, word, f"s[{i}]") == column(parts, word, f"s{i}")


@pytest.mark.parametrize(
    ("step", "values"),
    [
        ("v, w = (5, 0) if x else (v + 1, 1)", "2 5 5"),
        ("(a, b), v = ([x, 2], 3)\nv += a*b", "3 5 7"),
        ("v = [4, 5, 6][x - 1]", "6 4 5"),
        ("v = [4, 5][x - 1] if x else 0", "0 4 5"),
        ("v = [2, 0, 1][v]", "0 2 1"),
        ("v = [v, 7, 2*v][x]", "1 7 14"),
        ("v = ([[1, 2], [3, 4]] @ [[x, 0], [0, 1]])[:, 0] @ [10, 1]", "0 13 26"),
        ("w = [0, 0, 0]\nw[1:] = x\nv = sum(w) + max(w) + all(w < 2) + any(w > 0)", "1 5 7"),
        ("v += 1\nv = 10*prev(x + 1) + prev(v)", "11 21 41"),
    ],
)
def test_arrays_and_tuples_mean_what_they_do_in_numpy(step, values):
    assert column(model(step), "012") == list(map(int, values.split()))


def test_floats_are_decimals_and_arrays_are_binary():
    tenth = {"a": 0.1, "b": [0.1], "c": np.float32(0.1), "d": np.array([0.1]), "e": np.float64(0.1)}
    value = model("v = a", constants=tenth)
    for each in value, oneann.loads(oneann.dumps(value, "json"), "json"):
        found = {**each.program.constants, **{n: x[0] for n, x in each.program.arrays.items()}}
        assert found["a"] == found["b"] == Fraction(1, 10)
        assert (found["c"], found["d"], found["e"]) == (float(np.float32(0.1)), 0.1, 0.1)
    changed = oneann.load(model("v = a + b[0]", constants=tenth), constants={"a": 0.2, "b": [3]})
    assert column(changed, "0") == [Fraction("3.2")]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("v = [1, 2]", 'column 1: "v" is a number, and cannot become a vector of 2'),
        ("v = 0\nw = [1, 2] + [1, 2, 3]", "line 2, column 5: the shapes differ"),
        ("v = [[1, 2]] @ [1]", "cannot multiply a 1 × 2 matrix by a vector of 1"),
        ("v = sum([x] + [1, 2])", "join vectors as in [a, *v]"),
        ("v = sum([2]*2 * [1, 2])", "index the short one"),
        ("v = sum([[1, 2]] * [1, 2])", 'write a matrix product with "@"'),
        ("v = sum([[1], [2]] * [1, 2])", "a column as B[:, 0]"),
        ("w = [1, 2]\nw[:] = [1]*2", "this part is a vector of 2, and cannot become a vector of 1"),
        ("v = [[1, 2]][[0]][0]", "an index is one number"),
        ("v = [*x]", "no elements to spread"),
        ("v = np.clip(v, 0, 1)", "clip for np.clip"),
        ("for i in [1, 2]:\n  v += i", "write out each round"),
        ("v = [1, 2][2]", "column 12: the index 2 is out of range"),
        ("v = [1, 2][x]", "column 12: the index is not a whole number in range"),
        ("v = [1, 2][0.5]", "must be a whole number"),
        ("v = sum([1, 2][0:3])", "slice is out of range"),
        ("v = v[0]", "no elements"),
        ("v = [[1], [1, 2]]", "of one length"),
        ("v, w = (1, 2) if x else (1, 2, 3)", "the shapes differ"),
        ("v, w = 1, 2, 3", "2 names cannot take a tuple of 3"),
        ("v = 1 if [x, x] else 0", "column 10: this needs one value"),
        ("v = v >> x", "a shift must be a constant"),
        ("v = v % 0", "column 9: division by zero"),
        ("w = v = 1\nv = prev(w)", "does not last"),
        ("v = 0\nw = [" + "x, " * 1000 + "]\n" + "w = -w\n" * 200, "past the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_wrong_shapes_and_indices(step, message):
    with pytest.raises(InputError, match=f"^step: .*{re.escape(message)}"):
        model(step)


def test_a_division_by_zero_is_an_error_of_the_run(cli, tmp_path):
    path = tmp_path / "m.toml"
    path.write_text('output = "w > 0"\nstep = """\nv = v/2 + x\nw = 1/(v - 1.5)\n"""\n')
    path.write_text(path.read_text() + "inputs = { x = [0, 1] }\nstate = { v = 0 }")
    assert cli("run", path, "1010").out.startswith("rejected")
    for arguments in ["run", "110"], ["run", "110", "--trace"], ["compile"], ["verify"]:
        outcome = cli(arguments[0], path, *arguments[1:])
        assert outcome.code == 2 and "line 4, column 8: division by zero" in outcome.err
    assert cli("verify", path, "--always", "v < 3").code == 1
    assert cli("equiv", path, "re:.*").code == 2


@pytest.mark.parametrize(
    ("text", "can_fail"),
    [
        ("1/(1 + v*v)", False),
        ("1/(1 + abs(v - 1))", False),
        ("1/(v - 1) if v != 1 else 0", False),
        ("1/(v - 1) if v > 1 else 0", False),
        ("1/(v + 1)", False),
        ("1/(v - 1) if v >= 1 else 0", True),
        ("1/(1 + abs(1 - 2*v))", False),
        ("1/(1 + (1 - v if v >= 1 else v - 1))", True),
        ("1/v", True),
        ("1/(1 - v*v)", True),
        ("1/abs(v - 1)", True),
    ],
)
def test_which_divisions_are_plainly_safe(text, can_fail):
    assert bool(model(f"v = v/2 + x\nw = {text}", state={"v": 0}).program.faults) == can_fail


def test_runs_rise_in_precision_until_only_a_tie_is_left():
    chaotic, v = model("v = 4*v*(1 - v)", state={"v": "1/3"}, output="v > 0.5"), 2**4000 // 3
    for _ in range(1000):
        v = 4 * v * (2**4000 - v) >> 4000
    assert float(column(chaotic, "0" * 1000)[-1]) == pytest.approx(v / 2**4000, rel=1e-14)
    assert model("v = v*v", state={"v": "1/3"}, output="v == 1/81").accepts("00")
    tied = model("v = tanh(x) + tanh(-x)", output="v >= 0 and x < 2")
    assert tied.accepts("10") and not tied.accepts("2")
    with pytest.raises(LimitError, match="still in doubt"):
        tied.accepts("1")
    with pytest.raises(LimitError, match="bits"):
        model("v = v*v + 1").signals("0" * 50)


@pytest.mark.parametrize(
    ("keys", "version"),
    [
        ({"step": "v = x*v/(x + 1)\nv, w = v, 1"}, 2),
        ({"step": "v = v*v/2"}, 3),
        ({"step": "v = v/2 + 1\nw = 1/v"}, 3),
        ({"step": "v = relu(v)"}, 3),
        ({"step": "v = x", "state": {"v": {"from": 0, "to": 1}}}, 3),
        ({"step": "v = x", "assume": "x >= prev(x)"}, 3),
        ({"step": "v = x", "claims": {"1": {"never": "[v > 2]"}}}, 3),
    ],
)
def test_only_new_forms_need_format_3(keys, version):
    assert f"format = {version}" in (text := oneann.dumps(value := model(**keys)))
    assert oneann.loads(text) == value


@pytest.mark.parametrize(
    ("step", "message", "values"),
    [
        ("vv = v + x", 'state.v: the step never assigns it: is "vv"', [1, 1, 1]),
        ("v = 0\nif x:\n  V = 1", 'only some paths, and never read (did you mean "v"', [0, 0, 0]),
        ("v = x == 0 or 2", "is a number, and not a condition", [1, 2, 2]),
        ("v = x == 2 or 1", "is a number, and not a condition", [1, 1, 1]),
        ('v = v == "x"', "there are no texts", [0, 0, 0]),
        ("v = 1 != x > 0", "chain of comparisons is ambiguous", [0, 0, 1]),
    ],
)
def test_slips_are_refused_but_for_format_2(step, message, values):
    text = f"step = '''{step}'''\ninputs = {{ x = [0, 1, 2] }}\nstate = {{ v = 1 }}"
    for head in "", "format = 3\n":
        with pytest.raises(InputError, match=re.escape(message)):
            oneann.loads(head + text)
    saved = oneann.loads("format = 2\n" + text)
    assert column(saved, "012") == column(oneann.loads(oneann.dumps(saved)), "012") == values


@pytest.mark.parametrize("claim", ["leak", "on", "v", "x == 0 or 2", 'v == "on"', "x != v > 1"])
def test_slips_in_claims(claim):
    with pytest.raises(InputError, match="always: "):
        oneann.verify(model("v = leak*v + on", constants={"leak": 0.5, "on": 1}), always=claim)


def test_claims_take_arrays_previous_values_and_start_ranges():
    plant = Model(
        inputs={"u": [-1, 1]},
        state={"s": [0, {"from": -8, "to": 1}]},
        constants={"A": [[0.5, 0.25], [0, 0.5]], "B": [0, 1]},
        step="s = A @ s + B*u",
    )
    for claim, holds in {
        "all(abs(s) <= 9)": True,
        "s[0] >= -2": False,
        "s[1] <= A[1, 1]*prev(s[1]) + 1.5": True,
        "u - prev(u) < 2": False,
    }.items():
        assert oneann.verify(plant, always=claim).holds is holds, claim


def test_a_setting_gives_a_start_or_pins_an_input(cli, tmp_path):
    value = model("v += x\ns += v", state={"v": {"from": 0, "to": 9}, "s": [0, 0]})
    oneann.save(value, path := tmp_path / "m.toml")
    for source in value, path:
        pinned = oneann.load(source, constants={"v": 3, "s[1]": 10, "x": 2})
        assert column(pinned, "22", "s[1]") == [15, 22]
        assert pinned.program.inputs[0].domain == ("2",)
    assert "--set v=VALUE" in cli("run", path, "1").err
    assert "14" in cli("run", path, "1", "--set", "v=3", "--set", "s[1]=10").out
    with pytest.raises(InputError, match="is a signal"):
        oneann.verify(model("w = v = x"), always="w < 3", constants={"w": 1})


def test_a_guarded_quotient_of_a_range_is_no_safe_divisor():
    step = "v = 1/k if k else 0\nw = 1/(v - 2)"
    assert len(model(step, constants={"k": "0+-1"}).program.faults) == 1
    assert not model("v = 1/(1/(k + 2*x) + 2) if x else 0", constants={"k": "0+-1"}).program.faults


def test_an_assumption_is_never_ignored():
    value = model("v = x", assume="x >= prev(x)", output="v > 1")
    program, start = value.program, [each.start for each in value.program.variables]
    after = program.after(first := program.step(start, (1,)))
    assert first[program.assumed] == 1
    assert [program.step(after, (x,))[program.assumed] for x in range(3)] == [0, 1, 1]
    assert oneann.compile(value).accepts("012")
    assert not oneann.compile(value).accepts("102")
