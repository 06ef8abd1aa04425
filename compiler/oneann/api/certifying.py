"""The `certificate=` of the functions that prove something. Without one, it loads nothing more."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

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
    from oneann.api.certificate_files import Claimed
    from oneann.backend.analysis.regularity import Settled
    from oneann.frontend.claim_text import Claim

FORMATS = ("json", "smt2", "tex")


class Stated(NamedTuple):
    """What a certificate says of a claim about signals, beside its verdict."""

    claim: "Claim | None"
    """None for the bounds."""
    constants: Mapping[str, Real | Range]
    """Those that only claims use."""
    assume: Sequence[str]
    covers_the_start: bool


class CertificateError(OneannError):
    """The question was settled, but no certificate was written."""

    def __init__(self, message: str, answer: Any) -> None:
        super().__init__(message, answer)
        self.answer = answer
        """What the call would have returned, or the NotRegularError that it would have raised."""

    def __str__(self) -> str:
        return str(self.args[0])


def check_certificate_name(path: PathLike | None, claims: int = 1) -> None:
    """Refuse a path whose format cannot hold so many claims, before the work starts."""
    if path is not None:
        with located(str(path)):
            if format_of(path, FORMATS) != "json" and claims > 1:
                raise InputError(
                    f"this format holds one claim, and there are {claims:,}: ask for .json, or "
                    "verify each by itself"
                )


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
    stated: Sequence[Stated] = (),
    kept: "Sequence[Settled] | None" = None,
) -> None:
    """An undecided answer writes nothing. `stated` has an entry for each claim about signals.

    A verdict holds its own evidence, and `kept` is that of `compile` or `classify`.
    """
    if path is None:
        return
    from oneann.api.certificate_files import certificate_bytes
    from oneann.checker.bundles import bundled

    try:
        with time_limit(limits.timeout):
            format_, claims = format_of(path, FORMATS), _claimed(answer, sources, stated)
            if format_ == "tex" and len(claims) > 1:
                raise InputError("these bounds have several proofs: ask for .json or .smt2")
            if parts := [certificate_bytes(each, kept or (), format_, limits) for each in claims]:
                is_bundle = format_ == "json" and len(parts) > 1
                write_bytes(path, bundled(parts) if is_bundle else b"(reset)\n".join(parts))
            else:
                warn_of_an_old_one(path)
    except (InputError, LimitError) as error:
        warn_of_an_old_one(path)
        cause = str(error).removeprefix(f"{path}: ")
        raise CertificateError(
            f"{printable(str(path))} was not written: {cause}", answer
        ) from error


def _claimed(answer: Any, sources: Sequence[Language], stated: Sequence[Stated]) -> "list[Claimed]":
    """Of several claims it has those that are settled, unless all together are undecided."""
    from msgspec.structs import replace

    from oneann.api.certificate_files import claimed, claimed_bounds
    from oneann.verifier.spans import Bounds
    from oneann.verifier.verdict import Verdicts

    if not stated:
        return list(filter(None, [claimed(answer, sources, None, {})]))
    if isinstance(answer, Verdicts) and answer.holds is None:
        return []
    found = []
    answers = answer.claims if isinstance(answer, Verdicts) else [answer]
    for each, (claim, constants, assume, start) in zip(answers, stated, strict=True):
        of_bounds = claimed_bounds(each, sources, constants) if isinstance(each, Bounds) else ()
        for own in of_bounds or filter(None, [claimed(each, sources, claim, constants)]):
            start = start and not (own.witness and own.witness.word)
            found.append(own._replace(claim=replace(own.claim, assume=list(assume), start=start)))
    return found
