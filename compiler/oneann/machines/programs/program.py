"""A step program: what one letter does, as straight-line code over exact numbers.

Models and networks with any number of analog neurons are step programs. Each node is one value,
computed from earlier nodes, which it names by position. A bit is the number 0 or 1, so "not" is a
sum, "and" is `Least` and "or" is `Greatest`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, wraps
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from frozendict import frozendict

from oneann.machines.programs.operations.nonlinear import Tanh
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.operations.rules import Operation
from oneann.numbers.printing import Constants
from oneann.numbers.real import ZERO, Real
from oneann.support.numbering import Numbering

_Fact = TypeVar("_Fact")


class Range(NamedTuple):
    """Any real number from `low` to `high`, both included."""

    low: Real
    high: Real


Ranges: TypeAlias = list[tuple[Fraction | None, Fraction | None]]
"""For each variable, bounds on every value that it has between steps. None is no bound."""


class Input(NamedTuple):
    name: str
    domain: tuple[str, ...] | Range
    """Its levels as they are typed, or the range of a real input."""


Letter: TypeAlias = tuple[int | Real, ...]
"""For each input, the position of its level, or its value if it is real."""


class Variable(NamedTuple):
    """State. A constant with a range is a variable that starts in a range and never changes.

    One that does change may start in a range too.
    """

    name: str
    start: Real | Range
    after: int
    """The node that holds its next value."""


class Fault(NamedTuple):
    """A run is in error at a step where this bit is 1, as when it divides by 0."""

    bit: int
    error: Any
    """An InputError, whose message has the line and column."""
    spoilt: tuple[int, ...] = ()
    """The nodes of the result that the step then lacks."""


@dataclass(frozen=True)
class Before:
    """A variable's value before the step."""

    variable: int
    operands: ClassVar[tuple[int, ...]] = ()


@dataclass(frozen=True)
class Reading:
    """The value of a real input."""

    input: int
    operands: ClassVar[tuple[int, ...]] = ()

    def at(self, letter: Letter) -> Real:
        value = letter[self.input]
        assert isinstance(value, Real), "a real input has no levels"
        return value


@dataclass(frozen=True, eq=False)
class Lookup:
    """A number for each level of an input, by position. It is 0 for those that are left out."""

    input: int
    table: Mapping[int, Real]
    operands: ClassVar[tuple[int, ...]] = ()

    def at(self, letter: Letter) -> Real:
        level = letter[self.input]
        assert not isinstance(level, Real), "a letter has the position of its level"
        return self.table.get(level, ZERO)


Reader: TypeAlias = Reading | Lookup
Leaf: TypeAlias = Before | Reader
Node: TypeAlias = Leaf | Operation


def with_operands(node: Node, renumbered: Callable[[int], int]) -> Node:
    if isinstance(node, Leaf):
        return node
    return replace(node, operands=tuple(map(renumbered, node.operands)))


@dataclass(frozen=True, eq=False)
class Program:
    """Make one with `ProgramBuilder`."""

    inputs: tuple[Input, ...]
    variables: tuple[Variable, ...]
    nodes: tuple[Node, ...]
    signals: Mapping[str, int]
    """The node that holds each name's value after a step. Claims and traces speak of these."""
    constants: Constants
    """Those with one value. They are folded into the nodes, and kept here for claims."""
    output: int | None
    """The bit that says whether the word so far is accepted."""
    accepts_empty: bool
    arrays: Mapping[str, Any] = frozendict()
    """Constant vectors and matrices, as lists of `Real`, also for claims."""
    faults: tuple[Fault, ...] = ()
    """In the order of the text. From the first step with one, the other values mean nothing."""
    assumed: int | None = None
    """The bit of a model's `assume`. A claim is about the runs in which it is always 1."""
    base: "Program | None" = field(default=None, init=False)
    """A program that this one only adds to, as a claim does: its nodes come first, and have the
    same values. So what is `remembered` of them holds here too."""

    @cached_property
    def numbering(self) -> Numbering[Node]:
        """Each claim about the program starts from a copy."""
        return Numbering(*self.nodes)

    @cached_property
    def has_tanh(self) -> bool:
        return any(type(node) is Tanh for node in self.nodes)

    @cached_property
    def befores(self) -> list[int]:
        """The node of each variable's value before the step."""
        nodes = {node.variable: i for i, node in enumerate(self.nodes) if isinstance(node, Before)}
        return [nodes[variable] for variable in range(len(self.variables))]

    @property
    def labels(self) -> list[str]:
        """What a certificate calls the variables: the second of one name is `name#2`."""
        seen, labels = Counter[str](), []
        for name, _, _ in self.variables:
            seen[name] += 1
            labels.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
        return labels

    def numbers(self) -> Iterator[Real]:
        """Every start, weight and entry of a table. The ends of ranges are left out."""
        yield from (each.start for each in self.variables if isinstance(each.start, Real))
        for node in self.nodes:
            if isinstance(node, Sum):
                yield from (*node.weights, node.constant)
            elif isinstance(node, Lookup):
                yield from node.table.values()

    def signal_named(self, name: str) -> str:
        """`v_2` stands for `v[2]`, unless it is a name itself. So a layer's neurons can be spelt as
        the inputs and outputs of a NIR graph are."""
        vector, _, position = name.rpartition("_")
        is_own = name in self.signals or name in self.constants
        return (
            f"{vector}[{position}]"
            if not is_own and f"{vector}[{position}]" in self.signals
            else name
        )

    def step(self, before: Sequence[Real], letter: Letter) -> list[Real]:
        """The exact value of every node, from those of the variables. It may raise LimitError."""
        values: list[Real] = []
        for node in self.nodes:
            if not isinstance(node, Leaf):
                value = node.of([*map(values.__getitem__, node.operands)])
            elif isinstance(node, Before):
                value = before[node.variable]
            else:
                value = node.at(letter)
            values.append(value)
        return values

    def after(self, values: Sequence[Real]) -> tuple[Real, ...]:
        """The variables after a step, from the values of its nodes."""
        return tuple(values[variable.after] for variable in self.variables)

    def range_of(self, reader: Reader) -> Range:
        """The least and the greatest value that it reads."""
        domain = self.inputs[reader.input].domain
        if isinstance(reader, Lookup):
            values = [*reader.table.values(), *[ZERO] * (len(reader.table) < len(domain))]
            return Range(min(values), max(values))
        assert isinstance(domain, Range), "only a real input is read as it is"
        return domain

    def spelt(self, letter: Letter) -> str:
        """A letter as it is typed."""
        return ":".join(
            str(choice) if isinstance(choice, Real) else str(each.domain[choice])
            for each, choice in zip(self.inputs, letter, strict=True)
        )


def remembered(find: Callable[[Program], _Fact]) -> Callable[[Program], _Fact]:
    """For what every claim about a program needs. It is kept as long as the program is."""
    known: WeakKeyDictionary[Program, _Fact] = WeakKeyDictionary()

    @wraps(find)
    def recall(program: Program) -> _Fact:
        if (fact := known.get(program)) is None:
            fact = known[program] = find(program)
        return fact

    return recall
