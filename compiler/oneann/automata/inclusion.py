"""Inclusion and equivalence of plainly regular languages.

Comparing DFAs is quickest when they can be built. A search through the minimal pairs of the NFAs
(see `antichains`) needs no DFA, and often ends at once where a DFA has 2³⁰ states. Either can be
exponential where the other is not, so they take turns with growing limits.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, cycle
from math import inf
from operator import gt
from typing import NamedTuple

from oneann.automata.antichains import (
    COMPARISONS_A_STEP,
    Antichain,
    NfaReader,
    Pair,
    Pairs,
    States,
    is_bad,
    successors,
)
from oneann.automata.evaluate import evaluate
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, Relettered, unwrapped
from oneann.automata.languages.letters import Alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.automata.product import first_difference, first_in_product
from oneann.automata.thompson import has_thompson_rule, thompson
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.strategies import Strategy, Turns, first_answer

_FIRST_STEPS, _GROWTH = 4096, 8
"""The steps of the first turn, and their factor from turn to turn: failed turns waste a seventh."""
_MEMBERS_A_STEP = 4
"""A pair costs a step, and more with a large set, whose members are moved one by one."""
_STATES_A_STEP = 16
"""A DFA's turn allows this many states a step, so that DFAs that can be built get most time."""


class InclusionOutcome(NamedTuple):
    counterexample: list[int] | None
    """The first shortest one, as positions in the alphabet. None if the claim holds."""
    antichains: tuple[Antichain, ...] = ()
    """Why it holds, unless DFAs showed it: left in right, and for an equivalence, right in left."""


def compare_regular(
    left: Language, right: Language, limits: Limits, *, both_ways: bool
) -> InclusionOutcome:
    """Whether left is inside right, or with `both_ways` equal to it. They have one alphabet."""
    sides = [automaton_of(left, limits), automaton_of(right, limits)]

    def efforts() -> Iterator[tuple[Limits, bool]]:
        """Growing limits, and whether they are the last. Neither search can be resumed."""
        for steps in (_FIRST_STEPS * _GROWTH**turn for turn in count()):
            some = limits.within(Limits(max_states=_STATES_A_STEP * steps, max_steps=steps))
            yield some, (some.max_states, some.max_steps) == (limits.max_states, limits.max_steps)

    def by_antichains(_: Turns) -> Iterator[InclusionOutcome | None]:
        for some, is_last in efforts():
            if is_last:
                yield _by_antichains(sides, some, both_ways)
            if sum(map(_edges, sides)) <= some.max_steps:
                with suppress(LimitError):
                    yield _by_antichains(sides, some, both_ways)
            yield None

    def by_dfas(_: Turns) -> Iterator[InclusionOutcome | None]:
        for some, is_last in efforts():
            likely = max((side.states for side in sides if isinstance(side, Nfa)), default=0)
            if likely <= some.max_states or some.max_states == limits.max_states:
                try:
                    for i, side in enumerate(sides):
                        sides[i] = side if isinstance(side, Dfa) else evaluate(side, some)
                except LimitError:
                    if is_last:
                        raise
                else:
                    yield _by_dfas(sides, limits, both_ways)
            yield None

    if all(isinstance(side, Dfa) for side in sides):
        return _by_dfas(sides, limits, both_ways)
    strategies = [Strategy("antichains", by_antichains), Strategy("determinizing", by_dfas)]
    return first_answer(strategies, limits, "comparing the automata")


def _by_dfas(sides: list[Dfa | Nfa], limits: Limits, both_ways: bool) -> InclusionOutcome:
    a, b = (side for side in sides if isinstance(side, Dfa))
    word = first_difference(a, b)
    if word is not None and not both_ways and not a.accepts_numbers(word):
        word = first_in_product(a, b, gt, limits)
    return InclusionOutcome(word)


def automaton_of(language: Language, limits: Limits) -> Dfa | Nfa:
    """Thompson's NFA of a plainly regular language, or its DFA where that has to be built."""

    def solve(part: Language, alphabet: Alphabet) -> Dfa:
        return evaluate(Relettered(alphabet, part), limits)

    if isinstance(core := unwrapped(language), Dfa):
        return core.over(language.alphabet)
    if has_thompson_rule(core):
        return thompson(language, language.alphabet, solve, limits)
    return evaluate(language, limits)


