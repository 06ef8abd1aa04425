"""Trained cells as models: against NumPy, and against PyTorch where it is installed."""

from random import Random

import numpy as np
import pytest

import oneann
from oneann import InputError
from oneann.frontend.recurrent_cells import recurrent_model

GATES = {"tanh": 1, "relu": 1, "gru": 3, "lstm": 4}


def naive_step(cell, weights, h, c, x):
    def sigmoid(value):
        return 1 / (1 + np.exp(-value))

    a = weights["weight_ih_l0"].astype(float)[:, x] + weights["bias_ih_l0"]
    b = weights["weight_hh_l0"].astype(float) @ h + weights["bias_hh_l0"]
    if cell == "gru":
        (ar, az, an), (br, bz, bn) = np.split(a, 3), np.split(b, 3)
        z = sigmoid(az + bz)
        return (1 - z) * np.tanh(an + sigmoid(ar + br) * bn) + z * h, c
    if cell == "lstm":
        i, f, g, o = np.split(a + b, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    return np.tanh(a + b) if cell == "tanh" else np.maximum(a + b, 0), c


@pytest.mark.parametrize("size", [2, 8])
@pytest.mark.parametrize("cell", GATES)
def test_cells_run_as_their_equations_do(cell, size):
    random, rows = np.random.default_rng(size), GATES[cell] * size
    shapes = {"weight_ih": (rows, 3), "weight_hh": (rows, size), "bias_ih": rows, "bias_hh": rows}
    weights = {f"{n}_l0": random.normal(0, 0.3, s).astype(np.float32) for n, s in shapes.items()}
    head = random.normal(size=(2, size)), random.normal(0, 0.1, 2)
    model = recurrent_model(cell, weights, head, ["(", "x", "1"])
    for format_ in "toml", "json":
        assert oneann.loads(oneann.dumps(model, format_), format_) == model
    word, h, c = random.integers(3, size=150), np.zeros(size), np.zeros(size)
    signals = model.signals(["(x1"[x] for x in word], ["h"])
    assert model.accepts("") == (head[1][1] > head[1][0])
    for time, x in enumerate(word):
        h, c = naive_step(cell, weights, h, c, x)
        assert [float(column[time]) for column in signals.columns.values()] == pytest.approx(h)
        assert signals.accepted[time] == np.argmax(head[0] @ h + head[1])


@pytest.mark.parametrize("embedding", [None, "Embedding", "Linear"])
@pytest.mark.parametrize("kind", ["RNN", "GRU", "LSTM", "RNNCell", "GRUCell", "LSTMCell"])
def test_from_torch_accepts_what_the_modules_do(kind, embedding):
    torch = pytest.importorskip("torch")
    torch.manual_seed(len(kind))
    options = {} if "Cell" in kind else {"num_layers": 2, "batch_first": True, "dropout": 0.5}
    options |= {"nonlinearity": "relu", "bias": False} if "RNN" in kind and embedding else {}
    rnn, head = getattr(torch.nn, kind)(3, 4, **options), torch.nn.Linear(4, 1, bias=False)
    first = embedding and getattr(torch.nn, embedding)(3, 3)  # square, so a transpose would show
    model, random = oneann.from_torch(rnn, head, first, alphabet="abc"), Random(0)
    assert rnn.training
    rnn.eval()
    for length in range(1, 12):
        word = random.choices(range(3), k=length)
        x = torch.tensor(word) if embedding == "Embedding" else torch.eye(3)[word]
        x, state = first(x) if first else x, None
        for letter in x if "Cell" in kind else ():
            state = rnn(letter, state)
        h = rnn(x)[0][-1] if state is None else state[0] if "LSTM" in kind else state
        assert model.accepts(["abc"[i] for i in word]) == (head(h).item() >= 0)


def test_from_torch_refuses_what_it_cannot_express():
    nn = pytest.importorskip("torch").nn
    hooked, head = nn.GRU(2, 3), nn.Linear(3, 1)
    hooked.register_forward_hook(lambda _, __, result: (result[0] * 2, result[1]))
    for message, modules in {
        "bidirectional": (nn.GRU(2, 3, bidirectional=True), head),
        "proj_size": (nn.LSTM(2, 4, proj_size=3), head),
        "3 logits": (nn.GRU(2, 3), nn.Linear(3, 3)),
        "head: expected the shape": (nn.GRU(2, 4), head),
        "Sequential": (nn.GRU(2, 3), nn.Sequential(head)),
        "max_norm": (nn.GRU(2, 3), head, nn.Embedding(2, 2, max_norm=1)),
        "do not compute what their weights say": (hooked, head),
    }.items():
        with pytest.raises(InputError, match=message):
            oneann.from_torch(*modules)
