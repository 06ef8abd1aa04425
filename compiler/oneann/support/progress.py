"""Long work says how far it is. That feeds a progress display, and lets a time limit stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import monotonic

from oneann.support.errors import LimitError

Listener = Callable[[str, int], None]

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


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """End the block with a LimitError once the time is up, unless an outer block ends sooner."""
    if seconds is None or monotonic() + seconds >= _deadline.get():
        yield
        return
    token = _deadline.set(monotonic() + seconds)
    try:
        yield
    except _OutOfTimeError as activity:
        raise LimitError(f"the time ran out during {activity}", {"timeout": seconds}) from None
    finally:
        _deadline.reset(token)


@contextmanager
def watching(listener: Listener) -> Iterator[None]:
    """Call `listener(activity, count)` now and then during the work inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
