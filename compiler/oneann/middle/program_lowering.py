"""From a step program with at most one real variable to a register automaton with any slopes.

Variables with finitely many values are the control state. The real one is rescaled from its proved
range into [0,1], so y never saturates on a real run. Only control states that some value of y
leads to are explored.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from oneann.automata.languages.letters import Alphabet
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.programs.program import Program, Range
from oneann.machines.registers.pieces import Affine
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.combine import Branch, crawl_with_keys
from oneann.middle.symbolic_step import Symbolic, as_function, as_number, split_step
from oneann.middle.variable_roles import RangeFinder, Roles, variable_roles
from oneann.numbers.intervals import Interval, point
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.limits import Budget, Limits

_FREE_PARTS = 16
"""Parts of one step that only `max_control_states` bounds. Further ones count as steps of a search,
since n comparisons can make 2ⁿ."""
_SIMPLE_DENOMINATOR = 100
_NEARLY = Fraction(1, 10**6)
"""A bound this near to a simple fraction, as a share of the range, is likely that fraction plus the
rounding errors of its proof. Such fractions are 10⁻⁴ apart, so few bounds are as near by chance."""


class Lowered(NamedTuple):
    """A register automaton, and what its configurations say of the program's variables."""

    automaton: RegisterAutomaton
    register: int | None
    """The variable that y stands for."""
    scale: Affine
    """The register's variable as a function of y."""
    controls: tuple[Mapping[int, Real], ...]
    """By control state, the value of each other variable that can affect the output. Where the
    register's own variable is among them, as at a start above its least value, y is 0."""

    def in_own_units(self, state: int, values: Interval) -> Interval:
        """The values of the register's variable that these values of y stand for."""
        if self.register is not None and self.register in self.controls[state]:
            return point(self.controls[state][self.register])
        return Interval(*(cut.mapped(*self.scale) for cut in values))


class _Control(NamedTuple):
    values: tuple[Real, ...]
    """Of the control variables."""
    start: Real | None = None
    """The real variable's starting value, until the first letter, unless y = 0 stands for it."""


def lower_program(
    program: Program, alphabet: Alphabet, limits: Limits, ranges: RangeFinder
) -> Lowered:
    """`alphabet` names the letters, the last input varying fastest. Raises NotLowerableError."""
    return lower_in_roles(program, variable_roles(program, limits, ranges), alphabet, limits)


def lower_in_roles(program: Program, roles: Roles, alphabet: Alphabet, limits: Limits) -> Lowered:
    """The automaton for these roles. A simple range for the register, which is not proved yet, is
    tried first: it holds if no piece leaves it."""
    if roles.register is None:
        return _lowered(program, roles, Range(ZERO, ONE), alphabet, limits)
    proved = roles.bounds[roles.register]
    start = _start(program, roles.register)
    width = (proved.high - proved.low).as_fraction() or Fraction(1)
    low = min(-_nearly(-proved.low, width), start)
    high = max(_nearly(proved.high, width), start)
    while True:
        lowered = _lowered(program, roles, Range(low, high), alphabet, limits)
        least, most = _extremes(lowered)
        if low > proved.low and least < low:
            low = -_rounded_up(-proved.low, width)
        elif high < proved.high and most > high:
            high = _rounded_up(proved.high, width)
        else:
            return lowered


def _nearly(bound: Real, width: Fraction) -> Real:
    """The simple fraction that an upper bound seems to stand for, which may be just below it."""
    simple = bound.as_fraction().limit_denominator(_SIMPLE_DENOMINATOR)
    is_near = abs(bound - simple) <= width * _NEARLY
    return rational(simple) if is_near else _rounded_up(bound, width)


def _rounded_up(bound: Real, width: Fraction) -> Real:
    """To a multiple of the greatest power of ten that is at most a tenth of the width."""
    unit = Fraction(10) ** (len(str(width.numerator)) - len(str(width.denominator)))
    while unit > width / 10:
        unit /= 10
    return rational(ceil(bound.as_fraction() / unit) * unit)


def _extremes(lowered: Lowered) -> Range:
    """The least and the greatest value that a piece gives the real variable, before saturation."""
    ends = [
        piece.update.slope * cut.point + piece.update.offset
        for _, _, piece in lowered.automaton.pieces()
        for cut in piece.guard
    ]
    width, low = lowered.scale
    return Range(low + width * min(ends), low + width * max(ends))


def _start(program: Program, variable: int) -> Real:
    start = program.variables[variable].start
    assert isinstance(start, Real), "a variable that starts in a range gets no role"
    return start


def _lowered(
    program: Program, roles: Roles, range_: Range, alphabet: Alphabet, limits: Limits
) -> Lowered:
    assert program.output is not None, "a program with no output gets no roles"
    output, register = program.output, roles.register
    scale = Affine((range_.high - range_.low) or ONE, range_.low)
    letters = every_letter(program)
    after = [program.variables[variable].after for variable in roles.control]
    checked = [(i, roles.bounds[v]) for i, v in enumerate(roles.control) if v in roles.bounds]
    budget = Budget(limits, "splitting the step at its comparisons")

    def known(control: _Control) -> dict[int, Real]:
        values = dict(zip(roles.control, control.values, strict=True))
        if register is not None and control.start is not None:
            values[register] = control.start
        return values

    def update(values: Mapping[int, Symbolic]) -> Affine:
        if register is None:
            return Affine(ZERO, ZERO)
        slope, offset = as_function(values[program.variables[register].after])
        return Affine(slope / scale.slope, (offset - scale.offset) / scale.slope)

    def branches(control: _Control, letter: int) -> Iterator[Branch[_Control]]:
        before: dict[int, Symbolic] = {} if register is None else {register: scale}
        before |= known(control)
        parts = split_step(program, roles.nodes, before, letters[letter])
        for count, (guard, values) in enumerate(parts):
            budget.spend(len(roles.nodes) if count >= _FREE_PARTS else 0)
            following = tuple([as_number(values[node]) for node in after])
            if all(low <= following[i] <= high for i, (low, high) in checked):
                yield guard, _Control(following), bool(values[output]), update(values)
            else:  # no run comes here, and going on could make control states for ever
                yield guard, _Control(control.values), False, Affine(ZERO, ZERO)

    start = _Control(tuple(_start(program, variable) for variable in roles.control))
    if register is not None and _start(program, register) != range_.low:
        start = start._replace(start=_start(program, register))
    automaton, keys = crawl_with_keys(alphabet, start, program.accepts_empty, branches, limits)
    return Lowered(automaton, register, scale, tuple(map(known, keys)))
