"""One time limit for several searches that run when they are first asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from oneann.support.errors import LimitError
from oneann.support.progress import time_limit

_LEAST_SHARE = 0.05
"""Of the time limit. A search gets this even after others have used it all, so that a slow
answer does not take the quick ones with it."""


@dataclass
class Clock:
    timeout: float | None
    spent: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """End the block with a LimitError once the blocks together have taken too long."""
        if self.timeout is None:
            yield
            return
        started, left = monotonic(), max(self.timeout - self.spent, self.timeout * _LEAST_SHARE)
        try:
            with time_limit(left):
                yield
        except LimitError as error:
            if "timeout" not in error.limits:
                raise
            raise LimitError("the time ran out", {"timeout": self.timeout}) from None
        finally:
            self.spent += monotonic() - started
