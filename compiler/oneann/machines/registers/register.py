"""The hub: a finite control with one register y ∈ [0,1], which starts at 0.

On each letter, the guard that holds y selects a piece: the next control state, the output, and an
affine update. Then y becomes σ(update(y)). A word is accepted if its last output is 1.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import Alphabet
from oneann.machines.registers.pieces import Piece, Step, piece_at
from oneann.machines.registers.register_runs import Runner
from oneann.numbers.intervals import AT, BOTTOM, TOP, UNIT, Cut
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.errors import InputError, counted, listed
from oneann.support.numbering import Numbering


class Configuration(NamedTuple):
    """All that a register automaton remembers of a word."""

    control: int
    value: Real
    accepted: bool


class RegisterMachine(Language):
    """A register automaton whose steps may be found only when they are asked for."""

    accepts_empty: bool

    @property
    @abstractmethod
    def slope(self) -> Real: ...

    @property
    def slopes(self) -> frozenset[Real]:
        return frozenset([self.slope])

    @abstractmethod
    def step(self, state: int, letter: int) -> Step:
        """Control state 0 is the start."""

    @property
    def contracts(self) -> bool:
        """The paper's condition, 0 < |w| < 1."""
        return bool(self.slope) and -ONE < self.slope < ONE

    def initial_state(self) -> Configuration:
        return Configuration(0, ZERO, self.accepts_empty)

    def next_state(self, state: Configuration, letter: str) -> Configuration:
        piece = piece_at(self.step(state.control, self.letter_index[letter]), Cut(state.value, AT))
        return Configuration(piece.target, piece.apply(state.value), piece.output)

    def is_accepting(self, state: Configuration) -> bool:
        return state.accepted

    def accepts_numbers(self, letters: Sequence[int]) -> bool:
        if self._runner is None:
            return super().accepts_numbers(letters)
        return self._runner.accepts(letters) if len(letters) else self.accepts_empty

    @cached_property
    def _runner(self) -> Runner | None:
        """It keeps each step that it has met, in floats: at most one for each that there is."""
        steepest = max(map(abs, self.slopes), default=ZERO)
        return Runner(self.step, len(self.alphabet), steepest) if Runner.suits(steepest) else None


@dataclass(frozen=True, repr=False)
class RegisterAutomaton(RegisterMachine):
    alphabet: Alphabet
    steps: tuple[tuple[Step, ...], ...]
    """By control state, then by letter."""
    accepts_empty: bool
    active: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    """For a network with a register, the neurons that are on in each control state."""

    @property
    def description(self) -> str:
        return "the register automaton"

    def __post_init__(self) -> None:
        if not self.steps or any(len(row) != len(self.alphabet) for row in self.steps):
            raise ValueError("a register automaton needs a step for each control state and letter")
        for row in self.steps:
            for step in row:
                _check_step(step, len(self.steps))

    @cached_property
    def slopes(self) -> frozenset[Real]:
        return frozenset(piece.update.slope for row in self.steps for s in row for piece in s)

    @property
    def slope(self) -> Real:
        """The paper's w. Theorem 4, cut refinement and the proofs need all pieces to share it."""
        if len(self.slopes) > 1:
            raise InputError(f"this needs one slope, and there are {listed(sorted(self.slopes))}")
        return next(iter(self.slopes), ZERO)

    def step(self, state: int, letter: int) -> Step:
        return self.steps[state][letter]

    def pieces(self) -> Iterator[tuple[int, int, Piece]]:
        """Each piece, after its control state and its letter."""
        for state, row in enumerate(self.steps):
            for letter, step in enumerate(row):
                for piece in step:
                    yield state, letter, piece

    @cached_property
    def incoming(self) -> list[list[tuple[int, int, Piece]]]:
        """By target, each piece after its control state and its letter."""
        found: list[list[tuple[int, int, Piece]]] = [[] for _ in self.steps]
        for state, letter, piece in self.pieces():
            found[piece.target].append((state, letter, piece))
        return found

    def leading_to(self, wanted: Callable[[Piece], bool]) -> Numbering[int]:
        """The control states from which such a piece lies ahead, whatever the guards say."""
        states = Numbering(*(state for state, _, piece in self.pieces() if wanted(piece)))
        for state in states:
            for source, _, _ in self.incoming[state]:
                states(source)
        return states

    def ignores_register(self, state: int) -> bool:
        """Whether no threshold lies ahead."""
        return state not in self._before_thresholds

    @cached_property
    def _before_thresholds(self) -> Numbering[int]:
        return self.leading_to(lambda piece: piece.guard != UNIT)

    def over(self, alphabet: Alphabet) -> "RegisterAutomaton":
        if super().over(alphabet) is self:
            return self
        steps = tuple(tuple(row[self.letter_index[x]] for x in alphabet) for row in self.steps)
        return replace(self, alphabet=alphabet, steps=steps)

    @cached_property
    def thresholds(self) -> list[Cut]:
        """The cuts between guards, in ascending order."""
        return sorted({p.guard.lower for row in self.steps for step in row for p in step[1:]})

    @cached_property
    def digits(self) -> list[Real]:
        """A step pulls a number r back to β·r − digit, where β = 1/slope."""
        offsets = dict.fromkeys(piece.offset for _, _, piece in self.pieces())
        return [offset / self.slope for offset in offsets]

    def __repr__(self) -> str:
        slopes = ", ".join(map(str, sorted(self.slopes)))
        return f"<RegisterAutomaton: {counted(len(self.steps), 'control state')}, slope {slopes}>"


def _check_step(step: Step, states: int) -> None:
    reached = BOTTOM
    for guard, target, _, _ in step:
        if guard.lower != reached or (guard is not UNIT and guard.is_empty):
            raise ValueError("the guards of a step must partition [0,1] in ascending order")
        if not 0 <= target < states:
            raise ValueError(f"there is no control state {target}")
        reached = guard.upper
    if reached != TOP:
        raise ValueError("the guards of a step must reach 1")
