"""A child process that answers points, so that a hang or a crash costs one row and no more.

Whatever runs a batch, be it a thread here or a Dask worker elsewhere, only hands it to its own
child and waits. Pickles go over the child's pipes: a `PointBatch` one way; then None once the
question is loaded, an `Answer` for each point, and None at the end.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from time import monotonic, sleep
from typing import Any, NamedTuple

from oneann.support.errors import InputError, LimitError, printable
from oneann.support.verbosity import logging_to_stderr
from oneann.sweeps.axes import Point
from oneann.sweeps.results import Answer

Ask = Callable[[Point], Answer]

_SLICE_SECONDS = 0.5
"""After this a batch returns what it has, so that rows are saved soon and slow ones are shared."""
_LONGEST_REASON = 700
"""So that the CSV of the largest grid stays small enough to be read again."""
_WATCH_SECONDS = 0.2
"""A child looks this often whether its parent is still there."""
_SCRIPT = "from oneann.sweeps.worker import serve; serve()"


class PointBatch(NamedTuple):
    """Every release has these fields, for a Dask worker that cannot unpickle its task dies."""

    question: bytes
    """A pickled `Ask`."""
    points: Sequence[Point]
    seconds: float
    """A process that spends this long on one point is taken to hang, and is ended."""


class Worker:
    """The parent's end. The child starts when it is first needed, and again after it has died."""

    def __init__(self) -> None:
        self._process: Any = None
        self._lock = threading.Lock()
        self._is_closed = False

    def answers(self, batch: PointBatch) -> list[Answer]:
        """For the first of the points, and as many more as there is time for."""
        if not (self._send(batch) or self._send(batch)):  # it may have died while it was idle
            raise LimitError("a process of the sweep could not be started")
        found, since = [], monotonic()
        try:
            while answer := pickle.load(self._process.stdout):
                found.append(answer)
                since = monotonic()
        except (EOFError, pickle.UnpicklingError):
            code = self._end()
            # The child's clock starts a moment before ours.
            if monotonic() - since > 0.9 * batch.seconds:
                cause = f"it hung, and was ended after {batch.seconds:g} seconds"
                return [*found, Answer("unknown", cause)]
            ending = f"signal {-code}" if code < 0 else f"exit code {code}"
            return [*found, Answer("error", f"its process crashed, with {ending}")]
        except BaseException:  # or the next batch would get this one's answers
            self._end()
            raise
        return found

    def close(self) -> None:
        """Ends the work at once, from any thread."""
        with self._lock:
            self._is_closed = True
            if self._process:
                self._process.kill()

    def _send(self, batch: PointBatch) -> bool:
        with self._lock:
            if self._is_closed:
                return False
            self._process = self._process or self._start()
        try:
            pickle.dump(batch, self._process.stdin)
            self._process.stdin.flush()
            pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end()
            return False
        return True

    def _start(self) -> "subprocess.Popen[bytes]":
        # Unlike multiprocessing, this neither forks threads nor runs the user's script again.
        process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", "-c", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                "OPENBLAS_NUM_THREADS": "1",
                **os.environ,
                "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            },
            process_group=0,  # Ctrl-C is for the parent, and must not look like a crash
        )
        self._finalize = weakref.finalize(self, _end_process, process)
        return process

    def _end(self) -> int:
        with self._lock:
            self._process = None
            return self._finalize() or 0


def _end_process(process: "subprocess.Popen[bytes]") -> int:
    with suppress(OSError), process:  # which closes the pipes
        process.kill()
    return process.wait()


_threads = threading.local()


def own_worker() -> Worker:
    """This thread's worker. Its child ends when the thread does."""
    if not hasattr(_threads, "worker"):
        _threads.worker = Worker()
    worker: Worker = _threads.worker
    return worker


@cache
def release() -> str:
    from importlib.metadata import version  # slow to import, and a child needs none

    return version("oneann")


def answer_batch(batch: PointBatch, sender: str) -> list[Answer]:
    """The task that an executor runs. Two releases may read one source differently."""
    if sender != release():
        raise InputError(
            f"a worker has oneann {release()}, and this is {sender}: install one release on all"
        )
    return own_worker().answers(batch)


def _end_with(parent: int) -> None:
    """A parent that is killed ends no child, and a point may take hours."""
    while os.getppid() == parent:
        sleep(_WATCH_SECONDS)
    os._exit(1)


def serve() -> None:
    """The child's end. It ends when the parent has gone."""
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)  # FLINT prints there before it aborts
    loaded = lru_cache(maxsize=1)(pickle.loads)

    def reply(answer: Answer | None) -> None:
        replies.write(pickle.dumps(answer))
        replies.flush()

    with suppress(EOFError, BrokenPipeError), replies:
        while batch := pickle.load(sys.stdin.buffer):
            ask = loaded(batch.question)
            reply(None)
            started = monotonic()
            for point in batch.points:
                # This timer works even while compiled code blocks the interpreter.
                faulthandler.dump_traceback_later(batch.seconds, exit=True, file=nowhere)
                reply(_guarded(ask, point))
                if monotonic() - started > _SLICE_SECONDS:
                    break
            faulthandler.cancel_dump_traceback_later()
            reply(None)


def logged(ask: Ask, point: Point) -> Answer:
    """The answer, with the log of its searches on stderr, which a child shares with its parent."""
    with logging_to_stderr(f"at {', '.join(point)}: "):
        return ask(point)


def _guarded(ask: Ask, point: Point) -> Answer:
    try:
        answer = ask(point)
    except InputError as error:
        answer = Answer("error", str(error))
    except LimitError as error:
        answer = Answer("unknown", str(error))
    except MemoryError:
        answer = Answer("unknown", "out of memory; allow the process more, or lower --max-states")
    except Exception as error:
        answer = Answer("error", f"internal error: {error!r}; please report it")
    reason = printable(answer.reason.partition("\n")[0])
    if len(reason) > _LONGEST_REASON:
        reason = reason[:_LONGEST_REASON] + "…"
    return answer._replace(reason=reason)
