"""The subset construction (Rabin and Scott 1959), with empty moves, on sparse sets.

An entry of the table costs time in proportion to the sizes of its two subsets. A subset lists only
its states that accept or read a letter, in no order, and its hash is the XOR of theirs.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from oneann.automata.exploration import COUNT, NEXT_ENTRY, WORK, Exploration, FoundRows
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.automata.simulation import Simulation
from oneann.support.kernels import DONE, FULL, PAUSED, Buffer, grown, helper, kernel, mix
from oneann.support.limits import Limits
from oneann.support.slots import home, occupant, occupy, probe

_MEMBERS_A_SUBSET = 24
"""The mean size that subsets may have at the limit on states: 1 GB of members at the default."""
_FIRST_ROWS = 256
"""Enough for most patterns that are typed by hand."""
_WORK_AN_ENTRY = 4
"""Finding a subset in the hash table costs about as much as this many members."""

ACCEPTS, _READS = 1, 2
_UNMARKED = -2
"""No entry has this number: the start is entry −1."""


class SubsetGraph(NamedTuple):
    """The NFA, with one more state, the last, that has an empty move to each start."""

    first: Buffer
    """State s has the edges from `first[s]` up to `first[s + 1]`, sorted by letter."""
    letters: Buffer
    targets: Buffer
    roles: Buffer


class Dominance(NamedTuple):
    """A simulation, as the kernel reads it."""

    representatives: Buffer
    """For each state of the NFA, the one that is used of those that simulate each other."""
    positions: Buffer
    """Each state's row and column in `above`, or −1 if it is comparable with no other."""
    stride: int
    above: Buffer
    """`stride` bytes a row. Bit j of row i says that state j simulates state i, and is another."""


class _SubsetScratch(NamedTuple):
    marks: Buffer
    """The last entry of the table whose subset held each state."""
    stack: Buffer
    cursors: Buffer
    """Each state's place among its edges, kept from one letter to the next."""
    comparable: Buffer


def order_of(nfa: Nfa, simulation: Simulation) -> Dominance | None:
    """The order that prunes subsets, or None if no state simulates another."""
    states, above = simulation
    first: dict[int, int] = {}
    equals = [first.setdefault(row, i) for i, row in enumerate(above)]
    used = sum(1 << i for i in first.values())
    stride, dominant, dominated = len(states) // 8 + 1, 0, 0
    matrix = np.zeros((len(states), stride), np.uint8)
    for row, i in first.items():
        if others := row & used ^ 1 << i:
            dominant, dominated = dominant | others, dominated | 1 << i
            matrix[i] = np.frombuffer(others.to_bytes(stride, "little"), np.uint8)
    if not dominant and len(first) == len(states):
        return None
    bits = np.frombuffer((dominant | dominated).to_bytes(stride, "little"), np.uint8)
    comparable = np.flatnonzero(np.unpackbits(bits, bitorder="little"))
    representatives = np.arange(nfa.states + 1, dtype=np.int32)
    representatives[states] = [states[i] for i in equals]
    positions = np.full(nfa.states + 1, -1, np.int32)
    positions[np.array(states)[comparable]] = comparable
    return Dominance(representatives, positions, stride, matrix.ravel())


_NO_ORDER = Dominance(np.zeros(0, np.int32), np.zeros(0, np.int32), 0, np.zeros(0, np.uint8))


class SubsetConstruction:
    """Under an order, a subset keeps only the states that no other of its members simulates."""

    def __init__(self, nfa: Nfa, limits: Limits, order: Dominance = _NO_ORDER) -> None:
        self._alphabet, self._limits, self._order = nfa.alphabet, limits, order
        self._graph, size = graph_of(nfa, order), nfa.states + 1
        stack, cursors, comparable = np.zeros((3, size), np.int32)
        self._scratch = _SubsetScratch(
            np.full(size, _UNMARKED, np.int64), stack, cursors, comparable
        )
        self._pool = np.zeros(4 * size, np.int32)
        self.found = Exploration(len(nfa.alphabet), _FIRST_ROWS, limits, "the subset construction")

    @property
    def members(self) -> int:
        """The sizes of the subsets so far, added up."""
        return int(self.found.rows.keys[self.found.count])

    def advance(self) -> Dfa | None:
        """Do a slice of the work. The DFA, if that was the last."""
        if self.members > _MEMBERS_A_SUBSET * self._limits.room(len(self._alphabet)):
            cause = f"the subset construction passed {self.found.count:,} large subsets"
            raise self._limits.reached("max_states", cause)
        if self.members + len(self._scratch.marks) > len(self._pool):
            self._pool = grown(self._pool, 2 * len(self._pool))
        fill = partial(_subsets, self._graph, self._order, self._scratch, self._pool)
        if self.found.advance(fill):
            return Dfa.trusted(self._alphabet, *self.found.result())
        return None


