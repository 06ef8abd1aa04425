"""Exact runs of a contracting register in linear time.

The register is kept as a float. The step contracts, so rounding errors sum to less than a fixed
margin. A threshold within the margin is pulled back along the run, exactly: that widens its
distance from the register until a float can tell, or meets a comparison made before.
"""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from oneann.machines.register import Machine, Piece, Step
from oneann.numbers.intervals import BOTTOM, TOP, Cut
from oneann.numbers.real import ONE, Real, rational

_ROUNDING = 2.0**-48
"""Above the error of one step: slope, offset in [−2, 2], product and sum, each rounded once."""
_TWO = rational(2)

_Move = tuple[int, float, Piece]
"""The target times the number of letters, the offset, and the piece."""


class _Row(NamedTuple):
    bounds: list[float]
    """Where each doubtful zone around thresholds starts and ends."""
    zones: list[_Move | None]
    step: Step
    moves: list[_Move]


class Runner:
    @staticmethod
    def suits(slope: Real) -> bool:
        return bool(slope) and abs(slope) < ONE - rational(1, 1 << 20)

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._slope = float(machine.slope)
        self._margin = _ROUNDING / (1 - abs(self._slope))
        self._rows: dict[int, _Row] = {}

    def accepts(self, letters: Sequence[int]) -> bool:
        rows, slope = self._rows, self._slope
        values: list[float] = []
        pieces: list[Piece] = []
        known: dict[tuple[int, Cut], bool] = {}
        first, value = 0, 0.0
        for letter in letters:
            row = rows.get(first + letter) or self._new_row(first + letter)
            values.append(value)
            move = row.zones[bisect(row.bounds, value)]
            if move is None:
                above = (self._is_above(p.guard.lower, values, pieces, known) for p in row.step[1:])
                move = row.moves[sum(above)]
            first, offset, piece = move
            pieces.append(piece)
            value = slope * value + offset
            value = 0.0 if value < 0.0 else 1.0 if value > 1.0 else value
        return pieces[-1].output if pieces else self._machine.accepts_empty

    def _new_row(self, key: int) -> _Row:
        width = len(self._machine.alphabet)
        step = self._machine.step(*divmod(key, width))
        moves = [(p.target * width, float(max(-_TWO, min(p.offset, _TWO))), p) for p in step]
        bounds: list[float] = []
        zones: list[_Move | None] = [moves[0]]
        for piece, move in zip(step[1:], moves[1:], strict=True):
            threshold = float(piece.guard.lower.point)
            if bounds and threshold - self._margin <= bounds[-1]:
                bounds[-1], zones[-1] = max(bounds[-1], threshold + self._margin), move
            else:
                bounds += threshold - self._margin, threshold + self._margin
                zones += None, move
        self._rows[key] = _Row(bounds, zones, step, moves)
        return self._rows[key]

    def _is_above(
        self, cut: Cut, values: list[float], pieces: list[Piece], known: dict[tuple[int, Cut], bool]
    ) -> bool:
        time, slope, flipped = len(pieces), self._machine.slope, False
        question, flips = (time, cut), slope.sign() < 0
        while (above := known.get((time, cut))) is None:
            if time == 0 or not BOTTOM < cut < TOP:
                above = cut <= BOTTOM
                break
            if abs(gap := values[time] - float(cut.point)) > self._margin:
                above = gap > 0
                break
            time -= 1
            cut, flipped = cut.pulled_back(slope, pieces[time].offset), flipped != flips
        known[question] = above != flipped
        return above != flipped
