"""Real number fields Q(θ), built by adjoining one real root at a time.

Every field has one generator θ (the primitive element theorem), so an element is a rational
polynomial, and arithmetic is that of polynomials modulo θ's minimal polynomial. Building a field
costs a characteristic polynomial and its factors, so each is built once and cached.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_mat, fmpq_poly

from oneann.numbers.balls import FIRST_BITS, precision, real_enclosures
from oneann.support.errors import InputError, too_large
from oneann.support.limits import MAX_FIELD_DEGREE, MAX_NUMBER_BITS

MAX_ALGEBRA_DIMENSION = 4 * MAX_FIELD_DEGREE
"""The size of the matrices that join two fields. It is the product of their degrees, although the
field that comes out may be smaller."""
MAX_MATRIX_BITS = 2**23
"""The entries of such a matrix times the bits of the longest. FLINT works on it in calls that
Ctrl-C cannot stop, so they must be short."""

GENERATOR = fmpq_poly([0, 1])


class Root(NamedTuple):
    """The real root of an irreducible integer polynomial that has `rank` real roots below it."""

    coefficients: tuple[int, ...]
    rank: int

    def enclosure(self, bits: int) -> arb:
        return real_enclosures(self.coefficients, bits)[self.rank]


PREDEFINED = {"phi": Root((-1, -1, 1), 1), "plastic": Root((-1, -1, 0, 1), 0)}


@dataclass(frozen=True, eq=False)
class Field:
    """Q(θ) for θ = Σ multiplier·root. An element is a polynomial in θ, reduced by `modulus`."""

    roots: tuple[Root, ...]
    multipliers: tuple[int, ...]
    images: tuple[fmpq_poly, ...]
    """Each root as an element."""
    modulus: fmpq_poly

    @property
    def degree(self) -> int:
        return self.modulus.degree()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Field) and self.roots == other.roots

    def __hash__(self) -> int:
        return hash(self.roots)

    def __reduce__(self) -> tuple[Any, ...]:
        return extended, (None, self.roots)


RATIONALS = Field((), (), (), GENERATOR)


def extended(field: Field | None, roots: tuple[Root, ...]) -> Field:
    field = field or RATIONALS
    for root in roots:
        field, _ = adjoin(field, root)
    return field


@lru_cache(maxsize=1024)
def join(first: Field, second: Field) -> Field:
    """A field that holds both."""
    if set(first.roots) < set(second.roots):
        return second
    return extended(first, second.roots)


@lru_cache(maxsize=1024)
def generator_in(subfield: Field, field: Field) -> fmpq_poly:
    """The subfield's θ as an element of the field."""
    terms = zip(subfield.multipliers, subfield.roots, strict=True)
    return sum((multiplier * adjoin(field, root)[1] for multiplier, root in terms), fmpq_poly())


def substitute(element: fmpq_poly, generator: fmpq_poly, modulus: fmpq_poly) -> fmpq_poly:
    result = fmpq_poly()
    for coefficient in reversed(element.coeffs()):
        result = (result * generator + coefficient) % modulus
    return result


@lru_cache(maxsize=1024)
def adjoin(field: Field, root: Root) -> tuple[Field, fmpq_poly]:
    """A field that also holds the root, and the root in it. It is `field` if that will do.

    In the algebra field[y]/(the root's polynomial), t = θ + k·y generates everything for all but
    finitely many k. Solving for θ and y in the powers of t, modulo the factor of t's polynomial
    that vanishes at the real value of t, gives their images.
    """
    if root in field.roots:
        return field, field.images[field.roots.index(root)]
    polynomial = fmpq_poly(list(root.coefficients)) / root.coefficients[-1]
    if field == RATIONALS:
        check_degree(polynomial.degree())
        return Field((root,), (1,), (GENERATOR,), polynomial), GENERATOR
    check_dimension(field, polynomial.degree())
    times_y = companion([fmpq_poly([c]) for c in polynomial.coeffs()], field)
    times_theta = block_diagonal(multiplication(GENERATOR, field), polynomial.degree())
    for multiplier in count(1):
        times_t = times_theta + multiplier * times_y
        whole = characteristic_polynomial(times_t)
        if whole.gcd(whole.derivative()).degree() == 0:  # no repeated root: t generates
            break
    roots, multipliers = (*field.roots, root), (*field.multipliers, multiplier)
    modulus = _vanishing_factor(whole, roots, multipliers)
    check_degree(modulus.degree())
    check_length(modulus.numer().height_bits(), modulus.degree())
    [y] = solve(_cyclic_vectors(times_t), [[0] * field.degree + [1]])
    image = fmpq_poly(y) % modulus
    theta = GENERATOR - multiplier * image
    if modulus.degree() == field.degree:  # the root was in the field, so write it in the old θ
        basis = [coordinates(power, modulus) for power in powers(theta, modulus)]
        return field, fmpq_poly(solve(basis, [coordinates(image, modulus)])[0])
    images = [substitute(old, theta, modulus) for old in field.images]
    return Field(roots, multipliers, (*images, image), modulus), image


def check_degree(degree: int) -> None:
    if degree > MAX_FIELD_DEGREE:
        raise too_large("the degree of the number field", MAX_FIELD_DEGREE)


