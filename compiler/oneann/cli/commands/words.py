"""`oneann words`."""

import sys
from dataclasses import replace
from typing import Any

import click

from oneann.api import listing
from oneann.api.sources import load
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import show_word
from oneann.checker.proofs import NotRegularError
from oneann.cli.options import Reading, with_limits, with_reading
from oneann.cli.reporting import Command, Result
from oneann.support.errors import InputError, LimitError, counted
from oneann.support.limits import Limits
from oneann.support.progress import time_limit

_GROWTH_SHARE = 5
"""Counts need no DFA, so the search for one, for the growth rate, gets a fifth of each limit."""


@click.command(cls=Command)
@click.argument("source")
@click.option("--up-to", type=int, metavar="N", required=True, help="The greatest length.")
@click.option("--count", is_flag=True, help="Count the words of each length, with the growth rate.")
@click.option("--sample", type=int, metavar="K", help="Draw K words of length N, uniformly.")
@click.option("--seed", type=int, metavar="N", help="Make a sample repeatable.")
@with_reading
@with_limits
def words(
    source: str,
    up_to: int,
    count: bool,
    sample: int | None,
    seed: int | None,
    reading: Reading,
    limits: Limits,
) -> Result:
    """List, count or sample the accepted words.

    \b
    Examples:
      oneann words fixtures/figure3.toml --up-to 4
      oneann words fixtures/figure5.toml --up-to 40 --count
    """
    if seed is not None and sample is None:
        raise InputError("--seed is for a sample: add --sample K")
    language = load(source, **reading)
    data: dict[str, Any] = {"words": None, "counts": None, "growth": None}
    message = ""
    with time_limit(limits.timeout):
        if sample is not None:
            data["words"] = listing.sample(language, up_to, sample, limits, seed=seed)
        elif not count:
            data["words"] = listing.words(language, up_to, limits)
        if data["words"] == [] and sample != 0:
            message = (
                f"no word of {'' if sample else 'at most '}{counted(up_to, 'letter')} is accepted"
            )
        if count:
            _print_long_numbers()
            data["counts"] = listing.count(language, up_to, limits)
            rate, keys = _growth(language, limits)
            data |= keys

    def text() -> str:
        lines = [show_word(word, language.alphabet) for word in data["words"] or ()]
        if count:
            lines += ["length  words", *(f"{i:>6}  {n}" for i, n in enumerate(data["counts"]))]
            lines.append(f"growth rate: {rate}")
        return "\n".join(lines)

    return Result(text, lambda: data, message=message)


def _print_long_numbers() -> None:
    """Until the command ends. A count may have more than Python's 4,300 digits."""
    before = sys.get_int_max_str_digits()
    click.get_current_context().call_on_close(lambda: sys.set_int_max_str_digits(before))
    sys.set_int_max_str_digits(0)


def _growth(language: Language, limits: Limits) -> tuple[str, dict[str, Any]]:
    """In words, and as keys."""
    share = replace(
        limits,
        max_states=1 + limits.max_states // _GROWTH_SHARE,
        max_steps=1 + limits.max_steps // _GROWTH_SHARE,
        timeout=limits.timeout and limits.timeout / _GROWTH_SHARE,
    )
    keys: dict[str, Any] = dict.fromkeys(["growth", "growth_bounds", "growth_exact"])
    try:
        rate = listing.growth(language, share)
    except NotRegularError:
        return "unknown, because there is no DFA", keys
    except LimitError:
        return "unknown, because no DFA was found within a fifth of the limits", keys
    exact = None if rate.exact is None else str(rate.exact)
    bounds = [str(rate.low), str(rate.high)]
    return str(rate), {"growth": float(rate), "growth_bounds": bounds, "growth_exact": exact}
