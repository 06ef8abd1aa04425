"""`oneann check`."""

import click

from oneann.api import checking
from oneann.cli.exit_codes import DONE, PROVEN_NO
from oneann.cli.options import with_limits
from oneann.cli.reporting import Command, Result
from oneann.support.limits import Limits


@click.command(cls=Command)
@click.argument("file")
@with_limits
def check(file: str, limits: Limits) -> Result:
    """Recheck a certificate, from nothing but its file.

    \b
    Example:
      oneann classify fixtures/ema_alarm.toml --certificate proof.json
      oneann check proof.json
    """
    checked = checking.check(file, limits)
    return Result(checked.__str__, checked.as_json, DONE if checked else PROVEN_NO)
