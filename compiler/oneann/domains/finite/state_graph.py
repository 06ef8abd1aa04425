"""The reachable states of a step program, as a table that is filled on demand, and its DFA."""

from collections.abc import Iterator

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
_CELLS_A_STEP, _LOOK_UPS_A_STEP = 200, 8
_SLOTS_A_STATE = 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2^64 over the golden ratio, which spreads neighbouring numbers evenly."""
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
        self.states = np.array([(*start, 0)], np.int64)
        """With a last column of 0, so that a program with no variable has a row too."""
        self._numbers = {self.states.tobytes(): 0}
        self._guesses = np.zeros(_SLOTS_A_STATE, np.int32)
        """By hash, the last state that had it. It spares nearly every look-up in `_numbers`."""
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
        after, bits = self.steps.step(self.states[wanted, :-1], self._budget)
        targets = self._numbered(after, len(wanted) * letters)
        self.targets[wanted] = targets.reshape(-1, letters)
        for i, values in enumerate(bits):
            self.bits[wanted, :, i] = values
            self.ever[i] |= values.any(axis=0)

    def batches(self) -> Iterator[Array]:
        """Step all the reachable states, and give them, a batch at a time."""
        done, at_once = 0, 1 + CELLS_AT_ONCE // len(self.steps.letters)
        while done < len(self):
            self.fill(batch := np.arange(done, min(len(self), done + at_once)))
            done += len(batch)
            yield batch

    def _numbered(self, columns: list[Array], count: int) -> Array:
        columns = [column.ravel() for column in columns]
        hashes = np.zeros(count, np.uint64)
        for column in columns:
            hashes = (hashes + column.astype(np.uint64)) * _GOLDEN
        slots = (hashes >> np.uint64(32)).astype(np.int64) % len(self._guesses)
        found: Array = self._guesses[slots]
        is_wrong = np.zeros(count, np.bool_)
        for i, column in enumerate(columns):
            is_wrong |= self.states[found, i] != column
        wrong = np.flatnonzero(is_wrong)
        self._budget.spend(len(wrong) // _LOOK_UPS_A_STEP)
        rows = np.column_stack([*(column[wrong] for column in columns), 0 * wrong])
        keys, numbers = rows.view(f"V{self.states[0].nbytes}").ravel().tolist(), self._numbers
        found[wrong] = [numbers.setdefault(key, len(numbers)) for key in keys]
        self._guesses[slots[wrong]] = found[wrong]
        if len(self) > len(self.states):
            self._make_room()
        self.states[found[wrong]] = rows
        return found

    def _make_room(self) -> None:
        limits = self._budget.limits
        if len(self) > (room := limits.room(self.bits[0].size // 4 + len(self.steps.letters))):
            cause = f"the source has over {room:,} states of {len(self.steps.letters):,} letters"
            raise limits.reached("max_states", cause)
        more = (0, min(2 * len(self), room) - len(self.states))
        self.states = np.pad(self.states, [more, (0, 0)])
        self.targets = np.pad(self.targets, [more, (0, 0)], constant_values=-1)
        self.bits = np.pad(self.bits, [more, (0, 0), (0, 0)])
        self._guesses = np.zeros(_SLOTS_A_STATE * len(self.states), np.int32)


def dfa_by_listing(
    program: Program, alphabet: Alphabet, limits: Limits
) -> tuple[Dfa, StateGraph] | None:
    """The minimal DFA over the system's own alphabet, and the states that gave it. None with a
    tanh. Raises LimitError."""
    assert program.output is not None, "a language has an output"
    if not (steps := steps_of(program, [program.output], every_level=True)):
        return None
    budget = Budget(limits, "listing the reachable states", allowed_steps(steps, limits))
    graph = StateGraph(steps, budget)
    done = sum(map(len, graph.batches()))
    # A state of the DFA is one of the program, and the output of the step into it.
    pairs = 2 * graph.targets[:done] + graph.bits[:done, :, 0]
    is_reached = np.zeros(2 * done, np.bool_)
    is_reached[pairs] = is_reached[start := int(program.accepts_empty)] = True
    reached, numbers = np.flatnonzero(is_reached), is_reached.cumsum(dtype=np.int32) - 1
    table = numbers[pairs[reached // 2]]
    dfa = minimize(Dfa.trusted(alphabet, table, reached % 2 == 1, int(numbers[start])))
    limits.check_states(len(dfa))
    return dfa, graph
