"""The answer to a claim."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from frozendict import frozendict

from oneann.automata.languages.letters import Alphabet, Word, show_word
from oneann.numbers.real import Real
from oneann.support.display import Displayable
from oneann.support.errors import UndecidedError, counted

_COMPARISONS = {"equiv": "A and B are equivalent", "subset": "A is a subset of B"}


@dataclass(frozen=True, repr=False)
class Verdict(Displayable):
    claim: str
    """`equiv`, `subset`, or a claim about signals, such as `always v < 1`."""
    holds: bool | None
    """None if it was neither proved nor refuted."""
    reason: str
    witness: Word | None = None
    accepted_by: Literal["a", "b"] | None = None
    agree_up_to: int | None = None
    """Unless it holds or the witness is shortest: no counterexample has this length or less."""
    shortest: bool | None = None
    """Whether the witness is proved to be a shortest one."""
    constants: Mapping[str, Real] = frozendict()
    """The witness's value of each constant that has a range."""
    alphabet: Alphabet | None = field(default=None, repr=False)
    """It says how to print the witness."""
    evidence: Any = field(default=None, repr=False, compare=False)
    """What the strategy that settled it found, in its own form. A certificate is made from it."""

    def __bool__(self) -> bool:
        if self.holds is None:
            raise UndecidedError(str(self))
        return self.holds

    def __repr__(self) -> str:
        outcome = "undecided" if self.holds is None else "holds" if self.holds else "fails"
        return f"<Verdict: {self.claim} {outcome}>"

    def __str__(self) -> str:
        claim = _COMPARISONS.get(self.claim, self.claim)
        if self.holds:
            return f"holds: {claim} ({self.reason})"
        if self.witness is None and not self.agree_up_to:
            return f"undecided: no counterexample was found; {self.reason}"
        if self.witness is None:
            refutes = f"refutes that {claim}" if self.claim in _COMPARISONS else "breaks the claim"
            return (
                f"undecided: no word of up to {self.agree_up_to:,} letters {refutes}; {self.reason}"
            )
        size = counted(len(self.witness), "letter")
        if not self.shortest:
            size += f"; a shortest has over {self.agree_up_to:,}"
        counterexample = f"this {'shortest ' * bool(self.shortest)}counterexample ({size})"
        if self.accepted_by:
            accepts, rejects = ("A", "B") if self.accepted_by == "a" else ("B", "A")
            failure = f"{accepts} accepts and {rejects} rejects {counterexample}"
        else:
            failure = f"the claim is broken at the end of {counterexample}"
        values = " and ".join(f"{name} = {value}" for name, value in self.constants.items())
        given = f"with {values}, " * bool(values)
        return f"fails: {given}{failure}:\n{show_word(self.witness, self.alphabet)}"

    def as_json(self) -> dict[str, Any]:
        own: dict[str, Any] = {"constants": {n: str(value) for n, value in self.constants.items()}}
        return {
            "holds": self.holds,
            "witness": None if self.witness is None else list(self.witness),
            "shortest": self.shortest,
            **({"accepted_by": self.accepted_by} if self.claim in _COMPARISONS else own),
            "agree_up_to": self.agree_up_to,
            "reason": self.reason,
        }
