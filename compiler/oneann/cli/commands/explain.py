"""`oneann explain`."""

import click

from oneann.api import explaining
from oneann.api.sources import load, save
from oneann.automata.languages.representation import Representation
from oneann.cli.options import check_output, output_option, with_constants, with_limits
from oneann.cli.reporting import Command, Result
from oneann.frontend.files import DOCUMENT_FORMATS
from oneann.frontend.storage import write_bytes
from oneann.render.explanation import explanation_json, explanation_text
from oneann.render.latex import explanation_latex
from oneann.support.errors import located
from oneann.support.limits import Limits
from oneann.support.progress import time_limit


@click.command(cls=Command)
@click.argument("network")
@output_option("a representation file (.toml, .json), or LaTeX (.tex)")
@click.option("--latex", is_flag=True, help="Print LaTeX.")
@click.option("--no-morphism", is_flag=True, help="Drop h, which leaves formula (80).")
@with_constants
@with_limits
def explain(
    network: str,
    output: str | None,
    latex: bool,
    no_morphism: bool,
    constants: dict[str, str],
    limits: Limits,
) -> Result:
    """Show Theorem 4's representation, and whether Theorem 6 applies.

    NETWORK may be a model with one real variable, or a representation.

    \b
    Example:
      oneann explain fixtures/figure1.toml
    """
    format_ = check_output(output, [*DOCUMENT_FORMATS, "tex"], network)
    source, met = load(network, constants=constants), None
    if not isinstance(source, Representation):
        with located(network), time_limit(limits.timeout):
            source, met = explaining.explain(source, limits), explaining.conditions(source, limits)
    shown = source.without_morphism() if no_morphism else source
    if output and format_ == "tex":
        write_bytes(output, (explanation_latex(shown, met) + "\n").encode())
    elif output:
        save(shown, output)
    text = explanation_latex if latex else explanation_text
    return Result(
        lambda: text(shown, met),
        lambda: explanation_json(shown, met) | ({"latex": text(shown, met)} if latex else {}),
    )
