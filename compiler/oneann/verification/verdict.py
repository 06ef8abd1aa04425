"""The answer to a claim about two languages."""

from dataclasses import dataclass, field
from typing import Any, Literal

from oneann.languages.words import Alphabet, Word, show_word
from oneann.support.display import Displayable
from oneann.support.errors import UndecidedError, counted


@dataclass(frozen=True)
class Verdict(Displayable):
    claim: Literal["equiv", "subset"]
    holds: bool | None
    """None if it was neither proved nor refuted."""
    reason: str
    witness: Word | None = None
    """The shortest counterexample that comes first in alphabet order."""
    accepted_by: Literal["a", "b"] | None = None
    agree_up_to: int | None = None
    """If undecided: there is no counterexample of this length or less."""
    alphabet: Alphabet = field(default=(), repr=False)

    def __bool__(self) -> bool:
        if self.holds is None:
            raise UndecidedError(str(self))
        return self.holds

    def __str__(self) -> str:
        claim = "A and B are equivalent" if self.claim == "equiv" else "A is a subset of B"
        if self.holds:
            return f"holds: {claim} ({self.reason})"
        if self.witness is None:
            cleared = f"no word of up to {self.agree_up_to:,} letters refutes that {claim}"
            return f"undecided: {cleared}; {self.reason}"
        accepts, rejects = ("A", "B") if self.accepted_by == "a" else ("B", "A")
        return (
            f"fails: {accepts} accepts and {rejects} rejects this shortest counterexample "
            f"({counted(len(self.witness), 'letter')}):\n{show_word(self.witness, self.alphabet)}"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "holds": self.holds,
            "witness": None if self.witness is None else list(self.witness),
            "accepted_by": self.accepted_by,
            "agree_up_to": self.agree_up_to,
            "reason": self.reason,
        }
