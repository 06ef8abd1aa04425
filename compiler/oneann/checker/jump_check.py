"""Checks that reachable values are dense in some windows, and that a jump in them escapes."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from oneann.automata.languages.letters import Word
from oneann.checker.enclosures import enclosures
from oneann.checker.premises import (
    check_escape,
    is_within,
    only_move,
    require,
    require_letters,
    require_states,
    spelt,
)
from oneann.checker.proofs import JumpProof, Sample, Window, by_state
from oneann.machines.registers.pieces import Piece, piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import ABOVE, AT, BELOW, Cut, Interval, closed, point, union
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget


def check_jump_proof(automaton: RegisterAutomaton, proof: JumpProof, budget: Budget) -> None:
    require(automaton.contracts, "the register does not contract")
    _check_windows(automaton, proof.windows)
    wanted = targets(automaton.slope, proof.windows, budget)
    check_samples(automaton, proof.samples, wanted, budget)
    value = proof.escape.remainder
    windows = by_state(proof.windows)[proof.state]
    require(any(w.low < value < w.high for w in windows), "the point is in no window")
    check_jump(automaton, proof.state, value, proof.word, budget)
    check_escape(1 / automaton.slope, escape_digits(automaton, proof.windows), proof.escape)


def _check_windows(automaton: RegisterAutomaton, windows: Sequence[Window]) -> None:
    """Each is the image, under one update, of an interval that the windows cover."""
    for window in windows:
        require_states(automaton, [window.state, window.source])
        require_letters(automaton, [window.letter])
        require(0 <= window.low < window.high <= 1, "a window is empty or leaves [0,1]")
    covers = {
        state: union(closed(w.low, w.high) for w in group)
        for state, group in by_state(windows).items()
    }
    for window in windows:
        pulled = window.interval.pulled_back(automaton.slope, window.offset)
        require(is_within(covers.get(window.source, []), pulled), "a pull-back leaves the windows")
        piece = only_move(automaton, window.source, window.letter, pulled)
        is_image = (piece.target, piece.offset) == (window.state, window.offset)
        require(is_image, "a window is no image")


def seams(windows: Sequence[Window]) -> list[tuple[int, Real]]:
    """The points where windows touch without overlapping."""
    inside = {q: union(w.interval for w in group) for q, group in by_state(windows).items()}
    touching = {(w.state, w.low) for w in windows} & {(w.state, w.high) for w in windows}
    return sorted((state, y) for state, y in touching if not is_within(inside[state], point(y)))


def targets(
    slope: Real, windows: Sequence[Window], budget: Budget
) -> Iterator[tuple[int, Interval]]:
    """If each of these open intervals holds a reachable value, those are dense in the windows.

    A gap that lies in one window pulls back to a longer gap. Any other gap holds the whole overlap
    of two windows, which the first targets rule out, or else a seam. The other targets keep either
    half of such a gap inside one window for n pull-backs, where |β|^n > 2, and the longer half
    is then longer than the gap was. Gaps cannot grow for ever.
    """
    grouped = by_state(windows)
    for window in windows:
        budget.spend(1 + len(grouped[window.state]) // 4)
        if lows := [w.low for w in grouped[window.state] if w.low < window.high < w.high]:
            yield window.state, window._replace(low=min(lows)).interval
    for (state, value), side in product(seams(windows), (BELOW, ABOVE)):
        near, shrink = beside(value, side), ONE
        while 2 * shrink >= 1:
            budget.spend(len(grouped[state]), near.point.bits)
            window = next(w for w in grouped[state] if Cut(w.low, AT) < near < Cut(w.high, AT))
            low, high = (near.point, window.high) if near.side > 0 else (window.low, near.point)
            yield state, window._replace(low=low, high=high).interval
            state, near = window.source, near.pulled_back(slope, window.offset)
            shrink *= abs(slope)


def check_samples(
    automaton: RegisterAutomaton,
    samples: Sequence[Sample],
    wanted: Iterable[tuple[int, Interval]],
    budget: Budget,
) -> None:
    """The first enclosure that starts in each interval must also end there."""
    reached = sorted(enclosures(automaton, samples, budget))
    for state, (lower, upper) in wanted:
        at = bisect_left(reached, (state, lower), key=lambda e: (e.state, e.values.lower))
        is_hit = any(e.state == state and e.values.upper <= upper for e in reached[at : at + 1])
        require(is_hit, "an overlap has no reachable value")


def escape_digits(automaton: RegisterAutomaton, windows: Sequence[Window]) -> list[Real]:
    """What escapes these has pull-backs that never repeat and never fall on a seam."""
    offsets = {window.offset for window in windows} | {value for _, value in seams(windows)}
    return [offset / automaton.slope for offset in offsets]


def check_jump(
    automaton: RegisterAutomaton, start: int, value: Real, word: Word, budget: Budget
) -> None:
    outputs = set()
    for side in BELOW, ABOVE:
        state, near, output = start, beside(value, side), None
        for letter in spelt(automaton, word):
            budget.spend(2, near.point.bits)
            piece = piece_at(automaton.step(state, letter), near)
            state, near, output = piece.target, moved(piece, near), piece.output
        outputs.add(output)
    require(outputs == {False, True}, "the word does not tell the two sides apart")


def beside(value: Real, side: int) -> Cut:
    """A number infinitely close to the value, which sorts beyond the cut on that side."""
    return Cut(value, 2 * side)


def moved(piece: Piece, near: Cut) -> Cut:
    """Where the piece sends a number, or one that is `beside` a number."""
    return min(max(near.mapped(*piece.update), Cut(ZERO, AT)), Cut(ONE, AT))
