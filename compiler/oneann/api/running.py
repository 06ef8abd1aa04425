"""Membership of many words."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from oneann.api.sources import Source, load
from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language
from oneann.languages.words import WordLike
from oneann.machines.register import Machine
from oneann.middle import lowering
from oneann.support.errors import LimitError
from oneann.support.limits import DEFAULT_LIMITS, Limits

_LETTERS_A_STATE = 10


def run(source: Source, words: Iterable[WordLike]) -> list[bool]:
    """Whether each word is accepted."""
    language = load(source)
    return accepted(language, [language.letter_numbers(word) for word in words])


def accepted(language: Language, words: Sequence[Sequence[int]]) -> list[bool]:
    """Much input pays for a faster form of the language, if one is quick to find."""
    effort = sum(map(len, words)) // _LETTERS_A_STATE
    if effort > 100 and not isinstance(language, Dfa | Machine):
        limits = Limits(effort, effort, effort).within(DEFAULT_LIMITS)
        with suppress(LimitError):
            if is_plainly_regular(language):
                language = evaluate(language, limits)
            else:
                language = lowering.lower(language, limits) or language
    return list(map(language.accepts_numbers, words))
