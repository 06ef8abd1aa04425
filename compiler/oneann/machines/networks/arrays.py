"""The keys of a network, from the arrays of a trained saturated-linear RNN."""

from numbers import Rational
from numbers import Real as PythonReal
from typing import Any

import numpy as np

from oneann.automata.languages.letters import WordLike, make_alphabet
from oneann.machines.networks.wiring import BIAS
from oneann.numbers.real import Real, binary_value
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, located, too_large
from oneann.support.limits import MAX_WEIGHTS


def network_keys(
    recurrent: Any,
    inputs: Any,
    readout: Any,
    bias: Any,
    readout_bias: Any,
    alphabet: WordLike | None,
) -> dict[str, Any]:
    """See `Network.from_arrays`. The empty word is accepted if the readout fires on zeros."""
    with located("inputs"):
        if len(shape := _array(inputs).shape) != 2 or 0 in shape:
            raise InputError("expected a matrix with a row for each neuron and a column a letter")
    size, width = shape
    if size * (size + width) > MAX_WEIGHTS:
        raise too_large("the number of weights", MAX_WEIGHTS)
    with located("alphabet"):
        letters = make_alphabet(range(width) if alphabet is None else alphabet)
        if len(letters) != width:
            raise InputError(f"it has {len(letters)} letters, and inputs has {width} columns")
    hidden, shown = [f"h{i}" for i in range(size)], [f"x{i}" for i in range(width)]
    rows = zip(
        _exact("recurrent", recurrent, size, size),
        _exact("inputs", inputs, size, width),
        _exact("bias", [0] * size if bias is None else bias, size, 1),
        strict=True,
    )
    weights = {
        name: dict(zip([*hidden, *shown, BIAS], [*loops, *drives, *offset], strict=True))
        for name, (loops, drives, offset) in zip(hidden, rows, strict=True)
    }
    [taps], [[last]] = (
        _exact("readout", readout, 1, size),
        _exact("readout_bias", readout_bias, 1, 1),
    )
    weights["out"] = dict(zip([*hidden, BIAS], [*taps, last], strict=True))
    return {
        "inputs": dict(zip(letters, shown, strict=True)),
        "weights": {name: {s: w for s, w in row.items() if w} for name, row in weights.items()},
        "output": "out",
        "analog": hidden,
        "schedule": [hidden, ["out"]],
        "active": ["out"] if last >= 0 else [],
    }


def _array(values: Any) -> Any:
    """A tensor, even one on a GPU or with a gradient, gives its numbers by `tolist`."""
    return np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=object)


def _exact(name: str, values: Any, height: int, width: int) -> list[list[Real]]:
    """A single row or column may be given either way, or flat."""
    with located(name):
        array = _array(values)
        if [n for n in array.shape if n != 1] != [n for n in (height, width) if n != 1]:
            wanted = f"{height * width} numbers" if 1 in (height, width) else f"{height} × {width}"
            raise InputError(f"expected {wanted}, and its shape is {array.shape}")
        return [list(map(_number, row)) for row in array.reshape(height, width)]


def _number(value: Any) -> Real:
    is_float = isinstance(value, PythonReal) and not isinstance(value, Rational)
    return binary_value(value) if is_float else number(value)
