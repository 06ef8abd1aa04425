"""Trying methods one after another until one settles a claim."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.progress import time_limit
from oneann.verifier.findings import ACTIVITY, Finding, Known

Attempt = Callable[[], Finding | None]
"""It gives a proof or a shortest counterexample, or else None or a LimitError."""


class Outcome(NamedTuple):
    finding: Finding | None
    is_final: bool
    """False for a counterexample that may not be shortest, or for no finding."""
    obstacle: str
    """The limit that ended the search."""


def first_finding(attempts: Iterable[Attempt], known: Known, limits: Limits) -> Outcome:
    obstacle = str(limits.reached("max_steps", f"{ACTIVITY} did not end"))
    try:
        with time_limit(limits.timeout):
            for attempt in attempts:
                try:
                    if finding := attempt():
                        return Outcome(finding, True, "")
                except LimitError as error:
                    if "; raise --" not in str(error):  # no option can help
                        obstacle = str(error)
    except LimitError as error:
        obstacle = str(error)
    return Outcome(known.best, known.best_is_shortest, obstacle)
