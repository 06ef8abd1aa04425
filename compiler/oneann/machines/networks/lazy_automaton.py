"""The register automaton of a network, found one step at a time as words need it."""

from math import inf
from threading import Lock

from oneann.machines.networks.letter_steps import Stepper
from oneann.machines.networks.wiring import Wiring
from oneann.machines.registers.pieces import Step
from oneann.machines.registers.register import RegisterMachine
from oneann.numbers.real import Real
from oneann.support.limits import DEFAULT_LIMITS

MAX_REMEMBERED_PIECES = 200_000

_BITS_A_LETTER = 100_000
"""Up to 300 thresholds get whole steps at once, and 10,000 get them after 1,000 letters."""


class LazyAutomaton(RegisterMachine):
    """The steps that words have needed. None is dropped, for states must keep their numbers."""

    def __init__(self, network: Wiring) -> None:
        self.alphabet, self.accepts_empty = network.alphabet, network.accepts_empty
        self._slope = network.slope
        self._stepper = Stepper(network, DEFAULT_LIMITS)
        self._steps: dict[tuple[int, int], Step] = {}
        self._pieces = 0
        self._lock = Lock()

    @property
    def slope(self) -> Real:
        return self._slope

    @property
    def is_full(self) -> bool:
        return self._pieces > MAX_REMEMBERED_PIECES

    def step(self, state: int, letter: int) -> Step:
        with self._lock:
            if (state, letter) not in self._steps:
                [self._steps[state, letter]] = self._stepper.steps([(state, letter)])
                self._pieces += len(self._steps[state, letter])
            return self._steps[state, letter]


class StepCache:
    """What a network remembers between words."""

    def __init__(self, network: Wiring) -> None:
        self._network = network
        self._automaton: LazyAutomaton | None = None
        thresholds = sum(bool(row.get(network.analog or "")) for row in network.weights.values())
        self._letters_to_wait: float = thresholds**2 // _BITS_A_LETTER

    def automaton(self) -> LazyAutomaton:
        """The steps found so far. They are forgotten at MAX_REMEMBERED_PIECES pieces."""
        if self._automaton is None or self._automaton.is_full:
            self._automaton = LazyAutomaton(self._network)
        return self._automaton

    def pays_for(self, letters: int) -> bool:
        """Whether the words so far, with one of this length, are worth finding whole steps for.

        With t thresholds a step has t pieces of t bits each, whereas following one y costs t.
        """
        self._letters_to_wait -= letters
        return self._letters_to_wait <= 0

    def give_up(self) -> None:
        """A step has too many pieces to list, and would have them next time too."""
        self._letters_to_wait = inf
