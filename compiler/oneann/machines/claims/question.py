"""The one form of every claim: a step program, and a monitor that must never be broken."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

from frozendict import frozendict

from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.programs.execution import Execution
from oneann.machines.programs.program import Letter, Program, Range
from oneann.numbers.real import Real


class Run(NamedTuple):
    """A counterexample, or a candidate for one."""

    letters: Sequence[Letter]
    constants: Mapping[str, Real] = frozendict()
    """The values of those that have a range."""

    @classmethod
    def of_word(cls, word: Sequence[int]) -> "Run":
        """From positions in an alphabet, which is a program's only input."""
        return cls([(letter,) for letter in word])

    def start(self, program: Program) -> list[Real]:
        """The variables at the start. A constant that cannot matter is at its lowest."""
        return [
            self.constants.get(name, start.low) if isinstance(start, Range) else start
            for name, start, _ in program.variables
        ]

    @property
    def word(self) -> list[int]:
        return [letter for (letter,) in self.letters if isinstance(letter, int)]


class Question(NamedTuple):
    program: Program
    monitor: Monitor
    is_broken_by: Callable[[Run], bool]
    """An exact replay. It says whether the run's last step breaks the claim."""

    @property
    def has_alphabet(self) -> bool:
        """Whether its letters have an order, so that one shortest witness is the first."""
        return len(self.monitor.letter_classes) > 0


def replayed(program: Program, watching: Monitor) -> Question:
    """The question whose replay runs the program and the monitor themselves."""
    return Question(program, watching, partial(_replay, program, watching))


def conditions_holding(program: Program, watching: Monitor, run: Run) -> list[list[int]]:
    """At each step of the run, exactly."""
    read = watching.bits
    steps = Execution(program, run.start(program)).run(run.letters, read)
    return [[ALWAYS, *compress(read, bits)] for bits in steps]


def _replay(program: Program, watching: Monitor, run: Run) -> bool:
    steps = conditions_holding(program, watching, run)
    # Backwards, because few states lead to the break, while a long run may start many stretches.
    incoming: dict[int, list[tuple[int, int]]] = {}
    for source, edges in enumerate(watching.edges()):
        for condition, target in edges:
            incoming.setdefault(target, []).append((source, condition))
    states = {BROKEN}
    for holding in map(set, reversed(steps)):
        states = {s for t in states for s, condition in incoming.get(t, ()) if condition in holding}
    return 0 in states
