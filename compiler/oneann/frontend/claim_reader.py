"""The conditions of claims and assumptions, as further nodes of a source's step program."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar, cast

from frozendict import frozendict

from oneann.machines.claims.assumptions import conditioned
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor, monitor
from oneann.machines.claims.question import Question, replayed
from oneann.machines.models.model import Model
from oneann.machines.models.signal_conditions import condition
from oneann.machines.models.step_syntax import TextError, parsed
from oneann.machines.models.values import Value, fixed
from oneann.machines.programs.bits import bit_signals
from oneann.machines.programs.exact_ranges import enclosure_at_start
from oneann.machines.programs.linear import TRUE, Linear, negation, value_of
from oneann.machines.programs.program import Program, Range
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.machines.system import System
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.errors import InputError, NoExactValueError, located, quoted, unknown
from oneann.support.grammar import at_column

if TYPE_CHECKING:  # a claim about a model loads no network
    from oneann.machines.networks.wiring import Wiring

Given: TypeAlias = Mapping[str, Real | Range]
"""The constants that only claims and assumptions read."""
Starts: TypeAlias = Mapping[str, Real | int]
"""For each signal that is state or a constant, its one start, or the node that has its start."""

_Read = TypeVar("_Read")


class Terms(NamedTuple):
    """What the meaning of a claim depends on, beside its text, source and constants."""

    assume: Sequence[str] = ()
    """Conditions beside the model's own."""
    starts: Starts | None = None
    """With None, `always` speaks only of steps."""
    lenient: bool = False
    """Whether likely slips are passed over. That changes no meaning."""


def starts_of(system: System) -> Starts:
    program = system.program
    starts: dict[str, Real | int] = {}
    if isinstance(system, Model):
        constants = (x for x in program.signals if x.partition("[")[0] in system.constants)
        starts |= {name: program.signals[name] for name in constants}
    else:
        wiring = cast("Wiring", getattr(system, "wiring", system))  # a network with ranges has one
        starts |= {name: ONE if name in wiring.active else ZERO for name in wiring.weights}
        neurons = set(wiring.neurons)
        starts |= {name: node for name, node in program.signals.items() if name not in neurons}
    for (name, start, _), before in zip(program.variables, program.befores, strict=True):
        if name in program.signals:
            starts[name] = start if isinstance(start, Real) else before
    return frozendict(starts)


def read_at(whole: str, text: str, position: int, read: Callable[[str], _Read]) -> _Read:
    """An error in a part of a claim gets its column in the whole."""
    try:
        return read(text)
    except TextError as error:
        raise at_column(whole, position + error.offset, error.cause) from None


def assumed_names(assume: Sequence[str]) -> set[str]:
    """The names that these conditions read. It refuses a text that is no expression."""
    with located("assume"):
        for text in assume:
            if not isinstance(text, str) or not text.strip():
                raise InputError(f"give a condition, and not {quoted(text)}")
        return set().union(*(read_at(text, text, 0, parsed).names for text in assume))


class _NoStartError(Exception):
    """A condition reads a name that has no value before the first step."""


