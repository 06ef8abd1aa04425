"""The search for stored sets that hold every run, whatever kind of set is stored.

The runs from a stored set are stepped as affine forms, by every word, and are cut at each test. A
row is followed until a stored set covers it, or the domain merges it into one. A set that grows by
that is launched again. Once none waits, and none has failed, every run from a stored set comes back
to one without breaking the claim.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

import numpy as np

from oneann.domains.affine.forms import Forms, joined
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import Sets, no_signals, step, widened, with_fewer_symbols
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_MOST_ROWS = 500
"""Of the runs from one origin, at one time."""
_NUMBERS_A_CALL = 500_000
"""The terms in one step: more would not stay in the cache."""


@dataclass
class Runs:
    """What became of those from one origin."""

    targets: set[int] = field(default_factory=set)
    """The stored sets that cover its rows."""
    depth: int = 0
    has_failed: bool = False
    """Whether a row may break the claim, or too many were neither covered nor merged in time."""


class Domain(Protocol):
    """A store of one kind of set."""

    symbols: int
    """The unnamed ones that a row keeps, for each variable."""
    depth: int
    """The most steps that a row is followed."""

    def launched(self) -> tuple[Sets, Array] | None:
        """Some waiting sets as rows, and the origin of each, counted from 0. The rows of one origin
        fail together. None ends the search: no set waits, or the domain has given up."""

    def covering(self, sets: Sets) -> tuple[Array, Array]:
        """For each row its home, and whether a stored set covers it. A home is the number of the
        set that does or nearly does. It is −1 if there is none, or if the domain numbers none."""

    def merge(self, sets: Sets, homes: Array, origins: Array, depth: int) -> Array:
        """Take some of these rows, which no set covers after so many steps, and say which. By the
        end of `settle` each must be in a stored set, unless its origin has failed."""

    def settle(self, runs: list[Runs]) -> None:
        """The launch is over. This is the time to refine a set that has failed."""


def explored(
    plan: Plan, domain: Domain, parameters: Forms, budget: Budget
) -> Generator[None, None, Array]:
    """It yields after each step, and returns the ends of the signals in all the runs."""
    signals = no_signals(plan)
    while launch := domain.launched():
        sets, origins = launch
        runs = [Runs() for _ in range(origins.max() + 1)]
        has_failed = np.zeros(len(runs), np.bool_)
        for depth in count(1):
            for origin in set(origins.tolist()):
                runs[origin].depth = depth
            parts, sources = [], []
            for first, some in _chunks(plan, sets, domain.symbols * plan.size):
                stepped = step(plan, some, parameters, budget)
                for each in stepped.breaks:
                    has_failed[origins[first + each.sources]] = True
                parts.append(stepped.sets)
                sources.append(first + stepped.sources)
                signals = widened(signals, stepped.signals)
                yield
            sets, origins = _joined(parts), origins[np.concatenate(sources)]
            homes, is_covered = domain.covering(sets)
            for origin, home in zip(
                *(x[is_covered].tolist() for x in (origins, homes)), strict=True
            ):
                runs[origin].targets.add(home)
            is_left = ~is_covered & ~has_failed[origins]
            sets, origins = sets.rows(is_left), origins[is_left]
            goes_on = ~domain.merge(sets, homes[is_left], origins, depth)
            most = _MOST_ROWS if depth < domain.depth else 0
            has_failed |= np.bincount(origins[goes_on], minlength=len(runs)) > most
            goes_on &= ~has_failed[origins]
            if not goes_on.any():
                break
            sets, origins = sets.rows(goes_on), origins[goes_on]
        for origin in np.flatnonzero(has_failed).tolist():
            runs[origin].has_failed = True
        domain.settle(runs)
    return signals


def _chunks(plan: Plan, sets: Sets, symbols: int) -> Iterator[tuple[int, Sets]]:
    """Each with its first row, and with at most so many unnamed symbols."""
    width = sets.named + 2 * symbols
    rows = 1 + _NUMBERS_A_CALL // (plan.atoms * width * plan.letters.shape[1])
    for first in range(0, len(sets.states), rows):
        yield first, with_fewer_symbols(sets.rows(slice(first, first + rows)), symbols)


def _joined(parts: list[Sets]) -> Sets:
    forms, named, states = zip(*parts, strict=True)
    return Sets(joined(forms), max(named), np.concatenate(states))
