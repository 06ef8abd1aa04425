"""One question over a grid of constants."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import asdict, replace
from typing import Any

from oneann.api.questions import Command, SweepQuestion
from oneann.api.sources import Source
from oneann.api.verifying import Assumptions, read_assumptions
from oneann.automata.languages.letters import WordLike, make_alphabet
from oneann.frontend.claim_text import ClaimTexts, read_claims
from oneann.frontend.storage import PathLike
from oneann.numbers.real import Real
from oneann.numbers.syntax import NumberLike, number
from oneann.support.errors import InputError, located, quoted
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.sweeps.axes import Values, read_axes
from oneann.sweeps.journal import COLUMNS, Journal
from oneann.sweeps.pools import pool
from oneann.sweeps.results import Sweep
from oneann.sweeps.survey import Survey

DEFAULT_TIMEOUT = 60
"""Seconds for a point. Without a limit, one hard point would hold up the whole sweep."""
_GRACE_SECONDS = 120
"""Past its time limit, a point may still be compiling a kernel, which cannot be interrupted."""
_LONGEST_WAIT = 10**6
"""Seconds. It keeps an infinite timeout within what the timers of every system take."""


def sweep(
    command: Command,
    *sources: Source,
    vary: Mapping[str, Values],
    never: ClaimTexts = None,
    always: ClaimTexts = None,
    assume: Assumptions = None,
    constants: Mapping[str, Any] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    tolerance: NumberLike | None = None,
    csv: PathLike | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    alphabet: WordLike | None = None,
    textbook: bool = False,
    morphism: bool = True,
) -> Sweep:
    """Run `classify`, `compile`, `verify`, `equiv` or `subset` at each point of a grid.

    The limits are for each point. A `tolerance` bisects the boundaries of a sweep over one
    constant. Rows go to `csv` as they come, and those that it already has are not asked again.
    With several claims, a point has the verdict of them all together. With none, `verify` takes
    the model's own.
    """
    with located("vary"):
        axes = read_axes(vary)
        if taken := [name for name in axes if name in COLUMNS]:
            raise InputError(f"{quoted(taken[0])} names a column of the result; rename it")
    width = None if tolerance is None else _tolerance(tolerance, len(axes))
    timeout = limits.timeout or DEFAULT_TIMEOUT
    limits = replace(limits, timeout=timeout)
    letters = None if alphabet is None else make_alphabet(alphabet)
    reading = {"alphabet": letters, "textbook": textbook, "morphism": morphism}
    claims = read_claims(never, always)
    question = SweepQuestion(
        command,
        sources,
        reading,
        claims,
        constants or {},
        tuple(axes),
        limits,
        read_assumptions(assume),
    )
    journal = None
    if csv is not None:
        spelt_limits = " ".join(f"{name}={value:.15g}" for name, value in asdict(limits).items())
        journal = Journal(
            csv, tuple(axes), question.fingerprint(), spelt_limits, question.fingerprint(False)
        )
    with pool(executor, jobs) as workers:
        asked = 2 * max(
            len(question.claims), 1
        )  # a point may be asked twice, and each claim has the time
        seconds = min(asked * timeout + _GRACE_SECONDS, _LONGEST_WAIT)
        return Survey(question, seconds, workers, journal).sweep(axes, width)


def _tolerance(value: NumberLike, varied: int) -> Real:
    with located("tolerance"):
        if varied > 1:
            raise InputError("only a sweep over one constant can be bisected")
        if (width := number(value)) <= 0:
            raise InputError("it must be positive")
    return width
