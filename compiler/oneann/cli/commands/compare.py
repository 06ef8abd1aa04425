"""`oneann equiv` and `oneann subset`."""

from dataclasses import replace

import click

from oneann.api import comparing
from oneann.api.sources import load_pair
from oneann.automata.languages.language import unwrapped
from oneann.cli.certificates import answered, certificate_option, check_certificate
from oneann.cli.options import Reading, with_limits, with_reading
from oneann.cli.reporting import Command, Result
from oneann.cli.verdicts import verdict_result
from oneann.machines.models.model import Model
from oneann.machines.networks.network import Network
from oneann.support.limits import Limits
from oneann.support.progress import time_limit
from oneann.verifier.scope import Scope


def _comparison(name: str, help_: str) -> click.Command:
    @click.command(name, cls=Command, help=help_)
    @click.argument("a")
    @click.argument("b")
    @click.option(
        "--trace", is_flag=True, help="Show the run of each network or model on the counterexample."
    )
    @certificate_option
    @with_reading
    @with_limits
    def compare(
        a: str, b: str, trace: bool, certificate: str | None, reading: Reading, limits: Limits
    ) -> Result:
        check_certificate(certificate, a, b)
        with time_limit(limits.timeout):
            sides = load_pair(a, b, **reading)
        settle = comparing.equivalent if name == "equiv" else comparing.subset
        verdict, report = answered(lambda: settle(*sides, limits, certificate=certificate))
        verdict = replace(verdict, scope=Scope(settings=reading["constants"]))
        traces = {
            side: system.trace(verdict.witness)
            for side, system in zip("ab", map(unwrapped, sides), strict=True)
            if trace and verdict.witness is not None and isinstance(system, Network | Model)
        }
        return report(verdict_result(verdict, traces if trace else None))

    return compare


equiv = _comparison(
    "equiv",
    """Prove that A and B are equivalent, or give a shortest counterexample.

    \b
    Example:
      oneann equiv fixtures/figure1.toml 're:~(.*1.)'
    """,
)
subset = _comparison(
    "subset",
    """Prove that B accepts all that A accepts, or give a shortest counterexample.

    \b
    Example:
      oneann subset 're:.*(110){20}' fixtures/ema_alarm.toml
    """,
)
