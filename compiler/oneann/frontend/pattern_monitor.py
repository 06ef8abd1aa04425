"""The monitor of a `never` pattern: it breaks at the end of each stretch that matches."""

import itertools
from collections.abc import Mapping
from functools import reduce

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.automata.thompson import thompson
from oneann.frontend.condition_patterns import ConditionPattern
from oneann.machines.claims.constructions import any_of, stretch_monitor
from oneann.machines.claims.monitor import ALWAYS, Monitor
from oneann.machines.programs.linear import Linear, negation
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError, too_large, unknown
from oneann.support.limits import MAX_COMBINED_CONDITIONS, MAX_MONITOR_EDGES, Limits
from oneann.support.progress import report

_ACTIVITY = "building the claim's automaton"
_PART_LIMITS = Limits(max_states=MAX_MONITOR_EDGES // 2)
"""For the DFA of a part under `&` or `~`. With two moves a state, no larger one fits a monitor."""


def pattern_monitor(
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


def _part_dfa(part: Language, limits: Limits) -> Dfa:
    """One that no monitor could hold is given up early, while it is still a table."""
    from oneann.automata.evaluate import evaluate  # only `&`, `~` and the like need a DFA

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
