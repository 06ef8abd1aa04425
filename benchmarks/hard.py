"""The share of hard random networks that are settled under the default limits.

Their registers expand, or leak so slowly that a threshold is hundreds of letters away.
"""

import time
from collections import Counter
from statistics import median

import oneann
from inputs import network_of
from timing import duration

# isort: split
from hard_networks import expanding_spec, leaky_spec  # `inputs` has put the tests on the path

NETWORKS = 150
KINDS = {"1.25 to 1.67, and −1.5": expanding_spec, "0.95 to 0.999": leaky_spec}


def table(random):
    yield "w", "Networks", "Regular", "Not regular", "Unknown", "Settled", "Median time", "Longest"
    for name, spec_of in KINDS.items():
        networks = (network_of(spec_of(random.getrandbits(32))) for _ in range(NETWORKS))
        verdicts, times = zip(*map(_classified, networks), strict=True)
        answers = Counter(verdicts)
        counts = NETWORKS, answers[True], answers[False], answers[None]
        share = f"{1 - answers[None] / NETWORKS:.1%}"
        yield name, *map(str, counts), share, duration(median(times)), duration(max(times))


def _classified(network):
    started = time.perf_counter()
    return oneann.classify(network).regular, time.perf_counter() - started