def check_length(bits: int, degree: int = 1) -> None:
    """An inverse or a norm is as long as a number times its degree, so that is bounded too."""
    if bits > (most := 2 * MAX_NUMBER_BITS // max(degree, 2)):
        what = f"a number of degree {degree}" if degree > 2 else "a number"
        raise too_large(f"the length in bits of {what}", most)


def check_dimension(field: Field, degree: int) -> None:
    """Before a root of a polynomial of that degree is sought over the field."""
    if field.degree * degree > MAX_ALGEBRA_DIMENSION:
        raise InputError(
            f"a root of degree {degree} cannot be combined with numbers of degree {field.degree}: "
            f"the product of the degrees is past the limit of {MAX_ALGEBRA_DIMENSION}; "
            "write both as powers or polynomials of one constant"
        )


def characteristic_polynomial(matrix: fmpq_mat) -> fmpq_poly:
    """It refuses a matrix whose entries are so long that FLINT would take seconds."""
    entries, denominator = matrix.numer_denom()
    longest = max(entry.bit_length() for entry in [denominator, *entries.entries()])
    if longest > (most := MAX_MATRIX_BITS // matrix.nrows() ** 2):
        raise too_large(f"the length in bits of the coefficients of degree {matrix.nrows()}", most)
    return matrix.charpoly()


def _generator_enclosure(roots: tuple[Root, ...], multipliers: tuple[int, ...], bits: int) -> arb:
    return sum(
        (k * root.enclosure(bits) for k, root in zip(multipliers, roots, strict=True)), arb()
    )


def _vanishing_factor(
    polynomial: fmpq_poly, roots: tuple[Root, ...], multipliers: tuple[int, ...]
) -> fmpq_poly:
    """The monic irreducible factor that vanishes at θ: enclosures rule out all the others."""
    factors = [factor for factor, _ in polynomial.factor()[1]]
    bits = FIRST_BITS
    while len(factors) > 1:
        with precision(bits):
            point = _generator_enclosure(roots, multipliers, bits)
            factors = [f for f in factors if arb_poly(f)(point).contains(arb())]
        bits *= 2
    return factors[0] / factors[0].leading_coefficient()


@lru_cache(maxsize=1024)
def scaled_powers(field: Field, bits: int) -> tuple[int, ...]:
    """Integers within 1 of θ^i·2^bits, for i below the degree. The first is exact."""
    working = bits + FIRST_BITS
    while True:
        with precision(working):
            theta = _generator_enclosure(field.roots, field.multipliers, working)
            balls = [theta**i * (1 << bits) for i in range(1, field.degree)]
            if all(ball.rad() < 0.25 for ball in balls):  # rounding the middle adds at most 1/2
                middles = [map(int, (2 * ball.mid()).man_exp()) for ball in balls]
                doubled = [m << e if e >= 0 else m >> -e for m, e in middles]
                return (1 << bits, *((twice + 1) // 2 for twice in doubled))
        working *= 2


def coordinates(element: fmpq_poly, modulus: fmpq_poly) -> list[fmpq]:
    return [element[i] for i in range(modulus.degree())]


def powers(element: fmpq_poly, modulus: fmpq_poly) -> list[fmpq_poly]:
    result = [fmpq_poly([1])]
    while len(result) < modulus.degree():
        result.append(result[-1] * element % modulus)
    return result


def multiplication(element: fmpq_poly, field: Field) -> fmpq_mat:
    """The matrix that multiplies a column of coordinates by the element."""
    shifted = (element.left_shift(i) % field.modulus for i in range(field.degree))
    return fmpq_mat([coordinates(column, field.modulus) for column in shifted]).transpose()


def block_diagonal(block: fmpq_mat, times: int) -> fmpq_mat:
    return _assembled({(i, i): block for i in range(times)}, times)


def companion(monic: list[fmpq_poly], field: Field) -> fmpq_mat:
    """Multiplication by y in field[y]/(monic), as a rational matrix."""
    degree = len(monic) - 1
    identity = multiplication(fmpq_poly([1]), field)
    blocks = {(i + 1, i): identity for i in range(degree - 1)}
    blocks |= {(i, degree - 1): multiplication(-monic[i], field) for i in range(degree)}
    return _assembled(blocks, degree)


def _assembled(blocks: dict[tuple[int, int], fmpq_mat], times: int) -> fmpq_mat:
    size = next(iter(blocks.values())).nrows()
    matrix = fmpq_mat(size * times, size * times)
    for (top, left), block in blocks.items():
        for i in range(size):
            for j in range(size):
                matrix[top * size + i, left * size + j] = block[i, j]
    return matrix


def _cyclic_vectors(matrix: fmpq_mat) -> list[list[fmpq]]:
    """The powers of the element that the matrix multiplies by."""
    vector = fmpq_mat(matrix.nrows(), 1)
    vector[0, 0] = 1
    vectors = []
    for _ in range(matrix.nrows()):
        vectors.append(vector.entries())
        vector = matrix * vector
    return vectors


def solve(basis: list[list[fmpq]], targets: list[list[Any]]) -> list[list[fmpq]]:
    """Each target, padded with zeros, as a combination of the basis."""
    padded = [target + [0] * (len(basis) - len(target)) for target in targets]
    solutions = fmpq_mat(basis).transpose().solve(fmpq_mat(padded).transpose())
    return solutions.transpose().tolist()
