"""Changing a word so that a test at its end comes close to a tie, which chance alone would not.

While no test on the way changes, the effects of changing several letters add up. So one run for
each single change tells which to combine.
"""

import numpy as np

from oneann.domains.boxes.simulating import Simulator
from oneann.domains.boxes.watched import Watched
from oneann.support.kernels import Array

_WORDS, _LENGTH = 64, 300
"""A leak of 0.95 forgets all but 10⁻⁷ in so many letters."""
_PAIRS_TRIED = 32
"""Most pairs change some test on the way, and so miss what was expected of them."""


def has_real_tests(system: Watched) -> bool:
    return len(_real_tests(system)) > 0


def _real_tests(system: Watched) -> Array:
    """The operands of those tests."""
    tested = np.array(system.encoding.tested, np.int64)
    return np.extract(system.machine.code.denominators[tested] == 0, tested)


@np.errstate(all="ignore")  # a run may overflow, and these values only choose a word
def tuned_break(
    system: Watched, simulator: Simulator, start: Array, letters: int, random: np.random.Generator
) -> Array | None:
    """A word that breaks the claim, if one turns up while a test is tuned towards a tie.

    Two nearly equal systems, such as one and its float32 copy, differ only on such words: one in
    some ten million. Swapping two neighbours far back moves the last value by a little, and the
    best pair of such swaps gains several digits at a time.
    """
    words = random.integers(letters, size=(_WORDS, _LENGTH))
    words[random.random(words.shape) < random.random((_WORDS, 1)) / 2] = random.integers(letters)
    node, margin = random.choice(_real_tests(system), 1), np.inf
    while True:
        values = simulator.last_values(start, words, node)[:, 0]
        if np.isnan(values).any():
            return simulator.first_break(start, words[np.isnan(values).argmax()][None])
        best = abs(values).argmin()
        if not 0 < abs(values[best]) < abs(margin):
            return None
        word, margin = words[best], values[best]
        places = np.flatnonzero(word[:-1] != word[1:])
        if not len(places):
            return None
        singles = _swapped(word, places)
        moves = simulator.last_values(start, singles, node)[:, 0] - margin
        if np.isnan(moves).any():
            words = singles
            continue
        expected = abs(margin + moves[:, None] + moves)
        expected[places[:, None] + 1 >= places] = np.inf  # each pair once, and not overlapping
        first, second = np.divmod(expected.argsort(axis=None)[:_PAIRS_TRIED], len(places))
        words = _swapped(word, places[first], places[second])


def _swapped(word: Array, *places: Array) -> Array:
    """One copy of the word for each place, with the letter there and the next one swapped."""
    words = np.tile(word, (len(places[0]), 1))
    rows = np.arange(len(words))
    for at in places:
        words[rows, at], words[rows, at + 1] = word[at + 1], word[at]
    return words
