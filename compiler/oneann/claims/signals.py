"""From the text of a claim about signals to its question."""

import re
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import TypeVar

from oneann.automata.evaluate import evaluate
from oneann.automata.thompson import thompson
from oneann.boxes.monitor import ALWAYS, BROKEN, Monitor, monitor
from oneann.claims.question import Question, any_of, replayed, stretch_monitor
from oneann.frontend.condition_patterns import ConditionPattern, parse_condition_pattern
from oneann.machines.bits import bit_signals
from oneann.machines.expressions import condition
from oneann.machines.program import Program, Range
from oneann.machines.program_builder import Linear, ProgramBuilder, constant, negation
from oneann.machines.syntax import TextError, names_read
from oneann.numbers.real import Real
from oneann.support.errors import InputError, located, too_large, unknown
from oneann.support.grammar import at_column
from oneann.support.limits import MAX_COMBINED_CONDITIONS, Limits

_Read = TypeVar("_Read")


class Claim:
    """`--never PATTERN` or `--always CONDITION`, parsed."""

    def __init__(self, never: str | None, always: str | None) -> None:
        if never is not None and always is not None:
            raise InputError("give one claim: never or always, not both")
        self.option, self.text = ("always", always) if never is None else ("never", never)
        with located(self.option):
            if not self.text or not self.text.strip():
                raise InputError("the claim is blank")
            if never is not None and "[" not in never and re.search("[<>=]", never):
                raise InputError("a condition stands in brackets, as in [v > 1]")
            if always is not None and always.lstrip().startswith("["):
                raise InputError("give one condition with no brackets, or use never")
            self._pattern = None if never is None else parse_condition_pattern(never)
            self._conditions = self._pattern.conditions if self._pattern else [(self.text, 0)]
            self.names = {n for each in self._conditions for n in self._at(*each, names_read)}
            self.names.update(self._pattern.count_names if self._pattern else ())

    def __str__(self) -> str:
        return f"{self.option} {' '.join(str(self.text).split())}"

    def question(
        self, program: Program, given: Mapping[str, Real | Range], limits: Limits
    ) -> Question:
        """`given` has the constants that only the claim uses."""
        builder, bits = ProgramBuilder.extending(program), bit_signals(program)
        fixed = {**program.constants, **{n: v for n, v in given.items() if isinstance(v, Real)}}
        names = {name: constant(value) for name, value in fixed.items()}
        names |= {n: builder.variable(n, v) for n, v in given.items() if isinstance(v, Range)}
        signals = program.signals
        wanted = self.names if self.names <= {*signals, *names} else signals  # for a suggestion
        names |= {name: builder.read(signals[name]) for name in wanted if name in signals}
        with located(self.option):
            conditions = [
                self._at(*each, lambda text: condition(builder, names, text, bits=bits))
                for each in self._conditions
            ]
            if self._pattern:
                watching = _monitor(self._pattern, conditions, fixed, builder, limits)
            else:
                broken = builder.node(negation(conditions[0]))
                watching = monitor(1, [(0, ALWAYS, 0), (0, broken, BROKEN)])
        return replayed(builder.finish(), watching)

    def _at(self, text: str, position: int, read: Callable[[str], _Read]) -> _Read:
        try:
            return read(text)
        except TextError as error:
            raise at_column(str(self.text), position + error.offset, error.cause) from None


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

    @cache
    def condition_of(letters: frozenset[int], _: bool) -> int:
        if len(letters) == count:
            return ALWAYS
        return builder.node(any_of(builder, map(bit_of, sorted(letters))))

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
    nfa = thompson(language, alphabet, lambda part, _: evaluate(part, limits), limits)
    return stretch_monitor(nfa, condition_of, pattern.anchored)
