"""Whether a network meets the conditions of Theorem 6 and Corollary 1, as they are stated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from frozendict import frozendict

from oneann.machines.networks.network import Network
from oneann.machines.networks.wiring import BIAS
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.expansions.escape import has_finite_orbits
from oneann.middle.expansions.expansions import Expansions
from oneann.middle.theorem4 import check_applies
from oneann.numbers.conjugates import BaseKind, base_kind
from oneann.numbers.printing import Constants, show
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.display import Displayable
from oneann.support.limits import Limits

MAX_SUMS = 256
"""Sums of one neuron's weights. They double with each source, and each needs a search."""
_WORK = 400_000
"""Remainders times digits, for the searches of all the thresholds together."""


@dataclass(frozen=True, repr=False)
class Conditions(Displayable):
    base_kind: BaseKind
    """Of |β|."""
    digits: tuple[Real, ...] | None
    """A_N of (117); None if they are too many to list."""
    thresholds: Mapping[Real, bool | None]
    """C_N of (118), each with whether it is quasi-periodic within the digits."""
    theorem_6: bool | None
    corollary_1: bool

    def __repr__(self) -> str:
        applies = {True: "applies", False: "does not apply", None: "may apply"}
        return f"<Conditions: Theorem 6 {applies[self.theorem_6]}>"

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


class _Numbers(NamedTuple):
    """What the conditions speak of. None stands for a set that is too large to list."""

    digits: set[Real] | None
    thresholds: list[set[Real] | None]
    weights: list[Real]


def conditions(source: Network | RegisterAutomaton, limits: Limits) -> Conditions:
    """The source may be a register automaton that contracts, such as a model's. Its digits and
    thresholds then stand for the weights."""
    numbers = _of_network(source) if isinstance(source, Network) else _of_automaton(source)
    base, found = 1 / source.slope, numbers.thresholds
    values = sorted({ZERO, ONE, *(c for each in found for c in each or () if 0 <= c <= 1)})
    digits = None if numbers.digits is None else tuple(sorted({ZERO, base, *numbers.digits}))
    in_field = has_finite_orbits(base, numbers.weights)
    # Each threshold gets an equal share. A step on long numbers costs far more than a state.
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


def _of_network(network: Network) -> _Numbers:
    check_applies(network)
    analog = network.analog or ""
    readers = [name for name, row in network.weights.items() if row.get(analog) and name != analog]
    negated = _crossings(network.weights[analog], analog)
    return _Numbers(
        negated and {-c for c in negated},
        [_crossings(network.weights[name], analog) for name in readers],
        list(network.all_weights()),
    )


def _of_automaton(automaton: RegisterAutomaton) -> _Numbers:
    points = {cut.point for cut in automaton.thresholds}
    return _Numbers(set(automaton.digits), [points], [*automaton.digits, *points])


def _crossings(row: Mapping[str, Real], analog: str) -> set[Real] | None:
    """c_j(ỹ) of (23) for all vectors ỹ of bits, reachable or not."""
    sums = {row.get(BIAS, ZERO)}
    for source, weight in row.items():
        if source not in (BIAS, analog):
            sums |= {total + weight for total in sums}
            if len(sums) > MAX_SUMS:
                return None
    return {-total / row[analog] for total in sums}
