"""Runs of many words at once: each step is a few NumPy operations on one letter of every word.

Both functions answer for the words that they can, and leave the rest `OPEN`, to be run alone.
"""

from itertools import chain

import numpy as np

from oneann.automata.languages.batches import Batch
from oneann.automata.languages.dfa import Dfa
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.registers.register_runs import ROUNDING, float_offset
from oneann.numbers.intervals import BOTTOM, TOP
from oneann.support.kernels import Array

OPEN = -1
"""Beside 1 for accepted and 0 for rejected."""

_MOST_PIECES = 32
"""Each piece of a step costs a pass over the words. A lone run finds its piece by bisection."""


def run_dfa(dfa: Dfa, batch: Batch) -> Array:
    answers = np.full(len(batch.lengths), OPEN, np.int8)
    table, width = dfa.transitions.ravel(), len(dfa.alphabet)
    for block in batch.blocks():
        states = np.full(len(block), dfa.start, np.intp)
        for letters in batch.columns(block):
            running = states[: len(letters)]
            running[:] = table.take(running * width + letters)
        answers[block] = dfa.is_final.take(states)
    return answers


def run_register(automaton: RegisterAutomaton, batch: Batch) -> Array:
    """The register is a float. A word that brings it within its error of a threshold stays open.

    No slope exceeds 1 in size, so the error after n letters is at most n roundings, and one more
    covers that of the threshold.
    """
    answers = np.full(len(batch.lengths), OPEN, np.int8)
    steps = list(chain.from_iterable(automaton.steps))
    most = max(map(len, steps), default=0)
    if not 0 < most <= _MOST_PIECES or any(abs(slope) > 1 for slope in automaton.slopes):
        return answers
    pieces, width = list(chain.from_iterable(steps)), len(automaton.alphabet)
    firsts = np.cumsum([0, *map(len, steps)])
    rows = np.array([piece.target * width for piece in pieces])
    outputs = np.array([piece.output for piece in pieces])
    slopes = np.array([float(piece.update.slope) for piece in pieces])
    offsets = np.array(list(map(float_offset, pieces)))
    guards = [piece.guard for piece in pieces]
    lowers = np.array([-np.inf if g.lower == BOTTOM else float(g.lower.point) for g in guards])
    uppers = np.array([np.inf if g.upper == TOP else float(g.upper.point) for g in guards])
    for block in batch.blocks():
        margin = ROUNDING * (batch.lengths[block[0]] + 1)
        floors, ceilings = lowers + margin, uppers - margin
        row, value = np.zeros(len(block), np.intp), np.zeros(len(block))
        last, doubtful = np.zeros(len(block), np.intp), np.zeros(len(block), np.bool_)
        for letters in batch.columns(block):
            count = len(letters)
            value, piece = value[:count], firsts.take(row[:count] + letters)
            for _ in range(most - 1):
                piece += value >= ceilings.take(piece)
            doubtful[:count] |= value <= floors.take(piece)
            value *= slopes.take(piece)
            value += offsets.take(piece)
            value.clip(0.0, 1.0, out=value)
            row, last[:count] = rows.take(piece), piece
        answers[block] = np.where(doubtful, OPEN, outputs.take(last))
    return answers
