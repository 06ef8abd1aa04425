"""Theorem 4's representation for a reader of the paper, as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from oneann.automata.languages.representation import Representation
from oneann.backend.analysis.conditions import Conditions
from oneann.frontend.representation_file import written_regular
from oneann.numbers.intervals import ABOVE, BELOW, BOTTOM, TOP, Interval
from oneann.numbers.printing import Constants, show, show_with_decimal
from oneann.numbers.real import Real
from oneann.render.tables import marks, table

ANSWERS = {True: "yes", False: "no", None: "unknown"}


def kind_text(base_kind: str) -> str:
    return "neither Pisot nor Salem" if base_kind == "neither" else base_kind


def bounds(interval: Interval) -> Iterator[tuple[bool, str, Real]]:
    """The factors of L_r in (32): whether each is complemented, its sign and its threshold."""
    lower, upper = interval
    if lower != BOTTOM:
        yield lower.side == BELOW, "<" if lower.side == BELOW else ">", lower.point
    if upper != TOP:
        yield upper.side == ABOVE, ">" if upper.side == ABOVE else "<", upper.point


def regular_rows(regular: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each state of R's automaton with its marks, a target, and the letters that lead there."""
    starts = regular["start"] if isinstance(regular["start"], list) else [regular["start"]]
    accepting = set(regular["accepting"])
    for state in sorted({*map(int, regular["transitions"]), *accepting}):
        marked = marks(state in starts, state in accepting) + str(state)
        letters: dict[str, list[str]] = {}
        for letter, target in regular["transitions"].get(str(state), {}).items():
            letters.setdefault(str(target), []).append(letter)
        for target, names in (letters or {"": []}).items():
            yield marked, target, " ".join(names)
            marked = ""


def _cut_language(interval: Interval, constants: Constants) -> str:
    factors = bounds(interval)
    return " ∩ ".join(
        f"{'¬' * negated}L_{{{sign}{show(c, constants)}}}" for negated, sign, c in factors
    )


def _formula(representation: Representation) -> str:
    return "h((𝓛 ∩ R0)* · 𝓛 ∩ R)" if representation.morphism else "(𝓛 ∩ R0)* · 𝓛 ∩ R"


def explanation_text(representation: Representation, met: Conditions | None) -> str:
    constants = representation.constants
    regular = written_regular(representation.regular)
    number = "(30)" if representation.morphism else "(80)"
    intervals = [
        [f"I_{r} = {interval.show(constants)}", f"L_{r} = {_cut_language(interval, constants)}"]
        for r, interval in enumerate(representation.intervals, 1)
    ]
    letters = [
        [z.name, f"Γ_{z.interval}" if z.interval else "Γ″", show(z.digit, constants), z.image or ""]
        for z in representation.letters
    ]
    lines = [
        f"L = {_formula(representation)}    {number}",
        "",
        *(f"{name} = {show_with_decimal(value)}" for name, value in constants.items()),
        f"Base    β = {show_with_decimal(representation.base, constants)}",
        f"Digits  A = {{{', '.join(show(digit, constants) for digit in representation.digits)}}}",
        "",
        "Intervals (40) and their cut languages (32), within Γλ*·Γ″",
        table(intervals, "  "),
        "",
        f"Letters: Γσ = Γ_1 ∪ Γ_{len(intervals)}, Γλ is the other Γ_r, and Γ″ is contextual",
        table([["z", "in", "α(z)", "h(z)" * bool(representation.morphism)], *letters], "  "),
        *_legend(representation),
        "",
        "𝓛  = ("
        + " ∪ ".join(f"L_{r}^R·Γ_{r}" for r in range(1, len(intervals) + 1))
        + ")^Pref    (31)",
        "R0 = Γ″·Γλ*·Γσ ∪ Γσ",
    ]
    if isinstance(regular, str):
        lines.append(f"R  = {regular}")
    else:
        rows = [("state", "to", "on"), *regular_rows(regular)]
        lines += "R  is accepted by this automaton (→ starts, * accepts)", table(rows, "  ")
    return "\n".join([*lines, *(["", conditions_text(met, constants)] if met else [])])


def _legend(representation: Representation) -> Iterator[str]:
    states = representation.control_states
    if states:
        yield (
            "  A name is an input letter, "
            + "a control state, " * (len(states) > 1)
            + "and the interval of y before it."
        )
    if representation.register:
        yield f"  The real variable is {representation.register}."
    for state, active in enumerate(states if len(states) > 1 else ()):
        if representation.register:
            yield f"  q{state}: {', '.join(active) or 'no value is fixed'}"
        else:
            yield f"  q{state}: {', '.join(active) or 'nothing'} is on"


def conditions_text(met: Conditions, constants: Constants) -> str:
    return "\n".join(_conditions_lines(met, constants))


def _conditions_lines(met: Conditions, constants: Constants) -> Iterator[str]:
    digits = ", ".join(show(digit, constants) for digit in met.digits or ()) or "too many to list"
    yield f"Quasi-periodicity of the thresholds (118) within the digits (117), {{{digits}}}"
    yield table(
        [[show(c, constants), ANSWERS[answer]] for c, answer in met.thresholds.items()], "  "
    )
    yield f"|β| is {kind_text(met.base_kind)}"
    yield f"Theorem 6 applies: {ANSWERS[met.theorem_6]}"
    yield f"Corollary 1 applies: {ANSWERS[met.corollary_1]}"


def explanation_json(representation: Representation, met: Conditions | None) -> dict[str, Any]:
    constants = representation.constants
    return {
        "formula": _formula(representation),
        "constants": {name: show(value) for name, value in constants.items()},
        "base": show(representation.base, constants),
        "digits": [show(digit, constants) for digit in representation.digits],
        "intervals": [interval.show(constants) for interval in representation.intervals],
        "cut_languages": [
            _cut_language(interval, constants) for interval in representation.intervals
        ],
        "letters": [
            z._asdict() | {"digit": show(z.digit, constants)} for z in representation.letters
        ],
        "control_states": representation.control_states,
        **({"register": representation.register} if representation.register else {}),
        "R": written_regular(representation.regular),
        "R0": "Γ″·Γλ*·Γσ ∪ Γσ",
        **(met.as_json(constants) if met else {}),
    }
