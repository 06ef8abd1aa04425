"""The search for a place where a remainder grows for ever, whatever digits follow.

A step is r ↦ βr − a. Take an absolute value of the number field with |β| > 1. Once |r| outweighs
every digit there, it grows at each step, so no later remainder repeats or is 0. The remainders
that escape nowhere are bounded at every place, and so are finitely many, unless a conjugate of β
lies on the unit circle.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from flint import arb

from oneann.middle.expansions.escape_proof import Escape, outweighs, root_moduli
from oneann.numbers.conjugates import (
    base_kind,
    conjugate_moduli,
    generates,
    pole_order,
    pole_primes,
)
from oneann.numbers.field import Field, join
from oneann.numbers.real import ONE, ZERO, Real, common_field
from oneann.support.numbering import Numbering
from oneann.support.progress import report


def has_finite_orbits(base: Real, numbers: Sequence[Real]) -> bool:
    """Whether Theorem 1 applies, as it does to a negative base too: |β| is a Pisot number, and the
    numbers are in Q(β). With those as starts and digits, bounded remainders are finitely many."""
    return base_kind(base) == "Pisot" and generates(base, numbers)


@dataclass(frozen=True)
class Numeration:
    """A base and its digits."""

    base: Real
    digits: Sequence[Real]
    _moduli: dict[Field, list[tuple[arb, ...]]] = field(
        default_factory=dict, compare=False, repr=False
    )
    """By field and embedding: the absolute values of the base and of the digits."""

    @cached_property
    def _digit_poles(self) -> dict[int, Fraction]:
        return {p: max(pole_order(a, p) for a in self.digits) for p in pole_primes(self.base)}

    @cached_property
    def _field(self) -> Field:
        return common_field([self.base, *self.digits])

    def escape(self, remainder: Real) -> Escape | None:
        return self._at_a_prime(remainder) or self._in_an_embedding(remainder)

    def _at_a_prime(self, remainder: Real) -> Escape | None:
        """Let P be the largest order of a pole above a prime. If P(βr) exceeds P(r) and P(a) for
        each digit, then at the place that attains it β has a pole and βr outweighs every digit."""
        for prime, bound in self._digit_poles.items():
            if pole_order(self.base * remainder, prime) > max(bound, pole_order(remainder, prime)):
                return Escape(remainder, prime=prime)
        return None

    def _in_an_embedding(self, remainder: Real) -> Escape | None:
        common = join(self._field, remainder.field)
        if common.degree == 1:
            return None
        if common not in self._moduli:
            columns = (conjugate_moduli(x, common) for x in (self.base, *self.digits))
            self._moduli[common] = list(zip(*columns, strict=True))
        sizes = conjugate_moduli(remainder, common)
        for size, (base, *digits) in zip(sizes, self._moduli[common], strict=True):
            if size > 1 and outweighs(base, size, digits):
                roots = root_moduli(self.base)
                return Escape(remainder, conjugate=[m.overlaps(base) for m in roots].index(True))
        return None

    def settled_remainders(
        self, start: Real, low: Real, high: Real, most: int
    ) -> list[Real] | None:
        """The remainders in [low, high] up to those that escape, or None if there are too many.

        No remainder after an escaping one is 0 or 1.
        """
        remainders = Numbering(start)
        for remainder in remainders:
            if len(remainders) > most:
                return None
            report("following the remainders", len(remainders))
            if remainder in (ZERO, ONE) or not self.escape(remainder):
                for digit in self.digits:
                    if low <= (following := self.base * remainder - digit) <= high:
                        remainders(following)
        return remainders.keys
