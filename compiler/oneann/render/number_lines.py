"""Intervals and points on number lines, as a `tikzpicture` that needs no TikZ library.

Floats only place the drawing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from oneann.numbers.intervals import Cut, Interval
from oneann.numbers.printing import decimal
from oneann.numbers.real import Real
from oneann.render.tex import formula

_WIDTH, _LANE = 11.0, 0.45
"""In centimetres. With the titles, the width fits the text block of LaTeX's `article`."""
_LEAST_LABELLED = 0.35
"""A narrower bar, or a dot nearer to an earlier one, has no room for its label."""
_SHADES = "blue!18", "orange!30", "green!22", "red!18", "violet!20", "yellow!40"

_Places = Sequence[tuple[int, Real]]


class Bar(NamedTuple):
    interval: Interval
    label: str
    shade: int = 0


class NumberLine(NamedTuple):
    """Titles and labels are LaTeX."""

    title: str
    bars: Sequence[Bar]
    dots: Sequence[tuple[Real, str]] = ()
    ticks: Sequence[Real] = ()


def by_control_state(
    bars: Iterable[tuple[int, Bar]], orbit: _Places = (), ticks: _Places = ()
) -> list[NumberLine]:
    """A line for each control state, first those that the orbit visits."""
    by_state = defaultdict(list)
    for state, bar in bars:
        by_state[state].append(bar)
    return [
        NumberLine(
            f"state {state}",
            by_state[state],
            [(y, f"$r_{i}$") for i, (q, y) in enumerate(orbit) if q == state],
            [y for q, y in ticks if q == state],
        )
        for state in dict.fromkeys([*(q for q, _ in orbit), *sorted(by_state)])
    ]


def number_lines(lines: Sequence[NumberLine]) -> str:
    rows, top = [r"\begin{tikzpicture}[font=\scriptsize]"], 0.0
    for line in lines:
        lanes = _lanes(line.bars)
        top -= _LANE * (max(lanes) + 1) + 1.0
        rows += [rf"\begin{{scope}}[yshift={top:.2f}cm]", *_drawn(line, lanes), r"\end{scope}"]
    return "\n".join([*rows, r"\end{tikzpicture}"])


def _lanes(bars: Sequence[Bar]) -> list[int]:
    """Bars that overlap are stacked."""
    lanes = [0] * len(bars)
    ends: list[Cut] = []
    for position in sorted(range(len(bars)), key=lambda i: bars[i].interval):
        lower, upper = bars[position].interval
        lane = next((i for i, end in enumerate(ends) if end <= lower), len(ends))
        lanes[position], ends[lane : lane + 1] = lane, [upper]
    return lanes


def _drawn(line: NumberLine, lanes: list[int]) -> Iterator[str]:
    """Each line shows just the span of its own bars and dots."""
    shown = [*(cut.point for bar in line.bars for cut in bar.interval), *(y for y, _ in line.dots)]
    low, high = min(shown), max(shown)

    def place(value: Real) -> float:
        return _WIDTH * (float((value - low) / (high - low)) if low < high else 0.5)

    yield rf"\draw (0,0) node[left=2mm] {{{line.title}}} -- ({_WIDTH},0);"
    for end in dict.fromkeys([low, high]):
        label = formula(str(end) if end.is_rational and end.bits < 12 else "≈" + decimal(end))
        yield rf"\draw ({place(end):.3f},0) -- +(0,-0.4) node[below] {{${label}$}};"
    for (interval, label, shade), lane in zip(line.bars, lanes, strict=True):
        left, right = (place(cut.point) for cut in interval)
        bottom, fill = 0.1 + _LANE * lane, _SHADES[shade % len(_SHADES)]
        yield (
            rf"\draw[very thin, fill={fill}] ({left:.3f},{bottom:.2f}) rectangle "
            rf"({right:.3f},{bottom + 0.35:.2f}) "
            rf"node[midway] {{{label * (right - left > _LEAST_LABELLED)}}};"
        )
    for x in sorted({round(place(y), 2) for y in line.ticks if low <= y <= high}):
        yield rf"\draw[black!60] ({x:.2f},-0.07) -- +(0,0.14);"
    labelled: list[float] = []
    for value, label in line.dots:
        is_clear = all(abs(place(value) - other) > _LEAST_LABELLED for other in labelled)
        labelled += [place(value)] * is_clear
        yield (
            rf"\fill[red!75!black] ({place(value):.3f},0) circle (1.6pt) "
            f"node[below] {{{label * is_clear}}};"
        )
