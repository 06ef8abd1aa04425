"""Threshold neurons with integer weights, updated in many rows of bits at once.

Weights are kept by source, so a row costs only the edges of the neurons that are on.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate
from math import lcm
from typing import NamedTuple

import numpy as np

from oneann.machines.networks.wiring import BIAS, Wiring
from oneann.support.kernels import Array, Buffer, kernel

_LARGEST_SUM = 1 << 62
"""No partial sum of a row below this can overflow 64 bits."""


def integer_row(network: Wiring, name: str) -> dict[str, int] | None:
    """The row scaled to integers, if the kernel can sum it."""
    row = network.weights[name]
    if name == network.analog or row.get(network.analog or ""):
        return None
    ratios = [weight.ratio for weight in row.values()]
    if not (scale := lcm(*{denominator for _, denominator in ratios})):  # a weight is irrational
        return None
    integers = {source: p * (scale // q) for source, (p, q) in zip(row, ratios, strict=True) if p}
    return integers if sum(map(abs, integers.values())) < _LARGEST_SUM else None


class _Outgoing(NamedTuple):
    """The edges of source i are those from `starts[i]` up to `starts[i + 1]`."""

    sources: Buffer
    """Ascending columns, or ascending letters."""
    starts: Buffer
    targets: Buffer
    weights: Buffer


def _outgoing(rows: Mapping[str, Mapping[str, int]], numbers: Mapping[str, int]) -> _Outgoing:
    edges: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for target, row in enumerate(rows.values()):
        for source, weight in row.items():
            if source in numbers:
                edges[numbers[source]].append((target, weight))
    sources = sorted(edges)
    starts = list(accumulate((len(edges[source]) for source in sources), initial=0))
    targets = [target for source in sources for target, _ in edges[source]]
    weights = [weight for source in sources for _, weight in edges[source]]
    return _Outgoing(*(np.array(part, np.int64) for part in (sources, starts, targets, weights)))


class IntegerSums:
    def __init__(
        self,
        rows: Mapping[str, Mapping[str, int]],
        columns: Mapping[str, int],
        letters: Mapping[str, int],
    ) -> None:
        """`columns` numbers the binary neurons, and `letters` the input neurons."""
        self._from_bits, self._from_letters = _outgoing(rows, columns), _outgoing(rows, letters)
        self._biases = np.array([row.get(BIAS, 0) for row in rows.values()], np.int64)
        self._columns = np.array([columns[name] for name in rows], np.int64)

    def apply(self, bits: Array, letters: Array) -> None:
        spans = np.zeros((len(letters), 2), np.int64)
        if len(listed := self._from_letters.sources):
            spans[:, 0] = self._from_letters.starts[listed.searchsorted(letters, "left")]
            spans[:, 1] = self._from_letters.starts[listed.searchsorted(letters, "right")]
        edges, sums = (self._from_bits, self._from_letters), self._biases.copy()
        _fire(bits.reshape(-1), spans.reshape(-1), *edges, self._biases, self._columns, sums)


def _cost(
    _: Buffer, spans: Buffer, from_bits: _Outgoing, __: _Outgoing, biases: Buffer, *___: Buffer
) -> int:
    """Guessing six array operations a microsecond, and that one edge in sixteen is followed."""
    operations = len(biases) + len(from_bits.sources) + len(from_bits.targets) // 16
    return len(spans) // 2 * (1 + operations // 6)


@kernel(cost=_cost)
def _fire(
    bits: Buffer,
    spans: Buffer,
    from_bits: _Outgoing,
    from_letters: _Outgoing,
    biases: Buffer,
    columns: Buffer,
    sums: Buffer,
) -> None:
    """`spans` has, for each row, where its letter's edges start and end."""
    rows = len(spans) // 2
    sources, starts, targets, weights = from_bits
    for row in range(rows):
        first = row * (len(bits) // rows)
        for i in range(len(biases)):
            sums[i] = biases[i]
        for edge in range(spans[2 * row], spans[2 * row + 1]):
            sums[from_letters.targets[edge]] += from_letters.weights[edge]
        for i in range(len(sources)):
            if bits[first + sources[i]]:
                for edge in range(starts[i], starts[i + 1]):
                    sums[targets[edge]] += weights[edge]
        for i in range(len(biases)):
            bits[first + columns[i]] = 1 if sums[i] >= 0 else 0
