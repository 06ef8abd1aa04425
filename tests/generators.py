"""Seeded random networks, DFAs and patterns, and the known cases."""

import json
from fractions import Fraction
from pathlib import Path
from random import Random

import numpy as np
from flint import arb

import oneann
from oneann.frontend.recurrent_cells import recurrent_model
from oneann.numbers.balls import precision
from reference import Field, answers

ROOT = Path(__file__).parents[1]
FIXTURES, DATA = ROOT / "fixtures", ROOT / "tests" / "data"

PISOT = [
    Field([-2, 1], 2.0),
    Field([-3, 1], 3.0),
    Field([-1, -1, 1], 1.618),
    Field([-1, -2, 1], 2.414),
    Field([-2, -2, 1], 2.732),
    Field([-1, -1, -1, 1], 1.839),
    Field([-1, -1, 0, 1], 1.325),
]
IRRATIONAL_NON_PISOT = [
    Field([-2, 0, 1], 1.414),
    Field([-3, 0, 1], 1.732),
    Field([-3, -1, 1], 2.303),
    Field([-2, 0, 0, 1], 1.26),
]
RATIONAL_NON_PISOT = [
    Fraction(p, q) for p, q in [(2, 3), (3, 4), (2, 5), (3, 5), (4, 5), (3, 10), (5, 7)]
]
EXPANDING = [Fraction(w) for w in (0, 1, -1, 2, -2, 3)]


def fixture(name):
    return oneann.load(next(p for d in (FIXTURES, DATA) if (p := d / f"{name}.toml").exists()))


def cases(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def stock_network(row):
    """A row of stock.jsonl as a model, and its arrays."""
    arrays = {key: np.array(x, np.float32) for key, x in row["state_dict"].items()}
    head = arrays["head.weight"], arrays["head.bias"]
    return recurrent_model(row["cell"], arrays, head, row["dfa"]["alphabet"]), arrays


def random_spec(random, slopes, jitter=0):
    """Small denominators make exact ties common. `jitter` turns them into near ties."""
    choice = random.choice(slopes)
    slope = (choice.inverse() if isinstance(choice, Field) else choice) * random.choice([1, 1, -1])
    letters = "abc"[: random.choice([2, 2, 3])]
    inputs = {letter: f"x{letter}" for letter in letters}
    binary = ["out", *(f"n{i}" for i in range(random.randint(0, 3)))]
    denominator = random.choice([3, 4, 5, 6])

    def fraction(low, high, scale=1):
        nudge = jitter * random.randint(-1, 1)
        return Fraction(random.randint(low, high), denominator * scale) + nudge

    weights = {"y": {"y": slope, "bias": fraction(1, denominator) if slope < 0 else 0}}
    weights["y"] |= {name: fraction(-1, denominator, 2) for name in inputs.values()}
    weights["y"] |= {
        name: fraction(-2, 2, 2) for name in random.sample(binary, random.randint(0, 1))
    }
    for name in binary:
        sign = random.choice([1, -1])
        weights[name] = {s: fraction(-1, 1) for s in random.sample([*binary, *inputs.values()], 2)}
        if name == "out" or random.random() < 0.8:
            weights[name] |= {"y": sign, "bias": -sign * fraction(1, denominator - 1)}
    schedule = [[] for _ in range(random.randint(1, 3))]
    for name in weights:
        for step in random.sample(
            schedule, 2 if name != "y" and len(schedule) > 1 and random.random() < 0.2 else 1
        ):
            step.append(name)
    return {
        "inputs": inputs,
        "weights": weights,
        "output": "out",
        "analog": "y",
        "schedule": [step for step in schedule if step],
        "active": [name for name in binary if random.random() < 0.5],
        "constants": {"g": choice.text} if isinstance(choice, Field) else {},
    }


def network_of(spec):
    weights = {
        t: {s: str(w) for s, w in ({"bias": 0} | row).items()} for t, row in spec["weights"].items()
    }
    return oneann.Network(**spec | {"weights": weights})


def interesting_spec(seed, slopes, jitter=0):
    """One whose language is not trivial on short words."""
    random = Random(seed)
    while True:
        spec = random_spec(random, slopes, jitter)
        found = answers(spec, 3)
        if len({(word[-1], answer) for word, answer in found.items() if len(word) > 1}) > len(
            spec["inputs"]
        ):
            return spec


def random_dfa(random, states, letters="01"):
    table = [[random.randrange(states) for _ in letters] for _ in range(states)]
    accepting = [state for state in range(states) if random.random() < 0.5]
    return oneann.Dfa(letters, table, accepting, random.randrange(states))


def random_pattern(random, depth=4):
    """In the syntax that Python's re shares, over a, b and c."""
    if depth == 0 or random.random() < 0.15:
        return random.choice(["a", "b", "c", "a", "b", ".", "[ab]", "[^a]", "[a-c]", "()"])
    left, right = random_pattern(random, depth - 1), random_pattern(random, depth - 1)
    repeat = random.choice(["*", "+", "?", "*?", "{2}", "{0}", "{1,2}", "{,2}", "{2,}"])
    return random.choice(
        [f"{left}{right}", f"{left}{right}", f"({left}|{right})", f"(?:{left}){repeat}"]
    )


def random_cut(random):
    base = Fraction(random.choice(["2", "3", "3/2", "5/2", "4/3"])) * random.choice([1, -1])
    digits = {x: Fraction(random.randint(-3, 3), random.choice([1, 2])) for x in "ab"}
    comparison = random.choice(["below", "above", "at_most", "at_least"])
    spelt = [digits[random.choice("ab")] / base**k for k in range(1, random.randint(1, 4))]
    threshold = random.choice([sum(spelt), Fraction(random.randint(-4, 4), 3)])
    return base, digits, comparison, threshold


def use_its_error(monkeypatch, module, name, share):
    """Put in a tanh that is off by this share of the module's `TANH_ERROR`. For None it is rounded
    correctly and the error says so, which leaves nothing to spare for other roundings."""

    @np.vectorize
    def tanh(x):
        with precision(200):
            return float(arb(x).tanh() + (share or 0) * module.TANH_ERROR)

    if share is None:
        monkeypatch.setattr(module, "TANH_ERROR", 2.0**-54)
    if share != 0:
        monkeypatch.setattr(module, name, tanh)
