"""Networks side by side, and a gate on their outputs."""

from collections.abc import Sequence

from oneann.automata.languages.language import Complement, Intersection, Language
from oneann.backend.synthesis.circuit import ANALOG, OUTPUT, Circuit, CircuitPlan, ready
from oneann.backend.synthesis.cut_networks import FIRST
from oneann.machines.networks.wiring import BIAS

_SHARED = (ANALOG, FIRST)
"""The analog neuron, and the one that gives it its starting value."""


def by_gate(language: Language, parts: Sequence[Circuit]) -> CircuitPlan | None:
    """None if two of the parts need different analog neurons."""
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
    """False if a shared neuron is there already, with other weights or at another step."""
    names = {name: name if name in _SHARED else prefix + name for name in part.rows}
    for step, updated in part.steps.items():
        for name in updated:
            row = {names.get(source, source): weight for source, weight in part.rows[name].items()}
            if name not in _SHARED or name not in whole.rows:
                whole.add(names[name], step, row, name in part.active)
            elif whole.rows[name] != row or name not in whole.steps.get(step, ()):
                return False
    return True
