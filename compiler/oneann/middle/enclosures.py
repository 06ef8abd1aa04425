"""Short intervals that each hold a reachable value, at a cost that does not grow with its word.

After n letters an exact value has O(n) bits, and a leak near 1 needs a great many letters. So long
numbers are rounded outwards, and a loop that is read n times is raised to its power by squaring.
"""

from collections.abc import Sequence
from math import floor
from typing import NamedTuple

from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.moves import linear_image, only_move, require_letters
from oneann.numbers.intervals import Interval, closed, point
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.limits import Budget
from oneann.support.progress import report
from oneann.support.requirements import require

EXACT_BITS = 256
"""Shorter numbers are not rounded, so a short word can still meet a threshold exactly."""
_GRID = 1 << (EXACT_BITS // 2)
"""Half as many bits, so that several steps pass between roundings."""


class Sample(NamedTuple):
    """The word that reaches an earlier sample, and then these letters so many times."""

    parent: int
    letters: tuple[int, ...]
    times: int = 1


class SampleValue(NamedTuple):
    state: int
    values: Interval


def enclosures(
    automaton: RegisterAutomaton, samples: Sequence[Sample], budget: Budget
) -> list[SampleValue]:
    """An interval for the start, and one for each sample. The register must contract."""
    # All at once, so that samples which are too many are refused before any is enclosed.
    budget.spend(sum(2 * (len(letters) + times.bit_length()) for _, letters, times in samples))
    found = [SampleValue(0, point(ZERO))]
    for parent, letters, times in samples:
        report(budget.activity, len(found))
        require(0 <= parent < len(found), "a sample's parent is no earlier sample")
        require(letters and times > 0, "a sample reads no letter")
        require_letters(automaton, letters)
        if times == 1:
            found.append(_after_word(automaton, found[parent], letters))
        else:
            found.append(_after_loop(automaton, found[parent], letters, times))
    return found


def _after_word(
    automaton: RegisterAutomaton, start: SampleValue, word: Sequence[int]
) -> SampleValue:
    state, values = start
    for letter in word:
        piece = only_move(automaton, state, letter, values)
        state, values = piece.target, _hull([piece.apply(end.point) for end in values])
    return SampleValue(state, values)


def _after_loop(
    automaton: RegisterAutomaton, start: SampleValue, word: Sequence[int], times: int
) -> SampleValue:
    """A loop with a positive slope moves y monotonically towards its fixed point. So if it treats
    all values between the first and the last alike, it is that same map in every round."""
    slope, offset = _loop(automaton, start, word)
    require(slope > 0, "a loop has a negative slope")
    fixed, factors = offset / (1 - slope), _power(slope, times)
    last = [fixed + factor.point * (y.point - fixed) for factor in factors for y in start.values]
    passed = [*last, *(end.point for end in start.values)]
    _loop(automaton, start._replace(values=closed(min(passed), max(passed))), word)
    return start._replace(values=_hull(last))


def _loop(
    automaton: RegisterAutomaton, start: SampleValue, word: Sequence[int]
) -> tuple[Real, Real]:
    """The slope and offset of a word that treats these values alike, and returns to their state."""
    (state, values), slope, offset = start, ONE, ZERO
    for letter in word:
        piece = only_move(automaton, state, letter, values)
        state, values = piece.target, linear_image(piece, values)
        slope, offset = automaton.slope * slope, automaton.slope * offset + piece.offset
    require(state == start.state, "a loop ends in another control state")
    return slope, offset


def _power(factor: Real, exponent: int) -> Interval:
    """An interval that holds factor^exponent, for a factor in (0, 1)."""
    power = point(ONE)
    for bit in f"{exponent:b}":
        power = _hull([end.point * end.point * (factor if bit == "1" else ONE) for end in power])
    return power


def _hull(values: Sequence[Real]) -> Interval:
    low, high = min(values), max(values)
    return closed(
        low if low.bits <= EXACT_BITS else rational(floor(low * _GRID), _GRID),
        high if high.bits <= EXACT_BITS else rational(-floor(-high * _GRID), _GRID),
    )
