"""Exact membership, by running a deterministic automaton that may be infinite."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from oneann.languages.words import Alphabet, WordLike, encode, has_long_letters, positions

State: TypeAlias = Any
"""Anything hashable. None is the state from which nothing is accepted."""


class Acceptor(ABC):
    alphabet: Alphabet

    @abstractmethod
    def initial_state(self) -> State: ...

    @abstractmethod
    def next_state(self, state: State, letter: str) -> State: ...

    @abstractmethod
    def is_accepting(self, state: State) -> bool: ...

    @cached_property
    def letter_index(self) -> dict[str, int]:
        return positions(self.alphabet)

    @cached_property
    def _has_long_letters(self) -> bool:
        return has_long_letters(self.alphabet)

    def letter_numbers(self, word: WordLike) -> list[int]:
        return encode(word, self.letter_index, self._has_long_letters)

    def accepts(self, word: WordLike) -> bool:
        """Exact membership. A word is `"0110"`, `"tick,tock"`, `"1{46}0"` or a list of letters."""
        return self.accepts_numbers(self.letter_numbers(word))

    def accepts_numbers(self, letters: Sequence[int]) -> bool:
        state, step = self.initial_state(), self._remembered_step
        for letter in letters:
            if state is None:
                break
            state = step(state, self.alphabet[letter])
        return state is not None and self.is_accepting(state)

    @cached_property
    def _remembered_step(self) -> Callable[[Hashable, str], State]:
        return lru_cache(maxsize=4096)(self.next_state)

    def __contains__(self, word: WordLike) -> bool:
        return self.accepts(word)

    def __getstate__(self) -> dict[str, Any]:
        """Caches are left out of a pickle."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
