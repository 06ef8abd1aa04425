"""`--certificate FILE`, for the commands that prove something."""

import os
from collections.abc import Callable
from typing import TypeVar

import click

from oneann.api.certifying import FORMATS, CertificateError
from oneann.cli.exit_codes import BAD_INPUT, UNDECIDED
from oneann.cli.options import check_output
from oneann.cli.reporting import Result
from oneann.support.errors import InputError, LimitError, located

_Answer = TypeVar("_Answer")

certificate_option = click.option(
    "--certificate", metavar="FILE", help="Write the evidence as .json (for check), .smt2 or .tex."
)


def check_certificate(certificate: str | None, *sources: str, output: str | None = None) -> None:
    """Refuses a name that is unusable, or is a source or the output, before the work starts."""
    for source in sources:
        check_output(certificate, FORMATS, source)
    if certificate and output and os.path.realpath(certificate) == os.path.realpath(output):
        with located(certificate):
            raise InputError("this is the output too; choose another name")


def answered(work: Callable[[], _Answer]) -> tuple[_Answer, Callable[[Result], Result]]:
    """The answer, and a last touch for its result, which tells if no certificate was written."""
    try:
        return work(), lambda result: result
    except CertificateError as error:
        code, message = (
            UNDECIDED if isinstance(error.__cause__, LimitError) else BAD_INPUT,
            str(error),
        )
        return error.answer, lambda result: Result(
            result.text,
            lambda: result.data() | {"error": message},
            code,
            "\n".join(filter(None, [result.message, message])),
        )
