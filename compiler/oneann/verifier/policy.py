"""Which strategies work on a step program and its monitor, for `verify` and for comparisons.

A share is a part of the work, and a wait is in steps of a strategy whose share is 1.
benchmarks/strategies.py shows what each row earns.
"""

from collections.abc import Iterator
from functools import partial

from oneann.machines.claims.question import Question
from oneann.machines.programs.shapes import is_a_filter, is_a_loop, is_like_a_trained_network
from oneann.support.limits import Limits
from oneann.support.strategies import Strategy, afresh, first_answer
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.box_search import BoxSearch
from oneann.verifier.cell_search import by_cells
from oneann.verifier.cover_search import by_cover
from oneann.verifier.emptiness import by_pulling_back
from oneann.verifier.findings import ACTIVITY, Finding, Known, with_grace
from oneann.verifier.impulse_search import by_impulse_response
from oneann.verifier.landing_search import by_landing
from oneann.verifier.state_listing import by_listing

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


def program_strategies(asked: AffineQuestion) -> Iterator[Strategy[Finding]]:
    """Each yields a proof or a shortest counterexample, and tells `known` of anything less."""
    question, known = asked.original, asked.known
    program, units = question.program, len(question.program.variables)
    # A comparison's monitor also reads the letters, which only boxes and affine forms follow.
    is_claim, is_trained = not question.has_alphabet, is_like_a_trained_network(program)
    is_network, is_smooth = is_trained and not is_claim, program.has_tanh
    soon = 0 if is_trained else _READY_FOR_FORMS
    late = 0 if not is_network else _BEFORE_LANDING if units <= _BOXED_UNITS else _AFTER_CELLS

    if is_claim:
        wait = 0 if is_a_filter(program) and question.monitor.states == 1 else soon
        yield Strategy("impulse response", partial(by_impulse_response, asked), 1, wait)
    yield Strategy("cells", partial(by_cells, asked), 1 / 2, soon)
    if is_claim and not is_trained and is_a_loop(program):
        yield Strategy("cover", partial(by_cover, asked, head_start=_BEFORE_KERNELS))
    elif units <= _COVERED_UNITS:
        share, wait = (1 / 16, _AFTER_CELLS) if is_network else (1 / 16 if is_smooth else 1, soon)
        cover = Strategy("cover", partial(by_cover, asked), share, wait)
        yield with_grace(cover, known, partial(_for_forms, asked)) if is_network else cover
    if is_trained:
        yield Strategy("landing", partial(by_landing, asked), 1, _BEFORE_LANDING)
    share, wait = (1 / 16, _AFTER_CELLS + late) if is_network else (1, 4000)
    listing = Strategy("listing states", partial(by_listing, question, known), share, wait)
    # To show that a network's witness is a shortest costs far more than to find it.
    grace = _AFTER_A_WITNESS * (units <= _BOXED_UNITS)
    for each in [listing] if is_smooth else [*box_strategies(question, known, late), listing]:
        yield with_grace(each, known, lambda: grace) if is_network else each
    if not is_network:
        yield Strategy("boxes in fewer variables", afresh(partial(_reduced, asked), 1 / 2), 1, 8000)
    if is_claim:
        pulling = afresh(partial(by_pulling_back, question, known), 1 / 16)
        yield Strategy("pulling back", pulling, 1, 4000)


def box_strategies(question: Question, known: Known, wait: int = 0) -> list[Strategy[Finding]]:
    boxes = BoxSearch(question, known)
    return [
        Strategy("grids", boxes.grids, 1, wait),
        Strategy("guided search", boxes.guided_search, 1, wait),
        Strategy("solving for inputs", boxes.solving_for_inputs, 1 / 6, wait),
        Strategy("random runs", boxes.random_runs, 1 / 6, wait + 1500),
        Strategy("exact ends", boxes.exact_ends, 1 / 8, wait),
    ]


def _for_forms(asked: AffineQuestion) -> int:
    """The steps in which affine forms may try to clear all words shorter than the witness."""
    program, monitor, _ = asked.original
    words = len(monitor.letter_classes) ** min(asked.known.best_length - 1, 64)
    return _AFTER_A_WITNESS if words * len(program.variables) <= _FEW_WORDS else 0


def _reduced(asked: AffineQuestion, limits: Limits) -> Finding | None:
    """Boxes settle ties, which affine forms cannot."""
    asked.plan(limits)
    if asked.known.best or not asked.reduced:
        return None
    found = first_answer(box_strategies(asked.reduced, asked.known), limits, ACTIVITY)
    return asked.proof(found.evidence) if found.evidence else found
