"""Exact numbers as people type them."""

from oneann.numbers.printing import show
from oneann.numbers.real import Real

_MOST_DECIMALS = 30
"""A longer decimal is harder to read than its fraction."""


def spelt(value: Real) -> str:
    """Exact text: a decimal if it ends, because spreadsheets take 1/2 for a date."""
    if value.is_rational and (fraction := value.as_fraction()).denominator > 1:
        scaled = abs(fraction) * 10**_MOST_DECIMALS
        if scaled.denominator == 1 and abs(fraction) < 10**_MOST_DECIMALS:
            whole, decimals = divmod(scaled.numerator, 10**_MOST_DECIMALS)
            return f"{'-' * (fraction < 0)}{whole}.{decimals:0{_MOST_DECIMALS}}".rstrip("0")
    return show(value)
