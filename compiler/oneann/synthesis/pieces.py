"""Any register automaton as a network, and a network as a part of another."""

from oneann.machines.network import Network
from oneann.machines.register import RegisterAutomaton
from oneann.synthesis.circuit import (
    ANALOG,
    OUTPUT,
    Circuit,
    Plan,
    conjunction,
    half_line,
    input_of,
    inside,
)


def by_register(automaton: RegisterAutomaton) -> Plan:
    """One neuron a threshold, then one a piece, then one a control state."""
    pieces = sum(1 for _ in automaton.pieces())
    neurons = len(automaton.thresholds) + pieces + len(automaton.steps) + 2
    return Plan(neurons, lambda: _circuit(automaton))


def _circuit(automaton: RegisterAutomaton) -> Circuit:
    circuit = Circuit()
    tests = {cut: f"threshold{i}" for i, cut in enumerate(automaton.thresholds, 1)}
    for cut, name in tests.items():
        circuit.add(name, 0, half_line(cut))
    offsets, accepting = {}, []
    entering: list[list[str]] = [[] for _ in automaton.steps]
    for number, (state, letter, piece) in enumerate(automaton.pieces(), 1):
        name = f"move{number}_q{state}_{automaton.alphabet[letter]}"
        wanted = inside(*((tests.get(cut, ""), cut) for cut in piece.guard))
        wanted.pop("", None)
        circuit.add(
            name,
            1,
            conjunction({f"q{state}": True, input_of(automaton.alphabet[letter]): True, **wanted}),
        )
        offsets[name] = piece.offset
        entering[piece.target].append(name)
        accepting += [name] * piece.output
    for state, sources in enumerate(entering):
        circuit.add_any(f"q{state}", 2, sources, active=state == 0)
    circuit.add_any(OUTPUT, 2, accepting, automaton.accepts_empty)
    circuit.add(ANALOG, 2, {ANALOG: automaton.slope, **offsets})
    return circuit


def as_it_is(network: Network) -> Plan:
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

    return Plan(len(network.weights), build)
