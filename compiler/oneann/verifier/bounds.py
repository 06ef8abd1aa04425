"""For each signal, bounds that are proved and values that are reached."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Inexact
from fractions import Fraction
from itertools import chain, product
from math import inf
from typing import Any, NamedTuple

import numpy as np
from frozendict import frozendict

from oneann.domains.boxes.grid import Precision
from oneann.domains.boxes.reaching import Goal, Reached
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.simulating import Simulator, trial_words
from oneann.domains.boxes.tuning import pushed
from oneann.domains.boxes.watched import watched_of
from oneann.machines.claims.monitor import no_claim
from oneann.machines.claims.question import Run
from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.execution import exact_steps
from oneann.machines.programs.program import Letter, Lookup, Program, Range, Reading
from oneann.numbers.ends import End
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.display import Displayable
from oneann.support.errors import counted
from oneann.support.kernels import Array
from oneann.support.limits import Budget, Limits

BOUND_DIGITS = 6
"""Significant decimals of a bound that is not exact."""
_SHARE = 16
"""Bounds are never final, so the grids and the runs each get only this fraction of the budget."""
_RUNS, _RUN_LENGTH = 64, 256
"""Long enough for a leak of 0.95 to come within the last digit of its limit."""
_PUSHED = 48
"""Pushing a word to an extreme costs the square of its length."""


class Span(NamedTuple):
    low: Real | None
    high: Real | None
    """None is no bound."""


@dataclass(frozen=True, repr=False)
class Bounds(Displayable):
    """Of the value after each step of every run."""

    proved: Mapping[str, Span]
    reached: Mapping[str, Span]
    """Some run gets at least as low, and some run at least as high."""

    def __repr__(self) -> str:
        return f"<Bounds of {counted(len(self.proved), 'signal')}>"

    def __str__(self) -> str:
        rows = [("", "always within", "reaches")]
        rows += ((n, _text(span), _text(self.reached[n])) for n, span in self.proved.items())
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def as_json(self) -> dict[str, Any]:
        return {
            key: {
                n: [end if end is None else _spelt(end) for end in span]
                for n, span in spans.items()
            }
            for key, spans in (("bounds", self.proved), ("reached", self.reached))
        }


def bounds(program: Program, limits: Limits) -> Bounds:
    program.check_unconditional()
    system = watched_of(program, no_claim(), program.signals.values())
    budget = Budget(limits, "bounding the signals")
    refinement = Refinement(system, budget)
    nodes = [system.encoding.position[node] for node in program.signals.values()]
    proved = _evident(program)
    with budget.share(limits.max_steps // _SHARE) as share:
        for hulls in _hulls(refinement, share):
            for ends, hull in zip(proved, hulls[nodes].tolist(), strict=True):
                low, high = map(system.encoding.exact_end, hull)
                ends[:] = max(ends[0], low), min(ends[1], high)
    reached: list[list[Any]] = [[inf, -inf] for _ in nodes]

    def record(values: list[Real]) -> None:
        for ends, node in zip(reached, program.signals.values(), strict=True):
            ends[:] = min(ends[0], End(values[node])), max(ends[1], End(values[node]))

    for letter in _outer_letters(program):  # whatever the budget, so that something is reached
        record(program.step(Run([letter]).start(program), letter))
    with budget.share(limits.max_steps // _SHARE) as share:
        for run in _extreme_runs(refinement, nodes, share):
            share.spend(system.replay_steps(len(run.letters)))
            for values in exact_steps(program, run.start(program), run.letters):
                record(values)

    def spans(found: list[list[Any]], roundings: tuple[str, str]) -> Mapping[str, Span]:
        rounded = (Span(*map(_rounded, ends, roundings)) for ends in found)
        return frozendict(zip(program.signals, rounded, strict=True))

    return Bounds(
        spans(proved, (ROUND_FLOOR, ROUND_CEILING)), spans(reached, (ROUND_CEILING, ROUND_FLOOR))
    )


def _evident(program: Program) -> list[list[Any]]:
    """For each signal, the bounds that need no search: those of bits and of inputs."""
    bits, found = bits_among(program, program.signals.values()), []
    for position in program.signals.values():
        node = program.nodes[position]
        values: Sequence[Real] = (ZERO, ONE) if position in bits else ()
        if isinstance(node, Reading | Lookup):
            domain = program.inputs[node.input].domain
            if isinstance(domain, Range):
                values = domain
            elif isinstance(node, Lookup):
                values = [node.table.get(level, ZERO) for level in range(len(domain))]
        found.append([End(min(values)), End(max(values))] if values else [-inf, inf])
    return found


def _outer_letters(program: Program) -> tuple[Letter, Letter]:
    """With every input at its first value, and at its last."""
    ends = [d if isinstance(d, Range) else (0, len(d) - 1) for _, d in program.inputs]
    return tuple(first for first, _ in ends), tuple(last for _, last in ends)


def _hulls(refinement: Refinement, budget: Budget) -> Iterator[Array]:
    """By node, from ever finer invariants, until all is bounded and two in a row gain nothing."""
    system, earlier, idle = refinement.system, None, 0
    exact = watched_of(system.encoding.program, no_claim(), system.encoding.position, exact=True)
    precisions = refinement.precisions()
    for precision in chain(
        [next(precisions)], (p._replace(digits=BOUND_DIGITS) for p in precisions)
    ):
        reached = refinement.reached(precision, budget, Goal(edges_if_safe=True))
        yield (hull := _hull(reached))
        is_same = earlier is not None and np.allclose(hull, earlier, 1e-6, 0)
        idle = idle + 1 if is_same else 0
        if (
            not idle and exact.steps(reached.work) < budget.left // 2
        ):  # exact ends make 1 of 1.0000000002
            yield _hull(refinement.reached(precision, budget, Goal(edges_if_safe=True), exact))
        if idle >= 2 and np.isfinite(hull).all():
            return
        earlier = hull


def _hull(reached: Reached) -> Array:
    frames = reached.edges.frames.reshape(-1, len(reached.system.encoding.position), 2)
    return np.stack([frames[:, :, 0].min(axis=0), frames[:, :, 1].max(axis=0)], axis=1)


def _extreme_runs(refinement: Refinement, nodes: list[int], budget: Budget) -> Iterator[Run]:
    """The random runs that go lowest and highest at these nodes, then runs pushed that way."""
    system, precision, random = refinement.system, Precision(4, 2), np.random.default_rng(0)
    samples, starts = refinement.samples(precision), refinement.starts(precision)[:4]
    count = system.operations(budget.left) // (8 * system.machine.cost * _RUN_LENGTH * len(starts))
    for constants, start in starts:
        words = trial_words(random, len(samples.groups), _RUN_LENGTH, min(max(count, 2), _RUNS))
        words[:2] = np.array([[0], [min(1, len(samples.groups) - 1)]])  # the two extreme letters
        simulator = Simulator(system, samples.letters, budget)
        simulator.first_break(start, words)
        lengths: dict[int, int] = {}
        for position in sorted(simulator.seen_at[nodes].ravel().tolist()):
            lengths[position // _RUN_LENGTH] = position % _RUN_LENGTH + 1
        for row, length in lengths.items():
            yield Run(samples.spelt(words[row, :length].tolist()), constants)
        for node, sign in product(nodes, (1, -1)):
            if not system.machine.code.denominators[node]:
                word = pushed(
                    simulator, start, words[-1, :_PUSHED], len(samples.groups), node, sign
                )
                yield Run(samples.spelt(word.tolist()), constants)


def _rounded(end: Any, rounding: str) -> Real | None:
    """A short number is kept as it is."""
    if not isinstance(end, End):
        return None
    if end.point.is_rational and end.point.bits <= 2 * BOUND_DIGITS:
        return end.point
    numerator, denominator = end.point.approximation(8 * BOUND_DIGITS)
    context = Context(prec=BOUND_DIGITS, rounding=rounding)
    decimal = context.divide(numerator, denominator)
    if not end.point.is_rational:  # the approximation may lie across a last digit
        decimal = (context.next_minus if rounding == ROUND_FLOOR else context.next_plus)(decimal)
    return rational(Fraction(decimal))


def _spelt(value: Real) -> str:
    """As a decimal, if that is exact."""
    context = Context(prec=4 * BOUND_DIGITS)
    decimal = context.divide(*value.approximation(0)).normalize(context)
    if context.flags[Inexact]:
        return str(value)
    return f"{decimal:f}" if abs(decimal.adjusted()) < 2 * BOUND_DIGITS else f"{decimal:e}"


def _text(span: Span) -> str:
    low, high = span
    if low is not None and high is not None and low > high:  # both rounded inwards, past each other
        return f"about {_spelt(low)}"
    return f"{'-∞' if low is None else _spelt(low)} to {'∞' if high is None else _spelt(high)}"
