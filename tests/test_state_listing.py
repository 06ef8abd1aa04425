"""Models that reach finitely many states, against a naive search of those states."""

from fractions import Fraction
from random import Random

import pytest

import oneann
from oneann.domains.finite.state_graph import dfa_by_listing
from oneann.support.strategies import Strategy
from oneann.verifier import comparison, signal_claims
from oneann.verifier.state_listing import by_listing
from random_models import accepts, alphabet, arithmetic_spec, execute, model_of, random_word


@pytest.fixture
def listing_alone(monkeypatch):
    def strategies(asked):
        return [Strategy("listing", lambda turns: by_listing(asked.original, asked.known, turns))]

    for module in signal_claims, comparison:
        monkeypatch.setattr(module, "program_strategies", strategies)


def first_words(spec):
    """For each value that a step gives to `a`, the first of the shortest words that do."""
    seen, found = {tuple(spec["state"].values()): ()}, {}
    for state in (pending := list(seen)):
        for letter in alphabet(spec):
            values = dict(zip(spec["state"], state, strict=True)) | {"x": Fraction(letter)}
            execute(spec["step"], values)
            found.setdefault(values["a"], word := (*seen[state], letter))
            if (after := tuple(map(values.get, spec["state"]))) not in seen:
                seen[after] = word
                pending.append(after)
    return found


@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_listing_agrees_with_a_naive_search(seed, listing_alone, tmp_path):
    spec, path = arithmetic_spec(seed), tmp_path / "proof.json"
    spec["inputs"]["x"] = [x + Fraction(1, 4) for x in spec["inputs"]["x"][2:8]]  # no divisor is 0
    source, found = model_of(spec), first_words(spec)
    for value in max(found), [*found][-1]:
        assert oneann.verify(source, never=f"[a == {value}]").witness == found[value]
    assert oneann.verify(source, always=f"a <= {max(found)}", certificate=path).holds
    assert oneann.check(path).valid
    if source.is_language:
        dfa, _ = dfa_by_listing(source.program, source.alphabet, oneann.Limits())
        for word in (random_word(spec, Random(length), length) for length in range(20)):
            assert dfa.accepts(word) == accepts(spec, word)


@pytest.mark.parametrize("factor", [3, 2**40 + 1, 2**70 + 1, "(3 + 1/2**80)", "sqrt(10)"])
def test_long_and_irrational_numbers(factor, listing_alone):
    step = f"v = floor({factor}*v*v*v + x) % 1009"
    source = oneann.Model(inputs={"x": [0, 1]}, state={"v": 2}, step=step)
    column = source.signals(word := "1101001").columns["v"]
    witness = oneann.verify(source, never=f"[v == {column[-1]}]").witness
    assert (source.signals(witness).columns["v"][-1], len(witness) <= len(word)) == (
        column[-1],
        True,
    )


def test_a_fixed_point_model_compiles_and_compares(tmp_path):
    def squaring(accepted):
        step = "a = (a*a + b + 2*x) % 61\nb = (3*b + a) % 44"
        return oneann.Model(
            inputs={"x": [0, 1]}, state={"a": 0, "b": 0}, step=step, output=accepted
        )

    dfa = oneann.compile(squaring("a == 5"), certificate=tmp_path / "dfa.json")
    assert len(dfa) > 1000
    assert oneann.check(tmp_path / "dfa.json").valid
    assert oneann.equivalent(squaring("a == 5"), dfa)
    other = squaring("a == 5 or a + b == 100")
    words = (f"{n:b}"[1:] for n in range(1, 1 << 14))
    first = next(word for word in words if naive(word) != dfa.accepts(word))
    assert "".join(oneann.equivalent(other, dfa).witness) == first


def naive(word):
    a = b = 0
    for x in map(int, word):
        a = (a * a + b + 2 * x) % 61
        b = (3 * b + a) % 44
    return a == 5 or a + b == 100
