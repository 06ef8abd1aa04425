"""The file that `check` reads: one certificate, or a bundle of whole ones for several claims.

Reading checks only the form. What is checked must be what a person sees in the file, so a repeated
or unknown key is refused, and so is a float in a source, which would be rounded.
"""

from typing import Any, NoReturn, TypeVar

import msgspec

from oneann.checker.certificate import FORMAT, Certificate
from oneann.frontend.documents import refuse_repeated_keys
from oneann.frontend.storage import check_size, decoded
from oneann.support.errors import InputError, printable, quoted, too_large
from oneann.support.limits import MAX_NESTING

_OPENING = b'{"kind": "certificate", "format": 3, "certificates": [\n'

_Content = TypeVar("_Content")


class _Heading(msgspec.Struct):
    """What says how the rest is to be read."""

    kind: Any = None
    format: int = 0
    certificates: list["_Heading"] | None = None


class _Bundle(msgspec.Struct, forbid_unknown_fields=True):
    kind: str
    format: int
    certificates: list[Certificate]


def bundled(certificates: list[bytes]) -> bytes:
    check_size(len(data := _OPENING + b",\n".join(map(bytes.strip, certificates)) + b"\n]}\n"))
    return data


def read_certificates(data: bytes) -> list[Certificate]:
    """One or more."""
    heading = _converted(text := decoded(data), _Heading)
    for each in heading, *(heading.certificates or ()):
        _check_heading(each)
    if heading.certificates is None:
        found = [_converted(text, Certificate)]
    elif not (found := _converted(text, _Bundle).certificates):
        raise InputError("its list of certificates is empty")
    refuse_repeated_keys(text)
    return found


def _check_heading(heading: _Heading) -> None:
    if heading.kind != "certificate":
        raise InputError("this is no certificate: write one with --certificate FILE.json")
    if heading.format < 1:
        raise InputError('this certificate needs a "format" of 1 or more')
    if heading.format > FORMAT:
        raise InputError(
            f"this certificate has format {quoted(heading.format)}, and this release reads "
            f"up to format {FORMAT}: upgrade oneann"
        )


def _converted(text: str, record: type[_Content]) -> _Content:
    try:
        return msgspec.json.Decoder(record, float_hook=_refuse_float).decode(text)
    except msgspec.DecodeError as error:
        raise InputError(f"not a well-formed certificate: {printable(str(error))[:300]}") from None
    except RecursionError:
        raise too_large("the nesting", MAX_NESTING) from None


def _refuse_float(text: str) -> NoReturn:
    """msgspec calls it only where the schema leaves the type open, and so not for affine sets."""
    raise InputError(f"the number {quoted(text)} needs quotes, for only text is exact here")
