"""Textbook designs that need products, tuples, whole numbers or arrays."""

from fractions import Fraction

import numpy as np
import pytest

import oneann
from generators import FIXTURES


@pytest.mark.parametrize(
    ("name", "claim", "holds"),
    [
        ("mewma", {"never": "[x1 >= 1 and not alarm]{30}"}, True),
        ("kalman", {"always": "abs(xh) <= 1.001"}, True),
        ("nav", {"never": "^.{30,} [not goal]"}, True),
        ("nav", {"never": "[x < 1 and y >= 2]"}, True),
        ("fx_ema", {"always": "0 <= y <= 255"}, True),
        ("fx_ema", {"never": "[x == 255]{100} [x == 255 and y < 250]"}, False),
        ("fx_wrap", {"never": "[x == 0]{100} [x == 0 and abs(y) > 0.5]"}, False),
    ],
)
def test_each_has_a_certificate(name, claim, holds, tmp_path):
    source, path = FIXTURES / "loops" / f"{name}.toml", tmp_path / "proof.json"
    verdict = oneann.verify(source, oneann.Limits(max_steps=300_000), certificate=path, **claim)
    assert (verdict.holds, oneann.check(path).holds) == (holds, holds)


def plants(size, seed):
    """A stable one with arrays, and the same spelt out."""
    random = np.random.default_rng(seed)
    matrix = [
        [Fraction(int(x), 10 * size) for x in row] for row in random.integers(-9, 10, (size, size))
    ]
    keys, names = {"inputs": {"u": [-1, 0, 1]}}, [f"s{i}" for i in range(size)]
    rows = (
        " + ".join([*(f"({w})*{x}" for w, x in zip(row, names, strict=True)), "u"])
        for row in matrix
    )
    step = f"{', '.join(names)} = {', '.join(rows)}"
    return (
        oneann.Model(
            state={"s": [0] * size}, constants={"A": matrix}, step="s = A @ s + u", **keys
        ),
        oneann.Model(state=dict.fromkeys(names, 0), step=step, **keys),
    )


@pytest.mark.parametrize("seed", range(4))
def test_arrays_give_the_verdicts_of_their_scalar_form(seed):
    found = set()
    for most in 1, 1.15, 10:
        a, b = (
            oneann.verify(plant, always=f"abs({name}) <= {most}")
            for plant, name in zip(plants(3, seed), ["s[0]", "s0"], strict=True)
        )
        assert (a.holds, len(a.witness or ())) == (b.holds, len(b.witness or ()))
        found.add(a.holds)
    assert found == {True, False}


def test_a_plants_step_has_about_as_many_operands_as_weights():
    for size in 10, 50:
        nodes = plants(size, 0)[0].program.nodes
        assert sum(len(node.operands) for node in nodes) <= size * (size + 3)
