"""The subset construction, with empty moves, on sparse sets."""

import numpy as np

from oneann.languages.dfa import Dfa
from oneann.languages.nfa import EMPTY_MOVE, Nfa
from oneann.support.kernels import DONE, FULL, PAUSED, SLICE, Buffer, grown, kernel, mix
from oneann.support.limits import Limits
from oneann.support.progress import report
from oneann.support.slots import NUMBER_MASK, capacity, home, more_slots, new_slots

_MEMBERS_A_SUBSET = 24
_FIRST_QUOTA = 1024
_ACCEPTS, _READS = 1, 2


def determinize(nfa: Nfa, limits: Limits) -> Dfa:
    """A subset lists only its states that accept or read a letter."""
    width, size = len(nfa.alphabet), nfa.states + 1
    room = limits.room(width)
    entry = [(nfa.states, EMPTY_MOVE, start) for start in nfa.starts]
    edges = np.concatenate([nfa.edges, np.array(entry, np.int32).reshape(-1, 3)])
    sources, letters, targets = edges[np.lexsort((edges[:, 1], edges[:, 0]))].T.copy()
    first = np.searchsorted(sources, np.arange(size + 1)).astype(np.int32)
    roles = np.zeros(size, np.uint8)
    roles[sources[letters != EMPTY_MOVE]] = _READS
    roles[list(nfa.accepting)] |= _ACCEPTS
    marks, (stack, cursors) = np.full(size, -2, np.int64), np.zeros((2, size), np.int32)
    rows, counters = min(room, 256), np.array([-1, 0], np.int64)
    pool, ends = np.zeros(4 * size, np.int32), np.zeros(rows + 1, np.int64)
    table, final, slots = (
        np.zeros(rows * width, np.int32),
        np.zeros(rows, np.bool_),
        new_slots(rows),
    )
    quota = _FIRST_QUOTA
    while True:
        space = min(len(final), capacity(slots))
        given = width, first, letters, targets, roles, marks, stack, cursors
        status = _subsets(*given, counters, space, quota, pool, ends, table, final, slots)
        count = int(counters[1])
        if status == DONE:
            return Dfa.trusted(nfa.alphabet, table[: count * width], final[:count])
        report("determinising", count)
        quota = min(2 * quota, 32 * SLICE) if status == PAUSED else quota
        if count >= room or ends[count] > _MEMBERS_A_SUBSET * room:
            raise limits.reached("max_states", f"the subset construction passed {count:,} subsets")
        if count == len(final):
            rows = min(room, 4 * rows)
            ends, table, final = (
                grown(ends, rows + 1),
                grown(table, rows * width),
                grown(final, rows),
            )
        if count == capacity(slots):
            slots = more_slots(slots)
        if ends[count] + size > len(pool):
            pool = grown(pool, 2 * len(pool))


@kernel(cost=lambda *arguments: arguments[10] // 2)
def _subsets(
    width: int,
    first: Buffer,
    letters: Buffer,
    targets: Buffer,
    roles: Buffer,
    marks: Buffer,
    stack: Buffer,
    cursors: Buffer,
    counters: Buffer,
    space: int,
    quota: int,
    pool: Buffer,
    ends: Buffer,
    table: Buffer,
    final: Buffer,
    slots: Buffer,
) -> int:
    """Fill the table entry by entry. Entry −1 stands for the closure of the last NFA state.

    A state's edges are sorted by letter, and `cursors` keeps the place in them between letters.
    """
    entry, count, work = counters[0], counters[1], 0
    while entry < count * width:
        if count == space or ends[count] + len(marks) > len(pool) or work > quota:
            counters[0], counters[1] = entry, count
            return PAUSED if work > quota else FULL
        top, work = 0, work + 4
        if entry < 0:
            stack[0], top = len(marks) - 1, 1
        else:
            subset, letter = entry // width, entry % width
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
        end, total, accepts = ends[count], 0, False
        while top > 0:
            top -= 1
            work += 1
            state = stack[top]
            if roles[state]:
                pool[end] = state
                end += 1
                total ^= mix(mix(state + 1))
                accepts |= roles[state] & _ACCEPTS != 0
            edge = first[state]
            while edge < first[state + 1] and letters[edge] == EMPTY_MOVE:
                if marks[targets[edge]] != entry:
                    marks[targets[edge]] = entry
                    stack[top] = targets[edge]
                    top += 1
                edge += 1
        fingerprint, found = total >> 31, -1
        slot = home(slots, fingerprint)
        while slots[slot] != 0 and found < 0:
            other = (slots[slot] & NUMBER_MASK) - 1
            if (
                slots[slot] >> 31 == fingerprint
                and ends[other + 1] - ends[other] == end - ends[count]
            ):
                found = other
                for at in range(ends[other], ends[other + 1]):
                    if marks[pool[at]] != entry:
                        found = -1
            slot = (slot + 1) & (len(slots) - 1)
        if found < 0:
            found = count
            count += 1
            slots[slot], ends[count], final[found] = fingerprint << 31 | count, end, accepts
        if entry >= 0:
            table[entry] = found
        entry += 1
    counters[0], counters[1] = entry, count
    return DONE
