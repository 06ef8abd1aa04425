"""What an operation must say of itself, and what the interpreters give it to say that with.

The rules are abstract, so mypy and the tests refuse an operation that lacks one. Two places have
rules of their own, and refuse an operation that they do not know: the box kernels, which Numba
compiles, and the checker of certificates, which is a second opinion.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor
from typing import Any, NamedTuple, Protocol, TypeAlias

from flint import arb, ctx

from oneann.machines.programs.linear import Linear
from oneann.numbers.real import Real
from oneann.support.kernels import Array

Ends: TypeAlias = tuple[int, int]
"""An interval in fixed point: whole multiples of 1/unit."""
FixedRule: TypeAlias = Callable[[list[Ends], Sequence[Ends], Any], Ends]
"""A node's ends, from those of the earlier nodes, those of the variables, and the letter."""
Enclosure: TypeAlias = Real | arb
"""A value itself, or a ball that holds it. A bit in doubt is a ball that holds 0 and 1."""


class Grain(NamedTuple):
    """A value is a multiple of 1/d, where d is the least common multiple of these denominators."""

    own: int
    """0 if the value is real whatever its operands are."""
    terms: Sequence[tuple[int, int, int]] = ()
    """Each operand whose values it takes, times some p/q."""
    is_product: bool = False
    """Whether d is the product of the denominators instead."""


class CurveBounds(NamedTuple):
    """Bounds on a function f over an interval. They allow for their own rounding, and are infinite
    or NaN where there is none."""

    slope: Array
    least: Array
    most: Array
    """Of f(x) − slope·x."""
    low: Array
    high: Array
    """Of f(x)."""


class Curve(NamedTuple):
    """A function of one value, on arrays of floats."""

    estimate: Callable[[Array], Array]
    """It proves nothing."""
    line: Callable[[Array, Array], CurveBounds]
    """From the ends of the interval."""


class Lineariser(Protocol):
    """Makes a step affine, by following one outcome of each comparison or by naming its result."""

    def test(self, gap: Linear, strict: bool) -> Linear: ...
    def relu(self, value: Linear) -> Linear: ...
    def times(self, left: Linear, right: Linear) -> Linear: ...
    def along(self, curve: Curve, value: Linear) -> Linear: ...


class SmtTerms(Protocol):
    """The SMT-LIB terms of earlier nodes."""

    def real(self, node: int) -> str: ...
    def bit(self, node: int) -> str: ...
    def number(self, value: Real) -> str: ...
    def multiple(self, factor: Real, node: int) -> str: ...
    def product(self, left: int, right: int) -> str: ...


@dataclass(frozen=True)
class Operation:
    """No `ABC`, whose `isinstance` is several times as slow."""

    operands: tuple[int, ...]
    """Earlier nodes, by position."""

    @abstractmethod
    def of(self, values: Sequence[Real]) -> Real:
        """Its exact value, from those of its operands. It may raise NoExactValueError."""

    @abstractmethod
    def in_fixed_point(self, unit: int) -> FixedRule:
        """It rounds outwards. The rule raises ZeroDivisionError if the value is unbounded."""

    def enclosed(self, values: Sequence[Any]) -> Enclosure:
        """At FLINT's current precision. It is exact if its operands are, and it can be."""
        return self.in_balls(values) if arb in map(type, values) else self.of(values)

    @abstractmethod
    def in_balls(self, values: Sequence[Enclosure]) -> Enclosure:
        """It is exact wherever the balls settle it, as they do a comparison that is not close."""

    @abstractmethod
    def affine(self, on: Lineariser, values: Sequence[Linear]) -> Linear: ...

    @abstractmethod
    def grain(self) -> Grain: ...

    @abstractmethod
    def bit_sources(self) -> tuple[int, ...] | None:
        """It is always 0 or 1 if these nodes are. None if it is not known to be a bit anyway."""

    @abstractmethod
    def smt(self, terms: SmtTerms) -> str:
        """As a Real. It raises InputError if SMT-LIB cannot state it."""

    def smt_bit(self, terms: SmtTerms) -> str:
        """As a Bool, where it is a bit."""
        return f"(= {self.smt(terms)} 1.0)"


def scaled(number: Real, factor: int) -> Ends:
    """The whole numbers on either side of the product, or twice the product itself."""
    numerator, denominator = number.ratio
    low, rest = (
        divmod(numerator * factor, denominator) if denominator else (floor(number * factor), 1)
    )
    return low, low + bool(rest)


def ball(value: Enclosure) -> arb:
    if not isinstance(value, Real):
        return value
    numerator, denominator = value.approximation(ctx.prec)
    quotient = arb(numerator) / denominator if denominator > 1 else arb(numerator)
    return quotient if value.is_rational else quotient * arb(1, (1, 1 - ctx.prec))


def applied(operator: str, terms: Sequence[str], if_none: str) -> str:
    return f"({operator} {' '.join(terms)})" if len(terms) > 1 else terms[0] if terms else if_none
