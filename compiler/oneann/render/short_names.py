"""Names and numbers that are short enough to stand in a picture."""

from oneann.numbers.printing import NO_CONSTANTS, Constants, decimal, show
from oneann.numbers.real import Real

_LONGEST_NAME, _LONGEST_NUMBER = 40, 24
"""Characters. A longer label would crowd out the picture."""


def short_name(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def short_number(value: Real, constants: Constants = NO_CONSTANTS) -> str:
    return exact_if_short(value, show(value, constants))


def exact_if_short(value: Real, text: str) -> str:
    """Otherwise it is rounded, and marked so."""
    return text if len(text) <= _LONGEST_NUMBER else f"≈ {decimal(value, 5)}"
