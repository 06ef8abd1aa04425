"""`oneann expand`."""

import click

from oneann.api import compiling, showing
from oneann.api.sources import save
from oneann.cli.exit_codes import DONE, PROVEN_NO, UNDECIDED
from oneann.cli.options import (
    Command,
    Result,
    check_output,
    output_option,
    with_limits,
)
from oneann.expansions import expansions
from oneann.expansions.spelling import expansion_value, read_expansion
from oneann.frontend.files import FORMATS
from oneann.render.expansions import expansions_json, expansions_text
from oneann.support.limits import Limits


@click.command(cls=Command)
@click.argument("number")
@click.option("--base", required=True, metavar="B", help="A real algebraic number with |B| > 1.")
@click.option("--digits", required=True, metavar="A,B,…", help="Any real algebraic numbers.")
@click.option("--value-of", is_flag=True, help="NUMBER is an expansion, such as 011 or 00(010).")
@output_option(
    "the cut language's DFA (.json, .toml, .jff, .dot) or the remainder graph (.svg, .png, .pdf)"
)
@with_limits
def expand(
    number: str, base: str, digits: str, value_of: bool, output: str | None, limits: Limits
) -> Result:
    """Show the β-expansions of a number, and whether it is quasi-periodic.

    \b
    Example:
      oneann expand 1 --base phi --digits 0,1
    """
    format_ = check_output(output, [*FORMATS, *showing.PICTURE_FORMATS])
    value = expansion_value(base, *read_expansion(number)) if value_of else number
    found = expansions.expand(value, base, digits, limits)
    code, message = (UNDECIDED, found.reason) if found.quasi_periodic is None else (DONE, "")
    if output and format_ in showing.PICTURE_FORMATS:
        showing.draw(found, output)
    elif output and found.quasi_periodic:
        save(compiling.compile(found.cut_language(), limits), output)
    elif output and code == DONE:
        code, message = PROVEN_NO, f"{output} was not written: there is no DFA to give"
    return Result(lambda: expansions_text(found), lambda: expansions_json(found), code, message)
