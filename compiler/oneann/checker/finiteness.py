"""The proofs that a language is regular which need no DFA, as values."""

from dataclasses import dataclass

from oneann.checker.schema import ArgumentRecord
from oneann.checker.transience import Transience
from oneann.numbers.real import Real
from oneann.support.errors import counted


@dataclass(frozen=True)
class FiniteValues(ArgumentRecord):
    """y takes finitely many values, whatever the thresholds are."""

    kind = "finite values"

    slope: Real

    @property
    def reason(self) -> str:
        if not self.slope:
            cause = "w = 0, so a step forgets the last one"
        elif abs(self.slope) == 1:
            cause = f"w = {self.slope}, and the offsets are whole multiples of one number"
        else:
            cause = f"|w| = {abs(self.slope)} is a Pisot number, and the offsets are in Q(w)"
        return f"The analog values are finitely many: {cause}."


@dataclass(frozen=True)
class PisotBase(ArgumentRecord):
    """Corollary 1, for a register automaton and a base of either sign."""

    kind = "Pisot base"

    base: Real

    @property
    def reason(self) -> str:
        return (
            f"As in Corollary 1: |β| = {abs(self.base)} is a Pisot number, "
            "and the offsets and thresholds are in Q(β)."
        )


@dataclass(frozen=True, repr=False)
class FiniteCuts(ArgumentRecord):
    """As in Theorem 6, the thresholds have finitely many pull-backs. With the control states,
    these points and the intervals between them are the states of a DFA."""

    kind = "finite cuts"

    points: tuple[Real, ...]

    @property
    def reason(self) -> str:
        return f"The thresholds pull back to only {counted(len(self.points), 'point')} in [0,1]."


RegularityProof = FiniteValues | PisotBase | FiniteCuts | Transience
