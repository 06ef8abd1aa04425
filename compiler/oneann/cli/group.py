"""The commands by purpose. Each is imported when it is needed, with what only it uses."""

from importlib import import_module

import click

from oneann.support.errors import InputError

PURPOSES = {
    "Run and check": ("run", "verify", "equiv", "subset", "sweep", "check"),
    "Translate": ("compile", "build", "words", "draw"),
    "Theory": ("classify", "explain", "expand"),
}
_MODULES = {"equiv": "compare", "subset": "compare"}
"""Any other command is in the module of its own name."""


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in PURPOSES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = f"oneann.cli.commands.{_MODULES.get(cmd_name, cmd_name)}"
        command: click.Command = getattr(import_module(module), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for purpose, names in PURPOSES.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(purpose):
                formatter.write_dl(
                    [(c.name or "", (c.help or "").split("\n")[0]) for c in commands]
                )


@click.group(
    cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="oneann")
def oneann() -> None:
    """An exact compiler between neural networks with one analog neuron and finite automata.

    A SOURCE is a network, model, DFA, expression or representation (.toml, .json), a spiking
    network (.nir), a JFLAP or Graphviz automaton (.jff, .dot), or re:PATTERN.

    Exit codes: 0 done, 1 a proven no, 2 bad input, 3 undecided, 4 an internal error.

    \b
    Examples:
      oneann compile fixtures/figure3.toml -o dfa.json
      oneann verify fixtures/models/alarm.toml --always 'average <= 1'
    """


def dispatch(arguments: list[str]) -> int:
    try:
        with oneann.make_context("oneann", list(arguments)) as context:
            return int(oneann.invoke(context))
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        hint = f" (see {error.ctx.command_path} --help)" if error.ctx and arguments else ""
        raise InputError(error.format_message() + hint) from None
