"""Hopcroft's algorithm (1971), in O(k n log n) for n states and k letters.

A block splits when a letter takes only some of its states into a *splitter*, which is a block too.
The smaller half gets a new number and becomes a splitter, so a state is in O(log n) splitters.
"""

from typing import NamedTuple

import numpy as np

from oneann.support.kernels import SLICE, Array, Buffer, helper, kernel
from oneann.support.progress import report

# The fields of a block, and those of a state, lie side by side and so share a cache line.
_START, _UNMARKED, _END, _BLOCK_SIZE = range(4)
_BLOCK, _POSITION, _STATE_SIZE = range(3)


class _Partition(NamedTuple):
    elements: Array
    """The states, block by block. The marked ones come first in their block."""
    blocks: Array
    """Positions in `elements`: the block's start, its first unmarked state, and its end."""
    states: Array
    """The state's block, and its position in `elements`."""


class _Inverse(NamedTuple):
    first: Array
    """By target and letter, where their sources start."""
    sources: Array


class _Lists(NamedTuple):
    splitters: Array
    preimage: Array
    touched: Array
    """The blocks that have a marked state."""


def hopcroft(table: Array, labels: Array) -> Array:
    """For each state, one state of its class in the coarsest stable partition within the labels.

    The labels are natural numbers of at most `label_room` bits.
    """
    size, width = table.shape
    partition, count = _by_label(labels)
    inverse = _Inverse(np.zeros(table.size + 2, np.int32), np.empty(table.size, np.int32))
    _invert(table.ravel(), width, partition, inverse)
    lists, waiting = _Lists(*np.empty((3, size), np.int32)), count
    lists.splitters[:count] = np.arange(count)
    while waiting and count < size:
        report("minimising", count)
        count, waiting = _refine(width, partition, inverse, lists, count, waiting)
    leaders = partition.elements[partition.blocks[_START : _BLOCK_SIZE * count : _BLOCK_SIZE]]
    return leaders.take(partition.states[_BLOCK::_STATE_SIZE])


def label_room(size: int) -> int:
    """The bits that a label may have, with so many states.

    A label and a state share a key, since sorting keys is three times as quick as `argsort`.
    """
    return 63 - size.bit_length()


def _by_label(labels: Array) -> tuple[_Partition, int]:
    size, bits = len(labels), 63 - label_room(len(labels))
    keys = np.left_shift(labels, bits, dtype=np.int64)
    keys |= np.arange(size, dtype=np.int32)
    keys.sort()
    elements = keys.astype(np.int32) & (1 << bits) - 1
    starts = run_starts(np.right_shift(keys, bits, out=keys))
    count, ends = len(starts), np.append(starts[1:], size)
    blocks = np.zeros((size, _BLOCK_SIZE), np.int32)
    blocks[:count, _START] = blocks[:count, _UNMARKED] = starts
    blocks[:count, _END] = ends
    states = np.empty((size, _STATE_SIZE), np.int32)
    states[elements, _BLOCK] = np.repeat(np.arange(count, dtype=np.int32), ends - starts)
    states[elements, _POSITION] = np.arange(size, dtype=np.int32)
    return _Partition(elements, blocks.ravel(), states.ravel()), count


def run_starts(values: Array) -> Array:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))


@helper
def _is_alone(partition: _Partition, state: int) -> bool:
    at = _BLOCK_SIZE * partition.states[_STATE_SIZE * state + _BLOCK]
    return bool(partition.blocks[at + _END] - partition.blocks[at + _START] == 1)


@kernel(cost=lambda table, *_: len(table) // 2)
def _invert(table: Buffer, width: int, partition: _Partition, inverse: _Inverse) -> None:
    """A counting sort of the edges. It leaves out sources whose blocks cannot split."""
    first, sources = inverse
    for state in range(len(partition.elements)):
        if not _is_alone(partition, state):
            for letter in range(width):
                first[table[state * width + letter] * width + letter + 2] += 1
    for at in range(1, len(first)):
        first[at] += first[at - 1]
    for state in range(len(partition.elements)):
        if not _is_alone(partition, state):
            for letter in range(width):
                at = table[state * width + letter] * width + letter + 1
                sources[first[at]] = state
                first[at] += 1


@helper
def _mark(partition: _Partition, state: int) -> bool:
    """Swap a state to the front of its block. True if it is the first there."""
    elements, blocks, states = partition
    at = _BLOCK_SIZE * states[_STATE_SIZE * state + _BLOCK]
    position, front = states[_STATE_SIZE * state + _POSITION], blocks[at + _UNMARKED]
    other = elements[front]
    elements[position], elements[front] = other, state
    states[_STATE_SIZE * other + _POSITION] = position
    states[_STATE_SIZE * state + _POSITION] = front
    blocks[at + _UNMARKED] = front + 1
    return bool(front == blocks[at + _START])


@helper
def _split(partition: _Partition, block: int, new: int) -> bool:
    """Unmark a block. Unless all of it was marked, its smaller part becomes the block `new`."""
    elements, blocks, states = partition
    at = _BLOCK_SIZE * block
    start, middle, end = blocks[at + _START], blocks[at + _UNMARKED], blocks[at + _END]
    blocks[at + _UNMARKED] = start
    if middle == end:
        return False
    if middle - start <= end - middle:
        blocks[at + _START] = blocks[at + _UNMARKED] = end = middle
    else:
        blocks[at + _END] = start = middle
    at = _BLOCK_SIZE * new
    blocks[at + _START] = blocks[at + _UNMARKED] = start
    blocks[at + _END] = end
    for position in range(start, end):
        states[_STATE_SIZE * elements[position] + _BLOCK] = new
    return True


@kernel(cost=lambda width, partition, *_: 3 * min(width * len(partition.elements), SLICE))
def _refine(
    width: int, partition: _Partition, inverse: _Inverse, lists: _Lists, count: int, waiting: int
) -> tuple[int, int]:
    """Use splitters for a slice. Return the numbers of blocks and of splitters that wait."""
    elements, blocks, states = partition
    work = 0
    while waiting > 0 and count < len(elements) and work < SLICE:
        waiting -= 1
        splitter = _BLOCK_SIZE * lists.splitters[waiting]
        for letter in range(width):
            found = touched = 0
            for position in range(blocks[splitter + _START], blocks[splitter + _END]):
                at = elements[position] * width + letter
                for edge in range(inverse.first[at], inverse.first[at + 1]):
                    lists.preimage[found] = inverse.sources[edge]
                    found += 1
            work += 1 + found
            for i in range(found):
                state = lists.preimage[i]
                if _mark(partition, state):
                    lists.touched[touched] = states[_STATE_SIZE * state + _BLOCK]
                    touched += 1
            for i in range(touched):
                if _split(partition, lists.touched[i], count):
                    lists.splitters[waiting] = count
                    waiting += 1
                    count += 1
    return count, waiting
