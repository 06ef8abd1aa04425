"""The checker's changes of variables and whole multiples, against exact runs."""

from fractions import Fraction
from random import Random

import pytest

import oneann
from oneann.checker.certificate import NewVariable
from oneann.checker.change_check import changed
from oneann.checker.grains import grains
from oneann.frontend.claim_text import Claim
from oneann.machines.claims.monitor import ALWAYS
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.execution import exact_steps, start_values
from oneann.machines.programs.program import Range
from oneann.support.requirements import InvalidProofError
from random_claims import claim_text, random_claim
from random_models import model_of, random_spec

TWINS = "a = min(a/2 + x, 1.5)\nb = min(b/2 + x, 1.5)"


def watched(step, always, constants=None, **state):
    model = oneann.Model(step=step, inputs={"x": [0, 1]}, state=state, constants=constants or {})
    return Claim(None, always).question(model.program, {}, oneann.Limits())[:2]


def new(*weights, is_fixed=False):
    return NewVariable(name="y", weights=list(map(str, weights)), is_fixed=is_fixed)


def conditions(program, monitor, word):
    read = [node for node in monitor.conditions.tolist() if node != ALWAYS]
    return [[row[i] for i in read] for row in exact_steps(program, start_values(program), word)]


@pytest.mark.parametrize("seed", range(30))
def test_a_change_of_variables_changes_no_condition(seed):
    spec, random = random_spec(seed), Random(seed)
    claim = Claim(claim_text(random_claim(spec, seed)), None)
    program, monitor, _ = claim.question(model_of(spec).program, {}, oneann.Limits())
    size = len(program.variables)  # a heavy diagonal makes the rows independent
    rows = [
        new(*(Fraction(random.randint(-3, 3), 3) + 9 * (i == j) for j in range(size)))
        for i in random.sample(range(size), size)
    ]
    word = random.choices(every_letter(program), k=30)
    assert conditions(*changed(program, monitor, rows), word) == conditions(program, monitor, word)


def test_a_fixed_difference_is_substituted():
    program, monitor = changed(
        *watched(TWINS, "a == b", a=0, b=0), [new(1, -1, is_fixed=True), new(1, 0)]
    )
    assert len(program.variables) == 1
    assert conditions(program, monitor, [(1,)] * 4) == [[0]] * 4


@pytest.mark.parametrize(
    ("step", "b", "rows", "reason"),
    [
        (TWINS, 0, [new(1, -1)], "reads more"),
        ("a = a/2 + x\nb = b/3 + x", 0, [new(3, -2)], "reads more"),
        (TWINS, 0, [new(1, -1), new(-2, 2), new(1, 0)], "not independent"),
        (TWINS, 0, [new(1), new(0, 1)], "a weight for each"),
        (TWINS, 1, [new(1, -1, is_fixed=True), new(1, 0)], "does not keep"),
        ("a = a/2 + x\nb = b/2", 0, [new(1, -1, is_fixed=True)], "does not keep"),
    ],
)
def test_a_false_change_is_refused(step, b, rows, reason):
    with pytest.raises(InvalidProofError, match=reason):
        changed(*watched(step, "a == b", a=0, b=b), rows)


def test_a_start_in_a_range_gives_its_hull_and_is_not_fixed():
    program, monitor = watched("a = a/2 + k*x", "a < 9", {"k": {"from": 1, "to": 2}}, a=5)
    k, mixed = (
        [by[v.name] for v in program.variables] for by in [{"k": 1, "a": 0}, {"k": -2, "a": 1}]
    )
    other, _ = changed(program, monitor, [new(*k), new(*mixed)])
    assert [each.start for each in other.variables] == [Range(1, 2), Range(1, 3)]
    with pytest.raises(InvalidProofError, match="starts in a range"):
        changed(program, monitor, [new(*k, is_fixed=True), new(*mixed)])


@pytest.mark.parametrize("seed", range(40))
def test_grains_hold_on_runs_and_are_those_of_the_search(seed):
    program = model_of(random_spec(seed)).program
    found, word = grains(program), Random(seed).choices(every_letter(program), k=30)
    assert found == denominators(program)
    for values in exact_steps(program, start_values(program), word):
        assert all((value * d).ratio[1] == 1 for value, d in zip(values, found, strict=True))
