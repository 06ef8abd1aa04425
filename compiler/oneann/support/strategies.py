"""The scheduler: incomplete searches take turns until one has an answer.

Each strategy has a clock, which is the steps that it has spent over its share, and the one whose
clock is lowest goes next. So a question costs a small multiple of what the best strategy for it
needs. Every turn moves a clock on, so a strategy with nothing to do yet starves no other. No real
clock takes part, and the same question always gets the same answer.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits

Answer = TypeVar("Answer")

_FIRST_EFFORT = 120
"""Steps for a first turn: about what the smallest search costs, with its Python."""
_GROWTH = 4
"""A search that starts afresh gets so many times the steps, and so wastes a third of them."""

_log = logging.getLogger("oneann")
_switched_off: ContextVar[frozenset[str]] = ContextVar("switched off", default=frozenset())


class Turns(Budget):
    """The budget of one strategy."""

    effort = _FIRST_EFFORT
    """The steps that this turn should take: about as many as all its earlier ones."""
    before = 0
    """The steps that its earlier turns took."""

    @property
    def is_over(self) -> bool:
        """Whether this turn has had its effort."""
        return self.spent - self.before >= self.effort

    @property
    def is_last(self) -> bool:
        """Whether its turns have grown to its whole budget, so that a later one adds nothing."""
        return self.effort >= self.steps


@dataclass(frozen=True)
class Strategy(Generic[Answer]):
    name: str
    search: Callable[[Turns], Iterator[Answer | None]]
    """It yields None to end a turn. It gives up by ending, or by a LimitError that says why."""
    share: float = 1
    """Its part of the work, against a strategy that may spend all of `max_steps`."""
    wait: int = 0
    """Its clock at the start. A strategy that is slow to get ready lets the quick ones go first."""


def after_rounds(rounds: int) -> int:
    """The wait that gives the others so many turns first, where none of them counts its steps."""
    return _FIRST_EFFORT << (rounds - 1)


def once(attempt: Callable[[], Answer | None]) -> Callable[[Turns], Iterator[Answer | None]]:
    """A search of one turn."""
    return lambda _: iter([attempt()])


def afresh(
    attempt: Callable[[Limits], Answer | None], part: float
) -> Callable[[Turns], Iterator[Answer | None]]:
    """A search that cannot be resumed. While a limit stops it, it starts again with more steps,
    up to this part of `max_steps`."""

    def search(turns: Turns) -> Iterator[Answer | None]:
        steps, most = 0, 1 + int(turns.limits.max_steps * part)
        while True:
            steps = min(max(turns.effort, _GROWTH * steps), most)
            try:
                answer = attempt(replace(turns.limits, max_steps=steps))
            except LimitError as error:
                if not error.limits:
                    raise
                if steps == most:
                    break
                turns.spend(steps)
                yield None
            else:
                yield answer
                return
        raise turns.limits.reached("max_steps", f"{turns.activity} did not end")

    return search


class _Running(Generic[Answer]):
    def __init__(self, strategy: Strategy[Answer], limits: Limits, activity: str) -> None:
        self.strategy, self.clock = strategy, strategy.wait
        self.turns = Turns(limits, activity, 1 + int(limits.max_steps * strategy.share))
        self._search: Iterator[Answer | None] | None = None

    def take_a_turn(self) -> Answer | None:
        """Raises StopIteration or LimitError if the strategy gives up."""
        strategy, turns = self.strategy, self.turns
        turns.effort = max(_FIRST_EFFORT, int(min(self.clock, 2**62) * strategy.share))
        turns.before = turns.spent
        self._search = self._search or strategy.search(turns)
        answer = next(self._search)
        worked = strategy.wait + int(turns.spent / strategy.share)
        self.clock = max(worked, 2 * self.clock, _FIRST_EFFORT)
        return answer


def first_answer(strategies: Iterable[Strategy[Answer]], limits: Limits, activity: str) -> Answer:
    """The first answer that any of them gives. Raises a LimitError that says what was in the way.

    Of equal clocks the first goes first. A strategy that does not wait has its first turn before
    the next is drawn, so a generator may build the later ones on what the earlier ones found.
    """
    running: list[_Running[Answer]] = []
    obstacles: list[LimitError] = []

    def in_turn() -> Iterator[_Running[Answer]]:
        for strategy in strategies:
            if strategy.name not in _switched_off.get():
                running.append(_Running(strategy, limits, activity))
                if not strategy.wait:
                    yield running[-1]
        while running:
            yield min(running, key=lambda each: each.clock)

    for now in in_turn():
        name, turns = now.strategy.name, now.turns
        try:
            if (answer := now.take_a_turn()) is not None:
                _log.info("%s: settled it in %d steps", name, turns.spent)
                return answer
        except StopIteration:
            running.remove(now)
            _log.info("%s: ended after %d steps", name, turns.spent)
        except LimitError as error:
            running.remove(now)
            obstacles.append(LimitError(error.cause, error.limits))  # a traceback holds its tables
            _log.info("%s: gave up after %d steps: %s", name, turns.spent, error.cause)
        else:
            _log.info("%s: nothing yet after %d steps", name, turns.spent)
    raise limits.in_the_way(obstacles)


@contextmanager
def without(*names: str) -> Iterator[None]:
    """Switch strategies off, to see what they earn."""
    token = _switched_off.set(frozenset(names))
    try:
        yield
    finally:
        _switched_off.reset(token)
