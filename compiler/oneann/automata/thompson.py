"""An NFA of linear size for union, concatenation, repetition and image (Thompson 1968)."""

from collections.abc import Callable, Sequence

import numpy as np

from oneann.languages.dfa import Dfa
from oneann.languages.language import (
    Concatenation,
    Image,
    Language,
    Letters,
    Repetition,
    Union,
    unwrapped,
)
from oneann.languages.nfa import EMPTY_MOVE, Nfa
from oneann.languages.words import Alphabet, positions
from oneann.support.kernels import Array
from oneann.support.limits import Limits

Solver = Callable[[Language, Alphabet], Dfa]
"""Gives the DFA of any other part, over an alphabet that holds the part's own."""


def has_thompson_rule(language: Language) -> bool:
    """Whether the construction takes this node apart. It leaves any other to the solver."""
    return isinstance(language, Letters | Union | Concatenation | Repetition | Image | Nfa)


is_rational = has_thompson_rule


def thompson(language: Language, alphabet: Alphabet, solve: Solver, limits: Limits) -> Nfa:
    builder = _Builder(alphabet, solve, limits)
    end = builder.append(language, 0)
    edges = np.concatenate([np.array(builder.edges, np.int32).reshape(-1, 3), *builder.blocks])
    return Nfa(alphabet, builder.states, (0,), (end,), edges)


class _Builder:
    def __init__(self, alphabet: Alphabet, solve: Solver, limits: Limits) -> None:
        self.alphabet, self.solve, self.limits = alphabet, solve, limits
        self.index = positions(alphabet)
        self.states = 1
        self.edges: list[tuple[int, int, int]] = []
        self.blocks: list[Array] = []
        self.block_edges = 0

    def new_state(self, *sources: int) -> int:
        self.edges += [(source, EMPTY_MOVE, self.states) for source in sources]
        self.states += 1
        return self.states - 1

    def append(self, language: Language, start: int) -> int:
        """Read the language from `start`, into which no edge is added; return where it ends."""
        if len(self.edges) + self.block_edges > 4 * self.limits.room(2):
            raise self.limits.reached("max_states", "the expression's automaton is too large")
        match language := unwrapped(language):
            case Letters(members=members):
                end = self.new_state()
                self.edges += [(start, self.index[letter], end) for letter in members]
                return end
            case Union(parts=parts):
                return self.new_state(*[self.append(part, start) for part in parts])
            case Concatenation(parts=parts):
                for part in parts:
                    start = self.append(part, start)
                return start
            case Repetition():
                return self.repeat(language, start)
            case Image(inner=inner, morphism=morphism):
                nfa = thompson(inner, inner.alphabet, self.solve, self.limits)
                return self.embed(nfa, [morphism[letter] for letter in nfa.alphabet], start)
            case Nfa():
                return self.embed(language, language.alphabet, start)
        dfa = self.solve(language, self.alphabet)
        return self.embed(dfa.to_nfa(), dfa.alphabet, start)

    def repeat(self, repetition: Repetition, start: int) -> int:
        inner, least, most = repetition.inner, repetition.least, repetition.most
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
        base = self.states
        self.states += nfa.states
        renamed = np.array([*(self.index[name] for name in names), EMPTY_MOVE], np.int32)
        block = nfa.edges + np.int32(base)
        block[:, 1] = renamed[nfa.edges[:, 1]]
        self.blocks.append(block)
        self.block_edges += len(block)
        self.edges += [(start, EMPTY_MOVE, base + state) for state in nfa.starts]
        return self.new_state(*(base + state for state in nfa.accepting))
