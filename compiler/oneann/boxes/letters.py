"""The letters of a program as boxes: in groups for proofs, and one by one for witnesses."""

from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np

from oneann.boxes.code import Encoding
from oneann.machines.program import Letter, Lookup, Range, Sum
from oneann.numbers.real import ZERO, Real, rational
from oneann.support.kernels import Array, Buffer

_MOST_SAMPLES = 4096
"""Letters that a search for a witness tries at each step, unless they are one input's levels and
an alphabet. At some 0.1 µs each, a witness of a thousand steps then takes under a second."""


class Letters(NamedTuple):
    ends: Buffer
    """For each letter or group, the ends of the code's nodes that read the letter."""
    classes: Buffer
    """Its class in the monitor."""


class Samples(NamedTuple):
    letters: Letters
    groups: Array
    """The group that holds each sample."""
    is_complete: bool
    """Whether they are all the letters that the program can tell apart."""
    choices: list[Array]
    """By input, then by sample."""

    def spelt(self, word: list[int]) -> list[Letter]:
        """The letters of a word of samples."""
        by_input = [choices[word].tolist() for choices in self.choices]
        return list(zip(*by_input, strict=True)) if by_input else [()] * len(word)


class Axis(NamedTuple):
    """One input."""

    columns: list[int]
    """The positions of its readers among all."""
    domain: Range | Array
    """For levels, the two ends of each reader at each."""
    thresholds: list[tuple[int, Real]]
    """What a test compares one of its readers with."""


def axes_of(encoding: Encoding) -> list[Axis]:
    program = encoding.program
    compared: dict[int, list[Real]] = {id(reader): [] for reader in encoding.readers}
    listed = list(encoding.position)
    for position in encoding.tested:
        tested = program.nodes[listed[position]]
        read = program.nodes[tested.operands[0]] if len(tested.operands) == 1 else None
        if id(tested) in compared:
            compared[id(tested)].append(ZERO)
        elif id(read) in compared and isinstance(tested, Sum):
            compared[id(read)].append(-tested.constant / tested.weights[0])
    axes = []
    for number, (_, domain) in enumerate(program.inputs):
        columns = [i for i, reader in enumerate(encoding.readers) if reader.input == number]
        readers = [encoding.readers[i] for i in columns]
        thresholds = [(i, t) for i, r in enumerate(readers) for t in compared[id(r)]]
        tables = [reader for reader in readers if isinstance(reader, Lookup)]
        values = domain if isinstance(domain, Range) else _levels(encoding, len(domain), tables)
        axes.append(Axis(columns, values, thresholds))
    return axes


def _levels(encoding: Encoding, count: int, tables: list[Lookup]) -> Array:
    ends: Array = np.full((count, len(tables), 2), encoding.code.one * 0, encoding.dtype)
    for column, lookup in enumerate(tables):
        if lookup.table:
            ends[list(lookup.table), column] = encoding.enclosures(lookup.table.values())
    return ends


class Grouping(NamedTuple):
    letters: Letters
    counts: list[int]
    """The groups of each input. A group of letters is one of each, the last varying fastest."""
    of_level: list[Array | None]


def grouped(encoding: Encoding, axes: list[Axis], classes: Array, fineness: int) -> Grouping:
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
            groups = None
        else:
            ends, groups = _merged_levels(axis.domain, classes, count)
            if len(classes):
                group_classes = np.empty(len(ends), np.int64)
                group_classes[groups] = classes
        parts.append(ends)
        of_level.append(groups)
    counts = list(map(len, parts))
    picks = _combinations(np.arange(prod(counts)), counts)
    ends = _joined(encoding, axes, parts, picks)
    if group_classes is None:
        group_classes = np.zeros(prod(counts), np.int64)
    return Grouping(Letters(ends, group_classes), counts, of_level)


