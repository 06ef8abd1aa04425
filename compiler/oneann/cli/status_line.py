"""A status line on a terminal, for work that takes more than a moment."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from oneann.support.progress import watching

_QUIET_SECONDS = 0.5
"""A quicker command shows no status line, and so never loads the library that draws one."""


@contextmanager
def status_line() -> Iterator[None]:
    started = time.monotonic()
    status: list[Any] = []

    def show(activity: str, count: int) -> None:
        if not status and time.monotonic() - started > _QUIET_SECONDS:
            from rich.console import Console

            status.append(stack.enter_context(Console(stderr=True).status(activity)))
        if status:
            status[0].update(f"{activity}: {count:,}")

    with ExitStack() as stack:
        if sys.stderr is not None and sys.stderr.isatty():
            stack.enter_context(watching(show))
        yield
