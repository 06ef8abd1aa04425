"""What `--verbose` shows: the log of the searches."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_log = logging.getLogger("oneann")


def is_verbose() -> bool:
    return _log.isEnabledFor(logging.INFO)


@contextmanager
def logging_to_stderr(prefix: str = "") -> Iterator[None]:
    handler, level = logging.StreamHandler(), _log.level
    handler.setFormatter(logging.Formatter("%(prefix)s%(message)s", defaults={"prefix": prefix}))
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)
    try:
        yield
    finally:
        _log.removeHandler(handler)
        _log.setLevel(level)
