"""The entry point: every outcome becomes an exit code, and at most one message."""

import errno
import gc
import json
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from typing import Any

import click

from oneann.cli.exit_codes import (
    BAD_INPUT,
    INTERNAL,
    INTERRUPTED,
    PIPE_CLOSED,
    SIGNALLED,
    UNDECIDED,
)
from oneann.cli.group import dispatch, oneann
from oneann.support.errors import NO_ROOM_ON_DISK, InputError, LimitError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""More than the imports make. With Python's 700, searching them for cycles takes a twentieth of a
small job."""


class _Terminated(BaseException):
    """SIGTERM or SIGHUP, raised like Ctrl-C so that drafts and child processes are cleaned up."""

    def __init__(self, number: int) -> None:
        self.number = number


def as_process() -> int:
    """`main`, for a process that runs one command and ends."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    code = main()
    gc.freeze()  # or Python takes every module apart at exit, which is a seventh of a small job
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused, and slow to start
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _signals_raised(), _plain_warnings():
            return dispatch(arguments)
    except KeyboardInterrupt:
        code, message = INTERRUPTED, "interrupted"
    except _Terminated as ending:
        code, message = SIGNALLED + ending.number, "terminated"
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except InputError as error:
        code, message = BAD_INPUT, str(error)
    except LimitError as error:
        code, message = UNDECIDED, str(error)
    except MemoryError:
        code, message = UNDECIDED, _out_of_memory(arguments)
    except Exception as error:
        code, message = _unexpected(error)
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)
    try:
        print(
            json.dumps({"error": message}) + "\n" if "--json" in arguments else "",
            end="",
            flush=True,
        )
    except OSError:
        _discard_output()
    return code


@contextmanager
def _signals_raised() -> Iterator[None]:
    def terminate(number: int, _: Any) -> None:
        raise _Terminated(number)

    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL  # under nohup, SIGHUP stays ignored
        and threading.current_thread() is threading.main_thread()
    ]
    for number in numbers:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """One line for each, without the place in our source that Python would add."""

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        print("warning:", *str(message).split(), file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def _out_of_memory(arguments: Sequence[str]) -> str:
    command = oneann.get_command(click.Context(oneann), arguments[0]) if arguments else None
    can_lower = command and any("--max-states" in option.opts for option in command.params)
    return "out of memory; allow the process more" + ", or lower --max-states" * bool(can_lower)


def _unexpected(error: Exception) -> tuple[int, str]:
    if isinstance(error, OSError) and error.errno in (*NO_ROOM_ON_DISK, errno.ENOMEM):
        return UNDECIDED, f"cannot write the result: {error.strerror}"
    if os.environ.get("ONEANN_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    return INTERNAL, f"internal error: {error!r}; please report it, run with ONEANN_DEBUG=1"


def _discard_output() -> None:
    """Or Python would fail again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
