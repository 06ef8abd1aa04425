"""Patterns that are simplified as they are put together, in the syntax that Python's `re` shares.

Every rule is an identity of languages. A phrase knows its text, and equal texts are equal phrases.
Neither `.` nor `[^…]` is written, so the text matches the same words over any larger alphabet.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import groupby
from math import inf

from oneann.automata.elimination import TooLongError
from oneann.automata.languages.letters import Alphabet, has_long_letters
from oneann.frontend.pattern_notation import is_notation
from oneann.support.limits import MAX_NESTING, MAX_PATTERN_SIZE

_Kind = Enum("_Kind", ["LETTERS", "UNION", "ROW", "REPEAT"])

_SHORTEST_RANGE = 4
"""`a-c` is no shorter than `abc`."""


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    kind: _Kind = field(compare=False)
    parts: tuple["Phrase", ...] = field(default=(), compare=False)
    members: frozenset[int] = field(default=frozenset(), compare=False)
    """The letters of a set, as positions in the alphabet."""
    bounds: tuple[float, float] = field(default=(1, 1), compare=False)
    """The least and most rounds of a repeat."""
    depth: int = field(default=0, compare=False)
    size: int = field(default=1, compare=False)
    """With `depth`, at least what the reader will count against its limits."""

    def __post_init__(self) -> None:
        if self.depth >= MAX_NESTING or self.size > MAX_PATTERN_SIZE:
            raise TooLongError

    @property
    def factors(self) -> tuple["Phrase", ...]:
        return self.parts if self.kind is _Kind.ROW else (self,)

    @property
    def base(self) -> "Phrase":
        """Any phrase is its base, repeated within its bounds."""
        return self.parts[0] if self.kind is _Kind.REPEAT else self


EMPTY_WORD = Phrase("", _Kind.ROW)


class Phrases:
    """Makes the phrases over one alphabet."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet, self._by_name = alphabet, has_long_letters(alphabet)
        self._sets: dict[frozenset[int], Phrase] = {}

    def letters(self, members: frozenset[int]) -> Phrase:
        if members not in self._sets:
            text = "".join(self._ranges(members))
            text = text if len(members) == 1 else f"[{text}]"
            self._sets[members] = Phrase(text, _Kind.LETTERS, members=members)
        return self._sets[members]

    def through(self, first: Phrase, loop: Phrase | None, last: Phrase) -> Phrase:
        return _then(_then(first, _repeat(loop, 0, inf)) if loop else first, last)

    def either(self, first: Phrase, second: Phrase) -> Phrase:
        """The empty word is set aside while the other alternatives are joined."""
        branches, is_optional = _alternatives(first)
        waiting, also_optional = _alternatives(second)
        while waiting:
            new = waiting.pop()
            for at, old in enumerate(branches):
                if joined := self._joined(old, new):
                    del branches[at]
                    waiting.append(joined)
                    break
            else:
                branches.append(new)
        if len(branches) > 1:
            branches.sort(key=lambda branch: branch.text)
            branches = [_compound("|".join(b.text for b in branches), _Kind.UNION, branches)]
        return (
            _repeat(branches[0], int(not (is_optional or also_optional)), 1) if branches else first
        )

    def _joined(self, first: Phrase, second: Phrase) -> Phrase | None:
        """The union as a single alternative, if there is a rule for it."""
        if first == second:
            return first
        if first.members and second.members:
            return self.letters(first.members | second.members)
        (least, most), (other_least, other_most) = sorted([first.bounds, second.bounds])
        if first.base == second.base and other_least <= most + 1:
            return _repeat(first.base, least, max(most, other_most))
        prefix, lefts, rights = _common_start(first.factors, second.factors)
        suffix, lefts, rights = _common_start(lefts[::-1], rights[::-1])
        if not (prefix or suffix):
            return None
        middle = self.either(_row(lefts[::-1]), _row(rights[::-1]))
        return _then(_then(_row(prefix), middle), _row(suffix[::-1]))

    def _ranges(self, members: frozenset[int]) -> Iterator[str]:
        """Names run in the order of the alphabet, and characters in that of Unicode."""
        places = {i if self._by_name else ord(self._alphabet[i]): i for i in members}
        for _, group in groupby(enumerate(sorted(places)), lambda pair: pair[1] - pair[0]):
            run = [self._spelt(self._alphabet[places[place]]) for _, place in group]
            yield f"{run[0]}-{run[-1]}" if len(run) >= _SHORTEST_RANGE else "".join(run)

    def _spelt(self, letter: str) -> str:
        """Beside long letters, bare ones could spell one: 4 then 0 is not the letter 40."""
        if self._by_name:
            return f"<{letter}>"
        if letter.isalnum() and not is_notation(letter):
            return letter
        return "\\" + letter if letter.isascii() else ascii(letter).strip("'")