def _wanted_groups(axis: Axis, fineness: int) -> int:
    if not axis.columns:
        return 1
    if isinstance(axis.domain, Range):  # splitting helps only where a step reads it twice
        return min(1 + fineness // 8, 8)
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


def _combinations(numbers: Array, counts: list[int]) -> list[Array]:
    """The digits of each number in a mixed radix."""
    digits = []
    for count in reversed(counts):
        numbers, digit = np.divmod(numbers, count)
        digits.append(digit)
    return digits[::-1]


def _joined(encoding: Encoding, axes: list[Axis], parts: list[Array], picks: list[Array]) -> Array:
    ends: Array = np.empty(
        (len(picks[0]) if picks else 1, len(encoding.readers), 2), encoding.dtype
    )
    for axis, part, pick in zip(axes, parts, picks, strict=True):
        if axis.columns:
            ends[:, axis.columns] = part[pick]
    return ends.ravel()


def sampled(
    encoding: Encoding, axes: list[Axis], classes: Array, grouping: Grouping, fineness: int
) -> Samples:
    """With classes, these are the alphabet in its order. Otherwise extreme values come first."""
    read = [axis.domain for axis in axes if axis.columns]
    is_finite = not any(isinstance(domain, Range) for domain in read)
    is_complete = len(classes) > 0 or (is_finite and prod(map(len, read)) <= _MOST_SAMPLES)
    values: list[Any] = []
    parts, groups = [], []
    for axis, count, of_level in zip(axes, grouping.counts, grouping.of_level, strict=True):
        if isinstance(axis.domain, Range):
            points = _real_samples(axis, axis.domain, fineness)
            marks = evenly_spaced(axis.domain, count)[1:-1]
            values.append(np.array(points, object))
            parts.append(encoding.enclosures(points)[:, None])
            groups.append(np.array([sum(mark < point for mark in marks) for point in points]))
        else:
            assert of_level is not None
            levels = np.arange(len(axis.domain))
            if not len(classes):
                levels = _level_samples(axis, axis.domain, is_complete, fineness)
            values.append(levels)
            parts.append(axis.domain[levels])
            groups.append(of_level[levels])
    counts = list(map(len, parts))
    if is_complete or prod(counts) <= _MOST_SAMPLES:
        picks = _combinations(np.arange(prod(counts)), counts)
    else:  # each letter leans to its own degree towards the second choice, the highest value
        random = np.random.default_rng(fineness)
        leaning = np.linspace(0, 1, _MOST_SAMPLES // 8)
        picks = [
            (random.random(len(leaning)) < leaning)
            * random.integers(min(1, n - 1), n, len(leaning))
            for n in counts
        ]
    group = np.zeros(len(picks[0]) if picks else 1, np.int64)
    for count, own, pick in zip(grouping.counts, groups, picks, strict=True):
        group = group * count + own[pick]
    letters = Letters(_joined(encoding, axes, parts, picks), grouping.letters.classes[group])
    choices = [own[pick] for own, pick in zip(values, picks, strict=True)]
    return Samples(letters, group, is_complete, choices)


def _real_samples(axis: Axis, values: Range, fineness: int) -> list[Real]:
    """The ends, each threshold and the middles between them, then evenly spaced values."""
    if not axis.columns:
        return [values.low]
    inner = {t for _, t in axis.thresholds if values.low < t < values.high}
    marks = sorted({*values, *inner})
    middles = ((low + high) / 2 for low, high in pairwise(marks))
    return list(
        dict.fromkeys([*values, *marks, *middles, *evenly_spaced(values, min(fineness, 64))])
    )


def _level_samples(axis: Axis, ends: Array, every: bool, fineness: int) -> Array:
    """The ends and the levels around each threshold, then all others or evenly spaced ones."""
    count = len(ends)
    if not axis.columns or count <= 2:
        return np.arange(count if axis.columns else 1)
    chosen = [0, count - 1]
    for column, threshold in axis.thresholds:
        chosen += abs(ends[:, column, 0] - float(threshold)).argsort()[:3].tolist()
    chosen += range(0, count, 1 if every else 1 + count // (4 * fineness))
    return np.array(list(dict.fromkeys(chosen)))
