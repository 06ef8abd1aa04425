"""What a sweep adds to the cost of its points, and what a second process gains."""

from fractions import Fraction

import oneann
from inputs import FIXTURES
from timing import FOLDER, best, duration, ratio

_LIMITS = oneann.Limits(max_states=2_000, max_steps=20_000)


def _plane():
    """Figure 3, with its self-loop weight w and its threshold c as constants."""
    text = (FIXTURES / "figure3.toml").read_text().replace('"-1/2"', '"-c"')
    text = text.replace('"1/rho"', '"w"').replace('rho = "root(x^3 - x - 1, 1.32)"', "w = 0\nc = 0")
    (path := FOLDER / "plane.toml").write_text(text)
    return path


def table(random):
    yield "Job", "Time", "Compared with", "Ratio"
    source, rows = _plane(), FOLDER / "rows.csv"
    weights = [Fraction(i, 100) for i in range(10, 90)]
    thresholds = [Fraction(i, 1000) for i in random.sample(range(1, 1000), 60)]
    count = len(weights) * len(thresholds)

    def bare():
        for w in weights:
            for c in thresholds:
                oneann.classify(oneann.load(source, constants={"w": w, "c": c}), _LIMITS)

    def swept(jobs, thresholds=thresholds):
        rows.unlink(missing_ok=True)
        vary = {"w": weights, "c": thresholds}
        oneann.sweep("classify", source, vary=vary, limits=_LIMITS, csv=rows, jobs=jobs)

    swept(2, thresholds[:4])  # so that no kernel is compiled on the clock
    # The sweeps' times include starting their processes, and writing the CSV.
    library, one, two = (best(job, runs=1) for job in (bare, lambda: swept(1), lambda: swept(2)))
    yield (
        f"A point of a sweep of {count:,}, in one process",
        duration(one / count),
        f"`load` and `classify` in a loop: {duration(library / count)}",
        f"takes {one / library:.2f}× its time",
    )
    yield (
        "That sweep in two processes",
        duration(two),
        f"in one: {duration(one)}",
        f"{ratio(one / two)} as fast",
    )
