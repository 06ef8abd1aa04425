"""The expression file: a pattern, and the cut languages that it names."""

from functools import partial
from typing import Any

from msgspec import Struct

from oneann.automata.languages.cut_language import COMPARISONS, CutLanguage
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import make_alphabet
from oneann.frontend.documents import Document
from oneann.frontend.drafts import Kind, PlainDraft
from oneann.frontend.patterns import nonempty, parse_pattern, pattern_text
from oneann.frontend.schemas import entries, shaped
from oneann.frontend.written_numbers import written_constants, written_number
from oneann.numbers.printing import with_named_roots
from oneann.numbers.syntax import resolve_constants
from oneann.support.errors import located
from oneann.support.numbering import Numbering


class _ExpressionFile(Struct):
    expression: str
    alphabet: list[str | int] | None = None
    cuts: dict[str, Any] = {}
    constants: dict[str, Any] = {}
    textbook: bool = False


class _Cut(Struct):
    base: Any
    digits: dict[str, Any] | list[Any]
    below: Any = None
    above: Any = None
    at_most: Any = None
    at_least: Any = None
    equal: Any = None


def _read(document: Document) -> Language:
    file = shaped(document, _ExpressionFile)
    constants = resolve_constants(file.constants)
    with located("alphabet"):
        alphabet = None if file.alphabet is None else make_alphabet(file.alphabet)
    cuts = {}
    for name, cut in entries("cuts", file.cuts, _Cut).items():
        with located(f"cuts.{name}"):
            bounds = {
                key: getattr(cut, key) for key in COMPARISONS if getattr(cut, key) is not None
            }
            language = CutLanguage(cut.base, cut.digits, constants=constants, **bounds)
            alphabet = language.alphabet if alphabet is None else alphabet
            cuts[name] = language.over(alphabet)
    with located("expression"):
        expression = parse_pattern(
            nonempty(file.expression), alphabet, textbook=file.textbook, named=cuts
        )
    return expression.over(expression.alphabet)


def _write(language: Language) -> Document:
    cuts: Numbering[CutLanguage] = Numbering()
    prefix = "L"
    while any(letter.startswith(prefix) and letter != prefix for letter in language.alphabet):
        prefix += "_"
    expression = pattern_text(
        language,
        lambda part: f"{prefix}{cuts(part) + 1}" if isinstance(part, CutLanguage) else None,
    )
    numbers = (n for cut in cuts for n in (cut.base, cut.threshold, *cut.digits.values()))
    constants = with_named_roots(numbers, {n: v for cut in cuts for n, v in cut.constants.items()})
    tables = {
        f"{prefix}{i}": {
            "base": written_number(cut.base, constants),
            cut.comparison: written_number(cut.threshold, constants),
            "digits": {letter: written_number(a, constants) for letter, a in cut.digits.items()},
        }
        for i, cut in enumerate(cuts, 1)
    }
    return {
        "format": 2 if any(cut.comparison == "equal" for cut in cuts) else 1,
        "alphabet": list(language.alphabet),
        "expression": expression,
        **written_constants(constants),
        **({"cuts": tables} if tables else {}),
    }


KIND = Kind(Language, partial(PlainDraft, read=_read), _write)
