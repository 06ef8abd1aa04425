"""The concrete letters and starts that a search on points tries, exactly and in floats."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from oneann.domains.affine.plan import Plan
from oneann.machines.claims.question import Run
from oneann.machines.programs.program import Letter, Lookup, Range
from oneann.numbers.floats import approximation
from oneann.numbers.real import ONE, ZERO, Real, rational
from oneann.support.kernels import Array

_ENDS = ZERO, ONE
_MOST_SAMPLES = 64
"""Of the ranged inputs together, and of the starts. That is all the corners of six ranges."""


class Samples(NamedTuple):
    ranged: Array
    """By input and sample."""
    letters: Array
    spelt: list[Letter]
    starts: Array
    """By variable or parameter, and start."""
    constants: list[dict[str, Real]]
    """By start, the value of each that has a range."""

    def run(self, start: int, word: Sequence[int]) -> Run:
        return Run([self.spelt[sample] for sample in word], self.constants[start])


def samples_of(plan: Plan, parts: int) -> Samples:
    """The ends of each range, and the values that cut it into so many parts."""
    leaves = plan.pieces.leaves
    letters, spelt = [], []
    for shares in _shares(len(leaves.ranged), max(parts, _parts_within_a_slew(plan))):
        for letter in range(plan.letters.shape[1]):
            letters.append(letter)
            spelt.append(_letter_at(plan, letter, shares))
    ranged = [[approximation(reader.at(letter)) for letter in spelt] for reader in leaves.ranged]
    own = plan.variables
    uncertain = [i for i, each in enumerate(own) if isinstance(each.start, Range)]
    constants, starts = [], []
    for shares in _shares(len(uncertain), 2 * parts):
        values = _start_at(plan, dict(zip(uncertain, shares, strict=True)))
        constants.append({own[i].name: values[i] for i in uncertain})
        starts.append(list(map(approximation, values)))
    return Samples(
        np.array(ranged).reshape(len(ranged), len(spelt)),
        np.array(letters),
        spelt,
        np.array(starts).T,
        constants,
    )


def _parts_within_a_slew(plan: Plan) -> int:
    """Where a move keeps an input near another value, as an assumption on `prev` does, so many
    parts make neighbouring samples nearer than that. They avoid the tie, which floats misread."""
    first, parts = 1 + len(plan.variables), 1
    for position, radius in enumerate(plan.inputs.rest[:, 0].tolist(), first):
        weights = plan.directions.weights[:, plan.directions.atoms == position]
        for hull in plan.hulls if weights.size else ():
            widths = (hull.high - hull.low) / abs(weights)
            for width in widths[widths > 0].tolist():
                parts = max(parts, int(min(4.001 * radius / width + 1, _MOST_SAMPLES - 1)))
    return parts


def _shares(ranges: int, parts: int) -> list[tuple[Real, ...]]:
    """For each range a number from 0 to 1, in all combinations or in seeded random ones."""
    shares = [ZERO, ONE, *(rational(i, parts) for i in range(1, parts))]
    if prod([len(shares)] * ranges) <= _MOST_SAMPLES:
        return list(product(shares, repeat=ranges))
    picks = np.random.default_rng(parts).integers(len(shares), size=(_MOST_SAMPLES, ranges))
    picks[:2] = [[0], [1]]
    return [tuple(shares[pick] for pick in row) for row in picks.tolist()]


def _letter_at(plan: Plan, letter: int, shares: Sequence[Real]) -> Letter:
    """The letter with each ranged input at a share of its range, or at the nearest level."""
    program, leaves = plan.program, plan.pieces.leaves
    chosen = [each.domain.low if isinstance(each.domain, Range) else 0 for each in program.inputs]
    for position in np.flatnonzero(plan.letters[:, letter]).tolist():
        number, chosen[number] = leaves.levels[position]
    for reader, share in zip(leaves.ranged, shares, strict=True):
        low, high = program.range_of(reader)
        chosen[reader.input] = value = low + (high - low) * share
        if isinstance(reader, Lookup):
            levels = range(len(program.inputs[reader.input].domain))
            gaps = np.array([float(reader.table.get(x, ZERO)) for x in levels]) - float(value)
            chosen[reader.input] = int(abs(gaps).argmin())
    return tuple(chosen)


def _start_at(plan: Plan, shares: Mapping[int, Real]) -> list[Real]:
    """The variables and parameters, with those that have a range at a share of it."""
    return [
        start.low + (start.high - start.low) * shares[i] if isinstance(start, Range) else start
        for i, (_, start, _) in enumerate(plan.variables)
    ]


def run_at_corners(plan: Plan, start: Array, inputs: Array, letters: Sequence[int]) -> Run:
    """Each range is at its upper end where these are true: by variable, and by step and input."""
    steps = list(zip(letters, map(tuple, inputs.tolist()), strict=True))
    spelt = {(x, ends): _letter_at(plan, x, [_ENDS[end] for end in ends]) for x, ends in set(steps)}
    values = _start_at(plan, dict(enumerate(_ENDS[end] for end in start.tolist())))
    named = zip(plan.variables, values, strict=True)
    constants = {each.name: value for each, value in named if isinstance(each.start, Range)}
    return Run([spelt[step] for step in steps], constants)
