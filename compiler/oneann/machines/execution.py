"""Exact runs of a step program, in about linear time.

Exact values grow by some bits with every letter, so computing them all is quadratic. Here a long
value is rounded, and each value carries a bound on its error (midpoint-radius arithmetic, in
integers). A comparison that the bound cannot settle is a bit with an error of 1. Only when an
answer is in doubt does the exact run catch up, from where it last stood. So a word costs at most
its exact run and one rounded one.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import floor

from oneann.machines.program import (
    Before,
    Choice,
    Inverse,
    Leaf,
    Letter,
    Node,
    Operation,
    Product,
    Program,
    Sum,
    Test,
)
from oneann.numbers.real import Real, rational
from oneann.support.errors import LimitError
from oneann.support.progress import report

MAX_RUN_BITS = 1 << 20

_PRECISION = 128
"""Values are rounded to multiples of 2^-_PRECISION, and errors are counted in that unit."""
_UNITS = 1 << _PRECISION
_SCALE = rational(_UNITS)
_SHOWN_BITS = 64
"""A value that is asked for has at least this many right bits: more than a float holds."""
_DRIFT = _UNITS >> 16
"""A variable that is this far off will soon spoil a comparison, so the exact run catches up."""
_NODES_A_REPORT = 20_000
"""A node takes about a microsecond, so reports come many times a second."""


def needed_nodes(program: Program, wanted: Iterable[int]) -> list[int]:
    """These, and all that they depend on in this step or an earlier one, in ascending order."""
    needed, pending = set(), list(wanted)
    while pending:
        if (i := pending.pop()) not in needed:
            needed.add(i)
            if isinstance(node := program.nodes[i], Before):
                pending.append(program.variables[node.variable].after)
            pending += node.operands
    return sorted(needed)


def only_for(program: Program, names: Iterable[str]) -> Program:
    """The part of a program that its output and these signals depend on."""
    signals = {name: program.signals[name] for name in names}
    wanted = [*signals.values(), *([] if program.output is None else [program.output])]
    numbers = {old: new for new, old in enumerate(needed_nodes(program, wanted))}
    nodes: list[Node] = []
    variables = []
    for node in map(program.nodes.__getitem__, numbers):
        if isinstance(node, Before):
            variable = program.variables[node.variable]
            variables.append(variable._replace(after=numbers[variable.after]))
            node = Before(len(variables) - 1)
        elif not isinstance(node, Leaf):
            node = replace(node, operands=tuple(numbers[j] for j in node.operands))  # type: ignore[arg-type]
        nodes.append(node)
    return replace(
        program,
        nodes=tuple(nodes),
        variables=tuple(variables),
        signals={name: numbers[node] for name, node in signals.items()},
        output=None if program.output is None else numbers[program.output],
    )


def start_values(program: Program) -> tuple[Real, ...]:
    """Of a program that has no constant with a range."""
    starts = tuple(each.start for each in program.variables if isinstance(each.start, Real))
    assert len(starts) == len(program.variables)
    return starts


def exact_steps(
    program: Program, before: Sequence[Real], letters: Iterable[Letter]
) -> Iterator[list[Real]]:
    """The value of every node, after each letter."""
    for count, letter in enumerate(letters):
        values = program.step(before, letter)
        before = program.after(values)
        _check_growth(before)
        report("the exact run", count)
        yield values


def _check_growth(variables: Sequence[Real]) -> None:
    if any(value.bits > MAX_RUN_BITS for value in variables):
        raise LimitError(f"a value in this run grew past the limit of {MAX_RUN_BITS:,} bits")


class Execution:
    def __init__(self, program: Program, start: Sequence[Real] | None = None) -> None:
        """A program that has a constant with a range needs the `start` of every variable."""
        self.program = program
        self._start = start_values(program) if start is None else start

    @cached_property
    def _gains(self) -> list[list[int]]:
        """By node, the sizes of its weights. A short run is exact, and needs none."""
        nodes = self.program.nodes
        return [list(map(_size, each.weights)) if isinstance(each, Sum) else [] for each in nodes]

    def accepts(self, letters: Sequence[Letter]) -> bool:
        assert self.program.output is not None
        last = [values[0] for values in self.run(letters, [self.program.output], len(letters) - 1)]
        return bool(last[0]) if last else self.program.accepts_empty

    def run(
        self, letters: Sequence[Letter], wanted: Sequence[int], first: int = 0
    ) -> Iterator[list[Real]]:
        """These nodes after each letter from the `first` on. Bits are exact."""
        program = self.program
        exact, exact_time = self._start, 0
        before, errors_before = list(exact), [0] * len(exact)
        period = 1 + _NODES_A_REPORT // max(len(program.nodes), 1)
        for time, letter in enumerate(letters):
            asked = wanted if time >= first else ()
            rounded = self._step(before, errors_before, letter)
            if rounded and self._suffices(*rounded, asked):
                values, errors = rounded
            else:
                for values in exact_steps(program, exact, letters[exact_time : time + 1]):
                    exact = program.after(values)
                exact_time, errors = time + 1, [0] * len(values)
            before = list(program.after(values))
            errors_before = [errors[variable.after] for variable in program.variables]
            for i, value in enumerate(before):
                if value.bits > 2 * _PRECISION:
                    before[i] = rational(floor(value * _SCALE), _UNITS)
                    errors_before[i] += before[i] != value
                    _check_growth(before[i : i + 1])
            if time % period == 0:
                report("the run", time)
            if time >= first:
                yield [values[i] for i in asked]

    def _suffices(self, values: list[Real], errors: list[int], asked: Sequence[int]) -> bool:
        drifting = [v.after for v in self.program.variables if errors[v.after] > _DRIFT]
        return all(
            not errors[i] or _exceeds(values[i], errors[i] << _SHOWN_BITS)
            for i in (*asked, *drifting)
        )

    def _step(
        self, before: Sequence[Real], errors_before: Sequence[int], letter: Letter
    ) -> tuple[list[Real], list[int]] | None:
        if not any(errors_before):
            return self.program.step(before, letter), [0] * len(self.program.nodes)
        values: list[Real] = []
        errors: list[int] = []
        for node, gains in zip(self.program.nodes, self._gains, strict=True):
            if isinstance(node, Before):
                value, error = before[node.variable], errors_before[node.variable]
            elif isinstance(node, Leaf):
                value, error = node.at(letter), 0
            else:
                given, off = [values[i] for i in node.operands], [errors[i] for i in node.operands]
                if isinstance(node, Inverse) and off[0]:  # it has no bound near 0
                    return None
                value = node.of(given)
                error = _error(node, gains, given, off) if any(off) else 0
            values.append(value)
            errors.append(error)
        return values, errors


def _size(value: Real) -> int:
    """Above its absolute value, in units, by at most 1."""
    if value.is_rational:
        numerator, denominator = value.approximation(0)
        return (abs(numerator) << _PRECISION) // denominator + 1
    return floor(abs(value) * _SCALE) + 1


def _exceeds(value: Real, error: int) -> bool:
    return _size(value) > error + 1


def _error(node: Operation, gains: list[int], values: list[Real], errors: list[int]) -> int:
    """A bound on the error of an operation, from those of its operands."""
    match node:
        case Sum():
            return (sum(map(int.__mul__, gains, errors)) >> _PRECISION) + 1
        case Test():
            return 0 if _exceeds(values[0], errors[0]) else _UNITS
        case Choice() if errors[0]:
            return _size(values[1] - values[2]) + max(errors[1:])
        case Choice():
            return errors[1] if values[0] else errors[2]
        case Product():
            spread = _size(values[0]) * errors[1] + (_size(values[1]) + errors[1]) * errors[0]
            return (spread >> _PRECISION) + 1
    if not _exceeds(values[0] - values[1], sum(errors)):
        return max(errors)
    return errors[0] if node.of(values) is values[0] else errors[1]
