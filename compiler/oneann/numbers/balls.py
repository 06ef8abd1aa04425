"""Ball arithmetic: FLINT's intervals, which hold the true value at any precision.

python-flint keeps one precision for the whole process, so threads take turns to set it. A ball
that is made outside `precision` is still right, but its width depends on other threads. A
comparison of balls that overlap is False both ways.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import RLock
from typing import Any

from flint import acb, arb, ctx, fmpq_poly

FIRST_BITS = 64
"""Where a loop that doubles its precision starts: one machine word, the cheapest there is."""

_turn = RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Round balls to that many bits inside the block, whatever other threads do."""
    with _turn, ctx.workprec(bits):
        yield


def complex_roots(polynomial: fmpq_poly, bits: int) -> list[acb]:
    """Disjoint enclosures of the distinct roots."""
    with precision(bits):
        with_multiplicities: Any = polynomial.complex_roots()
    return [root for root, _ in with_multiplicities]


@lru_cache(maxsize=1024)
def real_enclosures(coefficients: tuple[int, ...], bits: int) -> list[arb]:
    """In ascending order. FLINT gives exactly the real roots an imaginary part of zero."""
    roots = complex_roots(fmpq_poly(list(coefficients)), bits)
    return sorted((root.real for root in roots if root.imag.is_zero()), key=arb.mid)
