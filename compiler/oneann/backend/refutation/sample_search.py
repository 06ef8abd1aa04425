"""Words that reach given small intervals, for a register that contracts.

Search breadth-first, and go on from one value in each bucket. Buckets are narrow at the thresholds
and the targets, and widen geometrically away from them. Where a bucket is too wide for single
letters to cross, a loop is repeated, as in Karp and Miller's acceleration. So a leak of 1 − ε costs
O(log 1/ε) samples for each threshold and target, not 1/ε.

The arithmetic is in fixed point and proves nothing: the checker encloses each sample afresh.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import floor
from typing import NamedTuple

from oneann.machines.registers.pieces import piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.dense_windows import Window
from oneann.middle.enclosures import EXACT_BITS, Sample, enclosures
from oneann.numbers.intervals import AT, Cut, Interval
from oneann.numbers.real import Real
from oneann.support.limits import Budget
from oneann.support.requirements import InvalidProofError

_BITS = EXACT_BITS // 2
"""Bits after the binary point: as many as the checker keeps when it rounds."""
_ONE = 1 << _BITS
_DOUBT = 1 << 48
"""Rounding errors add up to about 1/(1 − |w|) units, so a value this near a cut may be on it."""
_LONGEST_LOOP = 12
"""Each step looks this far back for a loop, which is past most networks' control states."""
_LONGEST_PATH = 20_000
"""Letters from a sample into a target. The checker follows each."""
_CHEAP_STEPS = 4
"""Steps in fixed point that count as one on exact numbers."""


def _fixed(value: Real) -> int:
    return floor(value * _ONE)


class _Step(NamedTuple):
    """What a letter does in one control state, in fixed point."""

    cuts: list[int]
    targets: list[int]
    offsets: list[int]


class _Node(NamedTuple):
    state: int
    value: int
    sample: Sample
    """The way here from an earlier node. That of the start has no letters."""


