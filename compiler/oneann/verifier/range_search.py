"""The search for the ranges that a model's lowering needs, with its evidence kept."""

from oneann.domains.boxes.ranges import bounding_boxes, ranges_within
from oneann.domains.boxes.reaching import Reached
from oneann.machines.programs.program import Program, Ranges
from oneann.support.limits import Limits


class RangeSearch:
    def __init__(self) -> None:
        self.found: list[list[Reached]] = []
        """For each program in turn, the invariants that bound its variables."""

    def __call__(self, program: Program, limits: Limits) -> Ranges:
        self.found.append(bounding_boxes(program, limits))
        return ranges_within(program, self.found[-1])
