"""The exact step of many states by every letter. A state is a row of integers."""

from collections.abc import Sequence
from itertools import product
from math import lcm, prod

import numpy as np

from oneann.machines.programs.alphabets import first_letter
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.operations.nonlinear import Floor, Product, Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.operations.rules import Operation
from oneann.machines.programs.parts import needed_nodes
from oneann.machines.programs.program import Before, Letter, Lookup, Program, Range, Reading
from oneann.numbers.real import Real, rational
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import MAX_LETTERS, Budget
from oneann.support.numbering import Numbering

_LARGEST = 1 << 62
"""Of an int64 here, so that the difference of two is one too."""
_OPERATIONS_A_STEP, _LONG_OPERATIONS_A_STEP = 4000, 100
"""On one element of an array of int64, and of one of Python's integers."""


class LongStateError(LimitError):
    """`WholeSteps` met a value that outgrows its integers."""


class ExactSteps:
    """A state holds the number of each variable's value. It takes any exact numbers, slowly."""

    def __init__(self, program: Program, bits: Sequence[int], letters: list[Letter]) -> None:
        self.letters, self.bits = letters, bits
        self._nodes = {i: program.nodes[i] for i in needed_nodes(program, bits)}
        self._befores = {i: x.variable for i, x in self._nodes.items() if isinstance(x, Before)}
        self.variables = [program.variables[variable] for variable in self._befores.values()]
        self._values: Numbering[Real] = Numbering()

    def number(self, variable: int, value: Real) -> int:
        """The entry of a state that stands for this value."""
        return self._values(value)

    def value(self, variable: int, number: int) -> Real:
        return self._values.keys[number]

    def step(self, states: Array, budget: Budget) -> tuple[list[Array], list[Array]]:
        """For each variable its next entry, and for each bit its value, by state and letter."""
        rows = []
        for state, letter in product(states.tolist(), self.letters):
            values = dict(
                zip(self._befores, map(self._values.keys.__getitem__, state), strict=True)
            )
            budget.spend(len(self._nodes), max((x.bits for x in values.values()), default=0))
            for i, node in self._nodes.items():
                if isinstance(node, Operation):
                    values[i] = node.of([values[operand] for operand in node.operands])
                elif not isinstance(node, Before):
                    values[i] = node.at(letter)
            after = (self._values(values[each.after]) for each in self.variables)
            rows.append([*after, *(bool(values[bit]) for bit in self.bits)])
        table = np.array(rows, np.int64).T.reshape(-1, len(states), len(self.letters))
        return list(table[: len(self.variables)]), list(table[len(self.variables) :])


