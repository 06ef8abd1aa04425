"""Exact runs of a step program, in about linear time.

Exact values grow by some bits with every letter, so computing them all is quadratic. Here the run
is followed in `fixed_point`, with bounds on each value. Only when an answer is in doubt does the
exact run catch up, from where it last stood. Once its values are long, `ball_runs` takes over, and
leaves only ties to it. A run with tanh or with products of variables starts in balls.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import inf

from oneann.machines.programs.ball_runs import (
    DRIFT_BITS,
    MAX_RUN_BITS,
    SHOWN_BITS,
    rows_in_balls,
    too_long,
)
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.fixed_point import fixed_point_of
from oneann.machines.programs.operations.nonlinear import Inverse, Product
from oneann.machines.programs.operations.rules import Ends
from oneann.machines.programs.program import (
    Letter,
    Program,
    remembered,
)
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError
from oneann.support.progress import report

_LONG_BITS = 4096
"""Intervals widen for ever round an oscillation, by a bit or two a letter. Exact values grow by all
the digits of the weights, so past this length balls at a higher precision are quicker."""
_EXACT_LETTERS = 6
"""A word as short as this is run exactly sooner than the fixed point is made ready, unless that of
the program's base serves."""
_NODES_A_REPORT = 20_000
"""A node takes under a microsecond, so reports come many times a second."""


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
        _check_growth(max([value.bits for value in before], default=0))
        report("the exact run", count)
        yield values


def _check_growth(bits: int) -> None:
    if bits > MAX_RUN_BITS:
        raise too_long()


@remembered
def _multiplies(program: Program) -> bool:
    """Whether exact values may double in length at each step."""
    nodes = [node for node in program.nodes if isinstance(node, Product | Inverse)]
    grains = denominators(program) if nodes else []
    return any(not any(grains[i] for i in node.operands) for node in nodes)


class Execution:
    def __init__(self, program: Program, start: Sequence[Real] | None = None) -> None:
        """A program that has a constant with a range needs the `start` of every variable."""
        self.program = program
        self._start = start_values(program) if start is None else start

    def accepts(self, letters: Sequence[Letter]) -> bool:
        assert self.program.output is not None
        if not letters:
            return self.program.accepts_empty
        [[last]] = self.run(letters, [self.program.output], len(letters) - 1)
        return bool(last)

    def run(
        self, letters: Sequence[Letter], wanted: Sequence[int], first: int = 0
    ) -> Iterator[list[Real]]:
        """These nodes after each letter from the `first` on. Bits are exact.

        Raises InputError at a fault, such as a division by 0.
        """
        faults, first = self.program.faults, min(max(first, 0), len(letters))
        bits = [fault.bit for fault in faults]
        asked = [bits] * first + [[*bits, *wanted]] * (len(letters) - first)
        for time, row in enumerate(self._rows(letters, asked)):
            for fault, bit in zip(faults, row, strict=False):
                if bit:
                    raise InputError(f"{fault.error}, at letter {time + 1:,} of the word")
            if time >= first:
                yield row[len(bits) :]

    def _rows(self, letters: Sequence[Letter], asked: list[list[int]]) -> Iterator[list[Real]]:
        """The nodes that are asked for at each letter."""
        program, done = self.program, 0
        if program.has_tanh:
            yield from rows_in_balls(program, self._start, letters, asked)
            return
        if not _multiplies(program):
            for row in self._rows_exactly(letters, asked, _LONG_BITS):
                done += 1
                yield row
        if done == len(letters):
            return
        try:
            for row in rows_in_balls(program, self._start, letters, asked, done):
                done += 1
                yield row
        except LimitError:  # a tie between long values, which the exact run may yet reach
            yield from islice(self._rows_exactly(letters, asked, inf), done, None)

    def _rows_exactly(
        self, letters: Sequence[Letter], asked_at: list[list[int]], most_bits: float
    ) -> Iterator[list[Real]]:
        """It stops early if a doubt calls for exact values that are longer than `most_bits`."""
        program, exact, exact_time = self.program, self._start, 0
        if len(letters) <= _EXACT_LETTERS and not program.base:
            for values, asked in zip(exact_steps(program, exact, letters), asked_at, strict=True):
                yield [values[i] for i in asked]
            return
        fixed, afters = fixed_point_of(program), [variable.after for variable in program.variables]
        before, drift = list(map(fixed.ends, exact)), fixed.unit >> DRIFT_BITS
        period = 1 + _NODES_A_REPORT // (1 + len(program.nodes))
        for time, (letter, asked) in enumerate(zip(letters, asked_at, strict=True)):
            found = fixed.step(before, letter)
            if found is not None and _suffices(found, asked, afters, drift):
                before = [*map(found.__getitem__, afters)]
                answers = [*map(fixed.middle, map(found.__getitem__, asked))]
            else:
                for values in exact_steps(program, exact, letters[exact_time : time + 1]):
                    exact = program.after(values)
                    if any(value.bits > most_bits for value in exact):
                        return
                exact_time = time + 1
                before, answers = list(map(fixed.ends, exact)), [values[i] for i in asked]
            if time % period == 0:
                report("the run", time)
            yield answers


def _suffices(found: list[Ends], asked: Sequence[int], afters: list[int], drift: int) -> bool:
    for i in afters:
        low, high = found[i]
        _check_growth(low.bit_length())
        if high - low > drift and not _is_sharp(low, high):
            return False
    for i in asked:
        low, high = found[i]
        if low != high and not _is_sharp(low, high):
            return False
    return True


def _is_sharp(low: int, high: int) -> bool:
    return (high - low) << SHOWN_BITS <= abs(low + high) // 2
