"""From the text of a claim about signals to its question."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any, TypeAlias, TypeVar

import numpy as np

from oneann.automata.evaluate import evaluate
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.automata.thompson import thompson
from oneann.frontend.claim_reader import ClaimReader, Given, Terms, read_at
from oneann.frontend.condition_patterns import ConditionPattern, parse_condition_pattern
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor, monitor
from oneann.machines.claims.question import Question, any_of, stretch_monitor
from oneann.machines.models.step_syntax import parsed
from oneann.machines.programs.linear import TRUE, Linear, negation
from oneann.machines.programs.program import Program
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError, located, quoted, too_large, unknown
from oneann.support.limits import MAX_COMBINED_CONDITIONS, MAX_MONITOR_EDGES, Limits
from oneann.support.progress import report

ClaimTexts: TypeAlias = str | Iterable[str] | Mapping[str, str] | None
"""One claim, several, or several by name."""

_Read = TypeVar("_Read")
_OF_STEPS = Terms(lenient=True)
_COMMENT = re.compile(r"#[^\r\n]*")
_ACTIVITY = "building the claim's automaton"
_PART_LIMITS = Limits(max_states=MAX_MONITOR_EDGES // 2)
"""For the DFA of a part under `&` or `~`. With two moves a state, no larger one fits a monitor."""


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
            self._pattern = None if never is None else parse_condition_pattern(never)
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
        """A start that plainly keeps the claim adds nothing to it."""
        reader, first = ClaimReader(program, given, terms), TRUE
        builder = reader.builder
        with self.located():
            conditions = [self._at(*each, reader.after_a_step) for each in self.conditions]
            if self._pattern:
                watching = _monitor(self._pattern, conditions, reader.numbers, builder, limits)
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
        """One letter breaks it just if the start breaks the claim. None if it plainly does not."""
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
    """From a model's `claims`."""
    return [Claim(own.get("never"), own.get("always"), name) for name, own in table.items()]


def read_claims(never: ClaimTexts, always: ClaimTexts) -> list[Claim]:
    """From the keyword arguments of those names."""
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


def _part_dfa(part: Language, limits: Limits) -> Dfa:
    """One that no monitor could hold is given up early, while it is still a table."""
    too_many = LimitError(
        f"the claim's automaton is past the limit of {MAX_MONITOR_EDGES:,} moves: "
        'write it with smaller counts, or without "&" and "~"'
    )
    try:
        dfa = evaluate(part, limits.within(_PART_LIMITS))
    except LimitError as error:
        raise (error if limits.max_states <= _PART_LIMITS.max_states else too_many) from None
    targets = np.sort(dfa.transitions, axis=1)
    is_move = (np.diff(targets, axis=1, prepend=-1) > 0) & ~dfa.dead_ends()[targets]
    if is_move.sum() > MAX_MONITOR_EDGES:
        raise too_many
    return dfa


def _monitor(
    pattern: ConditionPattern,
    bits: list[Linear],
    constants: Mapping[str, Real],
    builder: ProgramBuilder,
    limits: Limits,
) -> Monitor:
    """A pattern needs letters. With only union, concatenation and repetition, each condition can
    be one, although a step may meet several. Otherwise a letter says which conditions hold."""
    texts = [each.text for each in pattern.conditions]
    if pattern.is_monotone:
        count, holding = len(bits) + 1, {text: [i] for i, text in enumerate(texts)}
    elif len(bits) <= MAX_COMBINED_CONDITIONS:
        count = 1 << len(bits)
        holding = {text: [x for x in range(count) if x >> i & 1] for i, text in enumerate(texts)}
    else:
        raise too_large('the number of conditions beside "&" or "~"', MAX_COMBINED_CONDITIONS)

    def bit_of(letter: int) -> Linear:
        if pattern.is_monotone:
            return bits[letter]
        return reduce(
            builder.least, (b if letter >> i & 1 else negation(b) for i, b in enumerate(bits))
        )

    conditions, moves = {frozenset(range(count)): ALWAYS}, itertools.count()

    def condition_of(letters: frozenset[int], _: bool) -> int:
        report(_ACTIVITY, next(moves))
        if letters not in conditions:
            conditions[letters] = builder.node(any_of(builder, map(bit_of, sorted(letters))))
        return conditions[letters]

    def repeats(name: str) -> int:
        if name not in constants:
            raise unknown("constant with one value", name, constants)
        value = constants[name]
        if not value.is_rational or value < 0 or value.as_fraction().denominator > 1:
            raise InputError(f"the count {name} must be a whole number, 0 or more, not {value}")
        return int(value.as_fraction())

    alphabet = tuple(map(str, range(count)))
    letters = {text: [alphabet[x] for x in members] for text, members in holding.items()}
    language = pattern.language(alphabet, letters, repeats)
    nfa = thompson(language, alphabet, lambda part, _: _part_dfa(part, limits), limits)
    return stretch_monitor(nfa, condition_of, pattern.anchored)
