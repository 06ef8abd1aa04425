"""What a command returns, and the class of command that prints it."""

import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from oneann.cli.exit_codes import DONE, PROVEN_NO
from oneann.cli.status_line import status_line

if TYPE_CHECKING:  # `run` needs no proofs
    from oneann.checker.proofs import NotRegularError

TYPED_ORDER = "oneann.typed_order"
"""The key in a context's `meta` of the options' names, once for each time that one was typed."""


class Result(NamedTuple):
    """The text and the JSON are functions, so that only the one that is asked for is computed."""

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
        # A word or a number such as -1 is no option. A space before it hides it from click.
        shielded = list(args)
        for i, word in enumerate(args if self.name in ("run", "expand") else ()):
            follows_option = i > 0 and args[i - 1] in valued
            if not follows_option and word[:1] == "-" and word[:2] not in ("--", "-o", "-h"):
                shielded[i] = " " + word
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
