"""Checks the proofs that a language is regular which need no DFA."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from oneann.checker.finiteness import FiniteCuts, FiniteValues, PisotBase, RegularityProof
from oneann.checker.premises import require_interval, require_states
from oneann.checker.transience import SettledCell, Transience, TransientCell
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.finite_registers import has_finite_values, has_pisot_base
from oneann.middle.moves import is_within, linear_image, passages
from oneann.numbers.intervals import UNIT, Interval, point, union
from oneann.numbers.real import ZERO, Real
from oneann.support.limits import Budget
from oneann.support.requirements import require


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
    for value in points:
        budget.spend(len(automaton.digits), value.bits)
        pulled = (base * value - digit for digit in automaton.digits)
        require(all(y in points or not 0 <= y <= 1 for y in pulled), "a pull-back is missing")


def check_transience(automaton: RegisterAutomaton, proof: Transience, budget: Budget) -> None:
    """Settled cells are the states of a finite automaton, except that a label that has only one
    point may lead anywhere. So runs enter the transient cells at finitely many values. The rank is
    bounded, and falls by at least a fixed amount, so they leave after a bounded time."""
    cells: dict[int, list[SettledCell | TransientCell]] = defaultdict(list)
    listed: list[SettledCell | TransientCell] = [*proof.settled, *proof.transient]
    for cell in sorted(listed, key=lambda cell: cell.interval):
        require_states(automaton, [cell.state])
        require_interval(cell.interval)
        cells[cell.state].append(cell)
    intervals = defaultdict(list, {q: [cell.interval for cell in row] for q, row in cells.items()})
    _check_invariant(automaton, intervals)
    sizes = Counter(cell.label for cell in proof.settled)
    moves: dict[tuple[int, int], tuple[bool, int]] = {}
    for cell in listed:
        for way in passages(automaton, intervals, cell.state, cell.interval, budget):
            target = cells[way.piece.target][way.position]
            if isinstance(cell, TransientCell):
                if isinstance(target, TransientCell):
                    linear_image(way.piece, way.values)
                    ends = (end.point for end in way.values)
                    falls = all(target.rank(way.piece.apply(y)) < cell.rank(y) for y in ends)
                    require(falls, "the rank does not fall")
            elif sizes[cell.label] > 1 or not cell.interval.is_point:
                move = (way.piece.output, target.label) if isinstance(target, SettledCell) else None
                agrees = move and move == moves.setdefault((cell.label, way.letter), move)
                require(agrees, "the values of one label behave differently")


def _check_invariant(automaton: RegisterAutomaton, cells: Mapping[int, Sequence[Interval]]) -> None:
    unions = defaultdict(list, {state: union(row) for state, row in cells.items()})
    require(is_within(unions[0], point(ZERO)), "the start is in no cell")
    for row in cells.values():
        in_order = all(a.upper <= b.lower for a, b in pairwise(row))
        require(in_order and all(c.meet(UNIT) == c for c in row), "cells overlap or leave [0,1]")
    for state, _, piece in automaton.pieces():
        for part in (piece.guard.meet(values) for values in unions[state]):
            is_kept = part.is_empty or is_within(unions[piece.target], piece.image(part))
            require(is_kept, "y leaves the cells")
