"""How many expansions a number has. They are the infinite paths of its remainder graph."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal

import numpy as np

from oneann.automata.components import Components, components
from oneann.middle.expansions.quasi_periodic import hull, remainder_orbit
from oneann.numbers.intervals import Interval, closed
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Limits
from oneann.support.progress import report

Infinite = Literal["countably many", "a continuum"]

_MARGINS = (4, 16)
"""A trial interval is the hull less one of these parts of it at each end. The ends themselves
have only one expansion."""
_MOST_WORDS = 1024
_NEAR_REMAINDERS = 256
_MOST_REMAINDERS = 16_384
"""The effort for a proof of a continuum: words, remainders tried in an interval, and remainders
searched for cycles. It is small, since a proof that is missed only leaves the count unknown."""


def count_paths(successors: Array, parts: Components) -> int | Infinite:
    """The infinite paths from node 0, where every node that it reaches has an edge out.

    Two cycles through one node can be taken in any order, which gives a continuum. Otherwise a
    cycle with an exit can be left after any number of rounds. Failing that, a path is fixed once
    it meets a cycle.
    """
    if (parts.inner_edges > 1).any():
        return "a continuum"
    exits, on_cycle = (successors >= 0).sum(axis=1), parts.inner_edges > 0
    if (exits[on_cycle] > 1).any():
        return "countably many"
    before = np.flatnonzero((exits > 0) & ~on_cycle)
    counts: dict[int, int] = {}
    for node in before[np.argsort(parts.numbers[before])].tolist():  # successors first
        report("counting the expansions", len(counts))
        counts[node] = sum(counts.get(t, 1) for t in successors[node].tolist() if t >= 0)
    return counts.get(0, 1)


def digits_overlap(base: Real, digits: Sequence[Real]) -> bool:
    """Whether a whole interval of remainders allows two digits. The digits are in order.

    If not, a choice of digits leads to an end of the hull, whose expansion is periodic.
    """
    low, high = (cut.point for cut in hull(base, digits))
    return any(b - a < high - low for a, b in pairwise(digits))


def proves_continuum(number: Real, base: Real, digits: Sequence[Real], limits: Limits) -> bool:
    """Whether a continuum of expansions is shown without the whole graph. False proves nothing.

    The expansions branch for ever if the number reaches an interval from each point of which two
    words of the same length lead back into it, or a remainder that lies on two cycles.
    """
    orbit = remainder_orbit(number, base, digits, limits.within(Limits(max_steps=_MOST_REMAINDERS)))
    with suppress(LimitError):
        orbit.grow(_NEAR_REMAINDERS)
    near = [orbit.cut(node).point for node in range(min(len(orbit), _NEAR_REMAINDERS))]
    low, high = (cut.point for cut in hull(base, digits))
    for margin in _MARGINS:
        trial = closed(low + (high - low) / margin, high - (high - low) / margin)
        if any(map(trial.holds, near)) and _returns_twice(trial, base, digits):
            return True
    with suppress(LimitError):
        orbit.grow(_MOST_REMAINDERS)
    return bool((components(orbit.links - 1).inner_edges > 1).any())


def _returns_twice(interval: Interval, base: Real, digits: Sequence[Real]) -> bool:
    """Whether, for some n, two words of n digits lead from each point of the interval back into it.

    Such a word leads into the interval from its own value plus β^-n times the interval.
    """
    low, high = (cut.point for cut in interval)
    inverse, values, scale = 1 / base, [ZERO], ONE
    while len(values) * len(digits) <= _MOST_WORDS:
        report("counting the expansions", len(values))
        scale *= inverse
        steps = [digit * scale for digit in digits]
        values = sorted(value + step for value in values for step in steps)
        start, end = sorted((low * scale, high * scale))
        # The parts all have one length, so two cover exactly what two neighbours share.
        covered = low
        for left, right in pairwise(values):
            if right + start <= covered <= left + end:
                covered = left + end
                if covered >= high:
                    return True
    return False