def _edges(automaton: Dfa | Nfa) -> int:
    return automaton.transitions.size if isinstance(automaton, Dfa) else len(automaton.edges)


def _by_antichains(sides: list[Dfa | Nfa], limits: Limits, both_ways: bool) -> InclusionOutcome:
    budget = Budget(limits, "the search through the NFAs")
    budget.spend(sum(map(_edges, sides)) // 2)
    nfas = [side.to_nfa() if isinstance(side, Dfa) else side for side in sides]
    words: list[list[int]] = []
    antichains: list[Antichain] = []
    for left, right in [nfas, nfas[::-1]] if both_ways else [nfas]:
        inclusion = _Inclusion(left, right, budget)
        found = inclusion.shortest(left.starts, right.starts, len(words[0]) if words else inf)
        if isinstance(found, Antichain):
            antichains.append(found)
        elif isinstance(found, list):
            words.append(inclusion.first_as_long_as(found))
    if words:
        return InclusionOutcome(min(words, key=lambda word: (len(word), word)))
    return InclusionOutcome(None, tuple(antichains))


class _NoneSoShort:
    """There is no counterexample up to the length that was asked about."""


_Found = list[int] | Antichain | _NoneSoShort
_Path = tuple[int, "_Path"] | None
"""A word, as its last letter and the rest."""


class _Inclusion:
    def __init__(self, left: Nfa, right: Nfa, budget: Budget) -> None:
        self.left, self.right, self.budget = left, right, budget
        self.reversed = left.reverse(), right.reverse()

    def shortest(self, lefts: Iterable[int], rights: Iterable[int], longest: float) -> _Found:
        """A shortest word that is accepted from the left states, and not from the right ones.

        Reversal can make exponentially many pairs into few, so both directions are searched.
        """
        forwards = (
            NfaReader(self.left, lefts, self.left.accepting),
            NfaReader(self.right, rights, self.right.accepting),
        )
        left, right = self.reversed
        backwards = NfaReader(left, left.starts, lefts), NfaReader(right, right.starts, rights)
        searches = self._search(*forwards, False, longest), self._search(*backwards, True, longest)
        return next(found for found in map(next, cycle(searches)) if found is not None)

    def _search(
        self, left: NfaReader, right: NfaReader, backwards: bool, longest: float
    ) -> Iterator[_Found | None]:
        """Breadth-first. A pair gives way only to one whose word is no longer than its own."""
        layer: dict[Pair, _Path] = {(state, right.starts): None for state in left.starts}
        known = Pairs(layer)
        for length in count():
            for pair, path in layer.items():
                if is_bad(left, right, pair):
                    yield _last_first(path) if backwards else _last_first(path)[::-1]
            if not layer:
                yield Antichain(self.left, self.right, backwards, frozenset(known))
            if length >= longest:
                yield _NoneSoShort()
            earlier, layer = layer, {}
            for pair, path in earlier.items():
                steps, known.comparisons = _steps_for(pair), 0
                for letter, after in successors(left, right, pair):
                    steps += _steps_for(after)
                    if not known.covers(after):
                        for covered in known.remove_above(after):
                            layer.pop(covered, None)
                        known.add(after)
                        layer[after] = letter, path
                self.budget.spend(steps + known.comparisons // COMPARISONS_A_STEP)
                yield None

    def first_as_long_as(self, shortest: list[int]) -> list[int]:
        """The first counterexample in alphabet order, given any shortest one.

        A pair may have given way to one with a later word, so each earlier letter is tried afresh.
        """
        word, left, right = shortest, NfaReader.of(self.left), NfaReader.of(self.right)
        lefts, rights = left.starts, right.starts
        for at in range(len(word)):
            moves, answers = left.moves(lefts), right.moves(rights)
            tried: set[tuple[States, States]] = set()
            for letter in sorted(moves):
                lefts, rights = moves[letter], answers.get(letter, frozenset())
                if letter == word[at]:
                    break
                if (lefts, rights) not in tried:
                    tried.add((lefts, rights))
                    if isinstance(rest := self.shortest(lefts, rights, len(word) - at - 1), list):
                        word = [*word[:at], letter, *rest]
                        break
        return word


def _steps_for(pair: Pair) -> int:
    _, others = pair
    return 1 + len(others) // _MEMBERS_A_STEP


def _last_first(path: _Path) -> list[int]:
    letters = []
    while path:
        letter, path = path
        letters.append(letter)
    return letters
