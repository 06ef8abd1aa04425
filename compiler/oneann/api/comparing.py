"""Equivalence and inclusion."""

from typing import Literal

from oneann.api.certifying import as_certified, certify, check_certificate_name
from oneann.api.sources import Source, load_pair
from oneann.automata.languages.language import common_alphabet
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
    if certificate is None:
        return comparison.compare(claim, *sides, limits)
    alphabet = common_alphabet(sides)
    held = [as_certified(certificate, side.over(alphabet)) for side in sides]
    order = common_alphabet(held[::-1])  # as the checker has it
    first, second = (side.over(order) for side in held)
    verdict = comparison.compare(claim, first, second, limits, for_certificate=True)
    if verdict.holds is False and order != alphabet:  # another of the shortest may come first
        verdict = comparison.compare(claim, *sides, limits)
    certify(certificate, verdict, [first, second], limits)
    return verdict
