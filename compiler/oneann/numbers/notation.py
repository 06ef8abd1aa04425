"""An element of a field as a sum of monomials in roots and named constants, and as text."""

from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpq_mat, fmpq_poly

from oneann.numbers.balls import FIRST_BITS, precision, real_enclosures
from oneann.numbers.field import PREDEFINED, Field, Root, coordinates

Monomial = tuple[tuple[str | Root, int], ...]
"""Names of constants, or roots that have none, with their exponents."""
Summands = list[tuple[fmpq, Monomial]]

_FEWEST_DIGITS = 5
"""Of the decimal in `root(…, 1.3247)`. It gets more if another root is close."""


class Names(NamedTuple):
    """The constants that may be written."""

    values: tuple[tuple[str, fmpq_poly], ...] = ()
    """Those that lie in the field, as its elements."""
    taken: frozenset[str] = frozenset()
    """All their names, since a constant hides a predefined one."""


NO_NAMES = Names()


def element_text(element: fmpq_poly, field: Field, names: Names = NO_NAMES) -> str:
    """The shorter of a sum of monomials and, if the element is c/monomial, that quotient."""
    text = _sum_text(element_terms(element, field, names), names)
    for monomial, value in _basis(field, names).monomials:
        if (product := element * value % field.modulus).degree() == 0:
            scale = product[0]
            divisor = _sum_text([(fmpq(scale.q), monomial)], names)
            bracketed = scale.q != 1 or len(monomial) > 1
            quotient = f"{scale.p}/({divisor})" if bracketed else f"{scale.p}/{divisor}"
            return min(text, quotient, key=len)
    return text


def element_terms(element: fmpq_poly, field: Field, names: Names = NO_NAMES) -> Summands:
    """The highest monomial comes first."""
    basis = _basis(field, names)
    row = fmpq_mat([coordinates(element, field.modulus)]) * basis.change
    pairs = zip(row.entries(), basis.monomials, strict=True)
    return [(coefficient, monomial) for coefficient, (monomial, _) in pairs if coefficient][::-1]


class _Basis(NamedTuple):
    monomials: list[tuple[Monomial, fmpq_poly]]
    """Each with its value."""
    change: fmpq_mat
    """From a row of coordinates in the powers of θ to one in the monomials."""


def _basis(field: Field, names: Names) -> _Basis:
    return _tower(field, tuple((name, tuple(value.coeffs())) for name, value in names.values))


@lru_cache(maxsize=256)
def _tower(field: Field, named: tuple[tuple[str, tuple[fmpq, ...]], ...]) -> _Basis:
    """Each generator multiplies the basis so far while that adds something new.

    Constants come first, so that a root is spelt out only where they do not suffice.
    """
    generators: list[tuple[str | Root, fmpq_poly]] = [(n, fmpq_poly(list(v))) for n, v in named]
    generators += zip(field.roots, field.images, strict=True)
    basis: list[tuple[Monomial, fmpq_poly]] = [((), fmpq_poly([1]))]

    def matrix(elements: Iterable[fmpq_poly]) -> fmpq_mat:
        return fmpq_mat([coordinates(element, field.modulus) for element in elements])

    for factor, generator in generators:
        below, power, exponent = list(basis), generator, 1
        while matrix([*(element for _, element in basis), power]).rank() > len(basis):
            basis += [((*m, (factor, exponent)), e * power % field.modulus) for m, e in below]
            power, exponent = power * generator % field.modulus, exponent + 1
    return _Basis(basis, matrix(element for _, element in basis).inv())


def _sum_text(summands: Summands, names: Names) -> str:
    text = ""
    for coefficient, monomial in summands:
        factors = [
            (root_text(factor, names.taken) if isinstance(factor, Root) else factor)
            + (f"^{exponent}" if exponent > 1 else "")
            for factor, exponent in monomial
        ]
        if abs(coefficient.p) != 1 or not factors:
            factors.insert(0, str(abs(coefficient.p)))
        text += " - " if coefficient < 0 else " + "
        text += "*".join(factors) + (f"/{coefficient.q}" if coefficient.q != 1 else "")
    return text[3:] if text.startswith(" +") else "-" + text[3:]


def polynomial_text(coefficients: Sequence[int]) -> str:
    summands: Summands = [
        (fmpq(c), (("x", i),) if i else ()) for i, c in enumerate(coefficients) if c
    ]
    return _sum_text(summands[::-1], NO_NAMES)


def root_text(root: Root, taken: Iterable[str]) -> str:
    for name, predefined in PREDEFINED.items():
        if root == predefined and name not in taken:
            return name
    return _spelt_out(root)


@lru_cache(maxsize=256)
def _spelt_out(root: Root) -> str:
    constant, *middle, leading = root.coefficients
    if not any(middle) and len(middle) <= 2 and root.enclosure(FIRST_BITS) > 0:
        return f"{'sqrt' if len(middle) == 1 else 'cbrt'}({fmpq(-constant, leading)})"
    return f"root({polynomial_text(root.coefficients)}, {_nearby_decimal(root)})"


def _nearby_decimal(root: Root) -> str:
    """A decimal that is nearer to this root than to any other of its polynomial."""
    digits = _FEWEST_DIGITS
    while True:
        bits = 4 * digits + FIRST_BITS  # a decimal digit is under 4 bits
        balls = real_enclosures(root.coefficients, bits)
        mantissa, exponent = map(int, balls[root.rank].mid().man_exp())
        near = decimal_text(mantissa << max(exponent, 0), 1 << max(-exponent, 0), digits)
        with precision(bits):
            point = arb(fmpq(*Decimal(near).as_integer_ratio()))
            distances = [abs(ball - point) for ball in balls]
        own = distances.pop(root.rank)
        if all(own < other for other in distances):
            return near
        digits *= 2


def decimal_text(numerator: int, denominator: int, digits: int) -> str:
    """With that many significant digits, and an exponent in place of ten zeros or more."""
    rounded = Context(prec=digits).divide(numerator, denominator)
    return f"{rounded:f}" if abs(rounded.adjusted()) < max(digits, 10) else f"{rounded:e}"


def as_sympy(summands: Summands) -> Any:
    """Named constants become symbols. No text goes to sympy's parser, which runs code."""
    import sympy

    def factor(name: str | Root) -> Any:
        if isinstance(name, str):
            return sympy.Symbol(name)
        polynomial = sympy.Poly(name.coefficients[::-1], sympy.Symbol("x"))
        return sympy.rootof(polynomial, name.rank, radicals=True)

    return sympy.Add(
        *(
            sympy.Rational(int(c.p), int(c.q)) * sympy.Mul(*(factor(f) ** e for f, e in monomial))
            for c, monomial in summands
        )
    )
