"""The plot of a run: a panel for each number, and a lane for each bit, over one axis of time."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oneann.machines.programs.signals import Signals
from oneann.numbers.printing import Constants
from oneann.numbers.real import Real
from oneann.render.canvas import LARGEST_PLOTTED, THRESHOLD_COLOUR, WIDE, mark_thresholds, plot
from oneann.render.picture import Picture
from oneann.render.short_names import short_name
from oneann.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_DRAWN_SIGNALS = 500

_MOST_PANELS = 6
"""More numbers than this are drawn as lanes, shaded from the least value to the greatest."""
_MOST_TICKS = 90
"""Letters that fit side by side under the plot."""
_PANEL_INCHES, _LANE_INCHES = 1.5, 0.16
_ACCEPTED, _REJECTED = "#1b7837", "#b2182b"


class Thresholds(NamedTuple):
    """What a network's one analog neuron is compared with."""

    name: str
    times: Mapping[Real, Sequence[int]]
    """For each value, after how many letters."""
    constants: Constants


def run_picture(signals: Signals, accepts_empty: bool, thresholds: Thresholds | None) -> Picture:
    if len(signals.columns) > MAX_DRAWN_SIGNALS:
        raise InputError(
            f"the run is too large to read as a picture: it has {len(signals.columns):,} "
            f"variables, and the limit is {MAX_DRAWN_SIGNALS}; choose some with --columns"
        )
    series = {name: _series(signals, name) for name in signals.columns}
    accepted = () if signals.accepted is None else (accepts_empty, *signals.accepted)
    numbers = [name for name in series if name not in signals.bits]
    panels = numbers if len(numbers) <= _MOST_PANELS else []
    lanes = [name for name in series if name not in panels]
    heights = [_PANEL_INCHES * (1 + (len(panels) == 1))] * len(panels)
    heights += [_LANE_INCHES * (len(lanes) + 1)] * (bool(lanes) or not panels)

    def paint(figure: "Figure") -> None:
        stack = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
        for name, axes in zip(panels, stack.flat, strict=False):
            axes.set_ylabel(short_name(name))
            if name in signals.inputs:
                _paint_input(axes, series[name])
            else:
                _paint_variable(axes, series[name], accepted)
            if thresholds and name == thresholds.name:
                _paint_thresholds(axes, thresholds)
        bottom = stack.flat[-1]
        if lanes:
            _paint_lanes(bottom, {name: series[name] for name in lanes}, signals.bits)
        _label_time(bottom, signals.word)
        key = {
            line.get_label(): line
            for axes in stack.flat
            for line in axes.get_legend_handles_labels()[0]
        }
        figure.legend(key.values(), key, loc="outside upper center", ncols=3, frameon=False)

    return plot("a run", (WIDE, 1.1 + sum(heights)), paint)


def _series(signals: Signals, name: str) -> list[float]:
    """From before the first letter, where only state has a value."""
    values = [signals.start.get(name), *signals.columns[name]]
    if any(value is not None and value.copy_abs() > LARGEST_PLOTTED for value in values):
        raise InputError(f"{short_name(name)} grows too large to plot; draw a shorter word")
    return [float("nan" if value is None else value) for value in values]


def _paint_input(axes: "Axes", values: Sequence[float]) -> None:
    """It holds for a whole step."""
    edges = [time - 0.5 for time in range(len(values) + 1)]
    axes.stairs(values, edges, baseline=None, color="black")


def _paint_variable(axes: "Axes", values: Sequence[float], accepted: Sequence[bool]) -> None:
    axes.plot(values, ".-", color="gray", linewidth=1, markersize=3)
    for answer, colour, marker, label in (
        (True, _ACCEPTED, "o", "prefix accepted"),
        (False, _REJECTED, "x", "prefix rejected"),
    ):
        if times := [t for t, found in enumerate(accepted) if found == answer]:
            axes.plot(times, [values[t] for t in times], marker, color=colour, ms=4, label=label)


def _paint_thresholds(axes: "Axes", thresholds: Thresholds) -> None:
    for value, times in thresholds.times.items():
        left, right = [t - 0.5 for t in times], [t + 0.5 for t in times]
        heights = [float(value)] * len(times)
        axes.hlines(heights, left, right, color=THRESHOLD_COLOUR, label="threshold in force")
    mark_thresholds(axes.secondary_yaxis("right").yaxis, thresholds.times, thresholds.constants)
    axes.set_ylim(-0.04, 1.04)


def _paint_lanes(axes: "Axes", lanes: Mapping[str, Sequence[float]], bits: frozenset[str]) -> None:
    """Dark is 1, or a number's greatest value. A number's label gives its range."""
    shades, labels = [], []
    for name, values in lanes.items():
        row = np.array(values)
        low, high = (0, 1) if name in bits else (np.nanmin(row), np.nanmax(row))
        shades.append((row - low) / (high - low or 1))
        labels.append(short_name(name) + f"  {low:.3g} to {high:.3g}" * (name not in bits))
    axes.imshow(shades, "Blues", vmin=-0.08, vmax=1.1, aspect="auto", interpolation="none")
    axes.hlines(np.arange(len(lanes) + 1) - 0.5, *axes.get_xlim(), color="white", linewidth=1.5)
    axes.set_yticks(range(len(lanes)), labels, fontsize=8)


def _label_time(axes: "Axes", word: Sequence[str]) -> None:
    axes.set_xlim(-0.5, len(word) + 0.5)
    if len(word) > _MOST_TICKS:
        axes.set_xlabel("letters read")
        return
    upright = len(word) * max(map(len, word), default=0) > _MOST_TICKS
    letters = ["ε", *map(short_name, word)]
    axes.set_xticks(range(len(letters)), letters, fontsize=8, rotation=90 * upright)
    axes.set_xlabel("after each letter")
