"""The search for a quotient of the language that is a reversed cut language, as in Theorem 7."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, product

from oneann.certificates.checker import theorem_2_covers
from oneann.certificates.proofs import CutProof
from oneann.expansions.quasi_periodic import Divergence, explore
from oneann.languages.cut_language import CutLanguage, finite_range
from oneann.languages.words import Word
from oneann.machines.register import RegisterAutomaton
from oneann.numbers.intervals import Interval, closed, union
from oneann.numbers.real import Real
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.numbering import Numbering

_WORDS_TRIED = 40
_QUICK = Limits(max_states=20_000, max_steps=20_000)


def find_cut_proof(automaton: RegisterAutomaton, limits: Limits) -> CutProof | None:
    quick = limits.within(_QUICK)
    tried: set[CutLanguage] = set()
    for prefix, suffix, language in _quotients(automaton):
        if language in tried or len(tried) > 4:
            continue
        tried.add(language)
        digits = sorted(set(language.digits.values()))
        try:
            found = explore(language.threshold, language.base, digits, quick)
        except LimitError:
            continue
        if isinstance(found, Divergence) and theorem_2_covers(language):
            return CutProof(prefix, suffix, language, found)
    return None


def _words(automaton: RegisterAutomaton, lengths: range) -> Iterator[Word]:
    return islice(
        chain.from_iterable(product(automaton.alphabet, repeat=n) for n in lengths), _WORDS_TRIED
    )


def _quotients(automaton: RegisterAutomaton) -> Iterator[tuple[Word, Word, CutLanguage]]:
    slope, tried = automaton.slope, set()
    for prefix in _words(automaton, range(4)):
        state = automaton.initial_state()
        for letter in prefix:
            state = automaton.next_state(state, letter)
        control, start, _ = state
        if control in tried:
            continue
        tried.add(control)
        if not (linear := _linear_part(automaton, control)):
            continue
        states, offsets = linear
        digits = [(offset - (1 - slope) * start) / slope for offset in offsets]
        low, high = (start + end for end in finite_range(1 / slope, digits))
        if low < 0 or high > 1:
            continue
        values = closed(low, high)
        for suffix in _words(automaton, range(1, 5)):
            letters = automaton.letter_numbers(suffix)
            accepted = _accepted_values(automaton, states[0], letters, values)
            if len(accepted) != 1 or (accepted[0].lower == values.lower) == (
                accepted[0].upper == values.upper
            ):
                continue
            if all(_accepted_values(automaton, q, letters, values) == accepted for q in states[1:]):
                upper = accepted[0].upper == values.upper
                cut = accepted[0].lower if upper else accepted[0].upper
                named = dict(zip(automaton.alphabet, digits, strict=True))
                shifted = cut._replace(point=cut.point - start)
                yield prefix, suffix, CutLanguage.beside(1 / slope, named, shifted, upper)


def _linear_part(automaton: RegisterAutomaton, start: int) -> tuple[list[int], list[Real]] | None:
    """The control states from here on, if in all of them the letter alone gives the offset."""
    states, offsets = Numbering(start), [step[0].offset for step in automaton.steps[start]]
    for state in states:
        for offset, step in zip(offsets, automaton.steps[state], strict=True):
            for piece in step:
                if piece.offset != offset:
                    return None
                states(piece.target)
    return states.keys, offsets


def _accepted_values(
    automaton: RegisterAutomaton, state: int, word: Sequence[int], within: Interval
) -> list[Interval]:
    parts = []
    for piece in automaton.step(state, word[0]):
        if (guard := piece.guard.meet(within)).is_empty:
            continue
        if len(word) == 1:
            parts += [guard] * piece.output
        else:
            later = _accepted_values(
                automaton, piece.target, word[1:], guard.image(automaton.slope, piece.offset)
            )
            parts += [guard.meet(part.preimage(automaton.slope, piece.offset)) for part in later]
    return union(parts)
