"""Filters and feedback loops: what is settled, how tightly, with what evidence, and how soon."""

from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import z3

import designs
import oneann
from inputs import FIXTURES, cases
from timing import COMMAND, FOLDER, command, duration, process, ratio

_FRESH = 12
"""Designs of each kind."""
_Z3_SECONDS = 10


def textbook():
    """Each row of the corpus, its file, and its claim as keywords."""
    for case in cases("loops.jsonl"):
        claim = {key: case[key] for key in ("always", "never") if key in case}
        yield case, FIXTURES / "loops" / f"{case['model']}.toml", claim


def _claims(random):
    for case, path, claim in textbook():
        group = "linear" if case["by"] == "impulse response" else "other"
        group = "with products, tuples or whole numbers" if "needs" in case else group
        expected = None if case["by"] == "simulation" else case["holds"]
        yield f"Textbook, {group}", oneann.load(path), claim, expected, case.get("witness_length")
    kinds = {"cascades": designs.cascade, "plants": designs.plant, "PID loops": designs.pid_loop}
    for name, make in kinds.items():
        for model, peak, is_linear in (make(random) for _ in range(_FRESH)):
            for factor in (0.98, 1.02) if is_linear else (0.98, 1.02, 1.08):
                expected = factor > 1 if is_linear or factor < 1 else None
                claim = {"always": f"abs(y) <= {factor * peak:.6g}"}
                yield f"Fresh {name}", model, claim, expected, None


def _timed(job, *arguments, **keywords):
    started = perf_counter()
    return job(*arguments, **keywords), perf_counter() - started


def table(random):
    yield (
        *("Claims", "Rows", "Settled", "Witnesses proved shortest", "Median", "Longest settled"),
        *("Certificates that pass", "Longest check"),
    )
    groups = {}
    for group, model, claim, expected, length in _claims(random):
        verdict, seconds = _timed(oneann.verify, model, **claim)
        assert verdict.holds is None or expected in (None, verdict.holds), claim
        assert length is None or len(verdict.witness) == length
        checked = False, 0
        if verdict.holds is not None:
            oneann.verify(model, **claim, certificate=FOLDER / "loop.json")
            checked = _timed(oneann.check, FOLDER / "loop.json")
        groups.setdefault(group, []).append((verdict, seconds, *checked))
    for group, rows in groups.items():
        settled = [row for row in rows if row[0].holds is not None]
        refuted = [verdict for verdict, *_ in settled if not verdict.holds]
        yield (
            *(group, str(len(rows)), str(len(settled))),
            f"{sum(verdict.shortest for verdict in refuted)} of {len(refuted)}",
            duration(median(row[1] for row in rows)),
            duration(max(row[1] for row in settled)),
            str(sum(bool(row[2]) for row in rows)),
            duration(max(row[3] for row in rows)),
        )


def _z3_accepts(path, claim):
    """None if there is no such file."""
    (FOLDER / "loop.smt2").unlink(missing_ok=True)
    try:
        oneann.verify(path, **claim, certificate=FOLDER / "loop.smt2")
    except oneann.CertificateError:
        return None
    text = f"(set-option :timeout {1000 * _Z3_SECONDS})\n" + (FOLDER / "loop.smt2").read_text()
    answers = z3.Z3_eval_smtlib2_string((context := z3.Context()).ref(), text).split()
    assert "sat" not in answers, (path, context)
    return "unknown" not in answers


def _first_command(path, claim):
    with TemporaryDirectory() as empty:
        [(option, text)] = claim.items()
        arguments = COMMAND, "verify", path, f"--{option}", text
        return process("env", f"NUMBA_CACHE_DIR={empty}", *arguments, runs=1)[0]


def tightness(random):
    yield "Measure", "Result"
    errors = []
    for make in [designs.cascade, designs.plant] * _FRESH:
        model, peak, _ = make(random)
        found = oneann.verify(model)
        errors.append([abs(float(x["y"].high) / peak - 1) for x in (found.proved, found.reached)])
    worst = (f"{100 * max(column):.4f}%" for column in zip(*errors, strict=True))
    yield (
        f"Bounds on {len(errors)} fresh linear designs: worst gap, proved and reached",
        " and ".join(worst),
    )
    linear = [(path, claim) for case, path, claim in textbook() if case["by"] == "impulse response"]
    first = median(_first_command(*row) for row in linear)
    figure, _ = command("compile", FIXTURES / "figure3.toml", runs=5)
    yield (
        "The first command on a linear row, with no compiled kernel: median",
        f"{duration(first)}, {ratio(first / figure)} that of compiling Figure 3",
    )
    proofs = [(path, claim) for case, path, claim in textbook() if "peak" in case]
    answers = [_z3_accepts(*row) for row in proofs]
    yield (
        f"Of {len(proofs)} linear proofs, `.smt2` files, and those that Z3 accepts in time",
        f"{len(answers) - answers.count(None)} and {answers.count(True)}",
    )
