"""Lower bounds on how many steps each reachable state is from breaking the claim.

Round n keeps, within each box, the hull of the states that may break the claim in n steps or
fewer. It pulls the hulls that grew in round n − 1 back along the edges between the boxes. So the
first round whose hull meets the start bounds the length of every witness from below, and the hulls
tell a search for one which states are hopeless. If they stop growing short of the start, the claim
holds: the boxes, with their last hulls cut out as *holes*, are an invariant.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from oneann.domains.boxes.reaching import Holes, Reached, enlarged
from oneann.domains.boxes.stepping import copy
from oneann.domains.boxes.watched import Machine, holds, meets, take_preimage
from oneann.machines.claims.monitor import BROKEN
from oneann.support.kernels import DONE, FULL, PAUSED, Buffer, helper, kernel
from oneann.support.limits import Budget

NONE = -1
_COUNT, _PULLED, _FIRST_AT_START, _WORK = range(4)
"""The counters: hulls; those that have been pulled back; the first round that meets the start; and
operations."""


class Hulls(NamedTuple):
    """Every hull that a box has had, in the order of the rounds. Hull 0 is the broken claim."""

    ends: Buffer
    boxes: Buffer
    rounds: Buffer
    earlier: Buffer
    later: Buffer
    """The same box's hulls, or NONE."""
    latest: Buffer
    """By box."""
    counters: Buffer


class _Incoming(NamedTuple):
    first_edges: Buffer
    """By target plus one, so that BROKEN is first."""
    sources: Buffer
    frames: Buffer
    positions: Buffer
    """Of each edge's frame."""
    starts: int
    start: Buffer


class Distances:
    """It computes rounds as they are asked for."""

    def __init__(self, reached: Reached) -> None:
        self._reached, system = reached, reached.system
        sources, _, targets, positions = reached.edges.columns
        order = targets.argsort(kind="stable")
        first_edges = targets[order].searchsorted(np.arange(BROKEN, len(reached.ends) + 1))
        self._incoming = _Incoming(
            first_edges,
            sources[order],
            reached.edges.frames,
            positions[order],
            reached.starts,
            system.start,
        )
        room = 1024
        boxes, rounds, earlier, later = np.zeros((4, room), np.int32)
        boxes[0] = BROKEN
        ends, latest = np.empty(room * len(system.start)), np.full(len(reached.ends), NONE)
        ends[0 : len(system.start) : 2], ends[1 : len(system.start) : 2] = -inf, inf
        self.hulls = Hulls(ends, boxes, rounds, earlier, later, latest, np.array([1, 0, NONE, 0]))

    def from_start(self, budget: Budget) -> int | None:
        """The bound on the length of a witness; None if the hulls stop short of the start."""
        self.extend(NONE, budget)
        first = int(self.hulls.counters[_FIRST_AT_START])
        return None if first == NONE else first

    def with_holes(self) -> Reached:
        """The boxes less their last hulls: an invariant, if the hulls stop short of the start."""
        reached, latest = self._reached, self.hulls.latest
        boxes = np.flatnonzero(latest != NONE)
        hulls = self.hulls.ends.reshape(len(self.hulls.rounds), *reached.ends.shape[1:])
        return reached._replace(may_break=False, holes=Holes(boxes, hulls[latest[boxes]]))

    def extend(self, last_round: int, budget: Budget) -> None:
        system, counters = self._reached.system, self.hulls.counters
        for quota in system.quotas():
            counters[_WORK] = 0
            status = _pull_back(system.machine, self._incoming, self.hulls, last_round, quota)
            system.charge(budget, int(counters[_WORK]))
            if status == DONE:
                return
            if status == FULL:
                ends, boxes, rounds, earlier, later = (enlarged(t, "hulls") for t in self.hulls[:5])
                self.hulls = Hulls(ends, boxes, rounds, earlier, later, *self.hulls[5:])


@helper
def _preimage(machine: Machine, incoming: _Incoming, edge: int, hulls: Hulls, hull: int) -> bool:
    """Put the states that the edge takes into the hull in `machine.image`. False if none."""
    code, frame = machine.code, incoming.positions[edge]
    for variable in range(len(code.after)):
        at = 2 * (frame * len(code.kinds) + code.after[variable])
        copy(incoming.frames, at, machine.image, 2 * variable, 2)
    if not meets(hulls.ends, hull, machine.image):
        return False
    hulls.counters[_WORK] += 2 * machine.cost
    return take_preimage(machine, incoming.frames, frame, hulls.ends, hull)


@helper
def _add(hulls: Hulls, box: int, round_: int, states: Buffer) -> None:
    """Earlier rounds stay as they were, so a hull that grows in a new round is copied."""
    hull, size = hulls.latest[box], len(states)
    if hull == NONE or hulls.rounds[hull] < round_:
        before, hull = hull, hulls.counters[_COUNT]
        hulls.counters[_COUNT] += 1
        hulls.boxes[hull], hulls.rounds[hull], hulls.latest[box] = box, round_, hull
        hulls.earlier[hull], hulls.later[hull] = before, NONE
        if before == NONE:
            copy(states, 0, hulls.ends, hull * size, size)
        else:
            hulls.later[before] = hull
            copy(hulls.ends, before * size, hulls.ends, hull * size, size)
    for i in range(0, size, 2):
        hulls.ends[hull * size + i] = min(hulls.ends[hull * size + i], states[i])
        hulls.ends[hull * size + i + 1] = max(hulls.ends[hull * size + i + 1], states[i + 1])


@kernel(cost=lambda *arguments: arguments[-1])
def _pull_back(
    machine: Machine, incoming: _Incoming, hulls: Hulls, last_round: int, quota: int
) -> int:
    """Finish the rounds up to the last or, if it is NONE, the first that meets the start."""
    counters = hulls.counters
    while counters[_PULLED] < counters[_COUNT]:
        hull = counters[_PULLED]
        round_, target = hulls.rounds[hull] + 1, hulls.boxes[hull]
        last = counters[_FIRST_AT_START] if last_round == NONE else last_round
        if last != NONE and round_ > last:
            break
        first_edge, end = incoming.first_edges[target + 1], incoming.first_edges[target + 2]
        if counters[_COUNT] + end - first_edge > len(hulls.rounds):
            return FULL
        if counters[_WORK] > quota:
            return PAUSED
        counters[_WORK] += 1 + end - first_edge
        for edge in range(first_edge, end):
            if _preimage(machine, incoming, edge, hulls, hull):
                source = incoming.sources[edge]
                latest = hulls.latest[source]
                if latest == NONE or not holds(hulls.ends, latest, machine.image):
                    _add(hulls, source, round_, machine.image)
                is_first = source < incoming.starts and counters[_FIRST_AT_START] == NONE
                if is_first and meets(machine.image, 0, incoming.start):
                    counters[_FIRST_AT_START] = round_
        counters[_PULLED] += 1
    return DONE


@helper
def hull_within(hulls: Hulls, cursors: Buffer, box: int, steps: int) -> int:
    """The hull of a box's states which may break the claim in so many steps, or NONE.

    A box's cursor stays at the hull last used, since the next question is about one near it.
    """
    hull = cursors[box]
    if hull == NONE:
        return NONE
    while hulls.rounds[hull] > steps and hulls.earlier[hull] != NONE:
        hull = hulls.earlier[hull]
    while hulls.later[hull] != NONE and hulls.rounds[hulls.later[hull]] <= steps:
        hull = hulls.later[hull]
    cursors[box] = hull
    return int(hull if hulls.rounds[hull] <= steps else NONE)
