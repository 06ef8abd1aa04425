"""How large a number is elsewhere: in the other embeddings of its field, and at primes."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from flint import acb, acb_poly, arb, fmpq_mat, fmpq_poly, fmpz

from oneann.numbers.balls import FIRST_BITS, complex_roots, precision
from oneann.numbers.field import Field, coordinates, powers
from oneann.numbers.real import Real, common_field, rational
from oneann.numbers.roots import real_roots

BaseKind = Literal["Pisot", "Salem", "neither"]

_NUMBERING_BITS = 128
"""The enclosures at this precision number the embeddings. Proofs cite those numbers."""
_TRIAL_PRIMES = 2000
_LONGEST_PRIME_BITS = 256
"""These two keep factoring and proving primality quick. A prime that is missed costs only a proof
that is not found."""


@lru_cache(maxsize=256)
def _embeddings(field: Field, bits: int) -> list[acb]:
    """The conjugates of θ, to at least that precision, always in the same order."""
    if bits == _NUMBERING_BITS:
        return complex_roots(field.modulus, bits)
    numbered = _embeddings(field, _NUMBERING_BITS)
    while True:
        # A coarse ball meets the fine ball of its own root. It may meet another one too, until
        # that has shrunk towards a root that lies outside it.
        fine = complex_roots(field.modulus, bits)
        matches = [[ball for ball in fine if ball.overlaps(coarse)] for coarse in numbered]
        if all(len(balls) == 1 for balls in matches):
            return [ball for [ball] in matches]
        bits *= 2


def conjugate_moduli(number: Real, field: Field) -> list[arb]:
    """An enclosure of the absolute value in each embedding of the field.

    Do arithmetic on them inside `balls.precision`.
    """
    bits = _NUMBERING_BITS
    while bits < number.bits + FIRST_BITS:  # long coordinates may nearly cancel
        bits *= 2
    generators = _embeddings(field, bits)
    with precision(bits):
        polynomial = acb_poly(number.element(field))
        return [abs(polynomial(generator)) for generator in generators]


@lru_cache(maxsize=256)
def base_kind(number: Real) -> BaseKind:
    """Whether the absolute value is a Pisot number, a Salem number or neither.

    Both are algebraic integers above 1. A Pisot number's other conjugates lie inside the unit
    circle; a Salem number's lie inside or on it, with at least one on it.
    """
    polynomial = abs(number).minimal_polynomial()
    degree = polynomial.degree()
    if polynomial.denom() != 1 or abs(number) <= 1:
        return "neither"
    if degree > 2 and polynomial.coeffs() == polynomial.coeffs()[::-1]:
        return "Salem" if _roots_on_unit_circle(polynomial) == degree - 2 else "neither"
    bits = FIRST_BITS
    while True:  # only a reciprocal polynomial has a root on the unit circle
        with precision(bits):
            moduli = [abs(root) for root in complex_roots(polynomial, bits)]
        inside, outside = sum(m < 1 for m in moduli), sum(m > 1 for m in moduli)
        if inside + outside == degree:
            return "Pisot" if outside == 1 else "neither"
        bits *= 2


def _roots_on_unit_circle(reciprocal: fmpq_poly) -> int:
    """Two for each root of the polynomial in x + 1/x that lies in (−2, 2)."""
    half = reciprocal.degree() // 2
    z = fmpq_poly([0, 1])
    # `current` is x^i + x^-i as a polynomial in z = x + 1/x.
    previous, current, folded = fmpq_poly([2]), z, fmpq_poly([reciprocal[half]])
    for i in range(1, half + 1):
        folded += reciprocal[half + i] * current
        previous, current = current, z * current - previous
    return 2 * sum(abs(r) < 2 for r in real_roots([rational(int(c.p)) for c in folded.coeffs()]))


def generates(generator: Real, numbers: Iterable[Real]) -> bool:
    """Whether all the numbers lie in Q(generator)."""
    irrational = [number for number in numbers if not number.is_rational]
    field, degree = common_field([generator, *irrational]), generator.minimal_polynomial().degree()
    if degree == field.degree:
        return True
    span = powers(generator.element(field), field.modulus)
    elements = span + [number.element(field) for number in set(irrational)]
    rank = fmpq_mat([coordinates(element, field.modulus) for element in elements]).rank()
    return bool(rank == degree)


def pole_product(number: Real) -> int:
    """An integer whose prime factors are those above which the number has a pole."""
    return int(number.minimal_polynomial().denom())


def pole_primes(number: Real) -> list[int]:
    """Primes above which the number has a pole. A large composite factor is left out."""
    factors = fmpz(pole_product(number)).factor(trial_limit=_TRIAL_PRIMES)
    return [
        int(p) for p, _ in factors if p.bit_length() < _LONGEST_PRIME_BITS and fmpz(p).is_prime()
    ]


def pole_order(number: Real, prime: int) -> Fraction:
    """The largest −v(number) over the valuations v above the prime, with v(prime) = 1; at least 0.

    It is the steepest slope of the Newton polygon of the minimal polynomial.
    """
    coefficients = number.minimal_polynomial().coeffs()[-2::-1]
    return max(Fraction(_multiplicity(prime, int(c.q)), i) for i, c in enumerate(coefficients, 1))


def _multiplicity(prime: int, value: int) -> int:
    """How often the prime divides the value. Squaring it takes O(log) divisions."""
    if value % prime:
        return 0
    twice = 2 * _multiplicity(prime * prime, value)
    return twice + int(value % prime ** (twice + 1) == 0)
