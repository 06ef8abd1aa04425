"""`oneann draw`."""

from typing import Any

import click

from oneann.api import showing
from oneann.api.sources import load
from oneann.checker.proofs import NotRegularError
from oneann.cli.options import Reading, check_output, output_option, with_limits, with_reading
from oneann.cli.reporting import Command, Result, not_regular
from oneann.render.picture import PICTURE_FORMATS
from oneann.support.limits import Limits


@click.command(cls=Command)
@click.argument("source")
@output_option("the picture as .svg, .png, .pdf or, for a graph, TikZ (.tex)", required=True)
@click.option(
    "--view",
    type=click.Choice(showing.VIEWS),
    help="By default a network as itself, and anything else as its DFA.",
)
@click.option("--word", metavar="WORD", help="Plot every variable along this word.")
@click.option("--columns", metavar="A,B,…", help="With --word, plot only these.")
@with_reading
@with_limits
def draw(source: str, output: str, reading: Reading, limits: Limits, **choices: Any) -> Result:
    """Draw a network, a DFA, the values behind its states, or a run.

    \b
    Example:
      oneann draw fixtures/figure3.toml --view intervals -o states.svg
    """
    check_output(output, PICTURE_FORMATS, source)
    try:
        showing.draw(load(source, **reading), output, limits, **choices)
    except NotRegularError as error:
        return not_regular(error)
    return Result(lambda: f"written to {output}", lambda: {"output": output})
