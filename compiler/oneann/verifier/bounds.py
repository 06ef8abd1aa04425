"""For each signal, bounds that are proved and values that are reached.

A signal that is linear in the inputs gets both from its impulse response, and whole numbers do from
a list of their states, if that is short. The others get the meet of what boxes and covers prove,
and the extremes of a cloud of points, which are replayed.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, takewhile
from math import ceil, floor, inf, isfinite
from typing import Any

import numpy as np

from oneann.domains.affine.cloud import clouds
from oneann.domains.affine.cover import bounding_covers
from oneann.domains.affine.impulse import Reach
from oneann.domains.affine.invariant import AffineInvariant, Impulse
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.set_steps import Stepped
from oneann.domains.boxes.reaching import Goal, Reached
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.watched import watched_of
from oneann.domains.finite.exact_batches import WholeSteps, steps_of
from oneann.domains.finite.state_graph import StateGraph
from oneann.machines.claims.monitor import ALWAYS
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.execution import Execution
from oneann.machines.programs.program import Letter, Program, Range, Reader
from oneann.numbers.real import ONE, ZERO, Real, binary_value, rational
from oneann.support.errors import LimitError, quoted
from oneann.support.kernels import Array
from oneann.support.limits import Budget, Limits
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.cover_search import Path, run_along
from oneann.verifier.findings import NEVER_REACHED, Finding, Known
from oneann.verifier.impulse_search import reaches
from oneann.verifier.spans import BOUND_DIGITS, Bounds, SignalEnds, rounded
from oneann.verifier.state_listing import as_boxes

_SHARE = 16
"""Bounds are never final, so each method gets only this fraction of the budget."""
_TIGHT = 1e-7
"""Beside a signal's size, this is past the last digit that is shown. An impulse response is
followed until its tail is so small, and a bound gets as much room for the checker's rounding."""
_FEW_VARIABLES = 2
"""Boxes seldom bound a linear step in more, and would have their kernels compiled for nothing."""
_DOUBT = rational(1, 2**62)

_Ends = dict[str, list[Any]]
"""By signal, a low and a high `Real`, or an infinite float."""
_Roundings = Sequence[Callable[[Any], int]]


