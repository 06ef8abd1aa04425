"""Equivalence and inclusion."""

from typing import Literal

from oneann.api.certifying import certify, check_certificate_name
from oneann.api.sources import Source, load_pair
from oneann.frontend.storage import PathLike
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.verifier import comparison
from oneann.verifier.verdict import Verdict


def equivalent(
    a: Source, b: Source, limits: Limits = DEFAULT_LIMITS, *, certificate: PathLike | None = None
) -> Verdict:
    """A proof that the languages are equal, a shortest counterexample, or undecided."""
    return _compared("equiv", a, b, limits, certificate)


def subset(
    a: Source, b: Source, limits: Limits = DEFAULT_LIMITS, *, certificate: PathLike | None = None
) -> Verdict:
    """A proof that b accepts all that a accepts, a shortest counterexample, or undecided."""
    return _compared("subset", a, b, limits, certificate)


def _compared(
    claim: Literal["equiv", "subset"],
    a: Source,
    b: Source,
    limits: Limits,
    certificate: PathLike | None,
) -> Verdict:
    check_certificate_name(certificate)
    sides = load_pair(a, b)
    verdict = comparison.compare(claim, *sides, limits)
    certify(certificate, verdict, sides, limits)
    return verdict
