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
from dataclasses import dataclass
from typing import Generic, TypeVar

from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits

Answer = TypeVar("Answer")

_FIRST_EFFORT = 120
"""Steps for a first turn: about what the smallest search costs, with its Python."""

_log = logging.getLogger("oneann")
_switched_off: ContextVar[frozenset[str]] = ContextVar("switched off", default=frozenset())


class Turns(Budget):
    """The budget of one strategy."""

    effort = _FIRST_EFFORT
    """The steps that this turn should take: about as many as all its earlier ones."""


@dataclass(frozen=True)
class Strategy(Generic[Answer]):
    name: str
    search: Callable[[Turns], Iterator[Answer | None]]
    """It yields None to end a turn. It gives up by ending, or by a LimitError that says why."""
    share: float = 1
    """Its part of the work, against a strategy that may spend all of `max_steps`."""
    wait: int = 0
    """Its clock at the start. A strategy that is slow to get ready lets the quick ones go first."""


@dataclass
class _Running(Generic[Answer]):
    strategy: Strategy[Answer]
    clock: float
    turns: Turns
    search: Iterator[Answer | None]


def first_answer(strategies: Iterable[Strategy[Answer]], limits: Limits, activity: str) -> Answer:
    """Of equal clocks the first goes first. Raises a LimitError with the causes of them all."""
    running, obstacles = [], []
    for each in strategies:
        if each.name not in _switched_off.get():
            turns = Turns(limits, activity, 1 + int(limits.max_steps * each.share))
            running.append(_Running(each, each.wait, turns, each.search(turns)))
    while running:
        now = min(running, key=lambda each: each.clock)
        strategy, turns = now.strategy, now.turns
        turns.effort = max(_FIRST_EFFORT, int(now.clock * strategy.share))
        try:
            if (answer := next(now.search)) is not None:
                _log.info("%s: settled it in %d steps", strategy.name, turns.spent)
                return answer
        except (StopIteration, LimitError) as end:
            running.remove(now)
            obstacles += [end] if isinstance(end, LimitError) else []
            _log.info("%s: gave up after %d steps. %s", strategy.name, turns.spent, end)
        else:
            _log.info("%s: nothing yet after %d steps", strategy.name, turns.spent)
        worked = strategy.wait + turns.spent / strategy.share
        now.clock = max(worked, 2 * now.clock, _FIRST_EFFORT)
    raise LimitError(". Also, ".join(dict.fromkeys(map(str, obstacles))) or "no method applies")


@contextmanager
def without(*names: str) -> Iterator[None]:
    """Switch strategies off, to see what they earn."""
    token = _switched_off.set(frozenset(names))
    try:
        yield
    finally:
        _switched_off.reset(token)
