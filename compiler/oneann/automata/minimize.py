"""Merging states that have equal futures."""

import numpy as np

from oneann.automata.reachable import trimmed
from oneann.automata.signatures import deepened
from oneann.languages.dfa import Dfa
from oneann.support.kernels import DONE, PAUSED, SLICE, Array, Buffer, kernel
from oneann.support.progress import report

_WORTH_HASHING = 4096
_ROUNDS = 6


def minimize(dfa: Dfa) -> Dfa:
    """The canonical minimal DFA: complete, and numbered breadth-first in alphabet order."""
    dfa = trimmed(dfa)
    merged = classes(dfa.transitions, dfa.is_final)
    if merged is None:
        return dfa
    members = representatives(merged)
    table = merged[dfa.transitions[members]]
    return trimmed(Dfa.trusted(dfa.alphabet, table, dfa.is_final[members], int(merged[0])))


def representatives(classes_: Array) -> Array:
    members = np.empty(int(classes_.max()) + 1, np.int32)
    members[classes_[::-1]] = np.arange(len(classes_) - 1, -1, -1, dtype=np.int32)
    return members


def classes(table: Array, labels: Array, hashed: bool = False) -> Array | None:
    """Each state's class in the coarsest stable partition that respects the labels.

    None if all states differ. Unless the labels are `hashed` already, signatures split what they
    can while that pays. Hopcroft's algorithm (1971) finishes, in O(k n log n) for k letters.
    """
    size = len(table)
    keys = labels = labels.astype(np.int64)
    label_bits = int(labels.max()).bit_length()
    distinct, signatures = int(labels.max()) + 1, labels.copy()
    while not hashed and size > _WORTH_HASHING and 2 * distinct <= size:
        signatures = deepened(table, signatures, _ROUNDS)
        keys = signatures >> label_bits << label_bits | labels
        before, distinct = distinct, len(_run_starts(np.sort(keys)))
        if distinct == size:
            return None
        if distinct < 4 * before:
            break
    del signatures, labels
    elements = np.argsort(keys).astype(np.int32)
    starts = _run_starts(keys[elements])
    del keys
    return _hopcroft(table, elements, starts)


def _run_starts(ordered: Array) -> Array:
    return np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))


def _hopcroft(table: Array, elements: Array, starts: Array) -> Array | None:
    size, width = table.shape
    count = len(starts)
    blocks = np.zeros((size, 3), np.int32)
    blocks[:count, 0] = blocks[:count, 1] = starts
    blocks[:count, 2] = np.append(starts[1:], size)
    states = np.empty((size, 2), np.int32)
    states[elements, 0] = np.repeat(np.arange(count, dtype=np.int32), np.diff(starts, append=size))
    states[elements, 1] = np.arange(size, dtype=np.int32)
    first, sources = np.zeros(table.size + 2, np.int32), np.empty(table.size, np.int32)
    _invert(table.ravel(), width, states.ravel(), blocks.ravel(), first, sources)
    waiting, found, touched = np.empty((3, size), np.int32)
    waiting[:count] = np.arange(count)
    counters = np.array([count, count], np.int64)
    buffers = elements, states.ravel(), blocks.ravel(), first, sources, waiting, found, touched
    while _split(width, counters, *buffers) != DONE:
        report("minimising", int(counters[0]))
    return None if counters[0] == size else states[:, 0].copy()


@kernel(cost=lambda table, *_: len(table) // 2)
def _invert(
    table: Buffer, width: int, states: Buffer, blocks: Buffer, first: Buffer, sources: Buffer
) -> None:
    """List the sources of each target and letter. A state alone in its block needs no marking."""
    for filling in range(2):
        for state in range(len(states) // 2):
            block = 3 * states[2 * state]
            if blocks[block + 2] - blocks[block] > 1:
                for letter in range(width):
                    at = table[state * width + letter] * width + letter + 2 - filling
                    if filling:
                        sources[first[at]] = state
                    first[at] += 1
        if not filling:
            for at in range(1, len(first)):
                first[at] += first[at - 1]


@kernel(cost=lambda width, _, elements, *__: 3 * min(width * len(elements), SLICE))
def _split(
    width: int,
    counters: Buffer,
    elements: Buffer,
    states: Buffer,
    blocks: Buffer,
    first: Buffer,
    sources: Buffer,
    waiting: Buffer,
    found: Buffer,
    touched: Buffer,
) -> int:
    """`states` holds each block and position; `blocks` each start, end of the marked, and end."""
    count, pending, work = counters[0], counters[1], 0
    while pending > 0 and count < len(elements) and work < 8 * SLICE:
        pending -= 1
        splitter = 3 * waiting[pending]
        for letter in range(width):
            found_count = touched_count = 0
            for position in range(blocks[splitter], blocks[splitter + 2]):
                at = elements[position] * width + letter
                for edge in range(first[at], first[at + 1]):
                    found[found_count] = sources[edge]
                    found_count += 1
            work += 1 + found_count
            for i in range(found_count):
                state = found[i]
                block, position = 3 * states[2 * state], states[2 * state + 1]
                marked = blocks[block + 1]
                if marked == blocks[block]:
                    touched[touched_count] = block
                    touched_count += 1
                other = elements[marked]
                elements[position], elements[marked] = other, state
                states[2 * other + 1], states[2 * state + 1] = position, marked
                blocks[block + 1] = marked + 1
            for i in range(touched_count):
                block = touched[i]
                start, marked, end = blocks[block], blocks[block + 1], blocks[block + 2]
                blocks[block + 1] = start
                if marked == end:
                    continue
                if marked - start <= end - marked:
                    blocks[block] = blocks[block + 1] = end = marked
                else:
                    blocks[block + 2] = start = marked
                blocks[3 * count] = blocks[3 * count + 1] = start
                blocks[3 * count + 2] = end
                for position in range(start, end):
                    states[2 * elements[position]] = count
                waiting[pending] = count
                pending += 1
                count += 1
    counters[0], counters[1] = count, pending
    return PAUSED if pending > 0 and count < len(elements) else DONE
