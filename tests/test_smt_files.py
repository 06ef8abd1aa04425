"""Solvers accept each `.smt2` certificate, and refuse it once it is made wrong."""

import re
import shutil
import subprocess

import pytest

import oneann
from certified import solver_says, written
from generators import fixture
from oneann.support.strategies import without


@pytest.mark.parametrize(
    "name",
    [
        *("dfa", "irrational dfa", "expanding dfa", "model dfa", "counter dfa", "dfa by boxes"),
        *("boxes", "tables", "identical", "witness"),
        *("never", "broken", "always", "range", "broken range", "bounds", "tie"),
        *("in step", "difference", "response"),
    ],
)
def test_z3_finds_every_query_unsat(name):
    script = written(name, "smt2")
    assert solver_says(script) == ["unsat"] * script.count("(check-sat)") != []


@pytest.mark.parametrize("name", ["dfa", "model dfa", "never", "always", "in step", "response"])
@pytest.mark.parametrize("wrong", ["true", "false"])
def test_z3_finds_a_wrong_invariant_sat(name, wrong):
    script, count = re.subn(
        r"(define-fun at\d+ .*?\) Bool) .*", rf"\1 {wrong})", written(name, "smt2")
    )
    assert count
    assert "sat" in solver_says(script)


def test_z3_reads_the_sources_own_weights():
    script = written("never", "smt2")
    assert "(/ 7.0 8.0)" in script
    assert "sat" in solver_says(script.replace("(/ 7.0 8.0)", "(/ 15.0 16.0)"))


@pytest.mark.parametrize(
    ("step", "claim", "weight"),
    [
        ("a, b = 0.6*a - 0.7*b + x/10, 0.7*a + 0.6*b", "abs(a) < 0.85", "(/ 3.0 5.0)"),
        ("b = b + (1 - a)/2\na = min(b, 5)*0.9 + x/50", "a <= 1.06", "(/ 9.0 10.0)"),
        ("c = c + x - b\nb, a = a, x", "abs(c - a/2) <= 1.6", None),
    ],
)
def test_z3_accepts_affine_proofs_of_the_true_weights_alone(step, claim, weight, tmp_path):
    inputs = {"x": {"from": -1, "to": 1}}
    model = oneann.Model(step=step, inputs=inputs, state={x: 0 for x in "abc" if x in step})
    with without("grids", "guided search", "exact ends"):
        assert oneann.verify(model, always=claim, certificate=tmp_path / "proof.smt2").holds
    script = (tmp_path / "proof.smt2").read_text()
    assert "layer" in script or "The sets" in script
    assert set(solver_says(script)) == {"unsat"}
    if weight:
        assert "sat" in solver_says(script.replace(weight, "3.0"))


@pytest.mark.parametrize("solver", ["z3", "cvc5 --incremental"])
def test_a_solver_settles_irrational_ties_and_is_not_told_the_answer(solver, tmp_path):
    if not shutil.which(solver.split()[0]):
        pytest.skip(f"needs {solver}")

    def answers(script):
        path.write_text(script)
        command = [*solver.split(), path]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.split()

    oneann.compile(fixture("figure3"), certificate=(path := tmp_path / "dfa.smt2"))
    script = path.read_text()
    assert f"{solver} FILE" in script
    assert answers(script) == ["unsat"] * script.count("(check-sat)")
    if solver == "z3":  # cvc5 cannot give an irrational model
        assert "sat" in answers(
            script.replace("(ite (<= 1 x0 1) (/ 2.0", "(ite (<= 1 x0 1) (/ 2.1")
        )
