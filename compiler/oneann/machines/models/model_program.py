"""A model as a step program: its inputs, then its statements, then its output."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from oneann.automata.languages.letters import is_letter
from oneann.machines.models.constants import (
    Definition,
    Resolved,
    check_fixed,
    names_in,
    parse_constant,
    resolve,
)
from oneann.machines.models.expressions import (
    TRUTH_VALUES,
    ExpressionReader,
    Value,
    fixed,
)
from oneann.machines.models.formulas import constant_values
from oneann.machines.models.statements import StepReader
from oneann.machines.models.step_syntax import TextError, parsed
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.program import Lookup, Program, Range
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import ONE, ZERO, Real, common_field, rational
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, located, quoted, too_large

MAX_LEVELS = 200_000

Domain: TypeAlias = tuple[str, ...] | Definition
"""An input's levels, a text such as `0..255`, or a range."""


@dataclass(frozen=True, repr=False)
class ModelKeys:
    """Numbers are kept as the text that a file would have."""

    inputs: Mapping[str, Domain]
    step: str
    state: Mapping[str, str | bool]
    constants: Mapping[str, Definition]
    output: str | None


def _levels(domain: str | tuple[str, ...], constants: Resolved, room: int) -> dict[str, Real]:
    """By their spelling."""
    if isinstance(domain, str):
        ends = [number(end, constants.fixed) for end in re.split(r"\.\.+", domain, maxsplit=1)]
        if not all(end.is_rational and end.as_fraction().denominator == 1 for end in ends):
            raise InputError(f"{quoted(domain)} needs whole numbers; a real range has from and to")
        first, last = (end.as_fraction().numerator for end in ends)
        if last - first >= room or max(end.bits for end in ends) > 64:
            raise _too_many_levels()
        levels = {str(level): rational(level) for level in range(first, last + 1)}
    else:
        if len(domain) > room:
            raise _too_many_levels()
        levels = {
            x: TRUTH_VALUES[x].constant if x in TRUTH_VALUES else number(x, constants.fixed)
            for x in domain
        }
        if len(set(levels.values())) < len(domain):
            raise InputError("a level is repeated")
        if odd := [level for level in levels if not is_letter(level)]:
            raise InputError(f"{quoted(odd[0])} cannot be typed as a letter: name it as a constant")
    if not levels:
        raise InputError("it has no levels")
    return levels


def _too_many_levels() -> InputError:
    error = too_large("the number of levels", MAX_LEVELS)
    return InputError(f"{error}: write a real range, as in {{ from = 0, to = 1 }}")


def _input_values(
    model: ModelKeys, builder: ProgramBuilder, constants: Resolved
) -> dict[str, Value]:
    values, room = {}, MAX_LEVELS
    for name, domain in model.inputs.items():
        with located(f"inputs.{name}"):
            check_fixed(domain, constants)
            if isinstance(domain, Mapping):
                span = parse_constant(domain, constants.fixed)
                span = span if isinstance(span, Range) else Range(span, span)
                values[name] = Value(builder.real_input(name, span))
                continue
            levels = _levels(domain, constants, room)
        room -= len(levels)
        table = {position: value for position, value in enumerate(levels.values()) if value}
        linear = builder.lookup(builder.levels(name, levels), table)
        values[name] = Value(linear, all(value == ONE for value in table.values()))
    return values


def _start_values(model: ModelKeys, constants: Resolved) -> dict[str, Real]:
    starts = {}
    for name, start in model.state.items():
        with located(f"state.{name}"):
            check_fixed(start, constants)
            is_bit = isinstance(start, bool)
            starts[name] = (ONE if start else ZERO) if is_bit else number(start, constants.fixed)
    return starts


@contextmanager
def _under(key: str) -> Iterator[None]:
    try:
        with located(key):
            yield
    except TextError as error:
        error.key = key
        raise


def model_program(model: ModelKeys) -> Program:
    bits = {name for name, start in model.state.items() if isinstance(start, bool)}
    return _translate(model, resolve(model.constants), bits)


def _translate(model: ModelKeys, constants: Resolved, bits: set[str]) -> Program:
    """`bits` are the variables that are taken to stay 0 or 1. If one does not, none is taken to."""
    builder, starts = ProgramBuilder(), _start_values(model, constants)
    before = _input_values(model, builder, constants)
    before |= {x: Value(builder.variable(x, start), x in bits) for x, start in starts.items()}
    before |= constant_values(builder, constants)
    read_only = dict.fromkeys(model.inputs, "an input") | dict.fromkeys(
        model.constants, "a constant"
    )
    with _under("step"):
        step = StepReader(builder, parsed(model.step, True), before, read_only)
        step.read()
    if not all(step.values[name].is_bit for name in bits):
        return _translate(model, constants, set())
    last, bit = None, None
    if model.output is not None:
        with _under("output"):
            last = ExpressionReader(builder, parsed(model.output), step.look_up)
            bit = last.truth(last.whole())
    signals = {x: value.linear for x, value in step.values.items() if x not in constants.fixed}
    program = builder.finish(
        after=[(before[name].linear, signals[name]) for name in starts],
        signals=signals,
        constants=constants.fixed,
        output=bit,
        accepts_empty=_holds_at_start(model.output, {**constants.fixed, **starts}),
    )
    with _under("step"):
        common_field(_numbers(program))  # refuses too high a degree now, and not in mid-run
        step.expressions.check(lambda: program)
    if last is not None:
        with _under("output"):
            last.check(lambda: program)
    return program


def _numbers(program: Program) -> Iterator[Real]:
    yield from (each.start for each in program.variables if isinstance(each.start, Real))
    for node in program.nodes:
        if isinstance(node, Sum):
            yield from (*node.weights, node.constant)
        elif isinstance(node, Lookup):
            yield from node.table.values()


def _holds_at_start(output: str | None, starts: Mapping[str, Real]) -> bool:
    """With every name a number, the builder folds the whole condition."""
    if output is None or not parsed(output).names - TRUTH_VALUES.keys() <= starts.keys():
        return False
    reader = ExpressionReader(ProgramBuilder(), parsed(output), lambda name: fixed(starts[name]))
    try:
        return bool(reader.whole().linear.constant)
    except TextError:  # it divides by a count that is 0 only at the start
        return False


def names_read(keys: Mapping[str, Any], names: Collection[str]) -> set[str]:
    """Those of the names that a model with these keys would read as constants."""
    tables = {key: keys[key] for key in ("inputs", "state") if isinstance(keys.get(key), Mapping)}
    read = names_in([*tables.values(), keys.get("constants")], names)
    taken = set().union(*tables.values())
    for key in ("step", "output"):
        if isinstance(text := keys.get(key), str):
            with _under(key):
                tree = parsed(text, key == "step")
            read |= tree.names.intersection(names)
            taken |= tree.assigned
    return read - taken
