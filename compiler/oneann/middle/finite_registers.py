"""Tests on a register automaton's numbers which show that its language is regular.

docs/theory/no-dfa.md argues each, under "Finitely many values".
"""

from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.expansions.escape import has_finite_orbits
from oneann.numbers.real import Real


def moving_offsets(automaton: RegisterAutomaton) -> set[Real]:
    """The offsets of the pieces that do not just reset y to 0 or to 1."""
    pieces = (piece for _, _, piece in automaton.pieces())
    distinct = {(piece.guard, piece.update) for piece in pieces}
    images = ((guard.image(*update), update.offset) for guard, update in distinct)
    return {offset for (lower, upper), offset in images if upper.point > 0 and lower.point < 1}


def has_finite_values(automaton: RegisterAutomaton) -> bool:
    """Whether the numbers show that y takes finitely many values, whatever the thresholds."""
    slope = automaton.slope
    if not slope or automaton.contracts:
        return not slope
    offsets = [offset for offset in moving_offsets(automaton) if offset]
    if abs(slope) == 1:
        return all((offset / offsets[0]).is_rational for offset in offsets)
    return has_finite_orbits(slope, offsets)


def has_pisot_base(automaton: RegisterAutomaton) -> bool:
    """Whether Corollary 1 shows that the thresholds have finitely many pull-backs."""
    if not automaton.contracts:
        return False
    points = [cut.point for cut in automaton.thresholds]
    return has_finite_orbits(1 / automaton.slope, [*automaton.digits, *points])
