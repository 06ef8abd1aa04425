"""Theorem 4, the conditions of Theorem 6, and what the states of a DFA stand for."""

from typing import NamedTuple

from oneann.api.compiling import lower
from oneann.api.sources import Source, load, load_analog_network
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import unwrapped
from oneann.automata.languages.representation import Representation
from oneann.backend.analysis import conditions as theorem_6
from oneann.backend.analysis.conditions import Conditions
from oneann.backend.analysis.solving import solve
from oneann.backend.dfa.regions import Region, regions
from oneann.machines.registers.pieces import Affine
from oneann.machines.system import System
from oneann.middle.lowering import lower_analog_model
from oneann.middle.model_lowering import register_name
from oneann.middle.network_lowering import is_1ann
from oneann.middle.program_lowering import Lowered
from oneann.middle.simplify import without_unreached_points
from oneann.middle.theorem4 import contracting_model, represent
from oneann.numbers.intervals import UNIT, Interval
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.errors import InputError
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit


def explain(network: Source, limits: Limits = DEFAULT_LIMITS) -> Representation:
    """Theorem 4's representation of a network, or a model that lowers, with 0 < |w| < 1."""
    source = _network_or_model(network)
    with time_limit(limits.timeout):
        return represent(source, limits)


def conditions(network: Source, limits: Limits = DEFAULT_LIMITS) -> Conditions:
    """Which thresholds are quasi-periodic, and whether Theorem 6 and Corollary 1 apply."""
    source = _network_or_model(network)
    with time_limit(limits.timeout):
        if is_1ann(source):
            return theorem_6.conditions(source, limits)
        automaton, _ = contracting_model(source, limits)
        return theorem_6.conditions(automaton, limits)


def state_intervals(network: Source, limits: Limits = DEFAULT_LIMITS) -> list[list[Region]]:
    """For each state of `compile(network)`, the values of the analog neuron that it stands for.

    For a model they are those of its real variable, in its own units.
    """
    return state_regions(network, limits).regions


class StateRegions(NamedTuple):
    """What `state_intervals` gives, with all that a picture of it needs."""

    dfa: Dfa
    regions: list[list[Region]]
    variable: str
    """The name of the analog neuron, or of the real variable."""
    span: Interval
    """All the values that the register can hold."""
    thresholds: dict[tuple[str, ...], list[Real]]
    """By `Region.active`, the values at which some letter's guards meet."""


def state_regions(network: Source, limits: Limits = DEFAULT_LIMITS) -> StateRegions:
    source = _network_or_model(network)
    with time_limit(limits.timeout):
        if is_1ann(source):
            variable = str(load_analog_network(source).analog)
            lowered = Lowered(lower(source, limits), None, Affine(ONE, ZERO), ())
        else:
            lowered = lower_analog_model(source, limits)
            variable = register_name(source, lowered)
            # Pruning would merge control states that stand for different values.
            lowered = lowered._replace(automaton=without_unreached_points(lowered.automaton))
        automaton = lowered.automaton
        solution = solve(automaton, limits)
        found = regions(automaton, solution, limits, lowered.in_own_units)
    thresholds = {
        active: sorted({p.guard.lower.mapped(*lowered.scale).point for s in row for p in s[1:]})
        for active, row in zip(automaton.active, automaton.steps, strict=True)
    }
    span = Interval(*(cut.mapped(*lowered.scale) for cut in UNIT))
    return StateRegions(solution.dfa, found, variable, span, thresholds)


def _network_or_model(source: Source) -> System:
    if not isinstance(language := unwrapped(load(source)), System):
        raise InputError(
            f"this needs a network or a model, not {language.description}; build a network first"
        )
    return language
