"""The checker's own run of a step program.

A value stays exact while it is short, and is otherwise one of FLINT's balls, which holds it. If a
bit that is asked for is in doubt, the run starts again with more precision. Every value but a tanh
is exact in the end, so ties are decided too.
"""

from collections.abc import Sequence
from functools import cache, partial
from math import floor
from operator import mul

from flint import arb

from oneann.checker.end_arithmetic import ball_around
from oneann.checker.nodes import needed_for, unknown_operation
from oneann.machines.programs.operations.nonlinear import Floor, Inverse, Product, Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.program import Before, Letter, Lookup, Node, Program, Reading
from oneann.numbers.balls import precision
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.errors import LimitError
from oneann.support.limits import Budget
from oneann.support.progress import report

_PRECISIONS = [128 << 2 * i for i in range(8)]
"""In bits. The last is above the length at which the searches give a run up."""
_OPERATIONS_A_STEP, _BITS_AN_OPERATION = 64, 8192
"""The steps of a budget are long ones here, so that a run which a search finds can be checked."""


def pay_for_run(budget: Budget, letters: int, operations: int) -> None:
    """In advance, so that a run which is too long is refused at once."""
    budget.spend(letters * (1 + operations // _OPERATIONS_A_STEP), letters // _OPERATIONS_A_STEP)


def replay(
    program: Program,
    start: Sequence[Real],
    letters: Sequence[Letter],
    wanted: Sequence[int],
    budget: Budget,
    first: int = 0,
) -> list[list[bool]]:
    """The wanted nodes, which are bits, after each letter from the `first` on."""
    needed = needed_for(program, wanted)
    size = sum(len(program.nodes[i].operands) for i in needed)
    pay_for_run(budget, len(letters), size)
    for bits in _PRECISIONS:
        run, rows = BallRun(program, needed, start, bits), []
        for time, letter in enumerate(letters):
            budget.spend(size * bits // (_BITS_AN_OPERATION * _OPERATIONS_A_STEP))
            report(budget.activity, budget.spent)
            run.step(letter)
            if time >= first:
                if any((run.balls[i] > 0) == (run.balls[i] < 1) for i in wanted):
                    break
                rows.append([run.balls[i] > 0 for i in wanted])
        else:
            return rows
    raise LimitError(f"{_PRECISIONS[-1]:,} bits do not decide a comparison in this run")


class BallRun:
    """A run at one precision. Each needed node has a ball, and perhaps its exact value too."""

    def __init__(
        self, program: Program, needed: list[int], start: Sequence[Real], bits: int
    ) -> None:
        self._program, self._bits = program, bits
        self._nodes = [(i, program.nodes[i]) for i in needed]
        self._ball = cache(partial(ball_around, bits=bits))
        self._before: dict[int, Real | arb] = dict(enumerate(start))
        self._weights: dict[int, list[arb]] = {}
        self.balls: dict[int, arb] = {}
        self.exact: dict[int, Real] = {}

    def step(self, letter: Letter) -> None:
        self.exact = {}
        with precision(self._bits):
            for i, node in self._nodes:
                value = self._value(i, node, letter)
                if isinstance(value, Real):
                    if value.bits <= self._bits:
                        self.exact[i] = value
                    value = ball_around(value, self._bits)
                self.balls[i] = value
        self._before = {
            node.variable: self._best(self._program.variables[node.variable].after)
            for _, node in self._nodes
            if isinstance(node, Before)
        }

    def _best(self, i: int) -> Real | arb:
        return self.exact.get(i, self.balls[i])

    def _value(self, i: int, node: Node, letter: Letter) -> Real | arb:
        if isinstance(node, Before):
            return self._before[node.variable]
        if isinstance(node, Reading | Lookup):
            return node.at(letter)
        if all(j in self.exact for j in node.operands):
            value = _exactly(node, [self.exact[j] for j in node.operands])
            if value is not None:
                return value
        balls = [*map(self.balls.__getitem__, node.operands)]
        x, y = balls[-2:] if len(balls) > 1 else balls * 2
        match node:
            case Sum(weights=weights, constant=constant):
                if i not in self._weights:
                    self._weights[i] = list(map(self._ball, weights))
                return sum(map(mul, self._weights[i], balls), self._ball(constant))
            case Test(strict=strict):
                holds, fails = (x > 0, x <= 0) if strict else (x >= 0, x < 0)
                return ONE if holds else ZERO if fails else arb(0).union(arb(1))
            case Choice(operands=(_, then, otherwise)):
                bit = balls[0]
                return (
                    self._best(then if bit > 0 else otherwise) if bit > 0 or bit < 1 else x.union(y)
                )
            case Least(operands=(a, b)):
                return self._best(a) if x <= y else self._best(b) if y <= x else x.min(y)
            case Greatest(operands=(a, b)):
                return self._best(a) if x >= y else self._best(b) if y >= x else x.max(y)
            case Product():
                return ZERO if x.is_zero() or y.is_zero() else x * y
            case Inverse():
                return ZERO if x.is_zero() else 1 / x
            case Floor():
                whole = x.floor().unique_fmpz() if abs(x) < 1 << self._bits else None
                return x.floor() if whole is None else rational(int(whole))
            case Tanh():
                return ZERO if x.is_zero() else x.tanh()
        raise unknown_operation(node)


def _exactly(node: Node, values: list[Real]) -> Real | None:
    """None where only balls have a rule."""
    x, y = (values[0], values[-1]) if values else (ZERO, ZERO)
    match node:
        case Sum(weights=weights, constant=constant):
            return sum(map(mul, weights, values), constant)
        case Test(strict=strict):
            return ONE if (x > 0 if strict else x >= 0) else ZERO
        case Least():
            return min(x, y)
        case Greatest():
            return max(x, y)
        case Product():
            return x * y
        case Inverse():
            return 1 / x if x else ZERO
        case Floor():
            return rational(floor(x))
    return None
