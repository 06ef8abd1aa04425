"""Expressions and cut languages as text for a reader, in the notation of patterns and the paper."""

from oneann.automata.languages.cut_language import CutLanguage
from oneann.automata.languages.language import Image, Language
from oneann.frontend.patterns import pattern_text
from oneann.numbers.printing import show, show_with_decimal
from oneann.render.tables import table
from oneann.support.numbering import Numbering

_SIGNS = {"below": "<", "at_most": "≤", "equal": "=", "at_least": "≥", "above": ">"}


def expression_text(expression: Language) -> str:
    """Its pattern, and then a line for each part that a pattern cannot hold, as L1, L2, …"""
    parts: Numbering[Language] = Numbering()

    def spelt(language: Language) -> str:
        if isinstance(language, Image):
            images = ", ".join(f"{letter} ↦ {x}" for letter, x in language.morphism.items())
            return f"h({named(language.inner)}), where h is {images}"
        return named(language)

    def named(language: Language) -> str:
        return pattern_text(language, lambda part: f"L{parts(part) + 1}")

    lines = [spelt(expression)]
    for i, part in enumerate(parts, 1):  # an image may add parts
        lines.append(f"L{i} = {spelt(part) if isinstance(part, Image) else repr(part)}")
    if expression.alphabet:
        lines.append(f"over the letters {', '.join(expression.alphabet)}")
    return "\n".join(lines)


def cut_language_text(cut: CutLanguage) -> str:
    """Formula (21)."""
    constants = cut.constants
    digits = (f"α({letter}) = {show(digit, constants)}" for letter, digit in cut.digits.items())
    rows = [
        *([name, show_with_decimal(value)] for name, value in constants.items()),
        ["base", f"β = {show_with_decimal(cut.base, constants)}"],
        ["digits", ", ".join(digits)],
        ["threshold", f"c = {show_with_decimal(cut.threshold, constants)}"],
    ]
    return f"the words z_1…z_n with Σ α(z_k)·β^−k {_SIGNS[cut.comparison]} c\n{table(rows)}"
