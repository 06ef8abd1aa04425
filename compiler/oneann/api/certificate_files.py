"""From an answer to the bytes of its certificate. Nothing is written that `check` would reject."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, common_alphabet
from oneann.backend.analysis.classification import Classification
from oneann.backend.analysis.prefixes import inequivalent_prefixes
from oneann.backend.analysis.regularity import Settled
from oneann.checker import certificate as file
from oneann.checker.proofs import CutProof, NotRegularError
from oneann.checker.recheck import recheck
from oneann.checker.statement import AnyClaim, Statement
from oneann.checker.written_sources import written_source
from oneann.frontend.claim_text import Claim
from oneann.frontend.documents import without_collecting
from oneann.frontend.storage import check_size
from oneann.machines.programs.program import Range
from oneann.numbers.real import Real
from oneann.render.proof_document import proof_document
from oneann.render.smt_queries import smt_queries
from oneann.support.errors import InputError, LimitError
from oneann.support.limits import Limits
from oneann.support.requirements import InvalidProofError
from oneann.verifier.evidence import certificate_of, proof_of
from oneann.verifier.findings import Finding
from oneann.verifier.own_weights import obligations
from oneann.verifier.spans import Bounds
from oneann.verifier.verdict import Verdict

_PREFIXES = 8
"""For students: their table of suffixes fits a page."""


class Claimed(NamedTuple):
    claim: AnyClaim
    sources: Sequence[Language]
    witness: file.Witness | None = None
    finding: Finding | None = None
    is_bound: bool = False


def claimed(
    answer: Dfa | NotRegularError | Classification | Verdict,
    sources: Sequence[Language],
    claim: Claim | None,
    constants: Mapping[str, Real | Range],
) -> Claimed | None:
    """None if the answer is undecided."""
    match answer:
        case Dfa():
            return Claimed(file.MinimalDfa(), [*sources, answer])
        case NotRegularError() | Classification(regular=False):
            is_cut = isinstance(answer.proof, CutProof)
            return Claimed(
                file.Classified("not context-free" if is_cut else "not regular"), sources
            )
        case Classification(regular=True, evidence=Dfa() as dfa):
            return Claimed(file.MinimalDfa(), [*sources, dfa])
        case Classification(evidence=LimitError() as obstacle):
            raise obstacle
        case Classification(regular=True):
            return Claimed(file.Classified("regular"), sources)
        case Verdict(holds=bool(holds), witness=word):
            values = {name: str(value) for name, value in answer.constants.items()}
            witness = None if word is None else file.Witness(list(word), values)
            if claim:
                text: dict[str, Any] = {claim.option: claim.text}
                given = {name: _written(value) for name, value in constants.items()}
                stated = file.SignalClaim(holds, constants=given, **text)
                return Claimed(stated, sources, witness, answer.evidence)
            alphabet = common_alphabet(sources)
            kind = file.Equivalence if answer.claim == "equiv" else file.Inclusion
            sides = [side.over(alphabet) for side in sources]
            return Claimed(kind(holds), sides, witness, answer.evidence)
    return None


def claimed_bounds(
    bounds: Bounds, sources: Sequence[Language], constants: Mapping[str, Real | Range]
) -> list[Claimed]:
    given = {name: _written(value) for name, value in constants.items()}
    return [
        Claimed(file.SignalClaim(True, always=text, constants=given), sources, None, finding, True)
        for text, finding in bounds.evidence
    ]


def _written(value: Real | Range) -> str | tuple[str, str]:
    return (str(value.low), str(value.high)) if isinstance(value, Range) else str(value)


def certificate_bytes(
    found: Claimed, kept: Sequence[Settled], format_: str, limits: Limits
) -> bytes:
    """Raises InputError if the format cannot hold it, or LimitError."""
    statement = Statement(found.claim, list(map(written_source, found.sources)), limits)
    if found.is_bound:
        # The search for bounds takes the ranges of inputs, and that no run is in error, as given.
        with suppress(InvalidProofError):
            if found.finding:
                return _written_out(found, statement, kept, format_, limits)
        found = found._replace(finding=proof_of(statement.question, limits))
    return _written_out(found, statement, kept, format_, limits)


def _written_out(
    found: Claimed, statement: Statement, kept: Sequence[Settled], format_: str, limits: Limits
) -> bytes:
    if format_ == "smt2":
        try:
            queries = obligations(statement, found.witness, found.finding, limits)
            return smt_queries(statement.in_words(found.witness), queries).encode()
        except InputError as error:
            raise InputError(f"{error}; ask for .json or .tex") from None
    with without_collecting():
        evidence = found.witness or found.finding or list(kept)
        certificate = certificate_of(statement, evidence, found.sources, limits)
    recheck(certificate, statement, limits.unhurried)
    if format_ == "json":
        check_size(len(data := file.write_certificate(certificate)))
        return data
    prefixes = None
    if isinstance(found.claim, file.Classified) and found.claim.verdict != "regular":
        with suppress(LimitError):
            prefixes = inequivalent_prefixes(statement.sources[0], _PREFIXES, limits)
    return proof_document(certificate, statement, prefixes).encode()
