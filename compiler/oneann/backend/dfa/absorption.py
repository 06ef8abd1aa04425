"""Dropping thresholds that only choose between control states which act alike from there on.

The cuts of such a threshold separate nothing, and they can be as many as all the others.

The thresholds and a grid part [0,1] into *zones*. Two control states act alike on a zone if each
letter gives both the same output and update there, and takes them to states that act alike on every
zone that the image meets. That is a bisimulation in which both runs hold the same value.
"""

from dataclasses import replace
from functools import cache
from itertools import pairwise

from oneann.machines.registers.pieces import Affine, Piece, Step, piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.simplify import merged
from oneann.numbers.intervals import BELOW, BOTTOM, TOP, Cut, Interval, overlapping
from oneann.numbers.real import rational
from oneann.support.numbering import Numbering
from oneann.support.progress import report

_GRID = 64
"""Without it an image meets zones so wide that they hold differences which no run gets near."""
_MOST_PAIRS = 300
"""Of control states, each with a zone, in one comparison. Past that, the threshold just stays."""


def absorbed(automaton: RegisterAutomaton) -> RegisterAutomaton:
    """A piece takes over its neighbour's guard if its target can stand in for the neighbour's.

    The language stays, but a word may lead to another control state. With no such piece, the
    result is the argument.
    """
    grid = (Cut(rational(i, _GRID), BELOW) for i in range(1, _GRID))
    cuts = sorted({BOTTOM, *automaton.thresholds, *grid, TOP})
    zones = [Interval(*ends) for ends in pairwise(cuts)]

    @cache
    def image(values: Interval, update: Affine) -> range:
        return overlapping(zones, values.image(*update))

    @cache
    def pieces(state: int, zone: int) -> list[Piece]:
        return [piece_at(step, zones[zone].lower) for step in automaton.steps[state]]

    @cache
    def act_alike(left: int, right: int, start: range) -> bool:
        report("comparing control states", len(automaton.steps))
        pairs = Numbering(*((left, right, zone) for zone in start))
        for left, right, zone in pairs:
            for one, other in zip(pieces(left, zone), pieces(right, zone), strict=True):
                if not _differ_only_in_target(one, other) or len(pairs) > _MOST_PAIRS:
                    return False
                if one.target != other.target:
                    for reached in image(zones[zone], one.update):
                        pairs((one.target, other.target, reached))
        return True

    def can_absorb(piece: Piece, other: Piece) -> bool:
        return _differ_only_in_target(piece, other) and (
            piece.target == other.target
            or act_alike(piece.target, other.target, image(other.guard, other.update))
        )

    def joined(step: Step) -> Step:
        kept: list[Piece] = []
        for piece in step:
            while kept:
                guard = Interval(kept[-1].guard.lower, piece.guard.upper)
                if can_absorb(kept[-1], piece):
                    piece = kept[-1]
                elif not can_absorb(piece, kept[-1]):
                    break
                piece = piece._replace(guard=guard)
                kept.pop()
            kept.append(piece)
        return tuple(kept)

    steps = tuple(tuple(map(joined, row)) for row in automaton.steps)
    return automaton if steps == automaton.steps else merged(replace(automaton, steps=steps))


def _differ_only_in_target(piece: Piece, other: Piece) -> bool:
    return piece.output == other.output and piece.update == other.update
