"""Which boxes are kept apart, and how coarsely the ends of a growing box are rounded."""

from math import ceil, floor, inf, lcm
from typing import Any, NamedTuple

import numpy as np

from oneann.domains.boxes.short_fractions import nearest_short
from oneann.domains.boxes.watched import Watched
from oneann.machines.programs.operations.piecewise import Sum
from oneann.numbers.ends import End, as_end
from oneann.numbers.floats import SMALLEST
from oneann.numbers.real import ZERO, rational
from oneann.support.kernels import Array, Buffer, helper

MOST_SPLIT = 4
"""A box that is wider than a cell in up to this many variables is split at the grid. Otherwise
interval arithmetic would widen it without end. In more variables, the parts would be too many."""
_EXACT_CELLS = 64
"""A discrete variable has a cell for each value, up to this many times the fineness."""


class Precision(NamedTuple):
    fineness: int
    """The cells across the range of a real variable."""
    digits: int
    """A growing end is rounded outwards to about this many significant decimals."""


class Grid(NamedTuple):
    """By variable. Cell i starts at origin + i·width, and the first and last are unbounded."""

    origins: Buffer
    widths: Buffer
    last_cells: Buffer
    quanta: Buffer
    """What ends are rounded to. It grows tenfold whenever an end passes `span` times it."""
    span: int
    patience: int
    """An end that has been rounded this often becomes infinite."""
    slack: Any
    """Relative room beyond a rounded end, so that float errors do not carry it to the next."""
    scale: float
    """That of the short fractions."""
    opening: Any
    """What makes an exact end open; 0 for floats, whose ends are all closed."""


def grid_of(system: Watched, precision: Precision, ranges: Array | None) -> Grid:
    """`ranges` is a box of floats that the variables are expected to fill. It is only a guess."""
    encoding, (fineness, digits) = system.encoding, precision
    denominators = encoding.code.denominators[: len(encoding.variables)].tolist()
    spans = [(0.0, 1.0)] * len(denominators) if ranges is None else ranges.reshape(-1, 2).tolist()
    axes = []
    for denominator, (low, high) in zip(denominators, spans, strict=True):
        values = (high - low) * denominator
        if denominator == 1 if ranges is None else 0 < values <= _EXACT_CELLS * fineness:
            axes.append((low - 0.5 / denominator, 1 / denominator, round(values)))
        elif ranges is None or fineness == 1 or not _can_be_split(low, high, fineness):
            axes.append((0.0, 1.0, 0))
        else:  # the range is a guess, so as many cells again lie on either side
            axes.append((2 * low - high, (high - low) / fineness, 3 * fineness - 1))
    origins, widths, last_cells = zip(*axes, strict=True) if axes else [()] * 3
    number: Any = as_end if encoding.exact else float
    quantum = End(rational(1, 10**30 * _thirds(system))) if encoding.exact else 1e-30
    span = 3 * 10**digits
    return Grid(
        origins=np.array(list(map(number, origins)), encoding.dtype),
        widths=np.array(list(map(number, widths)), encoding.dtype),
        last_cells=np.array(last_cells, np.int64),
        quanta=np.full(len(axes), quantum, encoding.dtype),
        span=span,
        # An end grows tenfold in at most `span` roundings. The cap lets a leak of 0.9999 settle.
        patience=min(5 * span, 1 << 17),
        slack=0 if encoding.exact else 2.0**-32,
        scale=encoding.code.scale,
        opening=End(ZERO, 1) if encoding.exact else 0.0,
    )


def _can_be_split(low: float, high: float, cells: int) -> bool:
    """The lines of a grid become ends of boxes, so none may overflow or lie between 0 and
    SMALLEST. With cells this wide, a line near 0 is a difference of multiples of SMALLEST."""
    return max(-low, high) < 1 / SMALLEST and (high - low) / cells >= SMALLEST * 2**54


def _thirds(system: Watched) -> int:
    """What makes the thresholds decimal. A claim with no margin has a bound at one of them."""
    listed, factor = list(system.encoding.position), 1
    for operand in system.encoding.tested:
        node = system.encoding.program.nodes[listed[operand]]
        if isinstance(node, Sum) and node.constant.is_rational:
            denominator = (node.constant * 10**30).ratio[1]
            factor = both if (both := lcm(factor, denominator)) < 1000 else factor
    return factor


@helper
def cell_of(grid: Grid, variable: int, value: Any) -> int:
    """NaN, the centre of an unbounded interval, is in cell 0."""
    position = (value - grid.origins[variable]) / grid.widths[variable]
    if position >= grid.last_cells[variable]:
        return int(grid.last_cells[variable])
    return floor(position) if position > 0 else 0


@helper
def rounded_up(grid: Grid, variable: int, end: Any, other_end: Any, times: int) -> Any:
    """Round the upper end of a growing interval, so that the growth ends. Bounds and thresholds
    tend to be short decimals, so decimal rounding often loses nothing."""
    if times > grid.patience or not abs(end) < (1 / SMALLEST if grid.slack else inf):
        return inf
    size = max(abs(end), abs(other_end)) if abs(other_end) < inf else abs(end)
    while size > grid.quanta[variable] * grid.span:
        grid.quanta[variable] *= 10
    quantum = grid.quanta[variable]
    point = quantum * ceil((end - abs(end) * grid.slack / 2) / quantum)
    if grid.slack:
        short = nearest_short(grid.scale, point)  # it needs no slack while sums of it are exact
        is_short = end <= short and abs(short - point) <= abs(point) * grid.slack
        point = short if is_short else point + abs(point) * grid.slack
    return max(end, point - grid.opening if point - grid.opening >= end else point)
