"""Equivalence and inclusion."""

from oneann.api.sources import Source, load_pair
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.verification import comparison
from oneann.verification.verdict import Verdict


def equivalent(a: Source, b: Source, limits: Limits = DEFAULT_LIMITS) -> Verdict:
    """A proof that the languages are equal, a shortest counterexample, or undecided."""
    return comparison.compare("equiv", *load_pair(a, b), limits)


def subset(a: Source, b: Source, limits: Limits = DEFAULT_LIMITS) -> Verdict:
    """A proof that b accepts all that a accepts, a shortest counterexample, or undecided."""
    return comparison.compare("subset", *load_pair(a, b), limits)
