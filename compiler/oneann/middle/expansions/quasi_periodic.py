"""Whether a number is quasi-periodic: whether its remainders that have an infinite expansion
are finitely many (Section 3.2).

Follow every digit, breadth-first, while the remainder stays in the hull. If that ends, drop the
dead ends, and what is left is the graph of all expansions. Between rounds, each twice as large as
the last, try the newest remainders for one that has an expansion and never recurs.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oneann.automata.languages.cut_language import infinite_range
from oneann.automata.reachable import first_word
from oneann.middle.expansions.divergence import Divergence
from oneann.middle.expansions.escape import Numeration, has_finite_orbits
from oneann.middle.orbits.orbit import Orbit, OrbitEdge
from oneann.numbers.intervals import AT, Cut, Interval, closed
from oneann.numbers.real import Real
from oneann.support.kernels import Array
from oneann.support.limits import Limits

_TRIED_A_ROUND = 48
"""Remainders tested for an escape. A test is exact arithmetic in Python, far dearer than a step
of the kernel, and the newest remainders are the likeliest to pass."""


class FiniteGraph(NamedTuple):
    """All the remainders of a number that stay in the hull. Node 0 is the number."""

    orbit: Orbit
    successors: Array
    """By node and digit; −1 where the remainder has no infinite expansion."""
    live: Array
    """By node, whether it has an infinite expansion."""


def hull(base: Real, digits: Sequence[Real]) -> Interval:
    """The least interval that holds every number with an infinite expansion."""
    return closed(*infinite_range(base, digits))


def has_gaps(base: Real, digits: Sequence[Real]) -> bool:
    """Whether some number of the hull may have no expansion. The digits are in order."""
    return _covered_intervals(base, digits) != [hull(base, digits)]


def _covered_intervals(base: Real, digits: Sequence[Real]) -> list[Interval]:
    """Intervals in which each number has an infinite expansion. The digits are in order.

    Digits cover their hull if no gap between them is wider than it. Split them at one that is.
    """
    covered, groups = [], [digits]
    while groups:
        if len(group := groups.pop()) > 1:
            low, high = infinite_range(base, group)
            gap, at = max((b - a, i) for i, (a, b) in enumerate(pairwise(group), 1))
            if gap <= high - low:
                covered.append(closed(low, high))
            else:
                groups += group[:at], group[at:]
    return covered


def remainder_orbit(number: Real, base: Real, digits: Sequence[Real], limits: Limits) -> Orbit:
    """Every digit is followed, for as long as the remainder stays in the hull."""
    bounds = hull(base, digits)
    edges = [OrbitEdge(0, bounds.pulled_back(base, -a), i, 0, -a) for i, a in enumerate(digits)]
    seeds = [(0, Cut(number, AT))]
    return Orbit(base, edges, seeds, len(digits), False, limits, "following the remainders")


def explore(
    number: Real, base: Real, digits: Sequence[Real], limits: Limits
) -> FiniteGraph | Divergence:
    """The graph of the remainders, or a proof that it is infinite. Raises LimitError.

    The digits are distinct and in order.
    """
    orbit = remainder_orbit(number, base, digits, limits)
    covered, numeration = _covered_intervals(base, digits), Numeration(base, digits)
    may_diverge = covered and not has_finite_orbits(base, [number, *digits])
    size = _TRIED_A_ROUND
    while not orbit.grow(size):
        for node in range(len(orbit) - _TRIED_A_ROUND, len(orbit)) if may_diverge else ():
            remainder = orbit.cut(node).point
            interval = next((i for i in covered if i.holds(remainder)), None)
            if interval and (escape := numeration.escape(remainder)):
                prefix = tuple(digits[i] for i in first_word(orbit.links - 1, node))
                return Divergence(prefix, escape, interval)
        size *= 2
    successors = orbit.links - 1
    live = _live(successors)
    return FiniteGraph(orbit, np.where((successors >= 0) & live[successors], successors, -1), live)


def _live(successors: Array) -> Array:
    """The nodes from which a path goes on for ever: drop those with no way on, in linear time."""
    exits = (successors >= 0).sum(axis=1)
    if exits.all():
        return np.ones(len(exits), np.bool_)
    edges = np.argsort(successors, axis=None)
    first = np.searchsorted(successors.ravel()[edges], np.arange(len(exits) + 1)).tolist()
    sources, left = (edges // successors.shape[1]).tolist(), exits.tolist()
    dead = np.flatnonzero(exits == 0).tolist()
    for node in dead:
        for source in sources[first[node] : first[node + 1]]:
            left[source] -= 1
            if not left[source]:
                dead.append(source)
    return np.array(left) > 0
