"""`oneann compile`."""

from typing import Any

import click

from oneann.api import compiling
from oneann.api.sources import load, save
from oneann.certificates.proofs import NotRegularError
from oneann.cli.options import (
    Command,
    Reading,
    Result,
    check_output,
    not_regular,
    output_option,
    with_limits,
    with_reading,
)
from oneann.frontend.files import FORMATS
from oneann.render.tables import SHOWN_STATES, dfa_table
from oneann.support.errors import counted
from oneann.support.limits import Limits


@click.command(cls=Command)
@click.argument("source")
@output_option("the DFA as .json, .toml, .jff or .dot")
@click.option(
    "--method",
    type=click.Choice(compiling.ROUTES),
    default="refine",
    help="Cut refinement, or Theorem 6's slow proof.",
)
@with_reading
@with_limits
def compile(
    source: str, output: str | None, method: Any, reading: Reading, limits: Limits
) -> Result:
    """Build the minimal DFA, or prove that there is none.

    \b
    Example:
      oneann compile fixtures/figure3.toml -o dfa.json
    """
    check_output(output, FORMATS, source)
    try:
        dfa = compiling.compile(load(source, **reading), limits, method=method)
    except NotRegularError as error:
        return not_regular(error)
    summary = f"minimal DFA: {counted(len(dfa), 'state')}, {dfa.is_final.sum():,} accepting"
    if output:
        save(dfa, output)
        summary += f", written to {output}"
    elif len(dfa) <= SHOWN_STATES:
        summary += "\n" + dfa_table(dfa)
    return Result(lambda: summary, lambda: {"states": len(dfa), "alphabet": dfa.alphabet})
