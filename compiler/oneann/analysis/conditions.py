"""Whether a network meets the conditions of Theorem 6 and Corollary 1, as they are stated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from frozendict import frozendict

from oneann.expansions.expansions import Expansions
from oneann.expansions.quasi_periodic import has_finite_orbits
from oneann.machines.network import BIAS, Network
from oneann.middle.theorem4 import check_applies
from oneann.numbers.conjugates import BaseKind, base_kind
from oneann.numbers.printing import Constants, show
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Limits

MAX_SUMS = 256
_WORK = 400_000
"""Shared among the thresholds: each is one search over remainders, by every digit."""


@dataclass(frozen=True)
class Conditions:
    base_kind: BaseKind
    """Of |β|."""
    digits: tuple[Real, ...] | None
    """A_N of (117); None if they are too many to list."""
    thresholds: Mapping[Real, bool | None]
    """C_N of (118), each with whether it is quasi-periodic within the digits."""
    theorem_6: bool | None
    corollary_1: bool

    def as_json(self, constants: Constants) -> dict[str, Any]:
        return {
            "base_kind": self.base_kind,
            "theorem_6_digits": self.digits and [show(digit, constants) for digit in self.digits],
            "thresholds": [
                {"value": show(value, constants), "quasi_periodic": answer}
                for value, answer in self.thresholds.items()
            ],
            "theorem_6": self.theorem_6,
            "corollary_1": self.corollary_1,
        }


def conditions(network: Network, limits: Limits) -> Conditions:
    check_applies(network)
    base, analog = 1 / network.slope, network.analog or ""
    readers = [name for name, row in network.weights.items() if row.get(analog) and name != analog]
    found = [_crossings(network.weights[name], analog) for name in readers]
    values = sorted({ZERO, ONE, *(c for each in found for c in each or () if 0 <= c <= 1)})
    negated = _crossings(network.weights[analog], analog)
    digits = (negated and tuple(sorted({ZERO, base, *(-c for c in negated)}))) or None
    in_field = has_finite_orbits(base, list(network.all_weights()))
    share = 1 + _WORK // (len(values) * len(digits or "1"))
    effort = limits.within(Limits(max_states=share, max_steps=1 + share // 16))

    def quasi_periodic(value: Real) -> bool | None:
        if in_field or (digits and has_finite_orbits(base, [value, *digits])):
            return True
        return Expansions(value, base, digits, effort).quasi_periodic if digits else None

    thresholds = frozendict({value: quasi_periodic(value) for value in values})
    answers = {*thresholds.values(), *([None] if None in found and not in_field else [])}
    theorem_6 = False if False in answers else None if None in answers else True
    return Conditions(base_kind(base), digits, thresholds, theorem_6, in_field and base > 0)


def _crossings(row: Mapping[str, Real], analog: str) -> set[Real] | None:
    """c_j(ỹ) of (23) for all vectors ỹ of bits, reachable or not."""
    sums = {row.get(BIAS, ZERO)}
    for source, weight in row.items():
        if source not in (BIAS, analog):
            sums |= {total + weight for total in sums}
            if len(sums) > MAX_SUMS:
                return None
    return {-total / row[analog] for total in sums}
