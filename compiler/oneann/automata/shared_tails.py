"""The subset construction for few subsets that are large, as those of `.*0{20000}` are.

A subset is a list of states, the deepest first. Equal lists are stored once, and every tail of a
list is a subset too. The row of a subset is the row of its tail, with the moves of its first state
inserted. On keywords, the tail is the failure link of Aho and Corasick (1975), and a row takes
O(k) for k letters however large its subset is.

A list holds the states that its last letter led to. Empty moves are followed when its row is made.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from oneann.automata.exploration import COUNT, NEXT_ENTRY, WORK, Exploration, FoundRows
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.automata.reachable import trimmed
from oneann.automata.subsets import ACCEPTS, SubsetGraph, graph_of
from oneann.support.kernels import DONE, FULL, PAUSED, Buffer, helper, kernel
from oneann.support.limits import Limits
from oneann.support.slots import NUMBER_MASK, occupant, occupy, slot_of_key

_WORK_A_LIST, _ENTRIES_A_WORK = 4, 16
"""What a new list costs, and the copying of its row, in visits to a state or an edge."""

_EMPTY, _START = 0, 1
"""The numbers of two lists. The start holds just the graph's last state."""
_NO_ROOM = -1


class _TailScratch(NamedTuple):
    ranks: Buffer
    """Each state's place, from 1, in a breadth-first search by letters."""
    marks: Buffer
    """The last list whose empty moves led to each state."""
    stack: Buffer
    edges: Buffer


def by_shared_tails(nfa: Nfa, limits: Limits, most_work: int) -> Dfa | None:
    """The subset construction's DFA, or None if its work passes `most_work`."""
    graph = graph_of(nfa)
    ranks, marks, stack, queue = np.zeros((4, nfa.states + 1), np.int32)
    scratch = _TailScratch(ranks, marks, stack, np.empty(len(graph.targets), np.int32))
    _rank(graph, scratch, queue)
    lists = Exploration(len(nfa.alphabet), 2 + nfa.states, limits, "the subset construction")
    while not lists.advance(partial(_fill_rows, graph, scratch)):
        if lists.work > most_work:
            return None
        marks.fill(_EMPTY)  # the last row may be begun again
    return trimmed(Dfa.trusted(nfa.alphabet, *lists.result(), start=_START))


@helper
def _list_edges(
    graph: SubsetGraph, scratch: _TailScratch, state: int, mark: int
) -> tuple[int, int, bool]:
    """List the edges with letters that leave a state, or unmarked ones that empty moves lead to.

    Returns the numbers of those edges and of those states, and whether one of them accepts.
    """
    _, marks, stack, edges = scratch
    stack[0], marks[state] = state, mark
    found, done, top, accepts = 0, 0, 1, False
    while done < top:
        state, done = stack[done], done + 1
        accepts |= graph.roles[state] & ACCEPTS != 0
        for edge in range(graph.first[state], graph.first[state + 1]):
            target = graph.targets[edge]
            if graph.letters[edge] != EMPTY_MOVE:
                edges[found] = edge
                found += 1
            elif marks[target] != mark:
                stack[top], marks[target] = target, mark
                top += 1
    return found, done, accepts


@kernel(cost=lambda graph, *_: 2 * len(graph.targets))
def _rank(graph: SubsetGraph, scratch: _TailScratch, queue: Buffer) -> None:
    queue[0], scratch.ranks[len(queue) - 1] = len(queue) - 1, 1
    head, count = 0, 1
    while head < count:
        found, _, _ = _list_edges(graph, scratch, queue[head], -1)  # no list has this mark
        for i in range(found):
            target = graph.targets[scratch.edges[i]]
            if scratch.ranks[target] == 0:
                queue[count], scratch.ranks[target] = target, count + 1
                count += 1
        head += 1


@helper
def _joined(rows: FoundRows, state: int, tail: int) -> int:
    """The list of a state before a tail, or _NO_ROOM. It is made if it is new."""
    key, slots, count = state << 31 | tail, rows.slots, rows.counters[COUNT]
    slot, fingerprint = slot_of_key(slots, rows.keys, key)
    if occupant(slots, slot) >= 0:
        return occupant(slots, slot)
    if count == rows.space:
        return _NO_ROOM
    occupy(slots, slot, fingerprint, count)
    rows.keys[count], rows.counters[COUNT] = key, count + 1
    rows.counters[WORK] += _WORK_A_LIST + rows.width // _ENTRIES_A_WORK
    return int(count)


@helper
def _inserted(rows: FoundRows, scratch: _TailScratch, state: int, subset: int) -> int:
    """The list with this state too. Its part below the state is shared."""
    ranks, _, stack, _ = scratch
    rest, above = subset, 0
    while rest != _EMPTY and ranks[rows.keys[rest] >> 31] > ranks[state]:
        stack[above], rest = rows.keys[rest] >> 31, rows.keys[rest] & NUMBER_MASK
        above += 1
    rows.counters[WORK] += 1 + above
    if rest != _EMPTY and rows.keys[rest] >> 31 == state:
        return subset
    stack[above] = state
    while above >= 0 and rest != _NO_ROOM:
        rest, above = _joined(rows, stack[above], rest), above - 1
    return rest


@kernel(cost=lambda graph, scratch, rows, quota: quota)
def _fill_rows(graph: SubsetGraph, scratch: _TailScratch, rows: FoundRows, quota: int) -> int:
    """Make the rows of the lists in their order, in which a tail comes before its list."""
    width, _, counters, keys, table, final, _ = rows
    if counters[COUNT] == 0:
        counters[COUNT], counters[NEXT_ENTRY] = _START + 1, _START * width
        keys[_START] = (len(scratch.ranks) - 1) << 31 | _EMPTY
    pause = counters[WORK] + quota
    while counters[NEXT_ENTRY] < counters[COUNT] * width:
        if counters[WORK] > pause:
            return PAUSED
        row = counters[NEXT_ENTRY]
        subset = row // width
        state, tail = keys[subset] >> 31, keys[subset] & NUMBER_MASK
        found, visited, accepts = _list_edges(graph, scratch, state, subset)
        final[subset] = accepts | final[tail]
        for letter in range(width):
            table[row + letter] = table[tail * width + letter]
        for i in range(found):
            if counters[WORK] > pause:  # one row can take long too
                return PAUSED
            edge = scratch.edges[i]
            entry = row + graph.letters[edge]
            table[entry] = _inserted(rows, scratch, graph.targets[edge], table[entry])
            if table[entry] == _NO_ROOM:
                return FULL
        counters[WORK] += visited
        counters[NEXT_ENTRY] += width
    return DONE
