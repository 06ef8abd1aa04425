"""A complete deterministic finite automaton, held as a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from oneann.automata.languages.acceptor import State
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import Alphabet, WordLike, make_alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.support.errors import InputError, counted, located
from oneann.support.kernels import Array

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Dfa(Language):
    """States are 0 to `len(dfa) - 1`. `transitions[state][letter index]` is a read-only array."""

    alphabet: Alphabet
    transitions: Array
    is_final: Array
    """One Boolean a state."""
    start: int

    def __init__(
        self,
        alphabet: WordLike,
        transitions: Sequence[Sequence[int]] | Array,
        accepting: Iterable[int] | Array,
        start: int = 0,
    ) -> None:
        with located("alphabet"):
            letters = make_alphabet(alphabet)
        with located("transitions"):
            table = _states(_rectangle(transitions, len(letters)), len(transitions))
        is_final = np.zeros(len(table), np.bool_)
        with located("accepting"):
            listed = accepting if isinstance(accepting, np.ndarray) else list(accepting)
            is_final[_states(listed, len(table))] = True
        with located("start"):
            _states([start], len(table))
        self.__setstate__(
            {"alphabet": letters, "transitions": table, "is_final": is_final, "start": int(start)}
        )

    @classmethod
    def trusted(cls, alphabet: Alphabet, table: Array, is_final: Array, start: int = 0) -> "Dfa":
        """Take over arrays that are known to be valid, with no check and no copy."""
        dfa = object.__new__(cls)
        table = np.ascontiguousarray(table, np.int32).reshape(len(is_final), len(alphabet))
        dfa.__setstate__(
            {"alphabet": alphabet, "transitions": table, "is_final": is_final, "start": start}
        )
        return dfa

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.transitions.flags.writeable = self.is_final.flags.writeable = False

    @property
    def description(self) -> str:
        return "the DFA"

    @property
    def accepting(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.is_final).tolist())

    def __len__(self) -> int:
        return len(self.is_final)

    def __eq__(self, other: object) -> bool:
        """Equal tables. For compiled DFAs over one alphabet, that is equal languages."""
        return (
            isinstance(other, Dfa)
            and (self.alphabet, self.start) == (other.alphabet, other.start)
            and np.array_equal(self.is_final, other.is_final)
            and np.array_equal(self.transitions, other.transitions)
        )

    def __hash__(self) -> int:
        """Of the first rows only, so that it takes no longer for millions of states."""
        return hash((self.alphabet, len(self), self.transitions[:64].tobytes()))

    def __repr__(self) -> str:
        return f"<Dfa: {counted(len(self), 'state')}, {counted(len(self.alphabet), 'letter')}>"

    def initial_state(self) -> State:
        return self.start

    def next_state(self, state: State, letter: str) -> State:
        return self.transitions.item(state, self.letter_index[letter])

    def is_accepting(self, state: State) -> bool:
        return bool(self.is_final[state])

    def accepts_numbers(self, letters: Sequence[int]) -> bool:
        state, table, width = self.start, self.transitions.ravel().data, len(self.alphabet)
        for letter in letters:
            state = table[state * width + letter]
        return self.is_accepting(state)

    def over(self, alphabet: Alphabet) -> "Dfa":
        if super().over(alphabet) is self:
            return self
        columns = [self.letter_index[letter] for letter in alphabet]
        return Dfa.trusted(alphabet, self.transitions[:, columns], self.is_final, self.start)

    def reverse(self) -> Language:
        return self.to_nfa().reverse()

    def dead_ends(self) -> Array:
        """Whether each state rejects and is never left."""
        stays: Array = (self.transitions == np.arange(len(self))[:, None]).all(axis=1)
        return stays & ~self.is_final

    def to_nfa(self) -> Nfa:
        """The same language, without the edges into dead ends."""
        sources, letters = np.nonzero(~self.dead_ends()[self.transitions])
        edges = np.column_stack([sources, letters, self.transitions[sources, letters]])
        return Nfa(self.alphabet, len(self), (self.start,), self.accepting, edges)

    def to_automata(self) -> Any:
        """The same automaton as an automata-lib DFA."""
        from automata.fa.dfa import DFA

        rows = (dict(zip(self.alphabet, row, strict=True)) for row in self.transitions.tolist())
        return DFA(
            states=frozenset(range(len(self))),
            input_symbols=frozenset(self.alphabet),
            transitions=dict(enumerate(rows)),
            initial_state=self.start,
            final_states=frozenset(self.accepting),
        )

    def to_networkx(self) -> "networkx.MultiDiGraph[int]":
        """Nodes have `accepting`; edges have `letter`, their key too; the graph has `start`."""
        import networkx

        graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph(start=self.start)
        graph.add_nodes_from((s, {"accepting": f}) for s, f in enumerate(self.is_final.tolist()))
        for state, row in enumerate(self.transitions.tolist()):
            for letter, target in zip(self.alphabet, row, strict=True):
                graph.add_edge(state, target, key=letter, letter=letter)
        return graph


def _rectangle(rows: Any, width: int) -> Any:
    if len(rows) == 0:
        raise InputError("a DFA needs at least one state")
    if set(map(len, rows[:1] if isinstance(rows, np.ndarray) else rows)) != {width}:
        state = next(state for state, row in enumerate(rows) if len(row) != width)
        raise InputError(f"state {state} has {len(rows[state])} targets for {width} letters")
    if isinstance(rows, np.ndarray):
        return rows
    flat = np.array(list(chain.from_iterable(rows)))  # twice as quick as from the nested lists
    return flat.reshape(len(rows), width, *flat.shape[1:])


def _states(numbers: Any, count: int) -> Array:
    array = np.asarray(numbers)
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"states must be whole numbers from 0 to {count - 1}")
    if array.size and (array.min() < 0 or array.max() >= count):
        wrong = array.min() if array.min() < 0 else array.max()
        raise InputError(f"there is no state {wrong}: the states are 0 to {count - 1}")
    return array.astype(np.int32, order="C")