def bounds(question: Question, limits: Limits) -> Bounds:
    """The question's monitor has one move, on each step that counts, and it never breaks."""
    budget, share = Budget(limits, "bounding the signals"), limits.max_steps // _SHARE
    found, names = _BoundSearch(question, limits), list(question.program.signals)
    for letter in _outer_letters(question.program):  # so that something is reached on any budget
        found.replay(Run([letter]))
    with np.errstate(all="ignore"):
        others = found.by_impulse_responses(names, budget)
        with budget.share(2 * share) as part:
            others = [] if others and found.by_listing(part) else others
        with budget.share(share) as part:
            # Boxes give 1 where floats give 1.000001, and for that the coarsest are enough.
            grids = None if others else 2 * (len(question.program.variables) <= _FEW_VARIABLES)
            for boxes, hull in islice(_hulls(question, part), grids):
                found.meet(names, hull, Finding(None, NEVER_REACHED, boxes), is_boxed=True)
        if others:
            asked = found.asking_for(others)
            with budget.share(share) as part:
                found.by_covers(asked, others, part)
            with budget.share(2 * share) as part:
                for run in chain(_extreme_runs(asked, part), found.runs_to_the_peaks()):
                    part.spend(len(run.letters) * (1 + len(question.program.nodes) // 8))
                    found.replay(run)
    for name, grain in found.grains.items():
        found.reached[name] = _to_multiples(found.reached[name], grain, (floor, ceil))
    for name, start, _ in question.program.variables:
        for ends in (found.proved, found.reached) if name in names else ():
            _reach(ends[name], *(start if isinstance(start, Range) else (start, start)))
    return rounded(found.proved, found.reached, found.causes, found.enclosures)


class _BoundSearch:
    def __init__(self, question: Question, limits: Limits) -> None:
        self._question, self._limits, names = question, limits, question.program.signals
        self._assumed = question.monitor.bits
        self.proved, self.enclosures = _evident(question.program), list[SignalEnds]()
        self.reached = {name: [inf, -inf] for name in names}
        grains = denominators(question.program)
        self.grains = {name: grains[node] for name, node in names.items()}
        self.causes: dict[str, str] = {}
        """Why a signal may be unbounded."""
        self.peaks: dict[tuple[str, int], tuple[float, Callable[[], Run] | None]] = {
            (name, sign): (-inf, None) for name in names for sign in (-1, 1)
        }
        """By signal and sign, how far its affine forms have gone, and what gives their run."""

    def meet(
        self, names: list[str], ends: list[list[Any]], finding: Finding, is_boxed: bool = False
    ) -> None:
        ends = list(map(_to_multiples, ends, map(self.grains.__getitem__, names)))
        self.enclosures.append(SignalEnds(dict(zip(names, ends, strict=True)), finding, is_boxed))
        for name, (low, high) in zip(names, ends, strict=True):
            self.proved[name] = [max(self.proved[name][0], low), min(self.proved[name][1], high)]

    def asking_for(self, names: Sequence[str]) -> AffineQuestion:
        nodes = [self._question.program.signals[name] for name in names]
        return AffineQuestion(self._question, Known(), nodes)

    def by_impulse_responses(self, names: list[str], budget: Budget) -> list[str]:
        """Gives the signals that need another method. If some fail together, each half is tried
        alone, since it may need fewer variables."""
        is_linear = is_done = False
        with budget.share(budget.left // 4) as share:
            try:
                for _, reach in reaches(asked := self.asking_for(names), share):
                    is_linear = True
                    if is_done := self._take(asked, names, reach):
                        break
            except LimitError as error:
                self.causes |= {names[0]: error.cause} if len(names) == 1 else {}
        if is_done or (is_linear and len(names) == 1):
            return names if self._assumed else []
        if len(names) < 2 or budget.left < budget.steps // 2:
            return names
        halves = names[: len(names) // 2], names[len(names) // 2 :]
        return [name for half in halves for name in self.by_impulse_responses(half, budget)]

    def _take(self, asked: AffineQuestion, names: list[str], reach: Reach) -> bool:
        """Whether it is as tight as is shown. Its runs do not heed an assumption."""
        own = slice(-len(names), None)  # the forms that the assumption compares come first
        ends = np.array([reach.low.min(axis=0), reach.high.max(axis=0)])
        self.meet(names, _outwards(ends[:, own]), asked.proof(Impulse(len(reach.low) - 1)))
        for name, *pair in zip(names, *np.array(reach.attained())[:, own], strict=True):
            if not self._assumed and all(map(isfinite, pair)):
                _reach(self.reached[name], *map(binary_value, pair))
        return reach.is_tight(_TIGHT)

    def by_listing(self, budget: Budget) -> bool:
        """Whether every signal now has its exact extremes. The list heeds no assumption."""
        program, monitor, _ = self._question
        steps = steps_of(program, list(program.signals.values()), every_level=False)
        if self._assumed or not isinstance(steps, WholeSteps):
            return False
        graph = StateGraph(steps, budget)
        for batch in graph.batches():
            extremes = steps.extremes(graph.states[batch, :-1], budget)
            for name, ends in zip(program.signals, extremes, strict=True):
                _reach(self.reached[name], *ends)
        states = np.arange(len(graph))
        proof = Finding(None, NEVER_REACHED, as_boxes(program, monitor, graph, states, 0 * states))
        self.meet([*self.reached], [*map(list, self.reached.values())], proof, is_boxed=True)
        return True

    def by_covers(self, asked: AffineQuestion, names: list[str], budget: Budget) -> None:
        plan, path = asked.plan(self._limits), Path()
        for found in bounding_covers(plan, budget):
            if isinstance(found, Stepped):
                self._note_peaks(plan, names, path, found)
                path.append((found.sources, found.letters))
            elif found.part:
                proof = asked.proof(AffineInvariant([found.part]))
                self.meet(names, _outwards(found.signals), proof)
            elif found.growing is not None:
                cause = f"the bounds on {quoted(plan.name(found.growing))} kept growing"
                self.causes = dict.fromkeys(names, cause) | self.causes

    def _note_peaks(self, plan: Plan, names: list[str], path: Path, stepped: Stepped) -> None:
        _, sources, letters, _, signals = stepped
        for sign, ends in ((-1, -signals.low), (1, signals.high)) if len(sources) else ():
            for i, row in enumerate(ends.argmax(axis=1).tolist()):
                if ends[i, row] - _TIGHT * abs(ends[i, row]) > self.peaks[names[i], sign][0]:
                    last = sources[row], letters[row], sign, signals.terms[i, row].copy()
                    run = partial(run_along, plan, path.copy(), *last)
                    self.peaks[names[i], sign] = ends[i, row], run

    def runs_to_the_peaks(self) -> Iterator[Run]:
        """Of those that no run has reached yet. A cloud misses a peak that needs timed inputs."""
        for (name, sign), (peak, run) in self.peaks.items():
            near = binary_value(peak - _TIGHT * abs(peak)) if isfinite(peak) else -inf
            if run and near > sign * self.reached[name][sign > 0]:
                yield run()

    def replay(self, run: Run) -> None:
        """While it meets the assumptions. A long value is only known to 64 bits, so it counts as
        a little less extreme."""
        program, count = self._question.program, len(self._assumed)
        wanted = [*self._assumed, *program.signals.values()]
        with suppress(LimitError):
            rows = Execution(program, run.start(program)).run(run.letters, wanted)
            counted = (row[count:] for row in takewhile(lambda row: all(row[:count]), rows))
            for name, values in zip(program.signals, zip(*counted, strict=True), strict=False):
                low, high = min(values), max(values)
                down, up = (abs(x) * _DOUBT * (x.bits > 64) for x in (low, high))
                _reach(self.reached[name], low + down, high - up)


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
    """The letter with every input at its first value, and that with each at its last."""
    ends = [d if isinstance(d, Range) else (0, len(d) - 1) for _, d in program.inputs]
    return tuple(first for first, _ in ends), tuple(last for _, last in ends)


def _outwards(ends: Array) -> list[list[Any]]:
    """From the lower ends and the upper ends, in floats."""
    wider = ends + _TIGHT * abs(ends).max(axis=0) * [[-1], [1]]
    return [
        [binary_value(x) if isfinite(x) else far for x, far in zip(pair, (-inf, inf), strict=True)]
        for pair in wider.T.tolist()
    ]


def _to_multiples(ends: list[Any], grain: int, roundings: _Roundings = (ceil, floor)) -> list[Any]:
    """By default inwards, to the values that a signal can take: multiples of 1/grain."""
    pairs = zip(ends, roundings, strict=True)
    return [
        rational(to(x * grain), grain) if grain and isinstance(x, Real) else x for x, to in pairs
    ]


def _reach(ends: list[Any], low: Any, high: Any) -> None:
    ends[:] = min(ends[0], low), max(ends[1], high)


def _hulls(question: Question, budget: Budget) -> Iterator[tuple[Reached, list[list[Any]]]]:
    """Ever finer boxes and each signal's ends, until all is bounded and two gain nothing."""
    program, monitor, _ = question
    system = watched_of(program, monitor, program.signals.values())
    exact = watched_of(program, monitor, system.encoding.position, exact=True)
    nodes = [system.encoding.position[node] for node in program.signals.values()]
    refinement, earlier, idle = Refinement(system, budget), None, 0

    def points(hull: Array) -> list[list[Any]]:
        ends = (map(system.encoding.exact_end, pair) for pair in hull[nodes].tolist())
        return [[getattr(end, "point", end) for end in pair] for pair in ends]

    precisions = refinement.precisions()
    first = next(precisions)
    for precision in chain([first], (p._replace(digits=BOUND_DIGITS) for p in precisions)):
        reached = refinement.reached(precision, budget, Goal(edges_if_safe=True))
        yield reached.without_edges, points(hull := _hull(reached))
        is_same = earlier is not None and np.allclose(hull, earlier, 1e-6, 0)
        idle = idle + 1 if is_same else 0
        if not idle and exact.steps(reached.work) < budget.left // 2:  # they make 1 of 1.000000002
            reached = refinement.reached(precision, budget, Goal(edges_if_safe=True), exact)
            yield reached.without_edges, points(_hull(reached))
        if idle >= 2 and np.isfinite(hull).all():
            return
        earlier = hull


def _hull(reached: Reached) -> Array:
    frames = reached.edges.frames.reshape(-1, len(reached.system.encoding.position), 2)
    [condition] = reached.system.machine.monitor.conditions
    frames = frames if condition == ALWAYS else frames[frames[:, condition, 1] >= 1]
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
    yield from (run for _, run in best.values())
