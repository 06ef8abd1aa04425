"""Patterns: Python's regular expressions, with intersection, complement, reversal and Pref."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from frozendict import frozendict

from oneann.frontend.letter_sets import ESCAPE, NAME, read_letter_set
from oneann.languages import language as node
from oneann.languages.cut_language import CutLanguage, ReversedCut
from oneann.languages.language import Language
from oneann.languages.words import EMPTY_WORD, Alphabet, make_alphabet
from oneann.support.errors import InputError, quoted, too_large, unknown
from oneann.support.grammar import at_column, parse
from oneann.support.limits import MAX_PATTERN_SIZE

if TYPE_CHECKING:
    from lark import Token, Tree

_COUNT = r"\{\s*([0-9]+\s*|[0-9]*\s*,\s*[0-9]*\s*)\}"
_CLASS = rf"\[\^?+\]?+({ESCAPE}|<[^<>\s]+>|[^\]\\])*+\]"
_PLAIN = r"[^\s|&~*+?(){\[\\<>^$ε∅]"


def _grammar(textbook: bool) -> str:
    quantifier = f"([*?]|{_COUNT})" if textbook else f"([*+?]|{_COUNT})"
    possessive = "" if textbook else rf"POSSESSIVE.2: /{quantifier}\s*\+/"
    return rf"""
        start: union "$"?
        ?union: branch (("|" {'| "+"' if textbook else ""}) branch)*
        ?branch: intersection | -> concatenation
        ?intersection: concatenation ("&" concatenation)*
        ?concatenation: factor+
        ?factor: NOT* atom (QUANTIFIER | REVERSE | PREF {"| POSSESSIVE" if possessive else ""})*
        ?atom: LETTERS -> letters | SPECIAL -> special | ("(" | "(?:" | EXTENSION) union ")"
        NOT: "~"
        QUANTIFIER: /{quantifier}(\s*\?)?/
        {possessive}
        REVERSE: /\^\s*R/
        PREF: /\^\s*Pref/
        EXTENSION.2: /\(\?(?!:)/
        SPECIAL: /[ε∅]/
        LETTERS: /{ESCAPE}|{NAME}|{_CLASS}|{_PLAIN}/
        %ignore /\s+/
    """


_REFUSALS = {
    "POSSESSIVE": 'possessive quantifiers are not supported (for "+" as union, use --textbook)',
    "EXTENSION": 'lookarounds, flags and named groups are not supported; only "(?:" is',
}
_BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def nonempty(text: str) -> str:
    """In a file, a blank pattern is more likely a slip than the empty word."""
    if not text.strip():
        raise InputError("it is blank; write ε for the empty word, or .* for all words")
    return text


def parse_pattern(
    text: str,
    alphabet: Alphabet | None = None,
    *,
    textbook: bool = False,
    named: Mapping[str, Language] = frozendict(),
    also: Iterable[str] = (),
) -> Language:
    """With no alphabet, it is the letters that the pattern names and those in `also`, sorted."""
    text = re.sub(r"^(\s*)\^", r"\1 ", text)
    tree = parse(_grammar(textbook), text, _REFUSALS)
    if clash := named.keys() & (alphabet or ()):
        raise InputError(f"{quoted(min(clash))} names both a letter and a language")
    if alphabet is not None:
        return _Builder(text, alphabet, textbook, named).build(tree)
    tokens = list(tree.scan_values(lambda _: True))
    letters = {*also, *(x for token in tokens for x in _named(text, token, textbook))}
    body = _Builder(text, make_alphabet(sorted(letters)), textbook, named).build(tree)
    if any(token.type == "PREF" for token in tokens):  # its language depends on the alphabet
        return body
    return node.Relettered(body.alphabet, body, provisional=True)


@contextmanager
def _at(text: str, token: "Token") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise at_column(text, token.start_pos, error) from None


def _named(text: str, token: "Token", textbook: bool) -> Iterable[str]:
    with _at(text, token):
        letters = read_letter_set(str(token)) if token.type == "LETTERS" else None
        if token.type == "NOT" or (letters and letters.negated):
            raise InputError(f"{quoted(token)} needs an alphabet: give one with --alphabet")
        return letters.named() if letters and not (textbook and token == "λ") else ()


class _Builder:
    def __init__(
        self, text: str, alphabet: Alphabet, textbook: bool, named: Mapping[str, Language]
    ) -> None:
        self.text, self.alphabet, self.named = text, alphabet, named
        self.known = frozenset(alphabet)
        empty_word = node.Concatenation(alphabet, ())
        self.atoms: dict[str, Language] = {EMPTY_WORD: empty_word, "∅": node.letters(alphabet, ())}
        self.atoms |= {f"<{name}>": language for name, language in named.items()}
        if textbook and "λ" not in self.known:
            self.atoms["λ"] = empty_word

    def build(self, tree: "Tree[Any]") -> Language:
        built: dict[int, Any] = {}
        for branch in tree.iter_subtrees():
            built[id(branch)] = self.combine(
                branch.data, [built.pop(id(c), c) for c in branch.children]
            )
        language: Language = built[id(tree)]
        return language

    def combine(self, rule: str, parts: list[Any]) -> Any:
        match rule:
            case "letters" | "special":
                return self.atom(parts[0])
            case "union":
                return node.Union.of(parts)
            case "intersection":
                return node.Intersection.of(parts)
            case "concatenation":
                return node.Concatenation.of(parts) if parts else self.atoms[EMPTY_WORD]
        at = next(i for i, part in enumerate(parts) if isinstance(part, Language))
        language = parts[at]
        for token in parts[at + 1 :] + parts[:at]:
            with _at(self.text, token):
                language = _applied(token, language)
        return language

    def atom(self, token: "Token") -> Language:
        text = f"<{token[1:-1].strip()}>" if token.startswith("<") else str(token)
        if text not in self.atoms:
            with _at(self.text, token):
                letters = read_letter_set(text)
                if self.named and text.startswith("<") and letters.spelt[0] not in self.known:
                    raise unknown(
                        "language or letter", letters.spelt[0], [*self.named, *self.alphabet]
                    )
                self.atoms[text] = node.Letters(
                    self.alphabet, letters.within(self.alphabet, self.known)
                )
        return self.atoms[text]


def _applied(token: "Token", language: Language) -> Language:
    match token.type:
        case "NOT":
            return ~language
        case "REVERSE":
            return language.reverse()
        case "PREF":
            return language.prefix_closed()
    if token[0] in _BOUNDS:
        return language.repeat(*_BOUNDS[token[0]])
    least, comma, most = (part.strip() for part in token[1 : token.index("}")].partition(","))
    if max(len(least), len(most)) > 30:
        raise too_large("the number of repeats", MAX_PATTERN_SIZE)
    return language.repeat(int(least or 0), int(most) if most else None if comma else int(least))


def pattern_text(language: Language, name_of: Callable[[CutLanguage], str] | None = None) -> str:
    """A pattern that reads back as the same language over the same alphabet."""
    alphabet = language.alphabet

    def text(part: Language, level: int) -> str:
        own, written = spelt(node.unwrapped(part))
        return written if own >= level else f"({written})"

    def spelt(part: Language) -> tuple[int, str]:
        match part:
            case node.Letters(members=members):
                names = [
                    x if len(x) == 1 and x.isalnum() else f"<{x}>" for x in alphabet if x in members
                ]
                if len(names) > 1:
                    return (5, ".") if len(names) == len(alphabet) else (0, "|".join(names))
                return 5, "".join(names) or "∅"
            case node.Union(parts=parts):
                return 0, "|".join(text(each, 0) for each in parts)
            case node.Intersection(parts=parts):
                return 1, " & ".join(text(each, 1) for each in parts)
            case node.Concatenation(parts=parts):
                return 2, " ".join(text(each, 2) for each in parts) or EMPTY_WORD
            case node.Complement(inner=inner):
                return 3, "~" + text(inner, 3)
            case node.Repetition(inner=inner, least=least, most=most):
                counted = f"{{{least},{'' if most is None else most}}}"
                return 4, text(inner, 5) + next(
                    (s for s, b in _BOUNDS.items() if b == (least, most)), counted
                )
            case node.PrefixClosed(inner=inner):
                return 4, text(inner, 5) + "^Pref"
            case node.Reversal(inner=inner) | ReversedCut(forwards=inner):
                return 4, text(inner, 5) + "^R"
            case CutLanguage() if name_of:
                return 5, f"<{name_of(part)}>"
        raise InputError(
            f"a pattern cannot hold a {type(part).__name__}: compile or build it first"
        )

    return text(language, 0)
