"""Real roots of polynomials whose coefficients are real algebraic numbers.

The norm of a polynomial, the product of all its conjugates, has rational coefficients and has the
polynomial's roots among its own (Trager 1976). So factor the norm, and keep the roots that belong.
Each root gets a field of its own, and is compared by estimates, since joining fields is costly.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from math import floor

from flint import fmpz_poly

from oneann.numbers.balls import FIRST_BITS, real_enclosures
from oneann.numbers.field import (
    RATIONALS,
    Root,
    adjoin,
    characteristic_polynomial,
    check_degree,
    check_dimension,
    check_length,
    companion,
)
from oneann.numbers.real import ONE, ZERO, Real, common_field, rational
from oneann.support.errors import InputError

MAX_SHARED_BITS = 256
"""The leading bits that two roots of a polynomial may share. FLINT parts them in one call that
Ctrl-C cannot stop: at degree 64 it took 1 s for 320 bits, and at degree 16 over 40 s for 1,800."""

_TIE_BITS = 4096
"""Two roots whose distances from a value agree to this many bits are refused as a tie."""


def root_value(root: Root) -> Real:
    if len(root.coefficients) == 2:
        return rational(-root.coefficients[0], root.coefficients[1])
    field, element = adjoin(RATIONALS, root)
    return Real(element, field)


def real_roots(coefficients: Sequence[Real]) -> list[Real]:
    """In ascending order. The coefficients start at the constant term; the last is not 0."""
    field = common_field(coefficients)
    check_dimension(field, len(coefficients) - 1)
    monic = [(c / coefficients[-1]).element(field) for c in coefficients]
    roots = []
    for factor, _ in characteristic_polynomial(companion(monic, field)).factor()[1]:
        integers = tuple(map(int, factor.numer().coeffs()))
        _check_tractable(factor.numer())
        count = len(real_enclosures(integers, FIRST_BITS))
        roots += [root_value(Root(integers, rank)) for rank in range(count)]
    roots.sort(key=cmp_to_key(_order))
    return roots if field == RATIONALS or not roots else _own_roots(coefficients, roots)


def nearest_root(coefficients: Sequence[Real], near: Real | None) -> Real:
    """The real root nearest to `near`, or the largest one."""
    roots = real_roots(coefficients)
    if not roots:
        raise InputError("the polynomial has no real root")
    if near is None or len(roots) == 1:
        return roots[-1]
    for bits in (FIRST_BITS, _TIE_BITS):
        target = _estimate(near, bits)
        estimates = [_estimate(root, bits) for root in roots]
        (least, nearest), (second, _), *_ = sorted(
            (abs(estimate - target), i) for i, estimate in enumerate(estimates)
        )
        # Each of the four estimates is off by under 2^-bits of |target| + second.
        if (second - least) * 2 ** (bits - 4) > abs(target) + second:
            return roots[nearest]
    raise InputError(f"two roots are equally near to {near}: give a closer value")


def radical(radicand: Real, degree: int) -> Real:
    """The real root of that degree, the positive one if there are two."""
    if radicand < 0 and degree % 2 == 0:
        raise InputError(f"an even root of the negative number {radicand} is not real")
    check_degree(degree)
    return real_roots([-radicand, *[ZERO] * (degree - 1), ONE])[-1]


def _check_tractable(irreducible: fmpz_poly) -> None:
    """Refuse a polynomial f whose roots would take long to tell apart, without finding them.

    At a root α with a close neighbour α′, q = α·f″(α)/f′(α) is about 2α/(α − α′). The quotient of
    the two resultants is the product of 1 − q/2^MAX_SHARED_BITS over all roots. It is near 1,
    unless some q is larger than that power.
    """
    check_degree(irreducible.degree())
    check_length(irreducible.height_bits(), irreducible.degree())
    first = irreducible.derivative()
    scaled, second = first * 2**MAX_SHARED_BITS, first.derivative().left_shift(1)
    if abs(irreducible.resultant(scaled - second)) > 2 * abs(irreducible.resultant(scaled)):
        raise InputError(
            "two roots of the polynomial are too close: the bits that they share are past the "
            f"limit of {MAX_SHARED_BITS}"
        )


def _estimate(number: Real, bits: int) -> Fraction:
    return Fraction(*number.approximation(bits))


def _between(first: Real, second: Real) -> Fraction:
    """A rational strictly between two different numbers, found without joining their fields."""
    bits = FIRST_BITS
    while True:
        left, right = _estimate(first, bits), _estimate(second, bits)
        if abs(left - right) * 2 ** (bits - 2) > abs(left) + abs(right):
            return (left + right) / 2
        bits *= 2


def _order(first: Real, second: Real) -> int:
    return -1 if first < _between(first, second) else 1


def _own_roots(coefficients: Sequence[Real], candidates: list[Real]) -> list[Real]:
    """Those of the norm's real roots, which are in order, at which the polynomial vanishes.

    A change of sign between the rationals on either side proves it. Only a root of even
    multiplicity, or a near miss, has to be put into the polynomial.
    """
    middles = [rational(_between(a, b)) for a, b in pairwise(candidates)]
    points = [rational(floor(candidates[0]) - 1), *middles, rational(floor(candidates[-1]) + 1)]
    signs = [_value(coefficients, point).sign() for point in points]
    return [
        root
        for root, (before, after) in zip(candidates, pairwise(signs), strict=True)
        if before != after or _vanishes(coefficients, root)
    ]


def _vanishes(coefficients: Sequence[Real], point: Real) -> bool:
    # At a degree up to 256, each term is off by under 2^-119 of itself, well below 2^-100.
    terms = [_estimate(c, 128) * _estimate(point, 128) ** i for i, c in enumerate(coefficients)]
    if abs(sum(terms, Fraction())) * 2**100 > sum(abs(term) for term in terms):
        return False
    return not _value(coefficients, point)


def _value(coefficients: Sequence[Real], point: Real) -> Real:
    value = ZERO
    for coefficient in reversed(coefficients):
        value = value * point + coefficient
    return value
