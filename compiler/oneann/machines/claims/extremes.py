"""`min`, `max` and `clip` of real values as tests, so that each outcome of a step is affine."""

from oneann.machines.claims.monitor import Monitor
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.linear import value_of
from oneann.machines.programs.operations.piecewise import Greatest, Least
from oneann.machines.programs.program import Program
from oneann.machines.programs.program_builder import ProgramBuilder


def with_tested_extremes(program: Program, watching: Monitor) -> tuple[Program, Monitor]:
    """The same question, with the same variables and inputs."""
    builder, grain = ProgramBuilder.extending(program), denominators(program)
    numbers: dict[int, int] = {}
    for position, node in enumerate(program.nodes):
        if isinstance(node, Least | Greatest) and not grain[position]:
            a, b = (builder.read(numbers[operand]) for operand in node.operands)
            cases = (a, b) if isinstance(node, Greatest) else (b, a)
            numbers[position] = builder.node(builder.choice(builder.at_least(a, b), *cases))
        elif all(numbers[operand] == operand for operand in node.operands):
            numbers[position] = position
        else:
            numbers[position] = builder.copy(node, numbers)
    pairs = zip(program.befores, program.variables, strict=True)
    after = [(value_of(before), value_of(numbers[each.after])) for before, each in pairs]
    return builder.finish(after), watching.renumbered(numbers)
