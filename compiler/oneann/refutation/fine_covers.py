"""The search for an escaping jump where the values are dense only in very many short intervals.

Replace the reachable values by their image, less any interval that is too short, until that stands
still. Reach values near both ends of each guard, and go on with only what lies between them. Then
pull a jump back into what is left, until it escapes. A round costs a merge of the intervals.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from math import floor

import numpy as np

from oneann.certificates.cover_check import (
    UNITS,
    Branch,
    Rows,
    branch,
    holds,
    images,
    motions,
    sampled_branches,
)
from oneann.certificates.premises import InvalidProofError
from oneann.certificates.proofs import CoverProof, Sample
from oneann.expansions.escape import Numeration
from oneann.machines.register import RegisterAutomaton
from oneann.refutation.roots import Jump, earlier_jumps
from oneann.refutation.windows import ROUNDS, Cover
from oneann.refutation.words import reaching_words
from oneann.support.limits import Budget

_NEAR = 16
"""Units from the end of a guard to its sample: past the rounding, and far below any interval."""
_ORIGINS = 256
"""Buckets with a short word each. A path can start there unless it comes that near a threshold."""
_FOLLOWED = 2000
"""Pull-backs of one jump. Most of those outside the cover soon have none of their own."""

_Letters = tuple[int, ...]


def find_cover_proof(
    automaton: RegisterAutomaton,
    reachable: Cover,
    roots: Iterable[Jump],
    resolution: int,
    budget: Budget,
) -> CoverProof | None:
    """Its intervals are at least 1/resolution long."""
    whole = [
        branch(source, letter, piece, *(end.point for end in piece.guard))
        for source, letter, piece in motions(automaton)
    ]
    ends = ([floor(end * UNITS) for interval in row for end in interval] for row in reachable)
    rows = [np.array(row, np.int64).reshape(-1, 2).T for row in ends]
    rows = _covered(automaton, whole, rows, resolution, budget)
    if not any(row.size for row in rows):
        return None
    samples = tuple(Sample(0, word) for word in _extremes(automaton, whole, rows, budget) if word)
    with suppress(InvalidProofError):  # the search rounds, and may misjudge a near tie
        sampled = sampled_branches(automaton, samples, budget)
        rows = _covered(automaton, sampled, rows, resolution, budget)
        numeration = Numeration(1 / automaton.slope, automaton.digits)
        for root in roots:
            for state, value, word in _pulled_into(automaton, rows, root, budget):
                if escape := numeration.escape(value):
                    cover = tuple(tuple(row.T.ravel().tolist()) for row in rows)
                    letters = tuple(automaton.alphabet[letter] for letter in word)
                    return CoverProof(automaton.alphabet, samples, cover, state, escape, letters)
    return None


def _covered(
    automaton: RegisterAutomaton,
    branches: Sequence[Branch],
    rows: Rows,
    resolution: int,
    budget: Budget,
) -> Rows:
    """The greatest part of the rows that its images cover; nothing if it is not found in time."""
    for _ in range(ROUNDS):
        before, following = rows, images(automaton.slope, branches, rows, budget)
        rows = [row.compress(row[1] - row[0] >= UNITS // resolution, axis=1) for row in following]
        if all(map(np.array_equal, before, rows)):
            return rows
    return [row[:, :0] for row in rows]


def _extremes(
    automaton: RegisterAutomaton, branches: Sequence[Branch], rows: Rows, budget: Budget
) -> Iterator[_Letters | None]:
    """Words that lead near the first and the last point of the rows in each guard."""
    origins: list[list[tuple[float, _Letters]]] = [[] for _ in rows]
    for word, at in reaching_words(automaton, _ORIGINS, budget):
        origins[at.control].append((float(at.value) * UNITS, word))
    for row in origins:
        row.sort()
    aims = set()
    for each in branches:
        lows, highs = np.clip(rows[each.source], each.first, each.last)
        for i in np.flatnonzero(highs - lows > 2 * _NEAR)[:1]:
            aims.add((each.source, int(lows[i]) + _NEAR))
        for i in np.flatnonzero(highs - lows > 2 * _NEAR)[-1:]:
            aims.add((each.source, int(highs[i]) - _NEAR))
    for state, aim in sorted(aims):
        yield _word_to(float(automaton.slope), branches, rows, origins, state, aim, budget)


def _word_to(
    slope: float,
    branches: Sequence[Branch],
    rows: Rows,
    origins: Sequence[Sequence[tuple[float, _Letters]]],
    state: int,
    aim: int,
    budget: Budget,
) -> _Letters | None:
    """Pull the aim back within the rows, until an origin beside it can follow the way there.

    `low` and `high` bound the values that keep to that way's guards and end near the aim.
    """
    value, low, high = float(aim), aim - _NEAR / 2, aim + _NEAR / 2
    word: _Letters = ()
    for _ in range(ROUNDS):
        budget.spend(1 + len(branches) // 4)
        at = bisect_left(origins[state], (low, ()))
        for origin, prefix in origins[state][at : at + 1]:
            if low < origin < high:
                return (*prefix, *word)
        for source, letter, target, first, last, offset in branches:
            earlier = (value - offset) / slope
            if target == state and first < earlier < last:
                begun, ended = (np.searchsorted(ends, round(earlier)) for ends in rows[source])
                if begun > ended:
                    low, high = sorted((end - offset) / slope for end in (low, high))
                    value, low, high = earlier, max(low, first + _NEAR), min(high, last - _NEAR)
                    state, word = source, (letter, *word)
                    break
        else:
            return None
    return None


def _pulled_into(
    automaton: RegisterAutomaton, rows: Rows, root: Jump, budget: Budget
) -> Iterator[Jump]:
    """Pull-backs of a jump that lie in the rows: breadth-first outside, and depth-first inside."""
    queue, seen = deque([root]), {(root.state, root.point)}
    while queue and len(seen) < _FOLLOWED:
        for jump in earlier_jumps(automaton, queue.popleft(), budget):
            if (jump.state, jump.point) not in seen:
                seen.add((jump.state, jump.point))
                if holds(rows[jump.state], jump.point):
                    yield jump
                    queue.appendleft(jump)
                else:
                    queue.append(jump)
