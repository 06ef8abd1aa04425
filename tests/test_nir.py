"""NIR graphs, against forward Euler in fractions."""

import sys
from fractions import Fraction
from itertools import pairwise
from random import Random

import numpy as np
import pytest

import oneann
from oneann import InputError

nir = pytest.importorskip("nir")
h5py = pytest.importorskip("h5py")

DT = Fraction(1, 1000)
PARAMETERS = {
    "IF": ["r", "v_threshold", "v_reset"],
    "LI": ["tau", "r", "v_leak"],
    "LIF": ["tau", "r", "v_leak", "v_threshold", "v_reset"],
    "CubaLI": ["tau_syn", "tau_mem", "r", "v_leak", "w_in"],
    "CubaLIF": ["tau_syn", "tau_mem", "r", "v_leak", "v_threshold", "v_reset", "w_in"],
}


def saved(path, nodes, edges):
    nir.write(path, nir.NIRGraph(nodes, edges, type_check=False))
    return path


def ends(inputs, outputs):
    return {"in": nir.Input(np.array([inputs])), "out": nir.Output(np.array([outputs]))}


def layer(kind, random, size):
    spans = {"tau": (0.002, 0.01), "r": (400, 900) if kind == "IF" else (1, 4), "w_in": (1, 2)}
    spans |= {"v_leak": (-0.1, 0.1), "v_threshold": (0.3, 0.8), "v_reset": (-0.2, 0.1)}
    values = {
        name: random.uniform(*spans["tau" if "tau" in name else name], size).astype(np.float32)
        for name in PARAMETERS[kind]
    }
    return getattr(nir, kind)(**values)


def exact(array):
    return np.vectorize(lambda x: Fraction(float(x)), otypes=[object])(array)


class Euler:
    def __init__(self, node, new_current=False):
        self.new_current = new_current
        self.kind = type(node).__name__
        self.p = {name: exact(getattr(node, name)) for name in PARAMETERS[self.kind]}
        self.v = self.i = self.output = self.p["r"] * 0

    def step(self, drive):
        p, v, i = self.p, self.v, self.i
        if self.kind == "IF":
            self.v = v + DT * p["r"] * drive
        elif self.kind.startswith("Cuba"):
            self.i = i + DT * (p["w_in"] * drive - i) / p["tau_syn"]
            i = self.i if self.new_current else i
            self.v = v + DT * (p["v_leak"] - v + p["r"] * i) / p["tau_mem"]
        else:
            self.v = v + DT * (p["v_leak"] - v + p["r"] * drive) / p["tau"]
        self.output = self.v
        if "v_threshold" in p:
            fired = self.v > p["v_threshold"]
            self.output, self.v = (
                fired.astype(int).astype(object),
                np.where(fired, p["v_reset"], self.v),
            )
        return self.output


@pytest.mark.parametrize(
    ("kind", "settings"), [*((kind, {}) for kind in PARAMETERS), ("CubaLIF", {"new_current": 1})]
)
def test_a_recurrent_layer_and_a_readout(kind, settings, tmp_path):
    random = np.random.default_rng(len(kind))
    nodes = ends(2, 2) | {
        "fc": nir.Affine(random.uniform(-0.3, 1, (3, 2)), random.uniform(0, 0.2, 3)),
        "a.cell": layer(kind, random, 3),
        "a_cell": nir.Affine(random.uniform(-0.2, 0.2, (3, 3)), random.uniform(-0.1, 0.1, 3)),
        "0": nir.Scale(random.uniform(0.5, 1, 3)),
        "1": nir.Linear(random.uniform(0, 1, (2, 3))),
        "last": layer("LI", random, 2),
    }
    path = ["in", "fc", "a.cell", "a_cell", "a.cell", "0", "1", "last", "out"]
    edges = list(pairwise(path))
    Random(1).shuffle(edges)
    model = oneann.load(
        saved(tmp_path / "rnn.nir", nodes, edges), constants={"dt": "1e-3"} | settings
    )
    word = random.integers(0, 2, (25, 2))
    cell, last = Euler(nodes["a.cell"], **settings), Euler(nodes["last"])

    def affine(key, values):
        return exact(nodes[key].weight) @ values + exact(getattr(nodes[key], "bias", 0))

    expected = []
    for letter in word:
        hidden = cell.step(affine("fc", letter.astype(object)) + affine("a_cell", cell.output))
        expected.append(last.step(affine("1", exact(nodes["0"].scale) * hidden)))
    columns = model.signals(word, "out_0,out_1").columns
    found = np.array(list(columns.values()), float).T
    assert found.any()
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-14)
    assert oneann.loads(oneann.dumps(model)) == model


@pytest.fixture
def counter(tmp_path):
    """It fires on every third 1."""
    cell = nir.IF(r=np.array([1.0]), v_threshold=np.array([2.0]), v_reset=np.array([0.0]))
    return saved(tmp_path / "if.nir", ends(1, 1) | {"n": cell}, [("in", "n"), ("n", "out")])


def test_one_spiking_output_is_a_language(counter, cli):
    assert cli("run", counter, "11", "1011", "--set", "dt=1", "--json").json["accepted"] == [
        False,
        True,
    ]
    for setting, message in ([], "--set dt="), (["--set", "dt=0"], "above 0"):
        outcome = cli("run", counter, "1", *setting)
        assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("node", "edges", "message"),
    [
        (lambda: nir.Delay(np.ones(1)), [], 'the node "n" is a "Delay"'),
        (lambda: nir.Linear(np.ones((1, 1))), [("n", "n")], "a loop that has no neuron"),
        (lambda: nir.Linear(np.ones((1, 3))), [], '"in" gives 1 value, and "n" takes 3'),
        (lambda: nir.Linear(np.ones((1, 1)) * np.nan), [], "node n: weight: "),
        (lambda: nir.Linear(np.zeros((300, 300))), [], "past the limit"),
        (lambda: nir.Scale(np.ones(1)), [("n", "m")], '"m", which is no node'),
        (lambda: nir.LI(np.zeros(1), np.ones(1), np.ones(1)), [], "above 0"),
    ],
)
def test_refusals(node, edges, message, tmp_path):
    path = saved(
        tmp_path / "a.nir", ends(1, 1) | {"n": node()}, [("in", "n"), ("n", "out"), *edges]
    )
    with pytest.raises(InputError, match=message):
        oneann.load(path, constants={"dt": 1})


def test_no_other_file_is_read(counter):
    with h5py.File(counter, "a") as file:
        file["node/nodes/n/more"] = h5py.ExternalLink("other.h5", "/")
    with pytest.raises(InputError, match="is a link"):
        oneann.load(counter, constants={"dt": 1})


def test_other_bytes_and_a_missing_extra(counter, cli, monkeypatch):
    counter.write_bytes(counter.read_bytes()[:900])
    assert "not a valid NIR file" in cli("run", counter, "1", "--set", "dt=1").err
    monkeypatch.setitem(sys.modules, "nir", None)
    assert "needs the nir extra" in cli("run", counter, "1", "--set", "dt=1").err
