"""Plots of the analog value: by DFA state, and along a word."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from oneann.backend.regions import Region
from oneann.languages.dfa import Dfa
from oneann.languages.words import Word
from oneann.machines.network import Network
from oneann.machines.register import RegisterAutomaton
from oneann.numbers.intervals import Interval
from oneann.numbers.real import Real
from oneann.render.canvas import plot
from oneann.render.labels import short_name, short_number
from oneann.render.picture import Picture
from oneann.support.errors import InputError
from oneann.support.limits import MAX_DRAWN_EDGES, MAX_DRAWN_LETTERS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH = 11
_MOST_BARS = 32
_MOST_TICKS = 90
_ACCEPTED, _REJECTED, _THRESHOLD = "#1b7837", "#b2182b", "#2166ac"


def _some(values: Iterable[Real]) -> list[Real]:
    ordered = sorted(values)
    return ordered[:: 1 + len(ordered) // 12]


def intervals_picture(
    network: Network, automaton: RegisterAutomaton, dfa: Dfa, regions: Sequence[Sequence[Region]]
) -> Picture:
    """One bar for each control state and last output. Equal colours are one DFA state."""
    bars: dict[tuple[tuple[str, ...], bool], list[tuple[int, Interval]]] = defaultdict(list)
    for state, found in enumerate(regions):
        for active, interval in found:
            bars[active, dfa.is_accepting(state)].append((state, interval))
    if len(bars) > _MOST_BARS or sum(map(len, bars.values())) > MAX_DRAWN_EDGES:
        raise InputError(
            f"the intervals are too many to read as a picture: "
            f"the limits are {_MOST_BARS} bars and {MAX_DRAWN_EDGES} intervals"
        )
    thresholds: dict[tuple[str, ...], set[Real]] = defaultdict(set)
    for active, steps in zip(automaton.active, automaton.steps, strict=True):
        thresholds[active] |= {piece.guard.lower.point for step in steps for piece in step[1:]}

    def paint(figure: "Figure") -> None:
        axes = figure.subplots()
        for row, (active, accepting) in enumerate(sorted(bars)):
            for state, interval in bars[active, accepting]:
                _paint_interval(axes, row, state, interval)
            marks = list(map(float, thresholds[active]))
            axes.vlines(marks, row - 0.45, row + 0.45, color=_THRESHOLD, linewidth=2, zorder=2)
        names = [
            f"{short_name(', '.join(active))} on; " * bool(active)
            + ("accepting" if final else "rejecting")
            for active, final in sorted(bars)
        ]
        axes.set_yticks(range(len(bars)), names)
        named = _some({value for active, _ in bars for value in thresholds[active]})
        above = axes.secondary_xaxis("top")
        labels = [short_number(value, network.constants) for value in named]
        above.set_xticks(list(map(float, named)), labels, color=_THRESHOLD)
        above.set_xlabel("thresholds of the next letter" * bool(named), color=_THRESHOLD)
        axes.set(
            xlim=(-0.015, 1.015),
            ylim=(len(bars) - 0.5, -0.5),
            xlabel=f"{network.analog} (the analog neuron)",
            title=f"What the analog neuron remembers: the {len(dfa)} states of the minimal DFA",
        )

    return plot("intervals", (_WIDTH, 1.7 + 0.6 * len(bars)), paint)


def _paint_interval(axes: "Axes", row: int, state: int, interval: Interval) -> None:
    from matplotlib import colormaps

    palette = [
        colormaps[name](i) for name, size in (("Set3", 12), ("tab20", 20)) for i in range(size)
    ]
    low, high = (float(cut.point) for cut in interval)
    colour = palette[state % len(palette)]
    if interval.is_point:
        axes.plot(low, row, "o", color=colour, mec="black", ms=15, zorder=3, clip_on=False)
    else:
        axes.barh(row, high - low, 0.6, low, color=colour, edgecolor="black", linewidth=0.4)
    if interval.is_point or high - low > 0.007 * len(str(state)):
        axes.text((low + high) / 2, row, str(state), ha="center", va="center", size=8, zorder=4)


def run_picture(network: Network, word: Word) -> Picture:
    """The analog value after each letter, against the thresholds that the run compares it with."""
    if len(word) > MAX_DRAWN_LETTERS:
        raise InputError(
            f"a word of over {MAX_DRAWN_LETTERS:,} letters is too long to read as a picture"
        )
    trace = network.trace(word)
    ends = [moment for moment in trace.moments if moment.accepted is not None]
    values = [float(moment.values[network.analog or ""]) for moment in ends]

    def paint(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.plot(values, color="gray", linewidth=1)
        for accepted, colour, marker, label in (
            (True, _ACCEPTED, "o", "prefix accepted"),
            (False, _REJECTED, "x", "prefix rejected"),
        ):
            times = [time for time, moment in enumerate(ends) if moment.accepted == accepted]
            axes.plot(times, [values[t] for t in times], marker, color=colour, ms=5, label=label)
        thresholds = trace.thresholds()
        for value, times in thresholds.items():
            left, right = [t - 0.5 for t in times], [t + 0.5 for t in times]
            axes.hlines([float(value)] * len(times), left, right, color=_THRESHOLD, linewidth=1.2)
        axes.plot([], [], color=_THRESHOLD, label="threshold in force")
        named = _some(thresholds)
        axes.secondary_yaxis("right").set_yticks(
            list(map(float, named)), [short_number(c, network.constants) for c in named]
        )
        if len(word) <= _MOST_TICKS:
            upright = max(map(len, word), default=0) > 1
            axes.set_xticks(range(len(ends)), ["ε", *word], fontsize=8, rotation=90 * upright)
        axes.set(
            ylim=(-0.04, 1.04),
            ylabel=f"{network.analog} (the analog neuron)",
            xlabel="after each letter",
        )
        figure.legend(loc="outside upper center", ncols=3, frameon=False)

    return plot("a run", (_WIDTH, 4), paint)
