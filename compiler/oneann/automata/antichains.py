"""Evidence that one NFA's language is inside another's, and its check.

A word leads the left NFA to some states, and the right one to a set. A pair of one such state and
that set is bad if the state accepts and no member of the set does. A smaller set reaches a bad pair
whenever a larger one does, so the minimal pairs stand for all of them (De Wulf, Doyen, Henzinger
and Raskin 2006).
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.support.limits import Budget

COMPARISONS_A_STEP = 16
"""Sets are compared in C, and pairs are made in Python."""

States = frozenset[int]
Pair = tuple[int, States]


class NfaReader:
    """Runs an NFA between any two sets of states. It keeps only the states that read or end."""

    def __init__(self, nfa: Nfa, starts: Iterable[int], ends: Iterable[int]) -> None:
        self.nfa, self.ends = nfa, frozenset(ends)
        self.starts = self._kept(starts)
        self._moves: dict[States, dict[int, States]] = {}

    @classmethod
    def of(cls, nfa: Nfa) -> "NfaReader":
        return cls(nfa, nfa.starts, nfa.accepting)

    def moves(self, states: States) -> dict[int, States]:
        """The set after each letter that one of these states reads."""
        if states not in self._moves:
            moves = self.nfa.moves(states).items()
            self._moves[states] = {letter: self._kept(targets) for letter, targets in moves}
        return self._moves[states]

    def _kept(self, states: Iterable[int]) -> States:
        rows = self.nfa.outgoing
        return frozenset(
            state
            for state in self.nfa.closure(states)
            if len(rows[state]) > (EMPTY_MOVE in rows[state]) or state in self.ends
        )


def is_bad(left: NfaReader, right: NfaReader, pair: Pair) -> bool:
    state, others = pair
    return state in left.ends and right.ends.isdisjoint(others)


def successors(left: NfaReader, right: NfaReader, pair: Pair) -> Iterator[tuple[int, Pair]]:
    """Each letter, with a pair that it leads to."""
    state, others = pair
    answers = right.moves(others)
    for letter, targets in left.moves(frozenset([state])).items():
        for target in targets:
            yield letter, (target, answers.get(letter, frozenset()))


class Pairs:
    """A set of pairs. Sets are filed by size, since those of one size need only be looked up."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self._sets: dict[int, dict[int, set[States]]] = defaultdict(lambda: defaultdict(set))
        self.comparisons = 0
        for pair in pairs:
            self.add(pair)

    def __iter__(self) -> Iterator[Pair]:
        for state, by_size in self._sets.items():
            yield from ((state, others) for sets in by_size.values() for others in sets)

    def add(self, pair: Pair) -> None:
        state, others = pair
        self._sets[state][len(others)].add(others)

    def covers(self, pair: Pair) -> bool:
        """Whether it has a pair of the same state, whose set is part of this one's."""
        state, others = pair
        for size, sets in self._sets[state].items():
            self.comparisons += len(sets) if size < len(others) else 1
            if others in sets or (size < len(others) and any(map(others.issuperset, sets))):
                return True
        return False

    def remove_above(self, pair: Pair) -> list[Pair]:
        """Remove and return the pairs that this one covers, apart from itself."""
        state, others = pair
        removed = []
        for size, sets in self._sets[state].items():
            if size > len(others):
                self.comparisons += len(sets)
                sets.difference_update(larger := list(filter(others.issubset, sets)))
                removed += [(state, each) for each in larger]
        return removed


class Antichain(NamedTuple):
    """An inductive invariant which shows that `right` accepts every word that `left` does."""

    left: Nfa
    right: Nfa
    backwards: bool
    """Whether the pairs are those of the two NFAs reversed."""
    pairs: frozenset[Pair]

    def is_valid(self, budget: Budget) -> bool:
        """No pair is bad, and they cover the first pairs and their own successors."""
        if self.left.alphabet != self.right.alphabet or not all(
            0 <= state < self.left.states and all(0 <= each < self.right.states for each in others)
            for state, others in self.pairs
        ):
            return False
        left, right = (
            NfaReader.of(nfa.reverse() if self.backwards else nfa)
            for nfa in (self.left, self.right)
        )
        known = Pairs(self.pairs)

        def is_covered(pair: Pair) -> bool:
            (_, others), before = pair, known.comparisons
            found = known.covers(pair)
            budget.spend(1 + (len(others) + known.comparisons - before) // COMPARISONS_A_STEP)
            return found

        return all(is_covered((state, right.starts)) for state in left.starts) and all(
            not is_bad(left, right, pair)
            and all(is_covered(after) for _, after in successors(left, right, pair))
            for pair in self.pairs
        )
