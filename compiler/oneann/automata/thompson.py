"""An NFA of linear size for union, concatenation, repetition and image (Thompson 1968).

Each part is read from a given state, and gives the state where it ends. No part adds an edge into
the state that it starts from, so the words that reach a state never change once it is returned,
and any number of parts can go on from it.

Saved certificates name these states by number, so the numbering must stay as it is.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import chain

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import (
    Concatenation,
    Image,
    Language,
    Letters,
    Repetition,
    Union,
    unwrapped,
)
from oneann.automata.languages.letters import Alphabet, positions
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.support.kernels import Array
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering
from oneann.support.progress import report

Solver = Callable[[Language, Alphabet], Dfa]
"""Gives the DFA of any other part, over an alphabet that holds the part's own."""

_EDGES_A_STATE = 4
"""The NFA may have this many edges for each state that a DFA over two letters may have."""


def has_thompson_rule(language: Language) -> bool:
    """Whether the construction takes this node apart. It leaves any other to the solver."""
    return isinstance(language, (Letters, Union, Concatenation, Repetition, Image, Nfa))


def thompson(language: Language, alphabet: Alphabet, solve: Solver, limits: Limits) -> Nfa:
    if isinstance(language, Nfa) and language.alphabet == alphabet:
        return language
    builder = _Builder(alphabet, solve, limits)
    end = builder.append(language, 0)
    edges = np.fromiter(chain.from_iterable(builder.edges), np.int32).reshape(-1, 3)
    edges = np.concatenate([edges, *builder.blocks]) if builder.blocks else edges
    return Nfa(alphabet, builder.states, (0,), (end,), edges)


