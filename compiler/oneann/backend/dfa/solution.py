"""What a successful compile of a register automaton gives."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from oneann.automata.languages.dfa import Dfa
from oneann.automata.mealy import Unfolded
from oneann.numbers.intervals import Interval
from oneann.support.kernels import Array

Cell = tuple[int, Interval]
"""A control state, and some values of the register."""


class Solution(NamedTuple):
    dfa: Dfa
    cells: Callable[[], list[Cell]]
    """Disjoint and in ascending order. Together they hold every reachable value."""
    states: Callable[[], Array]
    """By cell and last output, the state of the DFA; −1 if no such state is reached."""


def solution(
    unfolded: Unfolded, leaders: Array, cells: Callable[[], list[Cell]], rows: Callable[[], Array]
) -> Solution:
    """From a Mealy machine and the classes of its rows. `rows` gives the row of each cell."""
    dfa, states = unfolded.merged(leaders)
    return Solution(dfa, cells, lambda: states[leaders[rows()]])


def deferred(dfa: Dfa, solve: Callable[[], Solution]) -> Solution:
    """For a DFA that came from another automaton. `solve` runs only if the cells are wanted."""
    solved = cache(solve)
    return Solution(dfa, lambda: solved().cells(), lambda: solved().states())
