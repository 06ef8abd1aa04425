"""Theorem 5, with the corrections in docs/departures.md: a network for formula (80), with d = 4."""

from collections.abc import Callable

from oneann.languages.representation import Letter, Representation
from oneann.machines.network import BIAS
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

_PHASES = [f"rho{i}" for i in range(5)]


def by_theorem_5(language: Representation, regular: Plan) -> Plan:
    """`regular` gives a binary network for R with at most four steps, its output in the last."""
    added = 2 * len(language.intervals) + 1 + len(_PHASES) + 3
    return Plan(regular.neurons + added, lambda: _extended(regular.build(), language))


def _extended(circuit: Circuit, language: Representation) -> Circuit:
    def inputs(wanted: Callable[[Letter], bool]) -> list[str]:
        return [input_of(letter.name) for letter in language.letters if wanted(letter)]

    saturated, linear = inputs(language.is_saturated), inputs(language.is_linear)
    contextual = inputs(lambda letter: letter.interval is None)
    between, within = ["rho0", "rho3"], ["rho1", "rho2"]
    causes = (
        saturated + between,
        contextual + between,
        linear + within,
        saturated + within,
        linear + between,
    )
    for name, sources in zip(_PHASES, causes, strict=True):
        circuit.add(name, 0, {BIAS: -2, **dict.fromkeys(sources, 1)}, active=name == "rho0")
    circuit.add("rej0", 1, dict.fromkeys(_PHASES, -1))

    cuts = [language.intervals[0].lower, *(interval.upper for interval in language.intervals)]
    halves = [(f"H{r}", cut) for r, cut in enumerate(cuts, 1)]
    for name, cut in halves:
        circuit.add(name, 0, half_line(cut))
    matches = [f"I{r}" for r in range(1, len(cuts))]
    for r, name in enumerate(matches, 1):
        naming = [input_of(letter.name) for letter in language.letters if letter.interval == r]
        row = conjunction(inside(halves[r - 1], halves[r]), naming) if naming else {BIAS: -1}
        circuit.add(name, 1, row)
    circuit.add(
        "rej", 2, {**dict.fromkeys([*matches, "rho0", "rho1", "rho4"], -1), "rej0": 1, "rej": 2}
    )

    output = circuit.rows[OUTPUT]
    for step in circuit.steps.values():
        step[:] = (name for name in step if name != OUTPUT)
    circuit.add(OUTPUT, 3, {**output, "rej": -sum(max(w, -w) for w in output.values()) - 1})
    slope = 1 / language.base
    digits = {
        input_of(z.name): slope * z.digit for z in language.letters if not language.is_saturated(z)
    }
    circuit.add(ANALOG, 3, {**digits, ANALOG: slope, matches[-1]: -slope})
    return circuit
