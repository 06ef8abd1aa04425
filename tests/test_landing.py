"""Proofs by landing: against runs in plain NumPy, exact search, and the checker."""

import re
from contextlib import suppress
from fractions import Fraction
from itertools import chain, product
from operator import ne

import numpy as np
import pytest

import oneann
from generators import cases, stock_network
from oneann.automata.reachable import trimmed
from oneann.domains.affine import forms, landing_boxes
from oneann.domains.affine.cloud import Cloud
from oneann.domains.affine.landing import landed
from oneann.domains.affine.plan import plan_of
from oneann.domains.affine.samples import samples_of
from oneann.machines.claims.constructions import against_dfa
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.strategies import without
from test_torch import naive_step

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ROWS = cases("stock.jsonl")
TRUE = [row for row in ROWS if row["holds"]]


def by_name(row):
    return row["name"]


def invariant_of(plan, steps, points=300):
    """The cloud may hold no sign of a break, and landing must not need one."""
    budget = Budget(Limits(max_steps=steps), "the test")
    cloud = Cloud(plan, samples_of(plan, 1), np.full(len(plan.start[0]), 0.05), budget)
    with suppress(LimitError):
        list(chain(cloud.spread(points), cloud.drift(1 + points // 5, points // 6)))
        return next(filter(None, landed(plan, cloud.points, budget)), None)
    return None


def planned(model, dfa):
    program, monitor = against_dfa(model.program, oneann.Dfa(**dfa), ne)
    return plan_of(program, monitor, Budget(Limits(), "the test"))


@pytest.mark.parametrize("row", TRUE, ids=by_name)
def test_a_right_network_is_proved_and_its_certificate_passes(row, tmp_path):
    model, path = stock_network(row)[0], tmp_path / "proof.json"
    assert oneann.equivalent(model, oneann.Dfa(**row["dfa"]), certificate=path).holds
    assert oneann.check(path)


@pytest.mark.parametrize("row", [row for row in TRUE if row["layers"] == 1], ids=by_name)
def test_every_run_comes_back_to_a_box_within_the_depth(row):
    model, arrays = stock_network(row)
    plan, random = planned(model, row["dfa"]), np.random.default_rng(0)
    [(sets, depth)] = invariant_of(plan, 10**6).parts
    starts = [(0, np.zeros(plan.size))]
    for each in sets:  # at corners too, which no word may reach
        starts += [(each.state, random.uniform(each.low, each.high))]
        starts += [(each.state, np.where(random.random(plan.size) < 0.5, each.low, each.high))]
    size, dfa = row["hidden"], trimmed(oneann.Dfa(**row["dfa"]))  # numbered as the monitor is
    for (state, values), bias in product(starts, (0.1, 0.5, 0.9)):
        h, c = values[:size], values[size:]
        for letter in (random.random(depth) < bias).astype(int):
            h, c = naive_step(row["cell"], arrays, h, c, letter)
            state, x = dfa.transitions[state, letter], np.concatenate([h, c])
            is_accepted = (arrays["head.weight"] @ h + arrays["head.bias"]).item() >= 0
            assert is_accepted == dfa.is_final[state]
            if any(s.state == state and (s.low <= x).all() and (x <= s.high).all() for s in sets):
                break
        else:
            pytest.fail(f"a run from {values} met no box")


@pytest.mark.parametrize("row", [row for row in ROWS if row["holds"] is False], ids=by_name)
def test_a_wrong_network_is_never_proved(row):
    assert invariant_of(planned(stock_network(row)[0], row["dfa"]), 10_000, points=4) is None


@pytest.mark.parametrize("seed", range(8))
def test_a_bound_is_proved_a_little_above_the_peak_and_never_below(seed):
    random = np.random.default_rng(seed)
    weights, added = random.normal(0, 0.3, (3, 3)).round(2), random.normal(0, 0.5, (2, 3)).round(2)
    function, text = [(np.tanh, "tanh({})"), (lambda x: x.clip(-1, 1), "clip({}, -1, 1)")][seed % 2]
    states, peak = np.zeros((1, 3)), -np.inf
    for _ in range(12):
        states = function((states @ weights.T + added[:, None]).reshape(-1, 3))
        peak = max(peak, states.sum(axis=1).max())

    def is_proved(bound):
        model = oneann.Model(
            inputs={"x": [0, 1]},
            state={"h": [0] * 3},
            step=f"h = {text.format('U[x] + W @ h')}",
            output=f"h[0] + h[1] + h[2] <= {bound:.6f}",
            constants={"U": added, "W": weights},
        )
        everything = {"alphabet": "01", "transitions": [[0, 0]], "accepting": [0]}
        return invariant_of(planned(model, everything), 10_000, points=4) is not None

    assert is_proved(peak + 0.05)
    assert not is_proved(peak - 1e-4)


def test_boxes_that_are_run_in_pieces_pass_the_checker(tmp_path, monkeypatch):
    """The networks that need pieces are slow, so this one bisects each box that fails."""
    monkeypatch.setattr(landing_boxes, "_FILLED", 1e-9)
    monkeypatch.setattr(landing_boxes, "_DOMINANT", 0)
    [row], path = [row for row in TRUE if row["name"] == "tomita6-lstm-6"], tmp_path / "proof.json"
    assert oneann.equivalent(
        stock_network(row)[0], oneann.Dfa(**row["dfa"]), certificate=path
    ).holds
    assert re.search(r'"splits":\s*\[\s*\[', path.read_text())
    assert oneann.check(path)


@pytest.mark.parametrize("bound", [0.92, 0.97])
def test_starts_and_constants_with_a_range_and_real_inputs(bound, tmp_path):
    """The first step reaches tanh(0.6·0.9 + 1.1) = 0.927, and none passes tanh(1.7) = 0.935."""
    model = oneann.Model(
        inputs={"x": [0, 1], "noise": {"from": -0.1, "to": 0.1}},
        state={"a": {"from": -0.9, "to": 0.9}, "b": 1},
        constants={"gain": {"from": 0.4, "to": 0.6}},
        step="a, b = tanh(gain*a + (0.5*b if x else -0.5*b) + 0.5 + noise), tanh(a - b)",
    )
    with without("cover", "cells"):
        verdict = oneann.verify(model, Limits(max_steps=30_000), always=f"a <= {bound}")
        assert bool(verdict.holds) == (bound > 0.935)
        if verdict.holds:
            oneann.verify(model, always=f"a <= {bound}", certificate=tmp_path / "proof.json")
            assert oneann.check(tmp_path / "proof.json")


@pytest.mark.parametrize("seed", range(4))
def test_a_blend_has_its_exact_corners_within_its_ends(seed):
    random = np.random.default_rng(seed)
    ends = np.sort(random.normal(size=(3, 2, 1, 50)) * 10.0 ** random.integers(-3, 3, 50), axis=1)
    low, high = forms.blend(*(forms.of_box(*each) for each in ends))
    for row in range(50):
        corners = product(*(map(Fraction, each) for each in ends[:, :, 0, row].tolist()))
        values = [a + share * (b - a) for share, a, b in corners]
        assert low[0, row] <= min(values) <= max(values) <= high[0, row]
        assert [low[0, row], high[0, row]] == pytest.approx([min(values), max(values)])
