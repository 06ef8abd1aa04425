"""A finite picture of a register: [0,1] cut at the thresholds and at multiples of 1/resolution."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache

from oneann.languages.representation import partition
from oneann.machines.register import Piece, RegisterAutomaton
from oneann.numbers.intervals import BELOW, Cut, Interval, overlapping, point
from oneann.numbers.real import Real, rational
from oneann.support.limits import Budget


class Grid:
    """A set of cells is the bits of an integer. Cell 0 is [0,0]."""

    def __init__(self, automaton: RegisterAutomaton, resolution: int, budget: Budget) -> None:
        uniform = (Cut(rational(i, resolution), BELOW) for i in range(1, resolution))
        self.cells = partition([*automaton.thresholds, *uniform])
        self._automaton, self._budget = automaton, budget
        self.covering = cache(self._covering)
        self._image = cache(self._cell_image)
        budget.spend(len(self.cells))

    def _covering(self, interval: Interval) -> int:
        cells = overlapping(self.cells, interval)
        return (1 << cells.stop) - (1 << cells.start)

    def _cell_image(self, offset: Real, first: int, last: int) -> int:
        self._budget.spend(4)
        return self._covering(self.span(first, last).image(self._automaton.slope, offset))

    def cell_of(self, value: Real) -> int:
        return overlapping(self.cells, point(value)).start

    def span(self, first: int, last: int) -> Interval:
        return Interval(self.cells[first].lower, self.cells[last].upper)

    def intervals(self, cells: int) -> list[Interval]:
        return [self.span(*run) for run in runs(cells)]

    def moves(self, state: int, letter: int, cells: int) -> Iterator[tuple[Piece, int]]:
        """Each piece that these cells meet, with the cells that it may lead to."""
        for piece in self._automaton.step(state, letter):
            for first, last in runs(cells & self.covering(piece.guard)):
                self._budget.spend()
                yield piece, self._image(piece.offset, first, last)

    def reachable(self) -> list[int]:
        """For each control state, cells that hold all the values that y can have there."""
        reached = [1] + [0] * (len(self._automaton.steps) - 1)
        fresh, queue = {0: 1}, deque([0])
        while queue:
            state = queue.popleft()
            cells = fresh.pop(state)
            for letter in range(len(self._automaton.alphabet)):
                for piece, image in self.moves(state, letter, cells):
                    if new := image & ~reached[piece.target]:
                        reached[piece.target] |= new
                        if piece.target not in fresh:
                            queue.append(piece.target)
                        fresh[piece.target] = fresh.get(piece.target, 0) | new
        return reached


def runs(cells: int) -> Iterator[tuple[int, int]]:
    """The first and last cell of each run of neighbours."""
    while cells:
        lowest = cells & -cells
        past = (cells + lowest) & ~cells
        yield lowest.bit_length() - 1, past.bit_length() - 2
        cells &= -past


def members(cells: int) -> Iterable[int]:
    return (cell for first, last in runs(cells) for cell in range(first, last + 1))
