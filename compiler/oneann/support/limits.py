"""`Limits` bounds the searches. The constants bound what is read or drawn, as limits.md says.

A limit that concerns one module alone stands in that module.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from oneann.support.errors import InputError, LimitError
from oneann.support.progress import report

MAX_FILE_BYTES = 256 * 2**20
MAX_NESTING = 100
MAX_NUMBER_BITS = 65_536
MAX_FIELD_DEGREE = 64
MAX_NEURONS = 200_000
MAX_WEIGHTS = 5_000_000
MAX_LETTERS = 50_000
MAX_PATTERN_SIZE = 200_000
MAX_COMBINED_CONDITIONS = 12
MAX_MONITOR_EDGES = 1_000_000
MAX_TRACE_LETTERS = 10_000
MAX_TRACE_VALUES = 5_000_000
MAX_DRAWN_NODES = 150
MAX_DRAWN_EDGES = 500
MAX_DRAWN_LETTERS = 2_000
MAX_LAYOUT_SECONDS = 20

COUNTED_LIMITS = ("max_states", "max_control_states", "max_steps")

_TRANSITIONS_A_STATE = 16
"""A table may have this many entries for each allowed state: 640 MB at the default limit."""


@dataclass(frozen=True)
class Limits:
    """How far a search may go before it answers "unknown"."""

    max_states: int = 5_000_000
    """States of a DFA. The work on the way may hold twice as many cuts or subsets."""
    max_control_states: int = 500_000
    """Reachable states of the binary neurons, and of products of automata with a register."""
    max_steps: int = 1_000_000
    """Steps of a search that runs on unbounded numbers. A long number counts as several."""
    timeout: float | None = None
    """Seconds for one whole question. Without it, an answer does not depend on the machine."""

    def __post_init__(self) -> None:
        for name in COUNTED_LIMITS:
            value = getattr(self, name)
            if not isinstance(value, int) or isinstance(value, bool) or value < 1:
                raise InputError(f"{name} must be a positive whole number")
        if self.timeout is not None and not (
            isinstance(self.timeout, int | float) and self.timeout > 0
        ):
            raise InputError("timeout must be a positive number of seconds")

    def within(self, other: "Limits") -> "Limits":
        """The lesser of each count, for a part of the work."""
        return Limits(*(min(getattr(self, name), getattr(other, name)) for name in COUNTED_LIMITS))

    @property
    def unhurried(self) -> "Limits":
        """These limits with no bound on steps, for checking our own evidence: that always ends."""
        return replace(self, max_steps=2**62)

    def reached(self, name: str, cause: str) -> LimitError:
        return LimitError(cause, {name: getattr(self, name)})

    def in_the_way(self, obstacles: Iterable[LimitError]) -> LimitError:
        """One error for several searches, which may each have had only a part of these limits.

        Causes that no limit can lift come first. Nearly every search that fails runs out of
        steps, so that is mentioned only if there is no such cause.
        """
        errors = sorted(obstacles, key=lambda error: bool(error.limits))
        idle = {"max_steps"} if errors and not errors[0].limits else set()
        errors = [error for error in errors if not error.limits or error.limits.keys() - idle]
        causes = dict.fromkeys(error.cause for error in errors)
        names = {name for error in errors for name in error.limits} - idle
        return LimitError(
            ", and ".join(causes) or "no method applies",
            {name: now for name, now in vars(self).items() if name in names and now},
        )

    def room(self, letters: int) -> int:
        """The rows that a table may have before it is minimised. Wide tables get fewer."""
        rows = 2 * self.max_states * _TRANSITIONS_A_STATE // max(letters, _TRANSITIONS_A_STATE)
        return min(rows + 4096, 2**30 // max(letters, 2))

    def check_states(self, count: int) -> None:
        if count > self.max_states:
            raise self.reached("max_states", f"the minimal DFA has {count:,} states")

    def check_control_states(self, count: int, letters: int) -> None:
        if count > self.max_control_states or count * letters > 8 * self.max_control_states + 4096:
            cause = f"{count:,} control states of {letters:,} letters, and more to come"
            raise self.reached("max_control_states", cause)


DEFAULT_LIMITS = Limits()

_STEPS_A_REPORT = 4096
"""Some ten milliseconds."""


class Budget:
    """Counts the steps of one exact search against `Limits.max_steps`."""

    def __init__(self, limits: Limits, activity: str, steps: int | None = None) -> None:
        self.limits = limits
        self.steps = limits.max_steps if steps is None else steps
        self.activity = activity
        self.spent = 0

    def spend(self, steps: int = 1, bits: int = 0) -> None:
        before = self.spent
        self.spent += steps * (1 + bits // 512)  # arithmetic on 512 bits takes about a call's time
        if self.spent > self.steps:
            raise self.limits.reached("max_steps", f"{self.activity} did not end")
        if before // _STEPS_A_REPORT != self.spent // _STEPS_A_REPORT:
            report(self.activity, self.spent)

    @property
    def left(self) -> int:
        return self.steps - self.spent

    def share(self, steps: int) -> "_Share":
        """A budget for one attempt. A limit that it meets ends the block, and nothing more."""
        return _Share(self, Budget(self.limits, self.activity, max(1, min(steps, self.left))))


class _Share(NamedTuple):
    whole: Budget
    part: Budget

    def __enter__(self) -> Budget:
        return self.part

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if error and not isinstance(error, LimitError):
            return False
        report(self.whole.activity, self.whole.spent + self.part.spent)
        self.whole.spend(self.part.spent)
        return True
