"""`oneann verify`."""

from collections.abc import Sequence

import click

from oneann.api import verifying
from oneann.api.sources import load_system, template
from oneann.cli.certificates import answered, certificate_option, check_certificate
from oneann.cli.options import assume_option, with_constants, with_limits
from oneann.cli.reporting import TYPED_ORDER, Command, Result
from oneann.cli.verdicts import claims_result, verdict_result
from oneann.frontend.claim_text import Claim, read_claims
from oneann.machines.programs.signals import Signals
from oneann.support.errors import InputError
from oneann.support.limits import Limits
from oneann.verifier.spans import Bounds
from oneann.verifier.verdict import Verdict


@click.command(cls=Command)
@click.argument("source")
@click.option(
    "--never",
    metavar="PATTERN",
    multiple=True,
    help="No stretch of a run matches, as in '[a] .? [b]'.",
)
@click.option(
    "--always", metavar="CONDITION", multiple=True, help="It holds at all times, as in 'v < 1'."
)
@assume_option
@click.option("--bounds", is_flag=True, help="Bound each signal, in place of the model's claims.")
@click.option("--trace", is_flag=True, help="Show the signals along the counterexample.")
@certificate_option
@with_constants
@with_limits
def verify(
    source: str,
    never: tuple[str, ...],
    always: tuple[str, ...],
    assume: tuple[str, ...],
    bounds: bool,
    trace: bool,
    certificate: str | None,
    constants: dict[str, str],
    limits: Limits,
) -> Result:
    """Prove a claim about every run, or give a run that breaks it.

    --never and --always may be repeated, and each claim is checked. With neither, it checks the
    model's [claims]. If there are none, it prints the bounds that it can prove for each signal.

    \b
    Examples:
      oneann verify fixtures/models/alarm.toml --never '[not alarm] [alarm]{1,6} [not alarm]'
      oneann verify fixtures/models/thermostat.toml --always '18.4 <= t <= 21.5'
    """
    claims = _claims(never, always)
    if trace and not claims and (bounds or not template(source).claims):
        raise InputError("--trace shows a counterexample, so it needs --never or --always")
    check_certificate(certificate, source)
    found, report = answered(
        lambda: verifying.verify_claims(
            source, claims, limits, constants, certificate, assume, bounds
        )
    )
    if isinstance(found, Bounds):
        return report(Result(found.__str__, found.as_json))

    def traces(verdict: Verdict) -> dict[str, Signals]:
        if verdict.witness is None:
            return {}
        system = load_system(template(source).make({**constants, **verdict.constants}))
        return {"run": system.signals(verdict.witness[: -1 if verdict.fault else None])}

    each = [verdict_result(v, traces(v) if trace else None) for v in found.claims]
    return report(claims_result(found, each))


def _claims(never: Sequence[str], always: Sequence[str]) -> list[Claim]:
    """In the order in which they were typed."""
    read = {"never": iter(read_claims(never, None)), "always": iter(read_claims(None, always))}
    typed = click.get_current_context().meta[TYPED_ORDER]
    return [next(read[option]) for option in typed if option in read]
