"""Runs whose values have no exact form, as under tanh, or one whose length doubles at each step.

A value stays exact while it is short, so that ties among counters and decimals are still settled.
Otherwise it is a ball. When an answer is in doubt, the run starts again at a higher precision.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from flint import arb, arb_mat, fmpq

from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.operations.rules import Enclosure, Operation, ball
from oneann.machines.programs.program import Before, Letter, Program, remembered
from oneann.numbers.balls import precision
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.errors import LimitError
from oneann.support.progress import report

MAX_RUN_BITS = 1 << 20
MAX_RUN_PRECISION = 1 << 17

SHOWN_BITS = 64
"""A value that is asked for has at least this many right bits: more than a float holds."""
DRIFT_BITS = 16
"""A variable that is off in this binary place will soon spoil a comparison."""
_FIRST_PRECISION = 192
_TIE_PRECISION = 4096
"""From here on, a doubt that more precision does not put off is taken to be a tie."""
_WIDE = 6
"""A matrix pays from about this many rows and columns."""


def too_long() -> LimitError:
    return LimitError(f"a value in this run grew past the limit of {MAX_RUN_BITS:,} bits")


class _Stratum(NamedTuple):
    """Nodes that do not read each other. Some are sums that mostly have the same operands."""

    nodes: list[int]
    rows: dict[int, int]
    """For each of those sums, its row of the matrix."""
    columns: list[int]
    matrix: list[list[Real]]
    rests: dict[int, Sum]
    """What each of those sums has beside the matrix."""


@remembered
def _strata(program: Program) -> list[_Stratum]:
    depths: list[int] = []
    by_depth = defaultdict(list)
    for i, node in enumerate(program.nodes):
        depths.append(1 + max(map(depths.__getitem__, node.operands), default=0))
        by_depth[depths[-1]].append(i)
    return [_stratum(program, by_depth[depth]) for depth in sorted(by_depth)]


def _stratum(program: Program, nodes: list[int]) -> _Stratum:
    sums = {
        i: node.linear
        for i in nodes
        if isinstance(node := program.nodes[i], Sum) and len(node.operands) >= _WIDE
    }
    uses = Counter(operand for each in sums.values() for operand in each.weights)
    least = max(_WIDE, len(sums) // 4)  # so that a sparse stratum makes no large matrix
    columns = [operand for operand, count in uses.items() if count >= least]
    if len(columns) < _WIDE:
        return _Stratum(nodes, {}, [], [], {})
    rests = {}
    for i, each in sums.items():
        rest = {operand: w for operand, w in each.weights.items() if uses[operand] < least}
        rests[i] = Sum(tuple(rest), tuple(rest.values()), each.constant)
    matrix = [[each.weights.get(operand, ZERO) for operand in columns] for each in sums.values()]
    return _Stratum(nodes, {i: row for row, i in enumerate(sums)}, columns, matrix, rests)


class _BallStep:
    """A program's step at one precision."""

    def __init__(self, program: Program, bits: int) -> None:
        self._nodes, self._bits, self._strata = program.nodes, bits, _strata(program)
        self._bit_nodes = bits_among(program, range(len(program.nodes)))
        with precision(bits):
            self._matrices = [
                arb_mat([list(map(ball, row)) for row in stratum.matrix]) if stratum.rows else None
                for stratum in self._strata
            ]
            sums = {i: node for i, node in enumerate(self._nodes) if type(node) is Sum}
            for stratum in self._strata:
                sums |= stratum.rests
            self._sums = {
                i: (
                    ball(each.constant),
                    [*zip(map(ball, each.weights), each.operands, strict=True)],
                )
                for i, each in sums.items()
            }
            """The constant and the terms that each sum has outside its stratum's matrix. With
            `Sum.in_balls`, which makes these balls at every step, a run takes up to 70% longer."""

    def step(self, before: Sequence[Enclosure], letter: Letter) -> list[Enclosure]:
        nodes, bits, sums = self._nodes, self._bits, self._sums
        values: list[Any] = [None] * len(nodes)
        with precision(bits):
            for stratum, matrix in zip(self._strata, self._matrices, strict=True):
                products: Any = None
                for i in stratum.nodes:
                    node = nodes[i]
                    if i in sums and arb in map(type, map(values.__getitem__, node.operands)):
                        total, terms = sums[i]
                        for weight, j in terms:
                            total += weight * (x if type(x := values[j]) is arb else ball(x))
                        if i in stratum.rows:
                            if products is None:
                                column = [ball(values[j]) for j in stratum.columns]
                                products = (matrix * arb_mat(len(column), 1, column)).entries()  # type: ignore[operator]
                            total += products[stratum.rows[i]]
                        values[i] = _bit(total) if i in self._bit_nodes else total
                    elif not isinstance(node, Operation):
                        is_state = isinstance(node, Before)
                        values[i] = before[node.variable] if is_state else node.at(letter)  # type: ignore[union-attr]
                    else:
                        value = node.enclosed([values[j] for j in node.operands])
                        if isinstance(value, Real):
                            value = ball(value) if value.bits > bits else value
                        elif i in self._bit_nodes:  # as where "and" has one side that is 0
                            value = _bit(value)
                        values[i] = value
        return values


