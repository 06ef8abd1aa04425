"""The certificates of several claims in one file. Each is whole, and is checked by itself."""

from typing import Any

import msgspec

from oneann.frontend.storage import check_size, decoded
from oneann.support.errors import InputError

_OPENING = b'{"kind": "certificate", "format": 3, "certificates": [\n'


class _Bundle(msgspec.Struct):
    certificates: list[msgspec.Raw] | None = None
    claim: Any = None


def bundled(certificates: list[bytes]) -> bytes:
    check_size(len(data := _OPENING + b",\n".join(map(bytes.strip, certificates)) + b"\n]}\n"))
    return data


def unbundled(data: bytes) -> list[bytes]:
    """The file itself if it is no bundle, so that `read_certificate` says what is wrong with it."""
    try:
        bundle = msgspec.json.decode(decoded(data), type=_Bundle)
    except (msgspec.DecodeError, RecursionError):
        return [data]
    if bundle.certificates is None or bundle.claim is not None:
        return [data]
    if not bundle.certificates:
        raise InputError("its list of certificates is empty")
    return list(map(bytes, bundle.certificates))
