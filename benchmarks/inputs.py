"""Inputs of a wanted size, from a seed. The random networks are those of the tests."""

import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
from sympy import nextprime

import oneann

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from generators import (
    FIXTURES,
    IRRATIONAL_NON_PISOT,
    PISOT,
    RATIONAL_NON_PISOT,
    cases,
    interesting_spec,
    network_of,
    stock_network,
)
from random_claims import claim_text, random_claim
from random_models import model_of
from random_models import random_spec as random_model_spec
from reference import Field

__all__ = [
    "FIXTURES",
    "IRRATIONAL_NON_PISOT",
    "RATIONAL_NON_PISOT",
    "cases",
    "claim_text",
    "interesting_spec",
    "model_of",
    "network_of",
    "random_claim",
    "random_model_spec",
    "stock_network",
]

BY_DEGREE = {1: PISOT[0], 2: PISOT[2], 3: PISOT[5], 4: Field([-1, 0, 0, -1, 1], 1.38)}
_FIRST_DENOMINATOR = {1: 100_000, 2: 3000, 3: 100, 4: 7}


def large_network(random, degree, sign, feedback):
    """A random Pisot network, its thresholds made finer until it has 10⁵ to 2·10⁶ states."""
    while True:
        spec = interesting_spec(random.getrandbits(32), [BY_DEGREE[degree]])
        automaton = oneann.lower(network_of(spec))
        if automaton.slope.sign() != sign or (len(automaton.steps) > 1) != feedback:
            continue
        for attempt in range(4):
            prime = nextprime(int(_FIRST_DENOMINATOR[degree] * 2 ** (attempt + random.random())))
            rows = {
                name: row | {"bias": row["bias"] + Fraction(1, prime)}
                if name != "y" and "y" in row
                else row
                for name, row in spec["weights"].items()
            }
            network = network_of(spec | {"weights": rows})
            try:
                if len(oneann.compile(network, oneann.Limits(max_states=2_000_000))) >= 100_000:
                    return network
            except oneann.LimitError:
                break


def random_dfa(random, states, letters=2):
    generator = np.random.default_rng(random.getrandbits(32))
    table = generator.integers(states, size=(states, letters))
    return oneann.Dfa(range(letters), table, np.flatnonzero(generator.random(states) < 0.5))


def shuffled(random, dfa):
    order = np.random.default_rng(random.getrandbits(32)).permutation(len(dfa))
    numbers = np.argsort(order)
    accepting = np.flatnonzero(dfa.is_final[order])
    return oneann.Dfa(dfa.alphabet, numbers[dfa.transitions[order]], accepting, numbers[dfa.start])


def edited(name, **replacements):
    """A fixture with some of its neurons' rows changed or added. New neurons join the last step."""
    network = oneann.load(FIXTURES / f"{name}.toml")
    rows = {n: {**network.weights.get(n, {}), **row} for n, row in replacements.items()}
    *steps, last = network.schedule
    return oneann.Network(
        inputs=network.inputs,
        weights={**network.weights, **rows},
        output=network.output,
        analog=network.analog,
        schedule=[*steps, [*last, *(name for name in rows if name not in network.weights)]],
        active=network.active,
    )


def many_letters(count, threshold):
    """Base 2, with a digit of its own for each letter."""
    pulses = {f"x{i}": Fraction(i, 2 * count) for i in range(count)}
    return oneann.Network(
        inputs={f"s{i}": name for i, name in enumerate(pulses)},
        weights={"y": {"y": "1/2", **pulses}, "out": {"y": 1, "bias": -threshold}},
        output="out",
        analog="y",
    )
