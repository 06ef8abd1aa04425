"""Networks for one cut language: Lemma 1, for any sign of base and digits, and read forwards."""

from oneann.automata.languages.cut_language import CutLanguage, ReversedCut
from oneann.automata.languages.language import Concatenation, Language, Letters, Union, unwrapped
from oneann.backend.synthesis.circuit import (
    ANALOG,
    OUTPUT,
    Circuit,
    CircuitPlan,
    half_line,
    input_of,
    ready,
)
from oneann.machines.networks.wiring import BIAS
from oneann.middle.cut_registers import CutRegister, backwards, forwards
from oneann.numbers.intervals import BELOW
from oneann.numbers.real import ZERO

FIRST = "first"
_UPDATE = 1
"""All these circuits update y at one step, so that two with equal rows can share it."""


def by_lemma_1(language: Language) -> CircuitPlan | None:
    """L^R·Γ, and L^R itself, which tests y after its update instead of before."""
    parts = language.operands if isinstance(language, Concatenation) else (language,)
    head, *rest = [*map(unwrapped, parts)] or [language]
    if not isinstance(head, ReversedCut) or len(rest) > 1:
        return None
    if rest and _single_letters(rest[0]) != set(language.alphabet):
        return None
    return ready(_circuit(head.forwards, backwards(head.forwards), delayed=bool(rest)))


def by_forward_cut(language: Language) -> CircuitPlan | None:
    if not isinstance(language, CutLanguage):
        return None
    return ready(_circuit(language, forwards(language), delayed=False))


def _single_letters(language: Language) -> set[str] | None:
    parts = list(map(unwrapped, language.operands if isinstance(language, Union) else [language]))
    sets = [part.members for part in parts if isinstance(part, Letters)]
    return set().union(*sets) if len(sets) == len(parts) else None


def _circuit(language: CutLanguage, register: CutRegister, delayed: bool) -> Circuit:
    slope, offsets, start, tests = register
    circuit, step = Circuit(), _UPDATE - 1 if delayed else _UPDATE + 1
    inputs = dict(zip(map(input_of, language.alphabet), offsets, strict=True))
    circuit.add(ANALOG, _UPDATE, {**inputs, ANALOG: slope, FIRST: slope * start})
    if start:
        circuit.add_start(FIRST, _UPDATE)
    rows = [half_line(half.cut) for test in tests for half in test]
    for row in rows if delayed else ():
        row[FIRST] = start * row[ANALOG]
    names = ["at_least", "at_most"] if language.comparison == "equal" else ["cut"]
    if len(tests) == 2:  # y and the cuts are in [0,1], so a weight of 2 turns a test off
        circuit.add("odd", _UPDATE, {"odd": -1})
        rows[0]["odd"], rows[1]["odd"], rows[1][BIAS] = -2, 2, rows[1][BIAS] - 2
        names = ["cut_even", "cut_odd"]
    for name, row in zip(names, rows, strict=True):
        circuit.add(name, step, row)
    cut, above_accepts = tests[0][0]
    empty = not delayed and language.admits(ZERO)
    if language.comparison == "equal":
        circuit.add(OUTPUT, step + 1, {**dict.fromkeys(names, 1), BIAS: -2}, empty)
    elif above_accepts == (cut.side == BELOW):
        circuit.add_any(OUTPUT, step + 1, names, empty)
    else:
        circuit.add(OUTPUT, step + 1, dict.fromkeys(names, -1), empty)
    return circuit
