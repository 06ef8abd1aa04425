"""Long work says how far it is. That feeds a progress display, and lets a time limit stop it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from math import inf
from time import monotonic

from oneann.support.errors import LimitError

Listener = Callable[[str, int], None]

_LEAST_SHARE = 0.05
"""Of a clock's time. A block gets this even after others have used it all, so that a slow answer
does not take the quick ones with it."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_deadline: ContextVar[float] = ContextVar("deadline", default=inf)


class _OutOfTimeError(Exception):
    """No LimitError, because a search that meets one of those only makes way for the next."""


def report(activity: str, count: int) -> None:
    """Every long loop calls this many times a second."""
    if monotonic() > _deadline.get():
        raise _OutOfTimeError(activity)
    if listener := _listener.get():
        listener(activity, count)


@dataclass
class Clock:
    """One time limit for several blocks. It stands still between them."""

    timeout: float | None
    spent: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """End the block with a LimitError once the time is up, unless an outer one ends sooner."""
        started, whole, outer = monotonic(), self.timeout or inf, _deadline.get()
        deadline = started + max(whole - self.spent, whole * _LEAST_SHARE)
        token = _deadline.set(min(deadline, outer))
        try:
            yield
        except _OutOfTimeError as activity:
            if outer <= deadline:
                raise
            raise LimitError(f"the time ran out during {activity}", {"timeout": whole}) from None
        finally:
            _deadline.reset(token)
            self.spent += monotonic() - started


def time_limit(seconds: float | None) -> AbstractContextManager[None]:
    """A clock for one block."""
    return Clock(seconds).running()


@contextmanager
def watching(listener: Listener) -> Iterator[None]:
    """Call `listener(activity, count)` now and then during the work inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
