"""From the text of a claim about signals to its question."""

import re
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import TypeVar

from oneann.automata.evaluate import evaluate
from oneann.automata.thompson import thompson
from oneann.frontend.condition_patterns import ConditionPattern, parse_condition_pattern
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor, monitor
from oneann.machines.claims.question import Question, any_of, replayed, stretch_monitor
from oneann.machines.models.expressions import Value, condition, fixed
from oneann.machines.models.step_syntax import TextError, parsed
from oneann.machines.programs.bits import bit_signals
from oneann.machines.programs.linear import Linear, negation
from oneann.machines.programs.program import Program, Range
from oneann.machines.programs.program_builder import ProgramBuilder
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
            self._trees = [self._at(*each, parsed) for each in self._conditions]

    @property
    def names(self) -> set[str]:
        counts = self._pattern.count_names if self._pattern else ()
        return set(counts).union(*(tree.names for tree in self._trees))

    def __str__(self) -> str:
        return f"{self.option} {' '.join(str(self.text).split())}"

    def question(
        self, program: Program, given: Mapping[str, Real | Range], limits: Limits
    ) -> Question:
        """`given` has the constants that only the claim uses."""
        builder = ProgramBuilder.extending(program)
        numbers = {**program.constants, **{n: v for n, v in given.items() if isinstance(v, Real)}}
        ranged = {n: builder.variable(n, v) for n, v in given.items() if isinstance(v, Range)}

        def look_up(name: str) -> Value:
            if name in program.signals:
                value, is_bit = builder.read(program.signals[name]), name in bit_signals(program)
                return fixed(value.constant) if value.is_constant else Value(value, is_bit)
            if name not in ranged and name not in numbers:
                raise unknown("name", name, [*numbers, *ranged, *program.signals])
            return Value(ranged[name]) if name in ranged else fixed(numbers[name])

        with located(self.option):
            read = partial(condition, builder, look_up=look_up)
            conditions = [self._at(*each, read) for each in self._conditions]
            if self._pattern:
                watching = _monitor(self._pattern, conditions, numbers, builder, limits)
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

    conditions = {frozenset(range(count)): ALWAYS}

    def condition_of(letters: frozenset[int], _: bool) -> int:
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
    nfa = thompson(language, alphabet, lambda part, _: evaluate(part, limits), limits)
    return stretch_monitor(nfa, condition_of, pattern.anchored)
