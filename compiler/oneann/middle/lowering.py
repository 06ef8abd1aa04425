"""The lowering, with a search on boxes for the ranges of a model's variables.

The rules take those ranges from their caller, so that a certificate's checker needs no search.
"""

from typing import TYPE_CHECKING

from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.languages.representation import Representation
from oneann.machines.programs.program import Program, Ranges
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.language_lowering import lower_with
from oneann.middle.model_lowering import lower_model, no_register
from oneann.middle.network_lowering import is_1ann
from oneann.middle.program_lowering import Lowered
from oneann.middle.variable_roles import NotLowerableError
from oneann.support.errors import InputError
from oneann.support.limits import Limits

if TYPE_CHECKING:
    from oneann.domains.boxes.reaching import Reached


class RangeSearch:
    """Finds the ranges that a model's lowering needs, and keeps the evidence for them."""

    def __init__(self) -> None:
        self.found: list[list[Reached]] = []
        """For each program in turn, the invariants that bound its variables."""

    def __call__(self, program: Program, limits: Limits) -> Ranges:
        # A network needs none of the boxes.
        from oneann.domains.boxes.ranges import bounding_boxes, ranges_within

        self.found.append(bounding_boxes(program, limits))
        return ranges_within(program, self.found[-1])


def lower(
    language: Language, limits: Limits, ranges: RangeSearch | None = None
) -> RegisterAutomaton | None:
    """None if the language is plainly regular, or has no evident form with one register."""
    return lower_with(language, limits, ranges or RangeSearch())


def why_not_lowered(language: Language, limits: Limits) -> str | None:
    """Why the first model or network in the language that has no register automaton has none."""
    core = unwrapped(language)
    if isinstance(core, System) and not is_1ann(core):
        try:
            lower_model(core, limits, RangeSearch())
        except NotLowerableError as error:
            return str(error)
    parts = () if isinstance(core, Representation) else core.operands
    return next(filter(None, (why_not_lowered(part, limits) for part in parts)), None)


def lower_analog_model(model: System, limits: Limits) -> Lowered:
    """For a question about the register itself: an InputError says why there is none."""
    try:
        lowered = lower_model(model, limits, RangeSearch())
    except NotLowerableError as reason:
        raise no_register(model, str(reason)) from None
    if lowered.register is None:
        raise InputError(f"no real variable of {model.description} affects its output")
    return lowered
