"""For each signal, bounds that are proved and values that are reached.

A signal that is linear in the inputs gets both from its impulse response. The others get the meet
of what boxes and covers prove, and the extremes of a cloud of points, which are replayed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from math import inf, isfinite
from typing import Any

import numpy as np

from oneann.domains.affine.cloud import clouds
from oneann.domains.affine.cover import signal_ends
from oneann.domains.boxes.reaching import Goal, Reached
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.watched import watched_of
from oneann.machines.claims.monitor import no_claim
from oneann.machines.claims.question import Run, replayed
from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.execution import Execution
from oneann.machines.programs.program import Letter, Program, Range, Reader
from oneann.numbers.real import ONE, ZERO, Real, binary_value, rational
from oneann.support.errors import LimitError, quoted
from oneann.support.kernels import Array
from oneann.support.limits import Budget, Limits
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.findings import Known
from oneann.verifier.impulse_search import reaches
from oneann.verifier.spans import BOUND_DIGITS, Bounds, rounded

_SHARE = 16
"""Bounds are never final, so each method gets only this fraction of the budget."""
_TIGHT = 1e-7
"""Of an impulse response's tail, beside its sum. That is past the last digit that is shown."""

_DOUBT = rational(1, 2**62)

_Ends = dict[str, list[Any]]
"""By signal, a low and a high `Real`, or an infinite float."""


def bounds(program: Program, limits: Limits) -> Bounds:
    program.check_unconditional()
    budget, share = Budget(limits, "bounding the signals"), limits.max_steps // _SHARE
    proved, reached = _evident(program), {name: [inf, -inf] for name in program.signals}
    for letter in _outer_letters(program):  # whatever the budget, so that something is reached
        _replay(program, Run([letter]), reached)
    causes: dict[str, str] = {}
    with np.errstate(all="ignore"):
        others = _not_linear(program, list(program.signals), proved, reached, causes, budget)
        # Boxes give 1 where floats give 1.000001, and for that the coarsest are enough.
        with budget.share(share) as part:
            for hull in islice(_hulls(program, part), None if others else 2):
                _meet(proved, list(program.signals), hull)
        asked = _asking_for(program, others)
        with budget.share(share) as part:
            for ends, variable in signal_ends(asked.plan(limits), part) if others else ():
                _meet(proved, others, _exact(ends))
                if variable is not None:
                    cause = (
                        f"the bounds on {quoted(asked.plan(limits).name(variable))} kept growing"
                    )
                    causes = dict.fromkeys(others, cause) | causes
        with budget.share(2 * share) as part:
            for run in _extreme_runs(asked, part) if others else ():
                _replay(program, run, reached)
    for name, start, _ in program.variables:
        for span in (proved[name], reached[name]) if name in proved else ():
            _reach(span, *(start if isinstance(start, Range) else (start, start)))
    return rounded(proved, reached, causes)


def _asking_for(program: Program, names: Sequence[str]) -> AffineQuestion:
    nodes = [program.signals[name] for name in names]
    return AffineQuestion(replayed(program, no_claim()), Known(), nodes)


