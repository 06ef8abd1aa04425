"""The letters of a program in groups, each of which is stepped as one box."""

from functools import lru_cache
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from oneann.domains.boxes.code import Encoding
from oneann.machines.programs.program import Lookup, Range, Reader
from oneann.numbers.real import Real, rational
from oneann.support.kernels import Array, Buffer

MOST_PARTS = 32
"""Of the range of a real input."""


class LetterBoxes(NamedTuple):
    ends: Buffer
    """For each letter or group, the ends of the code's nodes that read the letter."""
    classes: Buffer
    """Its class in the monitor."""


class InputAxis(NamedTuple):
    """One input."""

    readers: tuple[Reader, ...]
    domain: Range | Array
    """For levels, the two ends of each reader at each."""


def axes_of(encoding: Encoding) -> list[InputAxis]:
    axes = []
    for number, (_, domain) in enumerate(encoding.program.inputs):
        readers = tuple(reader for reader in encoding.readers if reader.input == number)
        ends = domain if isinstance(domain, Range) else _levels(encoding, len(domain), readers)
        axes.append(InputAxis(readers, ends))
    return axes


def _levels(encoding: Encoding, count: int, readers: tuple[Reader, ...]) -> Array:
    ends: Array = np.empty((count, len(readers), 2), encoding.dtype)
    ends.fill(encoding.code.one * 0)
    for column, lookup in enumerate(readers):
        if isinstance(lookup, Lookup) and lookup.table:
            ends[list(lookup.table), column] = encoding.enclosures(lookup.table.values())
    return ends


class Grouping(NamedTuple):
    letters: LetterBoxes
    counts: list[int]
    """The groups of each input. A group of letters is one of each, the last varying fastest."""
    of_level: list[Array | None]


def grouped(encoding: Encoding, axes: list[InputAxis], classes: Array, fineness: int) -> Grouping:
    """Neighbouring levels of one class share an interval. A sum is monotone in each reader, so
    that loses little, and 256 levels cost about what four do."""
    wanted = [_wanted_groups(axis, fineness) for axis in axes]
    while prod(wanted) > 64 * fineness:  # many inputs: merge the levels of the last ones
        most = max(reversed(range(len(wanted))), key=wanted.__getitem__)
        wanted[most] //= 2
    parts, of_level, group_classes = [], [], None
    ends: Array
    for axis, count in zip(axes, wanted, strict=True):
        if isinstance(axis.domain, Range):
            marks = evenly_spaced(axis.domain, count)
            ends = np.array([[encoding.enclosure(*p)] for p in pairwise(marks)], encoding.dtype)
            ends = ends[:, : len(axis.readers)]
            groups = None
        else:
            ends, groups = _merged_levels(axis.domain, classes, count)
            if len(classes):
                group_classes = np.empty(len(ends), np.int64)
                group_classes[groups] = classes
        parts.append(ends)
        of_level.append(groups)
    counts = list(map(len, parts))
    picks = combinations(tuple(counts))
    ends = joined(encoding, parts, picks)
    if group_classes is None:
        group_classes = np.zeros(prod(counts), np.int64)
    return Grouping(LetterBoxes(ends, group_classes), counts, of_level)


def _wanted_groups(axis: InputAxis, fineness: int) -> int:
    if not axis.readers:
        return 1
    if isinstance(axis.domain, Range):  # saved certificates rely on these parts, or halves of them
        return min(1 + fineness // 8, 8) if fineness < 128 else 16 if fineness < 256 else MOST_PARTS
    return max(1, min(len(axis.domain), 4 * fineness))


def evenly_spaced(values: Range, parts: int) -> list[Real]:
    low, high = values
    return [low, *(low + (high - low) * rational(i, parts) for i in range(1, parts)), high]


def _merged_levels(ends: Array, classes: Array, count: int) -> tuple[Array, Array]:
    """The hull of each group, and the group of each level."""
    levels = np.arange(len(ends))
    if count >= len(ends):
        return ends, levels
    keys = levels * count // len(ends) + (count * classes if len(classes) else 0)
    groups = np.unique(keys, return_inverse=True)[1]
    order = groups.argsort(kind="stable")
    starts = groups[order].searchsorted(np.arange(groups.max() + 1))
    lows = np.minimum.reduceat(ends[order, :, 0], starts)
    return np.stack([lows, np.maximum.reduceat(ends[order, :, 1], starts)], axis=2), groups


@lru_cache(maxsize=16)
def combinations(counts: tuple[int, ...]) -> list[Array]:
    """By input, its choice in each combination. The last varies fastest."""
    numbers, digits = np.arange(prod(counts)), []
    for count in reversed(counts):
        numbers, digit = np.divmod(numbers, count)
        digits.append(digit)
    return digits[::-1]


def joined(encoding: Encoding, parts: list[Array], picks: list[Array]) -> Array:
    """A part has the ends of an input's readers, for each of its choices."""
    if not parts:
        return np.empty(0, encoding.dtype)
    chosen = [part.take(pick, axis=0) for part, pick in zip(parts, picks, strict=True)]
    return np.concatenate(chosen, axis=1).ravel()
