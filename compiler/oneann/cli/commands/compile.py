"""`oneann compile`."""

from typing import Any

import click

from oneann.api import compiling
from oneann.api.sources import load, save
from oneann.automata.languages.dfa import Dfa
from oneann.cli.certificates import answered, certificate_option, check_certificate
from oneann.cli.options import Reading, check_output, output_option, with_limits, with_reading
from oneann.cli.reporting import Command, Result, not_regular
from oneann.frontend.files import FORMATS
from oneann.render.tables import SHOWN_STATES, dfa_table
from oneann.support.errors import counted
from oneann.support.limits import Limits
from oneann.support.progress import time_limit


@click.command(cls=Command)
@click.argument("source")
@output_option("the DFA as .json, .toml, .jff or .dot")
@click.option("--pattern", is_flag=True, help="Print a pattern for the language.")
@click.option(
    "--method",
    type=click.Choice(compiling.ROUTES),
    default="refine",
    help="Cut refinement, or Theorem 6's slow proof.",
)
@certificate_option
@with_reading
@with_limits
def compile(
    source: str,
    output: str | None,
    pattern: bool,
    method: Any,
    certificate: str | None,
    reading: Reading,
    limits: Limits,
) -> Result:
    """Build the minimal DFA, or prove that there is none.

    \b
    Examples:
      oneann compile fixtures/figure3.toml -o dfa.json
      oneann compile fixtures/figure3.toml --pattern
    """
    check_output(output, FORMATS, source)
    check_certificate(certificate, source, output=output)
    with time_limit(limits.timeout):
        language = load(source, **reading)
        answer, write_certificate = compiling.settled(language, limits, method, certificate)
        if isinstance(answer, Dfa):
            result = _dfa_result(answer, output, pattern)
        else:
            result = not_regular(answer)
    _, report = answered(write_certificate)
    return report(result)


def _dfa_result(dfa: Dfa, output: str | None, pattern: bool) -> Result:
    if output:
        save(dfa, output)
    data: dict[str, Any] = {"states": len(dfa), "alphabet": dfa.alphabet}
    if pattern:
        from oneann.frontend.dfa_pattern import dfa_pattern  # few compiles need its rewriting

        text = dfa_pattern(dfa)
        return Result(lambda: text, lambda: data | {"pattern": text})
    summary = f"minimal DFA: {counted(len(dfa), 'state')}, {dfa.is_final.sum():,} accepting"
    if output:
        summary += f", written to {output}"
    elif len(dfa) <= SHOWN_STATES:
        summary += "\n" + dfa_table(dfa)
    return Result(lambda: summary, lambda: data)
