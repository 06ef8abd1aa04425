"""Exact membership, by running a deterministic automaton that may be infinite."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import fields
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from oneann.automata.languages.letters import (
    Alphabet,
    WordLike,
    encode,
    has_long_letters,
    positions,
)
from oneann.support.errors import LimitError
from oneann.support.progress import report

MAX_RUN_NUMBERS = 500
"""Numbers in one state of a run. A long number counts as several, and a stored letter as a part."""

_STRIDE = 32
"""Letters between two weighings of the state, which cost about as much as a step."""
_LIGHT = 16
"""A state with no more numbers than this is not worth a second run."""
_BITS_A_NUMBER, _LETTERS_A_NUMBER = 512, 4
"""What weighs as much as one short number. The bits are those of a step in `Budget.spend`."""
_REMEMBERED_STEPS = 4096
"""Enough for every move of a pattern with a small DFA, and a bound on the memory otherwise."""

State: TypeAlias = Any
"""Anything hashable. None is the state from which nothing is accepted."""


class Acceptor:
    """A language that can run a word, one letter at a time.

    It is no `ABC`, which would slow each test of a class in the passes over an expression.
    """

    alphabet: Alphabet

    @abstractmethod
    def initial_state(self) -> State: ...

    @abstractmethod
    def next_state(self, state: State, letter: str) -> State: ...

    @abstractmethod
    def is_accepting(self, state: State) -> bool: ...

    @abstractmethod
    def reverse(self) -> "Acceptor": ...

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
        """Membership of a word given by the positions of its letters.

        A state of `.* L` holds a number for every place where L may start, so the run is quadratic,
        while that of the reversal may be linear. Once states grow heavy, the two runs race.
        """
        if len(letters) <= _STRIDE:
            return self._ends_well(
                self._after(self.initial_state(), letters, self._remembered_step)
            )
        spent = {self._run(letters): 0, self._run_backwards(letters): 1}
        while spent:
            run = min(spent, key=spent.__getitem__)
            try:
                weight = next(run)
            except StopIteration as end:
                return bool(end.value)
            spent[run] += weight
            if weight > MAX_RUN_NUMBERS:
                del spent[run]
        raise LimitError(
            "the word splits among the parts of the expression in so many ways that running it "
            f"needs more than the limit of {MAX_RUN_NUMBERS:,} numbers at once"
        )

    def _run_backwards(self, letters: Sequence[int]) -> Generator[int, None, bool]:
        """The reversal is built only once this run gets its turn."""
        return (yield from self.reverse()._run(letters[::-1]))

    def _run(self, letters: Sequence[int]) -> Generator[int, None, bool]:
        """Yields the weights of heavy states on the way, and returns the answer."""
        state, step = self.initial_state(), self._remembered_step
        for start in range(0, len(letters), _STRIDE):
            state = self._after(state, letters[start : start + _STRIDE], step)
            if state is None:
                break
            report("running a word", start)
            if len(sizes := _sizes(state)) > _LIGHT:
                step = self.next_state  # heavy states do not recur, and would fill the memory
                yield sum(1 + bits // _BITS_A_NUMBER for bits in sizes)
        return self._ends_well(state)

    def _after(
        self, state: State, letters: Sequence[int], step: Callable[[Any, str], State]
    ) -> State:
        for letter in letters:
            if state is None:
                break
            state = step(state, self.alphabet[letter])
        return state

    def _ends_well(self, state: State) -> bool:
        return state is not None and self.is_accepting(state)

    @cached_property
    def _remembered_step(self) -> Callable[[Hashable, str], State]:
        return lru_cache(maxsize=_REMEMBERED_STEPS)(self.next_state)

    def __contains__(self, word: WordLike) -> bool:
        return self.accepts(word)

    def __getstate__(self) -> dict[str, Any]:
        """Caches are left out of a pickle."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


def _sizes(state: State) -> list[int]:
    """The bits of each part of a state that no finite automaton has: numbers and stored letters."""
    if not isinstance(state, tuple | frozenset):
        return [state.bits] if hasattr(state, "bits") else []
    if len(state) > _LIGHT and all(isinstance(part, str) for part in state):
        return [0] * (len(state) // _LETTERS_A_NUMBER)
    return [size for part in state for size in _sizes(part)]
