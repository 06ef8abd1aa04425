"""Reading a file within the size limit, and writing one whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO, TextIOWrapper

from oneann.support.errors import NO_ROOM_ON_DISK, InputError, LimitError, too_large
from oneann.support.limits import MAX_FILE_BYTES

PathLike = str | os.PathLike[str]
Slices = Iterable[bytes]
"""A file's bytes, made as they are written: fresh memory for them all would cost more time."""


def read_bytes(path: PathLike) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    check_size(len(data))
    return data


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise too_large("the size of the file in bytes", MAX_FILE_BYTES)


def decoded(data: bytes) -> str:
    try:
        return TextIOWrapper(BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: this is not UTF-8 text; save the file as UTF-8") from None


def write_bytes(path: PathLike, data: bytes | Slices) -> None:
    try:
        _replace(os.fspath(path), [data] if isinstance(data, bytes) else data)
    except OSError as error:
        if error.errno in NO_ROOM_ON_DISK:
            raise LimitError(f"{path}: cannot be written: {error.strerror}") from None
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _replace(path: str, slices: Slices) -> None:
    """Write a draft beside the target, and rename it. A device or a pipe is written directly."""
    target, mode = os.path.realpath(path) if os.path.islink(path) else path, None
    with suppress(FileNotFoundError):
        mode = os.stat(target).st_mode
    if mode and not stat.S_ISREG(mode):
        data = b"".join(slices)
        with open(target, "wb") as file:
            file.write(data)
        return
    if mode and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = os.path.join(os.path.dirname(target), f".oneann-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if mode:
                os.chmod(draft, mode)
            file.writelines(slices)
            if mode:  # or else a power cut could lose the old file and the new one
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        raise
