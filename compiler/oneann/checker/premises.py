"""The conditions that several proofs share. Each holds, or raises InvalidProofError."""

from collections.abc import Iterable, Sequence

from flint import fmpz

from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.expansions.escape_proof import Escape, outweighs, root_moduli
from oneann.numbers.conjugates import conjugate_moduli, pole_order
from oneann.numbers.intervals import ABOVE, BELOW, Interval
from oneann.numbers.real import Real, common_field
from oneann.support.requirements import require

MAX_PRIME_BITS = 256
"""Proving a number prime takes a twentieth of a second here. `pole_primes` gives no larger one."""


def require_states(automaton: RegisterAutomaton, states: Iterable[int]) -> None:
    require(all(0 <= q < len(automaton.steps) for q in states), "there is no such control state")


def require_interval(interval: Interval) -> None:
    has_sides = all(end.side in (BELOW, ABOVE) for end in interval)
    require(has_sides and not interval.is_empty, "an interval is empty")


def check_escape(base: Real, digits: Sequence[Real], escape: Escape) -> None:
    """Under r ↦ base·r − digit, an absolute value of the remainder grows at every step.

    So the remainders after it are distinct, and none is 0. There is at least one digit.
    """
    value, prime, conjugate = escape.remainder, escape.prime, escape.conjugate
    require((prime is None) != (conjugate is None), "an escape needs a prime or else a conjugate")
    if prime is not None:
        require(1 < prime < 1 << MAX_PRIME_BITS and fmpz(prime).is_prime(), "that is no prime")
        others = max(pole_order(x, prime) for x in (value, *digits))
        require(pole_order(base * value, prime) > others, "no escape at the prime")
    if conjugate is not None:
        roots, field = root_moduli(base), common_field([base, *digits, value])
        require(0 <= conjugate < len(roots), "there is no such conjugate")
        moduli = (conjugate_moduli(x, field) for x in (base, value, *digits))
        grows = (
            growth.overlaps(roots[conjugate]) and outweighs(growth, size, sizes)
            for growth, size, *sizes in zip(*moduli, strict=True)
        )
        require(any(grows), "no escape in the embedding")
