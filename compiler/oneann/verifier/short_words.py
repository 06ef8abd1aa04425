"""Short words, depth first in fixed point.

This needs no float and no boxes, so it copes with numbers of any size.
"""

from collections.abc import Iterator, Sequence
from itertools import count, islice, product
from math import inf

from oneann.machines.claims.monitor import ALWAYS, BROKEN, Edges
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.fixed_point import fixed_point_of
from oneann.machines.programs.operations.rules import Ends
from oneann.machines.programs.program import Input, Letter, Range
from oneann.numbers.real import Real
from oneann.support.limits import Budget
from oneann.verifier.findings import Finding, Known

_MOST_LETTERS = 256
"""With more, the budget would not cover the words of two letters."""
_NODES_A_STEP = 5


def by_short_words(question: Question, known: Known, budget: Budget) -> Iterator[None]:
    """One length a turn. What it shows goes to `known`."""
    program, monitor = question.program, question.monitor
    budget.spend((len(program.nodes) + 4 * len(monitor.targets)) // _NODES_A_STEP)
    edges = monitor.edges()
    distances = _distances(edges)
    if 0 not in distances:
        return
    known.clear(distances[0] - 1)
    letters = list(islice(product(*map(_choices, program.inputs)), _MOST_LETTERS + 1))
    is_complete = len(letters) <= _MOST_LETTERS and not any(
        isinstance(values, Range) for _, values, *_ in (*program.inputs, *program.variables)
    )
    for length in count(known.cleared + 1):
        if known.best_length <= length or (known.best and not is_complete):
            return
        for run in _candidates(question, edges, distances, letters, length, budget):
            if question.is_broken_by(run):
                known.offer(Finding(run, "by running short words"))
                yield None
                return
            budget.spend((length + 2) * len(program.nodes))
        if is_complete:
            known.clear(length)
        yield None


def _choices(each: Input) -> Sequence[int | Real]:
    """The extremes first."""
    last = len(each.domain) - 1
    return each.domain if isinstance(each.domain, Range) else [0, last, *range(1, last)][: last + 1]


def _distances(edges: Edges) -> dict[int, int]:
    """The fewest steps from each state to the break, whatever the conditions say."""
    sources: dict[int, list[int]] = {}
    for source, own in enumerate(edges):
        for _, target in own:
            sources.setdefault(target, []).append(source)
    found, waiting = {BROKEN: 0}, [BROKEN]
    for target in waiting:
        for source in sources.get(target, ()):
            if source not in found:
                found[source] = found[target] + 1
                waiting.append(source)
    return found


def _candidates(
    question: Question,
    edges: Edges,
    distances: dict[int, int],
    letters: list[Letter],
    length: int,
    budget: Budget,
) -> Iterator[Run]:
    """Each word that may break the claim. A bit that the fixed point cannot settle may be 1."""
    program, fixed = question.program, fixed_point_of(question.program)
    cost = 1 + len(program.nodes) // _NODES_A_STEP
    start: list[Ends] | None = list(map(fixed.ends, Run([]).start(program)))
    word: list[Letter] = []
    stack = [(start, {0}, iter(letters), 0)]
    while stack:
        before, states, untried, bits = stack[-1]
        if (letter := next(untried, None)) is None:
            stack.pop()
            continue
        budget.spend(cost + len(states), bits)
        word[len(stack) - 1 :] = [letter]
        found = None if before is None else fixed.step(before, letter)
        following = {
            target
            for state in states
            for condition, target in edges[state]
            if distances.get(target, inf) <= length - len(word)
            and (condition == ALWAYS or found is None or found[condition][1])
        }
        if following and len(word) == length:
            yield Run(word.copy())
        elif following := following - {BROKEN}:
            after = found and [found[variable.after] for variable in program.variables]
            bits = max(
                [(abs(low) | abs(high)).bit_length() for low, high in after or ()], default=0
            )
            stack.append((after, following, iter(letters), bits))
