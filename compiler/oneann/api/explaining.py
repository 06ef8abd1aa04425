"""Theorem 4, the conditions of Theorem 6, and what the states of a DFA stand for."""

from oneann.analysis import conditions as theorem_6
from oneann.analysis.conditions import Conditions
from oneann.analysis.regularity import solve
from oneann.api.compiling import lower
from oneann.api.sources import Source, load_analog_network, load_network
from oneann.backend.regions import Region, regions
from oneann.languages.representation import Representation
from oneann.middle.theorem4 import represent
from oneann.support.limits import DEFAULT_LIMITS, Limits


def explain(network: Source, limits: Limits = DEFAULT_LIMITS) -> Representation:
    """Theorem 4's representation of a network with 0 < |w| < 1."""
    return represent(load_network(network), limits)


def conditions(network: Source, limits: Limits = DEFAULT_LIMITS) -> Conditions:
    """Which thresholds are quasi-periodic, and whether Theorem 6 and Corollary 1 apply."""
    return theorem_6.conditions(load_network(network), limits)


def state_intervals(network: Source, limits: Limits = DEFAULT_LIMITS) -> list[list[Region]]:
    """For each state of `compile(network)`, the values of the analog neuron that it stands for."""
    automaton = lower(load_analog_network(network), limits)
    return regions(automaton, solve(automaton, limits), limits)
