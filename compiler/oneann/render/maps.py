"""The map of a sweep over two constants, or the strip of a sweep over one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from oneann.numbers.printing import spelt
from oneann.numbers.real import Real
from oneann.render.canvas import plot
from oneann.render.picture import Picture
from oneann.render.short_names import short_number
from oneann.support.errors import InputError
from oneann.sweeps.results import Row, Sweep

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# Light and dark differ as well as hue, for colour-blind readers and for print.
_COLOURS = {
    "regular": "#c7e9c0",
    "holds": "#2166ac",
    "not regular": "#f4a582",
    "fails": "#f4a582",
    "unknown": "#e0e0e0",
    "error": "#000000",
}
_MOST_TICKS = 11
"""Ten steps and both ends, as from 0 to 1 in tenths."""


def check_mappable(names: Sequence[str]) -> None:
    if len(names) > 2:
        raise InputError(f"a map shows one or two constants, and this sweep has {len(names)}")


def map_picture(sweep: Sweep) -> Picture:
    """The first constant runs across. Each point is one cell, however the values are spaced."""
    check_mappable(sweep.names)
    axes_values = [sweep.values(name) for name in sweep.names]
    is_strip = len(sweep.names) == 1

    def paint(figure: "Figure") -> None:
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import LogNorm, to_rgba
        from matplotlib.patches import Patch

        axes = figure.subplots()
        sizes = [row.states for row in sweep.rows if row.states]
        shades = ScalarMappable(LogNorm(1, max([2, *sizes])), "viridis")
        shade_of = {size: shades.to_rgba(np.array(size)) for size in set(sizes)}
        cells = [
            shade_of[row.states] if row.states else to_rgba(_COLOURS[row.verdict])
            for row in sweep.rows
        ]
        image = np.array(cells).reshape(len(axes_values[0]), -1, 4).swapaxes(0, 1)
        axes.imshow(image, origin="lower", aspect="auto", interpolation="none")
        axes.set_yticks([])
        for axis, name, values in zip(
            (axes.xaxis, axes.yaxis), sweep.names, axes_values, strict=False
        ):
            _label(axis, name, values)
        if sizes:
            bar = figure.colorbar(
                shades, ax=axes, label="regular: states", aspect=8 + 16 * (not is_strip)
            )
            ticks = sorted({1, max(sizes), *(10**i for i in range(len(str(max(sizes) // 2))))})
            bar.set_ticks(ticks, labels=[f"{tick:,}" for tick in ticks])
            bar.minorticks_off()
        plain = {_legend(row): _COLOURS[row.verdict] for row in sweep.rows if not row.states}
        patches = [Patch(color=colour, label=name) for name, colour in sorted(plain.items())]
        figure.legend(handles=patches, loc="outside upper center", ncols=4, frameon=False)

    return plot("a sweep", (9, 2.2) if is_strip else (8, 6.6), paint)


def _legend(row: Row) -> str:
    return "regular, states not counted" if row.verdict == "regular" else row.verdict


def _label(axis: "Axis", name: str, values: Sequence[Real]) -> None:
    """Ticks are evenly spaced, and stand where their values are shortest to write."""
    texts = [min(spelt(value), short_number(value), key=len) for value in values]
    stride = -(-len(values) // _MOST_TICKS)
    first = min(range(stride), key=lambda start: max(map(len, texts[start::stride])))
    places = range(first, len(values), stride)
    crowded = axis.axis_name == "x" and max(len(texts[i]) for i in places) > 7  # type: ignore[attr-defined]
    axis.set_ticks(places, [texts[i] for i in places], rotation=90 * crowded)
    is_even = len({high - low for low, high in pairwise(values)}) <= 1
    axis.set_label_text(name if is_even else f"{name} (not to scale)")
