"""Windows that pull back into each other, and what makes reachable values dense in them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.enclosures import Sample, enclosures
from oneann.middle.moves import LetterNumber, beside, is_within
from oneann.numbers.intervals import ABOVE, AT, BELOW, Cut, Interval, point, union
from oneann.numbers.real import ONE, Real
from oneann.support.limits import Budget
from oneann.support.requirements import require


class Window(NamedTuple):
    """An open interval at a control state, and the step of which it is an image."""

    state: int
    low: Real
    high: Real
    source: int
    letter: LetterNumber
    offset: Real

    @property
    def interval(self) -> Interval:
        return Interval(Cut(self.low, ABOVE), Cut(self.high, BELOW))


def by_state(windows: Iterable[Window]) -> dict[int, list[Window]]:
    grouped = defaultdict(list)
    for window in windows:
        grouped[window.state].append(window)
    return grouped


def seams(windows: Sequence[Window]) -> list[tuple[int, Real]]:
    """The points where windows touch without overlapping."""
    inside = {q: union(w.interval for w in group) for q, group in by_state(windows).items()}
    touching = {(w.state, w.low) for w in windows} & {(w.state, w.high) for w in windows}
    return sorted((state, y) for state, y in touching if not is_within(inside[state], point(y)))


def targets(
    slope: Real, windows: Sequence[Window], budget: Budget
) -> Iterator[tuple[int, Interval]]:
    """If each of these open intervals holds a reachable value, those are dense in the windows.

    A gap that lies in one window pulls back to a longer gap. Any other gap holds the whole overlap
    of two windows, which the first targets rule out, or else a seam. The other targets keep either
    half of such a gap inside one window for n pull-backs, where |β|^n > 2, and the longer half
    is then longer than the gap was. Gaps cannot grow for ever.
    """
    grouped = by_state(windows)
    for window in windows:
        budget.spend(1 + len(grouped[window.state]) // 4)
        if lows := [w.low for w in grouped[window.state] if w.low < window.high < w.high]:
            yield window.state, window._replace(low=min(lows)).interval
    for (state, value), side in product(seams(windows), (BELOW, ABOVE)):
        near, shrink = beside(value, side), ONE
        while 2 * shrink >= 1:
            budget.spend(len(grouped[state]), near.point.bits)
            window = next(w for w in grouped[state] if Cut(w.low, AT) < near < Cut(w.high, AT))
            low, high = (near.point, window.high) if near.side > 0 else (window.low, near.point)
            yield state, window._replace(low=low, high=high).interval
            state, near = window.source, near.pulled_back(slope, window.offset)
            shrink *= abs(slope)


def check_samples(
    automaton: RegisterAutomaton,
    samples: Sequence[Sample],
    wanted: Iterable[tuple[int, Interval]],
    budget: Budget,
) -> None:
    """The first enclosure that starts in each interval must also end there."""
    reached = sorted(enclosures(automaton, samples, budget))
    for state, (lower, upper) in wanted:
        at = bisect_left(reached, (state, lower), key=lambda e: (e.state, e.values.lower))
        is_hit = any(e.state == state and e.values.upper <= upper for e in reached[at : at + 1])
        require(is_hit, "an overlap has no reachable value")


def escape_digits(automaton: RegisterAutomaton, windows: Sequence[Window]) -> list[Real]:
    """What escapes these has pull-backs that never repeat and never fall on a seam."""
    offsets = {window.offset for window in windows} | {value for _, value in seams(windows)}
    return [offset / automaton.slope for offset in offsets]
