"""`oneann sweep`."""

import sys
from contextlib import nullcontext
from typing import Any

import click

from oneann.api import sweeping
from oneann.api.questions import COMMANDS
from oneann.cli.options import (
    Reading,
    assume_option,
    check_output,
    output_option,
    with_limits,
    with_reading,
)
from oneann.cli.reporting import Command, Result
from oneann.render.canvas import import_matplotlib
from oneann.render.maps import check_mappable, map_picture
from oneann.render.picture import IMAGE_FORMATS
from oneann.support.errors import InputError, quoted
from oneann.support.limits import Limits
from oneann.sweeps.pools import dask_cluster


@click.command(cls=Command)
@click.argument("command", type=click.Choice(COMMANDS), metavar="COMMAND")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE…")
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="NAME=VALUES",
    help="a,b,c or 1..200 or LOW:HIGH:COUNT. Repeat it for a grid.",
)
@click.option(
    "--never", metavar="PATTERN", multiple=True, help="For verify: no stretch of a run matches."
)
@click.option(
    "--always", metavar="CONDITION", multiple=True, help="For verify: it holds at all times."
)
@assume_option
@click.option("--tolerance", metavar="T", help="Bisect each boundary until it is this narrow.")
@output_option("the rows as .csv, and go on from those that it has")
@click.option("--picture", metavar="FILE", help="Write the map as .svg, .png or .pdf.")
@click.option("--jobs", type=int, metavar="N", help="Processes. [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@with_reading
@with_limits
def sweep(
    command: Any,
    sources: tuple[str, ...],
    vary: tuple[str, ...],
    output: str | None,
    picture: str | None,
    scheduler: str | None,
    reading: Reading,
    limits: Limits,
    **options: Any,
) -> Result:
    """Ask one question at every point of a grid of constants.

    COMMAND is classify, compile, verify, equiv or subset. The limits are for each point, and
    --timeout is 60 seconds unless you set it.

    \b
    Example:
      oneann sweep verify fixtures/models/alarm.toml --never '[alarm and x == 0]{N}' --vary N=1..20
    """
    grid = _grid(vary)
    check_output(output, ["csv"])
    if check_output(picture, IMAGE_FORMATS):  # what would stop it is found before the work
        check_mappable(list(grid))
        import_matplotlib()
    patience = limits.timeout or sweeping.DEFAULT_TIMEOUT
    try:
        with dask_cluster(scheduler, patience) if scheduler else nullcontext() as executor:
            found = sweeping.sweep(
                command,
                *sources,
                vary=grid,
                limits=limits,
                csv=output,
                executor=executor,
                **reading,
                **options,
            )
    except KeyboardInterrupt:
        if output:
            print(f"the same command will go on from {output}", file=sys.stderr)
        raise
    if picture:
        map_picture(found).save(picture)
    written = [f"written to {path}" for path in (output, picture) if path]
    return Result(lambda: "\n".join([str(found), *written]), found.as_json)


def _grid(assignments: tuple[str, ...]) -> dict[str, str]:
    grid: dict[str, str] = {}
    for assignment in assignments:
        name, equals, values = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--vary {quoted(assignment)}: write NAME=VALUES, as in N=1..20")
        if name in grid:
            raise InputError(f"--vary gives {quoted(name)} twice; join its values with commas")
        grid[name] = values
    return grid
