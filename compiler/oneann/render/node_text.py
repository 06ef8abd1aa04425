"""The values of a step program as text, in the notation of a model's step."""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate

from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.linear import Linear, negation, value_of
from oneann.machines.programs.operations.nonlinear import Product
from oneann.machines.programs.operations.piecewise import Choice, Extreme, Least, Sum, Test
from oneann.machines.programs.program import Before, Lookup, Program, Reading
from oneann.numbers.printing import spelt
from oneann.numbers.real import Real
from oneann.support.numbering import Numbering

_LONGEST_INLINE = 60
"""Characters. A longer operand gets a name, so that the text grows only as the program does."""


class NodeTexts:
    """The wanted nodes, in terms of the named ones and of some `definitions`.

    A variable before the step is `old(name)`. Defined values are `#1`, `#2` and so on, which no
    model can use as names.
    """

    def __init__(self, program: Program, wanted: Iterable[int], names: Mapping[int, str]) -> None:
        self._program = program
        self._texts: dict[int, str] = {}
        self.definitions: list[str] = []
        self._sums: dict[int, Linear] = {}
        """For a sum, its terms. For a comparison, those that it compares with 0."""
        named = {i: x.linear for i in sorted(names) if isinstance(x := program.nodes[i], Sum)}
        needed, inner = Numbering(*wanted), set[int]()
        for i in needed:
            operands: Iterable[int] = () if i in names else program.nodes[i].operands
            if i not in names and (terms := _terms(program, i, names)):
                self._sums[i] = _with_names(terms, named, names)
                operands = self._sums[i].weights
            inner.update(operands)
            for operand in operands:
                needed(operand)
        self._bits = bits_among(program, needed)
        # A name may stand for a later node, and names need nothing else.
        self._texts |= {i: names[i] for i in needed if i in names}
        for i in sorted(set(needed) - names.keys()):
            text = self._written(i)
            if i in inner and len(text) > _LONGEST_INLINE:
                self.definitions.append(f"#{len(self.definitions) + 1} = {text}")
                text = f"#{len(self.definitions)}"
            self._texts[i] = text

    def __getitem__(self, node: int) -> str:
        return self._texts[node]

    def _written(self, i: int) -> str:
        program = self._program
        match node := program.nodes[i]:
            case Before():
                return f"old({program.variables[node.variable].name})"
            case Reading():
                return program.inputs[node.input].name
            case Lookup():
                name, levels = program.inputs[node.input]
                table = {str(levels[level]): value for level, value in node.table.items() if value}
                if i in self._bits:
                    return f"{name} in {{{', '.join(table)}}}"
                return f"{{{', '.join(f'{x}: {spelt(v)}' for x, v in table.items())}}}[{name}]"
            case Sum():
                negated = negation(self._sums[i])
                if i in self._bits and [*negated.weights.values(), negated.constant] == [1, 0]:
                    return self._negated(min(negated.weights))
                return self._sum(self._sums[i])
            case Test():
                return self._comparison(self._sums[i], node.strict)
        operands = list(map(self._operand, node.operands))
        match node:
            case Choice() if self._is_absolute(node):
                return f"abs({self[node.operands[1]]})"
            case Choice():
                return "{1} if {0} else {2}".format(*operands)
            case Product():
                return "*".join(operands)
            case Extreme() if self._bits.issuperset(node.operands):
                word, looser = (
                    (" and ", " or | if ") if isinstance(node, Least) else (" or ", " if ")
                )
                texts = map(self.__getitem__, node.operands)
                return word.join(_bracketed(each, looser) for each in texts)
            case Extreme():
                function = "min" if isinstance(node, Least) else "max"
            case _:
                function = type(node).__name__.lower()
        return f"{function}({', '.join(map(self.__getitem__, node.operands))})"

    def _negated(self, bit: int) -> str:
        if isinstance(test := self._program.nodes[bit], Test) and bit in self._sums:
            return self._comparison(-self._sums[bit], not test.strict)
        return f"not {self._operand(bit)}"

    def _is_absolute(self, choice: Choice) -> bool:
        """Whether it is `a if a >= 0 else -a`."""
        test, value, opposite = (self._sums.get(i, value_of(i)) for i in choice.operands)
        are_tests = [isinstance(self._program.nodes[i], Test) for i in choice.operands]
        return are_tests == [True, False, False] and test == value == -opposite

    def _comparison(self, gap: Linear, strict: bool) -> str:
        """Terms with a negative weight go to the other side."""
        left = Linear({i: weight for i, weight in gap.weights.items() if weight > 0})
        if left.is_constant:
            left, signs = Linear((-gap).weights), "<"
            right = left + gap
        else:
            right, signs = left - gap, ">"
        return f"{self._sum(left)} {signs}{'=' * (not strict)} {self._sum(right)}"

    def _sum(self, value: Linear) -> str:
        terms = [
            (weight, f"{_factor(abs(weight))}*" * (abs(weight) != 1) + self._operand(i))
            for i, weight in value.weights.items()
        ]
        if value.constant or not terms:
            terms.append((value.constant, _factor(abs(value.constant))))
        text = "".join(f" {'-' if sign < 0 else '+'} {term}" for sign, term in terms)
        return "-" * (text[1] == "-") + text[3:]

    def _operand(self, node: int) -> str:
        return _bracketed(self._texts[node])


def with_negations(program: Program, names: Mapping[int, str]) -> dict[int, str]:
    """These names, and `not name` for each comparison that a named bit negates."""
    negated = {}
    for i, name in names.items():
        if isinstance(node := program.nodes[i], Sum) and len(node.operands) == 1:
            [bit] = node.operands
            if isinstance(program.nodes[bit], Test) and node.linear == negation(value_of(bit)):
                negated[bit] = f"not {name}"
    return negated | dict(names)


def _terms(program: Program, i: int, names: Mapping[int, str]) -> Linear | None:
    """The terms of a sum, or of what a comparison compares with 0."""
    node = program.nodes[i]
    if isinstance(node, Test):
        [operand] = node.operands
        compared = program.nodes[operand]
        is_open = isinstance(compared, Sum) and operand not in names
        return _terms(program, operand, names) if is_open else value_of(operand)
    return node.linear if isinstance(node, Sum) else None


def _with_names(value: Linear, sums: Mapping[int, Linear], names: Mapping[int, str]) -> Linear:
    """The same value, with a named sum wherever its terms were written out."""
    for i, terms in sums.items():
        unnamed = terms.weights.keys() - names.keys()
        if unnamed and unnamed <= value.weights.keys():
            factor = value.weights[min(unnamed)] / terms.weights[min(unnamed)]
            shorter = value - (terms - value_of(i)).scaled(factor)
            if unnamed.isdisjoint(shorter.weights):
                value = shorter
    return value


def _factor(value: Real) -> str:
    return _bracketed(spelt(value))


def _bracketed(text: str, operators: str = " |^-") -> str:
    """In brackets if the pattern is found outside its own. By default, any operator is."""
    depths = accumulate((c in "({") - (c in ")}") for c in text)
    outside = "".join(c for c, depth in zip(text, depths, strict=True) if not depth)
    return f"({text})" if re.search(operators, outside) else text
