"""Exact linear forms over the nodes of a step program, or over any other numbered values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from oneann.numbers.real import ONE, ZERO, Real


@dataclass(frozen=True, slots=True)
class Linear:
    """constant + Σ weight·node: a value that may have no node of its own yet."""

    weights: Mapping[int, Real]
    """By node. None is 0."""
    constant: Real = ZERO

    @property
    def is_constant(self) -> bool:
        return not self.weights

    def __add__(self, other: "Linear") -> "Linear":
        return total([self, other])

    def __sub__(self, other: "Linear") -> "Linear":
        weights = dict(self.weights)
        for node, weight in other.weights.items():
            if difference := weights[node] - weight if node in weights else -weight:
                weights[node] = difference
            else:
                del weights[node]
        return Linear(weights, self.constant - other.constant)

    def __neg__(self) -> "Linear":
        return Linear({node: -weight for node, weight in self.weights.items()}, -self.constant)

    def scaled(self, factor: Real) -> "Linear":
        if factor is ONE or factor == ONE:
            return self
        weights = {node: factor * w for node, w in self.weights.items()} if factor else {}
        return Linear(weights, factor * self.constant)


def constant(value: Real) -> Linear:
    return Linear({}, value)


def value_of(node: int) -> Linear:
    return Linear({node: ONE})


def total(summands: Iterable[Linear]) -> Linear:
    weights: dict[int, Real] = {}
    offset = ZERO
    for summand in summands:
        offset = summand.constant if offset is ZERO else offset + summand.constant
        for node, weight in summand.weights.items():
            weights[node] = weights[node] + weight if node in weights else weight
    return Linear({node: weight for node, weight in weights.items() if weight}, offset)


TRUE, FALSE = constant(ONE), constant(ZERO)


def negation(bit: Linear) -> Linear:
    return TRUE - bit
