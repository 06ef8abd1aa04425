"""The representation file: the data of formulas (30) and (80)."""

from functools import partial
from typing import Any

from frozendict import frozendict
from msgspec import Struct

from oneann.automata.evaluate import evaluate
from oneann.automata.languages.cut_language import read_base
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.languages.letters import EMPTY_WORD, Alphabet, make_alphabet
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.automata.languages.representation import GammaLetter, Representation, partition
from oneann.frontend.documents import Document
from oneann.frontend.drafts import Kind, PlainDraft
from oneann.frontend.patterns import nonempty, parse_pattern, pattern_text
from oneann.frontend.schemas import entries, shaped
from oneann.frontend.written_numbers import written_constants, written_number
from oneann.numbers.intervals import UNIT, Interval
from oneann.numbers.printing import Constants, with_named_roots
from oneann.numbers.syntax import number, read_interval, resolve_constants
from oneann.support.errors import InputError, located
from oneann.support.limits import DEFAULT_LIMITS

_States = str | int | list[str | int]


class _RepresentationFile(Struct):
    base: Any
    intervals: list[str]
    letters: dict[str, Any]
    regular: str | dict[str, Any] = ".*"
    alphabet: list[str | int] = []
    constants: dict[str, Any] = {}


class _LetterEntry(Struct):
    interval: int | None = None
    contextual: bool = False
    digit: Any = None
    image: str | int | None = None


class _Automaton(Struct):
    start: _States
    accepting: _States
    transitions: dict[str, Any]


def _read(document: Document) -> Representation:
    file = shaped(document, _RepresentationFile)
    constants = frozendict(resolve_constants(file.constants))
    with located("intervals"):
        intervals = _read_partition(file.intervals, constants)
    letters = []
    for name, letter in entries("letters", file.letters, _LetterEntry).items():
        with located(f"letters.{name}"):
            letters.append(_read_letter(name, letter, len(intervals), constants))
    with located("letters"):
        gamma = make_alphabet(file.letters)
    with located("regular"):
        regular = _read_regular(file.regular, gamma)
    base, alphabet = read_base(file.base, constants), tuple(map(str, file.alphabet))
    return Representation(base, intervals, tuple(letters), regular, alphabet, constants)


def _read_letter(name: str, letter: _LetterEntry, last: int, constants: Constants) -> GammaLetter:
    if letter.contextual == (letter.interval is not None):
        raise InputError("give either its interval or contextual = true")
    if letter.digit is None and letter.interval not in (1, last):
        raise InputError('the key "digit" is missing')
    with located("digit"):
        digit = number(0 if letter.digit is None else letter.digit, constants)
    return GammaLetter(
        name, letter.interval, digit, None if letter.image is None else str(letter.image)
    )


def _read_partition(texts: list[str], constants: Constants) -> tuple[Interval, ...]:
    intervals = tuple(read_interval(text.strip(), constants) for text in texts)
    expected = partition(cut for interval in intervals for cut in interval if UNIT.holds(cut))
    if intervals != expected:
        example = ", ".join(f'"{interval.show(constants)}"' for interval in expected)
        raise InputError(
            f"they must partition [0, 1] in order, with 0 and 1 apart, as in {example}"
        )
    return intervals


def _read_regular(value: str | dict[str, Any], gamma: Alphabet) -> Language:
    if isinstance(value, str):
        return parse_pattern(nonempty(value), gamma)

    def names(states: _States) -> list[str]:
        return list(map(str, states if isinstance(states, list) else [states]))

    automaton = shaped(value, _Automaton)
    moves = [
        (source, "" if letter == EMPTY_WORD else letter, target)
        for source, row in entries("transitions", automaton.transitions, dict[str, _States]).items()
        for letter, targets in row.items()
        for target in names(targets)
    ]
    return Nfa.from_moves(gamma, names(automaton.start), names(automaton.accepting), moves)


def _write(representation: Representation) -> Document:
    constants = with_named_roots(representation.numbers, representation.constants)
    return {
        "base": written_number(representation.base, constants),
        "intervals": [interval.show(constants) for interval in representation.intervals],
        **({"alphabet": list(representation.alphabet)} if representation.morphism else {}),
        **written_constants(constants),
        "letters": {
            letter.name: {
                **({"interval": letter.interval} if letter.interval else {"contextual": True}),
                "digit": written_number(letter.digit, constants),
                **({"image": letter.image} if letter.image else {}),
            }
            for letter in representation.letters
        },
        "regular": written_regular(representation.regular),
    }


def written_regular(regular: Language) -> str | Document:
    if not isinstance(nfa := unwrapped(regular), Nfa):
        try:
            return pattern_text(regular)
        except InputError:
            nfa = evaluate(regular, DEFAULT_LIMITS).to_nfa()
    rows: dict[str, dict[str, list[int]]] = {}
    for source, letter, target in nfa.edges.tolist():
        name = EMPTY_WORD if letter == EMPTY_MOVE else nfa.alphabet[letter]
        rows.setdefault(str(source), {}).setdefault(name, []).append(target)
    return {
        "start": _one_or_all(list(nfa.starts)),
        "accepting": list(nfa.accepting),
        "transitions": {s: {z: _one_or_all(t) for z, t in row.items()} for s, row in rows.items()},
    }


def _one_or_all(states: list[int]) -> int | list[int]:
    return states[0] if len(states) == 1 else states


KIND = Kind(Representation, partial(PlainDraft, read=_read), _write)
