"""Passes over the text of a pattern, for what the grammar alone would take for plain letters."""

import re
import unicodedata

from oneann.automata.languages.letters import EMPTY_WORD, Alphabet
from oneann.frontend.letter_sets import CLASS, ESCAPE, NAME
from oneann.frontend.pattern_syntax import GROUP, counts
from oneann.support.errors import quoted, too_large
from oneann.support.grammar import at_column, check_length
from oneann.support.limits import MAX_PATTERN_SIZE

PLAIN = r"[^\s|&~*+?(){\[\\<>^$ε∅]"
"""A character that stands for a letter, or the dot."""
NUMBERS = "[0-9]+"

_SYMBOLS = {
    **dict.fromkeys("∪⋃∨∣", "|"),
    **dict.fromkeys("∩⋂∧", "&"),
    **dict.fromkeys("∗⋆⁎﹡＊", "*"),
    **dict.fromkeys("·⋅∙∘", " "),
    **dict.fromkeys("ϵɛ𝜀𝜖", EMPTY_WORD),
    **dict.fromkeys("Σ∑", "."),
    "¬": "~",
}
"""What books print, and what it means. Each becomes one character, so that columns stay."""
_TEXTBOOK_SYMBOLS = dict.fromkeys("λΛ!", EMPTY_WORD)
_DOUBTFUL = {
    **dict.fromkeys("λΛ", "write ε for the empty word"),
    **dict.fromkeys("Øø⌀", "write ∅ for the empty language"),
    "∖": "write A & ~B for a difference",
}

_QUOTING = f"{ESCAPE}|{NAME}"
_CLASS_OR_REST = rf"{CLASS}|\[[\s\S]*"
"""An unclosed class takes the rest, so that the search does not start again at every `[`."""
_WORDY_OPERATOR = rf"{counts(NUMBERS)}|{GROUP}|\^\s*+(?:R|Pref)"
_RANGE_DASH = re.compile(r"(?<=[^\[^\s])-(?=[^\]])")


def check_letter_count(text: str) -> None:
    """Refuse a pattern that is sure to be too large, before its parse tree takes seconds."""
    check_length(text)
    if len(text) > MAX_PATTERN_SIZE:
        outline = re.sub(f"{_CLASS_OR_REST}|{_QUOTING}", ".", text)
        outline = re.sub(_WORDY_OPERATOR, "", outline)
        letters = len(outline) - sum(map(outline.count, " \t\r\n|&~*+?)^$"))
        if max(letters, outline.count("|"), outline.count(")")) > MAX_PATTERN_SIZE:
            raise too_large("the size of the expression", MAX_PATTERN_SIZE)


def is_notation(character: str) -> bool:
    return character in _SYMBOLS or _advice(character) is not None


def _advice(character: str) -> str | None:
    if unicodedata.decomposition(character).startswith("<super>"):
        return "write a power as a{2}, a+ or a^R"
    return _DOUBTFUL.get(character)


def in_plain_notation(text: str, alphabet: Alphabet | None, textbook: bool) -> str:
    """Read the symbols of books as they are meant, unless the alphabet has them as letters."""
    symbols = _SYMBOLS | _TEXTBOOK_SYMBOLS if textbook else _SYMBOLS
    present = {x for x in set(text).difference(alphabet or ()) if x in symbols or is_notation(x)}
    if not present:
        return text

    def plain(match: re.Match[str]) -> str:
        if (symbol := match[0]) not in present:
            return symbol
        if symbols.get(symbol) == "." and alphabet is None:
            advice = "for any letter, give the alphabet with --alphabet"
        elif symbol in symbols:
            return symbols[symbol]
        else:
            advice = str(_advice(symbol))
        cause = f"{quoted(symbol)} is ambiguous: {advice}, or write <{symbol}> for the letter"
        raise at_column(text, match.start(), cause)

    return re.sub(f"{_CLASS_OR_REST}|{_QUOTING}|[{''.join(present)}]", plain, text)


def refuse_bare_long_letters(text: str, alphabet: Alphabet) -> None:
    """Over the letters 0 to 63, `63` would silently be a 6 and a 3."""
    long_letters = {letter for letter in alphabet if len(letter) > 1}
    if not long_letters:
        return
    lengths = sorted(set(map(len, long_letters)), reverse=True)
    has_numbers = any(letter.isdecimal() for letter in long_letters)
    for run in re.finditer(rf"\+?{PLAIN}+", _bare_text(text).replace("−", "-")):
        for start in range(run.start(), run.end() - 1):
            for length in lengths:
                spelt = run.string[start : min(start + length, run.end())]
                if spelt in long_letters or (has_numbers and len(spelt) > 1 and spelt.isdecimal()):
                    cause = (
                        f"{quoted(spelt)} would be read as {len(spelt)} letters: write <{spelt}> "
                        "for one, [<a>-<b>] for a range, or put spaces between letters"
                    )
                    raise at_column(text, start, cause)


def _bare_text(text: str) -> str:
    """The text with spaces over what is quoted, over operators, and over the dashes of ranges."""

    def blank(match: re.Match[str]) -> str:
        return " " * len(match[0])

    def without_dashes(match: re.Match[str]) -> str:
        return _RANGE_DASH.sub(" ", match[0]) if match[0].startswith("[") else match[0]

    text = re.sub(f"{_CLASS_OR_REST}|{_QUOTING}", without_dashes, text)
    return re.sub(f"{_WORDY_OPERATOR}|{_QUOTING}", blank, text)
