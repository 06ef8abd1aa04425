"""A network whose weights read constants with ranges, so that `verify` covers a tolerance."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from oneann.machines.models.constants import Definition, resolve
from oneann.machines.networks.network_program import network_program
from oneann.machines.networks.wiring import Wiring
from oneann.machines.programs.program import Program
from oneann.machines.system import System


@dataclass(frozen=True, repr=False)
class RangedNetwork(System):
    wiring: Wiring
    """With 0 for each weight that has a formula."""
    formulas: Mapping[tuple[str, str], str]
    """By target and source."""
    constants: Mapping[str, Definition]

    def __post_init__(self) -> None:
        self.program  # noqa: B018 (a faulty formula is refused now)

    @property
    def description(self) -> str:
        return "the network"

    @cached_property
    def program(self) -> Program:
        return network_program(self.wiring, resolve(self.constants), self.formulas).program

    def __repr__(self) -> str:
        return f"<Network: {len(self.wiring.neurons):,} neurons, and constants with ranges>"
