"""NIR graphs, against forward Euler in fractions."""

import sys
from fractions import Fraction
from itertools import pairwise, permutations
from random import Random

import numpy as np
import pytest

import oneann
from oneann import InputError, LimitError
from oneann.support.progress import time_limit

nir = pytest.importorskip("nir")
h5py = pytest.importorskip("h5py")

DT = Fraction(1, 1000)
PARAMETERS = {
    "I": ["r"],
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
    spans = {
        "tau": (0.002, 0.01),
        "r": (400, 900) if kind in ("I", "IF") else (1, 4),
        "w_in": (1, 2),
    }
    spans |= {"v_leak": (-0.1, 0.1), "v_threshold": (0.3, 0.8), "v_reset": (-0.2, 0.1)}
    values = {
        name: random.uniform(*spans["tau" if "tau" in name else name], size).astype(np.float32)
        for name in PARAMETERS[kind]
    }
    return getattr(nir, kind)(**values)


def exact(array):
    return np.vectorize(lambda x: Fraction(float(x)), otypes=[object])(array)


class Euler:
    def __init__(self, node, reset, new_current=False, current_jumps=False):
        self.reset, self.new_current, self.current_jumps = reset, new_current, current_jumps
        self.kind = type(node).__name__
        self.p = {name: exact(getattr(node, name)) for name in PARAMETERS[self.kind]}
        self.i = self.owed = self.p["r"] * 0
        self.v = self.p.get("v_leak", self.i)
        self.output = self.i if "v_threshold" in self.p else self.v

    def step(self, drive):
        p, v, i = self.p, self.v, self.i
        if self.kind in ("I", "IF"):
            self.v = v + DT * p["r"] * drive
        elif self.kind.startswith("Cuba"):
            self.i = i + DT * (p["w_in"] * drive - i) / p["tau_syn"]
            if self.current_jumps:
                self.i = i * (1 - DT / p["tau_syn"]) + p["w_in"] * drive
            i = self.i if self.new_current else i
            self.v = v + DT * (p["v_leak"] - v + p["r"] * i) / p["tau_mem"]
        else:
            self.v = v + DT * (p["v_leak"] - v + p["r"] * drive) / p["tau"]
        self.output = self.v
        if "v_threshold" in p:
            self.v = self.v - self.owed
            fired = self.v > p["v_threshold"]
            self.output = fired.astype(int).astype(object)
            if self.reset == "late":
                self.owed = self.output * p["v_threshold"]
            else:
                lowered = p["v_reset"] if self.reset == "value" else self.v - p["v_threshold"]
                self.v = np.where(fired, lowered, self.v)
        return self.output


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((kind, {"reset": "value"}) for kind in PARAMETERS),
        *((kind, {"reset": reset}) for kind in ("IF", "LIF") for reset in ("subtract", "late")),
        *(
            ("CubaLIF", {"reset": reset, "new_current": n})
            for reset in ("subtract", "late")
            for n in (0, 1)
        ),
        *(
            (kind, {"reset": "value", "new_current": n, "current_jumps": 1})
            for kind in ("CubaLI", "CubaLIF")
            for n in (0, 1)
        ),
    ],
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
    cell, last = Euler(nodes["a.cell"], **settings), Euler(nodes["last"], "value")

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
    settings = "--set", "dt=1", "--set", "reset=value"
    assert cli("run", counter, "11", "1011", *settings, "--json").json["accepted"] == [False, True]
    for setting, message in [
        ([], "--set dt="),
        (["--set", "dt=0"], "above 0"),
        (["--set", "dt=1"], "--set reset=late for snnTorch"),
        (["--set", "dt=1", "--set", "reset=zero"], "expected value, subtract or late"),
    ]:
        outcome = cli("run", counter, "1", *setting)
        assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("node", "edges", "message"),
    [
        (lambda: nir.SumPool2d(*np.ones((3, 2))), [], 'the node "n" is a "SumPool2d"'),
        (lambda: nir.Delay(np.array([1.5])), [], "1.5 steps: give a dt that divides it"),
        (lambda: nir.Delay(np.array([-1.0])), [], "cannot be negative"),
        (lambda: nir.Delay(np.array([1e300])), [], "past the limit"),
        (lambda: nir.Delay(np.zeros(1)), [("n", "n")], "a loop that has no neuron"),
        (lambda: nir.LI(*np.full((3, 1), np.inf)), [], "use an IF node"),
        (lambda: nir.LI(*np.full((3, 1), 0.99)), [], "above tau = 0.99 .* dt=1e-6"),
        (lambda: nir.NIRGraph({}, [], type_check=False), [], "has 0 Input nodes"),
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


def lif(tau=1.0, r=1.0, v_leak=0.0, v_threshold=0.5, v_reset=0.0):
    """With scalar parameters. By default, and with dt = 1, it spikes just if its drive is 1."""
    return nir.LIF(*map(np.float32, (tau, r, v_leak, v_threshold, v_reset)))


def weight(value):
    return nir.Linear(np.array([[value]], float))


def loaded(tmp_path, nodes, *paths, **settings):
    edges = [edge for path in paths for edge in pairwise(path.split())]
    file = saved(tmp_path / "a.nir", ends(1, 1) | nodes, edges)
    return oneann.load(file, constants={"dt": 1, "reset": "value"} | settings)


def column(model, word, name="out_0"):
    return [float(value) for value in model.signals(word, [name]).columns[name]]


@pytest.mark.parametrize(
    ("reset", "spikes"), [("value", "01010101"), ("subtract", "01101101"), ("late", "01101011")]
)
def test_each_reset(reset, spikes, tmp_path):
    """snnTorch's export of a weight of 0.75 and β = 0.9."""
    nodes = {"w": weight(0.75), "n": lif(1e-3, 10, v_threshold=1)}
    model = loaded(tmp_path, nodes, "in w n out", dt="1e-4", reset=reset)
    assert column(model, "1" * 8) == list(map(int, spikes))
    assert oneann.verify(model, never="[out_0] [out_0]").holds is (reset == "value")
    assert oneann.verify(model, never="[out_0]{5}").holds


def test_a_neuron_starts_at_rest(tmp_path):
    model = loaded(tmp_path, {"n": lif(4, 40, -65, -50, -70)}, "in n out")
    assert column(model, "0011", "v_n_0") == [-65, -65, -55, -70]


def test_a_saved_network_has_arrays(tmp_path):
    weights = np.float32([[0.1, 0.2], [0.3, 0.7], [0, -0.5]])
    nodes = {"in": nir.Input(np.array([2])), "fc": nir.Linear(weights), "n": lif(2.0, 4.0)}
    edges = [("in", "fc"), ("fc", "n"), ("n", "out")]
    graph = nir.NIRGraph(nodes | {"out": nir.Output(np.array([3]))}, edges, type_check=False)
    nir.write(tmp_path / "net.nir", graph, compression=None)
    text = oneann.dumps(oneann.load(tmp_path / "net.nir", constants={"dt": 1, "reset": "value"}))
    assert "y_fc = weight_fc @ [x_0, x_1]" in text and '"0.3 0.7"' in text
    for claim in "v_n[2] > -1.6", "v_n_2 > -1.6", "prev(v_n_2) > -1.4":
        assert len(oneann.verify(oneann.loads(text), always=claim).witness) == 3


def test_dt_may_equal_tau_as_float32_has_it(tmp_path):
    nodes = {"n": lif(tau=1e-4)}
    assert column(loaded(tmp_path, nodes, "in n out", dt="1e-4"), "101") == [1, 0, 1]
    with pytest.raises(InputError, match="above tau"):
        loaded(tmp_path, nodes, "in n out", dt="1e-4+-1%")


@pytest.mark.parametrize("names", list(permutations("abc")))
def test_names_do_not_order_layers(names, tmp_path):
    a, b, c = names
    nodes = {name: lif() for name in names} | {"u": weight(-1), "w": weight(-1)}
    # a feeds b and c, c also reads b in the same step, and closes the loop to a.
    loop = f"in {a} {b} {c} w {a}", f"{a} {c} out"
    assert column(loaded(tmp_path, nodes, *loop), "11110") == [1, 0, 1, 0, 0]
    rivals = f"in {a} out", f"in {b}", f"{a} u {b}"
    with pytest.raises(InputError, match="does not say which is updated first"):
        loaded(tmp_path, nodes, *rivals, f"{b} w {a}")
    nodes |= {"d": nir.Delay(np.ones(1)), "e": nir.Delay(np.ones(1))}
    assert column(loaded(tmp_path, nodes, *rivals, f"{b} d w {a}"), "1111") == [1, 1, 1, 1]
    both = loaded(tmp_path, nodes, *rivals[:2], f"{a} e u {b}", f"{b} d w {a}")
    assert column(both, "1111") == [1, 0, 1, 0]


@pytest.mark.parametrize("path", ["n d w n", "n d m w n", "n m d w n", "n e f w n"])
def test_a_loop_through_a_delay_takes_just_that_delay(path, tmp_path):
    nodes = {"n": lif(), "m": lif(), "w": weight(-1), "d": nir.Delay(np.array([2.0]))}
    nodes |= {"e": nir.Delay(np.ones(1)), "f": nir.Delay(np.ones(1))}
    model = loaded(tmp_path, nodes, "in n out", path)
    assert column(model, "1" * 7) == [1, 1, 0, 0, 1, 1, 0]


def test_each_value_has_its_own_delay(tmp_path):
    nodes = ends(3, 3) | {"d": nir.Delay(np.float32([0, 0.001, 0.003]))}
    word = np.random.default_rng(0).integers(0, 2, (12, 3))
    model = loaded(tmp_path, nodes, "in d out", dt="1e-3")
    for i, steps in enumerate([0, 1, 3]):
        assert column(model, word, f"out_{i}") == ([0] * steps + list(word[:, i]))[:12]
    with pytest.raises(InputError, match="only some of its delays are 0"):
        loaded(tmp_path, nodes | {"n": lif()}, "in n d n out", dt="1e-3")


def test_an_integrator_a_threshold_and_a_delay_are_a_language(tmp_path):
    nodes = {"i": nir.I(np.ones(1)), "t": nir.Threshold(np.float32(2)), "d": nir.Delay(np.ones(1))}
    model = loaded(tmp_path, nodes, "in i t d out")
    assert oneann.equivalent(model, "re:(0*1){3}.+").holds


def test_scalars_flatten_and_graphs_within_graphs(tmp_path):
    random = np.random.default_rng(3)
    first, second = random.uniform(0, 1, (3, 4)), random.uniform(-1, 1, (3, 3))
    vectors = nir.LIF(*np.outer([2, 1, 0.125, 0.5, 0.25], np.ones(3)))
    weights = {"w": nir.Linear(first), "back": nir.Linear(second)}
    plain = loaded(tmp_path, ends(4, 3) | weights | {"n": vectors}, "in w n back n out")
    cell = ends(3, 3) | {"back": weights["back"], "n": lif(2, 1, 0.125, 0.5, 0.25)}
    cell["n"].v_threshold = np.full(3, 0.5)
    inner = nir.NIRGraph(cell, list(pairwise(["in", "n", "back", "n", "out"])), type_check=False)
    outer = nir.NIRGraph(
        ends(3, 3) | {"cell": inner}, [("in", "cell"), ("cell", "out")], type_check=False
    )
    nodes = {"in": nir.Input(np.array([2, 2])), "flat": nir.Flatten(np.array([2, 2]), 0)}
    nodes |= {"w": weights["w"], "layer": outer, "out": nir.Output(np.array([1, 3]))}
    word = random.integers(0, 2, (30, 4))
    for paths in ["in flat w layer out"], ["in flat w layer.in", "layer.out out"]:
        nested = loaded(tmp_path, nodes, *paths)
        for i in range(3):
            assert column(nested, word, f"v_layer_cell_n_{i}") == column(plain, word, f"v_n_{i}")
            assert column(nested, word, f"out_{i}") == column(plain, word, f"out_{i}")


def test_reading_heeds_the_time_limit(counter):
    with pytest.raises(LimitError, match="reading of a NIR graph"), time_limit(1e-9):
        oneann.load(counter, constants={"dt": 1, "reset": "value"})


def test_random_graphs_mean_the_same_under_other_names(tmp_path):
    def outcome(names, links):
        nodes, paths = {name: lif(tau=2, r=2) for name in names}, [f"{names[-1]} out"]
        for i, (source, target, value) in enumerate(links):
            nodes |= {f"w{i}": weight(value) if value else nir.Delay(np.ones(1))}
            paths.append(f"{[*names, 'in'][source]} w{i} {names[target]}")
        try:
            model = loaded(tmp_path, nodes, *paths)
        except InputError as error:
            return "which is updated first" in str(error) or error
        return [column(model, "110111001011", f"v_{name}_0") for name in names]

    refused = 0
    for seed in range(15):
        random = Random(seed)
        links = [(i - 1, i, 0.75) for i in range(4)]
        links += [
            (random.randrange(-1, 4), random.randrange(4), random.choice([-0.375, 0.25, 0]))
            for _ in range(4)
        ]
        found = outcome("abcd", links)
        assert found == outcome("dcba", links) == outcome("bdac", links)
        refused += found is True
    assert 0 < refused < 7
