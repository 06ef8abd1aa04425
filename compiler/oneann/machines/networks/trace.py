"""A network's run as the paper's Table 1 has it: every neuron at every time step, exactly."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from frozendict import frozendict

from oneann.automata.languages.letters import Word
from oneann.machines.networks.network_program import NetworkProgram
from oneann.machines.networks.wiring import BIAS, Wiring
from oneann.machines.programs.execution import exact_steps, start_values
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.display import Displayable
from oneann.support.errors import InputError, counted, too_large
from oneann.support.limits import MAX_TRACE_LETTERS, MAX_TRACE_VALUES

MAX_TRACE_BITS = 500_000_000


class Moment(NamedTuple):
    """One row of Table 1."""

    time: int
    letters_read: int
    letter: str | None
    """The letter on the inputs; None after the last, when the paper lets them show any."""
    values: Mapping[str, Real]
    accepted: bool | None
    """Whether the letters read are accepted; None within a letter."""


@dataclass(frozen=True, repr=False)
class Trace(Displayable):
    network: Wiring
    word: Word
    moments: tuple[Moment, ...]

    def __repr__(self) -> str:
        sizes = counted(len(self.network.neurons), "neuron"), counted(len(self.word), "letter")
        return f"<Trace: {', '.join(sizes)}>"

    def thresholds(self) -> dict[Real, list[int]]:
        """Each value in [0,1] that y is compared with, and after how many updates of y."""
        network, found = self.network, defaultdict(list)
        analog = network.analog or ""
        updated = next((i for i, step in enumerate(network.schedule) if analog in step), 0)
        for moment in self.moments[:-1]:
            phase = moment.time % len(network.schedule)
            for name in network.schedule[phase]:
                if name != analog and (weight := network.weights[name].get(analog)):
                    rest = _excitation(network.weights[name], {**moment.values, analog: ZERO})
                    if 0 <= (threshold := -rest / weight) <= 1:
                        found[threshold].append(moment.letters_read + (phase > updated))
        return dict(found)


def _excitation(row: Mapping[str, Real], values: Mapping[str, Real]) -> Real:
    terms = (weight * values[s] for s, weight in row.items() if s != BIAS and values[s])
    return sum(terms, row.get(BIAS, ZERO))


def trace(network: Wiring, translated: NetworkProgram, letters: Sequence[int]) -> Trace:
    if len(letters) > MAX_TRACE_LETTERS:
        raise too_long_to_trace("the length of a traced word", MAX_TRACE_LETTERS)
    if len(letters) * len(network.schedule) * len(network.neurons) > MAX_TRACE_VALUES:
        raise too_long_to_trace("the number of values in the trace", MAX_TRACE_VALUES)
    word = tuple(network.alphabet[letter] for letter in letters)
    return Trace(network, word, tuple(_moments(network, translated, letters)))


def too_long_to_trace(what: str, limit: int) -> InputError:
    return InputError(f"{too_large(what, limit)}: run --decimals traces longer words")


def _moments(
    network: Wiring, translated: NetworkProgram, letters: Sequence[int]
) -> Iterator[Moment]:
    program, updates = translated
    steps = exact_steps(program, start_values(program), ((letter,) for letter in letters))
    values = {name: ONE if name in network.active else ZERO for name in network.neurons}
    bits = 0
    for read, letter in enumerate([*(network.alphabet[i] for i in letters), None]):
        shown = letter or next(iter(network.alphabet), None)
        values |= {neuron: ONE if x == shown else ZERO for x, neuron in network.inputs.items()}
        time = read * len(updates)
        yield Moment(time, read, letter, frozendict(values), bool(values[network.output]))
        if letter is None:
            return
        nodes = next(steps)
        for phase, update in enumerate(updates, 1):
            values |= {name: nodes[node] for name, node in update.items()}
            if phase < len(updates):
                yield Moment(time + phase, read, letter, frozendict(values), None)
        if (bits := bits + sum(values[name].bits for name in network.analogs)) > MAX_TRACE_BITS:
            raise too_long_to_trace("the length of the trace's numbers in bits", MAX_TRACE_BITS)
