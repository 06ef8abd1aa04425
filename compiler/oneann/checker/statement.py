"""What a certificate claims, as values and in words. None of it is free text."""

from contextlib import suppress
from functools import cached_property

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, common_alphabet
from oneann.checker.certificate import (
    Classified,
    Equivalence,
    Inclusion,
    MinimalDfa,
    SignalClaim,
    Witness,
)
from oneann.checker.written_sources import read_source
from oneann.frontend.claim_reader import Given, Terms, assumed_names, starts_of
from oneann.frontend.claim_text import Claim, on_one_line
from oneann.frontend.documents import Document
from oneann.machines.claims.monitor import no_claim
from oneann.machines.claims.question import Question, replayed
from oneann.machines.models.constants import parse_constant
from oneann.machines.models.model import Model
from oneann.machines.programs.program import Range
from oneann.machines.system import System
from oneann.support.errors import InputError, counted, located, printable, quoted
from oneann.support.limits import Limits

AnyClaim = MinimalDfa | Classified | Equivalence | Inclusion | SignalClaim


class Statement:
    """A claim with its sources, read. Raises InputError if they do not fit each other."""

    def __init__(
        self, claim: AnyClaim, documents: list[Document], limits: Limits, lenient: bool = False
    ) -> None:
        """`lenient` passes over the slips that formats 1 and 2 allowed in a claim."""
        self._lenient = lenient
        self.claim, self.documents, self._limits = claim, documents, limits
        count = 1 if isinstance(claim, Classified | SignalClaim) else 2
        if len(documents) != count:
            raise InputError(f"sources: this claim is about {counted(count, 'source')}")
        self.sources: list[Language] = []
        for position, document in enumerate(documents):
            with located(f"sources[{position}]"):
                self.sources.append(read_source(document))
        if not isinstance(claim, SignalClaim):
            alphabet = common_alphabet(self.sources[::-1])  # a DFA keeps its order
            self.sources = [source.over(alphabet) for source in self.sources]
        elif not isinstance(self.sources[0], System):
            raise InputError("sources: a claim about signals needs a model or a network")
        if isinstance(claim, MinimalDfa) and not isinstance(self.sources[1], Dfa):
            raise InputError("sources: the second must be a DFA")

    @property
    def both_ways(self) -> bool:
        return not isinstance(self.claim, Inclusion)

    @property
    def system(self) -> System:
        [system] = self.sources
        assert isinstance(system, System)
        return system

    @cached_property
    def question(self) -> Question:
        """The program and monitor of a claim about signals. If the start is said to break the
        claim, any one letter breaks this monitor from such a start."""
        assert isinstance(self.claim, SignalClaim)
        program, claim = self.system.program, Claim(self.claim.never, self.claim.always)
        starts = starts_of(self.system) if self.claim.start else None
        terms = Terms(self.claim.assume, starts, self._lenient)
        with located("claim"):
            assumed_names(terms.assume)
            if self.claim.start and not claim.covers_the_start(program, self._given, terms):
                raise InputError("start: it needs an always that reads only state and constants")
            if not self.is_broken_at_start:
                return claim.question(program, self._given, self._limits, terms)
            kept = replayed(program, no_claim())
            return claim.start_question(program, self._given, terms) or kept

    @property
    def is_broken_at_start(self) -> bool:
        return isinstance(self.claim, SignalClaim) and self.claim.start and not self.claim.holds

    @cached_property
    def _given(self) -> Given:
        assert isinstance(self.claim, SignalClaim)
        program, given = self.system.program, {}
        for name, value in self.claim.constants.items():
            if not f"_{name}".isidentifier():  # `in_words` prints it
                raise InputError(f"{quoted(name)} cannot name a constant")
            if name in program.signals or name in program.constants:
                raise InputError(f"the source has the name {quoted(name)} already")
            ends = value if isinstance(value, str) else {"from": value[0], "to": value[1]}
            given[name] = parse_constant(ends)
        return given

    def _times(self, claim: SignalClaim) -> str:
        """When the claim holds or is broken, in words. A reader takes `always` to cover the start,
        so a proof that leaves the start out says so."""
        if claim.start:
            return " at the start" if not claim.holds else ""
        terms = Terms(starts=starts_of(self.system), lenient=True)
        with suppress(InputError):  # at the start it may have no value
            said = Claim(claim.never, claim.always)
            if not (claim.holds and said.start_question(self.system.program, self._given, terms)):
                return ""
        return " after each step (the start is not covered)"

    def in_words(self, witness: Witness | None = None) -> str:
        names = [_named(*each) for each in zip(self.sources, self.documents, strict=True)]
        match self.claim:
            case MinimalDfa():
                return f"the language of {names[0]} is regular, and {names[1]} is its minimal DFA"
            case Classified(verdict=verdict):
                return f"the language of {names[0]} is {verdict}"
            case SignalClaim() as claim:
                ranged = [v for v in self.question.program.variables if isinstance(v.start, Range)]
                values = [f"{n} = {x}" for n, x in claim.constants.items() if isinstance(x, str)]
                values += [f"{name} from {low} to {high}" for name, (low, high), _ in ranged]  # type: ignore[misc]
                given = f", with {' and '.join(values)}," * bool(values)
                own = self.system.assume if isinstance(self.system, Model) else None
                assumed = list(map(on_one_line, filter(None, [own, *claim.assume])))
                given += f" that meets {' and '.join(f'({x})' for x in assumed)}" * bool(assumed)
                runs = f"every run of {names[0]}{given} keeps the claim"
                if not claim.holds:
                    runs = f"a run of {names[0]}{given} breaks the claim"
                    runs += ", or is in error" * bool(
                        self.system.program.faults and not claim.start
                    )
                text = f"{runs}{self._times(claim)}: {Claim(claim.never, claim.always)}"
            case Equivalence(holds=holds):
                text = f"A and B are {'not ' * (not holds)}equivalent"
            case Inclusion(holds=holds):
                text = f"A is {'not ' * (not holds)}a subset of B"
        if len(names) == 2:
            text += f", where A is {names[0]} and B is {names[1]}"
        if witness:
            text += f" (the witness has {counted(len(witness.word), 'letter')})"
        return printable(text)


def _named(source: Language, document: Document) -> str:
    if isinstance(source, Dfa):
        return f"the DFA with {counted(len(source), 'state')}"
    if "expression" in document and not document.get("cuts"):
        return f"{source.description} {quoted(document['expression'])}"
    return source.description
