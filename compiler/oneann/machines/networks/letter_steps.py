"""One letter of a network, run on the whole of [0,1] at once and split at the thresholds.

Many control states go through the schedule together, as the rows of a matrix of bits. A row's
letter is a number beside it, so a step costs nothing for the letters that it does not read. A row
splits where a neuron that reads y fires for only some of its values. Neurons with small rational
weights from binary sources are summed by a kernel. The others are solved exactly, once for each
distinct input.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oneann.machines.networks.integer_sums import IntegerSums, integer_row
from oneann.machines.networks.wiring import BIAS, Wiring
from oneann.machines.registers.pieces import Affine, Piece, Step, coalesced
from oneann.numbers.intervals import ABOVE, BELOW, BOTTOM, NOTHING, TOP, UNIT, Cut, Interval
from oneann.numbers.real import ZERO, Real
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering

MAX_STEPPED_BITS = 1 << 30

_BATCH_BITS = 1 << 22
"""A batch takes about this many bytes before its rows split."""
_ROW_OVERHEAD = 256
"""The bytes of Python objects that go with a row, roughly."""
_FREE_PIECES, _SHARE_OF_LIMIT = 64, 16
"""Each case may split this far. Beyond that, a batch shares this part of `max_control_states`."""

_Edges = tuple[tuple[str, Real], ...]
"""The targets of one source, with their weights."""


class _Guarded(NamedTuple):
    """A branch: the values of y that a row stands for, and what the letter adds to them."""

    guard: Interval
    """On the value that y had before the letter."""
    offset: Real | None
    """None until the analog neuron is updated."""


class _Rows(NamedTuple):
    """A row for each part of a case. The rows of a case are adjacent, in their guards' order."""

    bits: Array
    letters: Array
    cases: Array
    branches: list[int]


class _Part(NamedTuple):
    """One of the rows into which a row splits."""

    branch: int
    fired: bytes
    """The bit of each binary neuron that is solved exactly."""


class Moves(NamedTuple):
    """What some cases do, before any `Piece` is made: an entry in each list for each piece."""

    cases: list[int]
    branches: list[int]
    targets: list[int]
    outputs: list[int]


class Stepper:
    """Numbers control states as it meets them, and finds their steps."""

    def __init__(self, network: Wiring, limits: Limits) -> None:
        self._limits, self._slope = limits, network.slope
        matter = _neurons_that_matter(network)
        binary = [name for name in network.weights if name in matter and name != network.analog]
        columns = {name: i for i, name in enumerate(binary)}
        letters = {name: i for i, name in enumerate(network.inputs.values())}
        schedule = [[name for name in step if name in matter] for step in network.schedule]
        self._width = len(columns)
        self._output = columns[network.output]
        self._branches = Numbering(_Guarded(UNIT, None))
        self._phases = [
            _Phase(network, step, columns, letters, self._branches) for step in schedule if step
        ]
        carrying = _read_before_written(matter, schedule, network.analog)
        self._state_names = [name for name in binary if name in carrying]
        self._state_columns = np.array([columns[name] for name in self._state_names], np.intp)
        start = np.array([name in network.active for name in self._state_names], np.uint8)
        self.states = Numbering(np.packbits(start).tobytes())

    @property
    def batch_size(self) -> int:
        return 1 + _BATCH_BITS // (self._width + _ROW_OVERHEAD)

    def steps(self, cases: Sequence[tuple[int, int]]) -> list[Step]:
        """The step of each pair of a control state and a letter."""
        return self.steps_of(self.moves(cases))

    def moves(self, cases: Sequence[tuple[int, int]]) -> Moves:
        """Run these pairs of a control state and a letter, and number their targets."""
        bits = np.zeros((len(cases), self._width), np.uint8)
        bits[:, self._state_columns] = self._unpacked([state for state, _ in cases])
        letters = np.array([letter for _, letter in cases], np.int64)
        rows = _Rows(bits, letters, np.arange(len(cases)), [0] * len(cases))
        room = len(cases) * _FREE_PIECES + self._limits.max_control_states // _SHARE_OF_LIMIT
        for phase in self._phases:
            splits = phase.splits(rows)
            if (count := sum(map(len, splits))) > room:
                cause = "one letter splits [0,1] into too many pieces"
                raise self._limits.reached("max_control_states", cause)
            _check_size(count, self._width)
            rows = phase.apply(rows, splits)
        packed = np.packbits(rows.bits[:, self._state_columns], axis=1)
        keys, size = packed.tobytes(), packed.shape[1]
        targets = [self.states(keys[i * size : (i + 1) * size]) for i in range(len(packed))]
        return Moves(
            rows.cases.tolist(), rows.branches, targets, rows.bits[:, self._output].tolist()
        )

    def steps_of(self, moves: Moves) -> list[Step]:
        found: dict[int, list[Piece]] = defaultdict(list)
        for case, branch, target, output in zip(*moves, strict=True):
            guard, offset = self._branches.keys[branch]
            found[case].append(
                Piece(guard, target, output == 1, Affine(self._slope, offset or ZERO))
            )
        return list(map(coalesced, found.values()))

    def active(self, state: int) -> tuple[str, ...]:
        return tuple(self._state_names[i] for i in np.flatnonzero(self._unpacked([state])[0]))

    def _unpacked(self, states: list[int]) -> Array:
        packed = np.frombuffer(b"".join(self.states.keys[state] for state in states), np.uint8)
        packed = packed.reshape(len(states), len(self.states.keys[0]))
        return np.unpackbits(packed, axis=1)[:, : len(self._state_columns)]


