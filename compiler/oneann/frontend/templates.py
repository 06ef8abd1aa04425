"""Large tables as text: each row fills a template of `str.format`.

A small table is left to `str.format` itself. For a large one, a template is cut into pieces, each a
short text and then perhaps a number, and a kernel writes those.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, count
from string import Formatter
from typing import NamedTuple

import numpy as np

from oneann.support.intrinsics import copy_bytes
from oneann.support.kernels import Array, Buffer, helper, is_worth_compiling, kernel, natural

_SLICE_BYTES = 1 << 20
"""A slice stays in cache until it is written."""
_PIECE = 32
"""The bytes of text in a piece. All are copied, which is quicker than copying just enough."""
_GROUP = 10_000
"""Digits are looked up four at a time, which is three times as quick as one by one."""
_MOST_DIGITS = 10
_FIELDS_A_MICROSECOND = 8
"""The speed of `str.format`. A row costs as much as two fields."""
_ROWS_TO_CUT = 32
"""Cutting a template takes as long as formatting this many rows, which tells with many letters."""
_NO_FIELD = -1


class _Pieces(NamedTuple):
    first: Array
    """By template, its first piece."""
    texts: Array
    lengths: Array
    fields: Array
    groups: Array


def literal(text: str) -> str:
    """The part of a template that gives this text."""
    return text.replace("{", "{{").replace("}", "}}")


def filled(templates: Sequence[str], table: Array, choices: Array | None = None) -> Iterator[bytes]:
    """`templates[choices[i]].format(i, *table[i])` for each row i, in slices.

    The numbers are natural and below 2³¹, and each field is a plain `{n}`. The choices are 0 unless
    they are given.
    """
    choices = np.zeros(len(table), np.uint8) if choices is None else choices
    step = 1 + _SLICE_BYTES // (len(templates[0]) + _MOST_DIGITS)
    fields = (len(table) - _ROWS_TO_CUT) * (2 + templates[0].count("{"))
    if not is_worth_compiling(fields // _FIELDS_A_MICROSECOND):
        for start in range(0, len(table), step):
            part = slice(start, start + step)
            chosen = [templates[choice] for choice in choices[part].tolist()]
            yield "".join(map(str.format, chosen, count(start), *table[part].T.tolist())).encode()
        return
    from concurrent.futures import ThreadPoolExecutor  # a small command need not load it

    pieces = _pieces(templates)
    longest = (_PIECE + _MOST_DIGITS) * np.diff(pieces.first).max()
    text = np.empty(step * longest, np.uint8)

    def made(start: int) -> bytes:
        part = slice(start, start + step)
        numbers = table[part].astype(np.int32).ravel()
        return text[: _fill(pieces, numbers, choices[part].astype(np.uint8), start, text)].tobytes()

    ready = made(0)
    with ThreadPoolExecutor(1) as pool:  # the next slice is made while this one is written
        for start in range(step, len(table), step):
            ahead = pool.submit(made, start)
            yield ready
            ready = ahead.result()
    yield ready


def in_a_row(*parts: str | Iterable[bytes]) -> Iterator[bytes]:
    """The slices of fixed texts and `filled` templates."""
    for part in parts:
        yield from [part.encode()] if isinstance(part, str) else part


def _pieces(templates: Sequence[str]) -> _Pieces:
    cut = [list(_cut(template)) for template in templates]
    texts, fields = zip(*(piece for pieces in cut for piece in pieces), strict=True)
    return _Pieces(
        first=np.array([*accumulate(map(len, cut), initial=0)], np.int64),
        texts=np.array(texts, f"S{_PIECE}").view(np.uint8),
        lengths=np.array([*map(len, texts)], np.int64),
        fields=np.array(fields, np.int64),
        groups=_groups(),
    )


def _cut(template: str) -> Iterator[tuple[bytes, int]]:
    for before, field, _, _ in Formatter().parse(template):
        text = before.encode()
        *whole, last = (text[at : at + _PIECE] for at in range(0, len(text) or 1, _PIECE))
        yield from ((each, _NO_FIELD) for each in whole)
        yield last, _NO_FIELD if field is None else int(field)


@cache
def _groups() -> Array:
    """The four digits of each number below 10,000, and spare bytes."""
    digits = np.arange(_GROUP + 1)[:, None] // np.array([1000, 100, 10, 1]) % 10
    return np.array(digits + ord("0"), np.uint8).ravel()


@helper
def _spell(groups: Buffer, text: Buffer, at: int, number: int) -> int:
    """Write a number in decimal, and return where it ends. Bytes past that may be written too."""
    high, middle, low = number // (_GROUP * _GROUP), number // _GROUP % _GROUP, number % _GROUP
    leading = high or middle or low
    digits = 1 + (leading > 9) + (leading > 99) + (leading > 999)
    copy_bytes(groups, 4 * leading + 4 - digits, text, at, 4)
    at += digits
    if high:
        copy_bytes(groups, 4 * middle, text, at, 4)
        at += 4
    if high or middle:
        copy_bytes(groups, 4 * low, text, at, 4)
        at += 4
    return at


@kernel(cost=lambda *_: sys.maxsize)  # `filled` has weighed the whole table
def _fill(pieces: _Pieces, numbers: Buffer, choices: Buffer, start: int, text: Buffer) -> int:
    """Write the rows, which are numbered from `start`. Returns the length of their text."""
    first, texts, lengths, fields, groups = pieces
    width, at = len(numbers) // len(choices), 0
    for row in range(len(choices)):
        for piece in range(natural(first[choices[row]]), natural(first[choices[row] + 1])):
            copy_bytes(texts, piece * _PIECE, text, at, _PIECE)
            at += lengths[piece]
            field = fields[piece]
            if field != _NO_FIELD:
                number = numbers[natural(row * width + field - 1)] if field else start + row
                at = _spell(groups, text, at, natural(number))
    return at
