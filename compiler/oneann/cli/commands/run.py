"""`oneann run`."""

import click

from oneann.api import running
from oneann.api.sources import load, load_network
from oneann.cli.options import (
    Command,
    Reading,
    Result,
    with_reading,
)
from oneann.frontend.word_list import read_words
from oneann.languages.words import show_word
from oneann.render.tables import trace_json, trace_table
from oneann.support.errors import InputError, located, quoted


@click.command(cls=Command)
@click.argument("source")
@click.argument("typed", metavar="[WORD]...", nargs=-1)
@click.option("--words", metavar="FILE", help="Also read words from a file, one a line.")
@click.option("--trace", is_flag=True, help="Show every neuron at every step, as in Table 1.")
@with_reading
def run(
    source: str, typed: tuple[str, ...], words: str | None, trace: bool, reading: Reading
) -> Result:
    """Say which words are accepted.

    A word is 0110, or has commas between its letters. The empty word is "" or ε.

    \b
    Example:
      oneann run fixtures/figure1.toml 1100 --trace
    """
    language = load(source, **reading)
    if not typed and words is None:
        raise InputError("give a word, or a file of words with --words")
    coded = []
    for word in typed:
        with located(f"the word {quoted(word.strip())}"):
            coded.append(language.letter_numbers(word))
    coded += read_words(words, language) if words is not None else []
    answers = running.accepted(language, coded)
    alphabet = language.alphabet
    traces = [load_network(language).trace([alphabet[i] for i in word]) for word in coded if trace]

    def text() -> str:
        lines = [
            ("accepted  " if answer else "rejected  ")
            + show_word([alphabet[i] for i in word], alphabet)
            for word, answer in zip(coded, answers, strict=True)
        ]
        return "\n".join(
            [f"{trace_table(t)}\n{x}" for t, x in zip(traces, lines, strict=False)] or lines
        )

    return Result(
        text,
        lambda: {
            "accepted": answers,
            **({"traces": list(map(trace_json, traces))} if trace else {}),
        },
    )
