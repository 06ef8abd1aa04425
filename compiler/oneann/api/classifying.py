"""The place of a source in the Chomsky hierarchy."""

from oneann.analysis import classification
from oneann.analysis.classification import Classification
from oneann.api.sources import Source, load
from oneann.support.limits import DEFAULT_LIMITS, Limits


def classify(source: Source, limits: Limits = DEFAULT_LIMITS) -> Classification:
    """The strongest place in the Chomsky hierarchy that can be proved."""
    return classification.classify(load(source), limits)
