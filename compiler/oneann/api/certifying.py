"""The `certificate=` of the functions that prove something. Without one, it loads nothing more."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from frozendict import frozendict

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.frontend.files import format_of
from oneann.frontend.storage import PathLike, write_bytes
from oneann.machines.programs.program import Range
from oneann.numbers.real import Real
from oneann.support.errors import (
    InputError,
    InputWarning,
    LimitError,
    OneannError,
    located,
    printable,
)
from oneann.support.limits import Limits
from oneann.support.progress import time_limit

if TYPE_CHECKING:
    from oneann.backend.analysis.regularity import Settled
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


def as_certified(path: PathLike | None, language: Language) -> Language:
    """The source as a certificate will hold it, with the letters in that order. A search on this
    finds evidence about the very automata that the checker builds."""
    if path is None or isinstance(language, Dfa):
        return language
    from oneann.checker.written_sources import read_source, written_source

    with suppress(InputError):  # `certify` says so, once there is an answer
        return read_source(written_source(language))
    return language


def warn_of_an_old_one(path: PathLike | None) -> None:
    """No certificate was written. A file at its path is kept, and could be taken for this run's."""
    if path is not None and os.path.isfile(path):
        message = "is left from before, and is no certificate of this run, which wrote none"
        warnings.warn(f"{printable(str(path))} {message}", InputWarning, stacklevel=4)


def certify(
    path: PathLike | None,
    answer: Any,
    sources: Sequence[Language],
    limits: Limits,
    claim: "Claim | None" = None,
    constants: Mapping[str, Real | Range] = frozendict(),
    kept: "Sequence[Settled] | None" = None,
) -> None:
    """An undecided answer writes nothing. `constants` are those that only the claim uses.

    A verdict holds its own evidence, and `kept` is that of `compile` or `classify`.
    """
    if path is None:
        return
    from oneann.api.certificate_files import certificate_bytes, claimed

    try:
        with time_limit(limits.timeout):
            if found := claimed(answer, sources, claim, constants):
                data = certificate_bytes(found, kept or (), format_of(path, FORMATS), limits)
                write_bytes(path, data)
            else:
                warn_of_an_old_one(path)
    except (InputError, LimitError) as error:
        warn_of_an_old_one(path)
        cause = str(error).removeprefix(f"{path}: ")
        raise CertificateError(
            f"{printable(str(path))} was not written: {cause}", answer
        ) from error