class _Builder:
    def __init__(self, alphabet: Alphabet, solve: Solver, limits: Limits) -> None:
        self.alphabet, self.solve, self.limits = alphabet, solve, limits
        self.index = positions(alphabet)
        self.states = 1
        self.edges: list[tuple[int, int, int]] = []
        self.blocks: list[Array] = []
        """The edges of embedded automata, which may be too many for a list."""
        self.block_edges, self.most_edges = 0, _EDGES_A_STATE * limits.room(2)
        self.shapes: Numbering[Hashable] = Numbering()
        self.known_shapes: dict[int, int] = {}

    def new_state(self, *sources: int) -> int:
        for source in sources:
            self.edges.append((source, EMPTY_MOVE, self.states))
        self.states += 1
        if self.states % 4096 == 0:
            report("building an NFA", self.states)
        return self.states - 1

    def append(self, language: Language, start: int) -> int:
        """Read the language from `start`, and return where it ends."""
        if len(self.edges) + self.block_edges > self.most_edges:
            raise self.limits.reached("max_states", "the expression's automaton is too large")
        if isinstance(language, Letters):  # most parts are, and other tests of a class are slow
            end = self.new_state()
            # A set's own order differs between processes, and that of a monitor's states follows.
            for letter in sorted(map(self.index.__getitem__, language.members)):
                self.edges.append((start, letter, end))
            return end
        match language := unwrapped(language):
            case Letters():
                return self.append(language, start)
            case Union():
                branches = _flattened(language, Union)
                return self.unite([_flattened(each, Concatenation) for each in branches], start)
            case Concatenation(parts=parts):
                return self.chain(parts, start)
            case Repetition():
                return self.repeat(language, start)
            case Image(inner=inner, morphism=morphism):
                nfa = thompson(inner, inner.alphabet, self.solve, self.limits)
                return self.embed(nfa, [morphism[letter] for letter in nfa.alphabet], start)
            case Nfa():
                return self.embed(language, language.alphabet, start)
        dfa = self.solve(language, self.alphabet)
        return self.embed(dfa.to_nfa(), dfa.alphabet, start)

    def chain(self, factors: Sequence[Language], start: int) -> int:
        for factor in factors:
            start = self.append(factor, start)
        return start

    def unite(self, branches: list[Sequence[Language]], start: int) -> int:
        """Alternatives share their beginnings, as in a trie, and their common endings.

        So `.*ant.*|.*bee.*` is built as `.*(ant|bee).*`, and a subset need not remember which
        words it has seen. An ending is shared only from a factor that is more than a letter:
        keywords gain nothing by sharing their last letters, and would lose their trie.
        """
        suffixes: Numbering[tuple[int, int]] = Numbering((-1, -1))
        shapes = [list(map(self.shape, branch)) for branch in branches]
        endings: list[dict[int, int]] = [{} for _ in branches]
        for branch, row, ending in zip(branches, shapes, endings, strict=True):
            suffix, is_letter = 0, [isinstance(factor, Letters) for factor in branch]
            for at in reversed(range([*is_letter, False].index(False), len(branch))):
                suffix = suffixes((row[at], suffix))
                if not is_letter[at]:
                    ending[suffix] = at
        uses = Counter(suffix for ending in endings for suffix in ending)

        trie: dict[tuple[int, int], int] = {}
        arrivals: dict[int, list[int]] = defaultdict(list)
        shared: dict[int, Sequence[Language]] = {}
        for branch, row, ending in zip(branches, shapes, endings, strict=True):
            suffix = next((each for each in reversed(ending) if uses[each] > 1), 0)
            cut, state = ending.get(suffix, len(branch)), start
            for factor, shape in zip(branch[:cut], row, strict=False):
                if (state, shape) not in trie:
                    trie[state, shape] = self.append(factor, state)
                state = trie[state, shape]
            arrivals[suffix].append(state)
            shared[suffix] = branch[cut:]
        ends = [self.chain(shared[s], self.new_state(*states)) for s, states in arrivals.items()]
        return ends[0] if len(ends) == 1 else self.new_state(*ends)

    def shape(self, language: Language) -> int:
        """A number that is the same only for parts that are written alike."""
        if id(language) not in self.known_shapes:
            key: Hashable = id(language)
            match core := unwrapped(language):
                case Letters(members=members):
                    key = members
                case Repetition(inner=inner, least=least, most=most):
                    key = self.shape(inner), least, most
                case Union(parts=parts) | Concatenation(parts=parts):
                    key = isinstance(core, Union), tuple(map(self.shape, parts))
            self.known_shapes[id(language)] = self.shapes(key)
        return self.known_shapes[id(language)]

    def repeat(self, repetition: Repetition, start: int) -> int:
        """The optional rounds are nested, as `(x(x)?)?`, so that few empty moves follow each."""
        inner, least, most = unwrapped(repetition.inner), repetition.least, repetition.most
        while isinstance(inner, Repetition) and inner.least == 0 and 0 not in (most, inner.most):
            most = None if most is None or inner.most is None else most * inner.most
            inner, least = unwrapped(inner.inner), 0  # (x?){9} is x{0,9}
        for _ in range(least if most is not None else least - 1):
            start = self.append(inner, start)
        if most is None:
            loop = self.new_state(start)
            end = self.append(inner, loop)
            self.edges.append((end, EMPTY_MOVE, loop))
            return self.new_state(end if least else loop)
        ends = [start]
        for _ in range(most - least):
            ends.append(self.append(inner, ends[-1]))
        return self.new_state(*ends)

    def embed(self, nfa: Nfa, names: Sequence[str], start: int) -> int:
        """Copy an automaton in, with its letters renamed."""
        base = self.states
        self.states += nfa.states
        renamed = np.array([*(self.index[name] for name in names), EMPTY_MOVE], np.int32)
        block = nfa.edges + np.int32(base)
        block[:, 1] = renamed[nfa.edges[:, 1]]
        self.blocks.append(block)
        self.block_edges += len(block)
        self.edges += [(start, EMPTY_MOVE, base + state) for state in nfa.starts]
        return self.new_state(*(base + state for state in nfa.accepting))


def _flattened(language: Language, operator: type[Union | Concatenation]) -> Sequence[Language]:
    """The operands of this operator, however they are grouped."""
    if isinstance(language, Letters):
        return [language]
    core = unwrapped(language)
    if isinstance(core, operator):
        return [each for part in core.parts for each in _flattened(part, operator)]
    return [core]
