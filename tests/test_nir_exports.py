"""What snnTorch and Norse export, against their own runs."""

import numpy as np
import pytest

import oneann

nir = pytest.importorskip("nir")
torch = pytest.importorskip("torch")
pytest.importorskip("nirtorch")

pytestmark = pytest.mark.filterwarnings("ignore")
SEEDS = range(4)


def linear(inputs, outputs, gain):
    layer = torch.nn.Linear(inputs, outputs)
    torch.nn.init.uniform_(layer.weight, -gain / 3, gain)
    return layer


def compare(graph, step, tmp_path, **settings):
    """Whether the output both spiked and rested, so that the comparison said something."""
    nir.write(tmp_path / "a.nir", graph, compression=None)  # HDF5 cannot compress a scalar
    model = oneann.load(tmp_path / "a.nir", constants=settings)
    word = torch.randint(0, 2, (40, 2))
    expected = np.array([step(letter[None].float())[0].tolist() for letter in word])
    columns = model.signals(word.tolist(), "out_0,out_1").columns
    found = np.array(list(columns.values()), float).T
    np.testing.assert_allclose(found, expected, atol=1e-5)
    return len(np.unique(found)) > 1


@pytest.mark.parametrize(
    ("kind", "options", "settings"),
    [
        *((kind, {}, {"reset": "late"}) for kind in ("Leaky", "Synaptic", "RLeaky", "RSynaptic")),
        ("Leaky", {"reset_mechanism": "zero"}, {"reset": "value"}),
        ("RLeaky", {"reset_mechanism": "zero", "reset_delay": False}, {"reset": "value"}),
        (
            "Synaptic",
            {"reset_mechanism": "zero", "reset_delay": False},
            {"reset": "value", "new_current": 1},
        ),
    ],
)
def test_snntorch(kind, options, settings, tmp_path):
    snn = pytest.importorskip("snntorch")
    export = pytest.importorskip("snntorch.export_nir").export_to_nir

    def neurons(size):
        values = {"beta": torch.rand(size), "threshold": 0.5 + torch.rand(size)}
        values |= {"alpha": torch.rand(size) / 2} if "Synaptic" in kind else {}
        values |= {"linear_features": size} if kind.startswith("R") else {}
        return getattr(snn, kind)(**values, **options, init_hidden=True)

    varied = 0
    for seed in SEEDS:
        torch.manual_seed(seed)
        layers = linear(2, 3, 2), neurons(3), linear(3, 2, 2), neurons(2)
        net = torch.nn.Sequential(torch.nn.Flatten(), *layers)
        graph = export(net, torch.zeros(1, 2), ignore_dims=[0])
        for layer in layers[1::2]:
            layer.reset_mem()
        varied += compare(graph, net, tmp_path, dt="1e-4", **settings)
    assert varied > len(SEEDS) / 2


@pytest.mark.parametrize(
    ("kind", "gain", "settings"),
    [
        ("LIFBoxCell", 8, {"dt": "1e-6"}),
        ("LIBoxCell", 1, {"dt": "1e-6"}),
        ("LIFCell", 2, {"dt": "1e-6", "current_jumps": 1}),
        ("IAFCell", 1, {"dt": 1}),
    ],
)
def test_norse(kind, gain, settings, tmp_path):
    norse = pytest.importorskip("norse.torch")
    cell, varied = getattr(norse, kind), 0
    for seed in SEEDS:
        torch.manual_seed(seed)
        net = norse.SequentialState(linear(2, 3, gain), cell(), linear(3, 2, gain), cell())
        graph, state = norse.to_nir(net, torch.zeros(1, 2)), None

        def step(letter, net=net):
            nonlocal state
            output, state = net(letter, state)
            return output

        varied += compare(graph, step, tmp_path, reset="value", **settings)
    assert varied > len(SEEDS) / 2
    if kind != "IAFCell":
        with pytest.raises(oneann.InputError, match="Norse's defaults it needs dt=1e-6"):
            oneann.load(tmp_path / "a.nir", constants={"dt": "1e-3", "reset": "value"})
