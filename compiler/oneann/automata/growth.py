"""How fast the number of words grows: the limit superior of the n-th root of the count at length n.

It is the largest eigenvalue ρ of the matrix A that counts the letters between the DFA's live states
(Perron and Frobenius), and so the largest of those of the strongly connected components. In one
component, any positive vector v gives min (Av)ᵢ/vᵢ ≤ ρ ≤ max (Av)ᵢ/vᵢ (Collatz 1942, Wielandt
1950). Power iteration only chooses v, so its rounding and its speed cannot make a bound wrong.
"""

from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from math import prod

import numpy as np
from flint import fmpz_mat, fmpz_poly

from oneann.automata.components import components
from oneann.automata.languages.dfa import Dfa
from oneann.numbers.printing import show_with_decimal
from oneann.numbers.real import Real, rational
from oneann.numbers.roots import nearest_root
from oneann.support.display import Displayable
from oneann.support.errors import InputError
from oneann.support.kernels import Array
from oneann.support.limits import MAX_FIELD_DEGREE
from oneann.support.progress import report

_DIGITS = 12
"""The significant digits of the bounds, and about as many as floats can prove."""
_MOST_ROUNDS, _MOST_SUMS = 20_000, 3 * 10**8
"""Power iteration ends after a few seconds, with the bounds that it has."""
_ROUNDS_A_CHECK = 8
"""So few rounds multiply v by at most 50,001⁸, far from overflow."""
_SMALLEST = 1e-250
"""No entry of v is less, so none is zero, and neither a sum nor a ratio leaves the normal range."""


@dataclass(frozen=True, repr=False)
class Growth(Displayable):
    """Each letter multiplies the number of words by a rate that is proved to be between two bounds.

    It is 0 for a finite language, and 1 if the counts are bounded by a polynomial.
    """

    low: Decimal
    high: Decimal
    exact: Real | None
    """The rate itself, if the DFA is small or the rate is plainly a whole number."""

    def __float__(self) -> float:
        return float((self.low + self.high) / 2 if self.exact is None else self.exact)

    def __repr__(self) -> str:
        return f"<Growth: {self}>"

    def __str__(self) -> str:
        if self.exact is None:
            return f"between {self.low} and {self.high}"
        text = show_with_decimal(self.exact)
        return text if len(text) <= 100 else f"between {self.low} and {self.high}"


def growth_rate(dfa: Dfa) -> Growth:
    """The DFA must be minimal, so that all its states but one dead end lead to acceptance."""
    parts = components(dfa.transitions.copy()).numbers  # writable, as the kernel is compiled for
    inside = (parts[dfa.transitions] == parts[:, None]) & ~dfa.dead_ends()[:, None]
    degrees = inside.sum(axis=1)
    states = np.flatnonzero(degrees)  # those on a cycle, to be listed component by component
    states = states[np.argsort(parts[states], kind="stable")]
    if not len(states):
        return _exactly(rational(0))
    starts = np.flatnonzero(np.diff(parts[states], prepend=-1))
    if np.minimum.reduceat(degrees[states], starts).max() == degrees.max():  # v = 1 is tight
        return _exactly(rational(int(degrees.max())))
    numbers = np.zeros(len(dfa), np.int32)
    numbers[states] = np.arange(len(states))
    table = np.where(inside[states], numbers[dfa.transitions[states]], len(states))
    if len(states) <= MAX_FIELD_DEGREE:
        with suppress(InputError):  # the polynomial is past a limit on numbers
            return _exactly(_largest_eigenvalue(table))
    return _rounded(*_bounds(table, starts), None)


def _exactly(rate: Real) -> Growth:
    estimate = Fraction(*rate.approximation(64))
    error = 0 if rate.is_rational else estimate / 2**60
    return _rounded(estimate - error, estimate + error, rate)


def _rounded(low: Fraction, high: Fraction, exact: Real | None) -> Growth:
    down, up = (Context(_DIGITS, rounding) for rounding in (ROUND_FLOOR, ROUND_CEILING))
    return Growth(down.divide(*low.as_integer_ratio()), up.divide(*high.as_integer_ratio()), exact)


def _largest_eigenvalue(table: Array) -> Real:
    """The entry `len(table)` stands for a letter that leaves the component."""
    matrix = [np.bincount(row, minlength=len(table) + 1)[:-1].tolist() for row in table]
    factors = fmpz_mat(matrix).charpoly().factor_squarefree()[1]
    polynomial = prod((factor for factor, _ in factors), start=fmpz_poly([1]))
    return nearest_root([rational(int(c)) for c in polynomial.coeffs()], None)


def _bounds(table: Array, starts: Array) -> tuple[Fraction, Fraction]:
    """Iterates A + 1, which has A's eigenvector and converges even if A is periodic."""
    columns, sizes = table.T.copy(), np.diff(starts, append=len(table))
    padded = np.append(np.ones(len(table)), 0)
    vector = padded[:-1]
    for check in range(1 + min(_MOST_ROUNDS, _MOST_SUMS // table.size) // _ROUNDS_A_CHECK):
        report("bounding the growth rate", check * _ROUNDS_A_CHECK)
        for _ in range(_ROUNDS_A_CHECK - 1):
            vector += padded[columns].sum(axis=0)
        vector /= np.repeat(np.maximum.reduceat(vector, starts), sizes)
        np.maximum(vector, _SMALLEST, out=vector)
        ratios = padded[columns].sum(axis=0) / vector
        low, high = np.minimum.reduceat(ratios, starts).max(), ratios.max()
        if high - low < high / 10**_DIGITS:
            break
    # A ratio of k letters took k roundings of positive numbers, each by at most 2⁻⁵³ of its value.
    error = Fraction(len(columns), 2**52)
    return max(Fraction(1), Fraction(low) * (1 - error)), Fraction(high) * (1 + error)
