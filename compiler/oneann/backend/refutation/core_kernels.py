"""Pulls every point of a cell back into the core, by a word that may differ from point to point.

A *path* is a word of n letters. It takes y at its control state to wⁿ·y + shift, and is used for
the span of points that its branches lead to. Sweep the cell from the left. Where a path pulls the
point back into the core, skip all that it does so for. Where none does, there is a *hole*, up to
where one might: sweep that with the paths of one more letter, and then return to the shorter ones.

Values are in the units of a fine cover. The arithmetic is in floats, and proves nothing.
"""

from typing import NamedTuple

from oneann.middle.fine_intervals import UNITS
from oneann.support.kernels import SLICE, Buffer, helper, kernel

_INWARDS = 3
"""What the checker takes off each end of an image, and a unit for rounding otherwise than it."""


class Steps(NamedTuple):
    """The branches as columns, in the order of their targets."""

    slope: float
    margin: float
    """More than a path's image loses to rounding at each end."""
    starts: Buffer
    """By control state, the first branch that leads to it."""
    sources: Buffer
    firsts: Buffer
    lasts: Buffer
    offsets: Buffer


class Core(NamedTuple):
    """The cells that are still kept. Cell i at control state q is entry q·cells + i."""

    cells: int
    is_kept: Buffer
    has_failed: Buffer
    """Set by the sweep. A cell that fails is dropped after the round, so that the runs hold."""
    run_starts: Buffer
    """By cell, where the run of cells begins that are all kept, or all dropped."""
    run_ends: Buffer


class Paths(NamedTuple):
    """A stack, with the paths of each length above those of the last."""

    states: Buffer
    parents: Buffer
    branches: Buffer
    """By path, the branch of its first letter. Its parent is the rest of its word."""
    shifts: Buffer
    lows: Buffer
    highs: Buffer
    tops: Buffer
    """By length, where its paths end."""
    hole_ends: Buffer
    """By length, the end of what its paths sweep."""
    factors: Buffer
    """By length, wⁿ."""


@kernel(cost=lambda cells, *_: 100 * len(cells))
def sweep_cells(
    cells: Buffer, steps: Steps, core: Core, paths: Paths, log: Buffer, effort: int, ways: bool
) -> tuple[int, int, int]:
    """Sweep a slice of the cells, and mark those that fail or take more than the effort.

    The log gets a cell, a control state and two ends for each interval of the core that the cell is
    pulled back to, and with `ways` for those on the way too. Returns how many cells were swept, how
    much of the log is used, and the work.
    """
    done, used, work = 0, 0, 0
    while done < len(cells) and work < SLICE and 2 * used < len(log):
        cell, begun, spent = cells[done], used, 0
        width = UNITS // core.cells
        point, length = float(cell % core.cells * width), 0
        paths.states[0], paths.shifts[0], paths.tops[0] = cell // core.cells, 0.0, 1
        paths.lows[0], paths.highs[0] = point, point + width
        paths.hole_ends[0] = end = reach = point + width
        best = -1
        while point < end:
            if best >= 0:
                used = _record(steps, paths, best, length, point, reach, cell, ways, log, used)
                point = reach
                while length and point >= paths.hole_ends[length]:
                    length -= 1
            elif reach > point and _lengthen(steps, paths, length, point, reach):
                length += 1
            else:
                break
            if point >= end or spent > effort or used + 4 * length > len(log):
                break
            best, reach = _farthest(steps, core, paths, length, point)
            spent += 1 + paths.tops[length] - paths.tops[length - 1]
        if point < end:
            core.has_failed[cell], used = True, begun
        done, work = done + 1, work + spent + 1
    return done, used, work


@helper
def _lengthen(steps: Steps, paths: Paths, length: int, low: float, high: float) -> bool:
    """Push the paths of one more letter that meet this hole. False if that goes too deep."""
    if length + 1 == len(paths.factors):
        return False
    factor, longer = paths.factors[length], paths.factors[length + 1]
    top = paths.tops[length]
    for path in range(paths.tops[length - 1] if length else 0, paths.tops[length]):
        least, most = max(low, paths.lows[path]), min(high, paths.highs[path])
        state = paths.states[path]
        for branch in range(steps.starts[state], steps.starts[state + 1]):
            shift = paths.shifts[path] + factor * steps.offsets[branch]
            a, b = longer * steps.firsts[branch], longer * steps.lasts[branch]
            start = max(least, shift + min(a, b) + steps.margin)
            end = min(most, shift + max(a, b) - steps.margin)
            if start < end and top < len(paths.states):
                paths.states[top], paths.shifts[top] = steps.sources[branch], shift
                paths.parents[top], paths.branches[top] = path, branch
                paths.lows[top], paths.highs[top] = start, end
                top += 1
    paths.tops[length + 1], paths.hole_ends[length + 1] = top, high
    return True


@helper
def _farthest(
    steps: Steps, core: Core, paths: Paths, length: int, point: float
) -> tuple[int, float]:
    """The path that pulls most of what follows the point into the core, and up to where. If there
    is none, −1 and the end of the hole, which is the point itself if no path leads there."""
    factor, margin, width = paths.factors[length], steps.margin, UNITS // core.cells
    best, reach, hole_end, is_led_to = -1, point, paths.hole_ends[length], False
    for path in range(paths.tops[length - 1], paths.tops[length]):
        if paths.lows[path] > point:
            hole_end = min(hole_end, paths.lows[path])
        elif paths.highs[path] > point:
            is_led_to, shift = True, paths.shifts[path]
            # Past the margin, so that what is left of the run is never empty.
            position = int((point + 1.5 * margin - shift) / (factor * width))
            cell = paths.states[path] * core.cells + min(max(position, 0), core.cells - 1)
            a, b = factor * core.run_starts[cell], factor * core.run_ends[cell]
            start, end = shift + min(a, b), shift + max(a, b)
            if not core.is_kept[cell]:
                hole_end = min(hole_end, end + margin)
            elif start + margin > point:
                hole_end = min(hole_end, start + margin)
            elif min(end - margin, paths.highs[path]) > reach:
                best, reach = path, min(end - margin, paths.highs[path])
    return best, hole_end if best < 0 and is_led_to else reach


@helper
def _record(
    steps: Steps,
    paths: Paths,
    path: int,
    length: int,
    start: float,
    end: float,
    cell: int,
    ways: bool,
    log: Buffer,
    used: int,
) -> int:
    """Log the pull-back of the points from `start` to `end`, and with `ways` its images along the
    path, rounded inwards. Returns how much of the log is used."""
    shift, factor, slack = paths.shifts[path], paths.factors[length], 0.75 * steps.margin
    a, b = (start - slack - shift) / factor, (end + slack - shift) / factor
    low, high = round(min(a, b)), round(max(a, b))
    for _ in range(length if ways else 1):
        log[used], log[used + 1], log[used + 2], log[used + 3] = cell, paths.states[path], low, high
        a, b = steps.slope * low, steps.slope * high
        offset = steps.offsets[paths.branches[path]]
        low, high = round(min(a, b)) + offset + _INWARDS, round(max(a, b)) + offset - _INWARDS
        path, used = paths.parents[path], used + 4
    return used
