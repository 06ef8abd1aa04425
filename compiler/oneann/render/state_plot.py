"""The plot of what the register remembers: its values, coloured by DFA state."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from oneann.automata.languages.dfa import Dfa
from oneann.backend.dfa.regions import Region
from oneann.numbers.intervals import Interval
from oneann.numbers.printing import Constants
from oneann.numbers.real import Real
from oneann.render.canvas import LARGEST_PLOTTED, THRESHOLD_COLOUR, WIDE, mark_thresholds, plot
from oneann.render.graphs import check_readable
from oneann.render.picture import Picture
from oneann.render.short_names import short_name
from oneann.support.errors import InputError, counted
from oneann.support.limits import MAX_DRAWN_EDGES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 32
"""One for each control state. More cannot be read on one page."""
_DIGIT_WIDTH = 0.007
"""The part of the axis that one digit of a state's number covers."""

_Control = tuple[str, ...]


def intervals_picture(
    dfa: Dfa,
    regions: Sequence[Sequence[Region]],
    variable: str,
    span: Interval,
    thresholds: Mapping[_Control, Sequence[Real]],
    constants: Constants,
) -> Picture:
    """One bar for each control state and last output. Equal colours are one DFA state."""
    check_readable("the DFA", states=len(dfa))
    bars: dict[tuple[_Control, bool], list[tuple[int, Interval]]] = defaultdict(list)
    for state, found in enumerate(regions):
        for region in found:
            bars[region.active, dfa.is_accepting(state)].append((state, region.interval))
    if len(bars) > _MOST_BARS or sum(map(len, bars.values())) > MAX_DRAWN_EDGES:
        raise InputError(
            f"the intervals are too many to read as a picture: "
            f"the limits are {_MOST_BARS} bars and {MAX_DRAWN_EDGES} intervals"
        )
    if any(abs(end.point) > LARGEST_PLOTTED for end in span):
        raise InputError(f"{short_name(variable)} grows too large to plot")
    low, high = (float(end.point) for end in span)

    def paint(figure: "Figure") -> None:
        axes = figure.subplots()
        for row, (control, accepting) in enumerate(sorted(bars)):
            for state, interval in bars[control, accepting]:
                _paint_interval(axes, row, state, interval, high - low)
            marks = list(map(float, thresholds[control]))
            axes.vlines(marks, row - 0.45, row + 0.45, color=THRESHOLD_COLOUR, linewidth=2)
        axes.set_yticks(range(len(bars)), [_title(*key) for key in sorted(bars)])
        if used := {value for control, _ in bars for value in thresholds[control]}:
            above = axes.secondary_xaxis("top")
            mark_thresholds(above.xaxis, used, constants)
            above.set_xlabel("thresholds of the next letter", color=THRESHOLD_COLOUR)
        margin = 0.015 * (high - low)
        axes.set(
            xlim=(low - margin, high + margin),
            ylim=(len(bars) - 0.5, -0.5),
            xlabel=short_name(variable),
            title=f"What {short_name(variable)} remembers: "
            f"the {counted(len(dfa), 'state')} of the minimal DFA",
        )

    return plot("intervals", (WIDE, 1.7 + 0.6 * len(bars)), paint)


def _title(control: _Control, accepting: bool) -> str:
    """A network lists the neurons that are on, and a model its values, as in `count = 3`."""
    settings = ", ".join(part if " = " in part else f"{part} on" for part in control)
    return f"{short_name(settings)}; " * bool(control) + ("accepting" if accepting else "rejecting")


def _paint_interval(axes: "Axes", row: int, state: int, interval: Interval, width: float) -> None:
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
    if interval.is_point or high - low > _DIGIT_WIDTH * width * len(str(state)):
        axes.text((low + high) / 2, row, str(state), ha="center", va="center", size=8, zorder=4)
