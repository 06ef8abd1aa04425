"""A nondeterministic finite automaton with empty moves, held as a list of edges."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oneann.automata.languages.acceptor import State
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import Alphabet, WordLike, make_alphabet, outside, positions
from oneann.support.errors import counted
from oneann.support.kernels import Array
from oneann.support.numbering import Numbering
from oneann.support.progress import report

EMPTY_MOVE = -1

_EDGES_A_REPORT = 16_384


@dataclass(frozen=True, eq=False, repr=False)
class Nfa(Language):
    alphabet: Alphabet
    states: int
    starts: tuple[int, ...]
    accepting: tuple[int, ...]
    edges: Array
    """Rows of source, letter index or EMPTY_MOVE, and target."""

    def __post_init__(self) -> None:
        edges = np.array(self.edges, np.int32).reshape(-1, 3)
        edges.flags.writeable = False
        vars(self).update(edges=edges)

    @classmethod
    def from_moves(
        cls,
        alphabet: WordLike | None,
        starts: Iterable[Hashable],
        accepting: Iterable[Hashable],
        moves: Iterable[tuple[Hashable, str, Hashable]],
    ) -> "Nfa":
        """From named states. `""` is an empty move. With no alphabet, the letters are sorted."""
        number: Numbering[Hashable] = Numbering()
        first = tuple(map(number, starts))
        edges = [(number(source), letter, number(target)) for source, letter, target in moves]
        used = {letter for _, letter, _ in edges} - {""}
        letters = make_alphabet(sorted(used) if alphabet is None else alphabet)
        if extra := used.difference(letters):
            raise outside(extra, letters)
        index = positions(letters) | {"": EMPTY_MOVE}
        final = tuple(sorted(map(number, accepting)))
        table = np.array([(source, index[letter], target) for source, letter, target in edges])
        return cls(letters, len(number), first, final, table)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Nfa) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"<Nfa: {counted(self.states, 'state')}, {counted(len(self.alphabet), 'letter')}>"

    @property
    def description(self) -> str:
        return "the NFA"

    @property
    def _key(self) -> Hashable:
        return self.alphabet, self.starts, self.accepting, self.edges.tobytes()

    @cached_property
    def outgoing(self) -> list[dict[int, list[int]]]:
        """For each state, the targets of each letter index and of EMPTY_MOVE."""
        rows: list[dict[int, list[int]]] = [{} for _ in range(self.states)]
        for start in range(0, len(self.edges), _EDGES_A_REPORT):
            if start:
                report("building an NFA", start)
            edges = self.edges[start : start + _EDGES_A_REPORT]
            for source, letter, target in zip(*edges.T.tolist(), strict=True):
                rows[source].setdefault(letter, []).append(target)
        return rows

    @cached_property
    def _final(self) -> frozenset[int]:
        return frozenset(self.accepting)

    def closure(self, states: Iterable[int]) -> frozenset[int]:
        """These states and all that empty moves reach from them."""
        reached, outgoing = set(states), self.outgoing
        waiting = list(reached)
        for state in waiting:
            for target in outgoing[state].get(EMPTY_MOVE, ()):
                if target not in reached:
                    reached.add(target)
                    waiting.append(target)
        return frozenset(reached)

    def moves(self, states: Iterable[int]) -> dict[int, set[int]]:
        """For each letter index that one of these states reads, where its edges lead."""
        targets: dict[int, set[int]] = defaultdict(set)
        for state in states:
            for letter, reached in self.outgoing[state].items():
                targets[letter].update(reached)
        targets.pop(EMPTY_MOVE, None)
        return targets

    def initial_state(self) -> State:
        return self.closure(self.starts) or None

    def next_state(self, state: State, letter: str) -> State:
        index, outgoing = self.letter_index[letter], self.outgoing
        return self.closure(t for s in state for t in outgoing[s].get(index, ())) or None

    def is_accepting(self, state: State) -> bool:
        return not self._final.isdisjoint(state)

    def reverse(self) -> "Nfa":
        return Nfa(self.alphabet, self.states, self.accepting, self.starts, self.edges[:, ::-1])