def _check_size(pieces: int, neurons: int) -> None:
    if pieces * neurons > MAX_STEPPED_BITS:
        raise LimitError(
            f"{pieces:,} pieces of [0,1] times {neurons:,} neurons is past the limit of "
            f"{MAX_STEPPED_BITS:,}"
        )


def _neurons_that_matter(network: Wiring) -> dict[str, set[str]]:
    """The output and all that it depends on, each with the neurons that it reads."""
    sources: dict[str, set[str]] = {}
    weights, pending = network.weights, {network.output}
    while pending:
        name = pending.pop()
        sources[name] = {s for s, weight in weights[name].items() if s in weights and weight}
        pending |= sources[name].difference(sources)
    return sources


def _read_before_written(
    sources: Mapping[str, set[str]], schedule: list[list[str]], analog: str | None
) -> set[str]:
    """The binary neurons that carry something from one letter to the next."""
    read: set[str] = set()
    written = {analog}
    for step in schedule:
        for name in step:
            read |= sources[name] - written
        written.update(step)
    return read


class _Phase:
    """One step of the schedule."""

    def __init__(
        self,
        network: Wiring,
        names: list[str],
        columns: Mapping[str, int],
        letters: Mapping[str, int],
        branches: Numbering[_Guarded],
    ) -> None:
        self._network, self._branches = network, branches
        rows = {name: integer_row(network, name) for name in names}
        integers = {name: row for name, row in rows.items() if row is not None}
        self._sums = IntegerSums(integers, columns, letters) if integers else None
        self._exact = [name for name, row in rows.items() if row is None]
        self._binary = [name for name in self._exact if name != network.analog]
        self._binary_columns = [columns[name] for name in self._binary]
        edges: dict[str, list[tuple[str, Real]]] = defaultdict(list)
        for name in self._exact:
            for source, weight in network.weights[name].items():
                if weight:
                    edges[source].append((name, weight))
        self._exact_sources = [columns[source] for source in edges if source in columns]
        self._exact_edges = [tuple(edges[source]) for source in edges if source in columns]
        # Letters with the same weights are of one class, and share their splits.
        self._letter_edges = Numbering[_Edges](())
        self._classes = {
            letters[s]: self._letter_edges(tuple(edges[s])) for s in edges if s in letters
        }
        self._splits: dict[tuple[bytes, int, int], list[_Part]] = {}

    def splits(self, rows: _Rows) -> list[list[_Part]]:
        """The parts of each row. The list is empty if the kernel sums every neuron."""
        if not self._exact:
            return []
        inputs, size = rows.bits[:, self._exact_sources].tobytes(), len(self._exact_sources)
        splits = []
        for i, (letter, branch) in enumerate(
            zip(rows.letters.tolist(), rows.branches, strict=True)
        ):
            key = inputs[i * size : (i + 1) * size], self._classes.get(letter, 0), branch
            if key not in self._splits:
                self._splits[key] = self._split(*key)
            splits.append(self._splits[key])
        return splits

    def apply(self, rows: _Rows, splits: list[list[_Part]]) -> _Rows:
        if self._sums:
            self._sums.apply(rows.bits, rows.letters)
        if not splits:
            return rows
        counts = np.array(list(map(len, splits)))
        parts = [part for split in splits for part in split]
        bits = rows.bits.repeat(counts, axis=0)
        fired = np.frombuffer(b"".join(part.fired for part in parts), np.uint8)
        bits[:, self._binary_columns] = fired.reshape(len(bits), len(self._binary))
        branches = [part.branch for part in parts]
        return _Rows(bits, rows.letters.repeat(counts), rows.cases.repeat(counts), branches)

    def _split(self, inputs: bytes, letter_class: int, branch: int) -> list[_Part]:
        """Sweeps the guard from left to right. Each neuron fires on one interval of it."""
        network, (guard, offset) = self._network, self._branches.keys[branch]
        sums = {name: network.weights[name].get(BIAS, ZERO) for name in self._exact}
        live = (edges for on, edges in zip(inputs, self._exact_edges, strict=True) if on)
        for edges in (self._letter_edges.keys[letter_class], *live):
            for name, weight in edges:
                sums[name] += weight
        switching: dict[Cut, list[int]] = {cut: [] for cut in guard}
        for i, name in enumerate(self._binary):
            if not (firing := self._firing(name, sums[name], offset).meet(guard)).is_empty:
                for cut in firing:
                    switching.setdefault(cut, []).append(i)
        _check_size(len(switching) - 1, len(self._binary))
        offset = sums.get(network.analog or "", offset)
        fired, parts = bytearray(len(self._binary)), []
        for lower, upper in pairwise(sorted(switching)):
            for i in switching[lower]:
                fired[i] ^= 1
            parts.append(
                _Part(self._branches(_Guarded(Interval(lower, upper), offset)), bytes(fired))
            )
        return parts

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
