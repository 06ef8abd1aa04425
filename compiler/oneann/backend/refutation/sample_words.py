"""Short words that sample a register evenly: forwards by their values, backwards by their jumps.

Both searches are breadth-first, and go on only from a word that is the first in some bucket: a
control state, and an interval of length 1/resolution. So each lists at most a word a bucket.
"""

from collections.abc import Iterable, Iterator
from math import floor

from oneann.machines.registers.register import Configuration, RegisterAutomaton
from oneann.middle.acceptance import Acceptance
from oneann.numbers.intervals import UNIT
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering


def reaching_words(
    automaton: RegisterAutomaton, resolution: int, budget: Budget
) -> Iterator[tuple[tuple[int, ...], Configuration]]:
    """Words that lead into different buckets, each with the configuration that it leads to."""
    queue: list[tuple[tuple[int, ...], Configuration]] = [((), automaton.initial_state())]
    seen = set()
    for word, origin in queue:
        yield word, origin
        budget.spend(2 * len(automaton.alphabet), origin.value.bits)
        for letter, name in enumerate(automaton.alphabet):
            at = automaton.next_state(origin, name)
            if (bucket := (at.control, floor(at.value * resolution))) not in seen:
                seen.add(bucket)
                queue.append(((*word, letter), at))


def probing_words(
    automaton: RegisterAutomaton,
    acceptance: Acceptance,
    seeds: Iterable[tuple[int, ...]],
    resolution: int,
    budget: Budget,
) -> list[tuple[int, ...]]:
    """The seeds, and words whose answer changes in a bucket where that of no earlier one does."""
    letters, kept = range(len(automaton.alphabet)), Numbering(*seeds)
    candidates = Numbering(*kept, *((letter,) for letter in letters))
    filled: set[tuple[int, int]] = set()
    for word in candidates:
        budget.spend(len(automaton.steps))
        buckets = {
            (state, floor(end.point * resolution))
            for state in range(len(automaton.steps))
            for interval in acceptance.values(state, word)
            for end in interval
            if end not in UNIT
        }
        if word in kept or not buckets <= filled:
            filled |= buckets
            kept(word)
            for letter in letters:
                candidates((letter, *word))
    return kept.keys
