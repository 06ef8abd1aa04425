"""Sharing points out among processes, on this machine or on others."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, contextmanager
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from oneann.support.errors import InputError, LimitError, quoted
from oneann.sweeps.axes import Point
from oneann.sweeps.results import Answer
from oneann.sweeps.worker import PointBatch, answer_batch, own_worker, release

MAX_JOBS = 1_024

_LARGEST_BATCH = 256
"""Enough of the quickest points, which take about a millisecond, to hide the cost of a task."""
_ASSUMED_JOBS = 64
"""An executor does not say how many tasks it runs at once."""
_WAKE_SECONDS = 0.2
"""While it waits for tasks, the sweep wakes this often, so that progress is shown."""
_CONNECT_SECONDS = 2, 30
"""The least and the most that a Dask scheduler is given to answer. The most is Dask's default."""


class Pool(NamedTuple):
    executor: Executor
    jobs: int

    def answers(
        self, question: bytes, points: Sequence[Point], seconds: float
    ) -> Generator[dict[Point, Answer], None, None]:
        """Some of the answers at a time, in any order, and none if there is nothing new."""
        waiting = deque(points)
        running: dict[Future[list[Answer]], list[Point]] = {}
        try:
            while waiting or running:
                # One task waits behind each that runs. They shrink, so that all end together.
                while waiting and len(running) < 2 * self.jobs:
                    size = min(1 + len(waiting) // (4 * self.jobs), _LARGEST_BATCH)
                    sent = [waiting.popleft() for _ in range(size)]
                    with _failing_as_a_whole():
                        batch = PointBatch(question, sent, seconds)
                        task = self.executor.submit(partial(answer_batch, sender=release()), batch)
                    running[task] = sent
                done, _ = wait(running, _WAKE_SECONDS, FIRST_COMPLETED)
                if not done and isinstance(self.executor, _Cluster):
                    with _failing_as_a_whole():
                        self.executor.check_workers()
                for task in done:
                    with _failing_as_a_whole():
                        sent, found = running.pop(task), task.result()
                    waiting.extendleft(reversed(sent[len(found) :]))
                    yield dict(zip(sent, found, strict=False))
                yield {}
        finally:
            for task in running:
                task.cancel()


@contextmanager
def _failing_as_a_whole() -> Iterator[None]:
    """No point can make a task fail, so this is the executor's failure and not a row."""
    try:
        yield
    except (InputError, LimitError):
        raise
    except CancelledError:
        raise LimitError("the sweep's tasks were cancelled, as when a scheduler stops") from None
    except Exception as error:
        raise LimitError(
            f"the sweep's workers failed: {str(error) or repr(error)}. Each needs the same "
            f"release of oneann, {release()}"
        ) from error


@contextmanager
def pool(executor: Executor | None, jobs: int | None) -> Iterator[Pool]:
    """With no executor, one process for each job, and by default one job for each core."""
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= MAX_JOBS):
        raise InputError(f"jobs must be a whole number from 1 to {MAX_JOBS:,}")
    if executor is not None:
        yield Pool(executor, jobs or _ASSUMED_JOBS)
        return
    jobs = jobs or _cores()
    # The workers are closed first, so that the threads need not wait for their points.
    with ExitStack() as threads, ExitStack() as workers:

        def adopt() -> None:
            workers.callback(own_worker().close)

        yield Pool(threads.enter_context(ThreadPoolExecutor(jobs, initializer=adopt)), jobs)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Cluster(Executor):
    """A Dask client's executor. Left to itself, it would wait for ever for a worker."""

    def __init__(self, client: Any, patience: float) -> None:
        self._client, self._patience = client, patience
        self._executor: Executor = client.get_executor(pure=False)
        self._idle_since: float | None = None

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        self._idle_since = None
        return self._executor.submit(fn, *args, **kwargs)

    def check_workers(self) -> None:
        self._idle_since = None if self._client.nthreads() else self._idle_since or monotonic()
        if self._idle_since and monotonic() - self._idle_since > self._patience:
            raise LimitError(
                "the Dask scheduler has no workers: start one, or to wait longer raise --timeout "
                f"(now {self._patience:g} seconds)"
            )


@contextmanager
def dask_cluster(address: str, patience: float) -> Iterator[Executor]:
    """It waits that many seconds for a worker. Dask itself reruns the tasks of one that is lost."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs the dask extra: pip install ".[dask]" in a clone'
        ) from None
    try:
        least, most = _CONNECT_SECONDS
        client = Client(address, timeout=min(max(least, patience), most), set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"no Dask scheduler answers at {quoted(address)}: {error}") from None
    with client:
        yield _Cluster(client, patience)
