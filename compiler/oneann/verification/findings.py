"""What the searches for a counterexample report."""

from dataclasses import dataclass
from typing import NamedTuple


class Finding(NamedTuple):
    word: list[int] | None
    """The first shortest counterexample, or None if there is proved to be none."""
    method: str


@dataclass
class Cleared:
    """No counterexample has this many letters or fewer. Each search raises it as it goes."""

    length: int = 0

    def raise_to(self, length: int) -> None:
        self.length = max(self.length, length)
