"""`Network.from_arrays` on PyTorch's layers, and on arrays that do not fit."""

from itertools import product

import numpy as np
import pytest

from oneann import InputError, Network


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("kind", ["Embedding", "Linear"])
@pytest.mark.parametrize("letters", [2, 3])
@pytest.mark.parametrize("has_bias", [True, False])
def test_layers_run_as_in_pytorch(torch, kind, letters, has_bias):
    answers = set()
    for seed in range(5):
        torch.manual_seed(seed)
        cell, head = torch.nn.Linear(3, 3, has_bias), torch.nn.Linear(3, 1, has_bias)
        embed = getattr(torch.nn, kind)(letters, 3)
        network = Network.from_arrays(cell, embed, head)
        shown = torch.arange(letters) if kind == "Embedding" else torch.eye(letters)
        for word in product(range(letters), repeat=3):
            h = torch.zeros(3)
            for letter in word:
                h = (cell(h) + embed(shown[letter])).clamp(0, 1)
            answers.add(accepted := network.accepts(list(map(str, word))))
            assert accepted == (head(h).item() >= 0)
    assert answers == {True, False}


def test_tensors(torch):
    cell, head, embed = torch.nn.Linear(2, 2), torch.nn.Linear(2, 1), torch.nn.Embedding(2, 2)
    assert Network.from_arrays(cell, embed, head) == Network.from_arrays(
        list(cell.weight),
        [list(row) for row in embed.weight.T],
        head.weight,
        bias=list(cell.bias),
        readout_bias=head.bias,
    )
    with pytest.raises(InputError, match="square weight could be either"):
        Network.from_arrays(cell.weight, embed.weight, head.weight)
    with pytest.raises(InputError, match="its own bias"):
        Network.from_arrays(cell, embed, head, bias=cell.bias)
    with pytest.raises(InputError, match="recurrent: expected an array"):
        Network.from_arrays(torch.nn.RNN(2, 2), embed, head)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([(4, 4), (3, 2), 3], "^recurrent: expected 3 × 3"),
        ([(3, 2), (3, 2), 3], "^recurrent: expected 3 × 3"),
        ([(3, 3), (2, 3), 3], "^inputs: .*Transpose"),
        ([(3, 3), (4, 2), 3], "^inputs: .*3 rows"),
        ([(3, 3), 3, 3], "^inputs: "),
        ([(3, 3), (3, 2), 4], "^readout: expected 3 numbers"),
    ],
)
def test_the_odd_array_is_blamed(shapes, message):
    with pytest.raises(InputError, match=message):
        Network.from_arrays(*map(np.ones, shapes))


def test_no_bias_is_a_bias_of_0():
    arrays = [[0.5]], [[0, 1]], [1]
    assert Network.from_arrays(*arrays, bias=None, readout_bias=None) == Network.from_arrays(
        *arrays, bias=0, readout_bias=0
    )
