"""The operations of a step that is affine between its comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb

from oneann.machines.programs.linear import Linear, value_of
from oneann.machines.programs.operations.rules import (
    Enclosure,
    Ends,
    FixedRule,
    Grain,
    Lineariser,
    Operation,
    SmtTerms,
    applied,
    ball,
    scaled,
)
from oneann.numbers.real import ONE, ZERO, Real, common_denominator, weighted_sum


@dataclass(frozen=True)
class Sum(Operation):
    """constant + Σ weight·operand. With no operands it is a constant. An operand may repeat."""

    weights: tuple[Real, ...]
    constant: Real

    @property
    def linear(self) -> Linear:
        weights = dict(zip(self.operands, self.weights, strict=True))
        if len(weights) == len(self.operands):
            return Linear(weights, self.constant)
        return self.combined(list(map(value_of, self.operands)))

    def combined(self, values: Sequence[Linear]) -> Linear:
        """As `total` of the scaled values, with no form for each: a wide layer has thousands."""
        weights: dict[int, Real] = {}
        offset = self.constant
        for factor, value in zip(self.weights, values, strict=True):
            if value.constant is not ZERO:
                offset += factor * value.constant
            for key, weight in value.weights.items():
                term = factor if weight is ONE else factor * weight
                weights[key] = weights[key] + term if key in weights else term
        return Linear({key: weight for key, weight in weights.items() if weight}, offset)

    def of(self, values: Sequence[Real]) -> Real:
        return weighted_sum(self.constant, self.weights, values) if values else self.constant

    def in_fixed_point(self, unit: int) -> FixedRule:
        """Weights become whole numbers over one divisor. Long or irrational ones are rounded."""
        if not self.operands:
            value = scaled(self.constant, unit)
            return lambda _, __, ___: value
        divisor = common_denominator(self.weights, unit) or unit
        weights = [scaled(weight, divisor) for weight in self.weights]
        terms = [(i, low, low < 0) for i, (low, _) in zip(self.operands, weights, strict=True)]
        rounded = [i for i, (low, high) in zip(self.operands, weights, strict=True) if low < high]
        constant = scaled(self.constant, unit * divisor)

        if len(terms) == 1 and divisor == 1:  # as are most operands of tests, and each "not"
            [(i, weight, falls)], (least, most), rises = terms, constant, not terms[0][2]
            return lambda x, _, __: (least + weight * x[i][falls], most + weight * x[i][rises])

        def rule(found: list[Ends], _: Sequence[Ends], __: Any) -> Ends:
            low, high = constant
            for i, weight, falls in terms:
                ends = found[i]
                low += weight * ends[falls]
                high += weight * ends[not falls]
            for i in rounded:  # the true weight is up to 1 more
                low += min(found[i][0], 0)
                high += max(found[i][1], 0)
            return low // divisor, -(-high // divisor)

        return rule

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        total = ball(self.constant)
        for weight, value in zip(self.weights, values, strict=True):
            total += ball(value) if weight is ONE else ball(weight) * ball(value)
        return total

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        return self.combined(values)

    def grain(self) -> Grain:
        terms = [(i, *w.ratio) for i, w in zip(self.operands, self.weights, strict=True)]
        return Grain(self.constant.ratio[1], terms)

    def bit_sources(self) -> tuple[int, ...] | None:
        if len(self.operands) > 1:
            return None
        values = [self.constant, *(self.constant + weight for weight in self.weights)]
        return self.operands if all(value in (ZERO, ONE) for value in values) else None

    def smt(self, terms: SmtTerms) -> str:
        summands = list(map(terms.multiple, self.weights, self.operands))
        return applied("+", summands + [terms.number(self.constant)] * bool(self.constant), "0.0")


@dataclass(frozen=True)
class Test(Operation):
    """Whether the operand is at least 0, or above 0 if `strict`."""

    strict: bool

    def of(self, values: Sequence[Real]) -> Real:
        return ONE if values[0].sign() >= self.strict else ZERO

    def in_fixed_point(self, unit: int) -> FixedRule:
        (a,), strict = self.operands, self.strict
        no, open_, yes = (0, 0), (0, unit), (unit, unit)
        return lambda x, _, __: yes if x[a][0] >= strict else no if x[a][1] < strict else open_

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        x = ball(values[0])
        if x > 0 if self.strict else x >= 0:
            return ONE
        return ZERO if (x <= 0 if self.strict else x < 0) else arb(0.5, 0.5)

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        return on.test(values[0], self.strict)

    def grain(self) -> Grain:
        return Grain(1)

    def bit_sources(self) -> tuple[int, ...]:
        return ()

    def smt(self, terms: SmtTerms) -> str:
        return f"(ite {self.smt_bit(terms)} 1.0 0.0)"

    def smt_bit(self, terms: SmtTerms) -> str:
        return f"({'>' if self.strict else '>='} {terms.real(self.operands[0])} 0.0)"


class Choice(Operation):
    """The second operand if the first, a bit, is 1; else the third."""

    def of(self, values: Sequence[Real]) -> Real:
        return values[1] if values[0] else values[2]

    def in_fixed_point(self, unit: int) -> FixedRule:
        def chosen(bit: Ends, then: Ends, otherwise: Ends) -> Ends:
            if bit[0] == bit[1]:
                return then if bit[0] else otherwise
            return min(then[0], otherwise[0]), max(then[1], otherwise[1])

        a, b, c = self.operands
        return lambda x, _, __: chosen(x[a], x[b], x[c])

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        bit, then, otherwise = values
        if isinstance(bit, Real):
            return then if bit else otherwise
        return ball(then).union(ball(otherwise))

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        bit, then, otherwise = values
        return otherwise + on.times(bit, then - otherwise)

    def grain(self) -> Grain:
        return Grain(1, [(operand, 1, 1) for operand in self.operands[1:]])

    def bit_sources(self) -> tuple[int, ...]:
        return self.operands[1:]

    def smt(self, terms: SmtTerms) -> str:
        bit, then, otherwise = self.operands
        return f"(ite {terms.bit(bit)} {terms.real(then)} {terms.real(otherwise)})"

    def smt_bit(self, terms: SmtTerms) -> str:
        return f"(ite {' '.join(map(terms.bit, self.operands))})"


class Extreme(Operation):
    """One of its two operands."""

    def grain(self) -> Grain:
        return Grain(1, [(operand, 1, 1) for operand in self.operands])

    def bit_sources(self) -> tuple[int, ...]:
        return self.operands


class Least(Extreme):
    def of(self, values: Sequence[Real]) -> Real:
        return min(values)

    def in_fixed_point(self, unit: int) -> FixedRule:
        def least(left: Ends, right: Ends) -> Ends:
            (a, b), (c, d) = left, right
            return a if a < c else c, b if b < d else d

        left, right = self.operands
        return lambda x, _, __: least(x[left], x[right])

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        a, b = map(ball, values)
        return values[0] if a <= b else values[1] if b <= a else a.min(b)

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        simpler, other = sorted(values, key=lambda value: len(value.weights))
        return simpler - on.relu(simpler - other)

    def smt(self, terms: SmtTerms) -> str:
        left, right = map(terms.real, self.operands)
        return f"(ite (<= {left} {right}) {left} {right})"

    def smt_bit(self, terms: SmtTerms) -> str:
        return f"(and {' '.join(map(terms.bit, self.operands))})"


class Greatest(Extreme):
    def of(self, values: Sequence[Real]) -> Real:
        return max(values)

    def in_fixed_point(self, unit: int) -> FixedRule:
        def greatest(left: Ends, right: Ends) -> Ends:
            (a, b), (c, d) = left, right
            return a if a > c else c, b if b > d else d

        left, right = self.operands
        return lambda x, _, __: greatest(x[left], x[right])

    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        a, b = map(ball, values)
        return values[0] if a >= b else values[1] if b >= a else a.max(b)

    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear:
        simpler, other = sorted(values, key=lambda value: len(value.weights))
        return simpler + on.relu(other - simpler)

    def smt(self, terms: SmtTerms) -> str:
        left, right = map(terms.real, self.operands)
        return f"(ite (>= {left} {right}) {left} {right})"

    def smt_bit(self, terms: SmtTerms) -> str:
        return f"(or {' '.join(map(terms.bit, self.operands))})"
