"""Networks whose register expands, or leaks very slowly.

Each random one is a network of `generators.interesting_spec` with its analog row rescaled.
"""

from fractions import Fraction
from random import Random

import oneann
from generators import FIXTURES, interesting_spec
from oneann.backend.refutation.fine_covers import find_cover_proof
from oneann.backend.refutation.jump_points import breaks, jump_at
from oneann.support.limits import Budget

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
    rows = {name: {"bias": 0} | weights for name, weights in spec["weights"].items()}
    return spec | {"weights": rows | {"y": row | {"y": slope, "bias": bias}}}


def accumulator(slope, zero, one, threshold, schedule=(["y"], ["out"])):
    """y′ = slope·y + the letter's offset, and the output says whether y′ reaches the threshold."""
    return oneann.Network(
        inputs={"0": "x0", "1": "x1"},
        weights={
            "y": {"y": slope, "x0": zero, "x1": one},
            "out": {"y": 1, "bias": f"-{threshold}"},
        },
        output="out",
        analog="y",
        schedule=schedule,
    )


def coarse_cover_proof(automaton, limits):
    """The search for a fine cover alone, with intervals so long that it is quick."""
    budget = Budget(limits, "covering")
    roots = filter(None, (jump_at(automaton, budget, *at, 64) for at in breaks(automaton)))
    return find_cover_proof(automaton, roots, 64, budget)


def alarm(leak):
    text = (FIXTURES / "ema_alarm.toml").read_text()
    return oneann.loads(text.replace('"7/8"', f'"{leak}"').replace('"1/8"', f'"1 - ({leak})"'))
