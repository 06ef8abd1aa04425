"""Smaller register automata with the same language.

`merged` and `pruned` take pieces with any slopes. They are part of every compile, so each pass
returns the automaton that it was given when it has nothing to change.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from math import lcm

import numpy as np

from oneann.automata.minimize import classes
from oneann.machines.registers.pieces import Affine, Piece, Step, coalesced
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.expansions.escape import Numeration
from oneann.numbers.conjugates import pole_product
from oneann.numbers.intervals import ABOVE, AT, BELOW, UNIT, Cut, Interval
from oneann.numbers.real import ONE, ZERO
from oneann.support.numbering import Numbering
from oneann.support.progress import report

_REMAINDERS_TRIED = 200
"""The search for a point's remainders need not end, and failing costs only a spare threshold."""


def merged(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Merge control states that step and output alike, and then pieces that have become equal.

    This is DFA minimisation with the pieces of a state as its letters. Joined pieces can make more
    states look alike, so it goes on until none are joined.
    """
    while same := _first_alike(automaton):
        kept_pieces = sum(len(step) for state in set(same) for step in automaton.steps[state])
        automaton = _redirected(automaton, automaton.steps, same)
        if sum(len(step) for row in automaton.steps for step in row) == kept_pieces:
            break
    return automaton


def pruned(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Merge states, and drop idle thresholds and offsets, which Theorem 4 would still list."""
    if not automaton.thresholds:
        return automaton
    automaton = merged(without_unreached_points(automaton))
    simpler = _without_idle_updates(_with_sinks(automaton))
    return automaton if simpler is automaton else merged(simpler)


def without_unreached_points(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Give one side to both cuts of a point that y never equals. Control states keep their numbers.

    Every value of y comes from 0 or 1, so one of them is among its remainders in base 1/slope.
    """
    cuts = set(automaton.thresholds)
    twins = [c.point for c in cuts if c.side == ABOVE and Cut(c.point, BELOW) in cuts]
    if not twins or len(automaton.slopes) > 1 or not automaton.contracts:
        return automaton
    numeration = Numeration(1 / automaton.slope, automaton.digits)
    moved = {}
    for done, value in enumerate(twins):
        report("simplifying the thresholds", done)
        remainders = numeration.settled_remainders(value, ZERO, ONE, _REMAINDERS_TRIED)
        if remainders and ZERO not in remainders and ONE not in remainders:
            moved[Cut(value, ABOVE)] = Cut(value, BELOW)
    return _with_cuts_moved(automaton, moved)


def without_idle_sides(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Give the side AT to the thresholds whose side cannot matter.

    Opposite sides, or a negative slope, can double the cuts.
    Take a threshold with a pole at a prime where the slope, its inverse and the offsets have none.
    Neither it nor its pull-backs are ever a value of y, or the point of a cut that has a side.
    """
    sides = {cut.side for cut in automaton.thresholds}
    if not automaton.slope or (automaton.slope.sign() > 0 and len(sides) < 2):
        return automaton
    numbers = automaton.slope, 1 / automaton.slope, *automaton.digits
    allowed = lcm(*map(pole_product, numbers))
    moved = {}
    for cut in automaton.thresholds:
        poles = pole_product(cut.point)
        if pow(allowed, poles.bit_length(), poles):  # a prime divides `poles` and not `allowed`
            moved[cut] = Cut(cut.point, AT)
    return _with_cuts_moved(automaton, moved)


def _first_alike(automaton: RegisterAutomaton) -> list[int] | None:
    """For each control state, the first with the same guards, outputs and updates from there on.

    None if that is always the state itself.
    """
    if len(automaton.steps) == 1:
        return None
    report("merging control states", len(automaton.steps))
    shapes: Numbering[Hashable] = Numbering()
    labels = [
        shapes(tuple([(p.guard.upper, p.output, p.update) for step in row for p in step]))
        for row in automaton.steps
    ]
    if len(shapes) == len(labels):
        return None
    targets = [[piece.target for step in row for piece in step] for row in automaton.steps]
    width = max(map(len, targets))
    table = np.array([row + [0] * (width - len(row)) for row in targets], np.int32)
    found = classes(table, np.array(labels))
    first: dict[int, int] = {}
    same = [first.setdefault(group, state) for state, group in enumerate(found.tolist())]
    return same if len(first) < len(same) else None


def _with_sinks(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """The states from which every output is 0 become one sink, and so do those with only 1."""
    accepting = automaton.leading_to(lambda piece: piece.output)
    rejecting = automaton.leading_to(lambda piece: not piece.output)
    if len(accepting) == len(rejecting) == len(automaton.steps):
        return automaton
    steps, same = list(automaton.steps), list(range(len(automaton.steps)))
    sinks: dict[bool, int] = {}
    for state, row in enumerate(automaton.steps):
        if state not in accepting or state not in rejecting:
            same[state] = sinks.setdefault(state in accepting, state)
            steps[state] = tuple((step[0]._replace(guard=UNIT),) for step in row)
    return _redirected(automaton, steps, same)


def _without_idle_updates(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Where no threshold lies ahead, an update has no offset, and a slope that is in use anyway."""
    ignores = automaton.ignores_register
    if not any(map(ignores, range(len(automaton.steps)))):
        return automaton
    needed = (piece.update.slope for _, _, piece in automaton.pieces() if not ignores(piece.target))
    idle = Affine(next(needed, min(automaton.slopes)), ZERO)
    return _rewritten(
        automaton, automaton.steps, lambda p: (p.target, idle if ignores(p.target) else p.update)
    )


def _redirected(
    automaton: RegisterAutomaton, steps: Sequence[tuple[Step, ...]], same: list[int]
) -> RegisterAutomaton:
    return _rewritten(automaton, steps, lambda piece: (same[piece.target], piece.update))


def _rewritten(
    automaton: RegisterAutomaton,
    steps: Sequence[tuple[Step, ...]],
    change: Callable[[Piece], tuple[int, Affine]],
) -> RegisterAutomaton:
    """These steps, with a new target and update for each piece. Unreachable states are dropped."""
    states = Numbering(0)

    def changed(piece: Piece) -> Piece:
        target, update = change(piece)
        return Piece(piece.guard, states(target), piece.output, update)

    rows = tuple(tuple([coalesced(map(changed, step)) for step in steps[q]]) for q in states)
    active = tuple(automaton.active[state] for state in states) if automaton.active else ()
    return replace(automaton, steps=rows, active=active)


def _with_cuts_moved(automaton: RegisterAutomaton, moved: dict[Cut, Cut]) -> RegisterAutomaton:
    """Pieces that are left with no values are dropped."""
    if not moved:
        return automaton

    def changed(step: Step) -> Step:
        guards = (Interval(*(moved.get(cut, cut) for cut in piece.guard)) for piece in step)
        pieces = (piece._replace(guard=guard) for piece, guard in zip(step, guards, strict=True))
        return coalesced(piece for piece in pieces if not piece.guard.is_empty)

    return replace(automaton, steps=tuple(tuple(map(changed, row)) for row in automaton.steps))
