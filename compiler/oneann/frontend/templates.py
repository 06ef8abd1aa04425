"""Large tables as text: each row fills a template of `str.format`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from oneann.support.kernels import Array

_SLICE_BYTES = 1 << 20
"""About what is held in memory at once, so that a file can be written as it is made."""


def literal(text: str) -> str:
    """The part of a template that gives this text."""
    return text.replace("{", "{{").replace("}", "}}")


def filled(templates: Sequence[str], table: Array, choices: Array | None = None) -> Iterator[bytes]:
    """`templates[choices[i]].format(i, *table[i])` for each row i, in slices.

    The choices are 0 unless they are given.
    """
    choices = np.zeros(len(table), np.uint8) if choices is None else choices
    step = 1 + _SLICE_BYTES // (1 + len(templates[0]))
    for start in range(0, len(table), step):
        part = slice(start, start + step)
        chosen = [templates[choice] for choice in choices[part].tolist()]
        yield "".join(map(str.format, chosen, count(start), *table[part].T.tolist())).encode()


def in_a_row(*parts: str | Iterable[bytes]) -> Iterator[bytes]:
    """The slices of fixed texts and `filled` templates."""
    for part in parts:
        yield from [part.encode()] if isinstance(part, str) else part