class WholeSteps(ExactSteps):
    """Each value is a whole multiple of its node's 1/d, and is kept as that multiple, in arrays."""

    def __init__(self, program: Program, bits: Sequence[int], letters: list[Letter]) -> None:
        """Raises ValueError if a node has no such d."""
        super().__init__(program, bits, letters)
        grain = denominators(program)
        self._units: dict[int, int] = {}
        self._tables: dict[int, list[int]] = {}
        """A lookup's multiple at each letter, and a sum's factors, with its constant last."""
        for i, node in self._nodes.items():
            units = [self._units[operand] for operand in node.operands]
            ratios: list[tuple[int, int]] = []
            match node:
                case Before():
                    unit = grain[i]
                case Lookup():
                    ratios = [node.at(letter).ratio for letter in letters]
                case Sum():
                    pairs = zip([*node.weights, node.constant], [*units, 1], strict=True)
                    ratios = [(weight / own).ratio for weight, own in pairs]
                case Test() | Floor():
                    unit = 1
                case Product():
                    unit = prod(units)
                case _:
                    unit = lcm(*units) if isinstance(node, Choice | Least | Greatest) else 0
            self._units[i] = unit = lcm(*(q for _, q in ratios)) if ratios else unit
            if not unit:
                raise ValueError("a value is no multiple of a fixed fraction")
            self._tables[i] = [p * (unit // q) for p, q in ratios]
        self._grains = [self._units[i] for i in self._befores]

    def number(self, variable: int, value: Real) -> int:
        return int(_short(np.array([int(value * self._grains[variable])], object))[0])

    def value(self, variable: int, number: int) -> Real:
        return rational(number, self._grains[variable])

    def step(self, states: Array, budget: Budget) -> tuple[list[Array], list[Array]]:
        values, shape = self._multiples(states, budget), (len(states), len(self.letters))
        after = [
            _short(values[each.after] * grain // self._units[each.after])
            for each, grain in zip(self.variables, self._grains, strict=True)
        ]
        bits = [np.broadcast_to(values[bit] != 0, shape) for bit in self.bits]
        return [np.broadcast_to(x, shape) for x in after], bits

    def extremes(self, states: Array, budget: Budget) -> list[list[Real]]:
        """The least and greatest value of each of the `bits`, which may be any nodes for this."""
        values = self._multiples(states, budget)
        ends = (((values[i].min(), values[i].max()), self._units[i]) for i in self.bits)
        return [[rational(int(end), unit) for end in pair] for pair, unit in ends]

    def _multiples(self, states: Array, budget: Budget) -> dict[int, Array]:
        is_long = self._may_overflow(states)
        dtype = object if is_long else np.int64
        values = {i: x[:, None].astype(dtype) for i, x in zip(self._befores, states.T, strict=True)}
        for i in self._nodes:
            if i not in values:
                values[i] = self._of(i, values, dtype)
        work = sum(values[i].size * (1 + len(node.operands)) for i, node in self._nodes.items())
        rate = _LONG_OPERATIONS_A_STEP if is_long else _OPERATIONS_A_STEP
        budget.spend(len(values) + work // rate)
        return values

    def _of(self, i: int, values: dict[int, Array], dtype: type) -> Array:
        node, unit, table = self._nodes[i], self._units[i], self._tables[i]
        x = [values[operand] for operand in node.operands]
        found: Array
        match node:
            case Lookup():
                found = np.array([table], dtype)
            case Sum():
                terms = (each * factor for each, factor in zip(x, table, strict=False))
                found = sum(terms, np.array([table[-1:]], dtype))
            case Test():
                found = (x[0] >= int(node.strict)).astype(np.int64).astype(dtype, copy=False)
            case Floor():
                found = x[0] // self._units[node.operands[0]]
            case Product():
                found = x[0] * x[1]
            case _:
                a, b = (values[j] * (unit // self._units[j]) for j in node.operands[-2:])
                if isinstance(node, Choice):
                    return np.where(x[0] != 0, a, b)
                found = np.minimum(a, b) if isinstance(node, Least) else np.maximum(a, b)
        return found

    def _may_overflow(self, states: Array) -> bool:
        """From a bound on each node's multiple, at least 1 so that it bounds factors too."""
        sizes = dict(zip(self._befores, (abs(states).max(axis=0) + 1).tolist(), strict=True))
        for i, node in self._nodes.items():
            own, table = [sizes[j] for j in node.operands], self._tables[i]
            match node:
                case Lookup():
                    sizes[i] = 1 + max(map(abs, table))
                case Sum():
                    sizes[i] = 1 + sum(abs(a) * b for a, b in zip(table, [*own, 1], strict=True))
                case Test():
                    sizes[i] = 1
                case Floor():
                    sizes[i] = 1 + own[0] // self._units[node.operands[0]]
                case Product():
                    sizes[i] = prod(own)
                case Choice() | Least() | Greatest():
                    sizes[i] = max(
                        sizes[j] * self._units[i] // self._units[j] for j in node.operands
                    )
            if max(sizes[i], self._units[i]) >= _LARGEST:
                return True
        pairs = zip(self.variables, self._grains, strict=True)
        return any(sizes[each.after] * grain >= _LARGEST for each, grain in pairs)


def _short(multiples: Array) -> Array:
    if multiples.dtype == object and abs(multiples).max() >= _LARGEST:
        raise LongStateError("a state is too large to list")
    return multiples.astype(np.int64, copy=False)


def steps_of(program: Program, bits: Sequence[int], every_level: bool) -> ExactSteps | None:
    """Of the part that these bits depend on. None if it has a range, a tanh or too many letters.

    Unless `every_level`, an input that the part does not read keeps one value.
    """
    nodes = [program.nodes[i] for i in needed_nodes(program, bits)]
    starts = (program.variables[node.variable].start for node in nodes if isinstance(node, Before))
    if any(isinstance(x, Range | Reading | Tanh) for x in (*starts, *nodes)):
        return None
    read = {node.input for node in nodes if isinstance(node, Lookup)}
    choices = [
        range(len(each.domain)) if every_level or i in read else [first]
        for i, (each, first) in enumerate(zip(program.inputs, first_letter(program), strict=True))
    ]
    if prod(map(len, choices)) > MAX_LETTERS:
        return None
    letters: list[Letter] = list(product(*choices))
    try:
        return WholeSteps(program, bits, letters)
    except ValueError:
        return ExactSteps(program, bits, letters)
