"""Large tables as text, with no Python work for each row.

The rows of a slice are laid out at one width, with NUL bytes where a text is shorter than its
place. NumPy fills each place for the whole slice at once, and one pass then drops the NULs.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from math import prod

import numpy as np

from oneann.support.kernels import Array

_SLICE_BYTES = 1 << 20
"""It stays in cache. Saving a million states as JFLAP took 0.30 s, against 0.36 s at 2^18."""
_GROUP = 10_000
"""Digits are looked up four at a time, as one 32-bit word."""


def texts(strings: Iterable[str]) -> Array:
    """Texts for `filled`. None may hold a NUL."""
    return np.array([string.encode() for string in strings], np.bytes_)


def filled(*parts: str | Array) -> Iterator[bytearray]:
    """The parts joined, once for each element of the shape to which the arrays broadcast.

    A part is fixed text, an array of `texts`, or an array of natural numbers.
    """
    arrays = [part for part in parts if not isinstance(part, str)]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    if not prod(shape):
        return
    width = sum(len(part) if isinstance(part, str) else part.itemsize for part in parts)
    rows = max(1, _SLICE_BYTES // (width * prod(shape[1:])))
    for start in range(0, shape[0], rows):
        # An array that lacks the first axis is the same in every slice.
        spelt = {
            id(a): _spelt(a[start : start + rows] if a.ndim == len(shape) else a)
            for a in {id(a): a for a in arrays}.values()
        }
        yield _joined([part if isinstance(part, str) else spelt[id(part)] for part in parts])


def in_a_row(*parts: str | Iterable[bytearray]) -> Iterator[bytes | bytearray]:
    """The slices of fixed texts and `filled` templates."""
    for part in parts:
        yield from [part.encode()] if isinstance(part, str) else part


def _joined(parts: list[str | Array]) -> bytearray:
    template, places = b"", []
    for part in parts:
        if isinstance(part, str):
            template += part.encode()
        else:
            places.append((len(template), part))
            template += bytes(part.itemsize)
    shape = np.broadcast_shapes(*(part.shape for _, part in places))
    text = bytearray(template) * prod(shape)
    rows = np.frombuffer(text, np.uint8).reshape(*shape, -1)
    for start, part in places:
        place = rows[..., start : start + part.itemsize]
        place.view(part.dtype)[..., 0] = part
    gaps = len(text) - np.count_nonzero(rows)
    if not gaps:
        return text
    # `replace` pays for each gap and `translate` for each byte.
    return text.replace(b"\0", b"") if 16 * gaps < len(text) else text.translate(None, b"\0")


def _spelt(array: Array) -> Array:
    """Texts stay. Numbers become decimal texts as wide as the largest, with NULs in front."""
    if array.dtype.kind == "S":
        return array
    digits = len(str(array.max()))
    groups = np.empty((*array.shape, -(-digits // 4)), np.uint32)
    rest = array
    for place in reversed(range(groups.shape[-1])):
        higher = rest // _GROUP
        table = _digit_groups(is_last=rest is array)
        groups[..., place] = table.take(rest - _GROUP * (higher - (higher > 0)))
        rest = higher
    return groups.view(np.uint8)[..., -digits:].view(f"S{digits}")[..., 0]


@cache
def _digit_groups(is_last: bool) -> Array:
    """The text of each group where it leads its number, then of each where it follows another."""
    numbers, powers = np.arange(_GROUP)[:, None], np.array([1000, 100, 10, 1])
    following = (numbers // powers % 10 + ord("0")).astype(np.uint8)
    leading = following * (numbers >= powers)
    leading[0, -1] = ord("0") * is_last
    return np.concatenate([leading, following]).view(np.uint32).ravel()
