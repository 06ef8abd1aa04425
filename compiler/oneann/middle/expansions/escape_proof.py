"""The proof that no remainder repeats after a given one, as a value. It imports no search."""

from collections.abc import Iterable
from dataclasses import dataclass

from flint import arb

from oneann.numbers.balls import complex_roots, precision
from oneann.numbers.real import Real

BALL_BITS = 128
"""Growth is compared at this precision, and `conjugate` counts roots in FLINT's order at it."""


@dataclass(frozen=True)
class Escape:
    """Where a remainder grows for ever under r ↦ βr − a: at a prime, or in an embedding."""

    remainder: Real
    prime: int | None = None
    conjugate: int | None = None
    """The embedding sends β to this root of its minimal polynomial, counted from 0."""

    @property
    def reason(self) -> str:
        if self.prime is not None:
            return (
                f"at the prime {self.prime}, its denominator is past those of the digits "
                "and grows with every step"
            )
        return (
            "in another embedding, where |β′| > 1, its conjugate exceeds max|a′|/(|β′| − 1) "
            "and grows with every step"
        )


def outweighs(base: arb, remainder: arb, digits: Iterable[arb]) -> bool:
    """Whether |β|·|r| − |a| > |r| for each digit a, given these absolute values."""
    with precision(BALL_BITS):
        gain = remainder * (base - 1)
        return all(gain > digit for digit in digits)


def root_moduli(base: Real) -> list[arb]:
    """|β′| for each value of `Escape.conjugate`. They do not depend on how β was written."""
    with precision(BALL_BITS):
        return [abs(root) for root in complex_roots(base.minimal_polynomial(), BALL_BITS)]