def _not_linear(
    program: Program,
    names: list[str],
    proved: _Ends,
    reached: _Ends,
    causes: dict[str, str],
    budget: Budget,
) -> list[str]:
    """Bound the signals that are linear, and give the others. If they fail together, each half is
    tried alone, since it may need fewer variables."""
    is_linear = is_done = False
    with budget.share(budget.left // 4) as share:
        try:
            for _, reach in reaches(_asking_for(program, names), share):
                is_linear, ends = True, [reach.low.min(axis=0), reach.high.max(axis=0)]
                _meet(proved, names, _exact(np.array(ends)))
                for name, pair in zip(names, _exact(np.array(reach.attained())), strict=True):
                    if all(isinstance(end, Real) for end in pair):
                        _reach(reached[name], *pair)
                if is_done := reach.is_tight(_TIGHT):
                    break
        except LimitError as error:
            causes |= dict.fromkeys(names * (len(names) == 1), error.cause)
    if is_done or len(names) < 2 or budget.left < budget.steps // 2:
        return [] if is_done or (is_linear and len(names) == 1) else names
    halves = names[: len(names) // 2], names[len(names) // 2 :]
    return [
        x for half in halves for x in _not_linear(program, half, proved, reached, causes, budget)
    ]


def _evident(program: Program) -> _Ends:
    """The bounds that need no search: those of bits and of inputs."""
    bits, found = bits_among(program, program.signals.values()), _Ends()
    for name, position in program.signals.items():
        if isinstance(node := program.nodes[position], Reader):
            found[name] = list(program.range_of(node))
        else:
            found[name] = [ZERO, ONE] if position in bits else [-inf, inf]
    return found


def _outer_letters(program: Program) -> tuple[Letter, Letter]:
    """With every input at its first value, and at its last."""
    ends = [d if isinstance(d, Range) else (0, len(d) - 1) for _, d in program.inputs]
    return tuple(first for first, _ in ends), tuple(last for _, last in ends)


def _exact(ends: Array) -> list[list[Any]]:
    """From the lower ends and the upper ends, in floats."""
    return [
        [binary_value(x) if isfinite(x) else far for x, far in zip(pair, (-inf, inf), strict=True)]
        for pair in ends.T.tolist()
    ]


def _meet(proved: _Ends, names: Sequence[str], found: Sequence[Sequence[Any]]) -> None:
    for name, (low, high) in zip(names, found, strict=True):
        proved[name] = [max(proved[name][0], low), min(proved[name][1], high)]


def _reach(ends: list[Any], low: Any, high: Any) -> None:
    ends[:] = min(ends[0], low), max(ends[1], high)


def _replay(program: Program, run: Run, reached: _Ends) -> None:
    """A long value is only known to 64 bits, so it counts as a little less extreme."""
    with suppress(LimitError):
        steps = Execution(program, run.start(program)).run(run.letters, [*program.signals.values()])
        for name, values in zip(program.signals, zip(*steps, strict=True), strict=True):
            low, high = min(values), max(values)
            down, up = (abs(x) * _DOUBT * (x.bits > 64) for x in (low, high))
            _reach(reached[name], low + down, high - up)


def _hulls(program: Program, budget: Budget) -> Iterator[list[list[Any]]]:
    """By signal, from ever finer boxes, until all is bounded and two in a row gain nothing."""
    system = watched_of(program, no_claim(), program.signals.values())
    exact = watched_of(program, no_claim(), system.encoding.position, exact=True)
    nodes = [system.encoding.position[node] for node in program.signals.values()]
    refinement, earlier, idle = Refinement(system, budget), None, 0

    def points(hull: Array) -> list[list[Any]]:
        ends = (map(system.encoding.exact_end, pair) for pair in hull[nodes].tolist())
        return [[getattr(end, "point", end) for end in pair] for pair in ends]

    precisions = refinement.precisions()
    first = next(precisions)
    for precision in chain([first], (p._replace(digits=BOUND_DIGITS) for p in precisions)):
        reached = refinement.reached(precision, budget, Goal(edges_if_safe=True))
        yield points(hull := _hull(reached))
        is_same = earlier is not None and np.allclose(hull, earlier, 1e-6, 0)
        idle = idle + 1 if is_same else 0
        if not idle and exact.steps(reached.work) < budget.left // 2:  # they make 1 of 1.000000002
            yield points(
                _hull(refinement.reached(precision, budget, Goal(edges_if_safe=True), exact))
            )
        if idle >= 2 and np.isfinite(hull).all():
            return
        earlier = hull


def _hull(reached: Reached) -> Array:
    frames = reached.edges.frames.reshape(-1, len(reached.system.encoding.position), 2)
    return np.stack([frames[:, :, 0].min(axis=0), frames[:, :, 1].max(axis=0)], axis=1)


def _extreme_runs(asked: AffineQuestion, budget: Budget) -> Iterator[Run]:
    """For each signal, the runs that went lowest and highest in any cloud."""
    best: dict[int, tuple[float, Run]] = {}
    with budget.share(budget.left // 2) as share:
        for cloud, search in clouds(asked.plan(budget.limits), share):
            try:
                for _ in search:
                    pass
            finally:
                for key, (value, word) in enumerate(cloud.extremes()):
                    if key not in best or value > best[key][0]:
                        best[key] = value, cloud.samples.run(*word)
    for _, run in best.values():
        budget.spend(len(run.letters) * (1 + len(asked.original.program.nodes) // 8))
        yield run
