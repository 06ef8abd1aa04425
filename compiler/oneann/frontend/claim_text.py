"""From the text of a claim about signals to its question.

What reads a pattern is imported when it is used, so that `always` loads none of it.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from oneann.frontend.claim_reader import ClaimReader, Given, Terms, read_at
from oneann.machines.claims.monitor import ALWAYS, BROKEN, monitor
from oneann.machines.claims.question import Question
from oneann.machines.models.step_syntax import parsed
from oneann.machines.programs.linear import TRUE, Linear, negation
from oneann.machines.programs.program import Program
from oneann.support.errors import InputError, located, quoted
from oneann.support.limits import Limits

ClaimTexts: TypeAlias = str | Iterable[str] | Mapping[str, str] | None
"""One claim, several, or several by name."""

_Read = TypeVar("_Read")
_OF_STEPS = Terms(lenient=True)
_COMMENT = re.compile(r"#[^\r\n]*")


class Claim:
    """`--never PATTERN` or `--always CONDITION`, parsed."""

    def __init__(self, never: str | None, always: str | None, name: str | None = None) -> None:
        self.name = name
        if never is not None and always is not None:
            raise InputError("give one claim: never or always, not both")
        self.option, text = ("always", always) if never is None else ("never", never)
        with self.located():
            if not isinstance(text, str):
                raise InputError(f"a claim is text, and {quoted(text)} is not")
            self.text = text
            if not text.strip():
                raise InputError("the claim is blank")
            if never is not None and "[" not in never and re.search("[<>=]", never):
                raise InputError("a condition stands in brackets, as in [v > 1]")
            if always is not None and always.lstrip().startswith("["):
                raise InputError("give one condition with no brackets, or use never")
            self._pattern = None
            if never is not None:
                from oneann.frontend.condition_patterns import parse_condition_pattern

                self._pattern = parse_condition_pattern(never)
            self.conditions = self._pattern.conditions if self._pattern else [(self.text, 0)]
            self._trees = [self._at(*each, parsed) for each in self.conditions]

    def __reduce__(self) -> tuple[Any, ...]:
        """Its text is sent to another process, and parsed there."""
        texts = (self.text, None) if self.option == "never" else (None, self.text)
        return Claim, (*texts, self.name)

    @property
    def names(self) -> set[str]:
        counts = self._pattern.count_names if self._pattern else ()
        return set(counts).union(*(tree.names for tree in self._trees))

    def located(self) -> located:
        """Puts its name, or else its option, before the message of an error."""
        return located(self.option if self.name is None else f"{self.name}: {self.option}")

    def __str__(self) -> str:
        """On one line, with no comments. In a pattern, a comment ends with its condition."""
        text, end = "", 0
        for start, stop in self._pattern.spans if self._pattern else ():
            text += self.text[end:start] + _COMMENT.sub("", self.text[start:stop])
            end = stop
        return f"{self.option} {on_one_line(text + self.text[end:])}"

    def question(
        self, program: Program, given: Given, limits: Limits, terms: Terms = _OF_STEPS
    ) -> Question:
        """The program with the claim's conditions, and its monitor. If the terms give the starts,
        it is broken too by a start that breaks `always`."""
        reader, first = ClaimReader(program, given, terms), TRUE
        builder = reader.builder
        with self.located():
            conditions = [self._at(*each, reader.after_a_step) for each in self.conditions]
            if self._pattern:
                from oneann.frontend.pattern_monitor import pattern_monitor

                watching = pattern_monitor(
                    self._pattern, conditions, reader.numbers, builder, limits
                )
                if BROKEN not in watching.targets and not terms.lenient:
                    raise InputError(
                        f"{quoted(self.text)} matches no stretch of one step or more, so it would "
                        "hold of any source. To say that a is never true, write [a]"
                    )
            else:
                broken = builder.node(negation(conditions[0]))
                watching = monitor(1, [(0, ALWAYS, 0), (0, broken, BROKEN)])
        if self.start_question(program, given, terms):
            first = self._at_the_start(reader) or TRUE
        return reader.question(watching, first)

    def start_question(self, program: Program, given: Given, terms: Terms) -> Question | None:
        """A question that any one letter breaks just if the start breaks the claim. None if the
        claim does not cover the start, or if the start plainly keeps it."""
        if self._pattern or terms.starts is None:
            return None
        bit = self._at_the_start(reader := ClaimReader(program, given, terms))
        return None if not bit or reader.plainly_starts_with(bit) else reader.start_question(bit)

    def covers_the_start(self, program: Program, given: Given, terms: Terms) -> bool:
        """Whether it is an `always` that speaks only of state and constants."""
        return not self._pattern and bool(self._at_the_start(ClaimReader(program, given, terms)))

    def _at_the_start(self, reader: ClaimReader) -> Linear | None:
        with self.located():
            return self._at(*self.conditions[0], reader.at_the_start)

    def _at(self, text: str, position: int, read: Callable[[str], _Read]) -> _Read:
        return read_at(self.text, text, position, read)


def on_one_line(condition: str) -> str:
    """Without its comments, for one would seem to run on over the lines that follow it."""
    return " ".join(_COMMENT.sub("", condition).split())


def named_claims(table: Mapping[str, Mapping[str, str]]) -> list[Claim]:
    """The claims in a model's table `claims`."""
    return [Claim(own.get("never"), own.get("always"), name) for name, own in table.items()]


def read_claims(never: ClaimTexts, always: ClaimTexts) -> list[Claim]:
    """The claims in the keyword arguments `never` and `always` of the library."""
    return [
        *(Claim(text, None, name) for name, text in _by_name(never)),
        *(Claim(None, text, name) for name, text in _by_name(always)),
    ]


def _by_name(texts: ClaimTexts) -> list[tuple[str | None, str]]:
    if texts is None:
        return []
    if isinstance(texts, Mapping):
        return [(str(name), text) for name, text in texts.items()]
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        return [(None, texts)]
    return [(None, text) for text in texts]
