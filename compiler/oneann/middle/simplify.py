"""Smaller register automata with the same language."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from math import lcm

import numpy as np

from oneann.automata.minimize import classes
from oneann.expansions.escape import Numeration
from oneann.machines.register import Affine, Piece, RegisterAutomaton, Step, coalesced
from oneann.numbers.conjugates import pole_product
from oneann.numbers.intervals import ABOVE, AT, BELOW, BOTTOM, TOP, UNIT, Cut, Interval
from oneann.numbers.real import ONE, ZERO
from oneann.support.numbering import Numbering

_REMAINDERS_TRIED = 200


def merged(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Merge control states that step and output alike, and then pieces that have become equal."""
    while len(automaton.steps) > 1:
        shapes: Numbering[Hashable] = Numbering()
        labels = [
            shapes(tuple((p.guard.upper, p.output, p.update) for step in row for p in step))
            for row in automaton.steps
        ]
        targets = [[piece.target for step in row for piece in step] for row in automaton.steps]
        width = max(map(len, targets))
        table = np.array([row + [0] * (width - len(row)) for row in targets], np.int32)
        if (found := classes(table, np.array(labels))) is None:
            break
        first: dict[int, int] = {}
        same = [first.setdefault(group, state) for state, group in enumerate(found.tolist())]
        automaton = _rewritten(automaton, lambda step: _redirected(step, same))  # noqa: B023
    return automaton


def pruned(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Also drop thresholds and offsets that cannot matter, which Theorem 4 would still list."""
    if not automaton.thresholds:
        return automaton
    return merged(_without_idle_offsets(merged(_without_unreached_points(automaton))))


def without_idle_sides(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """A negative slope flips a cut's side, which can double the cuts. Some need no side.

    Take a threshold with a pole at a prime where the slope, its inverse and the offsets have none.
    Neither it nor its pull-backs are ever a value of y, or the point of a cut that has a side.
    """
    if automaton.slope.sign() >= 0:
        return automaton
    numbers = automaton.slope, 1 / automaton.slope, *automaton.digits
    allowed = lcm(*map(pole_product, numbers))
    moved = {}
    for cut in automaton.thresholds:
        poles = pole_product(cut.point)
        if pow(allowed, poles.bit_length(), poles):
            moved[cut] = Cut(cut.point, AT)
    return _with_cuts_moved(automaton, moved)


def without_values(
    automaton: RegisterAutomaton, gaps: list[tuple[int, Interval]]
) -> RegisterAutomaton:
    """Send values that never occur to a new sink, so that no cut is pulled back into them."""
    sink = Piece(UNIT, len(automaton.steps), False, Affine(automaton.slope, ZERO))
    steps = [*automaton.steps, ((sink,),) * len(automaton.alphabet)]
    for state, gap in gaps:

        def cut_out(step: Step, gap: Interval = gap) -> Step:
            below, above = (
                [p._replace(guard=part) for p in step if not (part := p.guard.meet(side)).is_empty]
                for side in (Interval(BOTTOM, gap.lower), Interval(gap.upper, TOP))
            )
            return (*below, sink._replace(guard=gap), *above)

        steps[state] = tuple(map(cut_out, steps[state]))
    return replace(automaton, steps=tuple(steps))


def _redirected(step: Step, same: list[int]) -> Step:
    return tuple(piece._replace(target=same[piece.target]) for piece in step)


def _rewritten(automaton: RegisterAutomaton, change: Callable[[Step], Step]) -> RegisterAutomaton:
    """Change each step, and keep the control states that are still reachable."""
    states = Numbering(0)
    steps = tuple(
        tuple(
            coalesced(piece._replace(target=states(piece.target)) for piece in change(step))
            for step in automaton.steps[state]
        )
        for state in states
    )
    active = tuple(automaton.active[state] for state in states) if automaton.active else ()
    return replace(automaton, steps=steps, active=active)


def _without_idle_offsets(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """A state whose outputs never change is a sink. Where no guard lies ahead, y is 0."""
    accepting = automaton.leading_to(lambda piece: piece.output)
    rejecting = automaton.leading_to(lambda piece: not piece.output)
    sinks: dict[bool, int] = {}
    same = [
        state
        if state in accepting and state in rejecting
        else sinks.setdefault(state in accepting, state)
        for state in range(len(automaton.steps))
    ]

    def without_offsets(states: Callable[[int], bool]) -> Callable[[Step], Step]:
        return lambda step: tuple(
            p._replace(update=p.update._replace(offset=ZERO)) if states(p.target) else p
            for p in step
        )

    into_sinks = without_offsets(lambda state: state in sinks.values())
    automaton = _rewritten(automaton, lambda step: into_sinks(_redirected(step, same)))
    return _rewritten(automaton, without_offsets(automaton.ignores_register))


def _without_unreached_points(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """Give one side to both cuts of a point that y never equals.

    Every value of y comes from 0 or 1, so one of them is among its remainders.
    """
    cuts = set(automaton.thresholds)
    twins = [c.point for c in cuts if c.side == ABOVE and Cut(c.point, BELOW) in cuts]
    if not twins or not automaton.contracts:
        return automaton
    numeration = Numeration(1 / automaton.slope, automaton.digits)
    moved = {}
    for value in twins:
        remainders = numeration.settled_remainders(value, ZERO, ONE, _REMAINDERS_TRIED)
        if remainders and ZERO not in remainders and ONE not in remainders:
            moved[Cut(value, ABOVE)] = Cut(value, BELOW)

    return _rewritten(_with_cuts_moved(automaton, moved), coalesced)


def _with_cuts_moved(automaton: RegisterAutomaton, moved: dict[Cut, Cut]) -> RegisterAutomaton:
    def changed(step: Step) -> Step:
        guards = (Interval(*(moved.get(cut, cut) for cut in piece.guard)) for piece in step)
        pieces = (piece._replace(guard=guard) for piece, guard in zip(step, guards, strict=True))
        return tuple(piece for piece in pieces if not piece.guard.is_empty)

    return replace(automaton, steps=tuple(tuple(map(changed, row)) for row in automaton.steps))
