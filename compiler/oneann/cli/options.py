"""The options that several commands share."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from oneann.cli.reporting import Result
from oneann.frontend.files import format_of
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, located, option_name, quoted
from oneann.support.limits import DEFAULT_LIMITS, Limits

Reading = dict[str, Any]
"""The keyword arguments of `load`."""

_LIMIT_HELP = {
    "max_states": "Most states of a DFA.",
    "max_control_states": "Most reachable states of the binary neurons.",
    "max_steps": "Most steps of a search on unbounded numbers.",
}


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
    """The command gets `limits`."""

    @wraps(command)
    def wrapper(**options: Any) -> Result:
        limits = Limits(**{name: options.pop(name) for name in (*_LIMIT_HELP, "timeout")})
        return command(limits=limits, **options)

    click.option("--verbose", is_flag=True, help="Log each strategy and its work.")(wrapper)
    click.option("--timeout", type=float, metavar="SECONDS", help="Give up after this long.")(
        wrapper
    )
    for name, meaning in reversed(_LIMIT_HELP.items()):
        default = getattr(DEFAULT_LIMITS, name)
        help_ = f"{meaning} [default: {default:,}]"
        flag = option_name(name)
        click.option(flag, type=whole_number, metavar="N", default=default, help=help_)(wrapper)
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
    """Refuses a file that could not be written, before the work starts. Returns its format."""
    if output is None:
        return None
    with located(output):
        format_ = format_of(output, tuple(formats))
        if not os.path.isdir(os.path.dirname(output) or "."):
            raise InputError("cannot be written: there is no such folder")
        if os.path.exists(output) and os.path.exists(source) and os.path.samefile(source, output):
            raise InputError("this is the source, which would be lost; choose another name")
    return format_
