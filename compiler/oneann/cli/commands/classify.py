"""`oneann classify`."""

import click

from oneann.api import classifying
from oneann.api.sources import load
from oneann.cli.certificates import answered, certificate_option, check_certificate
from oneann.cli.exit_codes import DONE, UNDECIDED
from oneann.cli.options import Reading, with_limits, with_reading
from oneann.cli.reporting import Command, Result
from oneann.support.limits import Limits
from oneann.support.progress import time_limit


@click.command(cls=Command)
@click.argument("source")
@certificate_option
@with_reading
@with_limits
def classify(source: str, certificate: str | None, reading: Reading, limits: Limits) -> Result:
    """Place the language in the Chomsky hierarchy, with the reason.

    \b
    Example:
      oneann classify fixtures/figure5.toml
    """
    check_certificate(certificate, source)
    with time_limit(limits.timeout):
        language = load(source, **reading)
    found, report = answered(
        lambda: classifying.classify(language, limits, certificate=certificate)
    )
    ending = (UNDECIDED, "undecided") if found.regular is None else (DONE, "")
    return report(Result(found.__str__, found.as_json, *ending))
