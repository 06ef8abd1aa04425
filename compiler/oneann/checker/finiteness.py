"""The proofs that a language is regular which need no DFA: the values, and their checks."""

from dataclasses import dataclass
from typing import Any

from oneann.checker.premises import require
from oneann.checker.transience import Transience, check_transience
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.conjugates import base_kind, generates
from oneann.numbers.real import Real
from oneann.support.errors import counted
from oneann.support.limits import Budget


@dataclass(frozen=True)
class FiniteValues:
    """y takes finitely many values, whatever the thresholds are."""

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

    def as_json(self) -> dict[str, Any]:
        return {"kind": "finite values", "slope": str(self.slope)}


@dataclass(frozen=True)
class PisotBase:
    """Corollary 1, for a register automaton and a base of either sign."""

    base: Real

    @property
    def reason(self) -> str:
        return (
            f"As in Corollary 1: |β| = {abs(self.base)} is a Pisot number, "
            "and the offsets and thresholds are in Q(β)."
        )

    def as_json(self) -> dict[str, Any]:
        return {"kind": "Pisot base", "base": str(self.base)}


@dataclass(frozen=True, repr=False)
class FiniteCuts:
    """As in Theorem 6, the thresholds have finitely many pull-backs. With the control states,
    these points and the intervals between them are the states of a DFA."""

    points: tuple[Real, ...]

    @property
    def reason(self) -> str:
        return f"The thresholds pull back to only {counted(len(self.points), 'point')} in [0,1]."

    def as_json(self) -> dict[str, Any]:
        return {"kind": "finite cuts", "points": list(map(str, self.points))}


RegularityProof = FiniteValues | PisotBase | FiniteCuts | Transience


def moving_offsets(automaton: RegisterAutomaton) -> set[Real]:
    """Those of the pieces that do not just reset y to 0 or to 1."""
    pieces = (piece for _, _, piece in automaton.pieces())
    distinct = {(piece.guard, piece.update) for piece in pieces}
    images = ((guard.image(*update), update.offset) for guard, update in distinct)
    return {offset for (lower, upper), offset in images if upper.point > 0 and lower.point < 1}


def has_finite_values(automaton: RegisterAutomaton) -> bool:
    slope = automaton.slope
    if not slope or automaton.contracts:
        return not slope
    offsets = [offset for offset in moving_offsets(automaton) if offset]
    if abs(slope) == 1:
        return all((offset / offsets[0]).is_rational for offset in offsets)
    return base_kind(slope) == "Pisot" and generates(slope, offsets)


def has_pisot_base(automaton: RegisterAutomaton) -> bool:
    if not automaton.contracts:
        return False
    base, points = 1 / automaton.slope, [cut.point for cut in automaton.thresholds]
    return base_kind(base) == "Pisot" and generates(base, [*automaton.digits, *points])


def check_regularity(automaton: RegisterAutomaton, proof: RegularityProof, budget: Budget) -> None:
    match proof:
        case FiniteValues(slope):
            require(slope == automaton.slope, "the register has another slope")
            require(has_finite_values(automaton), "the values may be infinitely many")
        case PisotBase(base):
            require(base * automaton.slope == 1, "the register has another base")
            require(has_pisot_base(automaton), "Corollary 1 does not apply")
        case FiniteCuts(points):
            _check_cuts(automaton, set(points), budget)
        case Transience():
            check_transience(automaton, proof, budget)


def _check_cuts(automaton: RegisterAutomaton, points: set[Real], budget: Budget) -> None:
    require(automaton.slope, "nothing pulls back through a slope of 0")
    require(all(cut.point in points for cut in automaton.thresholds), "a threshold is missing")
    base = 1 / automaton.slope
    for point in points:
        budget.spend(len(automaton.digits), point.bits)
        pulled = (base * point - digit for digit in automaton.digits)
        require(all(y in points or not 0 <= y <= 1 for y in pulled), "a pull-back is missing")
