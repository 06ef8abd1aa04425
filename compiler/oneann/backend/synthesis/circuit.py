"""A network under construction."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from oneann.automata.languages.letters import Alphabet
from oneann.machines.networks.network import Network
from oneann.machines.networks.wiring import BIAS
from oneann.numbers.intervals import BELOW, Cut
from oneann.numbers.printing import Constants
from oneann.numbers.real import Real
from oneann.support.errors import too_large
from oneann.support.limits import MAX_WEIGHTS
from oneann.support.progress import report

NeuronRow = Mapping[str, Real | int]
"""A neuron's weights by source. A binary neuron fires if their sum is at least 0."""

OUTPUT, ANALOG = "out", "y"
_INPUT = "x_"
_NEURONS_A_REPORT = 16
"""A row has up to some thousands of weights, and takes up to a millisecond."""


def input_of(letter: str) -> str:
    """The name of the letter's input neuron. No other neuron's name starts like that."""
    return _INPUT + letter


@dataclass
class Circuit:
    """Neurons and their schedule. The output is OUTPUT, and any analog neuron is ANALOG."""

    rows: dict[str, NeuronRow] = field(default_factory=dict)
    steps: dict[int, list[str]] = field(default_factory=dict)
    active: set[str] = field(default_factory=set)
    weights: int = 0

    def add(self, name: str, step: int, row: NeuronRow, active: bool = False) -> None:
        """Steps run in ascending order, and need not be consecutive."""
        if len(self.rows) % _NEURONS_A_REPORT == 0:
            report("adding neurons", len(self.rows))
        self.weights += len(row)
        if self.weights > MAX_WEIGHTS:
            raise too_large("the number of weights", MAX_WEIGHTS)
        self.rows[name] = dict(row) if all(row.values()) else {s: w for s, w in row.items() if w}
        self.steps.setdefault(step, []).append(name)
        if active:
            self.active.add(name)

    def add_any(self, name: str, step: int, sources: Iterable[str], active: bool = False) -> None:
        """Fires if one of the sources does."""
        self.add(name, step, {BIAS: -1, **dict.fromkeys(sources, 1)}, active)

    def add_start(self, name: str, step: int) -> None:
        """On until it is first updated."""
        self.add(name, step, {BIAS: -1}, active=True)

    def network(self, alphabet: Alphabet, constants: Constants) -> Network:
        return Network(
            inputs={letter: input_of(letter) for letter in alphabet},
            weights=self.rows,
            output=OUTPUT,
            analog=ANALOG if ANALOG in self.rows else None,
            schedule=[self.steps[step] for step in sorted(self.steps)],
            active=self.active,
            constants=constants,
        )


class CircuitPlan(NamedTuple):
    """A construction that applies. It is carried out only if it is the one chosen."""

    neurons: int
    """Besides the inputs."""
    build: Callable[[], Circuit]


def ready(circuit: Circuit) -> CircuitPlan:
    return CircuitPlan(len(circuit.rows), lambda: circuit)


def half_line(cut: Cut) -> dict[str, Real | int]:
    """Fires on the closed half-line at the cut: above one that is below its point, else below."""
    return {BIAS: -cut.point, ANALOG: 1} if cut.side == BELOW else {BIAS: cut.point, ANALOG: -1}


def conjunction(
    wanted: Mapping[str, bool], alternatives: Iterable[str] = ()
) -> dict[str, Real | int]:
    """Fires if each source is as wanted, and one of the alternatives, which exclude each other."""
    row: dict[str, Real | int] = dict.fromkeys(alternatives, 1)
    row[BIAS] = -sum(wanted.values()) - bool(row)
    return row | {name: 1 if on else -1 for name, on in wanted.items()}


def inside(lower: tuple[str, Cut], upper: tuple[str, Cut]) -> dict[str, bool]:
    """What the half-line neurons of an interval's two cuts do when y is inside it."""
    (lower_name, lower_cut), (upper_name, upper_cut) = lower, upper
    return {lower_name: lower_cut.side == BELOW, upper_name: upper_cut.side != BELOW}
