"""The reachable states of a step program, as a table that is filled on demand, and its DFA."""

from math import prod

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.automata.minimize import minimize
from oneann.domains.finite.exact_batches import ExactSteps, WholeSteps, steps_of
from oneann.machines.programs.program import Program
from oneann.numbers.real import Real
from oneann.support.kernels import Array
from oneann.support.limits import Budget, Limits

CELLS_AT_ONCE = 1 << 17
"""States times letters: the arrays of one batch stay in the cache."""
STEPS_A_BATCH = 20
"""The Python around its arrays."""
_CELLS_A_STEP = 200
_SLOW_SHARE = 16
"""Values that are no multiples of one fraction seldom repeat, so get this part of the budget."""


def allowed_steps(steps: ExactSteps, limits: Limits) -> int:
    return (
        limits.max_steps if isinstance(steps, WholeSteps) else 1 + limits.max_steps // _SLOW_SHARE
    )


class StateGraph:
    """State 0 is the start. The arrays have room for more states than there are."""

    def __init__(self, steps: ExactSteps, budget: Budget) -> None:
        self.steps, self._budget, letters = steps, budget, len(steps.letters)
        starts = [x.start for x in steps.variables if isinstance(x.start, Real)]
        start = tuple(steps.number(i, value) for i, value in enumerate(starts))
        self._numbers = {start: 0}
        self.states = np.array([start], np.int64)
        self.targets = np.full((1, letters), -1, np.int32)
        """By state and letter. It is −1 until the state has been stepped."""
        self.bits = np.zeros((1, letters, len(steps.bits)), np.bool_)
        self.ever = np.zeros((len(steps.bits), letters), np.bool_)
        """By bit and letter, whether it is 1 in some state that has been stepped."""

    def __len__(self) -> int:
        return len(self._numbers)

    def fill(self, wanted: Array) -> None:
        """Step those of these states that have not been."""
        wanted, letters = np.unique(wanted[self.targets[wanted, 0] < 0]), len(self.steps.letters)
        if not len(wanted):
            return
        self._budget.spend(STEPS_A_BATCH + len(wanted) * letters // _CELLS_A_STEP)
        after, bits = self.steps.step(self.states[wanted], self._budget)
        targets = self._numbered(after, len(wanted) * letters)
        self.targets[wanted] = targets.reshape(-1, letters)
        for i, values in enumerate(bits):
            self.bits[wanted, :, i] = values
            self.ever[i] |= values.any(axis=0)

    def _numbered(self, columns: list[Array], count: int) -> Array:
        columns = [column.ravel() for column in columns]
        some, inverse = _distinct(columns, count)
        rows = np.array([column[some] for column in columns], np.int64).reshape(-1, len(some)).T
        known, numbers = len(self), self._numbers
        found = np.array([numbers.setdefault(x, len(numbers)) for x in map(tuple, rows.tolist())])
        self._budget.spend((len(self) - known) // 4)
        if len(self) > len(self.states):
            self._make_room()
        self.states[found] = rows
        numbered: Array = found[inverse]
        return numbered

    def _make_room(self) -> None:
        limits = self._budget.limits
        if len(self) > (room := limits.room(self.bits[0].size // 4 + len(self.steps.letters))):
            raise limits.reached("max_states", f"the source has over {room:,} states")
        more = (0, min(2 * len(self), room) - len(self.states))
        self.states = np.pad(self.states, [more, (0, 0)])
        self.targets = np.pad(self.targets, [more, (0, 0)], constant_values=-1)
        self.bits = np.pad(self.bits, [more, (0, 0), (0, 0)])


def _distinct(columns: list[Array], count: int) -> tuple[Array, Array]:
    """The position of one of each distinct row, and for each row, which of those it equals."""
    lows = [int(column.min()) for column in columns]
    spans = [int(column.max()) - low + 1 for column, low in zip(columns, lows, strict=True)]
    if prod(spans) > 8 * count:
        order = np.lexsort(columns)
        is_first = np.ones(count, np.bool_)
        is_first[1:] = np.any([np.diff(column[order]) for column in columns], axis=0)
        inverse = np.empty(count, np.int64)
        inverse[order] = is_first.cumsum() - 1
        return order[is_first], inverse
    codes = np.zeros(count, np.int64)  # a filter's states fill a small box, which needs no sorting
    for column, low, span in zip(columns, lows, spans, strict=True):
        codes = codes * span + (column - low)
    slots = np.full(prod(spans), -1)
    slots[codes] = np.arange(count)
    some = slots[taken := np.flatnonzero(slots >= 0)]
    slots[taken] = np.arange(len(taken))
    return some, slots[codes]


def dfa_by_listing(program: Program, alphabet: Alphabet, limits: Limits) -> Dfa | None:
    """The minimal DFA, over the system's own alphabet. None with a tanh. Raises LimitError."""
    assert program.output is not None, "a language has an output"
    if not (steps := steps_of(program, [program.output], every_level=True)):
        return None
    budget = Budget(limits, "listing the reachable states", allowed_steps(steps, limits))
    graph, done = StateGraph(steps, budget), 0
    while done < len(graph):
        end = min(len(graph), done + 1 + CELLS_AT_ONCE // len(alphabet))
        graph.fill(np.arange(done, end))
        done = end
    # A state of the DFA is one of the program, and the output of the step into it.
    pairs = 2 * graph.targets[:done] + graph.bits[:done, :, 0]
    is_reached = np.zeros(2 * done, np.bool_)
    is_reached[pairs] = is_reached[start := int(program.accepts_empty)] = True
    reached, numbers = np.flatnonzero(is_reached), is_reached.cumsum(dtype=np.int32) - 1
    table = numbers[pairs[reached // 2]]
    dfa = minimize(Dfa.trusted(alphabet, table, reached % 2 == 1, int(numbers[start])))
    limits.check_states(len(dfa))
    return dfa
