"""A model as a step program: its inputs, then its statements, then its output."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from oneann.automata.languages.letters import is_letter
from oneann.machines.models.array_constants import ArrayDefinition, FloatArray
from oneann.machines.models.constants import (
    Definition,
    Resolved,
    check_fixed,
    names_in,
    parse_constant,
    resolve,
    varying_names,
)
from oneann.machines.models.divisors import Divisors
from oneann.machines.models.expressions import TRUTH_VALUES, ExpressionReader, looking_back
from oneann.machines.models.formulas import constant_values, formula
from oneann.machines.models.statements import StepReader
from oneann.machines.models.step_syntax import TextError, parsed
from oneann.machines.models.values import Quantity, Value, elements, named
from oneann.machines.programs.execution import Execution
from oneann.machines.programs.program import Program, Range
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import ONE, ZERO, Real, common_field, rational
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, located, quoted, too_large

MAX_LEVELS = 200_000

InputDefinition: TypeAlias = tuple[str, ...] | Definition
"""An input's levels, a text such as `0..255`, a range, or `letters` that stand for 0, 1, …"""
StartDefinition: TypeAlias = bool | Definition


@dataclass(frozen=True, repr=False)
class ModelKeys:
    """Numbers are kept as the text that a file would have."""

    inputs: Mapping[str, InputDefinition]
    step: str
    state: Mapping[str, StartDefinition | ArrayDefinition]
    constants: Mapping[str, Definition | ArrayDefinition]
    output: str | None
    assume: str | None
    claims: Mapping[str, Mapping[str, str]]
    """For each name, the key `always` or `never` with its text."""
    lenient: bool
    """Whether likely slips are passed over, as in files that were saved in format 2."""


@dataclass(frozen=True)
class Translation:
    program: Program
    has_new_form: bool
    """Whether it uses a form that files of format 2 lack, apart from products."""
    products: list[tuple[int, int]]
    """The factors of each product of two values that are not constant."""

    @cached_property
    def format(self) -> int:
        """The first file format that can hold the model."""
        if self.has_new_form:
            return 3
        divisors = Divisors(self.program)
        return 2 if all(divisors.has_finite_factor(*each) for each in self.products) else 3


def _levels(domain: str | tuple[str, ...], constants: Resolved, room: int) -> dict[str, Real]:
    """The value of each level, by its spelling. There may be at most `room` levels."""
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
            if isinstance(domain, Mapping) and "letters" in domain:
                levels = {x: rational(position) for position, x in enumerate(domain["letters"])}
            elif isinstance(domain, Mapping):
                check_fixed(domain, constants)
                span = parse_constant(domain, constants.fixed)
                span = span if isinstance(span, Range) else Range(span, span)
                values[name] = Value(builder.real_input(name, span))
                continue
            else:
                check_fixed(domain, constants)
                levels = _levels(domain, constants, room)
        room -= len(levels)
        table = {position: value for position, value in enumerate(levels.values()) if value}
        linear = builder.lookup(builder.levels(name, levels), table)
        values[name] = Value(linear, all(value == ONE for value in table.values()))
    return values


def _start(written: Any, constants: Resolved) -> Any:
    """A number or a range, or a list of them."""
    if isinstance(written, FloatArray):
        return written.exact()
    if isinstance(written, tuple):
        return [_start(each, constants) for each in written]
    if isinstance(written, bool):
        return ONE if written else ZERO
    check_fixed(written, constants)
    return parse_constant(written, constants.fixed)


def _variable(builder: ProgramBuilder, name: str, start: Any, is_bit: bool) -> Quantity:
    if isinstance(start, list):
        return [_variable(builder, f"{name}[{i}]", each, is_bit) for i, each in enumerate(start)]
    return Value(builder.variable(name, start), is_bit)


def _array(builder: ProgramBuilder, written: Any, constants: Resolved, values: Any) -> Quantity:
    """`values` are those of the single constants, which its elements may read."""
    if isinstance(written, FloatArray):
        return written.exact()
    if isinstance(written, tuple):
        return [_array(builder, each, constants, values) for each in written]
    if varying_names(written, constants):
        return formula(builder, values, written)
    return number(written, constants.fixed)


def _is_numbers(term: Any) -> bool:
    return all(map(_is_numbers, term)) if isinstance(term, list) else isinstance(term, Real)


@contextmanager
def _under(key: str) -> Iterator[None]:
    try:
        with located(key):
            yield
    except TextError as error:
        error.key = key
        raise


def translated(model: ModelKeys) -> Translation:
    def is_bit(start: Any) -> bool:
        return all(map(is_bit, start)) if isinstance(start, tuple) else isinstance(start, bool)

    single = {name: x for name, x in model.constants.items() if isinstance(x, str | Mapping)}
    bits = {name for name, start in model.state.items() if is_bit(start)}
    return _translate(model, resolve(single), bits)


class _Declared(NamedTuple):
    before: dict[str, Quantity]
    """Each input, variable and constant, as the step finds it."""
    starts: dict[str, Any]
    fixed_arrays: dict[str, Quantity]
    """The constant arrays in which no element depends on a range."""


def _declared(
    model: ModelKeys, builder: ProgramBuilder, constants: Resolved, bits: set[str]
) -> _Declared:
    starts, arrays = {}, {}
    for name, written in model.state.items():
        with located(f"state.{name}"):
            starts[name] = _start(written, constants)
    before: dict[str, Quantity] = {**_input_values(model, builder, constants)}
    before |= {name: _variable(builder, name, x, name in bits) for name, x in starts.items()}
    single = constant_values(builder, constants)
    for name, written in model.constants.items():
        if name not in single:
            with located(f"constants.{name}"):
                arrays[name] = _array(builder, written, constants, single)
    fixed_arrays = {
        name: x
        for name, x in arrays.items()
        if isinstance(model.constants[name], FloatArray) or _is_numbers(x)
    }
    return _Declared(before | single | arrays, starts, fixed_arrays)


