"""Checks that an expanding register has infinitely many values that no DFA can merge."""

from collections import defaultdict

from oneann.checker.premises import check_escape, require_interval, require_states
from oneann.checker.proofs import SeparationProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.acceptance import Acceptance
from oneann.middle.look_alikes import cells_of
from oneann.middle.moves import after, is_within, linear_image, only_move, require_letters, spelt
from oneann.numbers.intervals import UNIT, Interval, overlapping, point, union
from oneann.support.limits import Budget
from oneann.support.requirements import require


def check_separation_proof(
    automaton: RegisterAutomaton, proof: SeparationProof, budget: Budget
) -> None:
    """Let y lie in a window, and y′ ≠ y be within the distance and have the same residual language.

    Then y′ is a look-alike of y, so the window's letter multiplies y′ − y by w, and leaves two
    such values again. That cannot go on for ever, so there are no such values.
    """
    growth = abs(automaton.slope)
    require(growth > 1, "the register does not expand")
    require(proof.distance > 0, "the distance is not positive")
    require(all(proof.tests), "a test is empty")
    unions: dict[int, list[Interval]] = defaultdict(list)
    for state, interval, letter in proof.windows:
        require_states(automaton, [state])
        require_letters(automaton, [letter])
        require_interval(interval)
        require(interval.meet(UNIT) == interval, "a window leaves [0,1]")
        unions[state].append(interval)
    unions = defaultdict(list, {state: union(group) for state, group in unions.items()})

    acceptance, tests = Acceptance(automaton, budget), [spelt(automaton, t) for t in proof.tests]
    cells = {state: cells_of(acceptance, state, tests) for state in unions}
    look_alikes = {state: cells[state].look_alikes(proof.distance) for state in unions}
    offsets = set()
    for state, interval, letter in proof.windows:
        hulls = [look_alikes[state][i] for i in overlapping(cells[state].intervals, interval)]
        budget.spend(len(hulls))
        widest = max(hull.upper.point - hull.lower.point for hull in hulls)
        require(growth * widest <= proof.distance, "the tests leave distant values together")
        near = Interval(min(hull.lower for hull in hulls), max(hull.upper for hull in hulls))
        piece = only_move(automaton, state, letter, near)
        linear_image(piece, near)
        require(is_within(unions[piece.target], piece.image(interval)), "y leaves the windows")
        offsets.add(piece.offset)

    start = after(automaton, proof.prefix, budget)
    require(start.value == proof.escape.remainder, "the prefix leads to another value")
    require(is_within(unions[start.control], point(start.value)), "the prefix leads to no window")
    check_escape(automaton.slope, [-offset for offset in offsets], proof.escape)
