"""The share of random networks that `classify` settles under the default limits."""

import time
from collections import Counter
from functools import partial
from statistics import median

import oneann
from inputs import IRRATIONAL_NON_PISOT, RATIONAL_NON_PISOT, interesting_spec, network_of
from timing import duration

# isort: split
from hard_networks import expanding_spec, leaky_spec  # `inputs` has put the tests on the path

_KINDS = {
    "Rational base": (300, partial(interesting_spec, slopes=RATIONAL_NON_PISOT)),
    "Irrational base": (300, partial(interesting_spec, slopes=IRRATIONAL_NON_PISOT)),
    "Expanding: w from 1.25 to 1.67, or −1.5": (150, expanding_spec),
    "Slow leak: w from 0.95 to 0.999": (150, leaky_spec),
}


def table(random):
    yield "Networks", "Regular", "Not regular", "Unknown", "Settled", "Median time", "Longest"
    for name, (count, spec_of) in _KINDS.items():
        networks = (network_of(spec_of(random.getrandbits(32))) for _ in range(count))
        verdicts, times = zip(*map(_classified, networks), strict=True)
        answers = Counter(verdicts)
        counts = map(str, (answers[True], answers[False], answers[None]))
        share = f"{1 - answers[None] / count:.1%}"
        yield name, *counts, share, duration(median(times)), duration(max(times))


def _classified(network):
    started = time.perf_counter()
    return oneann.classify(network).regular, time.perf_counter() - started