def _has_new_keys(model: ModelKeys, starts: Mapping[str, Any]) -> bool:
    """Whether anything outside its step and output is of a form that format 2 lacks."""
    return (
        bool(model.claims or model.assume is not None)
        or not all(isinstance(x, str | Mapping) for x in model.constants.values())
        or not all(isinstance(start, Real) for start in starts.values())
        or any(isinstance(x, Mapping) and "letters" in x for x in model.inputs.values())
    )


def _translate(
    model: ModelKeys, constants: Resolved, bits: set[str], clips_blends: bool = False
) -> Translation:
    """`bits` are the variables that are taken to stay 0 or 1. If one does not, none is taken to.

    Saved certificates name nodes by position, so the order in which they are made must stay.
    """
    builder = ProgramBuilder()
    before, starts, fixed_arrays = _declared(model, builder, constants, bits)
    read_only = dict.fromkeys(model.inputs, "an input") | dict.fromkeys(
        model.constants, "a constant"
    )
    with _under("step"):
        step = StepReader(builder, parsed(model.step, True), before, read_only, clips_blends)
        step.read()
        step.note_lost_assignments()
    if not all(value.is_bit for name in bits for value in elements(step.values[name])):
        return _translate(model, constants, set())
    readers, conditions = {"step": step.expressions}, {}
    look_back = looking_back(builder, lambda x: before[x] if x in before else step.look_up(x))
    for key, text in ("output", model.output), ("assume", model.assume):
        if text is not None:
            with _under(key):
                reader = readers[key] = ExpressionReader(
                    builder, parsed(text), step.look_up, look_back, is_claim=key == "assume"
                )
                conditions[key] = reader.condition(reader.root)
    signals = {
        element: value.linear
        for name, term in step.values.items()
        if name not in constants.fixed and name not in fixed_arrays
        for element, value in named(name, term)
    }
    known = {**constants.fixed, **fixed_arrays, **starts}
    after = [(x.linear, signals[each]) for name in starts for each, x in named(name, before[name])]
    output = conditions.get("output")
    if output and "assume" in conditions:  # its language has only the words that meet it
        kept = builder.variable("assume so far", ONE)
        after.append((kept, builder.least(kept, conditions["assume"])))
        output = builder.least(output, after[-1][1])
    program = builder.finish(
        after=after,
        signals=signals,
        constants=constants.fixed,
        output=output,
        accepts_empty=_holds_at_start(model.output, known),
    )
    with _under("step"):
        common_field(program.numbers())  # refuses too high a degree now, and not in mid-run
    faults = [
        fault._replace(error=_keyed(key, fault.error))
        for key, reader in readers.items()
        for fault in reader.faults(lambda: program)
    ]
    assumed = builder.node(conditions["assume"]) if "assume" in conditions else None
    result = Translation(
        replace(
            program, nodes=builder.nodes, arrays=fixed_arrays, faults=tuple(faults), assumed=assumed
        ),
        _has_new_keys(model, starts) or any(reader.is_new for reader in readers.values()),
        [each for reader in readers.values() for each in reader.arithmetic.products],
    )
    slips = [_keyed(key, slip) for key, reader in readers.items() for slip in reader.slips]
    slip = slips[0] if slips else _idle_state(model)
    if slip and not (model.lenient and result.format < 3):
        raise slip
    # Certificates of format 2 name the nodes as they are, and affine forms follow a gate's blend.
    if step.has_blend and not clips_blends and result.format > 2 and not program.has_tanh:
        return _translate(model, constants, bits, clips_blends=True)
    return result


def _keyed(key: str, error: TextError) -> TextError:
    error.key, error.args = key, (f"{key}: {error}",)
    return error


def _idle_state(model: ModelKeys) -> InputError | None:
    """A variable that is never assigned most likely has a misspelt assignment."""
    assigned = parsed(model.step, True).assigned
    for name in model.state:
        if name not in assigned:
            near = get_close_matches(name, sorted(assigned - model.state.keys()), n=1)
            hint = f"is {quoted(near[0])} a slip for it?" if near else "move it to [constants]"
            return InputError(f"state.{name}: the step never assigns it: {hint}")
    return None


def _holds_at_start(output: str | None, starts: Mapping[str, Any]) -> bool:
    """With every name a number, the builder folds the whole condition, unless it has a tanh."""
    if output is None:
        return False
    names = parsed(output).names - TRUTH_VALUES.keys()
    if not all(_is_numbers(starts.get(name)) for name in names):
        return False
    builder = ProgramBuilder()
    reader = ExpressionReader(builder, parsed(output), starts.__getitem__, starts.__getitem__)
    try:
        bit = reader.condition(reader.root)
    except TextError:  # it divides by a count that is 0 only at the start
        return False
    if bit.is_constant:
        return bool(bit.constant)
    return Execution(builder.finish(output=bit)).accepts([()])


def names_read(keys: Mapping[str, Any], names: Collection[str]) -> set[str]:
    """Those of the names that a model with these keys would read as constants."""
    tables = {key: keys[key] for key in ("inputs", "state") if isinstance(keys.get(key), Mapping)}
    read = names_in([*tables.values(), keys.get("constants")], names)
    taken = set().union(*tables.values())
    for key in ("step", "output", "assume"):
        if isinstance(text := keys.get(key), str):
            with _under(key):
                tree = parsed(text, key == "step")
            read |= tree.names.intersection(names)
            taken |= tree.assigned
    return read - taken
