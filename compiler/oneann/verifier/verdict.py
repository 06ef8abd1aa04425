"""The answer to a claim, and to several."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from frozendict import frozendict

from oneann.automata.languages.letters import Alphabet, Word, show_word
from oneann.numbers.real import Real
from oneann.support.display import Displayable
from oneann.support.errors import UndecidedError, counted, printable
from oneann.verifier.scope import Scope

_COMPARISONS = {"equiv": "A and B are equivalent", "subset": "A is a subset of B"}
_OUTCOMES = {True: "holds", False: "fails", None: "undecided"}
_IN_FLOAT32 = {
    "differs": ", which in float32 is none",
    "overflows": ", on which float32 overflows",
}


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
    """The witness's value of each constant and each start that has a range."""
    alphabet: Alphabet | None = field(default=None, repr=False)
    """It says how to print the witness."""
    evidence: Any = field(default=None, repr=False, compare=False)
    """What the strategy that settled it found, in its own form. A certificate is made from it."""
    name: str | None = field(default=None, kw_only=True)
    """What its author called the claim."""
    fault: str | None = field(default=None, kw_only=True)
    """The error, such as a division by 0, in which the witness ends. That breaks any claim."""
    scope: Scope = field(default=Scope(), kw_only=True)
    float32: Literal["agrees", "differs", "overflows"] | None = field(default=None, kw_only=True)
    """For a witness about a trained network, whether it is one in float32 arithmetic too."""
    find_unchanging: Callable[[], Mapping[str, bool]] = field(
        default=dict, compare=False, kw_only=True
    )
    """It costs more proofs, so it is called only when `vacuous` or the text is asked for."""

    @cached_property
    def _unchanging(self) -> Mapping[str, bool]:
        return self.find_unchanging()

    @property
    def vacuous(self) -> tuple[str, ...]:
        """If the claim holds, its comparisons and bits that are proved never to change."""
        return tuple(self._unchanging)

    @property
    def claims(self) -> tuple["Verdict", ...]:
        """Itself alone, so that one loop serves a `Verdict` and `Verdicts`."""
        return (self,)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle has what the search for `vacuous` finds, and not the search."""
        return vars(self) | {"_unchanging": self._unchanging, "find_unchanging": dict}

    def __bool__(self) -> bool:
        if self.holds is None:
            raise UndecidedError(str(self))
        return self.holds

    def __repr__(self) -> str:
        return f"<Verdict: {self.claim} {_OUTCOMES[self.holds]}>"

    @property
    def title(self) -> str:
        """The claim in words, after its name."""
        named = "" if self.name is None else f"{printable(self.name)}: "
        return named + _COMPARISONS.get(self.claim, self.claim)

    def __str__(self) -> str:
        scope = str(self.scope)
        if self.holds:
            why = "; ".join(filter(None, [scope, self.reason]))
            fixed = ", and ".join(
                f"{printable(text)} is {'always' if value else 'never'} true"
                for text, value in self._unchanging.items()
            )
            return f"holds: {self.title} ({why})" + f"; vacuous: {fixed}" * bool(fixed)
        if self.claim in _COMPARISONS:  # what follows names the claim
            about = f"{scope}, " * bool(scope)
        else:
            about = self.title + f" ({scope})" * bool(scope) + ": "
        if self.witness is not None:
            return f"fails: {about}{self._failure(self.witness)}"
        if not self.agree_up_to:
            return f"undecided: {about}no counterexample was found; {self.reason}"
        refutes = f"refutes that {self.title}" if self.claim in _COMPARISONS else "breaks the claim"
        words = f"no word of up to {self.agree_up_to:,} letters"
        return f"undecided: {about}{words} {refutes}; {self.reason}"

    def _failure(self, witness: Word) -> str:
        size = counted(len(witness), "letter")
        if not self.shortest and self.agree_up_to:
            size += f"; a shortest has over {self.agree_up_to:,}"
        counterexample = f"this {'shortest ' * bool(self.shortest)}counterexample ({size})"
        counterexample += _IN_FLOAT32.get(self.float32 or "", "")
        if self.accepted_by:
            accepts, rejects = ("A", "B") if self.accepted_by == "a" else ("B", "A")
            failure = f"{accepts} accepts and {rejects} rejects {counterexample}"
        elif self.fault:
            failure = f"{self.fault}, at the end of {counterexample}"
        elif not witness:
            failure = "the claim is broken at the start, so the counterexample is the empty word"
        else:
            failure = f"the claim is broken at the end of {counterexample}"
        values = " and ".join(f"{name} = {value}" for name, value in self.constants.items())
        given = f"with {values}, " * bool(values)
        return f"{given}{failure}:\n{show_word(witness, self.alphabet)}"

    def as_json(self) -> dict[str, Any]:
        own: dict[str, Any] = {"constants": {n: str(value) for n, value in self.constants.items()}}
        own |= {"vacuous": list(self.vacuous)} if self.holds else {}
        own |= {"fault": self.fault} if self.fault else {}
        return {
            "claim": self.claim,
            **({} if self.name is None else {"name": self.name}),
            **self.scope.as_json(),
            "holds": self.holds,
            "witness": None if self.witness is None else list(self.witness),
            "shortest": self.shortest,
            **({} if self.float32 is None else {"float32": self.float32}),
            **({"accepted_by": self.accepted_by} if self.claim in _COMPARISONS else own),
            "agree_up_to": self.agree_up_to,
            "reason": self.reason,
        }


@dataclass(frozen=True, repr=False)
class Verdicts(Displayable):
    """Of several claims about one source, in the order in which they were given."""

    claims: tuple[Verdict, ...]

    @property
    def deciding(self) -> Verdict:
        """The first that fails, else the first that is undecided, else the first."""
        return min(self.claims, key=lambda each: (False, None, True).index(each.holds))

    @property
    def holds(self) -> bool | None:
        return self.deciding.holds

    def __bool__(self) -> bool:
        return bool(self.deciding)

    def __repr__(self) -> str:
        return f"<Verdicts of {counted(len(self.claims), 'claim')}: {_OUTCOMES[self.holds]}>"

    def __str__(self) -> str:
        return "\n".join(map(str, self.claims))

    def as_json(self) -> dict[str, Any]:
        claims = [each.as_json() for each in self.claims]
        return {**self.deciding.scope.as_json(), "holds": self.holds, "claims": claims}
