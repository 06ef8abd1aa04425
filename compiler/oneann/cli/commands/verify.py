"""`oneann verify`."""

import click

from oneann.api import verifying
from oneann.api.sources import load_system, template
from oneann.cli.certificates import answered, certificate_option, check_certificate
from oneann.cli.options import Command, Result, with_constants, with_limits
from oneann.cli.verdicts import verdict_result
from oneann.support.errors import InputError
from oneann.support.limits import Limits
from oneann.verifier.bounds import Bounds


@click.command(cls=Command)
@click.argument("source")
@click.option("--never", metavar="PATTERN", help="No stretch of a run matches, as in '[a] .? [b]'.")
@click.option("--always", metavar="CONDITION", help="It holds after every step, as in 'v < 1'.")
@click.option("--trace", is_flag=True, help="Show the signals along the counterexample.")
@certificate_option
@with_constants
@with_limits
def verify(
    source: str,
    never: str | None,
    always: str | None,
    trace: bool,
    certificate: str | None,
    constants: dict[str, str],
    limits: Limits,
) -> Result:
    """Prove a claim about every run, or give a run that breaks it.

    With no claim, it prints the bounds that it can prove for each signal.

    \b
    Examples:
      oneann verify fixtures/models/alarm.toml --never '[not alarm] [alarm]{1,6} [not alarm]'
      oneann verify fixtures/models/thermostat.toml --always '18.4 <= t <= 21.5'
    """
    if trace and never is None and always is None:
        raise InputError("--trace shows a counterexample, so it needs --never or --always")
    check_certificate(certificate, source)
    found, report = answered(
        lambda: verifying.verify(
            source, limits, never=never, always=always, constants=constants, certificate=certificate
        )
    )
    if isinstance(found, Bounds):
        return report(Result(found.__str__, found.as_json))
    traces = {}
    if trace and found.witness is not None:
        system = load_system(template(source).make({**constants, **found.constants}))
        traces["run"] = system.signals(found.witness)
    return report(verdict_result(found, traces if trace else None))
