"""The groups of letters that a certificate's `fineness` stands for.

Any grouping is sound, but boxes may hold only for the one that they were found with. So this one
is part of the format.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from math import prod
from typing import NamedTuple

from oneann.machines.programs.program import Input, Range, Reader
from oneann.numbers.real import Real, rational


class Group(NamedTuple):
    """Some values of one input."""

    hulls: list[tuple[Real, Real]]
    """Of each of the input's readers."""
    letter_class: int


def input_groups(
    inputs: tuple[Input, ...],
    readers: list[list[Reader]],
    classes: list[int],
    fineness: int,
    count: Callable[[int], None],
) -> list[list[Group]]:
    """For each input, groups that hold all its values. `classes` are those of a monitor."""
    wanted = [
        _wanted(each, fineness) if own else 1 for each, own in zip(inputs, readers, strict=True)
    ]
    while prod(wanted) > 64 * fineness:
        wanted[max(reversed(range(len(wanted))), key=wanted.__getitem__)] //= 2
    found = []
    for (_, domain), own, parts in zip(inputs, readers, wanted, strict=True):
        count(len(domain) * len(own))
        if isinstance(domain, Range):
            low, high = domain
            marks = (low + (high - low) * rational(i, parts) for i in range(parts + 1))
            found.append([Group([pair] * len(own), 0) for pair in pairwise(marks)])
            continue
        levels = defaultdict(list)
        for level in range(len(domain)):
            levels[classes[level] if classes else 0, level * parts // len(domain)].append(level)
        found.append([Group([_hull(r, some) for r in own], c) for (c, _), some in levels.items()])
    return found


def _wanted(input_: Input, fineness: int) -> int:
    if not isinstance(input_.domain, Range):
        return max(1, min(len(input_.domain), 4 * fineness))
    return min(1 + fineness // 8, 8) if fineness < 128 else 16 if fineness < 256 else 32


def _hull(reader: Reader, levels: list[int]) -> tuple[Real, Real]:
    values = [reader.at((level,) * (reader.input + 1)) for level in levels]
    return min(values), max(values)
