"""One neuron a position (Glushkov 1961), or one a state and letter. Both take two steps.

A neuron stands for "just read one of these letters, and came to this state". It fires if the
letter is one of them and a neuron of a source state was on; then the output reads the neurons of
accepting states. The neurons that are on are thus the NFA's set of states, and no subset is built.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.backend.synthesis.circuit import OUTPUT, Circuit, CircuitPlan, input_of
from oneann.machines.networks.wiring import BIAS
from oneann.support.errors import too_large
from oneann.support.limits import MAX_WEIGHTS

_START = "start"

_Arrivals = dict[tuple[int, tuple[int, ...]], list[int]]
"""For a target state and some letters, the states from which they lead there."""


def by_position(nfa: Nfa) -> CircuitPlan:
    """A neuron for each position, one for the start, and the output."""
    # As rows of letters, sources and targets, so that they are sorted by the last first.
    reading = nfa.edges[nfa.edges[:, 1] != EMPTY_MOVE].T[[1, 0, 2]]
    edges = zip(*reading[::-1, np.lexsort(reading)].tolist(), strict=True)
    arrivals: _Arrivals = defaultdict(list)
    for (target, source), group in groupby(edges, itemgetter(0, 1)):
        arrivals[target, tuple(dict.fromkeys(map(itemgetter(2), group)))].append(source)
    names = (f"pos{i}_{_summary(nfa, group)}" for i, (_, group) in enumerate(arrivals, 1))
    return CircuitPlan(len(arrivals) + 2, lambda: _circuit(nfa, arrivals, names))


def by_state_and_letter(dfa: Dfa) -> CircuitPlan:
    nfa = dfa.to_nfa()

    def build() -> Circuit:
        arrivals: _Arrivals = defaultdict(list)
        for source, letter, target in nfa.edges.tolist():
            arrivals[target, (letter,)].append(source)
        return _circuit(nfa, arrivals, (f"q{t}_by_{nfa.alphabet[x]}" for t, (x,) in arrivals))

    pairs = nfa.edges[:, 2].astype(np.int64) * len(dfa.alphabet) + nfa.edges[:, 1]
    return CircuitPlan(len(np.unique(pairs)) + 2, build)


def _summary(nfa: Nfa, letters: tuple[int, ...]) -> str:
    if len(letters) == 1:
        return nfa.alphabet[letters[0]]
    return "any" if len(letters) == len(nfa.alphabet) else "class"


def _circuit(nfa: Nfa, arrivals: _Arrivals, names: Iterable[str]) -> Circuit:
    neurons = dict(zip(names, arrivals, strict=True))
    # By state, the neurons that put the NFA in it.
    meaning: dict[int, list[str]] = defaultdict(list)
    total = 0
    targets = ((name, (target,)) for name, (target, _) in neurons.items())
    for name, states in [(_START, nfa.starts), *targets]:
        for state in (closure := nfa.closure(states)):
            meaning[state].append(name)
        if (total := total + len(closure)) > MAX_WEIGHTS:
            raise too_large("the number of weights", MAX_WEIGHTS)
    circuit, inputs = Circuit(), list(map(input_of, nfa.alphabet))
    circuit.add_start(_START, 0)
    for name, (target, group) in neurons.items():
        before = {neuron: 1 for state in arrivals[target, group] for neuron in meaning[state]}
        # A letter weighs as much as all of `before`, so the bias needs the letter and one of those.
        letters = {inputs[letter]: len(before) for letter in group}
        circuit.add(name, 0, {BIAS: -len(before) - 1, **letters, **before})
    final = dict.fromkeys(neuron for state in nfa.accepting for neuron in meaning[state])
    circuit.add_any(OUTPUT, 1, (neuron for neuron in final if neuron != _START), _START in final)
    return circuit
