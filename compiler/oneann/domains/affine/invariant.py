"""What a proof by affine forms is: stored sets, from each of which every run comes back to one."""

from collections.abc import Iterable
from typing import NamedTuple

from oneann.support.kernels import Array


class LeafNames(NamedTuple):
    """What a proof speaks of, by name: the leaves of its plan, and whether that is relaxed."""

    changing: list[str]
    parameters: list[str]
    ranged: list[str]
    apart: list[str]
    relaxed: bool


class Stored(NamedTuple):
    """The states x + columns·ε, for x in a box and ε in a cube, at one state of the monitor."""

    state: int
    low: Array
    high: Array
    """By variable that changes."""
    columns: Array
    """By variable and named symbol: the parameters', then the ranged inputs' from the latest step
    back. It may have none. A parameter's symbol is its place in its range, and no free choice."""
    splits: tuple[tuple[int, int, float], ...] = ()
    """The box is run in pieces, and is itself piece 0. Each entry cuts a piece at a value of a
    variable: the lower half keeps its number, and the upper half gets the next one."""


class StoredSets(NamedTuple):
    """For the starts in one piece of their box."""

    sets: list[Stored]
    depth: int
    """Within so many steps, each run from the start or from a set lies in a set, and has not
    broken the claim on the way."""


class AffineInvariant(NamedTuple):
    parts: list[StoredSets]
    splits: tuple[tuple[int, int, float], ...] = ()
    """Of the box of starts, which has the variables that change and then the parameters."""


class Impulse(NamedTuple):
    """A linear step keeps the claim, as its response to an impulse over so many steps shows."""

    steps: int


def bisected(box: Array, splits: Iterable[tuple[int, int, float]]) -> list[Array]:
    """The pieces of a box, which has the lower ends and then the upper ends."""
    pieces = [box.copy()]
    for piece, variable, value in splits:
        pieces.append(pieces[piece].copy())
        pieces[piece][1, variable] = pieces[-1][0, variable] = value
    return pieces
