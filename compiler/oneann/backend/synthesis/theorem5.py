"""Theorem 5, with the corrections in departures.md: a network for formula (80), with d = 4."""

from collections.abc import Callable

from oneann.automata.languages.representation import GammaLetter, Representation
from oneann.backend.synthesis.circuit import (
    ANALOG,
    OUTPUT,
    Circuit,
    conjunction,
    half_line,
    input_of,
    inside,
)
from oneann.machines.networks.wiring import BIAS

_PHASES = [f"rho{i}" for i in range(5)]
"""The states of an automaton for the blocks. By the last letter: rho0, saturated between blocks;
rho1, the contextual letter that opens a block; rho2, linear inside one; rho3, the saturated letter
that closes one; rho4, linear between blocks, after which nothing may follow."""
_STEPS = 4
"""The length of the schedule, d, in the construction of the theorem."""


def fits_theorem_5(regular: Circuit) -> bool:
    """Whether a network for R is binary and has at most four steps."""
    return max(regular.steps) < _STEPS and ANALOG not in regular.rows


def by_theorem_5(language: Representation, circuit: Circuit) -> Circuit:
    """Extend a circuit for R that `fits_theorem_5`, and has its output in its last step.

    Beside R, check the blocks and the intervals, and reject for good once either fails.
    """
    _add_phases(circuit, language)
    matches = _add_matches(circuit, language)
    # Inside a block a letter must match y. The weight 2 keeps `rej` on once it has fired.
    excuses = dict.fromkeys([*matches, "rho0", "rho1", "rho4"], -1)
    circuit.add("rej", 2, {**excuses, "rej0": 1, "rej": 2})
    _veto_output(circuit, "rej")
    slope = 1 / language.base
    digits = {
        input_of(z.name): slope * z.digit for z in language.letters if not language.is_saturated(z)
    }
    # A block ends with y at 0 or 1, and the last interval's weight takes 1 back to 0.
    circuit.add(ANALOG, _STEPS - 1, {**digits, ANALOG: slope, matches[-1]: -slope})
    return circuit


def _add_phases(circuit: Circuit, language: Representation) -> None:
    """`rej0` fires when no phase does."""

    def inputs(wanted: Callable[[GammaLetter], bool]) -> list[str]:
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


def _add_matches(circuit: Circuit, language: Representation) -> list[str]:
    """For each interval, a neuron that fires if the letter names it and y is in it."""
    cuts = [language.intervals[0].lower, *(interval.upper for interval in language.intervals)]
    halves = [(f"H{r}", cut) for r, cut in enumerate(cuts, 1)]
    for name, cut in halves:
        circuit.add(name, 0, half_line(cut))
    matches = [f"I{r}" for r in range(1, len(cuts))]
    for r, name in enumerate(matches, 1):
        naming = [input_of(letter.name) for letter in language.letters if letter.interval == r]
        row = conjunction(inside(halves[r - 1], halves[r]), naming) if naming else {BIAS: -1}
        circuit.add(name, 1, row)
    return matches


def _veto_output(circuit: Circuit, veto: str) -> None:
    """Move the output to the last step, with a weight from `veto` that outweighs all its others."""
    output = circuit.rows[OUTPUT]
    for step in circuit.steps.values():
        step[:] = (name for name in step if name != OUTPUT)
    weight = -sum(max(w, -w) for w in output.values()) - 1
    circuit.add(OUTPUT, _STEPS - 1, {**output, veto: weight})
