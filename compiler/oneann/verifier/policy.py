"""The strategies on a step program and its monitor, for `verify` and for comparisons.

A share is a part of the work, and a wait is in steps of a strategy whose share is 1.
benchmarks/strategies.py shows what each row earns.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.alphabets import every_letter
from oneann.machines.programs.shapes import is_a_filter, is_a_loop, is_like_a_trained_network
from oneann.middle.claim_forms import lowered_question
from oneann.middle.lowering import RangeSearch
from oneann.support.limits import Budget, Limits
from oneann.support.strategies import Strategy, Turns, afresh, first_answer
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.box_search import BoxSearch
from oneann.verifier.cell_search import by_cells
from oneann.verifier.cover_search import by_cover
from oneann.verifier.emptiness import first_accepted
from oneann.verifier.findings import ACTIVITY, Finding, Known
from oneann.verifier.impulse_search import by_impulse_response
from oneann.verifier.landing_search import by_landing
from oneann.verifier.short_words import by_short_words
from oneann.verifier.state_listing import by_listing

RESOLUTION = 64
"""Cells of the grid that prunes a pull-back. It affects only the speed."""
_READY_FOR_FORMS = 1000
"""Getting ready takes about a millisecond, in which boxes settle most claims."""
_BEFORE_KERNELS = 40_000
"""A cover settles most feedback loops within this, and loading Numba for boxes takes longer."""
_BEFORE_LANDING = 6000
"""Cells have by then refuted half of the trained networks that are wrong."""
_AFTER_CELLS = 100_000
"""Cells and landing settle most trained networks before this."""
_AFTER_A_WITNESS = 20_000
"""Steps, in which boxes show the shortest witness of 12 letters for 16 units."""
_FEW_WORDS = 1024
"""Words times units, for affine forms to clear in some milliseconds."""
_COVERED_UNITS = 128
"""With more, the forms of all words of a few letters take gigabytes."""
_BOXED_UNITS = 16
"""Boxes find the shortest witness for networks of up to about so many clipped units."""
_LAST = 1 << 21
"""A wait that outlasts every other strategy at the default limits."""


def program_strategies(
    question: Question, known: Known, affine: AffineQuestion | None = None
) -> Iterator[Strategy[Finding]]:
    """Each yields a proof or a shortest counterexample, and tells `known` of anything less."""
    # A comparison's monitor also reads the letters, which only boxes and affine forms follow.
    is_claim, affine = not question.has_alphabet, affine or AffineQuestion(question, known)
    is_trained = is_like_a_trained_network(question.program)
    if is_trained and not is_claim:
        yield from _network_strategies(affine)
        return
    is_smooth = question.program.has_tanh
    wait = 0 if is_trained else _READY_FOR_FORMS
    if is_claim:
        early = 0 if is_a_filter(question.program) and question.monitor.states == 1 else wait
        yield Strategy("impulse response", partial(by_impulse_response, affine), wait=early)
    yield Strategy("cells", partial(by_cells, affine), 1 / 2, wait)
    if is_claim and not is_trained and is_a_loop(question.program):
        yield Strategy("cover", partial(by_cover, affine, head_start=_BEFORE_KERNELS))
    elif len(question.program.variables) <= _COVERED_UNITS:
        yield Strategy("cover", partial(by_cover, affine), 1 / 16 if is_smooth else 1, wait)
    if is_trained:
        yield Strategy("landing", partial(by_landing, affine), wait=_BEFORE_LANDING)
    if not is_smooth:
        yield from box_strategies(question, known)
    yield Strategy("listing states", partial(by_listing, question, known), wait=4000)
    yield Strategy("boxes in fewer variables", afresh(partial(_reduced, affine), 1 / 2), wait=8000)
    if is_claim:
        yield Strategy("pulling back", afresh(partial(_pulled, question, known), 1 / 16), wait=4000)
        yield Strategy("short words", partial(by_short_words, question, known), 1 / 16, _LAST)


def _network_strategies(affine: AffineQuestion) -> Iterator[Strategy[Finding]]:
    """For the language of a trained network. To show that a witness is a shortest costs far more
    than to find it, and so is tried only where it is likely to work."""
    question, known = affine.original, affine.known
    letters, units = len(question.monitor.letter_classes), len(question.program.variables)

    def for_forms() -> int:
        words = letters ** min(known.best_length - 1, 64)
        return _AFTER_A_WITNESS if words * units <= _FEW_WORDS else 0

    yield Strategy("cells", partial(by_cells, affine), 1 / 2)
    yield Strategy("landing", partial(by_landing, affine), wait=_BEFORE_LANDING)
    cover = Strategy("cover", partial(by_cover, affine), 1 / 16, _AFTER_CELLS)
    if units <= _COVERED_UNITS:
        yield _with_grace(cover, known, for_forms)
    is_small = units <= _BOXED_UNITS
    listing = Strategy("listing states", partial(by_listing, question, known), 1 / 16, _AFTER_CELLS)
    for each in [] if question.program.has_tanh else [*box_strategies(question, known), listing]:
        late = replace(each, wait=each.wait + (_BEFORE_LANDING if is_small else _AFTER_CELLS))
        yield _with_grace(late, known, lambda: _AFTER_A_WITNESS * is_small)


def _with_grace(
    strategy: Strategy[Finding], known: Known, grace: Callable[[], int]
) -> Strategy[Finding]:
    """Once there is a witness, it has only so many more steps."""

    def search(turns: Turns) -> Iterator[Finding | None]:
        running = strategy.search(turns)
        while not known.best or grace():
            if known.best:
                turns.steps = min(turns.steps, turns.spent + grace())
            try:
                yield next(running)
            except StopIteration:
                return

    return replace(strategy, search=search)


def box_strategies(question: Question, known: Known) -> list[Strategy[Finding]]:
    boxes = BoxSearch(question, known)
    return [
        Strategy("grids", boxes.grids),
        Strategy("guided search", boxes.guided_search),
        Strategy("solving for inputs", boxes.solving_for_inputs, share=1 / 6),
        Strategy("random runs", boxes.random_runs, share=1 / 6, wait=1500),
        Strategy("exact ends", boxes.exact_ends, share=1 / 8),
    ]


def _reduced(affine: AffineQuestion, limits: Limits) -> Finding | None:
    """Boxes settle ties, which affine forms cannot."""
    affine.plan(limits)
    if affine.known.best or not affine.reduced:
        return None
    found = first_answer(box_strategies(affine.reduced, affine.known), limits, ACTIVITY)
    return affine.proof(found.evidence) if found.evidence else found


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
