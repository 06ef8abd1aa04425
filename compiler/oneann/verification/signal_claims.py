"""Proving or refuting a claim about the signals of a model or a network."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice, product

from frozendict import frozendict

from oneann.certificates.forms import lowered_question
from oneann.claims.differences import with_differences
from oneann.claims.question import Question, Run
from oneann.machines.alphabets import every_letter
from oneann.machines.program import Program, Range
from oneann.numbers.real import Real
from oneann.support.limits import Budget, Limits
from oneann.verification.attempts import Attempt, first_finding
from oneann.verification.box_search import BoxSearch
from oneann.verification.emptiness import first_accepted
from oneann.verification.findings import ACTIVITY, Finding, Known
from oneann.verification.ranges import RangeSearch
from oneann.verification.verdict import Verdict

FIRST_SHARE = 16
"""Boxes get this fraction of the budget before the other methods are tried, and each as much."""
RESOLUTION = 64
"""Cells of the grid that prunes a pull-back. It affects only the speed."""
_MOST_LETTERS = 256
"""With more, the budget would not cover the words of two letters."""


def settle(claim: str, question: Question, limits: Limits) -> Verdict:
    known, program = Known(), question.program
    tried = chain(attempts(question, known, limits), [lambda: _by_words(question, known, limits)])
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
    boxes, first = BoxSearch(question, known, limits), 1 + limits.max_steps // FIRST_SHARE
    yield lambda: boxes.search(first)
    if not known.best:
        yield lambda: _by_differences(question, known, replace(limits, max_steps=first))
    if not known.best:
        yield lambda: _by_pulling_back(question, known, replace(limits, max_steps=first))
    yield from also
    yield lambda: boxes.search(limits.max_steps)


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


def _by_words(question: Question, known: Known, limits: Limits) -> None:
    """Run the shortest words exactly. That needs no float, so it copes with numbers of any size."""
    program = question.program
    choices: list[Sequence[int | Real]] = [
        domain if isinstance(domain, Range) else range(len(domain)) for _, domain in program.inputs
    ]
    letters = list(islice(product(*choices), _MOST_LETTERS + 1))
    is_complete = len(letters) <= _MOST_LETTERS and not any(
        isinstance(each, Range) for _, each, *_ in (*program.inputs, *program.variables)
    )
    with Budget(limits, ACTIVITY).share(limits.max_steps // FIRST_SHARE) as budget:
        for length in count(known.cleared + 1):
            if known.best_length <= length or (known.best and not is_complete):
                return
            for run in map(Run, product(letters, repeat=length)):
                budget.spend((length + 2) * len(program.nodes) + len(question.monitor.targets))
                if question.is_broken_by(run):
                    known.offer(Finding(run, "by running short words"))
                    return
            if is_complete:
                known.clear(length)


def _spelt(program: Program, run: Run) -> tuple[str, ...]:
    texts = {letter: program.spelt(letter) for letter in set(run.letters)}
    return tuple(texts[letter] for letter in run.letters)


def _short_letters(program: Program) -> tuple[str, ...] | None:
    """The alphabet of a program with one input, whose words may need no commas."""
    domains = [each.domain for each in program.inputs]
    return domains[0] if len(domains) == 1 and not isinstance(domains[0], Range) else None
