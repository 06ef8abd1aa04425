"""The values of y from which a given word is accepted, exactly."""

from collections.abc import Sequence

from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import Interval, union
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering

_EMPTY_WORD = 0


class Acceptance:
    """The set for a·u is the pull-back of the sets for u, so words share the work on suffixes."""

    def __init__(self, automaton: RegisterAutomaton, budget: Budget) -> None:
        self._automaton, self._budget = automaton, budget
        self._suffixes = Numbering((-1, -1))
        """After the empty word, each is a letter and the number of the rest."""
        self._known: dict[tuple[int, int], list[Interval]] = {}

    def values(self, state: int, word: Sequence[int]) -> list[Interval]:
        """Where a non-empty word is accepted, as disjoint intervals in ascending order."""
        suffix = _EMPTY_WORD
        for letter in reversed(word):
            suffix = self._suffixes((letter, suffix))
        needed = Numbering((state, suffix))
        for control, each in needed:
            letter, rest = self._suffixes.keys[each]
            if rest != _EMPTY_WORD and (control, each) not in self._known:
                self._budget.spend()
                for piece in self._automaton.step(control, letter):
                    needed((piece.target, rest))
        for key in reversed(needed.keys):  # shorter suffixes first
            if key not in self._known:
                self._known[key] = self._pulled_back(*key)
        return self._known[state, suffix]

    def _pulled_back(self, state: int, suffix: int) -> list[Interval]:
        letter, rest = self._suffixes.keys[suffix]
        step = self._automaton.step(state, letter)
        if rest == _EMPTY_WORD:
            return union(piece.guard for piece in step if piece.output)
        parts = []
        for piece in step:
            for later in self._known[piece.target, rest]:
                self._budget.spend(4, later.lower.point.bits)
                parts.append(piece.pull_back(later))
        return union(parts)
