import pickle
import re
from fractions import Fraction
from itertools import product
from random import Random

import pytest

import oneann
import random_models
from generators import FIXTURES
from oneann import InputError
from oneann.machines import execution
from oneann.machines.model import Model

MODELS = FIXTURES / "models"


def assert_same_run(spec, word):
    signals, rows = random_models.model_of(spec).signals(word), list(random_models.run(spec, word))
    assert signals.columns.keys() == rows[0].keys() - spec["constants"].keys()
    for name, column in signals.columns.items():
        for shown, row in zip(column, rows, strict=True):
            assert abs(Fraction(shown) - row[name]) <= Fraction(abs(row[name]), 10**16), name
    assert signals.accepted == tuple(random_models.value_of(spec["output"], r) for r in rows)


@pytest.mark.parametrize("seed", range(60))
def test_runs_agree_with_a_naive_interpreter(seed):
    spec, random = random_models.random_spec(seed, real_input=seed % 4 == 0), Random(seed)
    assert_same_run(spec, random_models.random_word(spec, random, 40))
    model = oneann.loads(oneann.dumps(random_models.model_of(spec)))
    for length in range(8):
        word = random_models.random_word(spec, random, length)
        assert model.accepts(word) == random_models.accepts(spec, word)
    if seed % 4:
        assert list(model.alphabet) == random_models.alphabet(spec)
        assert (~model).accepts(word) != random_models.accepts(spec, word)


@pytest.mark.parametrize("seed", range(60))
def test_coarse_rounding_changes_no_answer(seed, monkeypatch):
    """With 5 bits, comparisons are often in doubt, so a bound that is too small would show."""
    for name, value in ("_PRECISION", 5), ("_UNITS", 32), ("_SCALE", oneann.number(32)):
        monkeypatch.setattr(execution, name, value)
    spec, random = random_models.random_spec(seed, real_input=seed % 4 == 0), Random(seed)
    model, word = random_models.model_of(spec), random_models.random_word(spec, random, 30)
    expected = [random_models.value_of(spec["output"], r) for r in random_models.run(spec, word)]
    assert [model.accepts(word[:n]) for n in range(10, 31, 2)] == expected[9::2]


@pytest.mark.parametrize("seed", range(10))
def test_long_runs_that_converge(seed):
    spec, random = random_models.random_spec(seed), Random(seed)
    blocks = [random_models.random_word(spec, random, length) for length in (1, 2, 100)]
    assert_same_run(spec, blocks[0] * 300 + blocks[1] * 100 + blocks[2])
