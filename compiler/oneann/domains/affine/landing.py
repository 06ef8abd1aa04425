"""A proof for steps that branch for ever, as a trained network does: boxes that land in boxes.

A box is stepped as affine forms, by every word, until each row lies in one box. A row that does not
is landed once it has shrunk, or has had some steps: the nearest box grows, or a new one is made.
Where the runs from a box may break the claim or find no room, that box is deleted, and narrower
ones take its place. Only the boxes that changed, or landed in a deleted one, are run again.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oneann.domains.affine.cloud import Points
from oneann.domains.affine.cover import start_of
from oneann.domains.affine.forms import of_box
from oneann.domains.affine.invariant import AffineInvariant, Part, Stored
from oneann.domains.affine.landing_boxes import Boxes, width
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import Sets, step, with_fewer_symbols
from oneann.support.limits import Budget

_START = -1
_SYMBOLS_A_VARIABLE = 2
_BATCH = 16
"""Boxes that are run together."""
_SHRUNK, _PATIENCE = 0.5, 4
"""A row lands when it is this narrow beside the nearest box, or has had so many steps."""
_MOST_DEPTH, _MOST_ROWS = 40, 128
"""Of the runs from one box. Depth is cheap where only one word is slow."""
_FINEST = 1e-6


class _Runs(NamedTuple):
    """From one box."""

    targets: set[int]
    depth: int


def landed(plan: Plan, points: Points, budget: Budget) -> Iterator[AffineInvariant | None]:
    """It yields None after each step, and ends with no invariant if no box is narrow enough."""
    is_finite = np.isfinite(points.values).all(axis=0)
    boxes = Boxes(points.values[: plan.size, is_finite].T, points.states[is_finite], budget)
    done: dict[int, _Runs] = {}
    while True:
        needed = _reached(done, budget)
        if not (batch := [box for box in needed if box not in done][:_BATCH]):
            break
        runs = [_Runs(set(), 0) for _ in batch]
        sets, parameters = start_of(plan, plan.start)
        if batch != [_START]:
            forms = of_box(*boxes.true_ends[:, batch].transpose(0, 2, 1))
            terms = np.pad(forms.terms, ((0, 0), (0, 0), (0, sets.named - 1)))
            sets = Sets(forms._replace(terms=terms), sets.named, boxes.states[batch])
        sources, has_failed, landing = np.arange(len(batch)), np.zeros(len(batch), np.bool_), []
        for depth in range(1, _MOST_DEPTH + 1):
            sets = with_fewer_symbols(sets, _SYMBOLS_A_VARIABLE * plan.size)
            stepped = step(plan, sets, parameters, budget)
            for each in stepped.breaks:
                has_failed[sources[each.sources]] = True
            for source in set(sources.tolist()):
                runs[source] = runs[source]._replace(depth=depth)
            sets, sources = stepped.sets, sources[stepped.sources]
            true_ends = np.array([sets.forms.low.T, sets.forms.high.T])
            nearest = boxes.nearest(ends := np.arcsinh(true_ends), sets.states)
            is_held = boxes.holding(nearest, true_ends)
            for source, box in zip(
                sources[is_held].tolist(), nearest[is_held].tolist(), strict=True
            ):
                runs[source].targets.add(box)
            is_due = (width(ends) <= _SHRUNK * width(boxes.ends[:, nearest])) | (depth >= _PATIENCE)
            lands = ~is_held & is_due & boxes.have_room(nearest, ends)
            landing += [
                (sources[i], true_ends[:, i], sets.states[i]) for i in np.flatnonzero(lands)
            ]
            goes_on = ~is_held & ~lands
            most = _MOST_ROWS if depth < _MOST_DEPTH else 0
            has_failed |= np.bincount(sources[goes_on], minlength=len(batch)) > most
            goes_on &= ~has_failed[sources]
            yield None
            if not goes_on.any():
                break
            sets, sources = sets.rows(goes_on), sources[goes_on]
        done.update(zip(batch, runs, strict=True))
        for box in np.array(batch)[has_failed].tolist():
            if box == _START or not boxes.refine(box) > _FINEST:
                return
            done = {i: own for i, own in done.items() if i != box and box not in own.targets}
        landing.sort(key=lambda each: -width(np.arcsinh(each[1])))
        for source, true_ends, state in landing:
            if not has_failed[source]:
                box, has_changed = boxes.land(true_ends, int(state))
                runs[source].targets.add(box)
                if has_changed:
                    done.pop(box, None)
    columns = np.zeros((plan.size, 0))
    low, high = boxes.true_ends
    stored = [Stored(int(boxes.states[i]), low[i], high[i], columns) for i in needed[1:]]
    yield AffineInvariant([Part(stored, max(done[box].depth for box in needed))])


def _reached(done: dict[int, _Runs], budget: Budget) -> list[int]:
    """The start, and the boxes that it is known to lead to, nearest first."""
    order, seen = [_START], {_START}
    for box in order:
        new = sorted(done[box].targets - seen) if box in done else []
        order += new
        seen.update(new)
    budget.spend(len(order) // 2)
    return order
