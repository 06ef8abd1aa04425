"""A short pattern for a DFA, by state elimination.

Finding the shortest is PSPACE-hard, and the length depends most on which automaton is eliminated.
So a few automata of the language are tried, the small ones in several orders.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import gt
from random import Random
from typing import NamedTuple

from oneann.automata.elimination import Notation, TooLongError, eliminate
from oneann.automata.evaluate import evaluate
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import letters
from oneann.automata.product import first_in_product
from oneann.frontend.pattern_syntax import NOTHING
from oneann.frontend.phrases import EMPTY_WORD, Phrase, Phrases
from oneann.support.errors import InputError, LimitError, too_large
from oneann.support.limits import MAX_NESTING, Limits

MAX_WRITTEN_PATTERN = 100_000
"""Characters. An automaton with more states than this is not tried."""
MAX_PATTERN_TABLE = 1_000_000
"""States × letters of the DFA. Past it, even finding that the pattern is too long is slow."""

_SLACK = 2
"""Labels that are together this many times too long are not expected to shrink enough."""
_ORDERS_A_STATE = 4
"""On random DFAs of up to 10 states, 100 orders gave under 1% more than this many a state."""
_EFFORT = 2000
"""The states that the further orders of one automaton may eliminate in all: under a second."""
_BIAS, _CHANGED = 8, 3
"""The next order is the best so far, with the costs of 3 states scaled by up to 8 either way."""
_SPARE_STATES = 1000
"""What another automaton of the language may have, beyond half as many states as the DFA."""

_START, _END = -1, -2


class _Candidate(NamedTuple):
    dfa: Dfa
    backwards: bool = False
    before: Phrase = EMPTY_WORD
    after: Phrase = EMPTY_WORD
    """What the language has on either side of the DFA's."""


def dfa_pattern(dfa: Dfa) -> str:
    """For a minimal DFA. It reads back as the same language."""
    if not dfa.is_final.any():
        return NOTHING
    if dfa.transitions.size > MAX_PATTERN_TABLE:
        raise too_large("for a pattern, the DFA's number of states × letters", MAX_PATTERN_TABLE)
    phrases = Phrases(dfa.alphabet)
    texts: list[str] = []
    for candidate in sorted(_candidates(dfa, phrases), key=lambda candidate: len(candidate.dfa)):
        longest = min([MAX_WRITTEN_PATTERN, *map(len, texts)])
        with suppress(TooLongError):
            texts.append(_best_order(candidate, phrases, longest))
    if not texts or len(best := min(texts, key=len)) > MAX_WRITTEN_PATTERN:
        raise InputError(
            f"no pattern was found within the limits of {MAX_WRITTEN_PATTERN:,} characters and "
            f"{MAX_NESTING} nested operators, for a DFA of {len(dfa):,} states"
        )
    return best or "()"


def _best_order(candidate: _Candidate, phrases: Phrases, longest: int) -> str:
    """Hill climbing from the greedy order. It is seeded, so a DFA always gets the same pattern."""
    states, random = len(candidate.dfa), Random(0)
    bias: dict[int, float] = {}
    best = _eliminated(candidate, phrases, longest, bias).text
    if len(best) <= states:  # little more than a chain, where the order does not matter
        return best
    for _ in range(min(_ORDERS_A_STATE * states, _EFFORT // states)):
        changes = {
            random.randrange(states): _BIAS ** random.uniform(-1, 1) for _ in range(_CHANGED)
        }
        with suppress(TooLongError):
            text = _eliminated(candidate, phrases, len(best), bias | changes).text
            if len(text) <= len(best):
                best, bias = text, bias | changes
    return best


def _candidates(dfa: Dfa, phrases: Phrases) -> Iterator[_Candidate]:
    """The DFA, and that of the reversal, which is tiny for `.*1.{9}`.

    If a word stays accepted whatever is put before it, then the language is `.*` followed by the
    words that have no accepted proper suffix: for `.*(ant|bee).*`, just the keywords.
    """
    limits = Limits(max_states=len(dfa) // 2 + _SPARE_STATES)
    cores = [_Candidate(dfa)]
    if dfa.alphabet:
        with suppress(LimitError):
            cores += _without_padding(dfa, phrases, limits)
    yield from cores
    with suppress(LimitError):
        yield cores[-1]._replace(dfa=evaluate(cores[-1].dfa.reverse(), limits), backwards=True)


def _without_padding(dfa: Dfa, phrases: Phrases, limits: Limits) -> Iterator[_Candidate]:
    seconds = set(dfa.transitions[dfa.start].tolist())
    later = (Dfa.trusted(dfa.alphabet, dfa.transitions, dfa.is_final, state) for state in seconds)
    if all(first_in_product(dfa, each, gt, limits) is None for each in later):
        letter = letters(dfa.alphabet, dfa.alphabet)
        longer = evaluate(letter + dfa, limits)
        everything = phrases.letters(frozenset(range(len(dfa.alphabet))))
        padding = phrases.through(EMPTY_WORD, everything, EMPTY_WORD)
        if dfa.is_final[dfa.transitions[dfa.is_final]].all():  # and whatever is put after it
            core = evaluate(dfa - longer - (dfa + letter), limits)
            yield _Candidate(core, before=padding, after=padding)
        else:
            yield _Candidate(evaluate(dfa - longer, limits), before=padding)


def _eliminated(
    candidate: _Candidate, phrases: Phrases, longest: int, bias: Mapping[int, float]
) -> Phrase:
    dfa, backwards, before, after = candidate
    if len(dfa) > MAX_WRITTEN_PATTERN:
        raise TooLongError
    members: dict[tuple[int, int], list[int]] = defaultdict(list)
    for source, letter, target in dfa.to_nfa().edges.tolist():
        members[source, target].append(letter)
    edges = [(s, phrases.letters(frozenset(group)), t) for (s, t), group in members.items()]
    edges += [(_START, EMPTY_WORD, dfa.start), *((s, EMPTY_WORD, _END) for s in dfa.accepting)]
    first, last = (_END, _START) if backwards else (_START, _END)
    paths = eliminate(
        [(t, label, s) for s, label, t in edges] if backwards else edges,
        (first, last),
        Notation(phrases.either, phrases.through),
        longest=_SLACK * longest + len(edges),
        bias=bias,
    )
    return phrases.through(phrases.through(before, None, paths[first][last]), None, after)
