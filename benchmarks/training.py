"""Recurrent networks in PyTorch, and a quick training of them on Tomita's grammars."""

import numpy as np
import torch
from torch import nn

import oneann
from oneann.frontend.recurrent_cells import recurrent_model

TOMITA = {
    1: ([[1, 0], [1, 1]], [0]),
    2: ([[2, 1], [0, 2], [2, 2]], [0]),
    3: ([[0, 1], [2, 0], [3, 4], [2, 1], [4, 4]], [0, 1, 3]),
    4: ([[1, 0], [2, 0], [3, 0], [3, 3]], [0, 1, 2]),
    5: ([[1, 2], [0, 3], [3, 0], [2, 1]], [0]),
    6: ([[1, 2], [2, 0], [0, 1]], [0]),
    7: ([[0, 1], [2, 1], [2, 3], [4, 3], [4, 4]], [0, 1, 2, 3]),
}
"""Each DFA's transitions over 0 and 1, and its accepting states."""
_LETTERS, _BATCH, _MOST_BATCHES, _RIGHT_IN_A_ROW = 20, 64, 800, 100


class _HardTanh(nn.RNN):
    """`nn.RNN`'s weights, with a clip in place of tanh."""

    def forward(self, letters, state=None):
        state = torch.zeros(letters.shape[1], self.hidden_size) if state is None else state
        states = []
        for added in letters @ self.weight_ih_l0.T + self.bias_ih_l0 + self.bias_hh_l0:
            states.append(state := torch.addmm(added, state, self.weight_hh_l0.T).clamp(-1, 1))
        return torch.stack(states), state


class Recogniser(nn.Module):
    """One-hot letters, recurrent layers, and one logit."""

    def __init__(self, cell, alphabet, hidden, layers=1):
        super().__init__()
        kind = {"gru": nn.GRU, "lstm": nn.LSTM, "hardtanh": _HardTanh}.get(cell, nn.RNN)
        options = {"nonlinearity": "relu"} if cell == "relu" else {}
        self.rnn, self.head = kind(len(alphabet), hidden, layers, **options), nn.Linear(hidden, 1)
        self.cell, self.alphabet = cell, alphabet

    def states(self, words, state=None):
        """`words` are by time and word. It gives the outputs, and the state to go on from."""
        return self.rnn(torch.eye(len(self.alphabet))[words], state)

    def arrays(self):
        return {key.removeprefix("rnn."): x.numpy() for key, x in self.state_dict().items()}

    def model(self, arrays):
        head = arrays["head.weight"], arrays["head.bias"]
        if self.cell != "hardtanh":
            return recurrent_model(self.cell, arrays, head, self.alphabet)
        return oneann.Model(
            inputs={"x": [0, 1]},
            state={"h": [0] * self.rnn.hidden_size},
            step="h = clip(U[x] + a + W @ h + b, -1, 1)",
            output="head @ h + bias >= 0",
            constants={
                "U": arrays["weight_ih_l0"].T,
                "a": arrays["bias_ih_l0"],
                "W": arrays["weight_hh_l0"],
                "b": arrays["bias_hh_l0"],
                "head": head[0][0],
                "bias": head[1][0],
            },
        )


def of_row(row):
    """From a row of `stock.jsonl`."""
    network = Recogniser(row["cell"], row["dfa"]["alphabet"], row["hidden"], row["layers"])
    weights = row["state_dict"].items()
    network.load_state_dict(
        {"rnn." * (not key.startswith("head.")) + key: torch.tensor(x) for key, x in weights}
    )
    return network


def trained(cell, hidden, dfa, seed):
    """Right on every prefix of its last batches of words, or None if it did not get there."""
    torch.manual_seed(seed)
    network, random = Recogniser(cell, dfa.alphabet, hidden), np.random.default_rng(seed)
    optimiser, right = torch.optim.Adam(network.parameters(), min(0.02, 0.3 / hidden)), 0
    for _ in range(_MOST_BATCHES):
        words, labels = _batch(dfa, random)
        states = torch.cat([torch.zeros(1, _BATCH, hidden), network.states(words)[0]])
        logits = network.head(states)[..., 0]
        right = right + 1 if ((logits >= 0) == labels).all() else 0
        if right == _RIGHT_IN_A_ROW:
            return network
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels.float()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
    return None


def _batch(dfa, random):
    """Words that mostly avoid the dead state, and whether each prefix is accepted."""
    table = dfa.transitions
    is_dead = (np.arange(len(dfa)) == table.T).all(axis=0) & ~dfa.is_final
    states, words = [np.zeros(_BATCH, int)], []
    for _ in range(_LETTERS):
        letters = random.integers(2, size=_BATCH)
        words.append(
            letters ^ (is_dead[table[states[-1], letters]] & (random.random(_BATCH) < 0.9))
        )
        states.append(table[states[-1], words[-1]])
    return torch.tensor(np.array(words)), torch.tensor(dfa.is_final[np.array(states)])
