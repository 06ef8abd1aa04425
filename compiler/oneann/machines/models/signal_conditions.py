"""A condition on the signals of a finished program, as a claim has."""

from collections.abc import Callable
from itertools import count, takewhile
from typing import Any

from oneann.machines.models.expressions import ExpressionReader, looking_back
from oneann.machines.models.step_syntax import parsed
from oneann.machines.models.values import Value
from oneann.machines.programs.linear import Linear
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.support.errors import quoted


def condition(
    builder: ProgramBuilder, text: str, look_up: Callable[[str], Value], *, lenient: bool = False
) -> Linear:
    """The bit that says whether it holds. `look_up` need know only single values, such as `v[2]`.

    `lenient` passes over likely slips, as saved certificates need. The meaning is the same.
    """
    base, tree = builder.base, parsed(text)
    signals, arrays = (base.signals, base.arrays) if base else ({}, {})

    def is_known(name: str) -> bool:
        return name in signals or f"{name}[0]" in signals or f"{name}[0][0]" in signals

    def gathered(name: str) -> Any:
        if name in arrays:
            return arrays[name]
        if name in signals or not is_known(name):
            return look_up(name)
        return [*map(gathered, takewhile(is_known, (f"{name}[{i}]" for i in count())))]

    back = looking_back(builder, gathered, base.signal_named if base else str)
    reader = ExpressionReader(builder, tree, gathered, back, is_claim=True)
    bit = reader.condition(reader.root)
    if base and (name := tree.spelling(reader.root)) in base.constants:
        reader.note_slip(reader.root, f"{quoted(name)} is a constant, and not a condition")
    if reader.slips and not lenient:
        raise reader.slips[0]
    for fault in reader.faults(builder.finish):
        raise fault.error.reworded(lambda cause: f'{cause} is possible here: test it, with "if"')
    return bit
