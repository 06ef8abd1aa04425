"""Networks side by side, and a gate on their outputs."""

from collections.abc import Sequence

from oneann.automata.languages.language import Complement, Intersection, Language
from oneann.backend.synthesis.circuit import ANALOG, OUTPUT, Circuit, CircuitPlan, input_of, ready
from oneann.backend.synthesis.cut_networks import FIRST
from oneann.machines.networks.network import Network
from oneann.machines.networks.wiring import BIAS

_SHARED = (ANALOG, FIRST)
"""The analog neuron, and the one that gives it its starting value."""


def as_it_is(network: Network) -> CircuitPlan:
    """The network with a circuit's names for its neurons, so that it can stand beside others."""

    def build() -> Circuit:
        names = {name: f"n_{name}" for name in network.weights}
        names |= {neuron: input_of(letter) for letter, neuron in network.inputs.items()}
        names |= {network.output: OUTPUT, **({network.analog: ANALOG} if network.analog else {})}
        circuit = Circuit()
        for step, updated in enumerate(network.schedule):
            for name in updated:
                row = {names.get(source, source): w for source, w in network.weights[name].items()}
                circuit.add(names[name], step, row, name in network.active)
        return circuit

    return CircuitPlan(len(network.weights), build)


def by_gate(language: Language, parts: Sequence[Circuit]) -> CircuitPlan | None:
    """The language's operation on the parts' outputs. None if they need two analog neurons."""
    whole = Circuit()
    if not all(_include(whole, part, f"part{i}_") for i, part in enumerate(parts, 1)):
        return None
    outputs = [f"part{number}_{OUTPUT}" for number in range(1, len(parts) + 1)]
    if isinstance(language, Complement):
        gate = {outputs[0]: -1}
    else:
        gate = {
            BIAS: -len(parts) if isinstance(language, Intersection) else -1,
            **dict.fromkeys(outputs, 1),
        }
    whole.add(OUTPUT, max(whole.steps) + 1, gate, language.accepts_numbers(()))
    return ready(whole)


def _include(whole: Circuit, part: Circuit, prefix: str) -> bool:
    """Add the part. False if a shared neuron is there with other weights, or at another step."""
    names = {name: name if name in _SHARED else prefix + name for name in part.rows}
    for step, updated in part.steps.items():
        for name in updated:
            row = {names.get(source, source): weight for source, weight in part.rows[name].items()}
            if name not in _SHARED or name not in whole.rows:
                whole.add(names[name], step, row, name in part.active)
            elif whole.rows[name] != row or name not in whole.steps.get(step, ()):
                return False
    return True
