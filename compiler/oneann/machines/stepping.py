"""One letter of a network, run on the whole of [0,1] at once and split at the thresholds.

Many control states go through the schedule together, as the rows of a matrix of bits. Neurons
with small rational weights from binary sources are summed by a kernel. The others are solved
exactly, once for each distinct input.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import lcm
from typing import NamedTuple

import numpy as np

from oneann.machines.pieces import Affine, Piece, Step, coalesced
from oneann.machines.wiring import BIAS, Wiring
from oneann.numbers.intervals import ABOVE, BELOW, BOTTOM, NOTHING, TOP, UNIT, Cut, Interval
from oneann.numbers.real import ZERO, Real
from oneann.support.kernels import Array, Buffer, kernel
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering

_BATCH_BITS = 1 << 22


class _Branch(NamedTuple):
    guard: Interval
    """On the value that y had before the letter."""
    offset: Real | None
    """None until the analog neuron is updated."""


class Stepper:
    """Numbers control states as it meets them, and finds their steps."""

    def __init__(self, network: Wiring, limits: Limits) -> None:
        self._limits, self._slope = limits, network.slope
        self._letters = len(network.alphabet)
        matter = _neurons_that_matter(network)
        names = [*network.inputs.values(), *(n for n in network.weights if n in matter)]
        columns = {name: i for i, name in enumerate(n for n in names if n != network.analog)}
        schedule = [[name for name in step if name in matter] for step in network.schedule]
        self._width = len(columns)
        self._output = columns[network.output]
        self._branches = Numbering(_Branch(UNIT, None))
        self._layers = [_Layer(network, step, columns, self._branches) for step in schedule if step]
        self._state_names = _read_before_written(network, schedule)
        self._state_columns = np.array([columns[name] for name in self._state_names], np.intp)
        start = np.array([name in network.active for name in self._state_names], np.uint8)
        self.states = Numbering(np.packbits(start).tobytes())

    @property
    def batch_size(self) -> int:
        return 1 + _BATCH_BITS // (self._width + 256)

    def steps(self, cases: Sequence[tuple[int, int]]) -> list[Step]:
        """The step of each pair of a control state and a letter."""
        bits = np.zeros((len(cases), self._width), np.uint8)
        bits[:, self._state_columns] = self._unpacked([state for state, _ in cases])
        bits[np.arange(len(cases)), [letter for _, letter in cases]] = 1
        origins, branches = np.arange(len(cases)), [0] * len(cases)
        for layer in self._layers:
            bits, origins, branches = layer.apply(bits, origins, branches)
            if len(bits) > len(cases) * 64 + self._limits.max_control_states // 16:
                cause = "one letter splits [0,1] into too many pieces"
                raise self._limits.reached("max_control_states", cause)
        packed = np.packbits(bits[:, self._state_columns], axis=1)
        keys, size = packed.tobytes(), packed.shape[1]
        found: list[list[Piece]] = [[] for _ in cases]
        rows = zip(origins.tolist(), branches, bits[:, self._output].tolist(), strict=True)
        for i, (origin, branch, output) in enumerate(rows):
            guard, offset = self._branches.keys[branch]
            target = self.states(keys[i * size : (i + 1) * size])
            found[origin].append(
                Piece(guard, target, output == 1, Affine(self._slope, offset or ZERO))
            )
        return list(map(coalesced, found))

    def active(self, state: int) -> tuple[str, ...]:
        return tuple(self._state_names[i] for i in np.flatnonzero(self._unpacked([state])[0]))

    def _unpacked(self, states: list[int]) -> Array:
        packed = np.frombuffer(b"".join(self.states.keys[state] for state in states), np.uint8)
        packed = packed.reshape(len(states), len(self.states.keys[0]))
        return np.unpackbits(packed, axis=1)[:, : len(self._state_columns)]


def _sources(network: Wiring, name: str) -> list[str]:
    return [s for s, weight in network.weights[name].items() if s in network.weights and weight]


def _neurons_that_matter(network: Wiring) -> Numbering[str]:
    matter = Numbering(network.output)
    for name in matter:
        for source in _sources(network, name):
            matter(source)
    return matter


def _read_before_written(network: Wiring, schedule: list[list[str]]) -> list[str]:
    read: set[str] = set()
    written = {network.analog}
    for step in schedule:
        read.update(s for name in step for s in _sources(network, name) if s not in written)
        written.update(step)
    return [name for name in network.weights if name in read]


class _Layer:
    """One step of the schedule."""

    def __init__(
        self,
        network: Wiring,
        names: list[str],
        columns: dict[str, int],
        branches: Numbering[_Branch],
    ) -> None:
        self._network, self._branches = network, branches
        rows = {name: _integer_row(network, name) for name in names}
        self._sums = _IntegerSums({n: r for n, r in rows.items() if r is not None}, columns)
        self._exact = [name for name, row in rows.items() if row is None]
        self._binary = [name for name in self._exact if name != network.analog]
        self._binary_columns = [columns[name] for name in self._binary]
        edges: dict[int, list[tuple[str, Real]]] = defaultdict(list)
        for name in self._exact:
            for source, weight in network.weights[name].items():
                if source in columns and weight:
                    edges[columns[source]].append((name, weight))
        self._exact_sources, self._exact_edges = list(edges), list(edges.values())
        self._splits: dict[tuple[bytes, int], list[tuple[int, bytes]]] = {}

    def apply(
        self, bits: Array, origins: Array, branches: list[int]
    ) -> tuple[Array, Array, list[int]]:
        if not self._exact:
            self._sums.apply(bits)
            return bits, origins, branches
        inputs, size = bits[:, self._exact_sources].tobytes(), len(self._exact_sources)
        splits = [self._split(inputs[i * size : (i + 1) * size], b) for i, b in enumerate(branches)]
        self._sums.apply(bits)
        counts = list(map(len, splits))
        bits, origins = np.repeat(bits, counts, axis=0), np.repeat(origins, counts)
        fired = np.frombuffer(b"".join(on for split in splits for _, on in split), np.uint8)
        bits[:, self._binary_columns] = fired.reshape(len(bits), len(self._binary))
        return bits, origins, [branch for split in splits for branch, _ in split]

    def _split(self, inputs: bytes, branch: int) -> list[tuple[int, bytes]]:
        """The branches into which this one splits, each with the bits of the exact neurons."""
        if (inputs, branch) in self._splits:
            return self._splits[inputs, branch]
        network, (guard, offset) = self._network, self._branches.keys[branch]
        sums = {name: network.weights[name].get(BIAS, ZERO) for name in self._exact}
        for on, edges in zip(inputs, self._exact_edges, strict=True):
            for name, weight in edges if on else ():
                sums[name] += weight
        firing = [self._firing(name, sums[name], offset).meet(guard) for name in self._binary]
        cuts = sorted({*guard, *(cut for part in firing if not part.is_empty for cut in part)})
        rank = {cut: i for i, cut in enumerate(cuts)}
        spans = [range(0) if f.is_empty else range(rank[f.lower], rank[f.upper]) for f in firing]
        offset = sums.get(network.analog or "", offset)
        self._splits[inputs, branch] = [
            (self._branches(_Branch(Interval(*ends), offset)), bytes(i in span for span in spans))
            for i, ends in enumerate(pairwise(cuts))
        ]
        return self._splits[inputs, branch]

    def _firing(self, name: str, rest: Real, offset: Real | None) -> Interval:
        """The values of y before the letter for which the neuron fires."""
        weight = self._network.weights[name].get(self._network.analog or "", ZERO)
        if not weight:
            return UNIT if rest.sign() >= 0 else NOTHING
        threshold = -rest / weight
        rising = weight.sign() > 0
        half = (
            Interval(Cut(threshold, BELOW), TOP)
            if rising
            else Interval(BOTTOM, Cut(threshold, ABOVE))
        )
        half = half.meet(UNIT)
        return (
            half if offset is None or half.is_empty else half.preimage(self._network.slope, offset)
        )


def _integer_row(network: Wiring, name: str) -> dict[str, int] | None:
    """The row scaled to integers, if the kernel can sum it."""
    row = network.weights[name]
    if name == network.analog or row.get(network.analog or ""):
        return None
    if not all(weight.is_rational for weight in row.values()):
        return None
    ratios = [weight.approximation(0) for weight in row.values()]
    scale = lcm(*{denominator for _, denominator in ratios})
    integers = {source: p * (scale // q) for source, (p, q) in zip(row, ratios, strict=True) if p}
    return integers if sum(map(abs, integers.values())) < 1 << 62 else None


class _IntegerSums:
    def __init__(self, rows: dict[str, dict[str, int]], columns: dict[str, int]) -> None:
        edges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for target, row in enumerate(rows.values()):
            for source, weight in row.items():
                if source != BIAS:
                    edges[columns[source]].append((target, weight))
        flat = [number for outgoing in edges.values() for edge in outgoing for number in edge]
        starts = list(accumulate(map(len, edges.values()), initial=0))
        biases = [row.get(BIAS, 0) for row in rows.values()]
        parts = list(edges), starts, flat, biases, [columns[name] for name in rows], biases
        self._arrays = [np.array(part, np.int64) for part in parts]
        self._has_rows = bool(rows)

    def apply(self, bits: Array) -> None:
        if self._has_rows:
            _fire(bits.reshape(-1), bits.shape[1], *self._arrays)


@kernel(
    cost=lambda bits, width, sources, _, edges, biases, *__: (
        len(bits) // width * (1 + (len(biases) + len(sources) + len(edges) // 16) // 6)
    )
)
def _fire(
    bits: Buffer,
    width: int,
    sources: Buffer,
    starts: Buffer,
    edges: Buffer,
    biases: Buffer,
    targets: Buffer,
    sums: Buffer,
) -> None:
    for row in range(0, len(bits), width):
        for i in range(len(targets)):
            sums[i] = biases[i]
        for i in range(len(sources)):
            if bits[row + sources[i]]:
                for edge in range(starts[i], starts[i + 1]):
                    sums[edges[2 * edge]] += edges[2 * edge + 1]
        for i in range(len(targets)):
            bits[row + targets[i]] = 1 if sums[i] >= 0 else 0
