"""Membership of many words."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from oneann.api.sources import Source, load
from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.batches import Batch, plain_batch
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.languages.letters import WordLike
from oneann.frontend.storage import PathLike
from oneann.frontend.word_list import read_word_list
from oneann.machines.networks.network import Network
from oneann.machines.programs.shapes import is_like_a_trained_network
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.registers.side_by_side import OPEN, run_dfa, run_register
from oneann.machines.system import System
from oneann.support.errors import InputError, LimitError, quoted
from oneann.support.limits import DEFAULT_LIMITS, Limits

_LETTERS_A_STATE = 10
"""Building a state of a faster form costs about as much as running an expression this far."""
_NETWORK_LETTERS_A_STATE = 1000
"""A network runs far quicker than an expression, so it takes more letters to pay for a state."""
_FEWEST_STATES = 100
"""Input that pays for no more than this is done with in a moment anyway."""


class Answers(NamedTuple):
    words: list[str]
    accepted: list[bool]

    def text(self) -> str:
        """A line for each word, such as `accepted  0110`."""
        parts = self.words * 2
        parts[::2] = map(["\nrejected  ", "\naccepted  "].__getitem__, self.accepted)
        parts[1::2] = self.words
        return "".join(parts)[1:]


def run(source: Source, words: Iterable[WordLike]) -> list[bool]:
    """Whether each word is accepted."""
    if isinstance(words, str):
        raise InputError(
            f"run takes a list of words: write [{quoted(words)}], or ask accepts({quoted(words)})"
        )
    language, given = load(source), list[Any](words)
    kinds = set(map(type, given))
    if not all(issubclass(kind, Iterable) for kind in kinds):
        raise InputError("run takes a list of words, each of them text or a list of letters")
    try:
        alphabet = language.alphabet
    except InputError:  # a model may have too many letters to list, and reads them itself
        return list(map(language.accepts, given))
    if kinds != {str}:
        return accepted(language, list(map(language.letter_numbers, given)))
    batch, others = plain_batch(given, alphabet)
    rest = Batch.of([language.letter_numbers(given[index]) for index in others])
    return _accepted(language, batch.replaced(others, rest))


def run_word_list(language: Language, path: PathLike) -> Answers:
    batch, texts = read_word_list(path, language)
    return Answers(texts, _accepted(language, batch))


def accepted(language: Language, words: Sequence[Sequence[int]]) -> list[bool]:
    """For words that are given by the positions of their letters."""
    return _accepted(language, Batch.of(words))


def _accepted(language: Language, batch: Batch) -> list[bool]:
    match language := _faster_form(language, int(batch.lengths.sum())):
        case Dfa():
            answers = run_dfa(language, batch)
        case RegisterAutomaton():
            answers = run_register(language, batch)
        case System() if is_like_a_trained_network(language.program):
            from oneann.domains.affine.word_runs import run_in_intervals

            answers = run_in_intervals(language, batch)
        case _:
            answers = np.full(len(batch.lengths), OPEN, np.int8)
    alone = np.flatnonzero(answers == OPEN)
    answers[alone] = list(map(language.accepts_numbers, batch.words(alone)))
    results: list[bool] = answers.astype(np.bool_).tolist()
    return results


def _faster_form(language: Language, letters: int) -> Language:
    """A DFA or a register automaton, if one is found with the effort that the input pays for."""
    is_network = isinstance(unwrapped(language), Network)
    effort = letters // (_NETWORK_LETTERS_A_STATE if is_network else _LETTERS_A_STATE)
    if effort > _FEWEST_STATES and not isinstance(language, Dfa | RegisterAutomaton):
        limits = Limits(effort, effort, effort).within(DEFAULT_LIMITS)
        with suppress(LimitError):
            if is_plainly_regular(language):
                return evaluate(language, limits)
            from oneann.middle.lowering import lower  # a few words need none of it

            return lower(language, limits) or language
    return language
