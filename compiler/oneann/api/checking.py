"""Rechecking a certificate."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oneann.frontend.documents import without_collecting
from oneann.frontend.storage import PathLike, read_bytes
from oneann.support.display import Displayable
from oneann.support.errors import InputError, located
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit
from oneann.support.requirements import InvalidProofError

if TYPE_CHECKING:
    from oneann.checker.certificate import Certificate

_ELSEWHERE = {".smt2": "run it with z3 or cvc5", ".tex": "it is for reading"}


@dataclass(frozen=True, repr=False)
class Checked(Displayable):
    """It is true if the certificate is valid. An invalid one says nothing about its claim."""

    valid: bool
    claim: str
    """What the file proves if it is valid, in words."""
    reason: str | None = None
    """The condition that failed."""
    holds: bool | None = None
    """If it is valid: true of a proof that the claim holds or the language is regular, and false of
    a refutation."""

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        if self.valid:
            return f"valid: {self.claim}"
        return f"invalid: {self.reason}\nIt does not prove that {self.claim}"

    def __repr__(self) -> str:
        return f"<Checked: {'valid' if self.valid else 'invalid'}>"

    def as_json(self) -> dict[str, Any]:
        kind = {True: "proof", False: "refutation", None: None}[self.holds]
        return asdict(self) | {"kind": kind}


def check(path: PathLike, limits: Limits = DEFAULT_LIMITS) -> Checked:
    """Recheck a `.json` certificate. Raises InputError if it is malformed, or LimitError."""
    # `import oneann` loads this module, and most programs check nothing.
    from oneann.checker.bundles import read_certificates

    with located(str(path)), time_limit(limits.timeout):
        if advice := _ELSEWHERE.get(Path(path).suffix.lower()):
            raise InputError(f"only a .json certificate can be checked here: {advice}")
        with without_collecting():
            certificates = read_certificates(read_bytes(path))
        found = [_checked(each, limits) for each in certificates]
    if invalid := [each for each in found if not each.valid]:
        return invalid[0]
    claim = ";\nand ".join(each.claim for each in found)
    if any(each.sources != certificates[0].sources for each in certificates):
        claim += "\n(these claims are not all about the same sources)"
    return Checked(True, claim, holds=all(each.holds for each in found))


def _checked(certificate: "Certificate", limits: Limits) -> Checked:
    from oneann.checker.certificate import Classified, MinimalDfa, Witness
    from oneann.checker.recheck import recheck
    from oneann.checker.statement import Statement

    statement = Statement(certificate.claim, certificate.sources, limits, certificate.format < 3)
    evidence, said = certificate.evidence, certificate.claim
    claim = statement.in_words(evidence if isinstance(evidence, Witness) else None)
    try:
        recheck(certificate, statement, limits)
    except InvalidProofError as failure:
        return Checked(False, claim, str(failure))
    if isinstance(said, Classified):
        return Checked(True, claim, holds=said.verdict == "regular")
    return Checked(True, claim, holds=isinstance(said, MinimalDfa) or said.holds)
