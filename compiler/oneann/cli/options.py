"""What the commands share: their options, and how a result is printed."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from typing import Any, NamedTuple

import click

from oneann.certificates.proofs import NotRegularError
from oneann.cli.exit_codes import DONE, PROVEN_NO
from oneann.cli.progress import status_line
from oneann.frontend.files import format_of
from oneann.support.errors import InputError, located
from oneann.support.limits import Limits, option_name

Reading = dict[str, Any]
"""The keyword arguments of `load`."""

_LIMIT_HELP = {
    "max_states": "Most states of a DFA.",
    "max_control_states": "Most reachable states of the binary neurons.",
    "max_steps": "Most steps of a search on unbounded numbers.",
}


class Result(NamedTuple):
    """Only the form that is asked for is computed."""

    text: Callable[[], str]
    data: Callable[[], dict[str, Any]]
    code: int = DONE
    message: str = ""


def not_regular(error: NotRegularError) -> Result:
    data = {"states": None, "regular": False, "error": str(error), "proof": error.proof.as_json()}
    return Result(lambda: "not regular", lambda: data, PROVEN_NO, str(error))


class Command(click.Command):
    """Adds --json, shows progress, prints the Result, and lets an argument start with a minus."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(
            click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object.")
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {
            name
            for p in self.params
            if isinstance(p, click.Option) and not p.is_flag
            for name in p.opts
        }
        takes_values = self.name in ("run", "expand")
        shielded = [
            " " + word
            if takes_values
            and before not in valued
            and word[:1] == "-"
            and word[:2] not in ("--", "-o", "-h")
            else word
            for before, word in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, shielded)

    def invoke(self, ctx: click.Context) -> int:
        as_json = ctx.params.pop("as_json")
        with status_line():
            result: Result = super().invoke(ctx)
            output = json.dumps(result.data()) if as_json else result.text()
        print(output, end="\n" * bool(output), flush=True)
        if result.message and not (result.message in output and sys.stdout.isatty()):
            print(result.message, file=sys.stderr)
        return result.code


def with_limits(command: Callable[..., Result]) -> Callable[..., Result]:
    @wraps(command)
    def wrapper(**options: Any) -> Result:
        limits = Limits(**{name: options.pop(name) for name in (*_LIMIT_HELP, "timeout")})
        return command(limits=limits, **options)

    click.option("--timeout", type=float, metavar="SECONDS", help="Give up after this long.")(
        wrapper
    )
    for field in fields(Limits)[-2::-1]:
        flag = option_name(field.name)
        help_ = f"{_LIMIT_HELP[field.name]} [default: {field.default:,}]"
        click.option(flag, type=int, metavar="N", default=field.default, help=help_)(wrapper)
    return wrapper


def with_reading(command: Callable[..., Result]) -> Callable[..., Result]:
    """The command gets `reading`: the keyword arguments of `load`."""

    @click.option("--alphabet", metavar="A,B,…", help="The letters, in order.")
    @click.option("--textbook", is_flag=True, help="Read + in a pattern as union.")
    @click.option("--no-morphism", is_flag=True, help="Drop the images of a representation.")
    @wraps(command)
    def wrapper(alphabet: str | None, textbook: bool, no_morphism: bool, **options: Any) -> Result:
        letters = None if alphabet is None else [x.strip() for x in alphabet.split(",")]
        reading = {"alphabet": letters, "textbook": textbook, "morphism": not no_morphism}
        return command(reading=reading, **options)

    return wrapper


def output_option(what: str, required: bool = False) -> Callable[[Any], Any]:
    return click.option("-o", "--output", metavar="FILE", required=required, help=f"Write {what}.")


def check_output(output: str | None, formats: Sequence[str], source: str = "") -> str | None:
    """Before the work starts. Returns the format."""
    if output is None:
        return None
    with located(output):
        format_ = format_of(output, tuple(formats))
        if not os.path.isdir(os.path.dirname(output) or "."):
            raise InputError("cannot be written: there is no such folder")
        if os.path.exists(output) and os.path.exists(source) and os.path.samefile(source, output):
            raise InputError("this is the source, which would be lost; choose another name")
    return format_
