"""What the commands share: their options, and how a result is printed."""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from oneann.cli.exit_codes import DONE, PROVEN_NO
from oneann.cli.status_line import status_line
from oneann.frontend.files import format_of
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, located, option_name, quoted
from oneann.support.limits import Limits

if TYPE_CHECKING:  # `run` needs no proofs
    from oneann.checker.proofs import NotRegularError

Reading = dict[str, Any]
"""The keyword arguments of `load`."""

TYPED_ORDER = "oneann.typed_order"
"""The key in a context's `meta` of the options' names, once for each time that one was typed."""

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


def not_regular(error: "NotRegularError") -> Result:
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
        _, _, typed = self.make_parser(ctx).parse_args(list(shielded))
        for option in typed:  # of such a one, click would keep the last value alone
            if option.opts[0] in valued and not option.multiple and typed.count(option) > 1:
                raise click.UsageError(f"{option.opts[-1]} takes one value: give it once", ctx)
        ctx.meta[TYPED_ORDER] = [option.name for option in typed]
        return super().parse_args(ctx, shielded)

    def invoke(self, ctx: click.Context) -> int:
        as_json = ctx.params.pop("as_json")
        with _log_lines() if ctx.params.pop("verbose", False) else status_line():
            result: Result = super().invoke(ctx)
            output = json.dumps(result.data()) if as_json else result.text()
        message = result.message
        if message and message in output:  # it is said once
            if _reach_one_reader():
                message = ""
            elif not as_json:
                output = re.sub(f"[:;,]? ?{re.escape(message)}", "", output).strip("\n")
        print(output, end="\n" * bool(output), flush=True)
        if message:
            print(message, file=sys.stderr)
        return result.code


def _log_lines() -> AbstractContextManager[None]:
    from oneann.support.verbosity import logging_to_stderr  # `run` needs no logging

    return logging_to_stderr()


def _reach_one_reader() -> bool:
    """Whether stdout and stderr are one terminal, pipe or file."""
    try:
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except (OSError, ValueError):  # a stream with no file behind it, as in a notebook
        return False


def whole_number(typed: str | int) -> int:
    """An option's value, also as `1e7`, `5,000,000` or `5_000_000`."""
    text = str(typed).strip()
    if re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", text):
        text = text.replace(",", "")
    with suppress(InputError):
        if (count := number(text)).is_rational and count.as_fraction().denominator == 1:
            return count.as_fraction().numerator
    raise click.BadParameter(f"{quoted(typed)} is not a whole number such as 5,000 or 5e3")


def with_limits(command: Callable[..., Result]) -> Callable[..., Result]:
    @wraps(command)
    def wrapper(**options: Any) -> Result:
        limits = Limits(**{name: options.pop(name) for name in (*_LIMIT_HELP, "timeout")})
        return command(limits=limits, **options)

    click.option("--verbose", is_flag=True, help="Log each strategy and its work.")(wrapper)
    click.option("--timeout", type=float, metavar="SECONDS", help="Give up after this long.")(
        wrapper
    )
    for field in fields(Limits)[-2::-1]:
        flag = option_name(field.name)
        help_ = f"{_LIMIT_HELP[field.name]} [default: {field.default:,}]"
        click.option(flag, type=whole_number, metavar="N", default=field.default, help=help_)(
            wrapper
        )
    return wrapper


def with_constants(command: Callable[..., Result]) -> Callable[..., Result]:
    """The command gets `constants`: the text of each value, by name."""

    @click.option(
        "--set",
        "settings",
        metavar="NAME=VALUE",
        multiple=True,
        help="Give a constant, start or input a value; 0.9+-0.001 is a range. May be repeated.",
    )
    @wraps(command)
    def wrapper(settings: tuple[str, ...], **options: Any) -> Result:
        constants: dict[str, str] = {}
        for setting in settings:
            name, _, value = (part.strip() for part in setting.partition("="))
            with located(f"--set {quoted(setting)}"):
                if not name or not value or "=" in value:
                    raise InputError("write --set NAME=VALUE, once for each constant")
                if constants.setdefault(name, value) != value:
                    raise InputError(f"{quoted(name)} is set twice")
        return command(constants=constants, **options)

    return wrapper


assume_option = click.option(
    "--assume",
    metavar="CONDITION",
    multiple=True,
    help="Count only the runs that meet it at every step. May be repeated.",
)


def with_reading(command: Callable[..., Result]) -> Callable[..., Result]:
    """The command gets `reading`: the keyword arguments of `load`."""

    @click.option("--alphabet", metavar="A,B,…", help="The letters, in order.")
    @click.option("--textbook", is_flag=True, help="Read + in a pattern as union.")
    @click.option("--no-morphism", is_flag=True, help="Drop the images of a representation.")
    @with_constants
    @wraps(command)
    def wrapper(no_morphism: bool, **options: Any) -> Result:
        reading = {name: options.pop(name) for name in ("alphabet", "textbook", "constants")}
        reading["morphism"] = not no_morphism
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
