"""Breadth-first numbering of whatever can be reached."""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)


class Numbering(Generic[Key]):
    """Gives each new key the next number. Iterating also visits the keys added on the way."""

    def __init__(self, *first: Key) -> None:
        self.keys: list[Key] = []
        self._numbers: dict[Key, int] = {}
        for key in first:
            self(key)

    def __call__(self, key: Key) -> int:
        number = self._numbers.setdefault(key, len(self.keys))
        if number == len(self.keys):
            self.keys.append(key)
        return number

    def copy(self) -> "Numbering[Key]":
        """It hashes no key again."""
        other: Numbering[Key] = Numbering()
        other.keys, other._numbers = self.keys.copy(), self._numbers.copy()
        return other

    def __contains__(self, key: Key) -> bool:
        return key in self._numbers

    def __iter__(self) -> Iterator[Key]:
        return iter(self.keys)

    def __len__(self) -> int:
        return len(self.keys)
