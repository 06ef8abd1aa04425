"""The keys of a network, from the arrays of a trained saturated-linear RNN."""

from numbers import Rational
from numbers import Real as PythonReal
from typing import Any

import numpy as np

from oneann.automata.languages.letters import WordLike, make_alphabet
from oneann.machines.networks.wiring import BIAS
from oneann.numbers.real import ZERO, Real, binary_value
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, counted, located, too_large
from oneann.support.limits import MAX_WEIGHTS


def network_keys(
    recurrent: Any,
    inputs: Any,
    readout: Any,
    bias: Any,
    readout_bias: Any,
    alphabet: WordLike | None,
) -> dict[str, Any]:
    """For h ← σ(recurrent·h + inputs·x + bias), which accepts if readout·h + readout_bias ≥ 0.
    The empty word is judged at h = 0."""
    recurrent, recurrent_bias = _layer("recurrent", recurrent, "bias", bias)
    drives, input_bias = _layer("inputs", inputs, "bias", None)
    readout, own_bias = _layer("readout", readout, "readout_bias", readout_bias)
    size, width = _sizes(recurrent, drives, readout)
    if size == width > 1 and type(inputs).__name__ == "Parameter":
        raise InputError(
            "inputs: an nn.Embedding has a row for each letter and an nn.Linear a column, and this "
            "square weight could be either. Give the layer itself, or an array with a column for "
            "each letter"
        )
    if size * (size + width) > MAX_WEIGHTS:
        raise too_large("the number of weights", MAX_WEIGHTS)
    with located("alphabet"):
        letters = make_alphabet(range(width) if alphabet is None else alphabet)
        if len(letters) != width:
            raise InputError(f"it has {len(letters)} letters, and inputs has {width} columns")
    hidden, shown = [f"h{i}" for i in range(size)], [f"x{i}" for i in range(width)]
    rows = zip(
        _exact("recurrent", recurrent, size, size),
        _exact("inputs", drives, size, width),
        _total_bias("bias", [recurrent_bias, input_bias, bias], size),
        strict=True,
    )
    weights = {
        name: dict(zip([*hidden, *shown, BIAS], [*loops, *drive, offset], strict=True))
        for name, (loops, drive, offset) in zip(hidden, rows, strict=True)
    }
    [taps] = _exact("readout", readout, 1, size)
    [last] = _total_bias("readout_bias", [own_bias, readout_bias], 1)
    weights["out"] = dict(zip([*hidden, BIAS], [*taps, last], strict=True))
    return {
        "inputs": dict(zip(letters, shown, strict=True)),
        "weights": {name: {s: w for s, w in row.items() if w} for name, row in weights.items()},
        "output": "out",
        "analog": hidden,
        "schedule": [hidden, ["out"]],
        "active": ["out"] if last >= 0 else [],
    }


def _layer(name: str, layer: Any, bias_name: str, given_bias: Any) -> tuple[Any, Any]:
    """The weights, a row for each output, and any bias, of an array or a PyTorch layer."""
    with located(name):
        if hasattr(layer, "num_embeddings"):
            if layer.max_norm is not None:
                raise InputError("max_norm changes the weights as they are used: set it to None")
            return _array(layer.weight).T, None
        if hasattr(layer, "in_features"):
            if layer.bias is not None and given_bias is not None:
                raise InputError(f"this layer has its own bias, so leave out {bias_name}")
            return _array(layer.weight), layer.bias
        if callable(layer):
            raise InputError("expected an array, an nn.Linear or an nn.Embedding")
        return _array(layer), None


def _sizes(recurrent: Any, inputs: Any, readout: Any) -> tuple[int, int]:
    """The numbers of neurons and letters. The arrays vote, so that the odd one gets the blame."""
    wanted = "inputs: expected a matrix with a row for each neuron and a column for each letter"
    if inputs.ndim != 2 or not inputs.size:
        raise InputError(f"{wanted}, and its shape is {inputs.shape}")
    height, width = inputs.shape
    is_square = recurrent.ndim == 2 and recurrent.shape[0] == recurrent.shape[1] > 0
    size = len(recurrent) if is_square and readout.size != height else height
    if size != height:
        hint = ". Transpose it, or give the nn.Embedding itself" if width == size else ""
        raise InputError(f"{wanted}: {size} rows, and its shape is {inputs.shape}{hint}")
    return size, width


def _total_bias(name: str, biases: list[Any], size: int) -> list[Real]:
    """The exact sum of those that are not None."""
    rows = [_exact(name, bias, 1, size)[0] for bias in biases if bias is not None]
    return [sum((row[i] for row in rows), ZERO) for i in range(size)]


def _array(values: Any) -> Any:
    return np.array(_listed(values), dtype=object)


def _listed(values: Any) -> Any:
    """A tensor, even one on a GPU or with a gradient, gives its numbers by `tolist`."""
    if hasattr(values, "tolist"):
        return values.tolist()
    return list(map(_listed, values)) if isinstance(values, list | tuple) else values


def _exact(name: str, values: Any, height: int, width: int) -> list[list[Real]]:
    """A single row or column may be given either way, or flat."""
    with located(name):
        array = _array(values)
        if [n for n in array.shape if n != 1] != [n for n in (height, width) if n != 1]:
            wanted = (
                counted(height * width, "number") if 1 in (height, width) else f"{height} × {width}"
            )
            raise InputError(f"expected {wanted}, and its shape is {array.shape}")
        return [list(map(_number, row)) for row in array.reshape(height, width)]


def _number(value: Any) -> Real:
    is_float = isinstance(value, PythonReal) and not isinstance(value, Rational)
    return binary_value(value) if is_float else number(value)
