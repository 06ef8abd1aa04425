"""matplotlib, kept apart from the user's settings, so that a plot looks the same everywhere."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO
from threading import Lock
from typing import TYPE_CHECKING, Any

from oneann.numbers.printing import Constants
from oneann.numbers.real import Real
from oneann.render.picture import Picture
from oneann.render.short_names import short_number
from oneann.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

WIDE = 11
"""Inches."""
THRESHOLD_COLOUR = "#2166ac"
LARGEST_PLOTTED = 10**300
"""matplotlib needs floats, with room for an axis's margins."""

_MOST_THRESHOLDS = 12
"""More labels on one axis would overlap."""
_SETTINGS = {
    "text.parse_math": False,  # users' text stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "oneann",  # the same plot gives the same file
    "savefig.dpi": 144,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_one_at_a_time = Lock()
"""matplotlib's settings belong to the whole process."""


def plot(subject: str, inches: tuple[float, float], paint: Callable[["Figure"], None]) -> Picture:
    def render(format_: str) -> bytes:
        if format_ == "tex":
            raise InputError(
                f"a picture of {subject} has no TikZ form; save it as .pdf for \\includegraphics"
            )
        with _one_at_a_time:
            matplotlib = import_matplotlib()
            from matplotlib.figure import Figure

            defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
            # The warnings are about glyphs that a font lacks, and crowded labels.
            with (
                matplotlib.rc_context(defaults | _SETTINGS),
                warnings.catch_warnings(action="ignore"),
            ):
                figure, file = Figure(figsize=inches, layout="constrained"), BytesIO()
                paint(figure)
                figure.savefig(file, format=format_, metadata=_UNDATED.get(format_))
        return file.getvalue()

    return Picture(subject, render)


def mark_thresholds(axis: "Axis", values: Iterable[Real], constants: Constants) -> None:
    ordered = sorted(values)
    named = ordered[:: 1 + len(ordered) // _MOST_THRESHOLDS]
    labels = [short_number(value, constants) for value in named]
    axis.set_ticks(list(map(float, named)), labels, color=THRESHOLD_COLOUR)


def import_matplotlib() -> Any:
    """Jupyter sets MPLBACKEND for every program that it starts, and matplotlib will not load where
    that backend is missing. We need none, so it is applied afterwards, if it can be."""
    backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib
    except ImportError:
        raise InputError(
            'this picture needs the plot extra: pip install ".[plot]" in a clone'
        ) from None
    except UnicodeDecodeError:
        raise InputError("matplotlib cannot read your matplotlibrc: save it as UTF-8") from None
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
    return matplotlib
