"""What models and networks share: a step program, and words of its letters."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any

from oneann.automata.languages.acceptor import State
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import (
    Alphabet,
    Word,
    WordLike,
    as_name,
    plainly_spelt,
    positions,
    split_word,
)
from oneann.machines.models.array_constants import plain_number
from oneann.machines.models.constants import number_text
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.programs.execution import Execution, exact_steps, start_values
from oneann.machines.programs.parts import only_for
from oneann.machines.programs.program import Input, Letter, Program, Range
from oneann.machines.programs.signals import Signals, record
from oneann.numbers.real import Real
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, counted, listed, quoted, too_large
from oneann.support.limits import MAX_LETTERS

_TRUTHS = {"false": "0", "true": "1"}


class System(Language):
    """It stands for a language if it has an output, few enough letters, and no range."""

    @property
    @abstractmethod
    def program(self) -> Program: ...

    @cached_property
    def alphabet(self) -> Alphabet:  # type: ignore[override]
        """The product of the inputs' levels, the last varying fastest."""
        self._check_deterministic()
        if faults := self.program.faults:
            raise InputError(
                f"{faults[0].error} is not ruled out, so the model has no language: test the "
                'value first, with "if", or use run or verify'
            )
        for each in self.program.inputs:
            if isinstance(each.domain, Range):
                raise InputError(
                    f"the input {quoted(each.name)} is a real range, so there is no alphabet: "
                    "give it levels, or use run or verify"
                )
        self._check_output()
        if prod(len(each.domain) for each in self.program.inputs) > MAX_LETTERS:
            error = too_large("the number of letters", MAX_LETTERS)
            raise InputError(f"{error}: give the inputs fewer levels, or use run or verify")
        return tuple(map(self.program.spelt, self._every_letter))

    @property
    def is_language(self) -> bool:
        """Whether it has an `alphabet`."""
        try:
            return self.alphabet is not None
        except InputError:
            return False

    @cached_property
    def _every_letter(self) -> list[Letter]:
        return every_letter(self.program)

    def _check_deterministic(self) -> None:
        for name, start, _ in self.program.variables:
            if isinstance(start, Range):
                raise InputError(
                    f"{quoted(name)} has a range, which only verify takes: "
                    f"give it one value with --set {name}=VALUE"
                )

    def _check_output(self) -> None:
        if self.program.output is None:
            raise InputError(
                f'{self.description} has no "output", so it accepts no words: add one, '
                "or use verify or run --trace"
            )

    def letters(self, word: WordLike | Iterable[Any]) -> list[Letter]:
        """A letter is its inputs' values, joined by `:` or as a tuple. No alphabet is needed."""
        inputs = self.program.inputs
        if isinstance(word, str):
            is_long = len(inputs) > 1 or any(
                isinstance(each.domain, Range) or max(map(len, each.domain), default=0) > 1
                for each in inputs
            )
            word = split_word(word, is_long)
        known: dict[tuple[str, ...], Letter] = {}
        letters = []
        for letter in word:
            if (texts := _texts(letter)) not in known:
                known[texts] = self._letter(texts)
            letters.append(known[texts])
        return letters

    def word(self, word: WordLike | Iterable[Any]) -> Word:
        """The same letters, as they are printed."""
        return self._spelt(self.letters(word))

    def _spelt(self, letters: Sequence[Letter]) -> Word:
        spelling = {letter: self.program.spelt(letter) for letter in set(letters)}
        return tuple(map(spelling.__getitem__, letters))

    def _letter(self, texts: tuple[str, ...]) -> Letter:
        inputs = self.program.inputs
        if len(texts) == 1 < len(inputs):
            texts = tuple(texts[0].split(":"))
        if len(texts) != len(inputs):
            raise InputError(
                f"{quoted(':'.join(texts))} is not a letter: a letter is "
                f"{counted(len(inputs), 'value')}, as in {quoted(':'.join(x.name for x in inputs))}"
            )
        return tuple(map(self._choice, inputs, self._levels, texts))

    @cached_property
    def _levels(self) -> list[dict[str, int]]:
        return [
            {} if isinstance(x.domain, Range) else positions(x.domain) for x in self.program.inputs
        ]

    def _choice(self, input_: Input, levels: dict[str, int], text: str) -> int | Real:
        name, domain = input_
        if not isinstance(domain, Range):
            if (level := levels.get(plainly_spelt(text, levels))) is None:
                hint = "; put commas between the letters" * (set(text) <= levels.keys())
                raise InputError(
                    f"{quoted(text)} is not a level of {name}, which has {listed(domain)}{hint}"
                )
            return level
        if not domain.low <= (value := number(text, self.program.constants)) <= domain.high:
            raise InputError(
                f"{quoted(text)} is outside the range of {name}, from {domain.low} to {domain.high}"
            )
        return value

    def logged(self, position: int, text: str) -> str:
        """One input's part of a letter, from a log's text. There `1.0` or `TRUE` is the level 1."""
        input_, levels = self.program.inputs[position], self._levels[position]
        if levels and text not in levels and (value := self._number(text)) is not None:
            text = self._levels_by_value[position].get(value, text)
        choice = self._choice(input_, levels, text)
        return str(choice if isinstance(choice, Real) else input_.domain[choice])

    @cached_property
    def _levels_by_value(self) -> list[dict[Real | None, str]]:
        return [{self._number(level): level for level in levels} for levels in self._levels]

    def _number(self, text: str) -> Real | None:
        with suppress(InputError):
            return number(_TRUTHS.get(text.lower(), text), self.program.constants)
        return None

    def accepts(self, word: WordLike) -> bool:
        """Exact membership. A word is `"0110"`, `"1:0,0:1"`, `"0.5{40}"` or a list of letters."""
        return self._execution.accepts(self.letters(word))

    def accepts_numbers(self, letters: Sequence[int]) -> bool:
        return self._execution.accepts([self._every_letter[letter] for letter in letters])

    @cached_property
    def _execution(self) -> Execution:
        self._check_deterministic()
        self._check_output()
        return Execution(only_for(self.program, ()))

    def assumption_broken_at(self, word: WordLike) -> int | None:
        """The first letter, counted from 1, that does not meet a model's `assume`."""
        if self.program.assumed is None:
            return None
        self._check_deterministic()
        part = only_for(replace(self.program, output=None), ())
        assert part.assumed is not None
        steps = Execution(part).run(self.letters(word), [part.assumed])
        return next((time for time, (is_met,) in enumerate(steps, 1) if not is_met), None)

    def signals(self, word: WordLike, names: Iterable[str] | None = None) -> Signals:
        """The values after each letter: of these names, or by default of all that can change."""
        self._check_deterministic()
        names = names.replace(",", " ").split() if isinstance(names, str) else names
        shown = self._default_columns() if names is None else names
        letters = self.letters(word)
        return record(self.program, self._spelt(letters), letters, shown, self._input_names())

    def _default_columns(self) -> Iterable[str]:
        return self.program.signals

    def _input_names(self) -> Iterable[str]:
        return (each.name for each in self.program.inputs)

    def initial_state(self) -> State:
        """The variables, and whether the word so far is accepted."""
        return start_values(self._execution.program), self.program.accepts_empty

    def next_state(self, state: State, letter: str) -> State:
        program, (before, _) = self._execution.program, state
        [values] = exact_steps(program, before, [self._every_letter[self.letter_index[letter]]])
        return program.after(values), program.output is not None and bool(values[program.output])

    def is_accepting(self, state: State) -> bool:
        _, accepted = state
        return bool(accepted)


def has_tanh(language: Language) -> bool:
    """Whether it, or any part of it, is a model with tanh."""
    if isinstance(language, System):
        return language.program.has_tanh
    return any(map(has_tanh, language.operands))


def _texts(letter: Any) -> tuple[str, ...]:
    if isinstance(letter, str):
        return (letter,)
    values = letter if isinstance(letter, Iterable) else [letter]
    return tuple(
        as_name(x) if hasattr(x, "__index__") else number_text(plain_number(x)) for x in values
    )
