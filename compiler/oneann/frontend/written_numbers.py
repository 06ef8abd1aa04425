"""Numbers and constants as the writers of TOML and JSON files spell them."""

from oneann.frontend.documents import Document
from oneann.numbers.printing import Constants, show
from oneann.numbers.real import ZERO, Real


def written_number(number: Real, constants: Constants) -> int | str:
    """A whole number is bare if every JSON reader keeps it exact, as a float does below 2^53."""
    if number.is_rational and number.bits < 53:
        numerator, denominator = number.ratio
        if denominator == 1:
            return numerator
    return show(number, constants)


def written_constants(constants: Constants) -> Document:
    """Each is spelt out without the others, but may not use a predefined name that they hide."""
    hidden = dict.fromkeys(constants, ZERO)
    return {"constants": {n: show(v, hidden) for n, v in constants.items()}} if constants else {}
