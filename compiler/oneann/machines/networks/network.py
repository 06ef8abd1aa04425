"""A network of threshold and analog neurons. With one analog, the paper's 1ANN (Section 2)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from oneann.automata.languages.acceptor import State
from oneann.automata.languages.letters import Word, WordLike
from oneann.machines.networks.arrays import network_keys
from oneann.machines.networks.lazy_automaton import StepCache
from oneann.machines.networks.network_program import NetworkProgram, network_program
from oneann.machines.networks.trace import Trace, trace
from oneann.machines.networks.wiring import Wiring
from oneann.machines.programs.program import Letter, Program
from oneann.machines.system import System
from oneann.support.errors import LimitError, counted


@dataclass(frozen=True, init=False, repr=False)
class Network(Wiring, System):
    """The arguments are the keys of a network file.

    With at most one analog neuron, it remembers the steps that words have taken, so that further
    words are fast. It forgets them between words once they hold MAX_REMEMBERED_PIECES pieces.
    """

    @classmethod
    def from_arrays(
        cls,
        recurrent: Any,
        inputs: Any,
        readout: Any,
        *,
        bias: Any = None,
        readout_bias: Any = None,
        alphabet: WordLike | None = None,
        accepts_empty: bool | None = None,
    ) -> Self:
        """A trained RNN: h ← σ(recurrent·h + inputs·x + bias), where x is the letter, one-hot.

        A word is accepted if readout·h + readout_bias ≥ 0. Each row of a matrix belongs to one
        neuron, as in PyTorch. Floats are taken at their exact binary values. Training seldom
        sees the empty word, so `accepts_empty` may overrule what the readout says of h = 0.

        In place of a matrix, give a PyTorch `nn.Linear`, whose bias then counts, or for `inputs`
        an `nn.Embedding`.
        """
        keys = network_keys(recurrent, inputs, readout, bias, readout_bias, alphabet)
        if accepts_empty is not None:
            keys["active"] = [keys["output"]] if accepts_empty else []
        return cls(**keys)

    @property
    def description(self) -> str:
        return "the network"

    @property
    def program(self) -> Program:
        return self._translated.program

    @cached_property
    def _translated(self) -> NetworkProgram:
        return network_program(self)

    @cached_property
    def _cache(self) -> StepCache:
        return StepCache(self)

    def letters(self, word: WordLike | Iterable[Any]) -> list[Letter]:
        return [(letter,) for letter in self.letter_numbers(word)]

    def word(self, word: WordLike | Iterable[Any]) -> Word:
        return tuple(map(self.alphabet.__getitem__, self.letter_numbers(word)))

    def accepts(self, word: WordLike) -> bool:
        """Exact membership. A word is `"0110"`, `"tick,tock"`, `"1{46}0"` or a list of letters."""
        return self.accepts_numbers(self.letter_numbers(word))

    def accepts_numbers(self, letters: Sequence[int]) -> bool:
        if len(self.analogs) <= 1 and self._cache.pays_for(len(letters)):
            try:
                return self._cache.automaton().accepts_numbers(letters)
            except LimitError:
                self._cache.give_up()
        return super().accepts_numbers(letters)

    def initial_state(self) -> State:
        """A configuration goes with the automaton that numbered its control state."""
        if len(self.analogs) > 1:
            return super().initial_state()
        automaton = self._cache.automaton()
        return automaton, automaton.initial_state()

    def next_state(self, state: State, letter: str) -> State:
        if len(self.analogs) > 1:
            return super().next_state(state, letter)
        automaton, configuration = state
        return automaton, automaton.next_state(configuration, letter)

    def is_accepting(self, state: State) -> bool:
        _, rest = state
        return bool(rest if len(self.analogs) > 1 else rest.accepted)

    def trace(self, word: WordLike) -> Trace:
        """Every neuron at every time step, exactly, as in the paper's Table 1."""
        return trace(self, self._translated, self.letter_numbers(word))

    def _default_columns(self) -> Iterable[str]:
        """All but the input neurons, which only repeat the letter."""
        return self.neurons[len(self.inputs) :]

    def _input_names(self) -> Iterable[str]:
        return self.inputs.values()

    def __repr__(self) -> str:
        analog = f", {len(self.analogs):,} analog" if self.analogs else ""
        analog = f", self-loop weight {self.slope}" if len(self.analogs) == 1 else analog
        sizes = counted(len(self.neurons), "neuron"), counted(len(self.schedule), "step")
        return f"<Network: {', '.join(sizes)}{analog}>"
