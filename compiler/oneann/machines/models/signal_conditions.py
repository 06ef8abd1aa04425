"""A condition on the signals of a finished program, as a claim has."""

from collections.abc import Callable
from itertools import count, takewhile
from typing import Any

from oneann.machines.models.expressions import ExpressionReader, LookUp
from oneann.machines.models.step_syntax import parsed
from oneann.machines.models.values import Term, Value, scalar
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


def looking_back(
    builder: ProgramBuilder, look_up: LookUp, meant: Callable[[str], str] = str
) -> LookUp:
    """For `prev`. What is not state has no value before the first step, and takes that step's."""

    def previous(name: str, now: Term) -> Term:
        if isinstance(now, list):
            return [previous(f"{name}[{i}]", each) for i, each in enumerate(now)]
        return Value(
            builder.previous(name, scalar(now).linear), scalar(now).is_bit and is_bit(name)
        )

    def is_bit(name: str) -> bool:
        return builder.start_of(name) in (None, 0, 1)

    return lambda name: previous(meant(name), look_up(name))
