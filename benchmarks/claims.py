"""Claims with known answers, and claims about fresh random models, beside Z3."""

import gc
from concurrent.futures import ThreadPoolExecutor
from operator import gt, ne
from statistics import geometric_mean, median
from typing import NamedTuple

import loops
import oneann
import z3_peer
from inputs import FIXTURES, cases, claim_text, model_of, random_claim, random_model_spec
from oneann.frontend.claim_text import Claim
from oneann.machines.claims.constructions import against_dfa, side_by_side
from oneann.machines.models.step_syntax import parsed
from timing import duration, ratio, warm

RANDOM_MODELS = 100
_SHORT = 1
"""Seconds. A run of Z3 below this is repeated with the machine to itself, as ours have it."""


class Job(NamedTuple):
    group: str
    settle: object
    question: tuple
    """The same claim for Z3: a step program and a monitor."""


def _verifying(group, model, never=None, always=None):
    question = Claim(never, always).question(model.program, {}, oneann.Limits())
    return Job(group, lambda: oneann.verify(model, never=never, always=always), question[:2])


def _comparing(group, command, a, b):
    """Z3 gets a pattern as its DFA, or as a network if it stands beside another pattern."""
    differ, settle = (ne, oneann.equivalent) if command == "equiv" else (gt, oneann.subset)
    if isinstance(a, str):
        question = side_by_side(oneann.build(a).program, oneann.build(b).program, differ)
    elif isinstance(b, oneann.Network):
        question = side_by_side(a.program, b.program, differ)
    else:
        question = against_dfa(a.program, oneann.compile(oneann.load(b, a.alphabet)), differ)
    return Job(group, lambda: settle(a, b), question)


def _jobs(random):
    for case, path, claim in loops.textbook():
        if "needs" not in case:  # Spacer takes none of those
            yield _verifying("**Textbook filters and loops**", oneann.load(path), **claim)
    for case in cases("signals.jsonl"):
        model = oneann.load(FIXTURES / "models" / f"{case['model']}.toml", constants=case["set"])
        yield _verifying("`verify` on the gallery's models", model, case["never"])
    for case in cases("scale.jsonl"):
        a, b = (x if x.startswith("re:") else oneann.loads(x) for x in (case["a"], case["b"]))
        yield _comparing("`subset` and `equiv` at ordinary sizes", case["command"], a, b)
    for case in cases("trained.jsonl"):
        a, b = oneann.Network(**case["network"]), oneann.Dfa(**case["dfa"])
        yield _comparing("Trained RNNs against their grammars", "equiv", a, b)
    for i in range(RANDOM_MODELS):
        spec = random_model_spec(seed := random.getrandbits(32), real_input=i % 4 == 0)
        claim = claim_text(random_claim(spec, seed))
        yield _verifying("`verify` on random models", model_of(spec), claim)


def _forget_texts():
    """So that each run parses the claim's conditions again."""
    parsed.cache_clear()
    return ()


def table(random):
    """An undecided claim counts as Z3's time-out. Z3 runs afterwards, two claims at a time."""
    jobs = list(_jobs(random))
    answers = [job.settle().holds for job in jobs]
    gc.freeze()  # else each timing first walks all the jobs
    ours = [
        z3_peer.TIME_OUT if holds is None else warm(job.settle, _forget_texts, seconds=0.1)
        for job, holds in zip(jobs, answers, strict=True)
    ]
    with ThreadPoolExecutor(2) as pool:
        questions = zip(*(job.question for job in jobs), strict=True)
        theirs = list(pool.map(z3_peer.best_time, *questions, answers))
    for i, seconds in enumerate(theirs):
        if seconds < _SHORT:
            theirs[i] = min(seconds, z3_peer.best_time(*jobs[i].question, answers[i]))
    yield (
        *("Claims", "Rows", "Undecided", "Median", "Longest", "Z3's median", "Z3 times out"),
        *("Faster by, geometric mean", "Least", "Rows under 2×"),
    )
    for group in dict.fromkeys(job.group for job in jobs):
        rows = [i for i, job in enumerate(jobs) if group == job.group]
        ratios = [theirs[i] / ours[i] for i in rows]
        yield (
            group,
            str(len(rows)),
            str(sum(answers[i] is None for i in rows)),
            duration(median(ours[i] for i in rows)),
            duration(max(ours[i] for i in rows if answers[i] is not None)),
            duration(median(theirs[i] for i in rows)),
            str(sum(theirs[i] >= z3_peer.TIME_OUT for i in rows)),
            ratio(geometric_mean(ratios)),
            ratio(min(ratios)),
            str(sum(each < 2 for each in ratios)),
        )
