"""Shortening a word that seems to break the claim, by leaving out stretches (compare Zeller and
Hildebrandt's delta debugging, 2002). Many ways to do so are run as one batch."""

import numpy as np

from oneann.domains.affine.cloud import Word, going_on, stepped
from oneann.domains.affine.plan import Plan
from oneann.domains.affine.samples import Samples
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_MOST_CUTS, _MOST_ROUNDS = 96, 6
"""A batch of this size costs about what one word does, and later rounds gain a letter or two."""


def shrunk(plan: Plan, samples: Samples, word: Word, budget: Budget) -> Word:
    start, letters = word
    random = np.random.default_rng(0)
    with budget.share(budget.left // 2) as share:
        for _ in range(_MOST_ROUNDS):
            if (length := len(letters)) < 2:
                break
            words = np.array(letters).take(_kept_positions(length, random), mode="clip")
            if not (shorter := _first_to_break(plan, samples, start, words, share)):
                break
            letters = shorter
    return start, letters


def _kept_positions(length: int, random: np.random.Generator) -> Array:
    """Each row leaves out one stretch. Past the end of the word, its last letter is repeated."""
    sizes = (length ** random.random((_MOST_CUTS, 1))).astype(np.int64)
    places = (random.random((_MOST_CUTS, 1)) * (length - sizes)).astype(np.int64)
    positions = np.arange(length - 1)
    kept: Array = positions + sizes * (positions >= places)
    return kept


def _first_to_break(
    plan: Plan, samples: Samples, start: int, words: Array, budget: Budget
) -> list[int] | None:
    rows, states = np.arange(len(words)), np.zeros(len(words), np.int64)
    values = samples.starts[:, [start] * len(words)]
    for time in range(words.shape[1]):
        after = stepped(plan, samples, values, states, words[rows, time], budget)
        if len(after.broken):
            return list(words[rows[after.broken[0]], : time + 1].tolist())
        values, states, rows = going_on(plan, after, rows)
    return None
