"""The model of a trained RNN, GRU or LSTM, from its weights as arrays. It needs no PyTorch.

The equations, the order of the gates and the names of the weights are those of `torch.nn`.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np

from oneann.automata.languages.letters import WordLike, make_alphabet
from oneann.machines.models.model import Model
from oneann.support.errors import InputError, located, unknown

_GATES = {"tanh": "h", "relu": "h", "gru": "rzn", "lstm": "ifgo"}
"""A layer's matrices hold those of its gates one under another, in this order."""


def recurrent_model(
    cell: str,
    weights: Mapping[str, Any],
    head: tuple[Any, Any],
    alphabet: WordLike | None = None,
    embedding: tuple[Any, Any] | None = None,
) -> Model:
    """`cell` is "tanh", "relu", "gru" or "lstm". `weights` has `weight_ih_l0`, and so on.

    `head` is a weight and a bias, with one logit or two. `embedding` is a matrix with a row for
    each letter, and a bias. Any bias may be None. With no embedding, letters are one-hot.
    """
    if cell not in _GATES:
        raise unknown("cell", cell, _GATES)
    layers = len(list(takewhile(lambda i: f"weight_hh_l{i}" in weights, count())))
    size = _matrix("weight_hh_l0", weights.get("weight_hh_l0")).shape[1]
    width = _matrix("weight_ih_l0", weights.get("weight_ih_l0")).shape[1]
    constants: dict[str, Any] = {}
    lines, source, letters = [], "", width
    if embedding is not None:
        constants["embedding"] = _matrix("embedding", embedding[0], width=width)
        bias = _bias(constants, "embedding_bias", embedding[1], width)
        lines, source, letters = [f"e = embedding[x]{bias}"], "e", len(constants["embedding"])
    state: dict[str, list[int]] = {}
    for layer in range(layers):
        suffix = str(layer + 1) * (layers > 1)
        own = {key.removesuffix(f"_l{layer}"): value for key, value in weights.items()}
        with located(f"layer {layer}"):
            sums = _gate_sums(_GATES[cell], own, (size, width), source, suffix, constants)
        lines += _layer_lines(cell, sums, suffix)
        state |= {name + suffix: [0] * size for name in ("hc" if cell == "lstm" else "h")}
        source, width = f"h{suffix}", size
    return Model(
        inputs={"x": _letters(alphabet, letters)},
        state=state,
        step="\n".join(lines) + "\n",
        output=_output(head, size, source, constants),
        constants=constants,
    )


def _gate_sums(
    gates: str,
    weights: Mapping[str, Any],
    sizes: tuple[int, int],
    source: str,
    suffix: str,
    constants: dict[str, Any],
) -> dict[str, tuple[str, str]]:
    """For each gate, the texts of its sums over the input and over the state. It adds their
    constants. With no `source`, the input is the letter, which picks a row."""
    (size, width), height = sizes, len(gates) * sizes[0]
    terms: dict[str, list[str]] = {gate: [] for gate in gates}
    for side, vector, columns in ("i", source, width), ("h", f"h{suffix}", size):
        matrix = _matrix(f"weight_{side}h", weights.get(f"weight_{side}h"), height, columns)
        if (bias := weights.get(f"bias_{side}h")) is not None:
            bias = _matrix(f"bias_{side}h", np.reshape(bias, (1, -1)), 1, height)[0]
        for position, gate in enumerate(gates):
            rows, name = slice(position * size, (position + 1) * size), f"{side}{gate}{suffix}"
            constants[f"W_{name}"] = matrix[rows] if vector else matrix[rows].T
            added = _bias(constants, f"b_{name}", None if bias is None else bias[rows], size)
            terms[gate].append((f"W_{name} @ {vector}" if vector else f"W_{name}[x]") + added)
    return {gate: (of_input, of_state) for gate, (of_input, of_state) in terms.items()}


def _layer_lines(cell: str, sums: Mapping[str, tuple[str, str]], suffix: str) -> list[str]:
    def gate(name: str, function: str = "sigmoid") -> str:
        return f"{name}{suffix} = {function}({' + '.join(sums[name])})"

    h, c, r, z, n, i, f, g, o = (name + suffix for name in "hcrznifgo")
    if cell == "gru":
        new = f"{n} = tanh({sums['n'][0]} + {r}*({sums['n'][1]}))"
        return [gate("r"), gate("z"), new, f"{h} = {n} + {z}*({h} - {n})"]
    if cell == "lstm":
        gates = [gate("i"), gate("f"), gate("g", "tanh"), gate("o")]
        return [*gates, f"{c} = {f}*{c} + {i}*{g}", f"{h} = {o}*tanh({c})"]
    return [gate("h", cell)]


def _output(head: tuple[Any, Any], size: int, h: str, constants: dict[str, Any]) -> str:
    weight = _matrix("head", np.atleast_2d(head[0]), width=size)
    if len(weight) > 2:
        raise InputError(f"head: it has {len(weight)} logits, and a language needs one or two")
    names = ["head"] if len(weight) == 1 else ["reject", "accept"]
    biases = [None] * len(names) if head[1] is None else np.reshape(head[1], -1)
    if len(biases) != len(names):
        raise InputError("head: it needs one bias for each logit")
    logits = []
    for name, row, bias in zip(names, weight, biases, strict=True):
        constants |= {name: row} if bias is None else {name: row, f"{name}_bias": bias}
        logits.append(f"{name} @ {h}" + f" + {name}_bias" * (bias is not None))
    return f"{logits[0]} >= 0" if len(logits) == 1 else f"{logits[1]} > {logits[0]}"


def _letters(alphabet: WordLike | None, wanted: int) -> Any:
    numbers = tuple(map(str, range(wanted)))
    with located("alphabet"):
        letters = numbers if alphabet is None else make_alphabet(alphabet)
        if len(letters) != wanted:
            raise InputError(f"it has {len(letters)} letters, and the network takes {wanted}")
    return numbers if letters == numbers else {"letters": letters}


def _bias(constants: dict[str, Any], name: str, bias: Any, size: int) -> str:
    """The text that adds it, if there is one."""
    if bias is None:
        return ""
    constants[name] = _matrix(name, np.reshape(bias, (1, -1)), 1, size)[0]
    return f" + {name}"


def _matrix(name: str, values: Any, height: int | None = None, width: int | None = None) -> Any:
    if (matrix := np.asarray(values)).ndim != 2:
        raise InputError(f"{name}: expected a matrix")
    if matrix.shape != (wanted := (height or len(matrix), width or matrix.shape[1])):
        raise InputError(f"{name}: expected the shape {wanted}, and it has {matrix.shape}")
    return matrix
