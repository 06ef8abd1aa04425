"""How a condition of a proof fails."""

from oneann.support.errors import OneannError


class InvalidProofError(OneannError):
    """The proof fails the condition that the message names. The claim may still be true."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise InvalidProofError(failure)
