"""The entry point: every outcome becomes an exit code, and at most one message."""

import errno
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from io import TextIOWrapper

from oneann.cli.exit_codes import BAD_INPUT, INTERNAL, INTERRUPTED, PIPE_CLOSED, UNDECIDED
from oneann.cli.group import dispatch
from oneann.support.errors import NO_ROOM_ON_DISK, InputError, LimitError


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused, and slow to start
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return dispatch(arguments)
    except KeyboardInterrupt:
        code, message = INTERRUPTED, "interrupted"
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except InputError as error:
        code, message = BAD_INPUT, str(error)
    except LimitError as error:
        code, message = UNDECIDED, str(error)
    except MemoryError:
        code, message = UNDECIDED, "out of memory; allow the process more, or lower --max-states"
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


def _unexpected(error: Exception) -> tuple[int, str]:
    if isinstance(error, OSError) and error.errno in (*NO_ROOM_ON_DISK, errno.ENOMEM):
        return UNDECIDED, f"cannot write the result: {error.strerror}"
    if os.environ.get("ONEANN_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    return INTERNAL, f"internal error: {error!r}; please report it, run with ONEANN_DEBUG=1"


def _discard_output() -> None:
    """Or Python would fail again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
