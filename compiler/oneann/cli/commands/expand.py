"""`oneann expand`."""

import click

from oneann.api import compiling, showing
from oneann.api.sources import save
from oneann.cli.exit_codes import DONE, PROVEN_NO, UNDECIDED
from oneann.cli.options import check_output, output_option, with_limits
from oneann.cli.reporting import Command, Result
from oneann.frontend.files import FORMATS
from oneann.middle.expansions import expansions
from oneann.middle.expansions.greedy import MAX_EXPANSION_LENGTH, Expansion
from oneann.middle.expansions.spelling import expansion_value, read_expansion
from oneann.render.expansion_text import EXTREMES, expansions_json, expansions_text
from oneann.render.picture import PICTURE_FORMATS
from oneann.support.errors import InputError
from oneann.support.limits import Limits


@click.command(cls=Command)
@click.argument("number")
@click.option("--base", required=True, metavar="B", help="A real algebraic number with |B| > 1.")
@click.option(
    "--digits",
    metavar="A,B,…",
    help="Real algebraic numbers, or ranges such as 0..9. [default: 0 to ⌈|B|⌉ − 1]",
)
@click.option(
    "--length",
    type=click.IntRange(1, MAX_EXPANSION_LENGTH),
    metavar="N",
    help="Give N digits of the greedy and the lazy expansion.",
)
@click.option("--only", type=click.Choice(EXTREMES), help="Find that expansion and nothing else.")
@click.option("--value-of", is_flag=True, help="NUMBER is an expansion: 011, 00(010) or 01^ω.")
@output_option(
    "the cut language's DFA (.json, .toml, .jff, .dot) or the remainder graph (.svg, .png, .pdf)"
)
@with_limits
def expand(
    number: str,
    base: str,
    digits: str | None,
    length: int | None,
    only: str | None,
    value_of: bool,
    output: str | None,
    limits: Limits,
) -> Result:
    """Show the β-expansions of a number, and whether it is quasi-periodic.

    In NUMBER and the digits, beta is the base.

    \b
    Example:
      oneann expand 1 --base phi
    """
    if only and output:
        raise InputError("-o needs all the remainders, which --only leaves out: drop one of them")
    format_ = check_output(output, [*FORMATS, *PICTURE_FORMATS])
    value = expansion_value(base, *read_expansion(number)) if value_of else number
    found = expansions.expand(value, base, digits, limits)
    # These come first, so that the search of all remainders cannot use up their time.
    extremes = [getattr(found, name) for name in ([only] if only else EXTREMES)]
    if only:
        message = _why_undecided(extremes[0], found)
    else:
        message = found.reason if found.quasi_periodic is None else ""
    code = UNDECIDED if message else DONE
    if output and code == DONE:
        if format_ in PICTURE_FORMATS:
            showing.draw(found, output)
        elif found.quasi_periodic:
            save(compiling.compile(found.cut_language(), limits), output)
        else:
            code, message = PROVEN_NO, f"{output} was not written: there is no DFA to give"
    return Result(
        lambda: expansions_text(found, length, only),
        lambda: expansions_json(found, length, only),
        code,
        message,
    )


def _why_undecided(expansion: Expansion | None, found: expansions.Expansions) -> str:
    """Empty if the expansion, or that there is none, is settled."""
    if expansion is not None:
        return expansion.reason
    if found.divergence:
        return "the digits leave gaps, and infinitely many remainders would have to be searched"
    return "" if found.quasi_periodic else found.reason
