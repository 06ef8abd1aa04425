"""Any register automaton as a network."""

from oneann.backend.synthesis.circuit import (
    ANALOG,
    OUTPUT,
    Circuit,
    CircuitPlan,
    conjunction,
    half_line,
    input_of,
    inside,
)
from oneann.machines.registers.register import RegisterAutomaton


def by_register(automaton: RegisterAutomaton) -> CircuitPlan:
    """Three steps: one neuron a threshold, then one a piece, then one a control state.

    Exactly one piece's neuron fires on each letter, and its weight into y is the piece's offset.
    With no threshold nothing reads y, and the network is binary.
    """
    thresholds, pieces = len(automaton.thresholds), sum(1 for _ in automaton.pieces())
    neurons = thresholds + pieces + len(automaton.steps) + 1 + bool(thresholds)
    return CircuitPlan(neurons, lambda: _circuit(automaton))


def _circuit(automaton: RegisterAutomaton) -> Circuit:
    circuit = Circuit()
    tests = {cut: f"threshold{i}" for i, cut in enumerate(automaton.thresholds, 1)}
    for cut, name in tests.items():
        circuit.add(name, 0, half_line(cut))
    offsets, accepting = {}, []
    entering: list[list[str]] = [[] for _ in automaton.steps]
    for number, (state, index, piece) in enumerate(automaton.pieces(), 1):
        letter = automaton.alphabet[index]
        name = f"move{number}_q{state}_{letter}"
        in_guard = inside(*((tests.get(cut, ""), cut) for cut in piece.guard))
        in_guard.pop("", None)  # the ends of [0,1] need no test
        circuit.add(name, 1, conjunction({f"q{state}": True, input_of(letter): True, **in_guard}))
        offsets[name] = piece.offset
        entering[piece.target].append(name)
        accepting += [name] * piece.output
    for state, sources in enumerate(entering):
        circuit.add_any(f"q{state}", 2, sources, active=state == 0)
    circuit.add_any(OUTPUT, 2, accepting, automaton.accepts_empty)
    if tests:
        circuit.add(ANALOG, 2, {ANALOG: automaton.slope, **offsets})
    return circuit