class ClaimReader:
    """It makes one question. Saved certificates rely on the order in which it adds nodes."""

    def __init__(self, program: Program, given: Given, terms: Terms) -> None:
        self._program, self._terms = program, terms
        self.builder = builder = ProgramBuilder.extending(program)
        self.numbers = {**program.constants}
        self.numbers |= {name: x for name, x in given.items() if isinstance(x, Real)}
        self._ranged = {n: builder.variable(n, x) for n, x in given.items() if isinstance(x, Range)}
        bits = [] if program.assumed is None else [builder.read(program.assumed)]
        with located("assume"):
            bits += (read_at(text, text, 0, self.after_a_step) for text in terms.assume)
        self.assumed = reduce(builder.least, bits or [TRUE])

    def after_a_step(self, text: str) -> Linear:
        return condition(self.builder, text, self._look_up, lenient=self._terms.lenient)

    def _look_up(self, name: str) -> Value:
        signals = self._program.signals
        name = self._meant(name)
        if name in signals:
            value, is_bit = self.builder.read(signals[name]), name in bit_signals(self._program)
            return fixed(value.constant) if value.is_constant else Value(value, is_bit)
        if name not in self._ranged and name not in self.numbers:
            raise unknown("name", name, [*self.numbers, *self._ranged, *signals])
        return Value(self._ranged[name]) if name in self._ranged else fixed(self.numbers[name])

    def _meant(self, name: str) -> str:
        is_given = name in self.numbers or name in self._ranged
        return name if is_given else self._program.signal_named(name)

    def at_the_start(self, text: str) -> Linear | None:
        """The bit that says, during the first step, that the start meets the condition. None if
        that reads anything but state and constants."""
        if (starts := self._terms.starts) is None or parsed(text).looks_back:
            return None

        def look_up(name: str) -> Value:
            if (name := self._meant(name)) not in self._program.signals:
                return self._look_up(name)
            if (start := starts.get(name)) is None:
                raise _NoStartError
            return fixed(start) if isinstance(start, Real) else Value(self.builder.read(start))

        # First the names alone, so that a start which is not spoken of raises no error.
        with suppress(_NoStartError):
            for name in map(self._meant, parsed(text).names):
                for signal in self._program.signals.keys() & {name, f"{name}[0]", f"{name}[0][0]"}:
                    look_up(signal)
            try:
                return condition(self.builder, text, look_up, lenient=True)
            except TextError as error:
                raise error.reworded(lambda cause: f"at the start, {cause}") from None
        return None

    def plainly_starts_with(self, bit: Linear) -> bool:
        """Whether exact intervals show that a bit of `at_the_start` is 1 for every start."""
        if bit.is_constant:
            return bit == TRUE
        node = self.builder.node(bit)
        with suppress(NoExactValueError):
            return enclosure_at_start(self.builder.finish(), node) == (ONE, ONE)
        return False

    def question(self, watching: Monitor, first: Linear = TRUE) -> Question:
        """About the runs that meet the assumptions. A fault breaks it, as does a start at which
        the bit `first` is 0. With such a bit, the monitor must have one state."""
        watching = conditioned(self.builder, watching, self.assumed, self._program.faults)
        if first != TRUE:
            [own] = watching.edges()
            edges = [(q, bit, BROKEN if to == BROKEN else 1) for q in (0, 1) for bit, to in own]
            watching = monitor(2, [(0, self.builder.node(negation(first)), BROKEN), *edges])
        return replayed(self._finished(), watching)

    def start_question(self, bit: Linear) -> Question:
        """Any one letter breaks it from a start at which the bit is 0, and nothing else does."""
        breaking = monitor(1, [(0, self.builder.node(negation(bit)), BROKEN)])
        unmoved = [(value_of(before), value_of(before)) for before in self._program.befores]
        return replayed(self._finished(unmoved), breaking)

    def first_step_question(self) -> Question | None:
        """It is broken by each first step that counts. None if there is no assumption."""
        if self.assumed == TRUE:
            return None
        counted = self.question(monitor(1, [(0, ALWAYS, BROKEN)]))
        edges = [(0, bit, to) for bit, to in counted.monitor.edges()[0] if to == BROKEN]
        return replayed(counted.program, monitor(1, edges))

    def _finished(self, after: Sequence[tuple[Linear, Linear]] = ()) -> Program:
        """The monitor has taken over the faults and the assumption."""
        program = self.builder.finish(after)
        vars(program).update(faults=(), assumed=None)  # `replace` would forget its base
        return program


def unclaimed(program: Program, given: Given, assume: Sequence[str] = ()) -> Question:
    """For bounds: its monitor has one state, loops on each step that meets the assumptions, and
    breaks only at a fault. The program's nodes and variables keep their numbers."""
    return ClaimReader(program, given, Terms(assume)).question(monitor(1, [(0, ALWAYS, 0)]))
