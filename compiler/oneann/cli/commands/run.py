"""`oneann run`."""

from collections.abc import Sequence

import click

from oneann.api import running
from oneann.api.running import Answers
from oneann.api.sources import load
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.languages.letters import Alphabet, Word, show_word
from oneann.cli.options import Reading, check_output, output_option, with_reading
from oneann.cli.reporting import Command, Result
from oneann.frontend.input_log import is_log, read_log
from oneann.frontend.storage import write_bytes
from oneann.frontend.word_list import read_lines
from oneann.machines.models.model import Model
from oneann.machines.networks.network import Network
from oneann.machines.system import System
from oneann.render.run_tables import (
    signals_csv,
    signals_json,
    signals_table,
    trace_json,
    trace_table,
)
from oneann.support.errors import InputError, located, quoted


@click.command(cls=Command)
@click.argument("source")
@click.argument("typed", metavar="[WORD]...", nargs=-1)
@click.option(
    "--words",
    metavar="FILE",
    multiple=True,
    help="Also read words from a file, one a line. A .csv log is one word.",
)
@click.option("--trace", is_flag=True, help="Show every value at every step.")
@click.option(
    "--decimals", is_flag=True, help="Trace a network with one row a letter, in decimals."
)
@click.option("--columns", metavar="A,B,…", help="The same, with only these values.")
@output_option("that trace as a .csv file")
@with_reading
def run(
    source: str,
    typed: tuple[str, ...],
    words: tuple[str, ...],
    trace: bool,
    decimals: bool,
    columns: str | None,
    output: str | None,
    reading: Reading,
) -> Result:
    """Say which words are accepted.

    A word is 0110, or has commas between its letters; 1{46}0 repeats a letter. The empty word is
    "" or ε. A model's letter is its inputs' values, joined by ":". A .csv log, as a
    word or after --words, has a column for each input and a row for each step.

    \b
    Examples:
      oneann run fixtures/figure1.toml 1100 --trace
      oneann run fixtures/models/lif.toml '(1:0){5}' --columns v,spike
    """
    words += tuple(filter(is_log, typed))
    typed = tuple(word for word in typed if not is_log(word))
    for kept in source, *words:
        check_output(output, ["csv"], kept)
    language = load(source, **reading)
    if not typed and not words:
        raise InputError("give a word, or a file of words with --words")
    system = unwrapped(language)
    has_no_output = isinstance(system, Model) and system.output is None
    in_rows = decimals or columns is not None or output is not None or has_no_output
    if not (trace or in_rows):
        if isinstance(system, Model) and system.assume is not None:
            read = _read(language, typed, words)
            return _with_breaks(_answers(language, read, ()), system, read)
        logs = [path for path in words if is_log(path)]
        return _answers(language, _read(language, typed, logs), [x for x in words if x not in logs])
    if not isinstance(system, System):
        raise InputError(f"{source}: a trace needs a network or a model; build one first")
    if isinstance(system, Network) and not in_rows:
        return _as_table_1(system, _read(system, typed, words))
    read = _read(system, typed, words)
    return _with_breaks(_as_rows(system, read, columns, output), system, read)


def _alphabet(language: Language) -> Alphabet | None:
    """None for a model that reads its letters with no list of them."""
    return language.alphabet if not isinstance(language, System) or language.is_language else None


def _read(language: Language, typed: Sequence[str], paths: Sequence[str]) -> list[Word]:
    def read(text: str) -> Word:
        if isinstance(language, System):
            return language.word(text)
        return tuple(map(language.alphabet.__getitem__, language.letter_numbers(text)))

    words = []
    for text in typed:
        with located(f"the word {quoted(text.strip())}"):
            words.append(read(text))
    for path in paths:
        words += [read_log(path, language)] if is_log(path) else read_lines(path, read)
    return words


def _answers(language: Language, words: list[Word], paths: Sequence[str]) -> Result:
    alphabet = _alphabet(language)
    words = words + _read(language, (), paths if alphabet is None else ())
    answers = Answers([show_word(word, alphabet) for word in words], running.run(language, words))
    for path in () if alphabet is None else paths:
        listed = running.run_word_list(language, path)
        answers = Answers(answers.words + listed.words, answers.accepted + listed.accepted)
    return Result(answers.text, lambda: {"accepted": answers.accepted})


def _with_breaks(result: Result, system: System, words: list[Word]) -> Result:
    """It also says which words break the model's assumption."""
    if system.program.assumed is None:
        return result
    breaks = list(map(system.assumption_broken_at, words))
    lines = (
        f'word {number:,} breaks "assume" at letter {letter:,}, so no claim covers it'
        for number, letter in enumerate(breaks, 1)
        if letter
    )
    return result._replace(
        data=lambda: result.data() | {"assumption_broken_at": breaks}, message="\n".join(lines)
    )


def _verdict(system: System, word: Word, accepted: bool | None) -> str:
    shown = show_word(word, _alphabet(system))
    return "" if accepted is None else Answers([shown], [accepted]).text()


def _as_table_1(network: Network, words: list[Word]) -> Result:
    traces = list(map(network.trace, words))
    answers = [each.moments[-1].accepted for each in traces]
    return Result(
        lambda: "\n".join(
            f"{trace_table(each)}\n{_verdict(network, each.word, answer)}"
            for each, answer in zip(traces, answers, strict=True)
        ),
        lambda: {"accepted": answers, "traces": list(map(trace_json, traces))},
    )


def _as_rows(system: System, words: list[Word], columns: str | None, output: str | None) -> Result:
    if output is not None and len(words) != 1:
        raise InputError(f"a .csv file holds the trace of one word, and there are {len(words):,}")
    runs = [system.signals(word, columns) for word in words]
    empty = system.program.accepts_empty
    answers = [None if run.accepted is None else (empty, *run.accepted)[-1] for run in runs]
    verdicts = [_verdict(system, *pair) for pair in zip(words, answers, strict=True)]
    if output is not None:
        write_bytes(output, signals_csv(runs[0]).encode())
        return Result(lambda: verdicts[0], lambda: {"accepted": answers})
    return Result(
        lambda: "\n".join(
            f"{signals_table(run)}\n{verdict}".rstrip()
            for run, verdict in zip(runs, verdicts, strict=True)
        ),
        lambda: {"accepted": answers, "signals": list(map(signals_json, runs))},
    )
