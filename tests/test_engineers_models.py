"""Computed gains, plants with arrays, and filters as SciPy gives them."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import fmpq_mat
from scipy import signal

import oneann
from oneann.machines.claims import fewer_variables
from oneann.machines.programs.operations.piecewise import Greatest
from oneann.support.limits import Budget


@pytest.mark.parametrize("update", ["v += k*(x - v)", "v -= k*(v - x)", "v += k*(x/2 - 2*v)"])
def test_a_blend_keeps_its_value_at_any_gain(update):
    step = f"p = p/2 + x\nk = p/(1 + abs(v)/4)\n{update}"
    model = oneann.Model(inputs={"x": "-2..2"}, state={"p": 0, "v": 1}, step=step)
    is_clipped = any(isinstance(node, Greatest) for node in model.program.nodes)
    assert is_clipped == ("2*v" not in update)
    for word in product(range(-2, 3), repeat=3):
        values = {"p": Fraction(0), "v": Fraction(1)}
        for x in word:
            exec(step, values := values | {"x": Fraction(x)})
        assert float(model.signals(word).columns["v"][-1]) == pytest.approx(float(values["v"]))


def plants(size, seed):
    """A stable one with arrays, and the same spelt out."""
    random = np.random.default_rng(seed)
    matrix = [
        [Fraction(int(x), 10 * size) for x in row] for row in random.integers(-9, 10, (size, size))
    ]
    keys, names = {"inputs": {"u": [-1, 0, 1]}}, [f"s{i}" for i in range(size)]
    rows = (
        " + ".join([*(f"({w})*{x}" for w, x in zip(row, names, strict=True)), "u"])
        for row in matrix
    )
    step = f"{', '.join(names)} = {', '.join(rows)}"
    return (
        oneann.Model(
            state={"s": [0] * size}, constants={"A": matrix}, step="s = A @ s + u", **keys
        ),
        oneann.Model(state=dict.fromkeys(names, 0), step=step, **keys),
    )


@pytest.mark.parametrize("seed", range(4))
def test_arrays_give_the_verdicts_of_their_scalar_form(seed):
    found = set()
    for most in 1, 1.15, 10:
        a, b = (
            oneann.verify(plant, always=f"abs({name}) <= {most}")
            for plant, name in zip(plants(3, seed), ["s[0]", "s0"], strict=True)
        )
        assert (a.holds, len(a.witness or ())) == (b.holds, len(b.witness or ()))
        found.add(a.holds)
    assert found == {True, False}


def test_a_plants_step_has_about_as_many_operands_as_weights():
    for size in 10, 50:
        nodes = plants(size, 0)[0].program.nodes
        assert sum(len(node.operands) for node in nodes) <= size * (size + 3)


@pytest.mark.parametrize("prime", [2, fewer_variables._PRIME])
def test_a_closure_has_the_rank_of_all_the_powers(prime, monkeypatch):
    """Modulo 2 the rank is often too low, and the exact powers must then decide."""
    monkeypatch.setattr(fewer_variables, "_PRIME", prime)
    random, ranks = np.random.default_rng(0), set()
    for _ in range(100):
        rows, step = (random.choice([-1, 0, 0, 0, 2], (height, 5)) for height in (2, 5))
        powers = np.vstack([rows @ np.linalg.matrix_power(step, k) for k in range(5)])
        found = fewer_variables._closure(
            fmpq_mat(rows.tolist()) / 3, fmpq_mat(step.tolist()) / 7, Budget(oneann.Limits(), "")
        )
        ranks.add(rank := np.linalg.matrix_rank(powers))
        assert len(found) == fmpq_mat([*found, *powers.tolist()]).rank() == rank
    assert ranks >= {2, 3, 4, 5}


@pytest.mark.parametrize("seed", range(5))
def test_two_changes_of_variables_compose_as_their_matrices(seed):
    def change(matrix, fixed=None):
        rows = (list(map(oneann.number, row)) for row in matrix.tolist())
        return [fewer_variables.VariableSum("", row, i == fixed) for i, row in enumerate(rows)]

    first, second = (np.random.default_rng(seed).integers(-9, 9, x) for x in [(4, 5), (3, 3)])
    moving = np.delete(first, 1, axis=0)
    both = fewer_variables.composed(change(first, fixed=1), change(second))
    assert both == change(np.vstack([second @ moving, first[1]]), fixed=3)


def test_a_dense_plant_needs_no_exact_powers():
    program, budget = plants(40, 0)[0].program, Budget(oneann.Limits(max_steps=1), "")
    linear = fewer_variables.linearised(program, program.befores[:1], Budget(oneann.Limits(), ""))
    assert fewer_variables.with_fewer_variables(linear, budget) is None


NUMERATOR, DENOMINATOR = signal.butter(4, 0.1)
FILTER = {
    **dict(zip("ABCD", signal.tf2ss(NUMERATOR, DENOMINATOR), strict=True)),
    "b": NUMERATOR,
    "a": DENOMINATOR,
    "sos": signal.butter(4, 0.1, output="sos"),
}
STATE_SPACE = "y = C @ s + D*u; s = A @ s + B*u"
SECTION = """
v, y = y, sos[{0}, 0]*y + z[{0}, 0]
z[{0}, :] = sos[{0}, 1:3]*v - sos[{0}, 4:]*y + [z[{0}, 1], 0]
"""


@pytest.mark.parametrize(
    ("step", "state"),
    [
        (STATE_SPACE, {"s": [0] * 4}),
        (STATE_SPACE, {"s": np.zeros((4, 1))}),
        (STATE_SPACE, {"s": [0] * 4, "y": 0}),
        (STATE_SPACE.replace("*", " @ "), {"s": [0] * 4}),
        (STATE_SPACE.replace("*", " @ "), {"s": np.zeros((4, 1))}),
        ("v = [u]; y = C @ s + D*v; s = A @ s + B*v", {"s": [0] * 4}),
        ("v = [u, *v[:-1]]; y = b @ v - a[1:] @ w; w = [y, *w[:-1]]", {"v": [0] * 5, "w": [0] * 4}),
        ("y = u" + SECTION.format(0) + SECTION.format(1), {"z": np.zeros((2, 2))}),
    ],
)
def test_a_filter_in_each_of_scipys_forms(step, state, tmp_path):
    inputs, samples = {"u": {"from": -1, "to": 1}}, np.random.default_rng(0).uniform(-1, 1, 30)
    model = oneann.Model(inputs=inputs, state=state, constants=FILTER, step=step)
    assert oneann.loads(oneann.dumps(model)) == model
    [shown] = model.signals(samples, ["y"]).columns.values()
    assert list(map(float, shown)) == pytest.approx(signal.lfilter(NUMERATOR, DENOMINATOR, samples))
    peak = abs(signal.lfilter(NUMERATOR, DENOMINATOR, signal.unit_impulse(500))).sum()
    assert oneann.verify(model, always=f"abs(y) <= {0.99 * peak}").holds is False
    path = tmp_path / "proof.json"
    assert oneann.verify(model, always=f"abs(y) <= {1.01 * peak}", certificate=path)
    assert oneann.check(path)


@pytest.mark.parametrize("start", [np.zeros((2, 2)), [[0, 0], [0, 0]], np.zeros((2, 2), int)])
def test_a_setting_gives_an_element_of_a_saved_array(start, tmp_path):
    state = {"z": start, "s": start[0]}
    model = oneann.Model(inputs={"x": [0]}, state=state, step="z[:, 0] += s; s += x")
    oneann.save(model, path := tmp_path / "model.toml")
    for source in model, path:
        columns = oneann.load(source, constants={"z[1][0]": 5, "s[1]": 2}).signals("0", "z").columns
        assert list(columns.values()) == [(0,), (0,), (7,), (0,)]
        with pytest.raises(oneann.InputError, match="unknown constant"):
            oneann.load(source, constants={"z[1][2]": 5})
