"""The first shortest word that a register automaton accepts, with no DFA on the way.

The values of y from which an output of 1 is n letters away are a union of intervals at each
control state. They are pulled back exactly, one letter a round and only where they are new,
inside a set that is known to hold all reachable values. If they stop growing before they hold
the start, nothing is accepted.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.claim_forms import lowered_question
from oneann.middle.lowering import RangeSearch
from oneann.middle.register_grid import RegisterGrid
from oneann.numbers.intervals import Interval, overlapping, point, union
from oneann.numbers.real import ZERO, Real
from oneann.support.limits import Budget, Limits
from oneann.verifier.findings import ACTIVITY, NEVER_REACHED, Finding, Known, Safe

RESOLUTION = 64
"""Cells of the grid that prunes a pull-back. It affects only the speed."""

_Layer = dict[int, list[Interval]]


def by_pulling_back(question: Question, known: Known, limits: Limits) -> Finding | None:
    """For a claim in one real variable. It is exact, so it settles ties that no box can."""
    ranges = RangeSearch()
    if known.best or not (lowered := lowered_question(question, limits, ranges)):
        return None
    finding = first_accepted(lowered.automaton, RESOLUTION, Budget(limits, ACTIVITY), known)
    if finding.run is None:
        return finding._replace(ranges=ranges.found)
    letters = every_letter(question.program)
    run = Run([letters[position] for position in finding.run.word])
    if not question.is_broken_by(run):
        raise AssertionError(f"a false counterexample was found {finding.method}")
    return finding._replace(run=run)


def first_accepted(
    automaton: RegisterAutomaton, resolution: int, budget: Budget, known: Known
) -> Finding:
    """The empty word is not tried."""
    grid = RegisterGrid(automaton, resolution, budget)
    unvisited = list(map(grid.intervals, grid.reachable()))
    candidates: Iterable[tuple[int, Interval]] = (
        (state, piece.guard) for state, _, piece in automaton.pieces() if piece.output
    )
    layers: list[_Layer] = []
    while layer := _claimed(candidates, unvisited, budget):
        layers.append(layer)
        if _holds(layer, 0, ZERO):
            return Finding(Run.of_word(_descend(automaton, layers)), "by pulling back intervals")
        known.clear(len(layers))
        candidates = _pulled_back(automaton, layer)
    return Finding(None, NEVER_REACHED, Safe(automaton, unvisited))


def _pulled_back(automaton: RegisterAutomaton, layer: _Layer) -> Iterator[tuple[int, Interval]]:
    for target, intervals in layer.items():
        for state, _, piece in automaton.incoming[target]:
            for interval in intervals:
                yield state, piece.pull_back(interval)


def _claimed(
    candidates: Iterable[tuple[int, Interval]], unvisited: list[list[Interval]], budget: Budget
) -> _Layer:
    """The parts of the candidates that are still unvisited, which they then cease to be."""
    layer: _Layer = defaultdict(list)
    for state, interval in candidates:
        budget.spend(2, max(interval.lower.point.bits, interval.upper.point.bits) // 8)
        free = unvisited[state]
        if not interval.is_empty and (met := overlapping(free, interval)):
            layer[state] += (free[i].meet(interval) for i in met)
            ends = (
                Interval(free[met[0]].lower, interval.lower),
                Interval(interval.upper, free[met[-1]].upper),
            )
            free[met.start : met.stop] = (end for end in ends if not end.is_empty)
    return {state: union(intervals) for state, intervals in layer.items()}


def _holds(layer: _Layer, state: int, value: Real) -> bool:
    return bool(overlapping(layer.get(state, []), point(value)))


def _descend(automaton: RegisterAutomaton, layers: list[_Layer]) -> list[int]:
    """From the start, take the first letter that leads into the next layer in."""
    word, state = [], automaton.initial_state()
    for layer in [*layers[-2::-1], None]:
        following = (automaton.next_state(state, letter) for letter in automaton.alphabet)
        letter, state = next(
            (i, after)
            for i, after in enumerate(following)
            if (after.accepted if layer is None else _holds(layer, after.control, after.value))
        )
        word.append(letter)
    return word
