"""A run as a table with one row a letter, in decimals."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

from frozendict import frozendict

from oneann.automata.languages.letters import Word
from oneann.machines.programs.bits import bit_signals
from oneann.machines.programs.execution import Execution
from oneann.machines.programs.parts import only_for
from oneann.machines.programs.program import Letter, Program
from oneann.numbers.real import Real
from oneann.support.display import Displayable
from oneann.support.errors import InputError, counted, listed, too_large, unknown
from oneann.support.limits import MAX_TRACE_VALUES

DIGITS = 17
"""As many as tell any two floats apart."""
_KEPT_BITS = 200
"""Of a long numerator and denominator. That is far more than DIGITS need."""
_BITS = Decimal(0), Decimal(1)
"""Most cells are bits, and share these."""
_WIDE, _NARROW = (Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX) for digits in (2 * DIGITS, DIGITS))


@dataclass(frozen=True, repr=False)
class Signals(Displayable):
    word: Word
    columns: Mapping[str, tuple[Decimal, ...]]
    """Each name's value after each letter, to 17 digits."""
    accepted: tuple[bool, ...] | None
    """Whether the word up to each letter is accepted. None for a model with no output."""
    start: Mapping[str, Decimal]
    """The value before the first letter, of those names that are state."""
    bits: frozenset[str]
    """The names that are always 0 or 1."""
    inputs: frozenset[str]

    def __repr__(self) -> str:
        sizes = counted(len(self.columns), "column"), counted(len(self.word), "letter")
        return f"<Signals: {', '.join(sizes)}>"


def record(
    program: Program,
    word: Word,
    letters: Sequence[Letter],
    names: Iterable[str],
    inputs: Iterable[str],
) -> Signals:
    elements: dict[str, list[str]] = {}  # a vector's name stands for all of them
    for name in program.signals:
        elements.setdefault(name.partition("[")[0], []).append(name)
    chosen = ([name] if name in program.signals else elements.get(name, [name]) for name in names)
    names = list(dict.fromkeys(name for each in chosen for name in each))
    meant = {name: program.signal_named(name) for name in names}
    for name in names:
        if meant[name] not in program.signals:
            error = unknown("column", name, program.signals)
            raise InputError(f"{error}: the columns are {listed(program.signals)}")
    if len(letters) * (len(names) + 1) > MAX_TRACE_VALUES:
        error = too_large("the number of values in the trace", MAX_TRACE_VALUES)
        raise InputError(f"{error}: ask for fewer columns, or trace a shorter word")
    part = only_for(replace(program, signals={x: program.signals[meant[x]] for x in names}), names)
    wanted = [*part.signals.values(), *([] if part.output is None else [part.output])]
    columns: list[list[Decimal]] = [[] for _ in wanted]
    for row in Execution(part).run(letters, wanted):
        for column, value in zip(columns, row, strict=True):
            column.append(to_decimal(value))
    starts = {each.name: each.start for each in program.variables if isinstance(each.start, Real)}
    return Signals(
        word=word,
        accepted=None if part.output is None else tuple(map(bool, columns.pop())),
        columns=frozendict(zip(names, map(tuple, columns), strict=True)),
        start=frozendict({x: to_decimal(starts[meant[x]]) for x in names if meant[x] in starts}),
        bits=bit_signals(part),
        inputs=frozenset(inputs).intersection(names),
    )


def to_decimal(value: Real) -> Decimal:
    """In linear time, whereas making a `Decimal` of a long integer is quadratic."""
    ratio = value.approximation(_KEPT_BITS)
    if ratio in ((0, 1), (1, 1)):
        return _BITS[ratio[0]]
    above, below = (max(part.bit_length() - _KEPT_BITS, 0) for part in ratio)
    quotient = _WIDE.divide(ratio[0] >> above, ratio[1] >> below)
    return _NARROW.multiply(quotient, _WIDE.power(2, above - below))
