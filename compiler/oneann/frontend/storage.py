"""Reading a file within the size limit, and writing one whole or not at all."""

import errno
import os
from collections.abc import Iterable
from io import BytesIO, TextIOWrapper
from pathlib import Path

from oneann.support.errors import NO_ROOM_ON_DISK, InputError, LimitError, too_large
from oneann.support.limits import MAX_FILE_BYTES

PathLike = str | os.PathLike[str]
Slices = Iterable[bytes | bytearray]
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
        _replace(Path(os.path.realpath(path)), [data] if isinstance(data, bytes) else data)
    except OSError as error:
        if error.errno in NO_ROOM_ON_DISK:
            raise LimitError(f"{path}: cannot be written: {error.strerror}") from None
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _replace(target: Path, slices: Slices) -> None:
    """Write a draft beside the target, and rename it. A device or a pipe is written directly."""
    if target.exists() and not target.is_file():
        target.write_bytes(b"".join(slices))
        return
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".oneann-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.writelines(slices)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
