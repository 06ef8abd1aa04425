"""The `certificate=` of the functions that prove something. Without one, it loads nothing more."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from frozendict import frozendict

from oneann.automata.languages.language import Language
from oneann.frontend.files import format_of
from oneann.frontend.storage import PathLike, write_bytes
from oneann.machines.programs.program import Range
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError, OneannError, located, printable
from oneann.support.limits import Limits
from oneann.support.progress import time_limit

if TYPE_CHECKING:
    from oneann.frontend.claim_text import Claim

FORMATS = ("json", "smt2", "tex")


class CertificateError(OneannError):
    """The question was settled, but no certificate was written."""

    def __init__(self, message: str, answer: Any) -> None:
        super().__init__(message, answer)
        self.answer = answer
        """What the call would have returned, or the NotRegularError that it would have raised."""

    def __str__(self) -> str:
        return str(self.args[0])


def check_certificate_name(path: PathLike | None) -> None:
    """Before the work starts."""
    if path is not None:
        with located(str(path)):
            format_of(path, FORMATS)


def certify(
    path: PathLike | None,
    answer: Any,
    sources: Sequence[Language],
    limits: Limits,
    claim: "Claim | None" = None,
    constants: Mapping[str, Real | Range] = frozendict(),
) -> None:
    """An undecided answer writes nothing. `constants` are those that only the claim uses."""
    if path is None:
        return
    from oneann.api.certificate_files import certificate_bytes, claimed

    try:
        with time_limit(limits.timeout):
            if found := claimed(answer, sources, claim, constants, limits):
                write_bytes(path, certificate_bytes(found, format_of(path, FORMATS), limits))
    except (InputError, LimitError) as error:
        cause = str(error).removeprefix(f"{path}: ")
        raise CertificateError(
            f"{printable(str(path))} was not written: {cause}", answer
        ) from error
