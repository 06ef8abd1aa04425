"""A network as a step program: the dynamics (1) to (6) for one letter."""

from collections.abc import Mapping
from typing import NamedTuple

from frozendict import frozendict

from oneann.machines.models.constants import Resolved
from oneann.machines.models.formulas import constant_values, formula
from oneann.machines.networks.wiring import BIAS, Wiring
from oneann.machines.programs.linear import FALSE, TRUE, Linear, total
from oneann.machines.programs.program import Program
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import ONE, ZERO
from oneann.support.errors import located


class NetworkProgram(NamedTuple):
    program: Program
    updates: tuple[Mapping[str, int], ...]
    """For each step of the schedule, the node of each neuron that it updates."""


def network_program(
    network: Wiring,
    constants: Resolved | None = None,
    formulas: Mapping[tuple[str, str], str] = frozendict(),
) -> NetworkProgram:
    """The state is the analog neurons, and the others that are read before they are updated.

    `formulas` are added to the weights, by target and source. They read `constants` with ranges.
    """
    builder, analogs = ProgramBuilder(), set(network.analogs)
    letter = builder.levels("letter", network.alphabet)
    levels = {name: level for level, name in enumerate(network.inputs.values())}
    values = {name: builder.lookup(letter, {level: ONE}) for name, level in levels.items()}
    state = {name: builder.variable(name, ZERO) for name in network.analogs}
    values |= state
    constants = constants or Resolved(network.constants, {}, {})
    named = constant_values(builder, constants)

    def value(source: str) -> Linear:
        if source == BIAS:
            return TRUE
        if source not in values:
            start = ONE if source in network.active else ZERO
            values[source] = state[source] = builder.variable(source, start)
        return values[source]

    def updated(name: str) -> Linear:
        row = network.weights[name]
        terms = [value(s).scaled(weight) for s, weight in row.items() if weight and s not in levels]
        if table := {levels[s]: weight for s, weight in row.items() if s in levels and weight}:
            terms.append(builder.lookup(letter, table))
        for source in row if formulas else ():
            if text := formulas.get((name, source)):
                with located(f"weights.{name}.{source}"):
                    terms.append(builder.times(formula(builder, named, text).linear, value(source)))
        if name in analogs:
            return builder.least(builder.greatest(total(terms), FALSE), TRUE)
        return builder.at_least(total(terms), FALSE)

    updates = []
    for step in network.schedule:
        new = {name: updated(name) for name in step}
        updates.append({name: builder.node(linear) for name, linear in new.items()})
        values |= new
    varying = {name: each.linear for name, each in named.items() if name not in constants.fixed}
    signals = {name: values[name] for name in network.neurons} | varying
    output = values[network.output]
    after = [(before, values[name]) for name, before in state.items()]
    program = builder.finish(after, signals, constants.fixed, output, network.accepts_empty)
    return NetworkProgram(program, tuple(updates))