class SampleSearch:
    """Reachable values, each with the way to it. Node 0 is the start."""

    def __init__(
        self,
        automaton: RegisterAutomaton,
        targets: Sequence[tuple[int, Interval]],
        resolution: int,
        budget: Budget,
    ) -> None:
        self._automaton, self._budget, self._slope = automaton, budget, _fixed(automaton.slope)
        self._steps = [
            [
                _Step(
                    [_fixed(piece.guard.lower.point) for piece in step[1:]],
                    [piece.target for piece in step],
                    [_fixed(piece.offset) for piece in step],
                )
                for step in row
            ]
            for row in automaton.steps
        ]
        ends = [(q, _fixed(lower.point), _fixed(upper.point)) for q, (lower, upper) in targets]
        # Buckets are up to an eighth of [0,1] wide, so a narrower target needs finer ones.
        narrow = ((low + high) // 2 for _, low, high in ends if 8 * (high - low) < _ONE)
        self._marks = sorted({0, _ONE, *narrow, *(_fixed(y) for y, _ in automaton.thresholds)})
        # A step moves y by about 1 − |w|. At the first resolution, 64, this is a quarter of that.
        self._narrowest = 1 + min(16 * (_ONE - abs(self._slope)), _ONE // 2) // resolution
        self._leading_bits = resolution.bit_length() - 3
        self._fixed_windows: dict[int, list[tuple[int, int, int, Window]]] = {}
        self.nodes = [_Node(0, 0, Sample(0, ()))]
        for _ in self._explore():
            self._ordered = sorted((n.state, n.value, i) for i, n in enumerate(self.nodes))
            if all(self._within(*target) is not None for target in ends):
                break

    def _bucket(self, value: int) -> tuple[int, int]:
        """The name and the width of the value's bucket. The name is twice its end towards the
        nearest mark, plus 1 if that mark is below it."""
        at = bisect_left(self._marks, value, 1)
        below, above = value - self._marks[at - 1], self._marks[at] - value
        units = min(below, above) // self._narrowest
        width = self._narrowest << max(0, units.bit_length() - self._leading_bits)
        if below <= above:
            return 2 * (value - below % width) + 1, width
        return 2 * (value + above % width), width

    def _explore(self) -> Iterator[None]:
        """Add a node for each bucket. Pause whenever the work has doubled, and at the end."""
        seen = {(0, self._bucket(0))}

        def is_added(node: _Node) -> bool:
            if (key := (node.state, self._bucket(node.value))) in seen:
                return False
            seen.add(key)
            self.nodes.append(node)
            return True

        for parent, (state, value, sample) in enumerate(self.nodes):
            if sample.times > 1 and (further := self._repeated(parent, sample.letters)):
                is_added(further)
            self._budget.spend(1 + len(self._steps[state]) // _CHEAP_STEPS)
            for letter, step in enumerate(self._steps[state]):
                piece = _piece(step, value)
                if piece is None and (piece := self._exact_piece(parent, letter)) is None:
                    continue
                following = min(max((self._slope * value >> _BITS) + step.offsets[piece], 0), _ONE)
                child = _Node(step.targets[piece], following, Sample(parent, (letter,)))
                if not is_added(child) and (further := self._accelerated(child)):
                    is_added(further)
            if parent.bit_count() == 1:
                yield
        yield

    def _exact_piece(self, node: int, letter: int) -> int | None:
        """The piece at a node that may be on a threshold. None if the checker could not tell."""
        try:
            state, values = enclosures(self._automaton, self.leading_to([node]), self._budget)[-1]
        except InvalidProofError:
            return None
        step = self._automaton.step(state, letter)
        return step.index(piece_at(step, Cut(values.lower.point, AT))) if values.is_point else None

    def _accelerated(self, child: _Node) -> _Node | None:
        """If the child ends a loop that has not left its bucket, enough rounds of it to do so."""
        _, width = self._bucket(child.value)
        word: tuple[int, ...] = ()
        start = child
        while start.sample.letters and start.sample.times == 1 and len(word) < _LONGEST_LOOP:
            word, parent = (*start.sample.letters, *word), start.sample.parent
            start = self.nodes[parent]
            if start.state == child.state and 0 < abs(child.value - start.value) < width:
                return self._repeated(parent, word)
        return None

    def _repeated(self, parent: int, word: tuple[int, ...]) -> _Node | None:
        """Enough rounds of the loop to cross a bucket, and half as many again: they shrink."""
        state, value, _ = self.nodes[parent]
        self._budget.spend(1 + len(word))
        slope, first = _power(self._slope, len(word)), self._linear_run(state, value, word)
        if slope <= 0 or first is None:
            return None
        (pieces, once), (_, width) = first, self._bucket(value)
        (last_state, _) = pieces[-1]
        if once == value or last_state != state:
            return None
        times = 3 * width // (2 * abs(once - value)) + 2
        last = value + (once - value) * (_ONE - _power(slope, times)) // (_ONE - slope)
        if (again := self._linear_run(state, last, word)) is None or again[0] != pieces:
            return None
        return _Node(state, last, Sample(parent, word, times)) if 0 < last < _ONE else None

    def _linear_run(
        self, state: int, value: int, word: Sequence[int]
    ) -> tuple[list[tuple[int, int]], int] | None:
        """The targets and pieces on the way, and the last value; None near a cut or saturation."""
        moves = []
        for letter in word:
            step = self._steps[state][letter]
            if (piece := _piece(step, value)) is None:
                return None
            state, value = step.targets[piece], (self._slope * value >> _BITS) + step.offsets[piece]
            if not _DOUBT < value < _ONE - _DOUBT:
                return None
            moves.append((state, piece))
        return moves, value

    def reach(
        self, state: int, target: Interval, windows: Mapping[int, Sequence[Window]]
    ) -> int | None:
        """A node in the target. Pull that back through the windows, which widens it, until it
        holds a node, and then go forwards. The windows are the same in every call."""
        low, high = (_fixed(end.point) for end in target)
        letters: list[int] = []
        fixed, seen = self._fixed_windows, set()
        while (node := self._within(state, low, high)) is None:
            if len(letters) == _LONGEST_PATH or (state, low, high) in seen:
                return None
            seen.add((state, low, high))
            if state not in fixed:
                fixed[state] = [
                    (_fixed(w.low), _fixed(w.high), _fixed(w.offset), w) for w in windows[state]
                ]
            self._budget.spend(1 + len(fixed[state]) // _CHEAP_STEPS)
            widest = max(fixed[state], key=lambda w: min(w[1], high) - max(w[0], low))
            start, end, offset, window = widest
            ends = max(start, low), min(end, high)
            low, high = sorted([((y - offset) << _BITS) // self._slope for y in ends])
            state = window.source
            letters.append(window.letter)
        if not letters:
            return node
        self.nodes.append(_Node(-1, -1, Sample(node, tuple(letters[::-1]))))  # only its way is read
        return len(self.nodes) - 1

    def _within(self, state: int, low: int, high: int) -> int | None:
        at = bisect_right(self._ordered, (state, low + _DOUBT))
        for found, value, node in self._ordered[at : at + 1]:
            if found == state and value < high - _DOUBT:
                return node
        return None

    def leading_to(self, nodes: Iterable[int]) -> tuple[Sample, ...]:
        """The samples on the ways to these nodes, numbered afresh."""
        kept = {0}
        for node in nodes:
            while node not in kept:
                kept.add(node)
                node = self.nodes[node].sample.parent
        numbers = {node: number for number, node in enumerate(sorted(kept))}
        samples = (self.nodes[node].sample for node in numbers if node)
        return tuple(Sample(numbers[parent], letters, times) for parent, letters, times in samples)


def _piece(step: _Step, value: int) -> int | None:
    """The position of the piece that holds the value. None if that is too near a cut to tell."""
    piece = bisect_left(step.cuts, value - _DOUBT)
    return piece if piece == bisect_right(step.cuts, value + _DOUBT) else None


def _power(factor: int, exponent: int) -> int:
    power = _ONE
    for bit in f"{exponent:b}":
        power = power * power * (factor if bit == "1" else _ONE) >> 2 * _BITS
    return power
