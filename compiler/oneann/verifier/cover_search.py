"""Stepping affine forms from the start, until they break the claim or a cover proves it.

No word breaks the claim before the forms may. Where they may, the signs of the compared form's
weights give the worst inputs. Starts and constants with a range are bisected when that fails,
because a product with one has an error that grows with its width.
"""

from collections.abc import Generator, Iterator

import numpy as np

from oneann.domains.affine.cover import LAST_DEPTH, advanced, covered, is_crowded, is_due
from oneann.domains.affine.invariant import AffineInvariant, StoredSets, bisected
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import Stepped, start_of
from oneann.machines.claims.question import Run
from oneann.support.errors import LimitError, quoted
from oneann.support.kernels import Array
from oneann.support.strategies import Turns
from oneann.verifier.affine_question import AffineQuestion, aims, in_floats, worst_run
from oneann.verifier.findings import Finding

_MOST_PARTS = 64
_AFTER_A_WITNESS = 2000
"""Steps for showing that a witness is a shortest. That is all words of some eight bits."""

Path = list[tuple[Array, Array]]
"""By step from the start, the row and the letter that each row came from."""


@in_floats
def by_cover(asked: AffineQuestion, turns: Turns, head_start: int = 0) -> Iterator[Finding | None]:
    """A proof by covers, or a shortest witness. Its first turn may take `head_start` steps."""
    turns.effort = max(turns.effort, min(head_start, turns.steps // 2))
    plan = asked.plan(turns.limits)
    boxes, parts, pending = [plan.start], {}, [0]
    splits: list[tuple[int, int, float]] = []
    whole = np.where(plan.start[1] - plan.start[0] > 1e-9 * abs(plan.start[1]), 1, np.inf)
    whole *= plan.start[1] - plan.start[0]
    while pending:
        piece = pending.pop()
        can_split = np.isfinite(whole).any() and len(boxes) < _MOST_PARTS
        part = yield from _settled(asked, plan, boxes[piece], not splits, turns)
        if isinstance(part, StoredSets):
            parts[piece] = part
            continue
        if asked.known.best or not can_split:
            yield None
            if part is not None:
                raise LimitError(f"the bounds on {quoted(plan.name(part))} kept growing")
            return
        low, high = boxes[piece]
        variable = int(np.nan_to_num((high - low) / whole).argmax())
        splits.append((piece, variable, float(low[variable] + high[variable]) / 2))
        pending += [piece, len(boxes)]
        boxes = bisected(plan.start, splits)
    yield asked.proof(AffineInvariant([parts[i] for i in range(len(boxes))], tuple(splits)))


def _settled(
    asked: AffineQuestion, plan: Plan, box: Array, is_whole: bool, turns: Turns
) -> Generator[None, None, StoredSets | int | None]:
    """The proof for the starts in one box. Otherwise a variable that grew, if that was why."""
    known, (sets, parameters) = asked.known, start_of(plan, box)
    path: Path = []
    growing = None
    for time in range(1, LAST_DEPTH + 1):
        known.hurry(turns, _AFTER_A_WITNESS)
        stepped = advanced(plan, sets, parameters, turns)
        if stepped.breaks:
            for run in _worst_runs(plan, path, stepped):
                if time >= known.best_length or asked.offer(run, "by affine forms", turns):
                    break
            return growing
        sets = stepped.sets
        path.append((stepped.sources, stepped.letters))
        known.clear(time if is_whole else 0)
        if not known.best and is_due(sets, time):
            for attempt in covered(plan, sets, parameters, time, turns):
                if attempt and attempt.part:
                    return attempt.part
                growing = attempt.growing if attempt else growing
                if turns.is_over:
                    yield None
        if is_crowded(sets) or known.best_is_shortest:
            break
        if turns.is_over:
            yield None
    return growing


def _worst_runs(plan: Plan, path: Path, last: Stepped) -> Iterator[Run]:
    for sources, letters, mode, condition, directions in last.breaks:
        for direction, sign in aims(plan.pieces.modes[mode], condition):
            ends = directions.high if sign > 0 else -directions.low
            row = int(ends[direction].argmax())
            weights = directions.terms[direction, row]
            yield run_along(plan, path, sources[row], letters[row], sign, weights)


def run_along(plan: Plan, path: Path, source: int, letter: int, sign: int, terms: Array) -> Run:
    """The run that takes a form furthest. The form is of one more step, from a row of the last."""
    fixed, ranged, word = len(plan.start[0]) - plan.size, len(plan.inputs.rest), [int(letter)]
    for sources, letters in reversed(path):
        word.append(int(letters[source]))
        source = sources[source]
    inputs = terms[1 + fixed : 1 + fixed + ranged * len(word)].reshape(len(word), ranged)
    start = np.concatenate([np.zeros(plan.size), terms[1 : 1 + fixed]])
    return worst_run(plan, sign, start, inputs[::-1], word[::-1])
