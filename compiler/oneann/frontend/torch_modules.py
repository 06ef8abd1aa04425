"""From PyTorch's recurrent modules to a model. Whoever has such a module has loaded PyTorch."""

from random import Random
from typing import Any

import numpy as np

from oneann.automata.languages.letters import WordLike
from oneann.frontend.recurrent_cells import recurrent_model
from oneann.machines.models.model import Model
from oneann.support.errors import InputError, quoted

_WEIGHTS = "weight_ih", "weight_hh", "bias_ih", "bias_hh"
_TRIED_LENGTHS = 1, 2, 3, 5
"""Short, for a network may magnify PyTorch's rounding errors at each letter."""


def from_torch(
    rnn: Any, head: Any, embedding: Any = None, *, alphabet: WordLike | None = None
) -> Model:
    """The model of an `nn.RNN`, `nn.GRU` or `nn.LSTM`, or of the cell of one, which starts at 0.

    `head` is an `nn.Linear` on the last layer's output. With one logit, a word is accepted if that
    is at least 0. With two, if the second is the greater. `embedding` is an `nn.Embedding`, an
    `nn.Linear` on one-hot letters, or None for one-hot letters. The letters are 0, 1, … by default.
    """
    cell = _cell(rnn)
    if not _is(head, "Linear"):
        raise InputError(f"head: expected an nn.Linear, and got {_kind(head)}")
    is_cell = _is(rnn, "RNNCellBase")
    weights = {
        f"{name}_l{layer}": _array(getattr(rnn, name if is_cell else f"{name}_l{layer}", None))
        for layer in range(1 if is_cell else rnn.num_layers)
        for name in _WEIGHTS
    }
    last = _array(head.weight), _array(head.bias)
    model = recurrent_model(cell, weights, last, alphabet, _embedding(embedding))
    parts = [x for each in (rnn, head, embedding) if each is not None for x in each.modules()]
    modes = [part.training for part in parts]
    try:
        for part in parts:
            part.training = False  # no dropout
        _compare(model, rnn, head, embedding)
    finally:
        for part, mode in zip(parts, modes, strict=True):
            part.training = mode
    return model


def _is(module: Any, name: str) -> bool:
    """`isinstance` for a class of `torch.nn`, without importing that."""
    classes = type(module).__mro__
    return any(x.__name__ == name and x.__module__.startswith("torch.nn.") for x in classes)


def _kind(module: Any) -> str:
    return quoted(type(module).__name__)


def _cell(rnn: Any) -> str:
    if getattr(rnn, "bidirectional", False):
        raise InputError("rnn: a bidirectional layer reads ahead, which a step cannot")
    if getattr(rnn, "proj_size", 0):
        raise InputError("rnn: an LSTM with proj_size is not supported")
    for name in "RNN", "GRU", "LSTM":
        if _is(rnn, name) or _is(rnn, f"{name}Cell"):
            return str(rnn.nonlinearity) if name == "RNN" else name.lower()
    raise InputError(
        f"rnn: expected an nn.RNN, nn.GRU or nn.LSTM, or the cell of one, and got {_kind(rnn)}"
    )


def _embedding(module: Any) -> tuple[Any, Any] | None:
    if module is None:
        return None
    if _is(module, "Linear"):
        return _array(module.weight).T, _array(module.bias)
    if not _is(module, "Embedding"):
        raise InputError(
            f"embedding: expected an nn.Embedding or an nn.Linear, and got {_kind(module)}"
        )
    if module.max_norm is not None:
        raise InputError("embedding: max_norm is not supported, for it changes weights in use")
    return _array(module.weight), None


def _array(tensor: Any) -> Any:
    """A float64 holds each of PyTorch's floats exactly."""
    return None if tensor is None else np.array(tensor.tolist())


def _compare(model: Model, rnn: Any, head: Any, embedding: Any) -> None:
    """Refuse modules that compute something else, as a subclass or a hook may."""
    import torch

    # Half the digits of the modules' floats: far above their rounding, and below any real change.
    tolerance = 3 * torch.finfo(head.weight.dtype).eps ** 0.5
    letters, random = model.program.inputs[0].domain, Random(0)
    last = [name for name in model.state if name.startswith("h")][-1]
    for length in _TRIED_LENGTHS:
        word = random.choices(range(len(letters)), k=length)
        columns = model.signals([str(letters[x]) for x in word], [last]).columns
        h = np.array([float(column[-1]) for column in columns.values()])
        weight, bias = _array(head.weight), 0 if head.bias is None else _array(head.bias)
        expected = np.concatenate([h, weight @ h + bias])
        scale = 1 + abs(h).max() * np.concatenate([np.ones(len(h)), abs(weight).sum(1)])
        try:
            with torch.no_grad():
                found = _run(rnn, head, embedding, word, len(letters))
            agrees = (abs(np.array(found) - expected) <= tolerance * (scale + abs(expected))).all()
        except (RuntimeError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"the modules cannot be run as the stock ones are: {error}") from None
        if not agrees:
            shown = quoted(",".join(str(letters[x]) for x in word))
            raise InputError(
                f"on the word {shown} the modules do not compute what their weights say: "
                "remove any hook or changed forward method, or write the step as a Model"
            )


def _run(rnn: Any, head: Any, embedding: Any, word: list[int], letters: int) -> list[float]:
    """The last layer's output after the word, and then the logits."""
    import torch

    inputs = torch.tensor(word, device=head.weight.device)
    if not _is(embedding, "Embedding"):
        inputs = torch.nn.functional.one_hot(inputs, letters).to(head.weight.dtype)
    inputs = inputs if embedding is None else embedding(inputs)
    if _is(rnn, "RNNCellBase"):
        state = None
        for letter in inputs:
            state = rnn(letter[None], state)
        h = (state[0] if isinstance(state, tuple) else state)[0]  # type: ignore[index]
    else:
        h = rnn(inputs[None] if rnn.batch_first else inputs[:, None])[0].flatten(0, 1)[-1]
    return [*h.tolist(), *head(h[None])[0].tolist()]
