"""The search for a quotient of the language that is a reversed cut language, as in Theorem 7.

After some short prefix, the letter alone must give the offset, so that y spells the rest of the
word backwards. Some short suffix must then be accepted on one side of a cut, in every state.
"""

from collections.abc import Iterator
from itertools import chain, islice, product

from oneann.automata.languages.cut_language import CutLanguage, finite_range
from oneann.automata.languages.letters import Word
from oneann.checker.proofs import CutProof, Remainders
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.acceptance import Acceptance
from oneann.middle.expansions.divergence import Divergence
from oneann.middle.expansions.escape import Numeration
from oneann.middle.expansions.quasi_periodic import explore
from oneann.middle.moves import after
from oneann.numbers.intervals import Interval, closed, union
from oneann.numbers.real import Real
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_WORDS_TRIED = 40
"""Prefixes, and as many suffixes: all words of up to three letters over an alphabet of three."""
_LANGUAGES_TRIED = 5
"""Cut languages past these mostly shift the same threshold, and hold up the search for a jump."""
_MOST_REMAINDERS = 5000
"""A proof for ≤ or ≥ lists remainders, which never end if a conjugate of β has modulus 1."""
_QUICK = Limits(max_states=20_000, max_steps=20_000)
"""For each cut language. Remainders grow with every step, so an escape shows early if at all."""


def find_cut_proof(automaton: RegisterAutomaton, limits: Limits) -> CutProof | None:
    quick = limits.within(_QUICK)
    tried: set[CutLanguage] = set()
    for prefix, suffix, language in _quotients(automaton, Budget(limits, "finding a cut language")):
        if len(tried) == _LANGUAGES_TRIED:
            break
        if language in tried:
            continue
        tried.add(language)
        digits = sorted(set(language.digits.values()))
        try:
            found = explore(language.threshold, language.base, digits, quick)
        except LimitError:
            continue
        if isinstance(found, Divergence):
            if language.comparison in ("below", "above"):
                return CutProof(prefix, suffix, language, found)
            if remainders := _remainders(language, Numeration(language.base, digits)):
                return CutProof(prefix, suffix, language, found, remainders)
    return None


def _remainders(language: CutLanguage, numeration: Numeration) -> Remainders | None:
    low, high = language.value_range
    settled = numeration.settled_remainders(language.threshold, low, high, _MOST_REMAINDERS)
    if settled is None:
        return None
    escapes = {remainder: numeration.escape(remainder) for remainder in settled}
    kept = tuple(remainder for remainder, escape in escapes.items() if not escape)
    return Remainders(kept, tuple(filter(None, escapes.values())))


def _words(automaton: RegisterAutomaton, lengths: range) -> Iterator[Word]:
    return islice(
        chain.from_iterable(product(automaton.alphabet, repeat=n) for n in lengths), _WORDS_TRIED
    )


def _quotients(
    automaton: RegisterAutomaton, budget: Budget
) -> Iterator[tuple[Word, Word, CutLanguage]]:
    """Prefixes and suffixes, each with the cut language whose reversal lies between them."""
    slope, tried, acceptance = automaton.slope, set(), Acceptance(automaton, budget)

    def accepted_values(state: int, letters: list[int], values: Interval) -> list[Interval]:
        return union(part.meet(values) for part in acceptance.values(state, letters))

    for prefix in _words(automaton, range(4)):
        control, start, _ = after(automaton, prefix, budget)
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
            accepted = accepted_values(states[0], letters, values)
            if len(accepted) != 1 or len({*accepted[0]} - {*values}) != 1:  # no half of the values
                continue
            if all(accepted_values(q, letters, values) == accepted for q in states[1:]):
                upper = accepted[0].upper == values.upper
                cut = accepted[0].lower if upper else accepted[0].upper
                named = dict(zip(automaton.alphabet, digits, strict=True))
                shifted = cut._replace(point=cut.point - start)
                yield prefix, suffix, CutLanguage.beside(1 / slope, named, shifted, upper)


def _linear_part(automaton: RegisterAutomaton, start: int) -> tuple[list[int], list[Real]] | None:
    """The control states from here on and each letter's offset, if that is the same in all."""
    states, offsets = Numbering(start), [step[0].offset for step in automaton.steps[start]]
    for state in states:
        for offset, step in zip(offsets, automaton.steps[state], strict=True):
            for piece in step:
                if piece.offset != offset:
                    return None
                states(piece.target)
    return states.keys, offsets
