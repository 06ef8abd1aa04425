"""Constants and weights that depend on a range, as nodes of a step program."""

from collections.abc import Mapping

from oneann.machines.models.constants import Resolved
from oneann.machines.models.expressions import ExpressionReader
from oneann.machines.models.step_syntax import parsed
from oneann.machines.models.values import Value, fixed
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.field import PREDEFINED
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, located, unknown


def formula(builder: ProgramBuilder, constants: Mapping[str, Value], text: str) -> Value:
    """The text of a number that reads constants with a range."""

    def look_up(name: str) -> Value:
        if name not in constants and name not in PREDEFINED:
            raise unknown("constant", name, constants)
        return constants[name] if name in constants else fixed(number(name))

    reader = ExpressionReader(builder, parsed(text.replace("^", "**")), look_up)
    value = reader.whole()
    for fault in reader.faults(builder.finish):
        raise fault.error.reworded(lambda _: "this divisor can be 0")
    if reader.is_new:
        raise InputError("a number has only + - * / ^ and roots: do the rest in a model's step")
    return value


def constant_values(builder: ProgramBuilder, constants: Resolved) -> dict[str, Value]:
    """Each constant with a range becomes a variable that never changes."""
    values = {name: fixed(value) for name, value in constants.fixed.items()}
    values |= {name: Value(builder.variable(name, r)) for name, r in constants.ranges.items()}
    for name, text in constants.formulas.items():
        with located(f"constants.{name}"):
            values[name] = formula(builder, values, text)
    return values
