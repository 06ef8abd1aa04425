"""Texts that are typed as a range, and that arithmetic would read as one number."""

import re

from oneann.numbers.formula import DECIMAL
from oneann.support.errors import InputError, quoted

_DASH = "[-−–—‐‑]"
PLUS_MINUS = re.compile(rf"\+/?{_DASH}|{_DASH}/?\+|[±∓]")
_NUMERAL = rf"(?:\+|{_DASH})?{DECIMAL}(?:/{DECIMAL})?"
_TWO_ENDS = re.compile(rf"[(\[]?\s*({_NUMERAL})(\s*(?:{_DASH}|\.\.+|to|:)\s*)({_NUMERAL})\s*[)\]]?")
_LONGEST = 200
"""Characters. Nobody types a longer range, and the patterns above are slow on long digits."""


class SavedText(str):
    """From a file with a `format` line. It keeps the reading that it had when it was written."""

    __slots__ = ()


def range_ends(text: str) -> tuple[str, str] | None:
    """The ends of `0.87-0.89`, `1..2` or `0 to 5`. `1-0.01` and `5 - 3` are plain differences."""
    if len(text) > _LONGEST or not (match := _TWO_ENDS.fullmatch(text.strip())):
        return None
    low, joint, high = match.groups()
    is_minus = re.fullmatch(_DASH, joint.strip()) and (low == "1" or joint != joint.strip())
    return None if is_minus and _roughly(low) >= _roughly(high) else (low, high)


def _roughly(numeral: str) -> float:
    above, _, below = re.sub(_DASH, "-", numeral).partition("/")
    return float(above) / (float(below or 1) or 1)


def is_like_a_range(text: str) -> bool:
    return not isinstance(text, SavedText) and bool(PLUS_MINUS.search(text) or range_ends(text))


def check_one_number(text: str, advice: str) -> str:
    """The text, unless it may be meant as a range. The advice says how to write one here."""
    if is_like_a_range(text):
        raise InputError(
            f"{quoted(text)} looks like a range: {advice}. For a difference, write a - (b)"
        )
    return text


def check_whole_ends(text: str, advice: str) -> str:
    """`0..5` is six integers, but whoever types `0.0..5.0` may mean all that lies between."""
    ends = re.split(r"\.\.+", text)
    if not isinstance(text, SavedText) and any("." in end for end in ends):
        raise InputError(f"{quoted(text)} needs whole numbers, with no point: {advice}")
    return text
