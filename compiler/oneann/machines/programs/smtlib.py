"""A step program in SMT-LIB, for a solver that trusts nothing else of ours.

Names are ours, never the user's. A bit is a Bool, a level is an Int, and all else is a Real.
"""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.operations.piecewise import Choice, Sum
from oneann.machines.programs.operations.rules import Operation, applied
from oneann.machines.programs.program import Before, Lookup, Program, Range, Reader
from oneann.numbers.real import ZERO, Real

Spelling = Callable[[Real], str]


def rational_term(number: Real) -> str:
    numerator, denominator = number.as_fraction().as_integer_ratio()
    size = f"{abs(numerator)}.0" if denominator == 1 else f"(/ {abs(numerator)}.0 {denominator}.0)"
    return f"(- {size})" if numerator < 0 else size


class Symbol(NamedTuple):
    name: str
    sort: str

    @property
    def as_real(self) -> str:
        return f"(ite {self.name} 1.0 0.0)" if self.sort == "Bool" else self.name


class SmtStep:
    """One step. Its symbols end in `suffix`, so that several steps can stand side by side."""

    def __init__(self, program: Program, suffix: str = "", spelt: Spelling = rational_term) -> None:
        self._program, self._spelt = program, spelt
        bits = bits_among(program, range(len(program.nodes)))
        self.nodes = [
            Symbol(f"n{i}{suffix}", "Bool" if i in bits else "Real")
            for i in range(len(program.nodes))
        ]
        self.inputs = [
            Symbol(f"x{i}{suffix}", "Real" if isinstance(each.domain, Range) else "Int")
            for i, each in enumerate(program.inputs)
        ]
        self.before = [self.nodes[i] for i in program.befores]
        """The variables. They and the inputs are free, and `definitions` gives all else."""

    @property
    def after(self) -> list[str]:
        """The next value of each variable, in the sort that it has before."""
        following = (self.nodes[each.after] for each in self._program.variables)
        return [
            node.name if own.sort == "Bool" else node.as_real
            for own, node in zip(self.before, following, strict=True)
        ]

    @property
    def is_start(self) -> str:
        starts = (each.start for each in self._program.variables)
        return applied("and", list(map(self._has_value, self.before, starts)), "true")

    @property
    def is_letter(self) -> str:
        terms = [
            self._has_value(symbol, domain)
            if isinstance(domain, Range)
            else f"(<= 0 {symbol.name} {len(domain) - 1})"
            for symbol, (_, domain) in zip(self.inputs, self._program.inputs, strict=True)
        ]
        return applied("and", terms, "true")

    def definitions(self) -> list[tuple[Symbol, str]]:
        return [
            (symbol, self._definition(symbol, node))
            for symbol, node in zip(self.nodes, self._program.nodes, strict=True)
            if not isinstance(node, Before)
        ]

    def _has_value(self, symbol: Symbol, value: Real | Range) -> str:
        if isinstance(value, Range):
            return f"(<= {self._spelt(value.low)} {symbol.name} {self._spelt(value.high)})"
        if symbol.sort == "Bool":
            return symbol.name if value else f"(not {symbol.name})"
        return f"(= {symbol.name} {self._spelt(value)})"

    def real(self, node: int) -> str:
        return self.nodes[node].as_real

    def bit(self, node: int) -> str:
        name, sort = self.nodes[node]
        return name if sort == "Bool" else f"(= {name} 1.0)"

    def number(self, value: Real) -> str:
        return self._spelt(value)

    def multiple(self, factor: Real, node: int) -> str:
        return self._times(self._spelt(factor), self.nodes[node])

    def _definition(self, symbol: Symbol, node: Reader | Operation) -> str:
        if isinstance(node, Operation):
            return node.smt_bit(self) if symbol.sort == "Bool" else node.smt(self)
        value = self._looked_up(node) if isinstance(node, Lookup) else self.inputs[node.input].name
        return f"(= {value} 1.0)" if symbol.sort == "Bool" else value

    def _times(self, factor: str, symbol: Symbol) -> str:
        if symbol.sort == "Bool":
            return f"(ite {symbol.name} {factor} 0.0)"
        return symbol.name if factor == "1.0" else f"(* {factor} {symbol.name})"

    def product(self, left: int, right: int) -> str:
        """A factor that is a choice among constants is multiplied out, to keep the step linear."""
        for chosen, other in (left, right), (right, left):
            node, factor = self._program.nodes[chosen], self.nodes[other]
            if self.nodes[chosen].sort == "Bool":
                return self._times(factor.as_real, self.nodes[chosen])
            if isinstance(node, Sum) and not node.operands:
                return self.multiple(node.constant, other)
            if isinstance(node, Choice) and self.nodes[node.operands[0]].sort == "Bool":
                bit, *branches = node.operands
                if all(self._is_constant(branch) for branch in branches):
                    then, otherwise = (self.product(branch, other) for branch in branches)
                    return f"(ite {self.nodes[bit].name} {then} {otherwise})"
            if isinstance(node, Lookup):
                levels, level = sorted(node.table), self.inputs[node.input].name
                terms = (self.multiple(node.table[x], other) for x in levels)
                cases = [
                    f"(ite (= {level} {x}) {t} 0.0)" for x, t in zip(levels, terms, strict=True)
                ]
                return applied("+", cases, "0.0")
        return f"(* {self.nodes[left].as_real} {self.nodes[right].as_real})"

    def _is_constant(self, node: int) -> bool:
        return isinstance(found := self._program.nodes[node], Sum) and not found.operands

    def _looked_up(self, node: Lookup) -> str:
        """One term for each stretch of levels whose values are evenly spaced."""
        level, table, terms = self.inputs[node.input].name, node.table, []

        def line(x: int) -> tuple[Real, Real]:
            neighbour = x - 1 if x - 1 in table else x + 1
            slope = (table.get(neighbour, table[x]) - table[x]) * (neighbour - x)
            return slope, table[x] - slope * x

        runs = groupby(enumerate(sorted(table)), lambda at: (at[1] - at[0], line(at[1])))
        for (_, (slope, offset)), run in runs:
            levels = [x for _, x in run]
            value = self._spelt(offset)
            if slope != ZERO:
                value = f"(+ {value} (* {self._spelt(slope)} (to_real {level})))"
            terms.append(f"(ite (<= {levels[0]} {level} {levels[-1]}) {value} 0.0)")
        return applied("+", terms, "0.0")
