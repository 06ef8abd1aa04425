"""The single letters that a search for a witness on boxes tries."""

from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np

from oneann.domains.boxes.code import Encoding
from oneann.domains.boxes.letter_groups import (
    Grouping,
    InputAxis,
    LetterBoxes,
    combinations,
    evenly_spaced,
    grouped,
    joined,
)
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.program import Letter, Range
from oneann.numbers.real import ZERO, Real
from oneann.support.kernels import Array

_MOST_SAMPLES = 4096
"""Letters that a search for a witness tries at each step, unless they are one input's levels and
an alphabet. At some 0.1 µs each, a witness of a thousand steps then takes under a second."""


class LetterSamples(NamedTuple):
    letters: LetterBoxes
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


def _thresholds(encoding: Encoding, axis: InputAxis) -> Iterator[tuple[int, Real]]:
    """What a test compares one of its readers with, after that reader's position."""
    nodes, listed = encoding.program.nodes, list(encoding.position)
    columns = {id(reader): column for column, reader in enumerate(axis.readers)}
    for position in encoding.tested:
        tested = nodes[listed[position]]
        read = nodes[tested.operands[0]] if len(tested.operands) == 1 else None
        if id(tested) in columns:
            yield columns[id(tested)], ZERO
        elif id(read) in columns and isinstance(tested, Sum):
            yield columns[id(read)], -tested.constant / tested.weights[0]


def with_whole_ranges(encoding: Encoding, axes: list[InputAxis]) -> LetterSamples:
    """For the coarsest groups, and no classes. A real input stays whole, and is spelt as its lower
    end."""
    no_classes = np.zeros(0, np.int64)
    grouping = grouped(encoding, axes, no_classes, 1)
    return sampled(encoding, axes, no_classes, grouping, 1, keeps_ranges=True)


def sampled(
    encoding: Encoding,
    axes: list[InputAxis],
    classes: Array,
    grouping: Grouping,
    fineness: int,
    keeps_ranges: bool = False,
) -> LetterSamples:
    """With classes, these are the alphabet in its order. Otherwise extreme values come first."""
    read = [axis.domain for axis in axes if axis.readers]
    read = [domain for domain in read if not (keeps_ranges and isinstance(domain, Range))]
    is_finite = not any(isinstance(domain, Range) for domain in read)
    is_complete = len(classes) > 0 or (is_finite and prod(map(len, read)) <= _MOST_SAMPLES)
    values: list[Any] = []
    parts, groups = [], []
    for axis, count, of_level in zip(axes, grouping.counts, grouping.of_level, strict=True):
        if isinstance(axis.domain, Range) and (keeps_ranges or not axis.readers):
            values.append(np.array([axis.domain.low], object))
            parts.append(np.array([[encoding.enclosure(*axis.domain)]])[:, : len(axis.readers)])
            groups.append(np.zeros(1, np.int64))
        elif isinstance(axis.domain, Range):
            points = _real_samples(encoding, axis, axis.domain, fineness)
            marks = evenly_spaced(axis.domain, count)[1:-1]
            values.append(np.array(points, object))
            parts.append(encoding.enclosures(points)[:, None])
            groups.append(np.array([sum(mark < point for mark in marks) for point in points]))
        else:
            assert of_level is not None
            levels = np.arange(len(axis.domain))
            if not len(classes):
                levels = _level_samples(encoding, axis, is_complete, fineness)
            values.append(levels)
            parts.append(axis.domain.take(levels, axis=0))
            groups.append(of_level[levels])
    counts = list(map(len, parts))
    if is_complete or prod(counts) <= _MOST_SAMPLES:
        picks = combinations(tuple(counts))
    else:  # each letter leans to its own degree towards the second choice, the highest value
        random = np.random.default_rng(fineness)
        leaning = np.linspace(0, 1, _MOST_SAMPLES // 8)
        picks = [
            (random.random(len(leaning)) < leaning)
            * random.integers(min(1, n - 1), n, len(leaning))
            for n in counts
        ]
    group = groups[0][picks[0]] if picks else np.zeros(1, np.int64)
    for count, own, pick in zip(grouping.counts[1:], groups[1:], picks[1:], strict=True):
        group = group * count + own[pick]
    letters = LetterBoxes(joined(encoding, parts, picks), grouping.letters.classes[group])
    choices = [own[pick] for own, pick in zip(values, picks, strict=True)]
    return LetterSamples(letters, group, is_complete, choices)


def _real_samples(encoding: Encoding, axis: InputAxis, values: Range, fineness: int) -> list[Real]:
    """The ends, each threshold and the middles between them, then evenly spaced values."""
    inner = {t for _, t in _thresholds(encoding, axis) if values.low < t < values.high}
    marks = sorted({*values, *inner})
    middles = ((low + high) / 2 for low, high in pairwise(marks))
    return list(
        dict.fromkeys([*values, *marks, *middles, *evenly_spaced(values, min(fineness, 64))])
    )


def _level_samples(encoding: Encoding, axis: InputAxis, every: bool, fineness: int) -> Array:
    """The ends and the levels around each threshold, then all others or evenly spaced ones."""
    ends, count = np.asarray(axis.domain), len(axis.domain)
    if not axis.readers or count <= 2:
        return np.arange(count if axis.readers else 1)
    chosen = [0, count - 1]
    for column, threshold in _thresholds(encoding, axis):
        chosen += abs(ends[:, column, 0] - float(threshold)).argsort()[:3].tolist()
    chosen += range(0, count, 1 if every else 1 + count // (4 * fineness))
    return np.array(list(dict.fromkeys(chosen)))
