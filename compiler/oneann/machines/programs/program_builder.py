"""Making step programs. Sums are collected, constants are folded, and equal nodes are shared.

That matters to boxes too: `a += (x - a)/8` becomes one sum that reads `a` once, and a claim that
repeats one of the model's comparisons gets the very same bit.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self

from frozendict import frozendict

from oneann.machines.programs.linear import FALSE, TRUE, Linear, constant, negation, total, value_of
from oneann.machines.programs.operations.nonlinear import Floor, Inverse, Product, Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.program import (
    Before,
    Input,
    Lookup,
    Node,
    Program,
    Range,
    Reading,
    Variable,
    with_operands,
)
from oneann.numbers.printing import NO_CONSTANTS, Constants
from oneann.numbers.real import ONE, ZERO, Real, weighted_sum
from oneann.support.numbering import Numbering

_WRITTEN_OUT = 16
"""The most nodes and operands that are looked through for terms that cancel."""


class ProgramBuilder:
    def __init__(self) -> None:
        self._inputs: list[Input] = []
        self._variables: list[Variable] = []
        self._nodes: Numbering[Node] = Numbering()
        self.base: Program | None = None
        self._signs: dict[int, tuple[set[int], set[int]]] = {}
        self._delayed: dict[int, Linear] = {}

    @classmethod
    def extending(cls, program: Program) -> Self:
        """Go on from a finished program, whose nodes keep their numbers."""
        builder = cls()
        builder._inputs, builder._variables = list(program.inputs), list(program.variables)
        builder._nodes = program.numbering.copy()
        builder.base = program
        for (name, _, after), before in zip(program.variables, program.befores, strict=True):
            if name.startswith("prev(") and name not in program.signals:
                builder._delayed[after] = value_of(before)  # a claim shares the model's `prev`
        return builder

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self._nodes)

    def at(self, position: int) -> Node:
        return self._nodes.keys[position]

    def levels(self, name: str, levels: Iterable[str]) -> int:
        """Add an input with finitely many levels. `lookup` takes the number that this returns."""
        self._inputs.append(Input(name, tuple(levels)))
        return len(self._inputs) - 1

    def lookup(self, input_: int, table: Mapping[int, Real]) -> Linear:
        return self._add(Lookup(input_, table))

    def real_input(self, name: str, values: Range) -> Linear:
        self._inputs.append(Input(name, values))
        return self._add(Reading(len(self._inputs) - 1))

    def variable(self, name: str, start: Real | Range) -> Linear:
        """Its value before the step. It keeps that unless `finish` is given another."""
        before = self._nodes(Before(len(self._variables)))
        self._variables.append(Variable(name, start, before))
        return value_of(before)

    def start_of(self, name: str) -> Real | Range | None:
        return next((each.start for each in self._variables if each.name == name), None)

    def previous(self, name: str, value: Linear) -> Linear:
        """The variable of that name before the step. If there is none, it is the value one step
        ago, and at the first step the value itself."""
        for position, variable in enumerate(self._variables):
            if variable.name == name:
                return self._add(Before(position))
        if value.is_constant:
            return value
        return self.choice(
            self._delay("prev(true)", TRUE), self._delay(f"prev({name})", value), value
        )

    def _delay(self, name: str, value: Linear) -> Linear:
        """A variable that starts at 0, and takes this value at each step."""
        if (after := self.node(value)) not in self._delayed:
            self._delayed[after] = self.variable(name, ZERO)
            self._variables[-1] = self._variables[-1]._replace(after=after)
        return self._delayed[after]

    def by_level(self, value: Linear) -> tuple[int, list[Real]] | None:
        """If it is a sum of lookups of one input: that input, and the value at each level."""
        if len(value.weights) == 1:
            [(node, weight)] = value.weights.items()
            value = self.written_out(node).scaled(weight) + constant(value.constant)
        lookups = [x for node in value.weights if isinstance(x := self._nodes.keys[node], Lookup)]
        if len(lookups) < len(value.weights) or len({each.input for each in lookups}) != 1:
            return None
        input_, weights = lookups[0].input, list(value.weights.values())
        return input_, [
            weighted_sum(value.constant, weights, [each.table.get(level, ZERO) for each in lookups])
            for level in range(len(self._inputs[input_].domain))
        ]

    def read(self, node: int) -> Linear:
        """A node's value, in the form in which it was built, so that comparisons are shared."""
        if isinstance(found := self._nodes.keys[node], Sum) and len(found.operands) < 2:
            return found.linear
        return value_of(node)

    def node(self, value: Linear) -> int:
        if len(value.weights) > 1:
            value = self._factored(self._cancelled(value))
        nodes = tuple(sorted(value.weights))
        weights = tuple(map(value.weights.__getitem__, nodes))
        if weights == (ONE,) and not value.constant:
            return nodes[0]
        return self._nodes(Sum(nodes, weights, value.constant))

    def assigned(self, value: Linear) -> Linear:
        """Give a sum a node of its own, so that a later comparison bounds the sum itself."""
        return value_of(self.node(value)) if len(value.weights) > 1 else value

    def times(self, left: Linear, right: Linear) -> Linear:
        if left.is_constant:
            return right.scaled(left.constant)
        if right.is_constant:
            return left.scaled(right.constant)
        return self._add(Product(self._pair(left, right)))

    def inverse(self, value: Linear) -> Linear:
        if value.is_constant:
            return constant(value.constant.inverse())
        return self._add(Inverse((self.node(value),)))

    def floor(self, value: Linear) -> Linear:
        if value.is_constant:
            return constant(Floor(()).of([value.constant]))
        return self._add(Floor((self.node(value),)))

    def tanh(self, value: Linear) -> Linear:
        return FALSE if value == FALSE else self._add(Tanh((self.node(value),)))

    def at_least(self, left: Linear, right: Linear) -> Linear:
        return self._test(left - right, strict=False)

    def above(self, left: Linear, right: Linear) -> Linear:
        return self._test(left - right, strict=True)

    def equal(self, left: Linear, right: Linear) -> Linear:
        return self.least(self.at_least(left, right), self.at_least(right, left))

    def choice(self, bit: Linear, then: Linear, otherwise: Linear) -> Linear:
        if bit.is_constant or then == otherwise:
            return then if bit.constant else otherwise
        return self._add(Choice((self.node(bit), self.node(then), self.node(otherwise))))

    def least(self, left: Linear, right: Linear) -> Linear:
        """For bits, "and"."""
        if left.weights == right.weights:
            return left if left.constant <= right.constant else right
        return self._add(Least(self._pair(left, right)))

    def greatest(self, left: Linear, right: Linear) -> Linear:
        """For bits, "or"."""
        if left.weights == right.weights:
            return left if left.constant >= right.constant else right
        return self._add(Greatest(self._pair(left, right)))

    def copy(self, node: Node, numbers: Sequence[int] | Mapping[int, int]) -> int:
        """Add a node, with its operands renumbered."""
        return self._nodes(with_operands(node, numbers.__getitem__))

    def include(self, program: Program) -> Linear:
        """Run another program beside this one, on the same inputs. Returns its output."""
        first = len(self._variables)
        numbers: list[int] = []
        for node in program.nodes:
            shifted = Before(first + node.variable) if isinstance(node, Before) else node
            numbers.append(self.copy(shifted, numbers))
        self._variables += (each._replace(after=numbers[each.after]) for each in program.variables)
        return FALSE if program.output is None else value_of(numbers[program.output])

    def finish(
        self,
        after: Iterable[tuple[Linear, Linear]] = (),
        signals: Mapping[str, Linear] = frozendict(),
        constants: Constants = NO_CONSTANTS,
        output: Linear | None = None,
        accepts_empty: bool = False,
    ) -> Program:
        """`after` pairs each variable that changes, as `variable` gave it, with its next value.
        Names only label variables, and two may share one."""
        following = {self._nodes.keys[self.node(before)]: value for before, value in after}
        variables = tuple(
            each._replace(after=self.node(following[Before(i)])) if Before(i) in following else each
            for i, each in enumerate(self._variables)
        )
        named = {name: self.node(value) for name, value in signals.items()}
        bit = None if output is None else self.node(output)
        inputs, nodes = tuple(self._inputs), self.nodes
        program = Program(inputs, variables, nodes, named, dict(constants), bit, accepts_empty)
        if base := self.base:  # its nodes keep their numbers
            program = replace(program, faults=base.faults, assumed=base.assumed)
            if variables[: len(base.variables)] == base.variables:
                vars(program).update(base=base)
        return program

    def _cancelled(self, value: Linear) -> Linear:
        """Write out the sums among its operands, if terms then cancel.

        After `error = target - t`, intervals take `t + error/10` to widen t, which it narrows.
        """
        if not any(isinstance(self._nodes.keys[node], Sum) for node in value.weights):
            return value
        rising: set[int] = set()
        falling: set[int] = set()
        for node, weight in value.weights.items():
            signs, falls = self._signs_within(node), weight.sign() < 0
            rising |= signs[falls]
            falling |= signs[not falls]
        if rising.isdisjoint(falling):
            return value
        terms = [self.written_out(node).scaled(weight) for node, weight in value.weights.items()]
        return total([constant(value.constant), *terms])

    def _signs_within(self, node: int) -> tuple[set[int], set[int]]:
        """The nodes with a positive weight once it is written out, and those with a negative one.
        Each row of a matrix asks again. Tests and lookups are left out: boxes take them singly."""
        if node not in self._signs:
            self._signs[node] = set(), set()
            for inner, weight in self.written_out(node).weights.items():
                if not isinstance(self._nodes.keys[inner], Test | Lookup):
                    self._signs[node][weight.sign() < 0].add(inner)
        return self._signs[node]

    def written_out(self, node: int) -> Linear:
        """Over nodes that are no sums. It goes no further once it is long, to bound the work."""
        value, pending = value_of(node), [node]
        for _ in range(_WRITTEN_OUT):
            if not pending:
                break
            found = self._nodes.keys[node := pending.pop()]
            if isinstance(found, Sum) and len(found.operands) <= _WRITTEN_OUT:
                value += (found.linear - value_of(node)).scaled(value.weights.get(node, ZERO))
                pending = sorted({*pending, *found.operands})
        return value

    def _factored(self, value: Linear) -> Linear:
        """`a + g·(x − a)` as `(1 − g)·a + g·x` where g has a range, so intervals read a once."""
        for node, weight in value.weights.items():
            if isinstance(found := self._nodes.keys[node], Product):
                for factor, other in found.operands, found.operands[::-1]:
                    if not self._is_ranged_constant(factor):
                        continue
                    inner = self.written_out(other)
                    shared = [each for each in inner.weights if each in value.weights]
                    if shared:
                        gain, kept = self.read(factor).scaled(weight), value_of(shared[0])
                        own, within = value.weights[shared[0]], inner.weights[shared[0]]
                        rest = value - value_of(node).scaled(weight) - kept.scaled(own)
                        rest += self.times(gain, inner - kept.scaled(within))
                        return rest + self.times(constant(own) + gain.scaled(within), kept)
        return value

    def _is_ranged_constant(self, node: int) -> bool:
        found = self._nodes.keys[node]
        if isinstance(found, Before):
            return isinstance(self._variables[found.variable].start, Range)
        is_simple = isinstance(found, Sum | Inverse) and len(found.operands) == 1
        return is_simple and self._is_ranged_constant(found.operands[0])

    def _add(self, node: Node) -> Linear:
        return value_of(self._nodes(node))

    def _pair(self, left: Linear, right: Linear) -> tuple[int, int]:
        first, second = sorted((self.node(left), self.node(right)))
        return first, second

    def _test(self, gap: Linear, strict: bool) -> Linear:
        """The first weight is made 1, so that `a < b` and `2*b <= 2*a` share a node."""
        if gap.is_constant:
            return TRUE if gap.constant.sign() >= strict else FALSE
        leading = gap.weights[min(gap.weights)]
        flips = leading.sign() < 0
        operand = self.node(gap if leading is ONE else gap.scaled(leading.inverse()))
        bit = self._add(Test((operand,), strict != flips))
        return negation(bit) if flips else bit
