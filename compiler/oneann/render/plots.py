"""Plots of the analog value: by DFA state, and along a word."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from typing import TYPE_CHECKING

from oneann.backend.regions import Region
from oneann.languages.dfa import Dfa
from oneann.languages.words import Word
from oneann.machines.network import Network
from oneann.numbers.intervals import Interval
from oneann.numbers.printing import decimal, show
from oneann.numbers.real import Real
from oneann.support.errors import InputError
from oneann.support.limits import MAX_DRAWN_EDGES, MAX_DRAWN_LETTERS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH = 11
_MOST_BARS = 32
_MOST_TICKS = 90
_ACCEPTED, _REJECTED = "#1b7837", "#b2182b"


def _figure(height: float) -> "Figure":
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError(
            'this picture needs the plot extra: pip install ".[plot]" in a clone'
        ) from None
    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _saved(figure: "Figure", format_: str) -> bytes:
    from matplotlib import rc_context
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_parse_math(False)
        text.set_usetex(False)
    buffer = BytesIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(buffer, format=format_, dpi=144)
    return buffer.getvalue()


def _short(value: Real, network: Network) -> str:
    text = show(value, network.constants)
    return text if len(text) <= 16 else f"≈ {decimal(value, 4)}"


def intervals_picture(
    network: Network, dfa: Dfa, regions: Sequence[Sequence[Region]], format_: str
) -> bytes:
    """One bar for each control state and last output. Equal colours are one DFA state."""
    bars: dict[tuple[tuple[str, ...], bool], list[tuple[int, Interval]]] = {}
    for state, found in enumerate(regions):
        for active, interval in found:
            bars.setdefault((active, dfa.is_accepting(state)), []).append((state, interval))
    if len(bars) > _MOST_BARS or sum(map(len, bars.values())) > MAX_DRAWN_EDGES:
        raise InputError(
            f"the intervals are too many to read as a picture: "
            f"the limits are {_MOST_BARS} bars and {MAX_DRAWN_EDGES} intervals"
        )
    figure = _figure(1.3 + 0.6 * len(bars))
    axes = figure.subplots()
    from matplotlib import colormaps

    palette = [
        colormaps[name](i) for name, size in (("Set3", 12), ("tab20", 20)) for i in range(size)
    ]
    for row, key in enumerate(sorted(bars)):
        for state, interval in bars[key]:
            low, high = (float(cut.point) for cut in interval)
            colour = palette[state % len(palette)]
            if interval.is_point:
                axes.plot(
                    [low],
                    [row],
                    "o",
                    color=colour,
                    markeredgecolor="black",
                    markersize=15,
                    zorder=3,
                    clip_on=False,
                )
            else:
                axes.barh(row, high - low, 0.6, low, color=colour, edgecolor="black", linewidth=0.4)
            if interval.is_point or high - low > 0.007 * len(str(state)):
                axes.text(
                    (low + high) / 2,
                    row,
                    str(state),
                    ha="center",
                    va="center",
                    fontsize=8,
                    zorder=4,
                )
    names = [
        f"{', '.join(active)} on; " * bool(active) + ("accepting" if final else "rejecting")
        for active, final in sorted(bars)
    ]
    axes.set_yticks(range(len(bars)), [name[-48:] for name in names])
    axes.set(
        xlim=(-0.015, 1.015),
        ylim=(len(bars) - 0.5, -0.5),
        xlabel=f"{network.analog} (the analog neuron)",
    )
    axes.set_title(f"What the analog neuron remembers: the {len(dfa)} states of the minimal DFA")
    return _saved(figure, format_)


def run_picture(network: Network, word: Word, format_: str) -> bytes:
    """The analog value after each letter, against the thresholds that the run compares it with."""
    if len(word) > MAX_DRAWN_LETTERS:
        raise InputError(
            f"a word of over {MAX_DRAWN_LETTERS:,} letters is too long to read as a picture"
        )
    figure = _figure(4)
    axes = figure.subplots()
    trace = network.trace(word)
    ends = [moment for moment in trace.moments if moment.accepted is not None]
    values = [float(moment.values[network.analog or ""]) for moment in ends]
    axes.plot(values, color="gray", linewidth=1)
    for accepted, colour, marker, label in (
        (True, _ACCEPTED, "o", "accepted"),
        (False, _REJECTED, "x", "rejected"),
    ):
        times = [time for time, moment in enumerate(ends) if moment.accepted == accepted]
        axes.plot(
            times,
            [values[t] for t in times],
            marker,
            color=colour,
            markersize=5,
            label=f"prefix {label}",
        )
    thresholds = trace.thresholds()
    for value, times_ in thresholds.items():
        axes.hlines(
            [float(value)] * len(times_),
            [t - 0.5 for t in times_],
            [t + 0.5 for t in times_],
            color="#2166ac",
            linewidth=1.2,
        )
    axes.plot([], [], color="#2166ac", label="threshold in force")
    named = sorted(thresholds)[:: 1 + len(thresholds) // 12]
    axes.secondary_yaxis("right").set_yticks(
        list(map(float, named)), [_short(c, network) for c in named]
    )
    if len(word) <= _MOST_TICKS:
        axes.set_xticks(
            range(len(ends)),
            ["ε", *word],
            fontsize=8,
            rotation=90 * (max(map(len, word), default=0) > 1),
        )
    axes.set(
        ylim=(-0.04, 1.04),
        ylabel=f"{network.analog} (the analog neuron)",
        xlabel="after each letter",
    )
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return _saved(figure, format_)
