"""The register automaton of a network, found one step at a time as words need it."""

from threading import Lock

from oneann.machines.pieces import Step
from oneann.machines.register import Machine
from oneann.machines.stepping import Stepper
from oneann.machines.wiring import Wiring
from oneann.numbers.real import Real
from oneann.support.limits import DEFAULT_LIMITS

MAX_REMEMBERED_PIECES = 200_000


class LazyAutomaton(Machine):
    """A cache, which only grows. Its owner starts a new one once it `is_full`."""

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
