"""A proof for steps that branch for ever, as a trained network does: boxes that land in boxes.

A box is stepped as affine forms, by every word, until each row lies in one box. A row that does not
is *landed* once it has shrunk or has had some steps: the nearest box grows, or it gets its own.
The search starts with one box for each state of the monitor. Where the runs from a box may break
the claim, or stay too wide to land, that box is bisected, or gives way to narrower ones. Only what
changed, or landed in a deleted box, is run again, and only if the start leads to it.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from oneann.domains.affine.cloud import Points
from oneann.domains.affine.cover import start_of
from oneann.domains.affine.forms import Forms, joined, of_box
from oneann.domains.affine.invariant import AffineInvariant, Part, Stored
from oneann.domains.affine.landing_boxes import Boxes
from oneann.domains.affine.landing_scale import scale_of, width
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import Sets, step, with_fewer_symbols
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_SYMBOLS_A_VARIABLE = 2
"""Unnamed ones. Twice as many proved no more networks."""
_SHRUNK, _PATIENCE = 0.5, 4
"""A row lands when it is this narrow beside the nearest box, or has had so many steps."""
_MOST_DEPTH, _MOST_ROWS = 100, 500
"""Of the runs from one piece. Depth is cheap where only one word is slow."""
_BATCH, _NUMBERS_A_CALL = 16, 500_000
"""The pieces that are run together, and the terms in one step: more would not stay in the cache."""
_FINEST = 1e-6
"""A limit on the width below this means that the claim is false, or all but."""

_Piece: TypeAlias = tuple[int, int]
"""A box, and one of its pieces."""
_START = (-1, 0)


@dataclass
class _Runs:
    """From one piece."""

    targets: set[int] = field(default_factory=set)
    """The boxes that hold its rows."""
    depth: int = 0
    has_failed: bool = False
    unheld: list[tuple[Array, int]] = field(default_factory=list)
    """The ends and the state of each row that is still to be landed."""


def landed(plan: Plan, points: Points, budget: Budget) -> Iterator[AffineInvariant | None]:
    """`points` are reachable, or nearly. It yields None after each step, and may give up."""
    points = points.rows(np.flatnonzero(np.isfinite(points.values).all(axis=0)))
    boxes = Boxes(points, scale_of(plan, points, budget), budget)
    done: dict[_Piece, _Runs] = {}  # all the rows of each are in its targets, as these are now
    while True:
        needed = _needed(boxes, done, budget)
        if not (batch := [piece for piece in needed if piece not in done][:_BATCH]):
            break
        runs = dict(zip(batch, (yield from _run(plan, boxes, batch, budget)), strict=True))
        done |= {piece: own for piece, own in runs.items() if not own.has_failed}
        for box, piece in (piece for piece, own in runs.items() if own.has_failed):
            if (box, piece) == _START:
                return
            if not boxes.is_deleted(box) and not boxes.bisect(box, piece):
                if not boxes.replace(box) > _FINEST:
                    return
                done = {at: x for at, x in done.items() if box != at[0] and box not in x.targets}
        _land(boxes, [runs[piece] for piece in batch if piece in done], done)
    (low, high), columns = boxes.true_ends, np.zeros((plan.size, 0))
    sets = [
        Stored(int(boxes.states[box]), low[box], high[box], columns, tuple(boxes.splits[box]))
        for box, piece in needed[1:]
        if piece == 0
    ]
    yield AffineInvariant([Part(sets, max(done[piece].depth for piece in needed))])


def _needed(boxes: Boxes, done: dict[_Piece, _Runs], budget: Budget) -> list[_Piece]:
    """The start, and the pieces of each box that it is known to lead to, nearest first."""
    pieces, seen = [_START], set[int]()
    for piece in pieces:
        for box in sorted(done[piece].targets - seen) if piece in done else ():
            seen.add(box)
            pieces += [(box, number) for number in range(1 + len(boxes.splits[box]))]
    budget.spend(len(pieces) // 2)
    return pieces


def _land(boxes: Boxes, runs: list[_Runs], done: dict[_Piece, _Runs]) -> None:
    """A piece that grows by it is no longer done."""
    if not (rows := [(own, *row) for own in runs for row in own.unheld]):
        return
    owners, ends, states = zip(*rows, strict=True)
    homes, former = boxes.land(np.stack(ends, axis=1), np.array(states))
    for own, home in zip(owners, homes, strict=True):
        own.targets.add(home)
        own.unheld = []
    for box, pieces in former.items():
        for number, (old, new) in enumerate(zip(pieces, boxes.pieces(box), strict=True)):
            if (old != new).any():
                done.pop((box, number), None)


def _run(
    plan: Plan, boxes: Boxes, batch: list[_Piece], budget: Budget
) -> Generator[None, None, list[_Runs]]:
    sets, parameters = start_of(plan, plan.start)
    if batch != [_START]:  # nothing else is needed until the start is done
        forms = of_box(*np.stack([boxes.pieces(box)[piece] for box, piece in batch], axis=2))
        terms = np.pad(forms.terms, ((0, 0), (0, 0), (0, sets.named - 1)))
        sets = Sets(forms._replace(terms=terms), sets.named, boxes.states[[b for b, _ in batch]])
    runs, origins = [_Runs() for _ in batch], np.arange(len(batch))
    has_failed = np.zeros(len(batch), np.bool_)
    for depth in range(1, _MOST_DEPTH + 1):
        for origin in set(origins.tolist()):
            runs[origin].depth = depth
        sets, sources, broken = yield from _stepped(plan, sets, parameters, budget)
        has_failed[origins[broken]], origins = True, origins[sources]
        true_ends = np.array([sets.forms.low.T, sets.forms.high.T])
        nearest = boxes.nearest(ends := boxes.scale.scaled(true_ends), sets.states)
        is_held = boxes.holding(nearest, true_ends)
        for origin, box in zip(origins[is_held].tolist(), nearest[is_held].tolist(), strict=True):
            runs[origin].targets.add(box)
        is_due = (width(ends) <= _SHRUNK * width(boxes.ends[:, nearest])) | (depth >= _PATIENCE)
        lands = ~is_held & is_due & boxes.have_room(nearest, ends)
        for row in np.flatnonzero(lands).tolist():
            runs[origins[row]].unheld.append((true_ends[:, row], sets.states[row]))
        goes_on = ~is_held & ~lands
        most = _MOST_ROWS if depth < _MOST_DEPTH else 0
        has_failed |= np.bincount(origins[goes_on], minlength=len(batch)) > most
        goes_on &= ~has_failed[origins]
        budget.spend(20 + ends.size // 200)
        if not goes_on.any():
            break
        sets, origins = sets.rows(goes_on), origins[goes_on]
    for origin in np.flatnonzero(has_failed).tolist():
        runs[origin].has_failed = True
    return runs


def _stepped(
    plan: Plan, sets: Sets, parameters: Forms, budget: Budget
) -> Generator[None, None, tuple[Sets, Array, list[int]]]:
    """The next rows, the row that each came from, and the rows that may break the claim."""
    symbols = sets.named + 2 * _SYMBOLS_A_VARIABLE * plan.size
    count = 1 + _NUMBERS_A_CALL // (plan.atoms * symbols * plan.letters.shape[1])
    parts, sources, broken = [], [], []
    for first in range(0, len(sets.states), count):
        some = sets.rows(slice(first, first + count))
        some = with_fewer_symbols(some, _SYMBOLS_A_VARIABLE * plan.size)
        stepped = step(plan, some, parameters, budget)
        parts.append(stepped.sets)
        sources.append(first + stepped.sources)
        broken += [first + row for each in stepped.breaks for row in each.sources.tolist()]
        yield None
    forms, named, states = zip(*parts, strict=True)
    return Sets(joined(forms), max(named), np.concatenate(states)), np.concatenate(sources), broken
