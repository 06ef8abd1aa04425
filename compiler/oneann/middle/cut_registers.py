"""The register automata of a cut language, in either direction, and of formula (80)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from oneann.automata.languages.cut_language import CutLanguage, HalfLine, within
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.representation import GammaLetter, Representation
from oneann.machines.registers.pieces import Affine
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.combine import Branch, crawl
from oneann.numbers.intervals import BOTTOM, TOP, UNIT, Interval, saturate
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.limits import DEFAULT_LIMITS, Limits

_RESET = rational(-1)
"""An offset that saturates any contracting register at 0."""


class CutRegister(NamedTuple):
    """It follows a cut language: y starts at `start`, then y′ = σ(slope·y + offset)."""

    slope: Real
    offsets: list[Real]
    """By letter."""
    start: Real
    tests: list[list[HalfLine]]
    """A word of n letters is accepted if y is in each half-line of test n, counted in a cycle."""


def backwards(language: CutLanguage) -> CutRegister:
    """y is the value v of the reversed word, as (v − μ)/(ν − μ)."""
    low, high = language.value_range
    width, slope = (high - low) or ONE, 1 / language.base
    offsets = [(slope * (digit + low) - low) / width for digit in language.digits.values()]
    test = [half.mapped(1 / width, -low / width) for half in language.half_lines]
    return CutRegister(slope, offsets, -low / width, [test])


def forwards(language: CutLanguage) -> CutRegister:
    """y is the remainder r of the threshold, within a range that holds [μ, ν] with room to spare.

    The word's value is the threshold minus r/β^n. A remainder outside [μ, ν] has decided all
    longer words, and stays outside when it is saturated.
    """
    low, high = language.value_range
    room, slope = (high - low) or ONE, language.base
    low, width = low - room, high - low + 2 * room
    offsets = [(slope * low - digit - low) / width for digit in language.digits.values()]
    signs = [1] if slope > 0 or language.comparison == "equal" else [1, -1]  # of β^n
    tests = [
        [
            half.mapped(-sign / width, (sign * language.threshold - low) / width)
            for half in language.half_lines
        ]
        for sign in signs
    ]
    return CutRegister(slope, offsets, saturate((language.threshold - low) / width), tests)


def cut_automaton(language: CutLanguage, register: CutRegister) -> RegisterAutomaton:
    """y must start at 0, so the first step adds in the start. The control also counts the tests."""
    slope, offsets, start, tests = register

    def moves(key: tuple[bool, int], letter: int) -> Iterator[Branch[tuple[bool, int]]]:
        is_first, phase = key
        phase = (phase + 1) % len(tests)
        offset = offsets[letter] + (slope * start if is_first else ZERO)
        accepted, update = within(UNIT, tests[phase]), Affine(slope, offset)
        cuts = UNIT if accepted.is_empty else sorted({*UNIT, *accepted})
        for values in map(Interval._make, pairwise(cuts)):
            yield values.preimage(*update), (False, phase), values == accepted, update

    empty = language.admits(ZERO)
    return crawl(language.alphabet, (bool(start), 0), empty, moves, DEFAULT_LIMITS)


def formula_80(language: Representation, regular: Dfa, limits: Limits) -> RegisterAutomaton:
    """y is the saturated value of the current block, and 0 between blocks."""
    slope, dead_ends = 1 / language.base, regular.dead_ends()
    dead = "dead", 0

    def moves(key: tuple[str, int], index: int) -> Iterator[Branch[tuple[str, int]]]:
        phase, state = key
        letter = language.letters[index]
        state = regular.transitions.item(state, index)
        phase, guard = _block_step(language, phase, letter)
        if phase == "dead" or dead_ends[state]:
            yield UNIT, dead, False, Affine(slope, _RESET)
            return
        offset = slope * letter.digit if phase == "inside" else _RESET
        yield Interval(BOTTOM, guard.lower), dead, False, Affine(slope, _RESET)
        yield guard, (phase, state), regular.is_accepting(state), Affine(slope, offset)
        yield Interval(guard.upper, TOP), dead, False, Affine(slope, _RESET)

    empty = regular.is_accepting(regular.start)
    return crawl(language.gamma, ("between", regular.start), empty, moves, limits)


def _block_step(language: Representation, phase: str, letter: GammaLetter) -> tuple[str, Interval]:
    """The phase after the letter, and the values of y that allow it."""
    saturated = language.is_saturated(letter)
    if phase == "between":
        return "inside" if letter.interval is None else phase if saturated else "last", UNIT
    if phase == "inside" and letter.interval is not None:
        return "between" if saturated else phase, language.intervals[letter.interval - 1]
    return "dead", UNIT
