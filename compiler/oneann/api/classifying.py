"""The place of a source in the Chomsky hierarchy."""

from oneann.api.certifying import as_certified, certify, check_certificate_name
from oneann.api.compiling import guessed
from oneann.api.sources import Source, load
from oneann.backend.analysis import classification
from oneann.backend.analysis.classification import Classification
from oneann.backend.analysis.regularity import Settled
from oneann.frontend.storage import PathLike
from oneann.support.limits import DEFAULT_LIMITS, Limits


def classify(
    source: Source, limits: Limits = DEFAULT_LIMITS, *, certificate: PathLike | None = None
) -> Classification:
    """The strongest place in the Chomsky hierarchy that can be proved."""
    check_certificate_name(certificate)
    language = load(source)
    language = as_certified(certificate, language).over(language.alphabet)
    kept: list[Settled] | None = None if certificate is None else []
    found = classification.classify(language, limits, kept, guessed)
    certify(certificate, found, [language], limits, kept=kept)
    return found
