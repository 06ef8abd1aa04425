"""Patterns: Python's regular expressions, with intersection, complement, reversal and Pref."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial

from frozendict import frozendict

from oneann.automata.languages import language as node
from oneann.automata.languages.cut_language import ReversedCut
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import EMPTY_WORD, Alphabet, make_alphabet
from oneann.frontend.letter_sets import CLASS, ESCAPE, NAME, read_letter_set
from oneann.frontend.pattern_builder import Builder
from oneann.frontend.pattern_notation import (
    NUMBERS,
    PLAIN,
    check_letter_count,
    in_plain_notation,
    is_notation,
    refuse_bare_long_letters,
)
from oneann.frontend.pattern_syntax import BOUNDS, Token, parse_operators, syntax
from oneann.support.errors import InputError, quoted, unknown
from oneann.support.grammar import at_column

_UNION, _INTERSECTION, _ROW, _COMPLEMENT, _POSTFIX, _ATOM = range(6)
"""How tightly each form binds."""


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
    if clash := named.keys() & (alphabet or ()):
        raise InputError(f"{quoted(min(clash))} names both a letter and a language")
    check_letter_count(text)
    text = in_plain_notation(text, alphabet, textbook)
    if alphabet is not None:
        refuse_bare_long_letters(text, alphabet)
    spelling = syntax(f"{ESCAPE}|{NAME}|{CLASS}|{PLAIN}", NUMBERS, textbook=textbook)
    tree, tokens = parse_operators(spelling, text)
    letters = alphabet
    if letters is None:
        letters = make_alphabet(sorted({*also, *_named_letters(text, tokens)}))
        refuse_bare_long_letters(text, letters)
    atom = cache(partial(_atom, letters, frozenset(letters), named))
    body = Builder(text, letters, atom).build(tree)
    # The language of S^Pref depends on the alphabet, which therefore must not widen later.
    if alphabet is not None or any(token.kind == "PREF" for token in tokens):
        return body
    return node.Relettered(letters, body, provisional=True)


def _named_letters(text: str, tokens: list[Token]) -> Iterator[str]:
    seen = set()
    for kind, atom, position in tokens:
        if kind in ("ATOM", "NOT") and atom not in seen:
            seen.add(atom)
            try:
                yield from _letters_of(atom)
            except InputError as error:
                raise at_column(text, position, error) from None


def _letters_of(atom: str) -> Iterable[str]:
    if atom == "~" or (letters := read_letter_set(atom)).needs_alphabet:
        raise InputError(f"{quoted(atom)} needs an alphabet: give one with --alphabet")
    return letters.named()


def _atom(
    alphabet: Alphabet, known: frozenset[str], named: Mapping[str, Language], text: str
) -> Language:
    if named and text.startswith("<") and (name := text[1:-1].strip()) not in known:
        if name not in named:
            raise unknown("language or letter", name, [*named, *alphabet])
        return named[name]
    return node.Letters(alphabet, read_letter_set(text, known).within(alphabet, known))


def _can_be_bare(letter: str) -> bool:
    return len(letter) == 1 and letter.isalnum() and not is_notation(letter)


def pattern_text(
    language: Language, name_of: Callable[[Language], str | None] = lambda _: None
) -> str:
    """A pattern that reads back as the same language over the same alphabet.

    `name_of` may name a part that no pattern can spell, such as a cut language.
    """
    alphabet = language.alphabet

    def text(part: Language, level: int) -> str:
        own, written = spelt(node.unwrapped(part))
        return written if own >= level else f"({written})"

    def spelt(part: Language) -> tuple[int, str]:
        match part:
            case node.Letters(members=members):
                names = [x if _can_be_bare(x) else f"<{x}>" for x in alphabet if x in members]
                if len(names) > 1:
                    return (
                        (_ATOM, ".") if len(names) == len(alphabet) else (_UNION, "|".join(names))
                    )
                return _ATOM, "".join(names) or "∅"
            case node.Union(parts=parts):
                return _UNION, "|".join(text(each, _UNION) for each in parts)
            case node.Intersection(parts=parts):
                return _INTERSECTION, " & ".join(text(each, _INTERSECTION) for each in parts)
            case node.Concatenation(parts=parts):
                return _ROW, " ".join(text(each, _ROW) for each in parts) or EMPTY_WORD
            case node.Complement(inner=inner):
                return _COMPLEMENT, "~" + text(inner, _COMPLEMENT)
            case node.Repetition(inner=inner, least=least, most=most):
                counted = f"{{{least},{'' if most is None else most}}}"
                return _POSTFIX, text(inner, _ATOM) + next(
                    (s for s, b in BOUNDS.items() if b == (least, most)), counted
                )
            case node.PrefixClosed(inner=inner):
                return _POSTFIX, text(inner, _ATOM) + "^Pref"
            case node.Reversal(inner=inner) | ReversedCut(forwards=inner):
                return _POSTFIX, text(inner, _ATOM) + "^R"
        if name := name_of(part):
            return _ATOM, f"<{name}>"
        raise InputError(f"a pattern cannot hold {part.description}: compile or build it first")

    return text(language, _UNION)
