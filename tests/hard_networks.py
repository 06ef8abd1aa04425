"""Seeded random networks whose register expands, or leaks very slowly.

Each is a network of `generators.interesting_spec` with the row of its analog neuron rescaled.
"""

from fractions import Fraction
from random import Random

from generators import interesting_spec

EXPANDING = [Fraction(w) for w in ("5/4", "4/3", "3/2", "5/3", "-3/2")]
LEAKS = [Fraction(w) for w in ("19/20", "99/100", "499/500", "999/1000")]


def expanding_spec(seed, slopes=EXPANDING):
    """y is pushed away from 1/2, and the inputs push either way, so it need not saturate."""
    slope = Random(seed).choice(slopes)
    return _rescaled(seed, slope, (1 - slope) / 2, lambda weight: weight - Fraction(1, 8))


def leaky_spec(seed, leaks=LEAKS):
    """y is a moving average of levels that range over [0,1] and somewhat beyond."""
    leak = Random(seed).choice(leaks)
    return _rescaled(seed, leak, 0, lambda weight: 4 * (1 - leak) * weight)


def _rescaled(seed, slope, bias, change):
    spec = interesting_spec(seed, [Fraction(2, 3)])
    row = {source: change(weight) for source, weight in spec["weights"]["y"].items()}
    return spec | {"weights": spec["weights"] | {"y": row | {"y": slope, "bias": bias}}}