def _compound(text: str, kind: _Kind, parts: Sequence[Phrase]) -> Phrase:
    depth, size = 1 + max(part.depth for part in parts), sum(part.size for part in parts)
    return Phrase(text, kind, tuple(parts), depth=depth, size=size)


def _row(factors: Sequence[Phrase]) -> Phrase:
    if len(factors) < 2:
        return factors[0] if factors else EMPTY_WORD
    return _compound("".join(map(_as_factor, factors)), _Kind.ROW, factors)


def _as_factor(phrase: Phrase) -> str:
    return f"({phrase.text})" if phrase.kind is _Kind.UNION else phrase.text


def _then(first: Phrase, second: Phrase) -> Phrase:
    """Where the two meet, `x*x` becomes `x+`, and so does `ab(ab)*`."""
    lefts, rights = first.factors, second.factors
    while lefts and rights:
        last, following = lefts[-1], rights[0]
        if last.base == following.base:
            least, most = map(sum, zip(last.bounds, following.bounds, strict=True))
            lefts, rights = lefts[:-1], (_repeat(last.base, least, most), *rights[1:])
        elif lefts[-len(body := following.base.factors) :] == body:
            lefts, rights = lefts[: -len(body)], (_once_more(following), *rights[1:])
        elif rights[: len(body := last.base.factors)] == body:
            lefts, rights = (*lefts[:-1], _once_more(last)), rights[len(body) :]
        elif lefts == rights:
            return _repeat(_row(lefts), 2, 2)
        else:
            break
    return _row(lefts + rights)


def _once_more(phrase: Phrase) -> Phrase:
    least, most = phrase.bounds
    return _repeat(phrase.base, least + 1, most + 1)


def _repeat(phrase: Phrase, least: float, most: float) -> Phrase:
    if not (most and phrase.text):
        return EMPTY_WORD
    inner_least, inner_most = phrase.bounds
    if inner_least <= 1 or least == most:  # then the counts of the two repeats leave no gap
        phrase, least, most = phrase.base, least * inner_least, most * inner_most
    if least == most == 1:
        return phrase
    atom = phrase.text if phrase.members else f"({phrase.text})"
    spellings = [atom + _quantifier(least, most)]
    if 0 < least < len(spellings[0]):  # `xx+` is shorter than `x{2,}`
        copies = least if least < most < inf else least - 1
        rest = _quantifier(least - copies, most - copies)
        spellings.append(
            _as_factor(phrase) * int(copies) + (atom + rest if rest else _as_factor(phrase))
        )
    size = phrase.size * int(max(1, least) if most == inf else most)
    text = min(spellings, key=len)
    depth = phrase.depth + 1 + (text != spellings[0])
    return Phrase(text, _Kind.REPEAT, (phrase,), bounds=(least, most), depth=depth, size=size)


def _quantifier(least: float, most: float) -> str:
    signs: dict[tuple[float, float], str] = {(0, 1): "?", (0, inf): "*", (1, inf): "+", (1, 1): ""}
    counts = f"{least}" if least == most else f"{least},{'' if most == inf else most}"
    return signs.get((least, most), f"{{{counts}}}")


def _alternatives(phrase: Phrase) -> tuple[list[Phrase], bool]:
    """Those that are not the empty word, and whether that is one too."""
    least, most = phrase.bounds
    if least == 0 and most == 1:
        return _alternatives(phrase.base)[0], True
    if phrase.kind is _Kind.UNION:
        return list(phrase.parts), False
    return ([phrase], False) if phrase.text else ([], True)


def _common_start(
    lefts: Sequence[Phrase], rights: Sequence[Phrase]
) -> tuple[list[Phrase], list[Phrase], list[Phrase]]:
    """The factors that begin both, and what is left of each. `x{2}` and `x+` share an `x`."""
    at = 0
    while at < min(len(lefts), len(rights)) and lefts[at] == rights[at]:
        at += 1
    common, lefts, rights = list(lefts[:at]), list(lefts[at:]), list(rights[at:])
    if lefts and rights and (base := lefts[0].base) == rights[0].base and base.members:
        shared, _ = min(lefts[0].bounds, rights[0].bounds)
        common += _repeat(base, shared, shared).factors
        for factors in lefts, rights:
            least, most = factors[0].bounds
            factors[:1] = _repeat(base, least - shared, most - shared).factors
    return common, lefts, rights
