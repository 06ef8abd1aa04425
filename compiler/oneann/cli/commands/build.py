"""`oneann build`."""

import click

from oneann.api.building import construct
from oneann.api.sources import dumps, load, save
from oneann.backend.synthesis.planner import CONSTRUCTIONS
from oneann.cli.options import Reading, check_output, output_option, with_limits, with_reading
from oneann.cli.reporting import Command, Result
from oneann.frontend.files import DOCUMENT_FORMATS
from oneann.support.errors import counted
from oneann.support.limits import Limits


@click.command(
    cls=Command,
    epilog="\b\nMethods, and what each builds:\n"
    + "\n".join(f"  {name:10} {each.builds}" for name, each in CONSTRUCTIONS.items()),
)
@click.argument("source")
@output_option("the network as .toml or .json")
@click.option("--method", metavar="NAME", help="By default, the one that gives the fewest neurons.")
@with_reading
@with_limits
def build(
    source: str, output: str | None, method: str | None, reading: Reading, limits: Limits
) -> Result:
    """Build a network with exactly the source's language.

    \b
    Example:
      oneann build 're:.*1.{30}' --alphabet 0,1 -o net.toml
    """
    check_output(output, DOCUMENT_FORMATS, source)
    network, method = construct(load(source, **reading), limits, method=method)
    sizes = f"{counted(len(network.neurons), 'neuron')}, {counted(len(network.schedule), 'step')}"
    summary = f"network: {sizes}, by the method {method}"
    if output:
        save(network, output)
    return Result(
        lambda: (
            f"{summary}, written to {output}"
            if output
            else f"# {summary}\n{dumps(network).rstrip()}"
        ),
        lambda: {"neurons": len(network.neurons), "steps": len(network.schedule), "method": method},
    )
