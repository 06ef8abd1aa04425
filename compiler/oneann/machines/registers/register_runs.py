"""Exact runs of a contracting register in linear time.

The register is kept as a float. The step contracts, so rounding errors sum to less than a fixed
margin. A threshold within the margin is pulled back along the run, exactly: that widens its
distance from the register until a float can tell, or meets a comparison made before.
"""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from oneann.machines.registers.pieces import Piece, Step
from oneann.numbers.intervals import AT, BOTTOM, TOP, Cut
from oneann.numbers.real import ONE, ZERO, Real, rational

ROUNDING = 2.0**-48
"""Above the error of one step: slope, offset in [−2, 2], product and sum, each rounded once."""
_TWO = rational(2)
"""An offset beyond ±2 saturates the register just as ±2 does, and might overflow a float."""
_STEEPEST = ONE - rational(1, 1 << 20)
"""This keeps the margin below 2^-28, so that few comparisons are in doubt."""

_Move = tuple[int, float, float, Piece]
"""The target times the number of letters, the slope, the offset, and the piece."""
_Known = dict[tuple[int, Cut], bool]
"""Whether the register was above a cut at a time."""


def float_offset(piece: Piece) -> float:
    """For a slope of at most 1 in size."""
    return float(max(-_TWO, min(piece.offset, _TWO)))


@dataclass(slots=True, eq=False, repr=False)
class _Row:
    bounds: list[float]
    """Where each doubtful zone around thresholds starts and ends."""
    zones: list[_Move | None]
    step: Step
    moves: list[_Move]


class Runner:
    @staticmethod
    def suits(steepest: Real) -> bool:
        return steepest < _STEEPEST

    def __init__(self, step: Callable[[int, int], Step], letters: int, steepest: Real) -> None:
        """`steepest` is the greatest absolute value of a slope."""
        self._step, self._letters = step, letters
        self._margin = ROUNDING / (1 - float(steepest))
        self._rows: dict[int, _Row] = {}

    def accepts(self, letters: Sequence[int]) -> bool:
        """The word is not empty."""
        rows = self._rows
        values: list[float] = []
        pieces: list[Piece] = []
        known: _Known = {}
        first, value = 0, 0.0
        for letter in letters:
            row = rows.get(first + letter) or self._new_row(first + letter)
            values.append(value)
            move = row.zones[bisect(row.bounds, value)]
            move = move or self._exact_move(row, values, pieces, known)
            first, slope, offset, piece = move
            pieces.append(piece)
            value = slope * value + offset
            value = 0.0 if value < 0.0 else 1.0 if value > 1.0 else value
        return pieces[-1].output

    def _exact_move(
        self, row: _Row, values: list[float], pieces: list[Piece], known: _Known
    ) -> _Move:
        above = (self._is_above(each.guard.lower, values, pieces, known) for each in row.step[1:])
        return row.moves[sum(above)]

    def _new_row(self, key: int) -> _Row:
        step = self._step(*divmod(key, self._letters))
        moves = list(map(self._move, step))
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

    def _move(self, piece: Piece) -> _Move:
        return piece.target * self._letters, float(piece.update.slope), float_offset(piece), piece

    def _is_above(self, cut: Cut, values: list[float], pieces: list[Piece], known: _Known) -> bool:
        time, flipped = len(pieces), False
        question = time, cut
        while (above := known.get((time, cut))) is None:
            if time == 0 or not BOTTOM < cut < TOP:
                above = cut <= BOTTOM
                break
            if abs(gap := values[time] - float(cut.point)) > self._margin:
                above = gap > 0
                break
            time -= 1
            slope, offset = pieces[time].update
            if not slope:
                above = cut < Cut(pieces[time].apply(ZERO), AT)
                break
            cut, flipped = cut.pulled_back(slope, offset), flipped != (slope.sign() < 0)
        known[question] = above != flipped
        return above != flipped
