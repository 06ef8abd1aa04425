"""Checks that reachable values are dense in some windows, and that a jump in them escapes."""

from collections.abc import Sequence

from oneann.automata.languages.letters import Word
from oneann.checker.premises import check_escape, require_states
from oneann.checker.proofs import JumpProof
from oneann.machines.registers.pieces import piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.dense_windows import Window, by_state, check_samples, escape_digits, targets
from oneann.middle.moves import beside, is_within, moved, only_move, require_letters, spelt
from oneann.numbers.intervals import ABOVE, BELOW, closed, union
from oneann.numbers.real import Real
from oneann.support.limits import Budget
from oneann.support.requirements import require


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
    unions = {
        state: union(closed(w.low, w.high) for w in group)
        for state, group in by_state(windows).items()
    }
    for window in windows:
        pulled = window.interval.pulled_back(automaton.slope, window.offset)
        require(is_within(unions.get(window.source, []), pulled), "a pull-back leaves the windows")
        piece = only_move(automaton, window.source, window.letter, pulled)
        is_image = (piece.target, piece.offset) == (window.state, window.offset)
        require(is_image, "a window is no image")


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
