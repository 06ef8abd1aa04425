"""From a model, or a network with several analog neurons, to one register with one slope."""

from contextlib import suppress
from dataclasses import replace

from frozendict import frozendict

from oneann.automata.languages.language import Language
from oneann.machines.system import System
from oneann.middle.one_slope import with_one_slope
from oneann.middle.program_lowering import Lowered, lower_in_roles
from oneann.middle.variable_roles import NotLowerableError, RangeFinder, Roles, variable_roles
from oneann.numbers.printing import Constants
from oneann.numbers.real import ONE
from oneann.support.errors import InputError
from oneann.support.limits import Limits

_MANY_VALUES = 1_000
"""A counter with more values is better off in a register that is free: the kernels then list its
values, and a network holds it in one neuron. Smaller ones read better as control."""


def lower_model(model: System, limits: Limits, ranges: RangeFinder) -> Lowered:
    """The model's automaton, whose `active` has each control state's values, as in `count = 2`.

    Raises NotLowerableError.
    """
    program, alphabet = model.program, model.alphabet

    def in_roles(roles: Roles) -> Lowered:
        lowered = with_one_slope(lower_in_roles(program, roles, alphabet, limits), limits)
        active = tuple(
            tuple(f"{program.variables[v].name} = {value}" for v, value in sorted(values.items()))
            for values in lowered.controls
        )
        return lowered._replace(automaton=replace(lowered.automaton, active=active))

    roles = variable_roles(program, limits, ranges)
    if roles.register is None and max(roles.sizes.values(), default=0) > _MANY_VALUES:
        with suppress(NotLowerableError):
            return in_roles(roles.with_register(max(roles.sizes, key=roles.sizes.__getitem__)))
    return in_roles(roles)


def no_register(language: Language, reason: str) -> InputError:
    return InputError(f"{language.description} has no form with one register: {reason}")


def register_name(model: System, lowered: Lowered) -> str:
    assert lowered.register is not None, "see lower_analog_model"
    return model.program.variables[lowered.register].name


def meaning_of_y(model: System, lowered: Lowered) -> str:
    """An equation such as `v = 3*y - 2`."""
    width, low = lowered.scale
    factor = "" if width == ONE else f"{width}*" if width.is_rational else f"({width})*"
    shift = f" {'-' if low < 0 else '+'} {abs(low)}" if low.is_rational else f" + ({low})"
    return f"{register_name(model, lowered)} = {factor}y{shift * bool(low)}"


def irrational_constants(model: System) -> Constants:
    """The model's constants that still help to write a number once its variable is rescaled."""
    return frozendict({x: c for x, c in model.program.constants.items() if not c.is_rational})
