"""Vectors and matrices as a model keeps them, and floats as Python and NumPy give them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from oneann.machines.models.values import Quantity
from oneann.numbers.real import Real, binary_value
from oneann.support.errors import InputError, located, too_large

MAX_ARRAY_NUMBERS = 2_000_000

_WIDTHS = "float32", "float64"
_SHAPES = "an array is a vector, or a matrix whose rows are of one length, and is not empty"


@dataclass(frozen=True)
class FloatArray:
    """An array of binary floats, at their exact values.

    A file has `{ float32 = "0.1 0.2" }`, or a list of such rows. Each decimal there stands for the
    float nearest to it, so that 9 digits do for a weight whose exact fraction has 15 or more.
    """

    width: str
    shape: tuple[int, ...]
    content: bytes

    def __repr__(self) -> str:
        return f"<{self.width}: {' × '.join(map(str, self.shape))}>"

    @property
    def array(self) -> Any:
        return np.frombuffer(self.content, self.width).reshape(self.shape)

    def exact(self) -> Quantity:
        def row(numbers: list[float]) -> list[Quantity]:
            return [Real(fmpq(*number.as_integer_ratio())) for number in numbers]

        numbers = self.array.tolist()
        return row(numbers) if len(self.shape) == 1 else [*map(row, numbers)]

    def written(self) -> dict[str, Any]:
        def text(number: Any) -> str:
            """Reading goes through a float64, and that second rounding may need more digits."""
            short = str(number)
            return short if type(number)(float(short)) == number else repr(float(number))

        rows = [" ".join(map(text, row)) for row in np.atleast_2d(self.array)]
        return {self.width: rows if len(self.shape) > 1 else rows[0]}


ArrayDefinition: TypeAlias = FloatArray | tuple[Any, ...]
"""A tuple has the definitions of numbers, or rows of them."""


def plain_number(value: Any) -> Any:
    """A `float` is the decimal that it prints as. NumPy's and PyTorch's are their binary values."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
        return value if isinstance(value, int) else binary_value(value)
    if isinstance(value, Mapping):
        return {key: plain_number(end) for key, end in value.items()}
    return Decimal(repr(value)) if isinstance(value, float) else value


def is_array(value: Any) -> bool:
    if isinstance(value, Mapping):
        return len(value) == 1 and next(iter(value)) in _WIDTHS
    return type(value) in (list, tuple, FloatArray) or getattr(value, "ndim", 0) > 0


def array_definition(value: Any, define: Callable[[Any], Any]) -> ArrayDefinition:
    """From lists, an array or tensor, or a file's table of floats. `define` takes each number."""
    if isinstance(value, FloatArray):
        return value
    if isinstance(value, Mapping):
        [(width, rows)] = value.items()
        return _read_floats(width, rows)
    if hasattr(value, "ndim"):
        value = value.tolist() if hasattr(value, "detach") else value  # a tensor, anywhere
        numbers = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if numbers.dtype.kind == "f" and numbers.itemsize <= 8:
            return _floats(numbers)
        value = numbers.tolist()
    widths = {len(row) if _is_row(row) else None for row in value}
    if len(widths) != 1 or 0 in widths:
        raise InputError(_SHAPES)
    _check_size(len(value) * (widths.pop() or 1))

    def defined(position: int, entry: Any, depth: int) -> Any:
        with located(f"element {position}"):
            if not is_array(entry):
                return define(entry)
            if depth or not _is_row(entry):
                raise InputError(_SHAPES)
            return tuple(defined(i, each, 1) for i, each in enumerate(entry))

    return tuple(defined(i, each, 0) for i, each in enumerate(value))


def _is_row(value: Any) -> bool:
    return is_array(value) and not isinstance(value, Mapping | FloatArray)


def _read_floats(width: str, rows: Any) -> FloatArray:
    if not all(isinstance(row, str) for row in (rows if isinstance(rows, list) else [rows])):
        raise InputError(f'{width} takes a text such as "0.5 -1.25", or a list of such rows')
    texts = rows.split() if isinstance(rows, str) else [row.split() for row in rows]
    try:
        with np.errstate(over="ignore"):
            numbers = np.array(texts, np.float64).astype(width)
    except ValueError:
        raise InputError(f"{width} takes decimals with spaces between, in equal rows") from None
    return _floats(numbers)


def _floats(numbers: Any) -> FloatArray:
    """In the narrower width if that loses nothing, so that equal arrays are kept alike."""
    if numbers.ndim > 2 or not numbers.size:
        raise InputError(_SHAPES)
    _check_size(numbers.size)
    if not np.isfinite(numbers).all():
        raise InputError("it has a number that is not finite")
    with np.errstate(over="ignore"):
        width = "float32" if (numbers.astype(np.float32) == numbers).all() else "float64"
    return FloatArray(width, numbers.shape, numbers.astype(width).tobytes())


def _check_size(count: int) -> None:
    if count > MAX_ARRAY_NUMBERS:
        raise too_large("the number of elements", MAX_ARRAY_NUMBERS)
