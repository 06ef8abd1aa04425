"""A finite picture of a register: [0,1] cut at the thresholds and at multiples of 1/resolution.

This is abstract interpretation with sets of cells. A set's image is rounded outwards to whole
cells, so what `reachable` finds holds every value that y can have. The pieces may have any slopes.
"""

from collections import deque
from collections.abc import Iterator
from functools import cache

from oneann.automata.languages.representation import partition
from oneann.machines.registers.pieces import Affine, Piece
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import BELOW, Cut, Interval, overlapping
from oneann.numbers.real import rational
from oneann.support.limits import Budget

_STEPS_AN_IMAGE = 4
"""A new image takes exact arithmetic and two binary searches, and a known one a look-up."""
_SHARES = 8
"""One control state's turn gets at most this part of the steps, since there are several to come."""


class RegisterGrid:
    """A set of cells is the bits of an integer. Cell 0 is [0,0], and a cell lies in one guard."""

    def __init__(self, automaton: RegisterAutomaton, resolution: int, budget: Budget) -> None:
        uniform = (Cut(rational(i, resolution), BELOW) for i in range(1, resolution))
        self.cells = partition([*automaton.thresholds, *uniform])
        self._automaton, self._budget = automaton, budget
        self.covering = cache(self._covering)
        self._image = cache(self._run_image)
        budget.spend(len(self.cells))

    def _covering(self, interval: Interval) -> int:
        """The cells that a part of [0,1] meets."""
        met = overlapping(self.cells, interval)
        return (1 << met.stop) - (1 << met.start)

    def _run_image(self, update: Affine, first: int, last: int) -> int:
        self._budget.spend(_STEPS_AN_IMAGE)
        return self._covering(self.span(first, last).image(*update))

    def span(self, first: int, last: int) -> Interval:
        return Interval(self.cells[first].lower, self.cells[last].upper)

    def hull(self, cells: int) -> Interval:
        """The least interval that holds these cells, of which there must be some."""
        return self.span((cells & -cells).bit_length() - 1, cells.bit_length() - 1)

    def intervals(self, cells: int) -> list[Interval]:
        return [self.span(*run) for run in _runs(cells)]

    def moves(self, state: int, letter: int, cells: int) -> Iterator[tuple[Piece, int]]:
        """Each piece that these cells meet, with the cells that it may lead to."""
        for piece in self._automaton.step(state, letter):
            for first, last in _runs(cells & self.covering(piece.guard)):
                self._budget.spend()
                yield piece, self._image(piece.update, first, last)

    def reachable(self) -> list[int]:
        """For each control state, cells that hold all the values that y can have there.

        Only the cells that are new at a state are stepped, so each is stepped once a letter.
        """
        reached = [1] + [0] * (len(self._automaton.steps) - 1)
        fresh, queue = {0: 1}, deque([0])
        while queue:
            state = queue.popleft()
            cells = self._affordable(fresh.pop(state))
            reached[state] |= cells
            for letter in range(len(self._automaton.alphabet)):
                for piece, image in self.moves(state, letter, cells):
                    if new := image & ~reached[piece.target]:
                        reached[piece.target] |= new
                        if piece.target not in fresh:
                            queue.append(piece.target)
                        fresh[piece.target] = fresh.get(piece.target, 0) | new
        return reached

    def _affordable(self, cells: int) -> int:
        """The cells, with the gaps between their runs filled if each run is too dear to step."""
        run_count = (cells & ~(cells << 1)).bit_count()
        steps = run_count * len(self._automaton.alphabet) * (1 + _STEPS_AN_IMAGE)
        if steps * _SHARES > self._budget.steps:
            return self.covering(self.hull(cells))
        return cells


def _runs(cells: int) -> Iterator[tuple[int, int]]:
    """The first and last cell of each run of neighbours."""
    while cells:
        lowest = cells & -cells
        past = (cells + lowest) & ~cells  # the carry runs through the lowest run of ones
        yield lowest.bit_length() - 1, past.bit_length() - 2
        cells &= -past
