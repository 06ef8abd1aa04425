"""Counterexamples between two automata that each have a register."""

from collections import Counter, defaultdict
from heapq import heappop, heappush
from itertools import product

from oneann.automata.product import Connective
from oneann.languages.acceptor import State
from oneann.machines.register import RegisterAutomaton
from oneann.middle.grid import Grid, members
from oneann.numbers.real import ONE, Real
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering
from oneann.verification.findings import Cleared, Finding

_SAMPLES = 200
_RATIOS = 2

_Box = tuple[tuple[int, int], ...]
"""A control state and a cell, for each automaton."""


def likely_ratios(first: RegisterAutomaton, second: RegisterAutomaton) -> list[Real]:
    """Guesses at λ in y₂ = λ·y₁ + μ, from short words that reach the same two control states."""
    if first.slope != second.slope:
        return []
    runs = Numbering((first.initial_state(), second.initial_state()))
    latest: dict[tuple[int, int], tuple[Real, Real]] = {}
    votes: Counter[Real] = Counter()
    for a, b in runs:
        before = latest.get((a[0], b[0]))
        if before and before[0] != a[1] and before[1] != b[1]:
            votes[(b[1] - before[1]) / (a[1] - before[0])] += 1
        latest[a[0], b[0]] = a[1], b[1]
        for letter in first.alphabet if len(runs) < _SAMPLES else ():
            runs((first.next_state(a, letter), second.next_state(b, letter)))
    return list(dict.fromkeys([*(ratio for ratio, _ in votes.most_common(_RATIOS)), ONE]))


def search_boxes(
    automata: tuple[RegisterAutomaton, RegisterAutomaton],
    differ: Connective,
    resolution: int,
    budget: Budget,
    cleared: Cleared,
) -> Finding:
    """Lay a grid on both registers. No path of boxes to a disagreement is a proof. Otherwise the
    length of such paths is a lower bound that guides an exact search (A*)."""
    grids = [Grid(automaton, resolution, budget) for automaton in automata]
    alphabet = automata[0].alphabet
    distance = _distances(grids, len(alphabet), differ, budget)
    queue: list[tuple[int, tuple[int, ...], list[State] | None]] = []

    def push(word: tuple[int, ...], states: list[State]) -> None:
        box = tuple((s[0], grid.cell_of(s[1])) for grid, s in zip(grids, states, strict=True))
        if word and differ(states[0][2], states[1][2]):
            heappush(queue, (len(word), word, None))
        elif box in distance:
            heappush(queue, (len(word) + distance[box], word, states))

    push((), [automaton.initial_state() for automaton in automata])
    seen = set()
    while queue:
        bound, word, states = heappop(queue)
        if states is None:
            return Finding(list(word), "by a guided search")
        cleared.raise_to(bound - 1)
        if (key := (states[0][:2], states[1][:2])) not in seen:
            seen.add(key)
            budget.spend(len(alphabet) * (6 + len(word) // 64), states[0][1].bits)
            for i, letter in enumerate(alphabet):
                push(
                    (*word, i),
                    [a.next_state(s, letter) for a, s in zip(automata, states, strict=True)],
                )
    return Finding(None, "no reachable pair of analog values leads to a counterexample")


def _distances(
    grids: list[Grid], letters: int, differ: Connective, budget: Budget
) -> dict[_Box, int]:
    boxes: Numbering[_Box] = Numbering(((0, 0), (0, 0)))
    sources: dict[_Box, list[_Box]] = defaultdict(list)
    distance: dict[_Box, int] = {}
    for box in boxes:
        for letter in range(letters):
            # A cell lies within one guard.
            [(left, cells)], [(right, others)] = (
                grid.moves(state, letter, 1 << cell)
                for grid, (state, cell) in zip(grids, box, strict=True)
            )
            if differ(left.output, right.output):
                distance[box] = 1
            for cell, other in product(members(cells), members(others)):
                budget.spend()
                boxes(target := ((left.target, cell), (right.target, other)))
                sources[target].append(box)
    queue = list(distance)
    for box in queue:
        for source in sources[box]:
            if source not in distance:
                distance[source] = distance[box] + 1
                queue.append(source)
    return distance
