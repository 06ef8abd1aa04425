"""Proving or refuting a claim about the signals of a model or a network."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from math import inf

from frozendict import frozendict

from oneann.machines.claims.differences import with_differences
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.programs.program import Program, Range
from oneann.middle.claim_forms import lowered_question
from oneann.support.limits import Budget, Limits
from oneann.verifier.attempts import Attempt, first_finding
from oneann.verifier.box_search import BoxSearch
from oneann.verifier.emptiness import first_accepted
from oneann.verifier.findings import ACTIVITY, Finding, Known
from oneann.verifier.range_search import RangeSearch
from oneann.verifier.short_words import by_short_words
from oneann.verifier.verdict import Verdict

FIRST_SHARE = 16
"""Boxes get this fraction of the budget before the other methods are tried, and each as much."""
RESOLUTION = 64
"""Cells of the grid that prunes a pull-back. It affects only the speed."""
_GLANCE, _LONGEST = 160, 5
"""Steps and letters for the words that go straight to the break. That is a third of what the first
boxes cost, and longer ones seldom break a claim."""


def settle(claim: str, question: Question, limits: Limits) -> Verdict:
    known, program = Known(), question.program
    tried = chain(
        [lambda: _by_words(question, known, limits, _GLANCE, _LONGEST)],
        attempts(question, known, limits),
        [lambda: _by_words(question, known, limits, limits.max_steps // FIRST_SHARE)],
    )
    finding, is_final, obstacle = first_finding(tried, known, limits)
    if finding is None:
        return Verdict(claim, None, obstacle, agree_up_to=known.cleared)
    if finding.run is None:
        return Verdict(claim, True, finding.method)
    starts = zip(program.variables, finding.run.start(program), strict=True)
    return Verdict(
        claim,
        False,
        f"found {finding.method}",
        witness=_spelt(program, finding.run),
        agree_up_to=None if is_final else known.cleared,
        shortest=is_final,
        constants=frozendict({v.name: value for v, value in starts if isinstance(v.start, Range)}),
        alphabet=_short_letters(program),
    )


def attempts(
    question: Question, known: Known, limits: Limits, also: Iterable[Attempt] = ()
) -> Iterator[Attempt]:
    """The quick ones, then the caller's own, then the boxes with all that is left."""
    boxes, (early, first) = BoxSearch(question, known, limits), first_steps(limits)
    for steps in early, first:
        yield partial(boxes.search, steps)
        for method in _by_differences, _by_pulling_back:
            if not known.best:
                yield partial(method, question, known, replace(limits, max_steps=steps))
    yield from also
    yield lambda: boxes.search(limits.max_steps)


def first_steps(limits: Limits) -> tuple[int, int]:
    """For two turns of each method. Where the others apply, they are far quicker than boxes."""
    return 1 + limits.max_steps // FIRST_SHARE**2, 1 + limits.max_steps // FIRST_SHARE


def _by_differences(question: Question, known: Known, limits: Limits) -> Finding | None:
    if not (changed := with_differences(question)):
        return None
    finding = BoxSearch(changed, known, limits).search(limits.max_steps)
    return finding and finding._replace(has_differences=True)


def _by_pulling_back(question: Question, known: Known, limits: Limits) -> Finding | None:
    """With one real variable this is exact, so it settles ties that no box can."""
    ranges = RangeSearch()
    if not (lowered := lowered_question(question, limits, ranges)):
        return None
    finding = first_accepted(lowered.automaton, RESOLUTION, Budget(limits, ACTIVITY), known)
    if finding.run is None:
        return finding._replace(ranges=ranges.found)
    letters = every_letter(question.program)
    run = Run([letters[position] for position in finding.run.word])
    if not question.is_broken_by(run):
        raise AssertionError(f"a false counterexample was found {finding.method}")
    return finding._replace(run=run)


def _by_words(
    question: Question, known: Known, limits: Limits, steps: int, longest: float = inf
) -> Finding | None:
    with Budget(limits, ACTIVITY).share(steps) as budget:
        by_short_words(question, known, budget, longest)
    return known.best if known.best_is_shortest else None


def _spelt(program: Program, run: Run) -> tuple[str, ...]:
    texts = {letter: program.spelt(letter) for letter in set(run.letters)}
    return tuple(texts[letter] for letter in run.letters)


def _short_letters(program: Program) -> tuple[str, ...] | None:
    """The alphabet of a program with one input, whose words may need no commas."""
    domains = [each.domain for each in program.inputs]
    return domains[0] if len(domains) == 1 and not isinstance(domains[0], Range) else None
