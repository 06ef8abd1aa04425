"""The step on boxes of floats, against exact arithmetic."""

from fractions import Fraction
from math import inf, nextafter
from random import Random

import numpy as np
import pytest

from oneann.boxes.ends import End
from oneann.boxes.grid import Precision
from oneann.boxes.monitor import no_claim
from oneann.boxes.refining import Refinement
from oneann.boxes.short_fractions import MOST_MULTIPLE, meaning, scale_for
from oneann.boxes.system import stepped, system_of, take_image
from oneann.machines.execution import start_values
from oneann.support.limits import DEFAULT_LIMITS, Budget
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
    system = system_of(program, no_claim(), range(len(program.nodes)))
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
