"""The dynamics (1) to (6), neuron by neuron, in exact arithmetic."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from frozendict import frozendict

from oneann.languages.words import Word
from oneann.machines.network import BIAS, Network
from oneann.numbers.intervals import saturate
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.display import Displayable
from oneann.support.errors import too_large
from oneann.support.limits import MAX_TRACE_LETTERS, MAX_TRACE_VALUES


class Moment(NamedTuple):
    """One row of Table 1."""

    time: int
    letters_read: int
    letter: str | None
    """The letter on the inputs; None after the last, when the paper lets them show any."""
    values: Mapping[str, Real]
    accepted: bool | None
    """Whether the letters read are accepted; None within a letter."""


@dataclass(frozen=True)
class Trace(Displayable):
    network: Network
    word: Word
    moments: tuple[Moment, ...]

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


def trace(network: Network, letters: Sequence[int]) -> Trace:
    if len(letters) > MAX_TRACE_LETTERS:
        raise too_large("the length of a traced word", MAX_TRACE_LETTERS)
    if len(letters) * len(network.schedule) * len(network.neurons) > MAX_TRACE_VALUES:
        raise too_large("the number of values in the trace", MAX_TRACE_VALUES)
    word = tuple(network.alphabet[letter] for letter in letters)
    return Trace(network, word, tuple(_moments(network, word)))


def simulate(network: Network, letters: Sequence[int]) -> bool:
    [last] = deque(_moments(network, tuple(network.alphabet[i] for i in letters)), maxlen=1)
    return bool(last.accepted)


def _excitation(row: Mapping[str, Real], values: Mapping[str, Real]) -> Real:
    terms = (weight * values[s] for s, weight in row.items() if s != BIAS and values[s])
    return sum(terms, row.get(BIAS, ZERO))


def _moments(network: Network, word: Word) -> Iterator[Moment]:
    values = {name: ONE if name in network.active else ZERO for name in network.neurons}

    def updated(name: str) -> Real:
        excitation = _excitation(network.weights[name], values)
        if name == network.analog:
            return saturate(excitation)
        return ZERO if excitation.sign() < 0 else ONE

    for read, letter in enumerate([*word, None]):
        shown = letter or next(iter(network.alphabet), None)
        values |= {neuron: ONE if x == shown else ZERO for x, neuron in network.inputs.items()}
        for phase, step in enumerate(network.schedule):
            accepted = bool(values[network.output]) if phase == 0 else None
            time = read * len(network.schedule) + phase
            yield Moment(time, read, letter, frozendict(values), accepted)
            if letter is None:
                return
            values |= {name: updated(name) for name in step}
