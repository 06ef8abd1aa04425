"""An answer as facts about the sources' own step programs, which an SMT solver can check.

Only boxes, affine forms and segments speak of a source's own variables, and a solver follows only
small proofs. So for other evidence, this searches for such an invariant.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.reachable import trimmed
from oneann.backend.analysis.regularity import minimal_dfa
from oneann.checker import certificate as file
from oneann.checker.affine_obligations import affine_obligation
from oneann.checker.box_check import check_boxes
from oneann.checker.claim_check import witness_run
from oneann.checker.obligations import (
    Inductive,
    Obligation,
    Replay,
    Restated,
    breaking_steps,
    restated,
)
from oneann.checker.proofs import NotRegularError
from oneann.checker.saved_differences import with_differences_as_sums
from oneann.checker.statement import Statement
from oneann.domains.affine.invariant import AffineInvariant, Impulse
from oneann.domains.boxes.reaching import Reached
from oneann.machines.claims.constructions import side_by_side
from oneann.machines.claims.question import Question, Run
from oneann.machines.system import System
from oneann.middle.claim_forms import Form, differing, watched_program
from oneann.middle.program_lowering import Lowered
from oneann.middle.variable_roles import NotLowerableError
from oneann.support.errors import InputError, LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.requirements import InvalidProofError
from oneann.support.strategies import Strategy, first_answer, once
from oneann.verifier.findings import ACTIVITY, Finding, Known
from oneann.verifier.invariants import on_program, read_variables
from oneann.verifier.mapping_back import (
    Located,
    as_boxes,
    dfa_cells,
    pulled_back_claim,
    pulled_back_dfa,
    watched_variables,
)
from oneann.verifier.policy import box_strategies
from oneann.verifier.segments import by_segments

_FIRST_SHARE = 16
"""Boxes and segments get this fraction of the budget before the costlier ways are tried."""

_MOST_DIFFERENCES = 3
"""Each is one more dimension of the boxes."""

_Exact = Callable[[], tuple[Lowered, Located] | None]


def obligations(
    statement: Statement, witness: file.Witness | None, finding: Finding | None, limits: Limits
) -> list[Obligation]:
    """Raises InputError, with the reason, if the answer has no such form."""
    if isinstance(statement.claim, file.Classified):
        raise InputError(f'no query can state that a language is "{statement.claim.verdict}"')
    systems = (unwrapped(each) for each in statement.sources)
    if any(isinstance(each, System) and each.program.has_tanh for each in systems):
        raise InputError("SMT-LIB has no tanh")
    if isinstance(statement.claim, file.SignalClaim):
        question = statement.question
        if witness:
            run = witness_run(statement, witness)
            return [
                Replay(
                    "The run breaks the claim", question.program, run, breaking_steps(question, run)
                )
            ]
        exact = partial(pulled_back_claim, question, limits)
        return [_inductive("No run breaks the claim", question, [exact], limits, finding)]
    sides = dict(zip("AB", statement.sources, strict=True))
    if not any(map(_is_system, sides.values())) or not all(
        _is_system(side) or is_plainly_regular(side) for side in sides.values()
    ):
        raise InputError(
            "its queries need a network or a model, beside another or a regular source"
        )
    if not witness:
        return _compared(sides["A"], sides["B"], statement.both_ways, limits, finding)
    if not witness.word:
        raise InputError("the witness is the empty word, which leaves no step to query")
    return [_replayed(n, side, witness.word) for n, side in sides.items() if _is_system(side)]


def _is_system(language: Language) -> bool:
    return isinstance(unwrapped(language), System)


def _replayed(name: str, side: Language, word: Sequence[str]) -> Replay:
    program, letters = Form(side).program, [side.letter_index[letter] for letter in word]
    assert program and program.output is not None
    answer = side.accepts_numbers(letters)
    title = f"{name} {'accepts' if answer else 'rejects'} the witness"
    return Replay(title, program, Run.of_word(letters), [(len(word) - 1, program.output, answer)])


def _compared(
    first: Language, second: Language, both_ways: bool, limits: Limits, finding: Finding | None
) -> list[Obligation]:
    """Two systems run side by side, or else a DFA for one of them stands in for it."""
    title = "A and B agree" if both_ways else "B accepts all that A accepts"
    if finding and isinstance(finding.evidence, Reached | AffineInvariant | Impulse):
        a, b = finding.forms
        if not any(form.dfa and _is_system(form.language) for form in (a, b)):
            return [_watched(title, a, b, both_ways, limits, finding)]
    a, b = Form(first), Form(second)
    if not (a.program and b.program):
        a, b = (each if each.program else _with_dfa(each, limits) for each in (a, b))
        return [_watched(title, a, b, both_ways, limits)]
    quick = replace(limits, max_steps=1 + limits.max_steps // _FIRST_SHARE)
    with suppress(LimitError, NotLowerableError):
        together = side_by_side(a.program, b.program, differing(both_ways))
        if in_step := by_segments(title, *together, quick):
            return [in_step]
    with suppress(InputError):
        return [_watched(title, a, b, both_ways, quick)]
    for name, side in ("B", b), ("A", a):
        if dfa := _with_dfa(side, limits).dfa:
            table = Form(dfa, dfa)
            pair = (a, table) if side is b else (table, b)
            return [
                _watched(f"{name} agrees with a DFA", side, table, True, limits),
                _watched(f"With that DFA for {name}, {title}", *pair, both_ways, limits),
            ]
    return [_watched(title, a, b, both_ways, limits)]


def _with_dfa(form: Form, limits: Limits) -> Form:
    with suppress(NotRegularError, LimitError):
        return form._replace(dfa=minimal_dfa(form.language, limits))
    return form


def _watched(
    title: str, a: Form, b: Form, both_ways: bool, limits: Limits, finding: Finding | None = None
) -> Obligation:
    def is_broken_by(run: Run) -> bool:
        return differing(both_ways)(*(each.acceptor.accepts_numbers(run.word) for each in (a, b)))

    if not (watched := watched_program(a, b, both_ways, limits)):
        raise InputError("the regular source's DFA is too large to state")
    exact: list[_Exact] = []
    if (dfa := b.dfa or a.dfa) and (program := (a if b.dfa else b).program):
        differ = differing(both_ways, swapped=not b.dfa)
        exact += [partial(dfa_cells, program, dfa, limits)] * both_ways
        exact.append(partial(pulled_back_dfa, program, trimmed(dfa), differ, limits))
    return _inductive(title, Question(*watched, is_broken_by), exact, limits, finding)


def _inductive(
    title: str, question: Question, exact: list[_Exact], limits: Limits, finding: Finding | None
) -> Obligation:
    """The finding's evidence if a solver can follow it, or else a new search for boxes. The
    invariant is checked first, so that each query will be `unsat`."""
    source, budget = question[:2], Budget(limits.unhurried, ACTIVITY)
    plain = restated(*source, None)

    def checked(invariant: file.Invariant, view: Restated = plain) -> Inductive:
        passed = check_boxes(view.program, view.monitor, invariant, budget)
        columns = view.columns(watched_variables(view.program, view.monitor))
        return Inductive(title, *source, columns, [(q, view.completed(box)) for q, box in passed])

    def stated(finding: Finding | None, view: Restated = plain) -> Obligation | None:
        if not (finding and isinstance(finding.evidence, Reached | AffineInvariant | Impulse)):
            return None
        if (
            evidence := on_program(finding, read_variables(question) if view is plain else None)
        ).variables is not None:
            view = restated(*source, evidence.variables)
        if isinstance(evidence, file.Boxes):
            return checked(evidence.invariant, view)
        return affine_obligation(title, view, evidence, budget)

    def on_boxes(strategy: Strategy[Finding], view: Restated = plain) -> Strategy[Obligation]:
        name, search, share, wait = strategy.name, strategy.search, strategy.share, strategy.wait
        return Strategy(name, lambda turns: (stated(x, view) for x in search(turns)), share, wait)

    def mapped_back(search: _Exact) -> Obligation | None:
        with suppress(NotLowerableError, InvalidProofError):
            if found := search():
                return checked(as_boxes(question.program, question.monitor, *found))
        return None

    known, later = Known(), 1 + limits.max_steps // _FIRST_SHARE
    if found := stated(finding):
        return found
    strategies: list[Strategy[Obligation]] = [
        *map(on_boxes, box_strategies(question, known)),
        *(Strategy("mapping back", once(partial(mapped_back, x)), wait=later) for x in exact),
    ]
    # Two slow averages of one input stay close, which neither plain boxes nor a few steps show.
    paired = Restated(source, *with_differences_as_sums(*source))
    if 0 < len(paired.sums) - len(plain.sums) <= _MOST_DIFFERENCES:
        same = question._replace(program=paired.program, monitor=paired.monitor)
        strategies += [on_boxes(each, paired) for each in box_strategies(same, known)]
    try:
        return first_answer(strategies, limits, ACTIVITY)
    except LimitError:
        raise InputError("no invariant was found that is small enough to state") from None
