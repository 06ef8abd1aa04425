"""SMT-LIB queries about several steps in a row. Each symbol has the number of its step after it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from math import inf

from oneann.checker.obligations import Returning, Zonotope
from oneann.machines.claims.monitor import BROKEN, Monitor
from oneann.machines.programs.operations.rules import applied
from oneann.machines.programs.program import Program
from oneann.machines.programs.smtlib import SmtStep, Spelling, Symbol
from oneann.render.smt_terms import (
    all_of,
    any_of,
    call,
    defined,
    legend,
    moves,
    query,
    summed,
    within,
)
from oneann.support.progress import report

_States = Mapping[int, str]
"""By state of the monitor, whether some path is there."""


def returning(obligation: Returning, spelt: Spelling) -> Iterator[str]:
    """A set's symbols are free when a run leaves it. Each step puts its own inputs before them, and
    the first of that list then show that the run is back in a set, with no quantifier."""
    _, program, monitor, _, sets, inputs, times = obligation
    steps = [SmtStep(program, f"_{time}", spelt) for time in range(times[-1] + 1)]
    yield from _unrolled(program, steps)
    free = [f"e{i}" for i in range(max((len(each.moves) for each in sets), default=0))]
    yield from (f"(declare-const {e} Real) (assert (<= (- 1.0) {e} 1.0))" for e in free)
    read: list[list[str]] = [[]]
    """By time, the inputs so far, latest first. Each is scaled into [−1, 1]."""
    for time, step in enumerate(steps[:-1]):
        read.append([f"u{i}_{time}" for i in range(len(inputs))] + read[-1])
        for name, (node, centre, radius) in zip(read[-1], inputs, strict=False):
            scaled = f"(/ (- {step.real(node)} {spelt(centre)}) {spelt(radius)})"
            yield defined(Symbol(name, "Real"), scaled if radius else "0.0")
    yield from query(
        "Each scaled input is within 1 of 0.",
        any_of(f"(not (<= (- 1.0) {name} 1.0))" for name in read[-1][: len(inputs)]),
    )

    own = [Symbol(f"v{i}", symbol.sort) for i, symbol in enumerate(steps[0].before)]
    parameters = " ".join([*(f"({v} {sort})" for v, sort in own), *(f"({e} Real)" for e in free)])
    yield "; The sets. Each is a box, plus a column times each of the symbols."
    for i, each in enumerate(sets):
        terms = _membership(obligation, each, own, free, spelt)
        yield f"(define-fun at{i} ({parameters}) Bool {all_of(terms)})"

    def is_in(which: int, time: int, symbols: list[str]) -> str:
        given = (read[time] + symbols + ["0.0"] * len(free))[: len(free)]
        return call(f"at{which}", [*(symbol.name for symbol in steps[time].before), *given])

    for source, origin in [(-1, None), *enumerate(sets)]:
        symbols = free[: len(origin.moves)] if origin else []

        def is_back(state: int, time: int, symbols: list[str] = symbols) -> str:
            here = (i for i, each in enumerate(sets) if each.state == state and time in times)
            return any_of(is_in(i, time, symbols) for i in here)

        first = {origin.state: "true"} if origin else {0: f"(not {is_back(0, 0)})"}
        lines, broken, on = _paths(monitor, steps[:-1], first, f"_{source + 1}", is_back)
        yield from lines
        yield from query(
            f"Each run from {f'set {source}' if origin else 'the start'} comes to a set within "
            f"{times[-1]} steps, and keeps the claim until then.",
            is_in(source, 0, symbols) if origin else steps[0].is_start,
            any_of([*broken, *on.values()]),
        )


def _membership(
    obligation: Returning,
    zonotope: Zonotope,
    variables: list[Symbol],
    free: list[str],
    spelt: Spelling,
) -> Iterator[str]:
    rows = zip(*zonotope.moves, strict=True)
    for i, column in enumerate(obligation.columns):
        row = next(rows, ())
        value, ends = summed(column, variables, spelt), zonotope.box[2 * i : 2 * i + 2]
        if terms := [f"(* {spelt(x)} {e})" for x, e in zip(row, free, strict=False) if x]:
            rest = Symbol(applied("-", [value.as_real, *terms], ""), "Real")
            yield from within([rest, value], [0, column.grain], [*ends, -inf, inf], spelt)
        else:
            yield from within([value], [column.grain], ends, spelt)


def _unrolled(program: Program, steps: list[SmtStep]) -> Iterator[str]:
    yield from legend(program, steps[0])
    yield from (f"(declare-const {name} {sort})" for name, sort in steps[0].before)
    for time, step in enumerate(steps):
        report("writing the queries", time)
        yield from map(defined, step.before, steps[time - 1].after if time else [])
        yield from (f"(declare-const {name} {sort})" for name, sort in step.inputs)
        yield f"(assert {step.is_letter})"
        yield from (defined(*definition) for definition in step.definitions())


def _paths(
    monitor: Monitor,
    steps: list[SmtStep],
    on: _States,
    suffix: str,
    ends: Callable[[int, int], str],
) -> tuple[list[str], list[str], _States]:
    """The monitor's paths through the steps, each until `ends` holds of its state and time. It
    gives their definitions, the ways to break the claim, and the paths that are left."""
    lines, broken = [], []
    for time, step in enumerate(steps, 1):
        report("writing the queries", time)
        entering = defaultdict(list)
        for state, is_there in on.items():
            for is_taken, target in moves(monitor, step, state):
                entering[target].append(all_of([is_there, is_taken]))
        broken += entering.pop(BROKEN, [])
        on = {state: f"on{state}_{time}{suffix}" for state in entering}
        for state, name in on.items():
            has_ended = ends(state, time)
            goes_on = "true" if has_ended == "false" else f"(not {has_ended})"
            lines.append(defined(Symbol(name, "Bool"), all_of([any_of(entering[state]), goes_on])))
    return lines, broken, on
