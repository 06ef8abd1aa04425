"""A register automaton as a step program, so that boxes can run two side by side."""

from functools import reduce

from oneann.machines.programs.linear import FALSE, TRUE, Linear, constant, negation
from oneann.machines.programs.program import Program
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import BELOW, Cut
from oneann.numbers.real import ONE, ZERO, rational


def as_program(automaton: RegisterAutomaton) -> Program:
    """Each piece is a chain of choices, so a step of the program costs as much as all pieces."""
    builder = ProgramBuilder()
    letters = builder.levels("letter", automaton.alphabet)
    is_letter = [builder.lookup(letters, {i: ONE}) for i in range(len(automaton.alphabet))]
    control, y = builder.variable("control", ZERO), builder.variable("y", ZERO)

    def is_above(cut: Cut) -> Linear:
        return (builder.at_least if cut.side == BELOW else builder.above)(y, constant(cut.point))

    target = excitation = output = FALSE
    for state, row in enumerate(automaton.steps):
        is_here = builder.equal(control, constant(rational(state)))
        for is_read, step in zip(is_letter, row, strict=True):
            for i, piece in enumerate(step):
                above = [is_above(piece.guard.lower)] if i else []
                below = [negation(is_above(piece.guard.upper))] if i + 1 < len(step) else []
                is_taken = reduce(builder.least, [is_here, is_read, *above, *below])
                updated = y.scaled(piece.update.slope) + constant(piece.offset)
                target = builder.choice(is_taken, constant(rational(piece.target)), target)
                excitation = builder.choice(is_taken, updated, excitation)
                output = builder.choice(is_taken, TRUE if piece.output else FALSE, output)
    after = [(control, target), (y, builder.least(builder.greatest(excitation, FALSE), TRUE))]
    return builder.finish(after, output=output, accepts_empty=automaton.accepts_empty)
