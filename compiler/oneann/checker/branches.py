"""The checker's own reading of a step as exact linear forms, one set for each way through it.

A form is over *atoms*: the variables, the parameters, the ranged inputs, a bit for each level of
the inputs that are kept apart, and then the results of nonlinear operations. Each comparison
confines a *direction*, which is such a form, to a *strip*. In a relaxed step, comparisons are
nonlinear operations too, and there is one branch.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, inf, lcm
from typing import Any, NamedTuple

from oneann.checker import secants
from oneann.checker.certificate import Layout
from oneann.checker.grains import grains
from oneann.checker.nodes import needed_for, unknown_operation
from oneann.checker.secants import Secant
from oneann.machines.claims.monitor import Monitor
from oneann.machines.programs.linear import FALSE, TRUE, Linear, constant, total, value_of
from oneann.machines.programs.operations.nonlinear import Floor, Inverse, Product, Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.program import Lookup, Node, Program, Range, Reader
from oneann.numbers.ends import End
from oneann.numbers.real import ZERO, Real, rational
from oneann.support.errors import LimitError, quoted
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering
from oneann.support.requirements import require

_MOST_OUTCOMES = 4096
"""A search relaxes a step long before it has so many."""
_WEIGHTS_A_STEP = 16
_HALF = constant(rational(1, 2))

Strips = Mapping[int, tuple[Any, Any]]
"""By direction, a lower and an upper `End`, or infinities."""


class ExactBranch(NamedTuple):
    strips: Strips
    afters: list[Linear]
    conditions: dict[int, list[Strips]]
    """For each bit that the monitor reads, the further strips of every case in which it is 1."""


class Nonlinear(NamedTuple):
    secant: Secant | None
    """None for a product."""
    operands: tuple[Linear, ...]


def positions(names: Sequence[str], among: Sequence[str]) -> list[int]:
    known = {name: i for i, name in enumerate(among)}
    for name in names:
        require(name in known, f"the step has no {quoted(name)}, or it is listed twice")
        del known[name]
    return list(map(among.index, names))


class _UndecidedError(Exception):
    """Its arguments are a direction, and its strip on each side of a comparison."""


class Branches:
    """Raises InvalidProofError if the layout does not fit the program."""

    def __init__(self, program: Program, monitor: Monitor, layout: Layout, budget: Budget) -> None:
        self._program, self._is_relaxed, self._budget = program, layout.relaxed, budget
        self.variables = positions([*layout.changing, *layout.parameters], program.labels)
        self.size = len(layout.changing)
        self.ranges: list[Range] = []
        """Of the variables and parameters at the start, and then of the ranged inputs."""
        self.readers: list[int] = []
        """The node of each ranged input."""
        self.levels: list[tuple[int, int]] = []
        """Each input that is kept apart, with each of its levels."""
        self.grains: list[int] = []
        """Of the atoms that are not nonlinear."""
        self.nonlinear: list[Nonlinear] = []
        self.directions: Numbering[frozenset[tuple[int, Real]]] = Numbering()
        self._atoms: dict[int, list[int]] = {}
        """By node, the positions in `nonlinear` of what it has been in any branch."""
        self._outcomes = 0
        conditions = monitor.bits
        afters = [program.variables[v].after for v in self.variables[: self.size]]
        leaves = self._leaves(layout, needed := needed_for(program, [*conditions, *afters]))
        # As `prev` does, these choose by a variable. Each side is a branch, even in a condition.
        choices = (i for i in needed if isinstance(program.nodes[i], Choice))
        recalled = [i for i in choices if {*program.nodes[i].operands[:2]} <= {*program.befores}]
        self.branches = [
            ExactBranch(
                strips,
                [values[i] for i in afters],
                {i: list(self._holding(i, strips, values)) for i in conditions},
            )
            for strips, values in self._followed({}, leaves, [*afters, *recalled])
        ]

    @property
    def is_piecewise_linear(self) -> bool:
        """Apart from any product with the level of an input."""
        levels = set(range(len(self.ranges), len(self.grains)))
        return all(
            any(form.weights.keys() <= levels for form in operands)
            if secant is None
            else secant in (secants.of_relu, secants.of_sign_test)
            for secant, operands in self.nonlinear
        )

    def _leaves(self, layout: Layout, needed: list[int]) -> dict[int, Linear]:
        program, grain, values = self._program, grains(self._program), {}
        for atom, variable in enumerate(self.variables):
            (_, start, after), before = program.variables[variable], program.befores[variable]
            require(atom < self.size or after == before, "a parameter changes")
            values[before] = value_of(atom)
            self.ranges.append(start if isinstance(start, Range) else Range(start, start))
            self.grains.append(grain[before])
        readers = {i: node for i in needed if isinstance(node := program.nodes[i], Reader)}
        inputs = positions([*layout.ranged, *layout.apart], [name for name, _ in program.inputs])
        for input_ in inputs[: len(layout.ranged)]:
            domain = program.inputs[input_].domain
            # A second reader gets no value, and so is refused if it is met.
            reader = next((i for i, node in readers.items() if node.input == input_), -1)
            values[reader] = value_of(len(self.grains))
            self.readers.append(reader)
            if not isinstance(domain, Range):
                table = own.table if isinstance(own := readers.get(reader), Lookup) else {}
                taken = [table.get(level, ZERO) for level in range(len(domain))]
                domain = Range(min(taken), max(taken))
            self.ranges.append(domain)
            self.grains.append(grain[reader] if reader in readers else 0)
        for input_ in inputs[len(layout.ranged) :]:
            domain, first = program.inputs[input_].domain, len(self.grains)
            require(not isinstance(domain, Range), "a real input has no levels to keep apart")
            self.levels += [(input_, level) for level in range(len(domain))]
            self.grains += [1] * len(domain)
            for i, node in readers.items():
                if node.input == input_ and isinstance(node, Lookup):
                    values[i] = Linear({first + at: x for at, x in node.table.items() if x})
        return values

    def _holding(self, bit: int, strips: Strips, values: dict[int, Linear]) -> Iterator[Strips]:
        for case, found in self._followed(strips, values, [bit], is_bit=True):
            if found[bit].constant:
                yield {d: strip for d, strip in case.items() if strips.get(d) != strip}

    def _followed(
        self, strips: Strips, values: dict[int, Linear], wanted: list[int], is_bit: bool = False
    ) -> Iterator[tuple[Strips, dict[int, Linear]]]:
        """Each way through the comparisons that the wanted nodes need, with the values on it."""
        ways = [(strips, values)]
        while ways:
            strips, values = ways.pop()
            values = values.copy()
            try:
                self._evaluate(wanted, strips, values)
                for bit in wanted * is_bit:
                    values[bit] = TRUE if self._holds(values[bit] - _HALF, False, strips) else FALSE
            except _UndecidedError as undecided:
                direction, *sides = undecided.args
                ways += [({**strips, direction: side}, values) for side in sides]
                self._outcomes += 1
                if self._outcomes > _MOST_OUTCOMES:
                    raise LimitError("the step has too many branches for affine forms") from None
            else:
                yield strips, values

    def _evaluate(self, wanted: list[int], strips: Strips, values: dict[int, Linear]) -> None:
        """A choice reads only the side that it takes."""
        stack = wanted.copy()
        while stack:
            if (i := stack.pop()) in values:
                continue
            node = self._program.nodes[i]
            reads = node.operands
            if isinstance(node, Choice):
                if (bit := values.get(reads[0])) is None:
                    reads = reads[:1]
                elif bit.is_constant or not self._is_relaxed:
                    reads = (reads[1] if self._holds(bit - _HALF, False, strips) else reads[2],)
            if missing := [j for j in reads if j not in values]:
                stack += [i, *reversed(missing)]
            else:
                operands = [values[j] for j in reads]
                self._budget.spend(1 + sum(len(x.weights) for x in operands) // _WEIGHTS_A_STEP)
                values[i] = self._value(i, node, operands, strips)

    def _value(self, i: int, node: Node, operands: list[Linear], strips: Strips) -> Linear:
        match node, operands:
            case Sum(weights=weights, constant=offset), _:
                return total([constant(offset), *map(Linear.scaled, operands, weights)])
            case Test(strict=strict), [gap] if gap.is_constant or not self._is_relaxed:
                return TRUE if self._holds(gap, strict, strips) else FALSE
            case Test(strict=strict), [gap]:
                # x > 0 is not −x ≥ 0. Moving a discrete x by half a grain avoids a tie.
                gap = -gap if strict else gap
                if grain := lcm(self._grain(gap), gap.constant.ratio[1]):
                    gap += constant(rational(1, 2 * grain))
                bit = self._atom(i, secants.of_sign_test, gap)
                return TRUE - bit if strict else bit
            case Choice(), [taken]:
                return taken
            case Choice(), [bit, then, otherwise]:
                return otherwise + self._times(i, bit, then - otherwise)
            case Least() | Greatest(), _:
                base, other = sorted(operands, key=lambda x: len(x.weights))
                gain = other - base if isinstance(node, Greatest) else base - other
                if gain.is_constant or not self._is_relaxed:
                    return other if self._holds(gain, False, strips) else base
                gain = self._atom(i, secants.of_relu, gain)
                return base + gain if isinstance(node, Greatest) else base - gain
            case Product(), [left, right]:
                return self._times(i, left, right)
            case Inverse(), [x] if x.is_constant:
                return constant(1 / x.constant) if x.constant else FALSE
            case Inverse(), [x]:
                return self._atom(i, secants.of_inverse, x)
            case Floor(), [x] if x.is_constant:
                return constant(rational(floor(x.constant)))
            case Floor(), [x]:
                return self._atom(i, secants.of_floor, x)
            case Tanh(), [x]:
                return self._atom(i, secants.of_tanh, x)
        require(operands, "the step reads a variable or an input that the evidence leaves out")
        raise unknown_operation(node)

    def _times(self, i: int, left: Linear, right: Linear) -> Linear:
        for factor, other in (left, right), (right, left):
            if factor.is_constant:
                return other.scaled(factor.constant)
        return self._atom(i, None, left, right)

    def _atom(self, i: int, secant: Secant | None, *operands: Linear) -> Linear:
        atom, own = Nonlinear(secant, operands), self._atoms.setdefault(i, [])
        self._budget.spend(len(own))
        if not (same := [at for at in own if self.nonlinear[at] == atom]):
            own += (same := [len(self.nonlinear)])
            self.nonlinear.append(atom)
        return value_of(len(self.grains) + same[0])

    def _grain(self, form: Linear) -> int:
        """A d such that the form, without its constant, is always a multiple of 1/d. Or else 0."""
        found = 1
        for atom, weight in form.weights.items():
            if atom >= len(self.grains) or not self.grains[atom] or not weight.is_rational:
                return 0
            found = lcm(found, (weight / self.grains[atom]).ratio[1])
        return found

    def _holds(self, gap: Linear, strict: bool, strips: Strips) -> bool:
        """Whether the gap is at least 0, or above 0, throughout the strips. Raises _UndecidedError
        if it may go either way."""
        if gap.is_constant:
            return gap.constant > 0 if strict else gap.constant >= 0
        lead = gap.weights[min(gap.weights)]
        form, rises = gap.scaled(1 / lead), lead > 0
        direction, mark = self.directions(frozenset(form.weights.items())), -form.constant
        ties_go_up = strict != rises
        if grain := self._grain(form):
            first = ceil(mark * grain) if ties_go_up else floor(mark * grain) + 1
            under, over = End(rational(first - 1, grain)), End(rational(first, grain))
        else:
            under, over = (End(mark, -1), End(mark)) if ties_go_up else (End(mark), End(mark, 1))
        low, high = strips.get(direction, (-inf, inf))
        if low > under or high < over:
            return bool(low > under) == rises
        raise _UndecidedError(direction, (low, under), (over, high))
