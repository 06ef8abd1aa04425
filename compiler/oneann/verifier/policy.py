"""The strategies on a step program and its monitor, for `verify` and for comparisons.

A share is a part of the work, and a wait is in steps of a strategy whose share is 1.
benchmarks/strategies.py shows what each row earns.
"""

from collections.abc import Iterator
from functools import partial

from oneann.machines.claims.differences import with_differences
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.alphabets import every_letter
from oneann.middle.claim_forms import lowered_question
from oneann.middle.lowering import RangeSearch
from oneann.support.limits import Budget, Limits
from oneann.support.strategies import Strategy, afresh, first_answer
from oneann.verifier.box_search import BoxSearch
from oneann.verifier.emptiness import first_accepted
from oneann.verifier.findings import ACTIVITY, Finding, Known
from oneann.verifier.short_words import by_short_words

RESOLUTION = 64
"""Cells of the grid that prunes a pull-back. It affects only the speed."""
_LAST = 1 << 21
"""A wait that outlasts every other strategy at the default limits."""


def program_strategies(question: Question, known: Known) -> Iterator[Strategy[Finding]]:
    """Each yields a proof or a shortest counterexample, and tells `known` of anything less."""
    yield from box_strategies(question, known)
    if not question.has_alphabet:  # a comparison's monitor reads letters, which only boxes follow
        yield by_differences(question, known)
        yield Strategy("pulling back", afresh(partial(_pulled, question, known), 1 / 16), wait=4000)
        yield Strategy("short words", partial(by_short_words, question, known), 1 / 16, _LAST)


def box_strategies(question: Question, known: Known) -> list[Strategy[Finding]]:
    boxes = BoxSearch(question, known)
    return [
        Strategy("grids", boxes.grids),
        Strategy("guided search", boxes.guided_search),
        Strategy("solving for inputs", boxes.solving_for_inputs, share=1 / 6),
        Strategy("random runs", boxes.random_runs, share=1 / 6, wait=1500),
        Strategy("exact ends", boxes.exact_ends, share=1 / 8),
    ]


def by_differences(question: Question, known: Known) -> Strategy[Finding]:
    """Boxes again, with the difference of two moving averages as one more variable."""

    def attempt(limits: Limits) -> Finding | None:
        if known.best or not (changed := with_differences(question)):
            return None
        found = first_answer(box_strategies(changed, known), limits, ACTIVITY)
        return found._replace(has_differences=True)

    return Strategy("differences", afresh(attempt, 1 / 16), wait=4000)


def _pulled(question: Question, known: Known, limits: Limits) -> Finding | None:
    """With one real variable, pulling back is exact, so it settles ties that no box can."""
    ranges = RangeSearch()
    if known.best or not (lowered := lowered_question(question, limits, ranges)):
        return None
    finding = first_accepted(lowered.automaton, RESOLUTION, Budget(limits, ACTIVITY), known)
    if finding.run is None:
        return finding._replace(ranges=ranges.found)
    letters = every_letter(question.program)
    run = Run([letters[position] for position in finding.run.word])
    if not question.is_broken_by(run):
        raise AssertionError(f"a false counterexample was found {finding.method}")
    return finding._replace(run=run)
