"""The plot of a model's reachable states on their two main components, coloured by DFA state."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.render.canvas import plot
from oneann.render.graphs import check_readable
from oneann.render.picture import Picture
from oneann.render.short_names import short_name
from oneann.support.errors import InputError, counted
from oneann.support.kernels import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LISTED = 20
"""States in the legend. With more, colours come again, and each state's number is in the plot."""


def scatter_picture(dfa: Dfa, values: Array, states: Array, names: Sequence[str]) -> Picture:
    """`values` are by variable and point, and the first point is the start."""
    check_readable("the DFA", states=len(dfa))
    if not names:
        raise InputError("no variable affects the output, so there is nothing to plot")
    if abs(values).max() > 1e150:  # squares must be floats too
        raise InputError("the variables grow too large to plot")
    (x, y), labels = _projected(values, states, names)

    def paint(figure: "Figure") -> None:
        from matplotlib import colormaps

        axes, palette = figure.subplots(), colormaps["tab10" if len(dfa) <= 10 else "tab20"]
        for state in np.unique(states).tolist():
            own, accepts = states == state, dfa.is_accepting(state)
            style = {"marker": "o", "linewidths": 0} if accepts else {"marker": "x", "lw": 0.9}
            label = f"{state}, {'accepting' if accepts else 'rejecting'}"
            axes.scatter(x[own], y[own], 16, color=palette(state % palette.N), label=label, **style)  # type: ignore[arg-type]
            if len(dfa) > _MOST_LISTED:
                axes.text(x[own][0], y[own][0], f" {state}", size=8)
        axes.scatter(x[0], y[0], 170, facecolors="none", edgecolors="black", label="the start")
        if len(dfa) <= _MOST_LISTED:
            figure.legend(loc="outside right center", title="DFA state")
        title = f"Reachable values, by the {counted(len(dfa), 'state')} of the minimal DFA"
        axes.set(xlabel=labels[0], ylabel=labels[1], title=title)

    return plot("states", (8.5, 6), paint)


def _projected(values: Array, states: Array, names: Sequence[str]) -> tuple[Array, list[str]]:
    """Two coordinates for each point, and what they are."""
    if len(names) <= 2:
        return np.vstack([values, states])[:2], [*map(short_name, names), "DFA state"]
    centred = values - values.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(centred @ centred.T)
    main = directions.T[:-3:-1]
    main *= np.sign(main[[0, 1], abs(main).argmax(axis=1)])[:, None]  # LAPACK's signs may vary
    shares = variances[:-3:-1].clip(0) / (variances.sum() or 1)
    return main @ centred, [
        f"{which} component of {len(names)} variables ({share:.0%} of the variance)"
        for which, share in zip(("first", "second"), shares, strict=True)
    ]
