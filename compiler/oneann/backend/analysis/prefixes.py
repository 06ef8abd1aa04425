"""Prefixes that no DFA can merge, with the suffixes that tell them apart (Myhill and Nerode).

Fill an observation table, as Angluin's L* does. Its rows are short words that reach different
buckets of y, and its columns are words whose answer changes in different buckets. Halve the
buckets until enough rows differ. For the reversed language, rows and columns change places.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations, count
from typing import NamedTuple

from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import Word
from oneann.backend.analysis.regularity import minimal_dfa
from oneann.backend.refutation.sample_words import probing_words, reaching_words
from oneann.checker.proofs import NotRegularError
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.acceptance import Acceptance
from oneann.middle.lowering import lower
from oneann.middle.moves import is_within
from oneann.numbers.intervals import point
from oneann.support.errors import InputError, counted, too_large
from oneann.support.limits import Budget, Limits

MAX_PREFIXES = 200
"""The cost is quadratic: each pair of prefixes gets a suffix, and is replayed with it."""

_Letters = tuple[int, ...]


class Inequivalent(NamedTuple):
    prefixes: tuple[Word, ...]
    suffixes: Mapping[tuple[int, int], Word]
    """For i < j, a word that is accepted after exactly one of the prefixes i and j."""


def inequivalent_prefixes(language: Language, wanted: int, limits: Limits) -> Inequivalent:
    """`wanted` prefixes, no two with the same residual. Raises InputError if the language is
    regular, and LimitError unless it is proved not to be."""
    if wanted > MAX_PREFIXES:
        raise too_large("the number of prefixes", MAX_PREFIXES)
    if wanted < 1:
        raise InputError("the number of prefixes must be at least 1")
    try:
        states = counted(len(minimal_dfa(language, limits)), "state")
    except NotRegularError as error:
        of_reversal = error.proof.of_reversal
    else:
        raise InputError(f"the language is regular: its minimal DFA has {states}")
    automaton = lower(language.reverse() if of_reversal else language, limits)
    assert automaton is not None, "the proof is about it"
    budget = Budget(limits, "the search for inequivalent prefixes")
    prefixes, suffixes, rows = _distinct_rows(automaton, of_reversal, wanted, budget)

    def named(word: _Letters) -> Word:
        return tuple(language.alphabet[letter] for letter in word)

    separating = {
        (i, j): next(s for s, a, b in zip(suffixes, rows[i], rows[j], strict=True) if a != b)
        for i, j in combinations(range(wanted), 2)
    }
    replayed = {(i, suffix) for pair, suffix in separating.items() for i in pair}
    answers = {}
    for i, suffix in replayed:
        budget.spend(len(prefixes[i]) + len(suffix))
        answers[i, suffix] = language.accepts_numbers(prefixes[i] + suffix)
    if any(answers[i, suffix] == answers[j, suffix] for (i, j), suffix in separating.items()):
        raise AssertionError("a suffix does not separate its prefixes")
    return Inequivalent(
        tuple(map(named, prefixes)), {pair: named(suffix) for pair, suffix in separating.items()}
    )


def _distinct_rows(
    automaton: RegisterAutomaton, of_reversal: bool, wanted: int, budget: Budget
) -> tuple[list[_Letters], list[_Letters], list[Sequence[bool]]]:
    """The first prefixes whose rows differ, the suffixes, and those rows."""
    acceptance = Acceptance(automaton, budget)
    for doublings in count(2):
        reached = list(reaching_words(automaton, 1 << doublings, budget))
        tests = probing_words(automaton, acceptance, [], 1 << doublings, budget)
        budget.spend(len(reached) * len(tests) // 2)
        accepted = [
            [acceptance.values(q, test) for test in tests] for q in range(len(automaton.steps))
        ]
        table = [
            (at.accepted, *(is_within(values, point(at.value)) for values in accepted[at.control]))
            for _, at in reached
        ]
        prefixes, suffixes = [word for word, _ in reached], [(), *tests]
        if of_reversal:
            prefixes, suffixes = [s[::-1] for s in suffixes], [p[::-1] for p in prefixes]
            table = list(zip(*table, strict=True))
        first: dict[Sequence[bool], _Letters] = {}
        for row, prefix in zip(table, prefixes, strict=True):
            first.setdefault(row, prefix)
        if len(first) >= wanted:
            break
    return list(first.values())[:wanted], suffixes, list(first)[:wanted]