def _bit(value: arb) -> Enclosure:
    return ZERO if value < 1 else ONE if value > 0 else value


@remembered
def _first_step(program: Program) -> _BallStep:
    """A search replays many short words, and their weights become balls only once."""
    return _BallStep(program, _FIRST_PRECISION)


def rows_in_balls(
    program: Program,
    start: Sequence[Real],
    letters: Sequence[Letter],
    asked: Sequence[Sequence[int]],
    done: int = 0,
) -> Iterator[list[Real]]:
    """The nodes that are asked for at each letter, after the first `done` letters. Bits are exact.

    Raises LimitError if an answer stays in doubt.
    """
    afters = [variable.after for variable in program.variables]
    bits, last_stuck = _FIRST_PRECISION, -1
    while True:
        steps = _first_step(program) if last_stuck < 0 else _BallStep(program, bits)
        before: Sequence[Enclosure] = start
        stuck = None  # the first letter after which the state was too rough to go on with
        for time, letter in enumerate(letters):
            report("the run", time)
            values = steps.step(before, letter)
            before = [values[i] for i in afters]
            if stuck is None and not all(map(_is_narrow, before)):
                stuck = time
            if time >= done:
                row = [x for i in asked[time] if (x := _shown(values[i], bits)) is not None]
                if len(row) < len(asked[time]):
                    break
                done += 1
                yield row
        else:
            return
        stuck = time if stuck is None else stuck
        if bits >= MAX_RUN_PRECISION or (bits >= _TIE_PRECISION and stuck <= last_stuck):
            raise LimitError(
                f"a comparison in this run is still in doubt at letter {stuck + 1:,}, with "
                f"{bits:,} bits of precision"
            )
        # Balls lose about as many bits at each letter, so aim at what the whole word needs.
        needed = bits * (len(letters) + len(letters) // 8) // (stuck + 1)
        bits, last_stuck = min(max(needed, 2 * bits), 32 * bits, MAX_RUN_PRECISION), stuck


def _is_narrow(value: Any) -> bool:
    if isinstance(value, Real):
        return True
    is_sharp = value.is_finite() and value.rel_accuracy_bits() > DRIFT_BITS
    return bool(is_sharp or value.rad() < 2.0**-DRIFT_BITS)


def _shown(value: Any, bits: int) -> Real | None:
    """None if it is too rough. What the precision of a tie cannot tell from 0 is shown as 0."""
    if isinstance(value, Real):
        return value
    if not value.is_finite():
        return None
    if value.rel_accuracy_bits() <= SHOWN_BITS:
        is_tiny = bits >= _TIE_PRECISION and value.abs_upper() < arb((1, -_TIE_PRECISION // 2))
        return ZERO if is_tiny else None
    mantissa, exponent = value.mid().man_exp()
    if abs(size := exponent + mantissa.bit_length()) > MAX_RUN_BITS:
        if size > 0:
            raise too_long()
        return ZERO
    return Real(mantissa * fmpq(2) ** int(exponent))