def graph_of(nfa: Nfa, order: Dominance = _NO_ORDER) -> SubsetGraph:
    entry = np.array([(nfa.states, EMPTY_MOVE, start) for start in nfa.starts], np.int32)
    edges = np.concatenate([nfa.edges, entry.reshape(-1, 3)])
    sources, letters, targets = edges[np.lexsort((edges[:, 1], edges[:, 0]))].T.copy()
    reading = letters != EMPTY_MOVE
    if order.stride:
        targets[reading] = order.representatives[targets[reading]]
    roles = np.zeros(nfa.states + 1, np.uint8)
    roles[sources[reading]] = _READS
    roles[list(nfa.accepting)] |= ACCEPTS
    first = np.searchsorted(sources, np.arange(nfa.states + 2)).astype(np.int32)
    return SubsetGraph(first, letters, targets, roles)


@helper
def _hash(state: int) -> int:
    return mix(mix(state + 1))


@helper
def _prune(order: Dominance, scratch: _SubsetScratch, top: int) -> tuple[int, int]:
    """Take each state that another simulates off the stack. Its new height, and the work done."""
    _, positions, stride, above = order
    marks, stack, _, comparable = scratch
    count = kept = work = 0
    for at in range(top):
        if positions[stack[at]] >= 0:
            comparable[count] = positions[stack[at]]
            count += 1
    if count < 2:
        return top, 0
    for at in range(top):
        state, other = stack[at], count
        if positions[state] >= 0:
            row, other = positions[state] * stride, 0
            while other < count and not (
                above[row + (comparable[other] >> 3)] >> (comparable[other] & 7) & 1
            ):
                other += 1
            work += other
        if other < count:
            marks[state] = _UNMARKED
        else:
            stack[kept] = state
            kept += 1
    return kept, work


def _cost_of_subsets(
    graph: SubsetGraph,
    order: Dominance,
    scratch: _SubsetScratch,
    pool: Buffer,
    rows: FoundRows,
    quota: int,
) -> int:
    return quota // 2


@kernel(cost=_cost_of_subsets)
def _subsets(
    graph: SubsetGraph,
    order: Dominance,
    scratch: _SubsetScratch,
    pool: Buffer,
    rows: FoundRows,
    quota: int,
) -> int:
    """Fill the table entry by entry. Subset s is `pool[ends[s] : ends[s + 1]]`."""
    first, letters, targets, roles = graph
    marks, stack, cursors, _ = scratch
    width, space, counters, ends, table, final, slots = rows
    entry, count, work, status = counters[NEXT_ENTRY], counters[COUNT], 0, DONE
    while entry < count * width:
        if count == space or ends[count] + len(marks) > len(pool) or work > quota:
            status = PAUSED if work > quota else FULL
            break

        # Put the states that the letter leads to on the stack.
        top, work = 0, work + _WORK_AN_ENTRY
        if entry < 0:
            stack[0], top = len(marks) - 1, 1
        else:
            subset, letter = entry // width, entry % width
            work += ends[subset + 1] - ends[subset]
            for at in range(ends[subset], ends[subset + 1]):
                state = pool[at]
                edge = first[state] if letter == 0 else cursors[state]
                while edge < first[state + 1] and letters[edge] <= letter:
                    if letters[edge] == letter and marks[targets[edge]] != entry:
                        marks[targets[edge]] = entry
                        stack[top] = targets[edge]
                        top += 1
                    edge += 1
                cursors[state] = edge
            if order.stride and top > 1:
                top, compared = _prune(order, scratch, top)
                work += compared

        # Follow the empty moves, and write the new subset after the last one.
        end, total, accepts = ends[count], 0, False
        while top > 0:
            top -= 1
            work += 1
            state = stack[top]
            if roles[state]:
                pool[end] = state
                end += 1
                total ^= _hash(state)
                accepts |= roles[state] & ACCEPTS != 0
            edge = first[state]
            while edge < first[state + 1] and letters[edge] == EMPTY_MOVE:
                if marks[targets[edge]] != entry:
                    marks[targets[edge]] = entry
                    stack[top] = targets[edge]
                    top += 1
                edge += 1

        # A known subset is the same if it is as large, and all its members are marked.
        fingerprint = total >> 31
        slot = probe(slots, fingerprint, home(slots, fingerprint))
        known = occupant(slots, slot)
        while known >= 0:
            at = ends[known]
            if ends[known + 1] - at == end - ends[count]:
                while at < ends[known + 1] and marks[pool[at]] == entry:
                    at += 1
                if at == ends[known + 1]:
                    break
            slot = probe(slots, fingerprint, slot + 1)
            known = occupant(slots, slot)
        if known < 0:
            known, count = count, count + 1
            occupy(slots, slot, fingerprint, known)
            ends[count], final[known] = end, accepts
        if entry >= 0:
            table[entry] = known
        entry += 1
    counters[NEXT_ENTRY], counters[COUNT] = entry, count
    counters[WORK] += work
    return status
