"""Listing, counting and sampling the words of a source. It need not have a DFA."""

from operator import index
from random import Random

import numpy as np

from oneann.api.compiling import compile, guessed
from oneann.api.sources import Source, load
from oneann.automata.counting import continuations, words_at
from oneann.automata.growth import Growth, growth_rate
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Word
from oneann.backend.analysis.up_to_length import dfa_up_to
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.kernels import Array
from oneann.support.limits import DEFAULT_LIMITS, Budget, Limits
from oneann.support.progress import time_limit

MAX_WORD_LENGTH = 10_000
MAX_LISTED_WORDS = 1_000_000
MAX_LISTED_LETTERS = 20_000_000


def count(source: Source, up_to: int, limits: Limits = DEFAULT_LIMITS) -> list[int]:
    """The exact number of accepted words of each length from 0 to `up_to`."""
    up_to = _whole("the length", up_to, MAX_WORD_LENGTH)
    with time_limit(limits.timeout):
        dfa = dfa_up_to(load(source), up_to, limits, guessed)
        return [int(each[0]) for each in continuations(dfa, up_to, _budget(limits), kept=False)]


def words(source: Source, up_to: int, limits: Limits = DEFAULT_LIMITS) -> list[Word]:
    """The accepted words of at most `up_to` letters: shortest first, then in alphabet order."""
    up_to = _whole("the length", up_to, MAX_WORD_LENGTH)
    with time_limit(limits.timeout):
        dfa = dfa_up_to(load(source), up_to, limits, guessed)
        counts, total, letters = [], 0, 0
        for length, each in enumerate(continuations(dfa, up_to, _budget(limits), kept=True)):
            counts.append(each)
            total, letters = total + int(each[0]), letters + length * int(each[0])
            _check_size(total, letters, f"stop at length {length - 1}, or count or sample them")
        return [
            word
            for length, each in enumerate(counts)
            for word in _spelt(dfa, words_at(dfa, counts, length, range(each[0])))
        ]


def sample(
    source: Source,
    length: int,
    size: int = 1,
    limits: Limits = DEFAULT_LIMITS,
    *,
    seed: int | None = None,
) -> list[Word]:
    """`size` independent draws, uniform among the accepted words of this length, if there are any.

    With a seed, the words depend only on the language and the order of its alphabet.
    """
    length = _whole("the length", length, MAX_WORD_LENGTH)
    size = _whole("the size of a sample", size, MAX_LISTED_WORDS)
    _check_size(size, size * length, "draw fewer")
    with time_limit(limits.timeout):
        dfa = dfa_up_to(load(source), length, limits, guessed)
        counts = list(continuations(dfa, length, _budget(limits), kept=True))
        total, random = int(counts[length][0]), Random(seed)
        ranks = [random.randrange(total) for _ in range(size if total else 0)]
        return _spelt(dfa, words_at(dfa, counts, length, ranks))


def growth(source: Source, limits: Limits = DEFAULT_LIMITS) -> Growth:
    """The factor by which the counts grow with each letter. Raises what `compile` does."""
    with time_limit(limits.timeout):
        return growth_rate(compile(source, limits))


def _budget(limits: Limits) -> Budget:
    return Budget(limits, "counting the words")


def _spelt(dfa: Dfa, rows: Array) -> list[Word]:
    """By columns, since a list for each word would keep the garbage collector busy."""
    columns = np.array(dfa.alphabet, object)[rows.T].tolist()
    return list(zip(*columns, strict=True)) if columns else [()] * len(rows)


def _whole(what: str, value: int, most: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise InputError(f"{what} must be a whole number from 0 on, not {quoted(value)}")
    if value > most:
        raise too_large(what, most)
    return index(value)


def _check_size(total: int, letters: int, advice: str) -> None:
    if total > MAX_LISTED_WORDS or letters > MAX_LISTED_LETTERS:
        raise InputError(
            f"the list would pass the limit of {MAX_LISTED_WORDS:,} words or "
            f"{MAX_LISTED_LETTERS:,} letters: {advice}"
        )
