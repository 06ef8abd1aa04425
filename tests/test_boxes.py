"""Boxes and affine forms in floats, against exact arithmetic and Z3."""

from fractions import Fraction
from math import gcd, inf, isnan, nextafter
from random import Random

import numpy as np
import pytest

from oneann.domains.boxes.distances import Distances
from oneann.domains.boxes.grid import Precision
from oneann.domains.boxes.reaching import Goal
from oneann.domains.boxes.refining import Refinement
from oneann.domains.boxes.short_fractions import MOST_MULTIPLE, meaning, scale_for, short_product
from oneann.domains.boxes.simplex import maximise_least, new_tableau
from oneann.domains.boxes.watched import stepped, take_image, watched_of
from oneann.frontend.claim_text import Claim
from oneann.machines.claims.monitor import no_claim
from oneann.machines.claims.question import Run
from oneann.machines.programs.execution import start_values
from oneann.numbers.ends import End
from oneann.support.limits import DEFAULT_LIMITS, Budget
from oneann.verifier.findings import Finding, Known
from oneann.verifier.input_search import InputSearch, has_real_inputs
from random_claims import claim_text, random_claim, shortest_by_z3
from random_models import model_of, random_spec


@pytest.mark.parametrize("denominators", [[], [3, 7], [1000, 8], [65_521]])
def test_floats_keep_their_order_and_nearly_their_value(denominators):
    scale, random = scale_for(denominators), Random(1)
    for k in [0, 1, scale, *(random.randrange(1 << bits) for bits in range(1, 49))]:
        for short in Fraction(k, scale), Fraction(-k, scale):
            floats = [nextafter(float(short), -inf), float(short), nextafter(float(short), inf)]
            assert k < MOST_MULTIPLE
            assert [meaning(float(scale), x) for x in floats] == [floats[0], short, floats[2]]
            assert floats[0] < short < floats[2]


@pytest.mark.parametrize("seed", range(40))
def test_a_frame_holds_every_exact_value(seed):
    """Each box is the hull of two runs, so tests cut it. At first its ends are often exact."""
    program, random = model_of(random_spec(seed, real_input=seed % 2)).program, Random(seed)
    system = watched_of(program, no_claim(), range(len(program.nodes)))
    encoding, machine = system.encoding, system.machine
    samples = Refinement(system, Budget(DEFAULT_LIMITS, "")).samples(Precision(4, 2))
    columns, exact_ends = [program.variables.index(each) for each in encoding.variables], 0
    runs = [start_values(program)] * 2
    for _ in range(25):
        hull = [encoding.enclosure(*sorted(run[i] for run in runs)) for i in columns]
        letters = random.choices(range(len(samples.groups)), k=2)
        for i, letter in enumerate(letters):
            count = stepped(machine, np.ravel(hull), 0, samples.letters, letter)
            values = program.step(runs[i], *samples.spelt([letter]))
            frames = machine.frames.reshape(-1, len(encoding.position), 2)
            exact = [End(values[node]) for node in encoding.position]
            ends = [
                [list(map(encoding.exact_end, pair)) for pair in frames[frame].tolist()]
                for frame in range(count)
                if take_image(machine, frame)
            ]
            [holding, *_] = [
                frame
                for frame in ends
                if all(low <= x <= high for x, (low, high) in zip(exact, frame, strict=True))
            ]
            runs[i] = program.after(values)
            exact_ends += sum(
                x in pair and x.point.as_fraction().denominator > 1
                for x, pair in zip(exact, holding, strict=True)
            )
    assert exact_ends


@pytest.mark.parametrize("scale", [scale_for([]), scale_for([3, 7])])
def test_a_product_is_called_short_just_if_it_is(scale):
    random, found = Random(2), 0
    for _ in range(3000):
        steps = (scale // gcd(scale, random.choice([1, 6, 20, 7**9, 10**5, scale])) for _ in "ab")
        a, b = (Fraction(random.randint(-40, 40) * step, scale) for step in steps)
        product = short_product(float(scale), float(a), float(b))
        assert isnan(product) == ((a * b * scale).denominator > 1)
        assert isnan(product) or meaning(float(scale), product) == a * b
        found += not isnan(product)
    assert 300 < found < 2700


@pytest.mark.parametrize("seed", range(0, 120, 4))
def test_solving_for_inputs_finds_the_length_that_z3_does(seed):
    """With no other search to help it."""
    spec, depth = random_spec(seed, real_input=True), 4
    claim, known, budget = random_claim(spec, seed), Known(), Budget(DEFAULT_LIMITS, "")
    question = Claim(claim_text(claim), None).question(model_of(spec).program, {}, DEFAULT_LIMITS)
    refinement = Refinement(watched_of(*question[:2]), budget)
    goal = Goal(edges_if_safe=True, steps_after_a_break=budget.left)
    reached = refinement.reached(Precision(1, 2), budget, goal)
    assert has_real_inputs(reached.system)
    known.best = Finding(Run([()] * (depth + 1)), "a bound on the lengths that are tried")
    InputSearch(question, reached, Distances(reached)).search(known, budget, budget.left // 2)
    assert known.best_is_shortest
    assert known.best_length == (shortest_by_z3(spec, claim, depth) or depth + 1)


@pytest.mark.parametrize("seed", range(20))
def test_the_simplex_gives_a_point_and_weights_that_prove_each_other_best(seed):
    random = np.random.default_rng(seed)
    count, size = random.integers(1, 12, 2).tolist()
    functions, tableau = random.integers(-3, 4, (count, size + 2)) / 2, new_tableau(count, size)
    maximise_least(tableau, functions.ravel(), count, inf)
    slopes, constants = functions[:, :size], functions[:, size]
    assert abs(tableau.point).max() <= 1 + 1e-9
    assert tableau.weights.min() >= 0 and tableau.weights.sum() == pytest.approx(1)
    most = abs(tableau.weights @ slopes).sum() + tableau.weights @ constants
    assert (slopes @ tableau.point + constants).min() == pytest.approx(most, abs=1e-9)
